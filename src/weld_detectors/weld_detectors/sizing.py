"""A flaw's size, by region growing on a flattened background."""

from dataclasses import dataclass

import cv2
import numpy as np

#: A neighbour joins while it has this share of the region's mean contrast; for a sharp flaw, that is half its peak.
_JOIN, _SHADOW_JOIN = 0.6, 0.37
#: A flaw's peak must be this many times the noise, once both are smoothed over a pixel.
_LEAST_SIGNAL = 4.0
#: Small boxes are enlarged to about this many pixels a side, to find edges within a pixel.
_WORKING_SIDE = 96
#: The share of white noise that a blur of one pixel leaves.
_AFTER_BLUR = 0.28
_FIT_SIDE = 24


@dataclass(frozen=True)
class Region:
    """In the image's pixels. Length and width are the sides of the smallest rotated rectangle."""

    length: float
    width: float
    area: float
    box: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray, corner: np.ndarray, zoom: float) -> "Region":
        """From a mask that begins at `corner` of the image, and has `zoom` pixels to one of the image's."""
        points = cv2.findNonZero(mask.view(np.uint8))
        width, length = sorted((np.array(cv2.minAreaRect(points)[1]) + 1) / zoom)
        x, y, across, down = cv2.boundingRect(points)
        box = np.array([x, y, x + across, y + down]) / zoom + np.tile(corner, 2)
        return cls(float(length), float(width), len(points) / zoom**2, box)


