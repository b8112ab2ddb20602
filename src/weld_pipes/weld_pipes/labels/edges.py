"""Looking for a pipe's two edges in an image, near where they are expected."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from weld_pipes.camera.lens import Lens
from weld_pipes.camera.outline import crossed, depths, edge_planes, foot_of
from weld_pipes.pipe import Pipe

#: An edge is cut into pieces, and the image is averaged over a few stations in each.
PIECES, _STATIONS = 24, 8
_SHARES = (np.arange(PIECES * _STATIONS) + 0.5) / (PIECES * _STATIONS)
PLACES = (np.arange(PIECES) + 0.5) / PIECES
_SHORTEST_PX = 20
#: In grey levels: the contrast that counts half where the image is smooth.
_FAINT = 3.0
#: In radians; see `tolerance_px_of`.
_TOLERANCE = 0.0025


def tolerance_px_of(lens: Lens) -> int:
    """How far one edge may lie from where the pipe's width puts it."""
    return max(round(_TOLERANCE * lens.focal), 1)


@dataclass(frozen=True)
class EdgeStrip:
    """The stretch of a pipe that is in view. Arrays run over its two edges, then along them."""

    #: The stations in the camera's frame, their pixels, and the image's directions across the edges.
    points: np.ndarray
    pixels: np.ndarray
    normals: np.ndarray
    #: Which pieces are in the image, and behind no other pipe.
    clear: np.ndarray
    #: Each piece's place along the axis, from the pipe's `point`.
    along: np.ndarray

    def contrast(self, image: np.ndarray, reach: int) -> np.ndarray:
        """[2, PIECES, 2 reach + 1] in 0..1: how like an edge the image is, at each offset in pixels."""
        offsets = np.arange(-reach - 1, reach + 2, dtype=np.float32)
        x, y = (self.pixels.reshape(-1, 2).T[..., None] + self.normals.reshape(-1, 2).T[..., None] * offsets).astype(
            np.float32
        )
        sampled = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        sampled = sampled.reshape(2, PIECES, _STATIONS, -1, 3).sum(2, dtype=np.float32) / _STATIONS
        change = sampled[:, :, 2:] - sampled[:, :, :-2]
        step = np.sqrt(np.einsum("...i,...i", change, change))
        return step / (step + _FAINT + 2 * np.sort(step)[..., reach, None])

    def planes(self, lens: Lens, offsets: np.ndarray, like: np.ndarray) -> np.ndarray:
        """Through the edges, moved by [2, 2] offsets at their two ends, and pointing as the planes `like` do."""
        planes = []
        for edge, (first, last) in enumerate(offsets):
            pieces = np.flatnonzero(self.clear[edge])
            if len(pieces) < 2:
                pieces = np.arange(PIECES)
            ends = np.array([pieces[0] * _STATIONS, (pieces[-1] + 1) * _STATIONS - 1])
            shift = first + (last - first) * _SHARES[ends, None]
            plane = crossed(*lens.camera.rays(self.pixels[edge, ends] + self.normals[edge, ends] * shift))
            planes.append(plane * np.sign(plane @ like[edge]) if self.clear[edge].any() else like[edge])
        return np.array(planes)


