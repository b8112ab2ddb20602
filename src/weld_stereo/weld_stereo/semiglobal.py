"""Semi-global matching of census codes, for scenes that no smooth surface describes."""

import cv2
import numpy as np

from weld_core.compiled import compiled

_SMALL_STEP = 7
_LARGE_STEP = 60
_UNMATCHED = 12
_GUARD = 9999
_I = np.int16


@compiled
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


@compiled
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


@compiled(_nrt=False)
def _sweep_row(
    costs: np.ndarray, totals: np.ndarray, jumps: np.ndarray, before: np.ndarray, after: np.ndarray, way: int, lag: int
) -> None:
    """Extend paths by one row. Row x + 1 of `after` follows the same row of `before`, `lag` pixels back.

    A path's state is its cost at each disparity between two guards, and then their minimum. The slices below are
    cheap only because reference counting is off.
    """
    width, count = costs.shape
    for column in range(width):
        x = column if way == 1 else width - 1 - column
        cost, total, old, new = costs[x], totals[x], before[x + 1 - lag], after[x + 1]
        floor, lowest = old[count + 2], _I(_GUARD)
        jump = _I(floor + jumps[x])
        for index in range(count):
            near = _I(min(old[index], old[index + 2]) + _I(_SMALL_STEP))
            value = _I(_I(cost[index]) + min(min(old[index + 1], near), jump) - floor)
            new[index + 1] = value
            total[index] += value
            lowest = min(lowest, value)
        new[count + 2] = lowest


def _aggregate(costs: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Sum the paths from four sides. A jump in depth is cheaper across an edge of the image."""
    height, width, count = costs.shape
    totals = np.zeros(costs.shape, np.int16)
    jump_by_edge = np.maximum(_LARGE_STEP * 8 // (8 + np.arange(256)), _SMALL_STEP + 4).astype(np.uint8)
    for way in (1, -1):
        down, across = (cv2.LUT(cv2.absdiff(image, np.roll(image, way, axis)), jump_by_edge) for axis in (0, 1))
        paths = np.zeros((3, width + 2, count + 3), np.int16)
        paths[..., [0, count + 1]] = _GUARD
        for y in range(height)[::way]:
            _sweep_row(costs[y], totals[y], down[y], paths[y & 1], paths[1 - (y & 1)], way, 0)
            _sweep_row(costs[y], totals[y], across[y], paths[2], paths[2], way, way)
    return totals


@compiled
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


@compiled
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
