"""The pipe under the trolley, fitted to one view's points. Lengths are in millimetres."""

from dataclasses import dataclass

import numpy as np

RADII_MM = (10.0, 3000.0)
FEWEST_POINTS = 150


@dataclass(frozen=True)
class Cylinder:
    """`pose` takes points from the pipe's frame (y along the axis, z through the trolley) to base_link."""

    pose: np.ndarray
    radius: float

    def local(self, points: np.ndarray) -> np.ndarray:
        return (points - self.pose[:3, 3]) @ self.pose[:3, :3]


def fit_cylinder(
    points: np.ndarray, weld: tuple[float, float] | None, start: np.ndarray | None = None
) -> Cylinder | None:
    """Fit base_link points, of which some may be bead or background; None if they show no pipe.

    Between the two y of `weld` points are left out, and the pipes on either side may differ in height.
    Points of more than the pipe's near side need a `start`: the axis's x and z, and the radius.
    """
    side = np.zeros(len(points))
    if weld:
        side = (points[:, 1] > weld[1] + 2) * 1.0 - (points[:, 1] < weld[0] - 2)
        points, side = points[side != 0], side[side != 0]
    if len(points) < FEWEST_POINTS:
        return None
    x, y, z = points.T
    start = _first_guess(points, side) if start is None else start
    if start is None:
        return None
    state = np.array([start[0], start[1], 0, 0, start[2], 0])
    for tolerance in (2.0, 1.0, 0.5, 0.3, 0.2):
        dx, dz = x - state[0] - state[2] * y, z - state[1] - state[3] * y
        distance = np.hypot(dx, dz)
        miss = distance - state[4] - state[5] * side
        nx, nz = dx / distance, dz / distance
        state += _solve(np.column_stack([nx, nz, nx * y, nz * y, np.ones_like(x), side]), miss, trust(miss, tolerance))
    if not (RADII_MM[0] < state[4] < RADII_MM[1] and np.mean(np.abs(miss) < 0.6) > 0.4):
        return None
    return Cylinder(axis_pose(state[:2], state[2], state[3]), float(state[4]))


def _first_guess(points: np.ndarray, side: np.ndarray) -> np.ndarray | None:
    """With the origin on the surface, z is linear in x and x² + z² for any circle."""
    x, y, z = points.T
    x0, z0 = np.median(x), np.median(z)
    terms = np.column_stack([x - x0, (x - x0) ** 2 + (z - z0) ** 2, np.ones_like(x), y, x * y, side])
    weight = np.exp(-(((x - x0) / x.std()) ** 2)) * trust(z - z0, 30)
    for tolerance in (2.0, 0.8):
        guess = _solve(terms, z - z0, weight)
        weight = trust(z - z0 - terms @ guess, tolerance)
    if not guess[1] < 0:
        return None
    cx, cz = x0 - guess[0] / (2 * guess[1]), z0 + 1 / (2 * guess[1])
    return np.array([cx, cz, np.hypot(x - cx, z - cz) @ weight / weight.sum()])


def trust(miss: np.ndarray, tolerance: float) -> np.ndarray:
    """The weight of a measurement in a robust fit: a quarter where it misses by the `tolerance`."""
    return 1 / (1 + (miss / tolerance) ** 2) ** 2


def _solve(terms: np.ndarray, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    weighted = terms.T * weight
    return np.linalg.solve(weighted @ terms + 1e-9 * np.eye(terms.shape[1]), weighted @ target)


def axis_pose(origin: np.ndarray, yaw: float, pitch: float) -> np.ndarray:
    """From the axis's x and z at y = 0, and how they change with y."""
    axis = np.array([yaw, 1, pitch]) / np.linalg.norm([yaw, 1, pitch])
    forward = np.cross(axis, [0, 0, 1])
    forward /= np.linalg.norm(forward)
    pose = np.eye(4)
    pose[:3] = np.column_stack([forward, axis, np.cross(forward, axis), [origin[0], 0, origin[1]]])
    return pose
