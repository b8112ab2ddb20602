"""Sparse sure matches over the whole width, and the smooth surface through them."""

from functools import lru_cache

import cv2
import numpy as np

from weld_core.compiled import compiled

_REACH = 4
_DEGREE = 4


@compiled(fastmath=True, _nrt=False)
def _search(left: np.ndarray, right: np.ndarray, step: int, cost: np.ndarray, found: np.ndarray) -> int:
    (height, width), places = left.shape, cost.size
    count = 0
    for y in range(_REACH, height - _REACH, step):
        for x in range(_REACH + (y // step % 2) * step // 2, width - _REACH, step):
            for place in range(places):
                cost[place] = 0
            for row in range(y - _REACH, y + _REACH + 1):
                for offset in range(2 * _REACH + 1):
                    value, line = left[row, x - _REACH + offset], right[row, offset:]
                    for place in range(places):
                        cost[place] = np.int16(
                            cost[place] + np.uint8(max(value, line[place]) - min(value, line[place]))
                        )
            key = rival = np.int32(1 << 30)
            for place in range(places):
                key = min(key, np.int32(cost[place] << 15 | place))
            best = key & 32767
            if best == 0 or best == places - 1:
                continue
            for place in range(places):
                rival = min(rival, np.int32(cost[place] | (abs(place - best) <= 2) << 15))
            before, least, after = cost[best - 1], cost[best], cost[best + 1]
            if least < 0.8 * rival:
                shift = (before - after) / (2 * (max(before, after) - least) + 1e-9)
                found[count, 0], found[count, 1], found[count, 2] = x, y, x - _REACH - best - shift
                count += 1
    return count


def sure_matches(left: np.ndarray, right: np.ndarray, step: int) -> np.ndarray:
    """Rows of x, y, disparity for the grid points whose best match along the row is clearly better than any other."""
    height, width = left.shape
    found = np.empty(((height // step + 1) * (width // step + 1), 3))
    return found[: _search(left, right, step, np.empty(width - 2 * _REACH, np.int16), found)]


def _powers(values: np.ndarray, size: int) -> np.ndarray:
    return np.vander(values * (2 / size) - 1, _DEGREE + 1, increasing=True)


@lru_cache(4)
def _grid_powers(size: int) -> np.ndarray:
    return _powers(np.arange(size), size).astype(np.float32)


_TERMS = np.nonzero(np.add.outer(np.arange(_DEGREE + 1), np.arange(_DEGREE + 1)) <= _DEGREE)
#: Holds the higher terms back where there are no matches to settle them.
_STIFFNESS = np.diag(1e-4 * (_TERMS[0] + _TERMS[1]) ** 2 + 1e-9)


def smooth_surface(matches: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """A quartic through the matches, which follows a pipe at any angle: its disparity map, and each match's miss."""
    terms = _powers(matches[:, 1], shape[0])[:, _TERMS[0]] * _powers(matches[:, 0], shape[1])[:, _TERMS[1]]
    disparity = matches[:, 2]
    middle = np.sort(disparity)[len(disparity) // 2]
    miss = disparity - middle
    for tolerance in (1 + 0.15 * abs(middle), 3.0, 1.0, 0.4):
        weighted = terms.T / (1 + (miss / tolerance) ** 2) ** 2
        normal, target = weighted @ terms + _STIFFNESS, weighted @ disparity[:, None]
        weights = cv2.solve(normal, target, flags=cv2.DECOMP_CHOLESKY)[1].ravel()
        miss = disparity - terms @ weights
    table = np.zeros((_DEGREE + 1, _DEGREE + 1), np.float32)
    table[_TERMS] = weights
    surface = _grid_powers(shape[0]) @ table @ _grid_powers(shape[1]).T
    return surface.clip(-shape[1], shape[1]), np.abs(miss)
