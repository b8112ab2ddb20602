"""Matching in a narrow band round a known surface."""

import cv2
import numpy as np

from weld_core.compiled import compiled
from weld_stereo.windows import Windows

_F = np.float32
_SQUARE = (5, 5)
#: The share of the lines along the weld that is taken out. The rest serves steel that has no other texture.
_SHINE = 0.8


@compiled(fastmath=True, _nrt=False)
def _band_costs(left: np.ndarray, right: np.ndarray, prior: np.ndarray, warped: np.ndarray, costs: np.ndarray) -> None:
    (height, width), reach = left.shape, len(costs) // 2
    for y in range(height):
        for x in range(width):
            source = _F(x) - prior[y, x]
            warped[x + reach] = 128
            if 0 <= source < width - 1:
                whole = np.uint32(source)
                share = source - _F(whole)
                warped[x + reach] = np.uint8(
                    _F(right[y, whole]) * (_F(1) - share) + _F(right[y, whole + 1]) * share + _F(0.5)
                )
        for index in range(2 * reach + 1):
            line, cost, own = warped[2 * reach - index :], costs[index, y], left[y]
            for x in range(width):
                cost[x] = max(own[x], line[x]) - min(own[x], line[x])


@compiled(fastmath=True, _nrt=False)
def _least(costs: np.ndarray, keys: np.ndarray, offset: np.ndarray) -> None:
    """Each pixel's best offset in the band, interpolated; a small toll on distance settles ties for the prior."""
    count, height, width = costs.shape
    for y in range(height):
        for x in range(width):
            keys[x] = 1 << 30
        for index in range(1, count - 1):
            toll = np.int32(32 + abs(index - count // 2))
            for x in range(width):
                keys[x] = min(keys[x], np.int32((np.int32(costs[index, y, x]) + 8) * toll * 64 + index))
        for x in range(width):
            best = np.uint32(keys[x] & 63)
            before, least, after = _F(costs[best - 1, y, x]), _F(costs[best, y, x]), _F(costs[best + 1, y, x])
            shift = (before - after) / max(_F(2) * (max(before, after) - least), abs(before - after) + _F(1))
            offset[y, x] = _F(best) - _F(count // 2) + shift


def search_band(left: np.ndarray, right: np.ndarray, prior: np.ndarray, reach: int, windows: Windows) -> np.ndarray:
    """What to add to `prior`, within `reach`, by the costs in a small square and in a strip along the weld.

    The right image is warped by the prior first, so slant costs nothing.
    """
    if line := windows.line:
        left, right = (cv2.addWeighted(each, 1, cv2.blur(each, line), -_SHINE, 128 * _SHINE) for each in (left, right))
    costs, offset = np.empty((2 * reach + 1, *left.shape), np.uint8), np.empty(left.shape, np.float32)
    _band_costs(left, right, prior, np.full(left.shape[1] + 2 * reach, 128, np.uint8), costs)
    stacked = costs.reshape(-1, left.shape[1])
    summed = cv2.add(*(cv2.boxFilter(stacked, cv2.CV_16U, size, normalize=False) for size in (_SQUARE, windows.strip)))
    _least(summed.reshape(costs.shape), np.empty(left.shape[1], np.int32), offset)
    return cv2.medianBlur(offset, 3)
