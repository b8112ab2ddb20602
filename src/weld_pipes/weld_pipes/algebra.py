"""Small linear algebra for compiled loops, where LAPACK would cost more in calls than in work."""

import math

import numpy as np

from weld_core.compiled import compiled

Vector = tuple[float, float, float]


@compiled(fastmath=True)
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled(fastmath=True)
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled(fastmath=True)
def mix(a: Vector, i: float, b: Vector, j: float) -> Vector:
    return a[0] * i + b[0] * j, a[1] * i + b[1] * j, a[2] * i + b[2] * j


@compiled(fastmath=True)
def unit(a: Vector) -> Vector:
    scale = 1 / math.sqrt(dot(a, a) + 1e-300)
    return a[0] * scale, a[1] * scale, a[2] * scale


@compiled(fastmath=True)
def across(axis: Vector) -> tuple[Vector, Vector]:
    """Two unit vectors that make a right-handed frame with `axis` as its third."""
    first = unit(cross((0.0, 0.0, 1.0) if abs(axis[2]) < 0.9 else (1.0, 0.0, 0.0), axis))
    return first, cross(axis, first)


@compiled(fastmath=True)
def column(points: np.ndarray, i: int) -> Vector:
    return np.float64(points[0, i]), np.float64(points[1, i]), np.float64(points[2, i])


@compiled(fastmath=True)
def add_row(sums: np.ndarray, row: tuple[float, ...], weight: float) -> None:
    """Add one equation, whose last value is its target, to the upper triangle of the normal equations."""
    for i in range(len(row)):
        for j in range(i, len(row)):
            sums[i, j] += weight * row[i] * row[j]


@compiled(fastmath=True)
def solve(sums: np.ndarray, size: int) -> float:
    """Least squares in place: the solution is left in the column `size`. Returns the sum of squares that remains."""
    for i in range(size):
        sums[i, i] = max(sums[i, i], 1e-12)
        for j in range(i + 1, size + 1):
            factor = sums[i, j] / sums[i, i]
            for k in range(j, size + 1):
                sums[j, k] -= factor * sums[i, k]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            sums[i, size] -= sums[i, j] * sums[j, size]
        sums[i, size] /= sums[i, i]
    return max(sums[size, size], 0.0)


@compiled(fastmath=True)
def principal(x: Vector, y: Vector, z: Vector) -> Vector:
    """The eigenvector of the largest eigenvalue of the positive matrix with these rows, by repeated squaring."""
    for _ in range(7):
        scale = 1 / (x[0] + y[1] + z[2] + 1e-100) ** 2
        xx, xy, xz = dot(x, x) * scale, dot(x, y) * scale, dot(x, z) * scale
        yy, yz, zz = dot(y, y) * scale, dot(y, z) * scale, dot(z, z) * scale
        x, y, z = (xx, xy, xz), (xy, yy, yz), (xz, yz, zz)
    return unit(x if x[0] >= max(y[1], z[2]) else y if y[1] >= z[2] else z)
