"""Disparity of a rectified pair, with no range given."""

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_stereo.band import search_band
from weld_stereo.detail import detail, halve
from weld_stereo.polish import polish, where_matched
from weld_stereo.semiglobal import FINE, UNKNOWN, WIDEST_RANGE, match_even_rows, match_semiglobal
from weld_stereo.support import smooth_surface, sure_matches
from weld_stereo.windows import Windows, heading_of, windows_for

SMALLEST_SIDE = 48
#: Sure matches are sought on an image about this wide.
_COARSE_WIDTH = 224
_FEWEST_MATCHES = 20
#: The most pixels × disparities that the semi-global matcher is given; it needs half a byte for each.
_LARGEST_VOLUME = 1_500_000_000


def match(left: np.ndarray, right: np.ndarray, heading: float | None = None) -> np.ndarray:
    """Float disparity of two 8-bit grey images, NaN where unknown.

    Sure matches show whether one smooth surface fills the view. If so, only a narrow band round that surface is
    searched. Otherwise they give the range for semi-global matching. A caller who knows that the view is of a pipe
    gives the weld's `heading`: its angle from the picture's columns, in radians.
    """
    if left.shape != right.shape:
        raise InputError(
            f"the images differ in size: {left.shape[1]}×{left.shape[0]} and {right.shape[1]}×{right.shape[0]}"
        )
    if min(left.shape) < SMALLEST_SIDE:
        raise InputError(f"the images are too small to match: each side needs {SMALLEST_SIDE} pixels")
    pipe, levels = heading is not None, [(left, right)]
    while len(levels) < 2 or (levels[-1][0].shape[1] > _COARSE_WIDTH and levels[-1][0].shape[0] >= SMALLEST_SIDE):
        levels.append((halve(levels[-1][0]), halve(levels[-1][1])))
    coarse = [detail(image, 7) for image in levels[-1]]
    matches = sure_matches(coarse[0], coarse[1], max(round(np.sqrt(coarse[0].size / 190)), 2))
    matches = matches if pipe else matches[_in_front(matches[:, 2])]
    if len(matches) >= _FEWEST_MATCHES:
        prior, miss = smooth_surface(matches, coarse[0].shape)
        if pipe or (np.mean(miss < 0.25) > 0.65 and np.mean(miss < 2) > 0.85):
            windows = windows_for(heading_of(prior) if heading is None else heading)
            return _descend(levels, prior, search_band(coarse[0], coarse[1], prior, 4, windows), windows)
    if pipe:
        return np.full(left.shape, np.nan, np.float32)
    return _general(levels)


def _in_front(disparities: np.ndarray) -> np.ndarray:
    """Where most of a scene lies before the cameras, a match far beyond infinity is a pattern that repeats."""
    return (disparities > -8) | (2 * np.count_nonzero(disparities > 0) <= len(disparities))


def _double(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    values = cv2.resize(values, None, fx=2, fy=2)
    if values.shape == shape:
        return values
    return cv2.copyMakeBorder(values, 0, shape[0] % 2, 0, shape[1] % 2, cv2.BORDER_REPLICATE)


def _descend(
    levels: list[tuple[np.ndarray, np.ndarray]], base: np.ndarray, relief: np.ndarray, windows: Windows
) -> np.ndarray:
    """Carry the coarsest level's disparity down to full size, polishing it on each level."""
    for index in range(len(levels) - 2, -1, -1):
        left, right = (detail(image, 7) for image in levels[index])
        base = base * 2
        relief, misfit = polish(left, right, base, relief * 2, windows)
        if index:
            base, relief = _double(base, left.shape), _double(relief, left.shape)
    return _double(where_matched(base + relief, misfit), left.shape)


def _general(levels: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    shape = levels[0][0].shape
    if (span := _range(levels[-1])) is None:
        return np.full(shape, np.nan, np.float32)
    for index, (left, _) in enumerate(levels):
        low, high = (round(each * 2 ** (len(levels) - 1 - index)) for each in span)
        if left.size * (high - low) <= _LARGEST_VOLUME and high - low < WIDEST_RANGE:
            break
    disparity = match_semiglobal(*levels[index], low, high)
    # The matcher carries its neighbours' depth across a blank sky as readily as across a blank wall.
    np.putmask(disparity, _blank(left), np.nan)
    return cv2.resize(disparity * 2**index, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) if index else disparity


def _blank(image: np.ndarray) -> np.ndarray:
    small = halve(image)
    texture = cv2.absdiff(cv2.blur(small, (3, 3)), cv2.blur(small, (11, 11)))
    return _double(cv2.blur(cv2.min(texture, 3) * 80, (21, 21)), image.shape) < 30


def _range(coarse: tuple[np.ndarray, np.ndarray]) -> tuple[float, float] | None:
    """The disparities of a pair, with a margin, from matching it at half its size over the whole width."""
    left, right = map(halve, coarse)
    reach = min(left.shape[1] * 7 // 8, WIDEST_RANGE // 6)
    fine = match_even_rows(left, right, -reach, reach)
    cv2.filterSpeckles(fine, UNKNOWN, 12, FINE // 2)
    sure = 2 * (fine[fine != UNKNOWN] / FINE - reach)
    sure = sure[_in_front(sure)]
    if len(sure) < _FEWEST_MATCHES:
        return None
    margin = 1.5 + 0.1 * np.ptp(sure)
    return sure.min() - margin, sure.max() + margin
