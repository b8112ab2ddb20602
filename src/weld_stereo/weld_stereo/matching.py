"""Disparity of a rectified pair, with no range given."""

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_stereo.band import polish, search_band
from weld_stereo.semiglobal import match_semiglobal
from weld_stereo.support import smooth_surface, sure_matches

SMALLEST_SIDE = 48
#: Sure matches are sought on an image about this wide.
_COARSE_WIDTH = 224
_FEWEST_MATCHES = 20
#: The most pixels × disparities that the semi-global matcher is given; it needs 3 bytes for each.
_LARGEST_VOLUME = 250_000_000


def detail(image: np.ndarray, size: int) -> np.ndarray:
    """What is finer than `size` pixels, about 128. It drops the shading and glare that differ between the cameras."""
    return cv2.addWeighted(image, 2, cv2.blur(image, (size, size)), -2, 128)


def match(left: np.ndarray, right: np.ndarray, pipe: bool = False) -> np.ndarray:
    """Float disparity of two 8-bit grey images, NaN where unknown.

    Sure matches show whether one smooth surface fills the view. If so, or if the caller knows that it is a `pipe`,
    only a narrow band round that surface is searched. Otherwise they give the range for semi-global matching.
    """
    if left.shape != right.shape:
        raise InputError(
            f"the images differ in size: {left.shape[1]}×{left.shape[0]} and {right.shape[1]}×{right.shape[0]}"
        )
    if min(left.shape) < SMALLEST_SIDE:
        raise InputError(f"the images are too small to match: each side needs {SMALLEST_SIDE} pixels")
    levels = [(left, right)]
    while len(levels) < 2 or (levels[-1][0].shape[1] > _COARSE_WIDTH and levels[-1][0].shape[0] >= SMALLEST_SIDE):
        levels.append((_halve(levels[-1][0]), _halve(levels[-1][1])))
    coarse = [detail(image, 7) for image in levels[-1]]
    matches = sure_matches(coarse[0], coarse[1], max(round(np.sqrt(coarse[0].size / 190)), 2))
    matches = matches if pipe else _in_front(matches)
    if len(matches) >= _FEWEST_MATCHES:
        prior, miss = smooth_surface(matches, coarse[0].shape)
        if pipe or (np.mean(miss < 0.25) > 0.65 and np.mean(miss < 2) > 0.85):
            return _descend(levels, prior, search_band(coarse[0], coarse[1], prior, 4))
    if pipe:
        return np.full(left.shape, np.nan, np.float32)
    return _general(levels, _in_front(sure_matches(coarse[0], coarse[1], 2)))


def _in_front(matches: np.ndarray) -> np.ndarray:
    """Where most of a scene lies before the cameras, a match far beyond infinity is a pattern that repeats."""
    return matches[matches[:, 2] > -8] if 2 * np.count_nonzero(matches[:, 2] > 0) > len(matches) else matches


def _halve(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def _double(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    values = cv2.resize(values, None, fx=2, fy=2)
    if values.shape == shape:
        return values
    return cv2.copyMakeBorder(values, 0, shape[0] % 2, 0, shape[1] % 2, cv2.BORDER_REPLICATE)


def _descend(levels: list[tuple[np.ndarray, np.ndarray]], base: np.ndarray, relief: np.ndarray) -> np.ndarray:
    """Carry the coarsest level's disparity down to full size, polishing it on each level."""
    for index in range(len(levels) - 2, -1, -1):
        left, right = (detail(image, 7) for image in levels[index])
        base = base * 2
        relief, misfit = polish(left, right, base, relief * 2)
        if index:
            base, relief = _double(base, left.shape), _double(relief, left.shape)
    disparity = base + relief
    source = np.arange(0, 2 * disparity.shape[1], 2, dtype=np.float32) - disparity
    np.putmask(disparity, (source < 0) | (source > left.shape[1] - 3) | (cv2.blur(misfit, (7, 7)) >= 0), np.nan)
    return _double(disparity, left.shape)


def _general(levels: list[tuple[np.ndarray, np.ndarray]], matches: np.ndarray) -> np.ndarray:
    shape = levels[0][0].shape
    if len(matches) < _FEWEST_MATCHES:
        return np.full(shape, np.nan, np.float32)
    low, high = _range(matches, levels[-1][0].shape)
    for index, (left, right) in enumerate(levels):
        scale = 2 ** (len(levels) - 1 - index)
        if left.size * (high - low) * scale <= _LARGEST_VOLUME or scale == 1:
            disparity = match_semiglobal(left, right, int(np.floor(low * scale)), int(np.ceil(high * scale)))
            # The matcher carries its neighbours' depth across a blank sky as readily as across a blank wall.
            texture = cv2.absdiff(cv2.blur(left, (5, 5)), cv2.blur(left, (21, 21)))
            disparity[cv2.blur(np.minimum(texture, 3) * 80, (41, 41)) < 30] = np.nan
            break
    return cv2.resize(disparity * 2**index, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _range(matches: np.ndarray, shape: tuple[int, ...]) -> tuple[float, float]:
    """The disparities of the matches that their neighbours bear out, with a margin."""
    grid = np.full((shape[0] // 2 + 1, shape[1] // 2 + 1), -30000, np.int16)
    grid[matches[:, 1].astype(int) // 2, matches[:, 0].astype(int) // 2] = matches[:, 2] * 4
    cv2.filterSpeckles(grid, -30000, 14, 3)
    sure = grid[grid > -30000] / 4
    if not sure.size:
        return -1, shape[1] / 2
    margin = 1.5 + 0.1 * np.ptp(sure)
    return sure.min() - margin, sure.max() + margin
