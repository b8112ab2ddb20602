"""A cylinder, and fitting one to a scan's points. Lengths are in millimetres."""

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


def fit_cylinder(points: np.ndarray, start: np.ndarray) -> Cylinder | None:
    """From a `start` of the axis's x and z, and the radius. Some points may be bead; None if they show no pipe."""
    if len(points) < FEWEST_POINTS:
        return None
    x, y, z = points.T
    state = np.array([start[0], start[1], 0, 0, start[2]], float)
    for tolerance in (2.0, 1.0, 0.5, 0.3, 0.2):
        dx, dz = x - state[0] - state[2] * y, z - state[1] - state[3] * y
        distance = np.hypot(dx, dz)
        miss, nx, nz = distance - state[4], dx / distance, dz / distance
        terms = np.column_stack([nx, nz, nx * y, nz * y, np.ones_like(x)])
        weighted = terms.T * trust(miss, tolerance)
        state += np.linalg.solve(weighted @ terms + 1e-9 * np.eye(len(state)), weighted @ miss)
    if not (RADII_MM[0] < state[4] < RADII_MM[1] and np.mean(np.abs(miss) < 0.6) > 0.4):
        return None
    return Cylinder(axis_pose(state[:2], state[2], state[3]), float(state[4]))


def trust(miss: np.ndarray, tolerance: float) -> np.ndarray:
    """The weight of a measurement in a robust fit: a quarter where it misses by the `tolerance`."""
    return 1 / (1 + (miss / tolerance) ** 2) ** 2


def axis_pose(origin: np.ndarray, yaw: float, pitch: float) -> np.ndarray:
    """From the axis's x and z at y = 0, and how they change with y."""
    axis = np.array([yaw, 1, pitch]) / np.linalg.norm([yaw, 1, pitch])
    forward = np.cross(axis, [0, 0, 1])
    forward /= np.linalg.norm(forward)
    pose = np.eye(4)
    pose[:3] = np.column_stack([forward, axis, np.cross(forward, axis), [origin[0], 0, origin[1]]])
    return pose