def strip_of(pipe: Pipe, others: Sequence[Pipe], lens: Lens, planes: np.ndarray | None = None) -> EdgeStrip | None:
    """None if too little of the pipe is in view."""
    planes = edge_planes(pipe) if planes is None else planes
    distance, middle = np.linalg.norm(foot_of(pipe)), pipe.point @ pipe.axis
    first, last = np.arctan((middle + np.array([-0.5, 0.5]) * pipe.length) / distance)
    tried = distance * np.tan(np.linspace(first, last, 100)) - middle

    def touching(along: np.ndarray) -> np.ndarray:
        centres = pipe.point + along[:, None] * pipe.axis
        return centres - (planes @ centres.T)[..., None] * planes[:, None]

    points = touching(tried)
    seen = np.flatnonzero(lens.shows(lens.pixels(points)).any(0) & (points[..., 2] > 0.1).all(0))
    if len(seen) < 2:
        return None
    # Stations that are evenly spaced in the image.
    ends = tried[seen[[0, -1]]]
    weights = np.array([1 - _SHARES, _SHARES]).T / points[:, seen[[0, -1]], 2].mean(0)
    along = weights @ ends / weights.sum(1)
    points = touching(along)
    pixels = lens.pixels(points)
    if np.hypot(*(pixels[:, -1] - pixels[:, 0]).T).max() < _SHORTEST_PX:
        return None
    tangents = np.gradient(pixels, axis=1)
    normals = tangents[..., ::-1] * (1, -1) / (np.hypot(tangents[..., :1], tangents[..., 1:]) + 1e-9)
    clear = lens.shows(pixels).reshape(2, PIECES, -1).min(2)
    middles = points[:, _STATIONS // 2 :: _STATIONS].reshape(-1, 3).T
    for other in others:
        if other is not pipe:
            clear &= (depths(other, None, middles[:2] / middles[2]) > middles[2] - pipe.radius).reshape(2, -1)
    return EdgeStrip(points, pixels, normals, clear, along[_STATIONS // 2 :: _STATIONS])


@cache
def _lines(count: int) -> np.ndarray:
    """[PIECES, count, count]: where each line crosses each piece, as an index into its flattened contrast."""
    first, last, places = np.arange(count)[:, None], np.arange(count), PLACES[:, None, None]
    return np.rint(first * (1 - places) + last * places).astype(int) + count * np.arange(PIECES)[:, None, None]


def line_scores(contrast: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """The contrast along each line, by its offsets at the two ends, summed over both edges: up to 2."""
    return (contrast * clear[..., None]).sum(0).take(_lines(contrast.shape[2])).sum(0) / PIECES


def find_edges(strip: EdgeStrip, image: np.ndarray, reach: int, tolerance_px: int) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's [2, 2] offsets at its ends, and the share of its length that bears it out.

    The LiDAR knows the width well, so both edges move together, and each by only `tolerance_px` pixels more.
    """
    contrast = strip.contrast(image, reach + tolerance_px + 1)
    inner = contrast[..., tolerance_px + 1 : -tolerance_px - 1]
    offsets = np.arange(-reach, reach + 1)
    # Of two lines that are as good, the nearer is the likelier.
    scores = (
        line_scores(inner, strip.clear) - 0.04 * strip.clear.mean() * (offsets[:, None] ** 2 + offsets**2) / reach**2
    )
    ends = offsets[np.array(np.unravel_index(np.argmax(scores), scores.shape))]
    basis = np.array([1 - PLACES, PLACES]).T
    window = np.rint(basis @ ends).astype(int)[:, None] + np.arange(2 * tolerance_px + 3) + reach
    near = contrast[:, np.arange(PIECES)[:, None], window]
    best = near[..., 1:-1].argmax(2)[..., None] + 1
    left, peak, right = np.moveaxis(np.take_along_axis(near, best + np.arange(-1, 2), 2), 2, 0)
    found = (
        window[:, 0] - reach - tolerance_px - 1 + best[..., 0] + (right - left) / (2 * (2 * peak - left - right) + 1e-3)
    )
    sure = strip.clear & (peak > 0.5) & (peak >= np.maximum(left, right))
    lines = np.array([ends, ends], float)
    for _ in range(3):
        weights = sure * peak**2 / (1 + ((found - lines @ basis.T) / tolerance_px) ** 2)
        # An edge with little to show for itself keeps the place that the pair gives it.
        normal = np.einsum("ep,pi,pj->eij", weights, basis, basis) + 0.15 * np.eye(2)
        lines = np.linalg.solve(normal, ((weights * np.where(sure, found, 0)) @ basis + 0.15 * ends)[..., None])[..., 0]
    return lines, (sure & (np.abs(found - lines @ basis.T) < tolerance_px)).sum(1) / PIECES
