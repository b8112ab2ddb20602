"""A flaw's size, by region growing on a flattened background."""

from dataclasses import dataclass

import cv2
import numpy as np

#: A neighbour joins while it has this share of the region's mean contrast: the edge lies near half the peak.
_JOIN = 0.6
_LEAST_SIGNAL = 4.0
#: Small boxes are enlarged to about this many pixels a side, to find edges within a pixel.
_WORKING_SIDE = 96


@dataclass(frozen=True)
class Region:
    """In the image's pixels. Length and width are the sides of the smallest rotated rectangle."""

    length: float
    width: float
    area: float
    box: np.ndarray


def grow_region(grey: np.ndarray, box: np.ndarray, dark: bool | None = None) -> Region | None:
    """The flaw in a box, or None if nothing stands out. Unless told, it is dark or bright, whichever is stronger."""
    sides = box[2:] - box[:2]
    margin = max(0.75 * sides.min(), 5)
    low = np.floor(box[:2] - margin).clip(0).astype(int)
    high = np.minimum(np.ceil(box[2:] + margin), grey.shape[::-1]).astype(int)
    patch = grey[low[1] : high[1], low[0] : high[0]].astype(np.float32)
    if min(patch.shape) < 3 or not np.ptp(patch):
        return None
    contrast = cv2.GaussianBlur(patch, (0, 0), 0.6 + sides.min() / 80) - _background(patch, sides.min())
    noise = float(max(1.48 * np.median(np.abs(contrast)), np.ptp(patch) / 200))
    zoom = float(np.clip(_WORKING_SIDE / np.sqrt(sides.prod()), 1, 4))
    contrast = cv2.resize(contrast, None, fx=zoom, fy=zoom)
    corners = (box - np.tile(low, 2)) * zoom
    inside = contrast * _mask(contrast.shape, corners, 0)
    if dark is None:
        dark = bool((inside**3).sum() < 0)
    if dark:
        contrast, inside = -contrast, -inside
    if inside.max() < _LEAST_SIGNAL * noise:
        return None
    contrast *= _mask(contrast.shape, corners, zoom * (2 + 0.15 * sides.min()))
    region = _grow(contrast, inside, noise)
    points = cv2.findNonZero(region.astype(np.uint8))
    width, length = sorted((np.array(cv2.minAreaRect(points)[1]) + 1) / zoom)
    x, y, across, down = cv2.boundingRect(points)
    return Region(
        float(length),
        float(width),
        len(points) / zoom**2,
        np.array([x, y, x + across, y + down]) / zoom + np.tile(low, 2),
    )


def _background(patch: np.ndarray, short_side: float) -> np.ndarray:
    """A median wider than the flaw, which keeps the step at a weld's toe."""
    window = max(2.2 * short_side, 9)
    scale = min(21 / window, 1)
    size = np.maximum(np.round(np.array(patch.shape[::-1]) * scale), 1).astype(int)
    least, step = patch.min(), np.ptp(patch) / 255
    small = np.round((cv2.resize(patch, tuple(size), interpolation=cv2.INTER_AREA) - least) / step).astype(np.uint8)
    return (
        cv2.resize(cv2.medianBlur(small, int(window * scale) | 1).astype(np.float32), patch.shape[::-1]) * step + least
    )


def _mask(shape: tuple[int, ...], box: np.ndarray, pad: float) -> np.ndarray:
    x0, y0, x1, y1 = np.round(box + np.array([-1, -1, 1, 1]) * pad).clip(0).astype(int)
    mask = np.zeros(shape, np.float32)
    mask[y0 : y1 + 1, x0 : x1 + 1] = 1
    return mask


def _grow(contrast: np.ndarray, inside: np.ndarray, noise: float) -> np.ndarray:
    """From the strongest pixel of the box outwards, until the region's mean settles.

    A crack fades in places, so other parts of the box that are as strong as the region's mean seed it too.
    """
    level = float(inside.max())
    for _ in range(6):
        _, parts = cv2.connectedComponents((contrast >= max(_JOIN * level, 2 * noise)).view(np.uint8))
        region = np.isin(parts, np.unique(parts[inside >= level]))
        level = min(float(contrast[region].mean()), level)
    return region
