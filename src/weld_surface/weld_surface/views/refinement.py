"""Refining a view's heights: both images are laid on the surface, which is moved until they agree."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.compiled import compiled
from weld_core.filters import blur, shrink
from weld_surface.view import STATION

_F = np.float32
#: Windows of the rounds, along and across the weld, in cells. A weld changes slowly along its length.
_WINDOWS = ((15, 5), (25, 3))
#: What a cell's mismatch is never trusted to be under, in grey levels squared.
_NOISE_FLOOR = 1.0
#: The weight of a cell's earlier height, as the inverse of a variance in square millimetres.
_INERTIA = 0.5

#: How far the two laid images slide apart for a change of height, along the weld and across it.
Parallax = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Refined:
    """These are as in `Unrolled`."""

    laid: list[np.ndarray]
    height: np.ndarray
    raw_height: np.ndarray
    weight: np.ndarray


def refine(
    lay: Callable[[np.ndarray], list[np.ndarray]], height: np.ndarray, known: np.ndarray, parallax: Parallax
) -> Refined:
    """`lay` gives both grey images on a surface of some heights. Each round is one Gauss-Newton step."""
    height, laid = _off_the_shine(lay, height)
    for number, window in enumerate(_WINDOWS):
        seen = _compare(lay(height) if number else laid)
        slope, misfit = _sloping(seen.both, parallax), blur(seen.mismatch * seen.mismatch, (9, 5))
        weight, step, moment = np.empty((3, *height.shape), _F)
        _weigh(*_flat(slope, seen.mismatch, misfit, known, height, weight, step, moment))
        start, pooled = height, blur(moment, window)
        _solve(*_flat(pooled, blur(weight, window), start))
        height = blur(pooled, (5, 3))
    noise, energy = blur(_sloping(seen.mismatch, parallax) ** 2, window), blur(slope * slope, window)
    level = blur(seen.level, (1, 5))
    usual_level = np.sort(level[::8], axis=0)[len(level) // 16]
    _finish(noise, energy, level, usual_level, start, step, weight)
    return Refined(seen.laid, height, step, weight)


def _off_the_shine(
    lay: Callable[[np.ndarray], list[np.ndarray]], height: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Stereo can lock onto the line of shine on a glossy cap.

    Where the section of the view's dull rows fits the images better than stereo's heights do, it takes their place.
    Gives the heights, and the images laid on them.
    """
    first = _compare(lay(height))
    section = _dull_section(height, first.level)
    other = _compare(lay(section))
    better = blur(shrink(other.mismatch**2 - first.mismatch**2, 4, 4), (7, 3)) < 0
    better = cv2.resize(better.view(np.uint8), height.shape[::-1], interpolation=cv2.INTER_NEAREST)
    laid = [cv2.copyTo(new, better, old) for new, old in zip(other.laid, first.laid, strict=True)]
    return cv2.copyTo(section, better, height), laid


