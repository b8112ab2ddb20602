"""Matching in a narrow band round a known surface, and polishing the result to a fraction of a pixel."""

import cv2
import numpy as np

from weld_core.compiled import compiled

_F = np.float32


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


def search_band(left: np.ndarray, right: np.ndarray, prior: np.ndarray, reach: int) -> np.ndarray:
    """What to add to `prior`, within `reach`. The right image is warped by the prior first, so slant costs nothing."""
    costs, offset = np.empty((2 * reach + 1, *left.shape), np.uint8), np.empty(left.shape, np.float32)
    _band_costs(left, right, prior, np.full(left.shape[1] + 2 * reach, 128, np.uint8), costs)
    summed = cv2.boxFilter(costs.reshape(-1, left.shape[1]), cv2.CV_16U, (5, 5), normalize=False)
    _least(summed.reshape(costs.shape), np.empty(left.shape[1], np.int32), offset)
    return cv2.medianBlur(offset, 3)


@compiled(fastmath=True, _nrt=False)
def _evidence(
    left: np.ndarray,
    right: np.ndarray,
    base: np.ndarray,
    relief: np.ndarray,
    words: np.ndarray,
    shares: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Per cell of 2×2 pixels: weight × the relief that its pixels ask for, the weight, and the misfit."""
    rows, cells = relief.shape
    width = left.shape[1]
    starts = words[2]
    for row in range(rows):
        own = relief[row]
        for x in range(cells):
            source = min(max(_F(2 * x) - base[row, x] - own[x], _F(0)), _F(width - 4))
            starts[x] = np.int32(source)
            shares[x] = source - _F(np.int32(source))
        for half in range(2):
            line, word = right[2 * row + half], words[half]
            # Three neighbours in one word, so that the arithmetic below needs no gather and runs as vectors.
            for x in range(cells):
                at = starts[x]
                word[x] = (
                    line[at]
                    | line[at + np.uint32(1)] << 8
                    | line[at + np.uint32(2)] << 16
                    | line[at + np.uint32(3)] << 24
                )
            pixels, asked, weight, misfit = left[2 * row + half], sums[0, row], sums[1, row], sums[2, row]
            for x in range(cells - 2):
                packed, share = word[x + 1], shares[x + 1]
                a, b, c = _F(np.int32(packed & 255)), _F(np.int32(packed >> 8 & 255)), _F(np.int32(packed >> 16 & 255))
                l0, l1 = _F(np.int32(pixels[2 * x + 1])), _F(np.int32(pixels[2 * x + 2]))
                l2, l3 = _F(np.int32(pixels[2 * x + 3])), _F(np.int32(pixels[2 * x + 4]))
                e1, e2 = a + share * (b - a) - l1, b + share * (c - b) - l2
                g1, g2 = (l2 - l0) * _F(0.5), (l3 - l1) * _F(0.5)
                strength = g1 * g1 + g2 * g2
                asked[x + 1] += strength * own[x + 1] + g1 * e1 + g2 * e2
                weight[x + 1] += strength
                misfit[x + 1] += e1 * e1 + e2 * e2 - _F(1.3) * ((l1 - _F(128)) ** 2 + (l2 - _F(128)) ** 2)


@compiled(fastmath=True, _nrt=False)
def _pool(sums: np.ndarray, relief: np.ndarray, down: np.ndarray, result: np.ndarray, misfit: np.ndarray) -> None:
    """Solve over a tapered window of 5×7 cells; also give the pooled misfit."""
    _, rows, cells = sums.shape
    for row in range(rows):
        for layer in range(3):
            plane, line = sums[layer], down[layer, 2:]
            a, b, c, d = plane[max(row - 3, 0)], plane[max(row - 2, 0)], plane[max(row - 1, 0)], plane[row]
            e, f, g = plane[min(row + 1, rows - 1)], plane[min(row + 2, rows - 1)], plane[min(row + 3, rows - 1)]
            for x in range(cells):
                line[x] = _F(0.5) * (a[x] + g[x]) + b[x] + c[x] + d[x] + e[x] + f[x]
        p, w, m, own, solved, missed = down[0], down[1], down[2], relief[row], result[row], misfit[row]
        for x in range(cells):
            asked = _F(0.5) * (p[x] + p[x + 4]) + p[x + 1] + p[x + 2] + p[x + 3]
            weight = _F(0.5) * (w[x] + w[x + 4]) + w[x + 1] + w[x + 2] + w[x + 3]
            solved[x] = (asked + own[x]) / (weight + _F(1))
        for x in range(cells):
            missed[x] = m[x] + m[x + 1] + m[x + 2] + m[x + 3] + m[x + 4]


def polish(left: np.ndarray, right: np.ndarray, base: np.ndarray, relief: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One Gauss-Newton step on the disparity `base + relief`, which has one value per 2×2 pixels.

    Only the relief is pooled, so a slanted base adds no error. Gives the new relief and a misfit that is negative
    where the images agree.
    """
    cells = relief.shape[1]
    sums, result, misfit = np.zeros((3, *relief.shape), _F), np.empty_like(relief), np.empty_like(relief)
    _evidence(left, right, base, relief, np.empty((3, cells), np.uint32), np.empty(cells, _F), sums)
    _pool(sums, relief, np.zeros((3, cells + 4), _F), result, misfit)
    return cv2.GaussianBlur(result, (3, 5), 0), misfit
