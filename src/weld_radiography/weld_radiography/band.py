"""The weld band of a radiograph: where it lies, how wide it is, and whether it is bright or dark."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_radiography.contrast import blurred

_WORKING_PIXELS, _NARROWEST = 9000, 20
#: A band is believed if it stands this far above its flanks, as a share of the picture's range.
_CLEAR = 0.12
#: Beside a straight band, there must be no more than this share of its height in other ridges.
_CLUTTER = 0.3


@dataclass(frozen=True)
class Band:
    """A straight weld from toe to toe: a point of its centre line, its direction in radians, and its width."""

    centre: np.ndarray
    angle: float
    width: float

    def coordinates(self, points: np.ndarray) -> np.ndarray:
        """Rows of x, y as rows of distances along and across the weld."""
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return (points - self.centre) @ np.array([[cos, -sin], [sin, cos]])

    def holds(self, points: np.ndarray, slack: float = 0.0) -> np.ndarray:
        """The weld, its heat-affected zone, and room for it to wander."""
        return np.abs(self.coordinates(points)[..., 1]) <= 0.85 * self.width + slack


@dataclass(frozen=True)
class Ridge:
    """`straight` says that the band is all the weld there is; a curved or a second weld lies outside it too."""

    band: Band
    bright: bool
    straight: bool


def find_ridge(image: np.ndarray) -> Ridge | None:
    """The strip that differs most from both of its flanks. A step, such as a border's, differs from only one."""
    shrink = max(min(np.sqrt(image.size / _WORKING_PIXELS), min(image.shape) / 32), 1)
    size = np.maximum(np.round(np.array(image.shape[::-1]) / shrink), 1).astype(int)
    step = max(int(shrink / 4), 1)
    small = cv2.resize(image[::step, ::step], tuple(size), interpolation=cv2.INTER_AREA)
    small = cv2.medianBlur(small, 3)
    small = small.clip(*np.quantile(small, [0.02, 0.98]))
    y, x = np.indices(small.shape).reshape(2, -1) + 0.5 - size[::-1, None] / 2

    def profile(angle: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        across = y * np.cos(angle) - x * np.sin(angle)
        rows = (across - across.min() + 0.5).astype(int)
        return np.bincount(rows, small.ravel()), np.bincount(rows), rows, float(across.min())

    def best(angles: np.ndarray) -> tuple[float, float, int, int, float]:
        return max((*_strongest(*profile(angle)[:2]), angle) for angle in angles.tolist())

    lengthwise = 0 if size[0] >= size[1] else 90
    *_, angle = best(np.radians(np.r_[-88:92:4, lengthwise + np.r_[-3:4]]))
    _, height, start, stop, angle = best(angle + np.radians(np.arange(-2, 2.1, 0.4)))
    if abs(height) < _CLEAR * max(np.ptp(small), 0.25):
        return None
    totals, counts, rows, first = profile(angle)
    level = np.sign(height) * totals / np.maximum(counts, 1)
    low, high = _toes(level, start, stop)
    # A weld is wide, and runs right through the picture. What does not is a flaw in a weld that was ground flush.
    ridges = np.sign(height) * (small - cv2.blur(small, (2 * (stop - start) + 1,) * 2)).ravel()
    if (high - low) * shrink < _NARROWEST or np.quantile(ridges[(rows >= start) & (rows < stop)], 0.4) < abs(
        height
    ) / 20:
        return None
    offset = first + (low + high) / 2
    centre = (size / 2 + offset * np.array([-np.sin(angle), np.cos(angle)])) * image.shape[::-1] / size
    beside = ridges[np.abs(rows - (low + high) / 2) > 0.85 * (high - low)]
    straight = not len(beside) or np.quantile(beside, 0.95) < _CLUTTER * abs(height)
    return Ridge(Band(centre, angle, (high - low) * shrink), height > 0, bool(straight))


def _strongest(totals: np.ndarray, counts: np.ndarray) -> tuple[float, float, int, int]:
    """Score, height, first row and last row + 1 of the best strip in a profile."""
    rows = len(totals)
    widths = np.unique(np.geomspace(2, max(0.75 * rows, 2), 16).astype(int))[:, None]
    starts, flank = np.arange(rows), np.maximum(widths // 3, 1)
    edges = np.stack(np.broadcast_arrays(starts - flank, starts, starts + widths, starts + widths + flank)).clip(
        0, rows
    )
    total, count = (np.diff(np.r_[0, np.cumsum(each)][edges], axis=0) for each in (totals, counts))
    before, strip, after = total / np.maximum(count, 1)
    height = np.minimum(strip - before, strip - after).clip(0) + np.maximum(strip - before, strip - after).clip(None, 0)
    fits = (count[[0, 2]].min(0) > 0.08 * count[1]) & (count[1] > 1.5 * widths**2)
    score = np.abs(height) * np.sqrt(count[1] / widths**0.6) * fits
    width, start = np.unravel_index(score.argmax(), score.shape)
    return score.max(), float(height[width, start] * fits[width, start]), int(start), int(start + widths[width, 0])


def _toes(level: np.ndarray, start: int, stop: int) -> tuple[float, float]:
    """Where the ridge has fallen to a fifth of its height on each side."""
    middle, toes = min((start + stop) // 2, len(level) - 1), []
    for side in (level[middle::-1], level[middle:]):
        side = side[: int(1.2 * (stop - start)) + 2]
        mark = side.min() + 0.2 * (level[start:stop].max() - side.min())
        outer = np.flatnonzero(side[: side.argmin() + 1] >= mark).max(initial=0)
        toes.append(max(outer + 0.5, 0.4 * (stop - start)))
    return middle - toes[0], middle + toes[1]


def flaws_are_dark(image: np.ndarray) -> bool:
    """With no band to go by: whichever way the strongest spots and lines point."""
    detail = blurred(image, 1.5) - blurred(image, 6.0)
    return bool((detail[::2, ::2] ** 3).sum() <= 0)
