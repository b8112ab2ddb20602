"""Reference cracks, drawn into copies of a lap's views to prove that the voters would find one on this weld.

They share no code with the flaws that the voters learnt from.
"""

from dataclasses import replace

import cv2
import numpy as np

from weld_core.kinds import FINEST_CRACK_MM
from weld_surface.view import CELL_MM, STATION, View

#: Every place is in about three views, so every third is tested.
_EVERY = 3
#: There is one crack for this much of the weld. Neighbours lie in other lanes, and do not meet.
_SLOT_MM = 13.0
REFERENCE_LENGTH_MM = 15.0
#: A crack is straight pieces of this length, each turned from its course by this much, as a standard deviation.
_PIECE_MM, _KINK_RAD = 1.0, 0.3
#: The share of the light that comes back from inside a crack.
_INSIDE = 0.08
#: Cameras store about this root of the light. A lesser one would only make a crack plainer.
_GAMMA = 2.2
#: The blur's σ, as a share of the finest crack that a place would show.
_BLUR_SHARE = 0.65
#: Cracks are drawn on a grid of which this many cells make their width.
_CELLS_WIDE = 13
#: Where they lie, in turn: in half-widths of the cap from its middle, and in degrees from the weld's direction.
#: None is anywhere on the parent metal.
_POSES = ((0.0, 0), (1.0, 0), (0.1, 90), (-0.4, 40), (0.5, 0), (-1.0, 0), (-0.2, 90), (0.4, -40), (None, 15))


def with_reference_cracks(view: View) -> tuple[View, list[np.ndarray]]:
    """A copy of the view with cracks in it, and their boxes as y0, s0, y1, s1 on the strip. Most views get none."""
    if view.weld is None or view.index % _EVERY:
        return view, []
    rng, slots = np.random.default_rng(view.index), max(int(view.length / _SLOT_MM), 1)
    middle, half_width = sum(view.weld) / 2 * CELL_MM, (view.weld[1] - view.weld[0]) / 2 * CELL_MM
    copy = replace(view, colour=view.colour.copy(), detail=None if view.detail is None else view.detail.copy())
    boxes = []
    for slot in range(slots):
        across, turn_deg = _POSES[(view.index // _EVERY * slots + slot) % len(_POSES)]
        y = _on_parent_metal(view, rng) if across is None else middle + across * half_width
        centre = np.array([y, (slot + 0.5) * view.length / slots])
        points = centre + _kinked_line(np.radians(turn_deg), rng)
        # Where this view is blind, the lap needs another that is not, or the arc is unseen.
        squares = (points[:, ::-1] / (STATION * CELL_MM)).astype(int).clip(0, np.array(view.finest_crack.shape) - 1)
        finest_mm = view.finest_crack[tuple(squares.T)]
        if finest_mm.max() > FINEST_CRACK_MM:
            continue
        blur_mm = _BLUR_SHARE * float(finest_mm.mean())
        _draw(copy.colour, points, CELL_MM, blur_mm)
        if copy.detail is not None:
            _draw(copy.detail, points - [view.band.start * CELL_MM, 0], CELL_MM / 2, blur_mm)
        boxes.append(np.r_[points.min(0), points.max(0)] + np.tile(view.origin[::-1], 2))
    return copy, boxes


def _on_parent_metal(view: View, rng: np.random.Generator) -> float:
    """A place across the view, in millimetres, between one toe and that edge of the band."""
    assert view.weld
    toe, edge = rng.choice([(view.weld[0], view.band.start), (view.weld[1], view.band.stop)])
    return float(toe + (edge - toe) * rng.uniform(0.15, 0.8)) * CELL_MM


def _kinked_line(turn: float, rng: np.random.Generator) -> np.ndarray:
    """Its corners as y and s about its middle, in millimetres."""
    headings = turn + rng.normal(0, _KINK_RAD, round(REFERENCE_LENGTH_MM / _PIECE_MM))
    corners = np.cumsum(np.r_[[[0, 0]], np.c_[np.sin(headings), np.cos(headings)]], axis=0) * _PIECE_MM
    return corners - corners.mean(0)


def _draw(image: np.ndarray, points_mm: np.ndarray, cell_mm: float, blur_mm: float) -> None:
    low = np.floor((points_mm.min(0) - 1) / cell_mm).astype(int).clip(0)
    high = np.minimum(np.ceil((points_mm.max(0) + 1) / cell_mm).astype(int), image.shape[1::-1])
    if (high - low).min() < 1:
        return
    fine_mm = FINEST_CRACK_MM / _CELLS_WIDE
    fine = np.zeros(np.round((high - low) * cell_mm / fine_mm).astype(int)[::-1], np.uint8)
    corners = np.round((points_mm - low * cell_mm) / fine_mm).astype(np.int32)
    # OpenCV draws a thick line one cell wider than it is asked to.
    cv2.polylines(fine, [corners], isClosed=False, color=255, thickness=_CELLS_WIDE - 1)
    cover = cv2.resize(fine, tuple(high - low), interpolation=cv2.INTER_AREA) / np.float32(255)
    cover = cv2.GaussianBlur(cover, (0, 0), blur_mm / cell_mm)
    window = image[low[1] : high[1], low[0] : high[0]]
    window[:] = np.round(window * ((1 - (1 - _INSIDE) * cover) ** (1 / _GAMMA))[..., None])