def _dull_section(height: np.ndarray, level: np.ndarray) -> np.ndarray:
    """In every row, each column's median height over the darker half of the rows."""
    step = 2 * STATION
    dull = np.argsort(blur(level[::step], (1, 31)), axis=0)[: max(len(level) // step // 2, 1)]
    section = blur(np.median(np.take_along_axis(height[::step], dull, axis=0), axis=0)[None], (1, 3))
    return np.repeat(section, len(height), axis=0)


def _flat(*maps: np.ndarray) -> list[np.ndarray]:
    return [each.ravel() for each in maps]


@dataclass(frozen=True)
class _Comparison:
    """Two grey images laid on a surface: their brightness along the weld, and their detail summed and subtracted."""

    laid: list[np.ndarray]
    level: np.ndarray
    both: np.ndarray
    mismatch: np.ndarray


def _compare(laid: list[np.ndarray]) -> _Comparison:
    # Whatever runs along the weld is taken out: the line of shine on a cap or in a groove is an image of the
    # lamp, and lies at another depth than the steel. Dividing by the mean evens out the cameras' gains.
    means = [blur(each.reshape(-1, STATION, each.shape[1]).sum(1) / STATION, (7, 1)) for each in laid]
    maps = np.empty((3, *laid[0].shape), _F)
    _combine(*laid, *means, maps)
    return _Comparison(laid, *maps)


@compiled(_nrt=False)
def _combine(
    left: np.ndarray, right: np.ndarray, left_means: np.ndarray, right_means: np.ndarray, maps: np.ndarray
) -> None:
    """The means have one row for each station, and are interpolated."""
    last = len(left_means) - 1
    for row in range(len(left)):
        place = min(max((row + 0.5) / STATION - 0.5, 0), last)
        before, after, share = int(place), min(int(place) + 1, last), _F(place % 1)
        level, both, mismatch = maps[0, row], maps[1, row], maps[2, row]
        for x in range(level.size):
            level[x] = left_means[before, x] + share * (left_means[after, x] - left_means[before, x])
        for x in range(level.size):
            both[x] = right_means[before, x] + share * (right_means[after, x] - right_means[before, x])
        for x in range(level.size):
            a, b = left[row, x] / level[x] - _F(1), right[row, x] / both[x] - _F(1)
            mean = (level[x] + both[x]) * _F(0.5)
            level[x], both[x], mismatch[x] = mean, (a + b) * mean, (b - a) * mean


def _sloping(image: np.ndarray, parallax: Parallax) -> np.ndarray:
    """How a laid image changes with height."""
    slope = np.zeros_like(image)
    _differentiate(image, *parallax, slope)
    return slope


@compiled(_nrt=False)
def _differentiate(image: np.ndarray, along: np.ndarray, across: np.ndarray, slope: np.ndarray) -> None:
    rows, columns = image.shape
    for row in range(rows):
        inner = int(0 < row < rows - 1)
        above, own, below, out = image[row - inner], image[row], image[row + inner], slope[row]
        for x in range(columns - 2):
            out[x + 1] = (below[x + 1] - above[x + 1]) * along[row, x + 1] + (own[x + 2] - own[x]) * across[row, x + 1]


@compiled(_nrt=False)
def _weigh(
    slope: np.ndarray,
    mismatch: np.ndarray,
    misfit: np.ndarray,
    known: np.ndarray,
    height: np.ndarray,
    weight: np.ndarray,
    step: np.ndarray,
    moment: np.ndarray,
) -> None:
    """Each cell's weight; that times the change of height that it asks for; and that times the new height."""
    for cell in range(slope.size):
        pull = slope[cell] * _F(known[cell]) / (misfit[cell] + _F(_NOISE_FLOOR))
        weight[cell], step[cell] = slope[cell] * pull, mismatch[cell] * pull
    for cell in range(slope.size):
        moment[cell] = weight[cell] * height[cell] + step[cell]


@compiled(_nrt=False)
def _solve(moment: np.ndarray, weight: np.ndarray, earlier: np.ndarray) -> None:
    """Turn each pooled moment into a height."""
    for cell in range(moment.size):
        moment[cell] = (moment[cell] + _F(_INERTIA) * earlier[cell]) / (weight[cell] + _F(_INERTIA))


@compiled(_nrt=False)
def _finish(
    noise: np.ndarray,
    energy: np.ndarray,
    level: np.ndarray,
    usual_level: np.ndarray,
    start: np.ndarray,
    step: np.ndarray,
    weight: np.ndarray,
) -> None:
    """Turn each step into the height that its cell asks for, and lower the weights of noisy and of shining cells."""
    for row in range(len(step)):
        for x in range(usual_level.size):
            # Noise adds to the slopes and so shortens each step, which would leave a groove in bare steel too shallow.
            signal = max(_F(1) - _F(0.8) * noise[row, x] / (energy[row, x] + _F(1e-6)), _F(0.3))
            step[row, x] = start[row, x] + step[row, x] / (weight[row, x] * signal + _F(1e-6))
            # Shine moves with the camera, so it lies: a cell counts by the fourth power of how dull it is.
            dullness = (usual_level[x] / level[row, x]) ** 2
            weight[row, x] *= min(max(dullness * dullness, _F(0.05)), _F(3)) * signal * signal
