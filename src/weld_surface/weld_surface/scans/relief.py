"""Maps of a scan, and the shaded relief that stands in for a photo."""

import cv2
import numpy as np

from weld_core.filters import fill_gaps
from weld_surface.view import CELL_MM

#: Gaps up to this wide lie between scan lines, and are bridged. Wider ones are holes.
_BRIDGED_MM = 2.2
#: A wide blur has this weight beside a narrow one, so that it counts only where no point is near.
_BRIDGE_WEIGHT = 0.01
#: Towards the light: along the weld, across it, and up.
_LIGHT = np.array([0.55, 0.35, 0.76], np.float32)
_HOLE_BGR = (70, 45, 50)


def gridded(places: np.ndarray, values: np.ndarray, shape: tuple[int, int], spacing: float) -> np.ndarray:
    """Each column of `values`, averaged over the points near each cell; NaN in holes."""
    row, column = np.floor(places / CELL_MM).astype(int).T
    inside = (row >= 0) & (row < shape[0]) & (column >= 0) & (column < shape[1])
    cells = (row * shape[1] + column)[inside]
    layers = (np.bincount(cells, each[inside], shape[0] * shape[1]) for each in (np.ones(len(values)), *values.T))
    sums = np.dstack([each.reshape(shape).astype(np.float32) for each in layers])
    bridged = max(_BRIDGED_MM, 3 * spacing) / CELL_MM
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(bridged) | 1,) * 2)
    known = cv2.morphologyEx((sums[..., 0] > 0).view(np.uint8), cv2.MORPH_CLOSE, disc) > 0
    narrow, wide = (cv2.GaussianBlur(sums, (0, 0), sigma) for sigma in (max(spacing / CELL_MM / 2, 0.3), bridged / 4))
    sums = narrow + _BRIDGE_WEIGHT * wide
    return sums[..., 1:] / np.where(known, sums[..., 0], np.float32(np.nan))[..., None]


def cell_quantiles(
    cells: np.ndarray, values: np.ndarray, shape: tuple[int, int], shares: tuple[float, ...] = (0.5,)
) -> np.ndarray:
    """For each share, a map of that quantile of the values in each cell, by its flat index; NaN in an empty one."""
    counts = np.bincount(cells, minlength=shape[0] * shape[1])
    ordered = np.append(values[np.lexsort((values, cells))], 0)
    ranks = np.cumsum(counts) - counts + np.outer(shares, (counts - 1).clip(0))
    quantiles = np.interp(ranks, np.arange(len(ordered)), ordered)
    return np.where(counts > 0, quantiles, np.nan).reshape(-1, *shape)


def shaded(height: np.ndarray) -> np.ndarray:
    """A BGR picture of a height map, lit from one side. Its holes are dark blue."""
    smooth = cv2.GaussianBlur(fill_gaps(np.ascontiguousarray(height, np.float32)), (0, 0), 1.2)
    along, across = np.gradient(smooth, CELL_MM)
    lit = (_LIGHT[2] - _LIGHT[0] * along - _LIGHT[1] * across) / np.sqrt(1 + along**2 + across**2)
    picture = cv2.cvtColor((35 + 215 * lit.clip(0)).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    picture[np.isnan(height)] = _HOLE_BGR
    return picture
