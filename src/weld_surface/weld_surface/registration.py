"""Where one view lies on another, from the grain of the steel."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.filters import blur, shrink
from weld_surface.view import CELL_MM, View

_STEP_MM = 2 * CELL_MM
_PADDED = (400, 216)
_WIDEST_DRIFT = 30  # in steps
_LEAST_OVERLAP_MM = 8.0
#: Unrelated views reach about 5 standard deviations; views of one place reach 20 and more.
_SURE = 9.0


@dataclass(frozen=True)
class Overlap:
    """The second view's origin less the first one's, in millimetres."""

    s: float
    y: float


def grain_of(view: View) -> np.ndarray:
    """A view's fine pattern at even contrast, without the lines that run along the weld and so fix no place."""
    grey = np.log(shrink(cv2.cvtColor(view.colour, cv2.COLOR_BGR2GRAY).astype(np.float32), 2, 2) + 8)
    fine = grey - blur(grey, (5, 5))
    fine -= blur(fine, (25, 1))
    fine /= np.sqrt(blur(fine * fine, (9, 9)) + 1e-5)
    return (fine * np.isfinite(view.height[::2, ::2]) * 30).clip(-127, 127).astype(np.int8)


def register(first: np.ndarray, second: np.ndarray) -> Overlap | None:
    """Correlate two grains at every shift, so that a wrong or missing IMU cannot mislead the result."""
    spectra = []
    for grain in (first, second):
        padded = np.zeros(_PADDED, np.float32)
        padded[: grain.shape[0], : grain.shape[1]] = grain
        spectra.append(cv2.dft(padded))
    sums = cv2.idft(cv2.mulSpectrums(*spectra, 0, conjB=True), flags=cv2.DFT_REAL_OUTPUT)
    least = int(_LEAST_OVERLAP_MM / _STEP_MM)
    down, across = np.arange(least - len(second), len(first) - least + 1), np.arange(-_WIDEST_DRIFT, _WIDEST_DRIFT + 1)
    shared = np.minimum(len(first), down + len(second)) - np.maximum(down, 0)
    scores = sums[down][:, across] / np.sqrt(shared[:, None])
    row, column = np.unravel_index(np.argmax(scores[1:-1, 1:-1]), (len(down) - 2, len(across) - 2))
    sureness = scores[row + 1, column + 1] / (scores.std() + 1e-9)
    if sureness < _SURE:
        return None
    s = down[row + 1] + _peak(scores[row : row + 3, column + 1])
    y = across[column + 1] + _peak(scores[row + 1, column : column + 3])
    return Overlap(s * _STEP_MM, y * _STEP_MM)


def _peak(three: np.ndarray) -> float:
    before, top, after = three.tolist()
    return float(np.clip((after - before) / (2 * (2 * top - before - after) + 1e-9), -1, 1))
