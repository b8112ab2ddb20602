"""Places that may be flaws, by the Laplacian of a Gaussian at four sizes, and the features that tell them apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from weld_radiography.contrast import blurred, noise_of

_OCTAVES, _REACH = 4, 8
_SIDE = 2 * _REACH + 1
#: The least response, in units of what noise alone gives.
WEAKEST = 1.5
_WHITE_RESPONSE = 0.1
_RADIUS = np.hypot(*np.indices((_SIDE, _SIDE)) - _REACH).ravel()

#: What each feature is called in the rules. All but the shapes are in units of the noise, on a logarithmic scale.
FEATURES = {
    "strength": "response to the Laplacian of a Gaussian",
    "prominence": "that response over those of the neighbourhood",
    "spot": "depth below a median of its surroundings",
    "spot_prominence": "that depth over those of the neighbourhood",
    "size": "octave in which it was found",
    "area": "area of its region",
    "elongation": "length of its region over the width",
    "contrast": "depth below its surroundings",
    "clarity": "depth over the roughness of its surroundings",
    "slope": "slope of its surroundings",
    "least_depth": "depth along the crossing line that shows least",
    "most_depth": "depth along the crossing line that shows most",
    "least_clarity": "least depth over the differences between neighbouring lines",
    "rim": "depth below the lowest side of its rim",
    "roundness": "least depth over most depth",
    "profile_1": "first Fourier term of the best crossing-line profile",
    "profile_2": "second Fourier term of that profile",
    "profile_3": "third Fourier term of that profile",
    "profile_clarity": "the first term over the higher ones",
    "difference_variance": "co-occurrence difference variance",
    "difference_entropy": "co-occurrence difference entropy",
    "gabor_least": "least Gabor response of eight directions",
    "gabor_most": "greatest Gabor response",
    "dct_2_2": "DCT term (2, 2)",
    "dct_0_4": "DCT terms (0, 4) and (4, 0)",
}


@dataclass(frozen=True)
class Candidates:
    """Rows of x, y in the image; each one's octave; and its surroundings in that octave, deeper being higher."""

    places: np.ndarray
    octaves: np.ndarray
    patches: np.ndarray
    #: Rows of the response and its typical size round about, and of the same two for the depth below a median.
    readings: np.ndarray

    def __getitem__(self, index: np.ndarray) -> "Candidates":
        return Candidates(self.places[index], self.octaves[index], self.patches[index], self.readings[index])

    @property
    def boxes(self) -> np.ndarray:
        half = 3.0 * 2.0 ** self.octaves[:, None]
        return np.c_[self.places - half, self.places + half]

    def features(self, names: Sequence[str] = tuple(FEATURES)) -> np.ndarray:
        """[N, len(names)]"""
        measures = _Measures(self)
        return np.array([getattr(measures, name)() for name in names], np.float32).reshape(len(names), -1).T


def find_candidates(image: np.ndarray, either_way: bool, weakest: float) -> Candidates:
    """Dark spots and lines; with `either_way`, bright ones too."""
    parts = []
    for octave in range(_OCTAVES):
        if octave and min(image.shape) < 2 * _SIDE:
            break
        image = cv2.pyrDown(image) if octave else image
        noise, smooth = noise_of(image), blurred(image, 0.7)
        # Dividing by the noise, and taking second derivatives, is the shading correction.
        response = cv2.Laplacian(blurred(image, 1.6), cv2.CV_32F, borderType=cv2.BORDER_REPLICATE) / noise
        response *= 1 / _WHITE_RESPONSE
        spot = blurred(_median(smooth) - smooth, 1.0) / noise
        bustle = [blurred(np.sqrt(np.abs(each)), 12.0) for each in (response, spot)]
        windows = sliding_window_view(np.pad(smooth, _REACH, "edge"), (_SIDE, _SIDE))
        for sign in (1, -1)[: 1 + either_way]:
            signed = sign * response
            y, x = np.nonzero((signed > weakest) & (signed == cv2.dilate(signed, np.ones((5, 5)))))
            patches = (smooth[y, x, None] - windows[y, x].reshape(-1, _SIDE**2)) * (sign / noise[y, x, None])
            places = np.c_[x, y] * 2**octave + 0.5
            readings = np.c_[signed[y, x], bustle[0][y, x] ** 2, sign * spot[y, x], bustle[1][y, x] ** 2]
            parts.append((places, np.full(len(x), octave), patches, readings))
    return Candidates(*(np.concatenate(each) for each in zip(*parts, strict=True)))


