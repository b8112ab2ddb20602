"""Semi-global matching of census codes, for scenes that no smooth surface describes.

Only every other row is matched. Filling in the rest along the image's edges is as accurate, for half the work.
"""

import cv2
import numpy as np

from weld_core.compiled import compiled
from weld_stereo import lanes

#: Disparities are counted in these parts of a pixel, from the lowest; so there may be this many.
FINE, WIDEST_RANGE = 16, 2016
UNKNOWN = -FINE
_SMALL_STEP, _LARGE_STEP = 7, 60
_UNMATCHED = 12
_SAME_SURFACE = FINE * 5 // 4
#: A jump in depth is cheaper across an edge of the image.
_JUMP_BY_EDGE = np.maximum(_LARGE_STEP * 8 // (8 + np.arange(256)), _SMALL_STEP + 4).astype(np.uint8)


@compiled(_nrt=False)
def _census(padded: np.ndarray, way: int, features: np.ndarray) -> None:
    """Per even row, three planes of bits that say which of the 5×5 neighbours are darker, and a plane of the greys."""
    height, _, width = features.shape
    stride = padded.shape[1]
    for y in range(height):
        for x in range(0, width, lanes.WIDTH):
            at = (2 * y + 2) * stride + x + 2
            centre = lanes.load(padded, at)
            for plane in range(3):
                bits = lanes.fill(0)
                for bit in range(8):
                    index = 8 * plane + bit + (8 * plane + bit >= 12)
                    neighbour = lanes.load(padded, at + (index // 5 - 2) * stride + (index % 5 - 2) * way)
                    bits = lanes.either(bits, lanes.both(lanes.under(neighbour, centre), lanes.fill(1 << bit)))
                lanes.store(features, (4 * y + plane) * width + x, bits)
            lanes.store(features, (4 * y + 3) * width + x, centre)


def _features(image: np.ndarray, way: int, start: int, width: int) -> np.ndarray:
    """Of `width` columns or more from `start`, of the image as it is or, if `way` is -1, mirrored."""
    width += -width % lanes.WIDTH
    rows = cv2.copyMakeBorder(image if way == 1 else cv2.flip(image, 1), 2, 2, 0, 0, cv2.BORDER_REPLICATE)
    features = np.empty((len(image[::2]), 4, width), np.uint8)
    _census(rows.take(np.arange(start - 2, start + width + 2), axis=1, mode="clip"), way, features)
    return features


@compiled(_nrt=False)
def _extend(paths: np.ndarray, at: int, floor: lanes.Lanes, jump: lanes.Lanes) -> lanes.Lanes:
    """The cheapest way on to each disparity, from a path's costs at its last pixel, whose least is `floor`."""
    near = lanes.add(lanes.smaller(lanes.load(paths, at - 1), lanes.load(paths, at + 1)), lanes.fill(_SMALL_STEP))
    return lanes.smaller(lanes.subtract(lanes.smaller(lanes.load(paths, at), near), floor), jump)


@compiled(_nrt=False)
def _sweep(
    left: np.ndarray,
    right: np.ndarray,
    inside: np.ndarray,
    jumps: np.ndarray,
    paths: np.ndarray,
    way: int,
    totals: np.ndarray,
) -> None:
    """Add to `totals` the paths that run down and rightwards or, if `way` is -1, up and leftwards.

    The right image is mirrored, so that disparity runs forwards. `paths` holds each column's path and then the row's,
    twice over for the last pixel and this one. Each has its least cost first, and guards on either side of its costs.
    """
    height, width, count = totals.shape
    size, stride = paths.shape[2], right.shape[2]
    for row in range(height):
        y, across = row if way == 1 else height - 1 - row, 0
        for column in range(width):
            x = column if way == 1 else width - 1 - column
            first, second, third = lanes.fill(left[y, 0, x]), lanes.fill(left[y, 1, x]), lanes.fill(left[y, 2, x])
            grey = lanes.fill(left[y, 3, x])
            # A row's path begins afresh, from the spare one that stays at 0.
            above, before = 2 * x + (row & 1), 2 * width + (column & 1 if column else 2)
            down_floor, down_jump = lanes.fill(paths[x, row & 1, 0]), lanes.fill(jumps[0, y, x])
            across_floor, across_jump = lanes.fill(across), lanes.fill(jumps[1, y, x])
            down_least = across_least = lanes.fill(255)
            for d in range(0, count, lanes.WIDTH):
                at = 4 * y * stride + width - 1 - x + d
                other = lanes.load(right, at + 3 * stride)
                gap = lanes.either(lanes.subtract(grey, other), lanes.subtract(other, grey))
                cost = lanes.smaller(lanes.half(gap), lanes.fill(8))
                cost = lanes.add(cost, lanes.bit_count(lanes.differ(first, lanes.load(right, at))))
                cost = lanes.add(cost, lanes.bit_count(lanes.differ(second, lanes.load(right, at + stride))))
                cost = lanes.add(cost, lanes.bit_count(lanes.differ(third, lanes.load(right, at + 2 * stride))))
                shown = lanes.load(inside, width - 1 - x + d)
                cost = lanes.either(lanes.both(cost, shown), lanes.subtract(lanes.fill(_UNMATCHED), shown))
                own = lanes.WIDTH + d
                down = lanes.add(cost, _extend(paths, above * size + own, down_floor, down_jump))
                along = lanes.add(cost, _extend(paths, before * size + own, across_floor, across_jump))
                lanes.store(paths, (above ^ 1) * size + own, down)
                lanes.store(paths, (2 * width + 1 - (column & 1)) * size + own, along)
                down_least, across_least = lanes.smaller(down_least, down), lanes.smaller(across_least, along)
                at, total = (y * width + x) * count + d, lanes.add(down, along)
                lanes.store(totals, at, total if way == 1 else lanes.add(total, lanes.load(totals, at)))
            paths[x, 1 - (row & 1), 0], across = lanes.least(down_least), lanes.least(across_least)


@compiled(_nrt=False)
def _choose(totals: np.ndarray, low: int, cheapest: np.ndarray, disparity: np.ndarray) -> None:
    """Each pixel's best disparity, unless the right image's pixel has a cheaper match of its own elsewhere."""
    height, width, count = totals.shape
    for y in range(height):
        for x in range(0, width + count, lanes.WIDTH):
            lanes.store(cheapest, x, lanes.fill(255))
        # Neighbours' turns are far apart, because a load must wait for a store that it partly overlaps.
        for start in range(lanes.WIDTH):
            for x in range(start, width, lanes.WIDTH):
                at, lowest = (y * width + x) * count, lanes.fill(255)
                for d in range(0, count, lanes.WIDTH):
                    total, mirrored = lanes.load(totals, at + d), width - 1 - x + d
                    lowest = lanes.smaller(lowest, total)
                    lanes.store(cheapest, mirrored, lanes.smaller(total, lanes.load(cheapest, mirrored)))
                lowest, best = lanes.fill(lanes.least(lowest)), 0
                for d in range(count - lanes.WIDTH, -1, -lanes.WIDTH):
                    lane = lanes.first_equal(lanes.load(totals, at + d), lowest)
                    best = d + lane if lane < lanes.WIDTH else best
                disparity[y, x] = best
        for x in range(width):
            best, mirrored = disparity[y, x], width - 1 - x + disparity[y, x]
            disparity[y, x] = UNKNOWN
            if 0 < best < count - 1 and 0 <= x - best - low < width:
                before, middle, after = totals[y, x, best - 1], totals[y, x, best], totals[y, x, best + 1]
                # The right pixel's best may also be this match's neighbour, on a slope or between two steps.
                own = min(middle, totals[y, max(x - 1, 0), best - 1], totals[y, min(x + 1, width - 1), best + 1])
                if own <= cheapest[mirrored]:
                    rise, fall = np.float32(before - middle), np.float32(after - middle)
                    shift = np.float32(FINE / 2) * (rise - fall) / (rise + fall + np.float32(1e-3))
                    disparity[y, x] = np.int16(np.float32(FINE * best + 0.5) + shift)


@compiled(_nrt=False)
def _bridge(disparity: np.ndarray, longest: int) -> None:
    """A short gap in a row is what a nearer thing hides from the right camera: it takes the farther side's value."""
    for y in range(disparity.shape[0]):
        last = -longest - 1
        for x in range(disparity.shape[1]):
            if disparity[y, x] != UNKNOWN:
                if 1 < x - last <= longest:
                    for hidden in range(last + 1, x):
                        disparity[y, hidden] = min(disparity[y, last], disparity[y, x])
                last = x


@compiled(_nrt=False)
def _interleave(even: np.ndarray, image: np.ndarray, whole: np.ndarray) -> None:
    """A pixel between two rows takes their mean or, across a jump in depth, the one that looks more like itself."""
    height, width = whole.shape
    for y in range(height):
        above, below = y // 2, min((y + 1) // 2, len(even) - 1)
        for x in range(width):
            upper, lower, grey = even[above, x], even[below, x], np.int16(image[y, x])
            alike = lower if abs(grey - image[2 * below, x]) < abs(grey - image[2 * above, x]) else upper
            smooth = (abs(upper - lower) < _SAME_SURFACE) & (min(upper, lower) != UNKNOWN)
            whole[y, x] = (upper + lower) >> 1 if smooth else alike


def match_even_rows(left: np.ndarray, right: np.ndarray, low: int, high: int) -> np.ndarray:
    """In FINE parts of a pixel above `low`, or UNKNOWN."""
    rows = left[::2].copy()
    (height, width), count = rows.shape, high - low + 1 + (low - high - 1) % lanes.WIDTH
    features = _features(left, 1, 0, width), _features(right, -1, low, width + count)
    columns = low + np.arange(width + count)
    inside = ((columns >= 0) & (columns < width)).astype(np.uint8) * np.uint8(255)
    totals = np.empty((height, width, count), np.uint8)
    for way in (1, -1):
        jumps = np.array([cv2.LUT(cv2.absdiff(rows, np.roll(rows, way, axis)), _JUMP_BY_EDGE) for axis in (0, 1)])
        paths = np.zeros((width + 2, 2, count + 2 * lanes.WIDTH), np.uint8)
        paths[..., [lanes.WIDTH - 1, -lanes.WIDTH]] = 255
        _sweep(*features, inside, jumps, paths, way, totals)
    disparity = np.empty(rows.shape, np.int16)
    _choose(totals, low, np.empty(width + count + lanes.WIDTH, np.uint8), disparity)
    return disparity


def match_semiglobal(left: np.ndarray, right: np.ndarray, low: int, high: int) -> np.ndarray:
    """Float disparity, NaN where unknown."""
    even, fine = match_even_rows(left, right, low, high), np.empty(left.shape, np.int16)
    cv2.filterSpeckles(even, UNKNOWN, 16, _SAME_SURFACE)
    _bridge(even, high - low)
    _interleave(cv2.medianBlur(even, 3), np.ascontiguousarray(left), fine)
    fine = cv2.medianBlur(fine, 5)
    disparity = fine * np.float32(1 / FINE) + np.float32(low)
    np.putmask(disparity, fine == UNKNOWN, np.nan)
    return disparity
