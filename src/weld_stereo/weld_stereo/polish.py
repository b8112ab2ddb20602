"""Polishing a disparity map to a fraction of a pixel. Maps here have one cell for 2×2 pixels."""

import cv2
import numpy as np

from weld_core.compiled import compiled
from weld_stereo.windows import Windows

_F = np.float32
#: A cell's evidence is divided by its neighbourhood's squared gradient and squared residual, in these shares, plus a
#: floor in grey levels squared. So bold ripples do not drown the faint steel beside them, and shine counts for little.
_GRADIENT_SHARE, _RESIDUAL_SHARE, _FLOOR = 0.5, 0.4, 8.0
#: The weight of a cell's earlier value, where sharp texture has one of 2.
_INERTIA = 0.01
#: Two images disagree where their squared difference is over this many times the left one's squared detail.
_DISAGREEMENT = 1.3
#: Linear interpolation shifts texture of ω radians a pixel by too little near a whole pixel: by this, ω²/6, times a
#: cubic in the fraction. The detail that counts most has an ω of about 1.
_PHASE_LAG = 0.2
_THREE = np.full(3, 1 / 3, _F)


def polish(
    left: np.ndarray, right: np.ndarray, base: np.ndarray, relief: np.ndarray, windows: Windows
) -> tuple[np.ndarray, np.ndarray]:
    """One Gauss-Newton step on the disparity `base + relief`.

    Only the relief is pooled, so a slanted base adds no error. Gives the new relief and a misfit that is negative
    where the images agree.
    """
    cells = relief.shape[1]
    sums = np.empty((4, *relief.shape), _F)
    _evidence(left, right, base, relief, np.empty((2, cells), np.uint32), np.zeros((5, cells + 2), _F), sums)
    moment, weight, scale, misfit = sums
    _normalise(moment.ravel(), weight.ravel(), cv2.sepFilter2D(scale, -1, _THREE, _THREE).ravel(), relief.ravel())
    solved = cv2.divide(*(cv2.sepFilter2D(each, -1, *windows.pooling) for each in (moment, weight)))
    return cv2.sepFilter2D(solved, -1, *windows.smoothing), misfit


def where_matched(disparity: np.ndarray, misfit: np.ndarray) -> np.ndarray:
    """The disparity, with NaN where the images disagree or the right one does not show the place."""
    rows, cells = misfit.shape
    halved = cv2.resize(misfit[: rows // 2 * 2, : cells // 2 * 2], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    _blank_unmatched(disparity, cv2.GaussianBlur(halved, (5, 5), 1.6))
    return disparity


@compiled(fastmath=True, _nrt=False)
def _evidence(
    left: np.ndarray,
    right: np.ndarray,
    base: np.ndarray,
    relief: np.ndarray,
    words: np.ndarray,
    lines: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Per cell: gradient × residual, the squared gradient, the scale to divide both by, and the misfit.

    The gradient is the mean of both images', which has half the noise of one.
    """
    rows, cells = relief.shape
    starts, word, shares = words[0], words[1], lines[0]
    even_sums, odd_sums, even_residuals, odd_residuals = lines[1], lines[2], lines[3], lines[4]
    for row in range(rows):
        pull, weight, scale, misfit = sums[0, row], sums[1, row], sums[2, row], sums[3, row]
        for x in range(cells):
            source = min(max(_F(2 * x) - base[row, x] - relief[row, x], _F(0)), _F(left.shape[1] - 4))
            starts[x] = np.int32(source)
            share = source - _F(np.int32(source))
            shares[x] = share + _F(_PHASE_LAG) * share * (_F(1) - share) * (_F(1) - _F(2) * share)
        for x in range(cells):
            pull[x] = weight[x] = scale[x] = misfit[x] = 0
        for y in range(2 * row, 2 * row + 2):
            pixels, line = left[y], right[y]
            # Neighbours in one word, so that the arithmetic below needs no gather and runs as vectors.
            for x in range(cells):
                at = starts[x]
                word[x] = (
                    line[at]
                    | line[at + np.uint32(1)] << 8
                    | line[at + np.uint32(2)] << 16
                    | line[at + np.uint32(3)] << 24
                )
            for x in range(cells):
                packed, share = word[x], shares[x]
                a, b, c = _F(np.int32(packed & 255)), _F(np.int32(packed >> 8 & 255)), _F(np.int32(packed >> 16 & 255))
                even, odd = _F(np.int32(pixels[2 * x])), _F(np.int32(pixels[2 * x + 1]))
                other_even, other_odd = a + share * (b - a), b + share * (c - b)
                even_sums[x + 1], odd_sums[x + 1] = other_even + even, other_odd + odd
                even_residuals[x], odd_residuals[x] = other_even - even, other_odd - odd
                misfit[x] -= _F(_DISAGREEMENT) * ((even - _F(128)) ** 2 + (odd - _F(128)) ** 2)
            odd_sums[0], even_sums[cells + 1] = even_sums[1], odd_sums[cells]
            for x in range(cells):
                even_slope = (odd_sums[x + 1] - odd_sums[x]) * _F(0.25)
                odd_slope = (even_sums[x + 2] - even_sums[x + 1]) * _F(0.25)
                strength = even_slope**2 + odd_slope**2
                residual = even_residuals[x] ** 2 + odd_residuals[x] ** 2
                pull[x] += even_slope * even_residuals[x] + odd_slope * odd_residuals[x]
                weight[x] += strength
                scale[x] += _F(_GRADIENT_SHARE) * strength + _F(_RESIDUAL_SHARE) * residual
                misfit[x] += residual


@compiled(fastmath=True, _nrt=False)
def _normalise(pull: np.ndarray, weight: np.ndarray, scale: np.ndarray, relief: np.ndarray) -> None:
    """Scale both, and turn each pull into weight × the relief that the cell's pixels ask for."""
    for cell in range(relief.size):
        share = _F(1) / (scale[cell] + _F(_FLOOR))
        weight[cell] = weight[cell] * share + _F(_INERTIA)
        pull[cell] = pull[cell] * share + weight[cell] * relief[cell]


@compiled(_nrt=False)
def _blank_unmatched(disparity: np.ndarray, halved_misfit: np.ndarray) -> None:
    rows, cells = disparity.shape
    for row in range(rows):
        own, misfit = disparity[row], halved_misfit[min(row // 2, len(halved_misfit) - 1)]
        for x in range(cells):
            source = _F(2 * x) - own[x]
            if source < 0 or source > 2 * cells - 3 or misfit[np.uint32(min(x // 2, misfit.size - 1))] >= 0:
                own[x] = np.nan
