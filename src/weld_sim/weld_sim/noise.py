"""Seamless random patterns."""

import cv2
import numpy as np


def ring_noise(rng: np.random.Generator, count: int, period: float) -> np.ndarray:
    """`count` values of unit deviation that close on themselves, with waves down to about `period` values long."""
    frequency = np.fft.rfftfreq(count)
    spectrum = np.exp(2j * np.pi * rng.random(frequency.size)) * np.exp(-((frequency * min(period, count)) ** 2))
    spectrum[0] = 0
    values = np.fft.irfft(spectrum, count)
    return (values / values.std()).astype(np.float32)


def tile_noise(rng: np.random.Generator, side: int, slope: float, finest: float, stretch: float = 1.0) -> np.ndarray:
    """A square tile of unit deviation whose amplitude falls as frequency ** -slope, down to `finest` cells."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None] * stretch, np.fft.rfftfreq(side) / stretch)
    amplitude = np.maximum(frequency, 3 / side) ** -slope * np.exp(-((frequency * finest) ** 2))
    amplitude[0, 0] = 0
    values = np.fft.irfft2(amplitude * np.exp(2j * np.pi * rng.random(frequency.shape)), (side, side))
    return (values / values.std()).astype(np.float32)


def band_noise(rng: np.random.Generator, shape: tuple[int, int], grain: float) -> np.ndarray:
    """Blotches about `grain` cells across, closed along the first axis."""
    rows = max(round(shape[0] / grain), 1)
    coarse = rng.standard_normal((rows, round(shape[1] / grain) + 1), np.float32)
    return cv2.resize(np.tile(coarse, (2, 1))[: rows + 1], shape[::-1], interpolation=cv2.INTER_CUBIC)


def smoothstep(values: np.ndarray) -> np.ndarray:
    values = values.clip(0, 1)
    return values * values * (3 - 2 * values)