def _median(image: np.ndarray) -> np.ndarray:
    """Of 5 x 5 pixels that lie two apart. Unlike a blur, it follows an edge."""
    median = np.empty_like(image)
    for row, column in product((0, 1), repeat=2):
        median[row::2, column::2] = cv2.medianBlur(np.ascontiguousarray(image[row::2, column::2]), 5)
    return median


@cache
def _crossing_lines() -> np.ndarray:
    """Weights [pixels, 8 directions, 13 samples] of lines through a patch's middle."""
    turns, steps = np.arange(8)[:, None] * np.pi / 8, np.arange(-6, 7)
    y, x = (np.indices((_SIDE, _SIDE)) - _REACH).reshape(2, -1, 1, 1)
    weights = (1 - np.abs(x - steps * np.cos(turns))).clip(0) * (1 - np.abs(y - steps * np.sin(turns))).clip(0)
    return weights.astype(np.float32)


def _log(values: np.ndarray) -> np.ndarray:
    return np.arcsinh(2 * values)


class _Measures:
    """One method for each of FEATURES. What several share is worked out once, and only if it is needed."""

    def __init__(self, candidates: Candidates) -> None:
        self._all, self._patches = candidates, candidates.patches

    @cached_property
    def _surface(self) -> np.ndarray:
        """The terms of a quadric through the surroundings."""
        y, x = (np.indices((_SIDE, _SIDE)).reshape(2, -1) - _REACH) / _REACH
        return np.c_[np.ones(_SIDE**2), x, y, x * y, x * x - y * y].astype(np.float32)

    @cached_property
    def _fit(self) -> np.ndarray:
        around = _RADIUS >= 5
        return self._patches[:, around] @ np.linalg.pinv(self._surface[around]).T

    @cached_property
    def _flat(self) -> np.ndarray:
        return self._patches - self._fit @ self._surface.T

    @cached_property
    def _depth(self) -> np.ndarray:
        return self._flat[:, _RADIUS <= 1.5].mean(1)

    @cached_property
    def _region(self) -> np.ndarray:
        return ((self._flat >= self._depth[:, None] / 2) & (_RADIUS <= 6.5)).astype(np.float32)

    @cached_property
    def _lines(self) -> np.ndarray:
        return np.tensordot(self._patches, _crossing_lines(), 1)

    @cached_property
    def _depths(self) -> np.ndarray:
        return self._lines[..., 5:8].mean(-1) - self._lines[..., [1, 2, 3, 9, 10, 11]].mean(-1)

    @cached_property
    def _spectrum(self) -> np.ndarray:
        """Of the line whose two ends are most alike, less its ramp."""
        rise = self._lines[..., -1] - self._lines[..., 0]
        best = np.arange(len(rise)), np.abs(rise).argmin(1)
        return np.abs(np.fft.rfft((self._lines[best] - rise[best][:, None] * np.linspace(0, 1, 13))[:, :-1])) / 6

    @cached_property
    def _differences(self) -> np.ndarray:
        """How often grey levels two pixels apart differ by 0, 1, … 7 steps of half the noise."""
        levels = np.round(2 * self._flat.reshape(-1, _SIDE, _SIDE)[:, 3:-3, 3:-3])
        apart = [levels[:, 2:] - levels[:, :-2], (levels[..., 2:] - levels[..., :-2]).transpose(0, 2, 1)]
        steps = np.abs(np.concatenate(apart, 1)).clip(0, 7).astype(int) + 8 * np.arange(len(levels))[:, None, None]
        return np.bincount(steps.ravel(), minlength=8 * len(levels)).reshape(-1, 8) / (2 * 9 * 11)

    @cached_property
    def _gabor(self) -> np.ndarray:
        kernels = np.array([cv2.getGaborKernel((_SIDE, _SIDE), 2.6, turn * np.pi / 8, 10, 0.8, 0) for turn in range(8)])
        kernels = kernels.reshape(8, -1)
        envelope = np.exp(-(_RADIUS**2) / 20)
        kernels -= kernels.sum(1, keepdims=True) * envelope / envelope.sum()
        return self._patches @ (kernels / np.linalg.norm(kernels, axis=1, keepdims=True)).T.astype(np.float32)

    def _dct(self, across: int, down: int) -> np.ndarray:
        waves = [np.cos(np.pi * term * (np.arange(_SIDE) + 0.5) / _SIDE) for term in (down, across)]
        return self._flat @ np.outer(*waves).ravel().astype(np.float32) / _SIDE

    def strength(self) -> np.ndarray:
        return np.log(self._all.readings[:, 0])

    def prominence(self) -> np.ndarray:
        return np.log(self._all.readings[:, 0] / (self._all.readings[:, 1] + 0.3))

    def spot(self) -> np.ndarray:
        return _log(self._all.readings[:, 2])

    def spot_prominence(self) -> np.ndarray:
        return _log(self._all.readings[:, 2] / (self._all.readings[:, 3] + 0.05) / 4)

    def size(self) -> np.ndarray:
        return self._all.octaves

    def area(self) -> np.ndarray:
        return np.log(self._region.sum(1) + 1)

    def elongation(self) -> np.ndarray:
        _, x, y, product, difference = self._surface.T
        spread = self._region @ (x * x + y * y) + 0.02
        return np.hypot(self._region @ difference, 2 * self._region @ product) / spread

    def contrast(self) -> np.ndarray:
        return _log(self._depth)

    def clarity(self) -> np.ndarray:
        return _log(self._depth / (self._flat[:, _RADIUS >= 5].std(1) + 0.2))

    def slope(self) -> np.ndarray:
        return _log(np.hypot(*self._fit[:, 1:3].T))

    def least_depth(self) -> np.ndarray:
        return _log(self._depths.min(1))

    def most_depth(self) -> np.ndarray:
        return _log(self._depths.max(1))

    def least_clarity(self) -> np.ndarray:
        return _log(self._depths.min(1) / (np.abs(self._depths - np.roll(self._depths, 1, 1)).mean(1) + 0.3))

    def rim(self) -> np.ndarray:
        lines = np.tensordot(self._flat, _crossing_lines()[..., [1, 2, 10, 11]], 1).reshape(-1, 16, 2)
        return _log(self._depth - lines.mean(-1).max(1))

    def roundness(self) -> np.ndarray:
        return (self._depths.min(1) / (np.abs(self._depths).max(1) + 0.5)).clip(-1, 1)

    def profile_1(self) -> np.ndarray:
        return _log(self._spectrum[:, 1])

    def profile_2(self) -> np.ndarray:
        return _log(self._spectrum[:, 2])

    def profile_3(self) -> np.ndarray:
        return _log(self._spectrum[:, 3])

    def profile_clarity(self) -> np.ndarray:
        return _log(self._spectrum[:, 1] / (self._spectrum[:, 3:].sum(1) + 0.3))

    def difference_variance(self) -> np.ndarray:
        return _log(self._differences @ np.arange(8) ** 2 - (self._differences @ np.arange(8)) ** 2)

    def difference_entropy(self) -> np.ndarray:
        return -(self._differences * np.log(self._differences + 1e-9)).sum(1)

    def gabor_least(self) -> np.ndarray:
        return _log(self._gabor.min(1) / 4)

    def gabor_most(self) -> np.ndarray:
        return _log(self._gabor.max(1) / 4)

    def dct_2_2(self) -> np.ndarray:
        return _log(self._dct(2, 2))

    def dct_0_4(self) -> np.ndarray:
        return _log(self._dct(0, 4) + self._dct(4, 0))
