"""The ring's height map, pooled from all views. Lengths are in millimetres."""

import cv2
import numpy as np

from weld_core.filters import ring_mean
from weld_surface.canvas import Sheet
from weld_surface.view import CELL_MM, COLUMNS

#: The middle of each column, from the map's first.
Y = ((np.arange(COLUMNS) + 0.5) * CELL_MM).astype(np.float32)
#: The noise of a height that could not be measured.
NO_MEASURE_MM = 9.0


def smooth(values: np.ndarray, stations: int, across_mm: float) -> np.ndarray:
    """The mean over so many stations, under a Gaussian of this σ across the weld."""
    padded = values.take(np.arange(-stations, len(values) + stations), axis=0, mode="wrap")
    across = cv2.getGaussianKernel(2 * round(3 * across_mm / CELL_MM) + 1, across_mm / CELL_MM)
    return cv2.sepFilter2D(padded, -1, across, np.full(stations, 1 / stations))[stations:-stations]


def pooled_heights(sheet: Sheet, stations: int, across_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """Heights pooled over a window, and their variance as the pixels' weights predict it."""
    share, total = cv2.split(sheet.smoothed)
    weight, moment = cv2.split(sheet.evidence)
    broad = smooth(total, stations, 0.5) / (smooth(share, stations, 0.5) + 1e-9)
    # Pooling what the pixels ask for beyond a broad surface keeps flanks true where the texture is uneven.
    pooled = smooth(weight, stations, across_mm) + 0.5
    return broad + smooth(moment - weight * broad, stations, across_mm) / pooled, 1 / (stations * pooled)


def beyond(edge: np.ndarray, side: int) -> np.ndarray:
    """How far each cell lies outside an edge of the weld, which has one y for each station."""
    return (Y - edge[:, None].astype(np.float32)) * np.float32(side)


def at(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A map's cell at this y in each station."""
    return values[np.arange(len(values)), (y / CELL_MM).astype(int).clip(0, COLUMNS - 1)]


def sampled(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A map, interpolated at a row of `columns` in each station; NaN beyond its sides."""
    rows = np.broadcast_to(np.arange(len(values), dtype=np.float32)[:, None], columns.shape).copy()
    padded = np.pad(values.astype(np.float32, copy=False), ((0, 1), (0, 0)), "wrap")
    return cv2.remap(padded, columns.astype(np.float32), rows, cv2.INTER_LINEAR, borderValue=np.nan)


def along_edge(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """As `sampled`, at a row of `y` in each station."""
    return sampled(values, y / CELL_MM - 0.5)


def quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Of the numbers in each row; NaN for a row that has none."""
    places = (np.isfinite(values).sum(1) - 1).clip(0) * share
    ordered, rows = np.sort(values, axis=1), np.arange(len(values))
    return (ordered[rows, np.floor(places).astype(int)] + ordered[rows, np.ceil(places).astype(int)]) / 2


def roughness_scale(relief: np.ndarray, predicted: np.ndarray, cells: np.ndarray, stations: int) -> float:
    """How many times rougher these `cells` really are than the pixels' weights predict."""
    rough = relief - (np.roll(relief, stations, 0) + np.roll(relief, -stations, 0)) / 2
    return float(1.48 / np.sqrt(1.5) * np.median((np.abs(rough) / predicted)[cells]))


def zone_noise(
    relief: np.ndarray, variance: np.ndarray, zone: np.ndarray, found: np.ndarray, stations: int
) -> np.ndarray:
    """The standard deviation of a height in a zone, at each station."""
    predicted = ring_mean(np.sqrt(np.where(zone, variance, 0).sum(1) / (zone.sum(1) + 1e-9)), 5) + 1e-9
    usable = zone & found[:, None]
    if not usable.any():
        return np.full(len(found), NO_MEASURE_MM)
    scale = roughness_scale(relief, predicted[:, None], usable, stations)
    return np.where(zone.any(1), predicted * scale, np.inf).clip(max=NO_MEASURE_MM)
