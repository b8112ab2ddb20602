"""The windows that matching sums over. A weld changes slowly along its length, so they are long that way."""

from dataclasses import dataclass

import cv2
import numpy as np

#: A weld within this angle of the picture's columns, or of its rows, runs along them.
_ALIGNED = np.radians(18)
#: Fittings curve a surface across the weld. So a weld is taken to run down the picture, as on most rigs, unless the
#: surface is curved this many times as much along the rows.
_MORE_CURVED = 2.5

_Kernels = tuple[np.ndarray, np.ndarray]


def _gaussian(size: int, sigma: float) -> np.ndarray:
    return cv2.getGaussianKernel(size, sigma, cv2.CV_32F)


@dataclass(frozen=True)
class Windows:
    """Each is given along the rows first, then down the columns."""

    #: The size of the coarse search's second window. A small square alone would lock onto a spot of shine, which lies
    #: at another depth than the steel, or onto the wrong one of a row of ripples.
    strip: tuple[int, int]
    #: The size of a line along the weld, if there is one: most of what is constant along it is shine.
    line: tuple[int, int] | None
    #: For polishing: what pools the evidence, and what smooths the result.
    pooling: _Kernels
    smoothing: _Kernels


_DOWN = Windows((3, 21), (1, 9), (_gaussian(5, 1.3), _gaussian(9, 2.2)), (_gaussian(5, 1.15), _gaussian(13, 3.2)))
_ACROSS = Windows((21, 3), (9, 1), _DOWN.pooling[::-1], _DOWN.smoothing[::-1])
_ASLANT = Windows((7, 7), None, (_gaussian(7, 1.5),) * 2, (_gaussian(5, 1.3),) * 2)


def windows_for(heading: float) -> Windows:
    """For a weld at this angle from the picture's columns, in radians."""
    if abs(np.sin(heading)) < np.sin(_ALIGNED):
        return _DOWN
    return _ACROSS if abs(np.cos(heading)) < np.sin(_ALIGNED) else _ASLANT


def heading_of(surface: np.ndarray) -> float:
    """The angle from the columns at which a girth weld would run: the way that a smooth disparity map curves most."""
    rows, columns = np.array(surface.shape) // 2
    step = min(rows, columns) // 2
    near = surface[rows - step : rows + step + 1 : step, columns - step : columns + step + 1 : step]
    down, across = (np.diff(near, 2, axis=axis).mean() for axis in (0, 1))
    twist = (near[0, 0] + near[2, 2] - near[0, 2] - near[2, 0]) / 4
    # A pipe bulges towards the cameras, so its curvature is negative.
    return float(np.arctan2(-2 * twist, across / _MORE_CURVED - down) / 2)
