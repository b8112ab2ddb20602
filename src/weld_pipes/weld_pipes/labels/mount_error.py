"""Estimating the error of a camera's mount and clock from the pipes in its own images.

The error is seven numbers: a rotation vector and a translation in the stated optical frame, and the seconds to add to
an image's stamp. What the flight cannot show, such as a shift along its only pipe, is left as stated.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from weld_pipes.camera.lens import Lens
from weld_pipes.labels.edges import PIECES, EdgeStrip, find_edges, line_scores, strip_of, tolerance_px_of
from weld_pipes.pipe import Pipe

#: The pipes in the camera's frame, for an image's stamp and an error; then that frame's turning and moving rates.
Viewer = Callable[[int, np.ndarray], tuple[list[Pipe], np.ndarray]]

#: Where each part lies in an error.
TURN, SHIFT, DELAY = slice(0, 3), slice(3, 6), 6
#: The standard deviations of a mount that was taken by tape, and of an unsynchronised clock.
_PRIOR = np.array([*np.radians([4, 4, 4]), 0.04, 0.04, 0.04, 0.08])
#: The first search covers these turns and delays, in cells of that many radians.
_TURNS, _DELAYS, _CELL = np.radians(np.linspace(-7, 7, 21)), np.linspace(-0.2, 0.2, 5), np.radians(0.35)
#: How many cells an edge may move each way, and how many of the search's best errors are refined.
_CELLS, _RIVALS = 26, 3
#: The share of the pipes' visible edges that must lie on contrast for an error to be believed.
_LEAST_SUPPORT = 0.2


def true_time_ns(stamp_ns: int, error: np.ndarray) -> int:
    return stamp_ns + round(error[DELAY] * 1e9)


def estimate_error(images: Sequence[tuple[int, np.ndarray]], view: Viewer, lens: Lens) -> tuple[np.ndarray, bool]:
    """The best error for a few stamped images, and whether it puts both edges of the pipes on contrast."""

    def strips(error: np.ndarray) -> list[tuple[np.ndarray, EdgeStrip, np.ndarray]]:
        views = [(image, *view(stamp, error)) for stamp, image in images]
        found = [(image, strip_of(pipe, pipes, lens), rates) for image, pipes, rates in views for pipe in pipes]
        return [(image, strip, _slopes(strip, rates, lens)) for image, strip, rates in found if strip]

    if not (stated := strips(np.zeros(7))):
        return np.zeros(7), True
    rivals = [_polish(strips(error), error, 1.0, lens) for error in _search(stated, lens)]
    error = max(rivals, key=lambda rival: rival[1].sum())[0]
    final = strips(error)
    error, support = _polish(final, error, 0.7, lens)
    # One edge can be matched to any line, so it is the weaker that counts.
    clear = np.array([strip.clear.mean(1).min() for _, strip, _ in final])
    return error, bool(support.size and support.min(1).sum() >= _LEAST_SUPPORT * clear.sum())


def _slopes(strip: EdgeStrip, rates: np.ndarray, lens: Lens) -> np.ndarray:
    """[2, 2, 7]: how many pixels each edge moves across itself at its two ends, for each part of the error."""
    points, normals = strip.points[:, [0, -1], None], strip.normals[:, [0, -1], None]
    twists = np.vstack([np.eye(6), rates])
    shifts = -np.cross(twists[:, :3], points) - twists[:, 3:]
    flat = (shifts[..., :2] - points[..., :2] / points[..., 2:] * shifts[..., 2:]) / points[..., 2:]
    return lens.focal * (flat * normals).sum(-1)


def _search(strips: list[tuple[np.ndarray, EdgeStrip, np.ndarray]], lens: Lens) -> list[np.ndarray]:
    """The few turns and delays that put most edges on contrast, and that differ in where they put them."""
    grid = np.zeros((len(_TURNS) ** 3 * len(_DELAYS), 7), np.float32)
    grid[:, [0, 1, 2, 6]] = np.stack(np.meshgrid(_TURNS, _TURNS, _TURNS, _DELAYS), axis=-1).reshape(-1, 4)
    cell, side = max(round(_CELL * lens.focal), 1), 2 * _CELLS + 1
    totals = -0.004 * len(strips) * ((grid / _PRIOR) ** 2).sum(1)
    for image, strip, slopes in strips:
        contrast = strip.contrast(image, (_CELLS + 1) * cell)[..., cell - cell // 2 :][..., : side * cell]
        scores = line_scores(contrast.reshape(2, PIECES, side, cell).max(3), strip.clear)
        scores = cv2.dilate(scores, np.ones((3, 3)))
        scores = np.pad(scores - np.median(scores), 1)
        first, last = (
            (grid @ (slopes.mean(0).T / cell).astype(np.float32) + _CELLS + 1.5).clip(0, side + 1).astype(int).T
        )
        totals += scores[first, last]
    good = np.flatnonzero(totals >= totals.max() - 0.25 * abs(totals.max()))
    best = grid[good[np.argsort(-totals[good])[:2000]]]
    places = best @ np.concatenate([slopes.mean(0) for *_, slopes in strips]).T / cell
    rivals: list[np.ndarray] = []
    while len(best) and len(rivals) < _RIVALS:
        rivals.append(best[0].astype(float))
        apart = np.abs(places - places[0]).mean(1) > 2
        best, places = best[apart], places[apart]
    return rivals


def _polish(
    strips: list[tuple[np.ndarray, EdgeStrip, np.ndarray]], error: np.ndarray, degrees: float, lens: Lens
) -> tuple[np.ndarray, np.ndarray]:
    """A better error, from the edges within `degrees` of where this one puts them, and each edge's support."""
    if not strips:
        return error, np.empty((0, 2))
    reach, tolerance_px = max(round(np.radians(degrees) * lens.focal), 2), tolerance_px_of(lens)
    edges = [find_edges(strip, image, reach, tolerance_px) for image, strip, _ in strips]
    offsets, support = np.ravel([each[0] for each in edges]), np.repeat([each[1] for each in edges], 2)
    slopes, step = np.concatenate([each.reshape(4, 7) for *_, each in strips]), np.zeros(7)
    for scale in np.geomspace(reach, tolerance_px, 8):
        weights = support**2 / (1 + ((offsets - slopes @ step) / scale) ** 2) / (2 * tolerance_px) ** 2
        normal = slopes.T * weights @ slopes + np.diag(_PRIOR**-2)
        step = np.linalg.solve(normal, slopes.T @ (weights * offsets) - error / _PRIOR**2)
    return error + step, (support / (1 + ((offsets - slopes @ step) / (2 * tolerance_px)) ** 2)).reshape(-1, 2, 2).mean(
        2
    )