def grow_region(grey: np.ndarray, box: np.ndarray, dark: bool | None = None, shadow: bool = False) -> Region | None:
    """The flaw in a box, or None if nothing stands out. Unless told, it is dark or bright, whichever is stronger.

    A flaw's edge lies at half its contrast. But the `shadow` of one on a radiograph fades towards its edge, as the
    flaw grows thin, so there the edge lies lower.
    """
    sides = box[2:] - box[:2]
    margin = max((0.15 if shadow else 0.5) * sides.min(), 5)
    low = np.floor(box[:2] - margin).clip(0).astype(int)
    high = np.minimum(np.ceil(box[2:] + margin), grey.shape[::-1]).astype(int)
    patch = grey[low[1] : high[1], low[0] : high[0]].astype(np.float32)
    if min(*patch.shape, 3 * sides.min()) < 3 or not np.ptp(patch):
        return None
    corners = box - np.tile(low, 2)
    contrast = patch - _background(patch, sides.min())
    noise = max(_grain(contrast), float(np.ptp(contrast)) / 400)
    contrast -= _shading(contrast, corners)
    smooth, middle = _blur(contrast, 1.0), _middle(contrast.shape, corners)
    if dark if dark is not None else (smooth * smooth * smooth * middle).sum() < 0:
        contrast, smooth = -contrast, -smooth
    peak = float(smooth.flat[(smooth * middle).argmax()])
    if peak <= _LEAST_SIGNAL * noise:
        return None
    # A faint flaw needs smoothing, and a plain one would only be widened by it.
    blur = float(np.clip(14 * noise / peak, 0.4, 2.0))
    zoom = float(np.clip(_WORKING_SIDE / np.sqrt(sides.prod()), 1, 4))
    contrast = cv2.resize(_blur(contrast, blur), None, fx=zoom, fy=zoom)
    contrast *= _mask(contrast.shape, corners * zoom, zoom * (2 + 0.15 * sides.min()))
    region = _grow(contrast, corners * zoom, 1.5 * noise / max(blur, 0.6), shadow)
    return None if region is None else Region.of(region, low, zoom)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def _grain(contrast: np.ndarray) -> float:
    """The noise that is left after a blur of one pixel."""
    detail = _blur(contrast, 1.0) - _blur(contrast, 2.0)
    sizes = np.abs(detail - _blur(detail, 2.5)).ravel()
    return 14.7 * _AFTER_BLUR * float(np.partition(sizes, len(sizes) * 35 // 100)[len(sizes) * 35 // 100])


def _background(patch: np.ndarray, short_side: float) -> np.ndarray:
    """A median wider than the flaw, which keeps the step at a weld's toe."""
    window = float(np.clip(3.5 * short_side, 9, max(61, 1.2 * short_side)))
    scale = min(21 / window, 1)
    size = np.maximum(np.round(np.array(patch.shape[::-1]) * scale), 1).astype(int)
    small = cv2.resize(patch, tuple(size), interpolation=cv2.INTER_AREA)
    least, step = small.min(), max(np.ptp(small) / 255, 1e-12)
    median = cv2.medianBlur(np.round((small - least) / step).astype(np.uint8), int(window * scale) | 1)
    return cv2.resize(median.astype(np.float32), patch.shape[::-1]) * step + least


def _axes(shape: tuple[int, ...], box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's x and each row's y, from -1 to 1 across the box."""
    x, y = (
        ((np.arange(count) + 0.5 - (start + stop) / 2) * 2 / (stop - start)).astype(np.float32)
        for count, start, stop in zip(shape[::-1], box[:2], box[2:], strict=True)
    )
    return x, y


def _shading(contrast: np.ndarray, box: np.ndarray) -> np.ndarray:
    """What a median leaves of a weld's crown: a quadric through the rim of the box, less any flaws that lie there."""
    x, y = _axes(contrast.shape, box)
    across, down = (max(len(axis) // _FIT_SIDE, 1) for axis in (x, y))
    u, v = (each.ravel().astype(float) for each in np.meshgrid(x[::across], y[::down]))
    values, terms = _blur(contrast, 1.0)[::down, ::across].ravel(), np.array([u * 0 + 1, u, v, u * u, u * v, v * v])
    rim = np.maximum(np.abs(u), np.abs(v)) > 0.75
    weights = prior = rim + 0.02
    for _ in range(4):
        fit = np.linalg.solve((terms * weights) @ terms.T + 1e-6 * np.eye(6), (terms * weights) @ values)
        errors = values - fit @ terms
        typical = np.sort(np.abs(errors[rim | ~rim.any()]))
        weights = prior / (1 + (errors / (2.2 * typical[len(typical) // 2] + 1e-12)) ** 2) ** 2
    fit, y = fit.astype(np.float32), y[:, None]
    return fit[0] + (fit[1] + fit[3] * x) * x + (fit[2] + fit[4] * x + fit[5] * y) * y


def _middle(shape: tuple[int, ...], box: np.ndarray) -> np.ndarray:
    """Of several flaws in a box, the one that is meant lies near its middle."""
    x, y = (np.exp(-2 * axis**2) * (np.abs(axis) <= 1) for axis in _axes(shape, box))
    return np.outer(y, x)


def _mask(shape: tuple[int, ...], box: np.ndarray, pad: float) -> np.ndarray:
    x0, y0, x1, y1 = np.round(box + np.array([-1, -1, 1, 1]) * pad).clip(0).astype(int)
    mask = np.zeros(shape, bool)
    mask[y0 : y1 + 1, x0 : x1 + 1] = True
    return mask


def _grow(contrast: np.ndarray, box: np.ndarray, least: float, shadow: bool) -> np.ndarray | None:
    """From the strongest pixel near the middle of the box outwards, until the level of the edge settles.

    A crack fades in places, so other strong parts that lie wholly in the box belong to it too.
    """
    middle, outside = _middle(contrast.shape, box), ~_mask(contrast.shape, box, 0)
    seed = (contrast * middle).argmax()
    peak = float(contrast.flat[seed])
    if peak <= 0:
        return None

    def grown(level: float) -> tuple[np.ndarray, np.ndarray]:
        parts = cv2.connectedComponents((contrast >= min(level, 0.9 * peak)).view(np.uint8))[1]
        return parts, parts == parts.flat[seed]

    level = top = peak
    parts, region = grown(peak / 2)
    for _ in range(3):
        inside = np.sort(contrast[region])
        top, mean = float(inside[len(inside) * 9 // 10]), float(inside.mean())
        level = max((_SHADOW_JOIN if shadow else _JOIN) * mean, least)
        parts, region = grown(level)
    # A region that runs out of the box may have leaked into a neighbour.
    while level < 0.55 * top and (region & outside).any():
        level *= 1.2
        parts, region = grown(level)
    joined = np.zeros(parts.max() + 1, bool)
    joined[parts[contrast * np.sqrt(middle) >= 0.6 * peak * np.sqrt(middle.flat[seed])]] = True
    joined[parts[outside]] = joined[0] = False
    return region | joined[parts]
