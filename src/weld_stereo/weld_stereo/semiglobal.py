"""Semi-global matching of census codes, for scenes that no smooth surface describes."""

import cv2
import numpy as np
from numba import njit

_SMALL_STEP = 7
_LARGE_STEP = 60
_UNMATCHED = 12
_I = np.int16


@njit(cache=True, nogil=True)
def _census(padded: np.ndarray) -> np.ndarray:
    height, width = padded.shape[0] - 4, padded.shape[1] - 4
    codes = np.zeros((height, width), np.uint32)
    for y in range(height):
        code, centre = codes[y], padded[y + 2, 2:]
        for index in range(25):
            line = padded[y + index // 5, index % 5 :]
            for x in range(width):
                code[x] = np.uint32(code[x] << 1) | (line[x] < centre[x])
    return codes


@njit(cache=True, nogil=True)
def _costs(
    left: np.ndarray, right: np.ndarray, codes: np.ndarray, others: np.ndarray, low: int, count: int
) -> np.ndarray:
    """Hamming distance plus a capped grey difference. The right images come mirrored, so disparity runs forwards."""
    height, width = left.shape
    costs = np.full((height, width, count), _UNMATCHED, np.uint8)
    for y in range(height):
        for x in range(width):
            first = width - 1 - x + low
            start, stop = max(-first, 0), min(width - first, count)
            code, grey = codes[y, x], left[y, x]
            cost, line, greys = costs[y, x, start:], others[y, max(first, 0) :], right[y, max(first, 0) :]
            for index in range(stop - start):
                bits = np.uint32(code ^ line[index])
                bits = np.uint32(bits - (bits >> 1 & 0x55555555))
                bits = np.uint32((bits & 0x33333333) + (bits >> 2 & 0x33333333))
                bits = np.uint32(np.uint32(bits + (bits >> 4) & 0x0F0F0F0F) * 0x01010101) >> 24
                cost[index] = bits + np.minimum(np.uint8(max(grey, greys[index]) - min(grey, greys[index])) >> 1, 8)
    return costs


@njit(cache=True, nogil=True, inline="always")
def _step(cost: np.ndarray, before: np.ndarray, after: np.ndarray, total: np.ndarray, least: int, edge: int) -> int:
    """Extend one path by a pixel. A jump in depth is cheaper across an edge of the image."""
    floor, jump = _I(least), _I(least + max(_LARGE_STEP * 8 // (8 + edge), _SMALL_STEP + 4))
    lowest = _I(9999)
    for index in range(cost.size):
        near = _I(min(before[index], before[index + 2]) + _I(_SMALL_STEP))
        value = _I(_I(cost[index]) + min(min(before[index + 1], near), jump) - floor)
        after[index + 1] = value
        total[index] += value
        lowest = min(lowest, value)
    return int(lowest)


@njit(cache=True, nogil=True)
def _aggregate(costs: np.ndarray, image: np.ndarray) -> np.ndarray:
    height, width, count = costs.shape
    totals = np.zeros(costs.shape, np.int16)
    for way in (1, -1):
        down, along = np.full((2, width, count + 2), 9999, np.int16), np.full((2, count + 2), 9999, np.int16)
        down[:, :, 1:-1] = 0
        least_down = np.zeros(width, np.int64)
        for row in range(height):
            y = row if way == 1 else height - 1 - row
            along[:, 1:-1] = 0
            least = 0
            for column in range(width):
                x = column if way == 1 else width - 1 - column
                cost, total, grey = costs[y, x], totals[y, x], np.int64(image[y, x])
                edge = abs(grey - image[y, x - way]) if column else 0
                least = _step(cost, along[column & 1], along[1 - (column & 1)], total, least, edge)
                edge = abs(grey - image[y - way, x]) if row else 0
                least_down[x] = _step(cost, down[row & 1, x], down[1 - (row & 1), x], total, least_down[x], edge)
    return totals


@njit(cache=True, nogil=True)
def _choose(totals: np.ndarray, low: int) -> np.ndarray:
    """Each pixel's best disparity, or NaN where the right image's own choice disagrees."""
    height, width, count = totals.shape
    disparity = np.full((height, width), np.nan, np.float32)
    chosen, from_right = np.empty(width, np.int32), np.empty(width + count, np.int32)
    for y in range(height):
        from_right[:] = 1 << 30
        for x in range(width):
            total, line, least = totals[y, x], from_right[width - 1 - x :], np.int32(1 << 30)
            for index in range(count):
                key = np.int32(total[index] << 12 | index)
                least = min(least, key)
                line[index] = min(line[index], key)
            chosen[x] = least & 4095
        for x in range(width):
            best = chosen[x]
            agreed = abs((from_right[width - 1 - x + best] & 4095) - best) <= 1
            if agreed and 0 < best < count - 1 and 0 <= x - best - low < width:
                before, middle, after = totals[y, x, best - 1 : best + 2]
                disparity[y, x] = low + best + (before - after) / max(2 * (before + after - 2 * middle), 1)
    return disparity


@njit(cache=True, nogil=True)
def _bridge(disparity: np.ndarray, longest: int) -> None:
    """A short gap in a row is what a nearer thing hides from the right camera: it takes the farther side's value."""
    for line in disparity:
        last = -1
        for x in range(line.size):
            if not np.isnan(line[x]):
                if last >= 0 and x - last <= longest:
                    line[last + 1 : x] = min(line[last], line[x])
                last = x


def match_semiglobal(left: np.ndarray, right: np.ndarray, low: int, high: int) -> np.ndarray:
    count = -(-(high - low + 1) // 16) * 16
    codes, others = (_census(cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_REPLICATE)) for image in (left, right))
    costs = _costs(left, right[:, ::-1].copy(), codes, others[:, ::-1].copy(), low, count)
    disparity = _choose(_aggregate(costs, left), low)
    whole = np.nan_to_num(disparity * 4, nan=-32000).astype(np.int16)
    cv2.filterSpeckles(whole, -32000, 40, 5)
    disparity[whole == -32000] = np.nan
    _bridge(disparity, count)
    smoothed = cv2.medianBlur(np.nan_to_num(disparity, nan=low - 1), 5)
    return np.where(smoothed < low, np.float32(np.nan), smoothed)
