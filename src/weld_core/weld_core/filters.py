"""Small array filters that several stages use."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def blur(values: np.ndarray, window: tuple[int, int]) -> np.ndarray:
    """The mean over `window` rows and columns."""
    rows, columns = (np.full(side, 1 / side, np.float32) for side in window)
    # For small windows this is several times faster than cv2.blur, which sums floats as doubles.
    return cv2.sepFilter2D(values, -1, columns, rows)


def shrink(values: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The mean of each block of `rows` × `columns` cells."""
    size = values.shape[1] // columns, values.shape[0] // rows
    return cv2.resize(values[: size[1] * rows, : size[0] * columns], size, interpolation=cv2.INTER_AREA)


def fill_gaps(values: np.ndarray) -> np.ndarray:
    """A float32 map with each NaN replaced by the nearest number, or by 0 if it has none."""
    gaps = np.isnan(values)
    if gaps.all() or not gaps.any():
        return np.nan_to_num(values)
    nearest = cv2.distanceTransformWithLabels(gaps.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
    return values[~gaps][nearest - 1]


def ring_windows(values: np.ndarray, size: int) -> np.ndarray:
    """For each row of a closed ring, the `size` rows round it, on a new last axis."""
    rows = np.arange(-(size // 2), len(values) + (size - 1) // 2)
    return sliding_window_view(values.take(rows, axis=0, mode="wrap"), size, axis=0)


def ring_mean(values: np.ndarray, size: int) -> np.ndarray:
    return ring_windows(values, size).mean(-1)


def ring_median(values: np.ndarray, size: int) -> np.ndarray:
    return np.partition(ring_windows(values, size), size // 2, axis=-1)[..., size // 2].copy()


def ring_fill(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A closed series, interpolated where it is not `known`."""
    if not known.any():
        return np.zeros(len(values))
    return np.interp(np.arange(len(values)), np.flatnonzero(known), values[known], period=len(values))


def ring_runs(flags: np.ndarray) -> list[np.ndarray]:
    """The indices of each run of True round a closed ring. A run across the end goes on past it: use them modulo."""
    if flags.all():
        return [np.arange(len(flags))]
    first = int(np.argmin(flags))
    edges = np.flatnonzero(np.diff(np.roll(flags, -first), append=False)) + 1 + first
    return [np.arange(start, stop) - start // len(flags) * len(flags) for start, stop in edges.reshape(-1, 2)]
