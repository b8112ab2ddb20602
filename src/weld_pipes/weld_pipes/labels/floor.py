"""The floor under the UAV. A pipe that runs into it ends there, though its shadow goes on like a leg."""

from dataclasses import dataclass

import numpy as np

from weld_pipes.pipe import Pipe

#: Returns from further away are left out, since there a small tilt of the odometry is a large height.
_REACH_M = 15.0
#: The floor's returns lie within this height of the lowest ones, which are at this percentile.
_THICKNESS_M, _LOWEST_PERCENTILE = 0.15, 1
#: They spread by this standard deviation in every level direction, as those on a wall or a pipe do not.
_LEAST_SPREAD_M = 1.0
_FEWEST_RETURNS = 50
#: A pipe that falls by the first share of its length has no room for an elbow within so many radii of the floor.
_LEAST_FALL, _ELBOW_ROOM_RADII = 0.3, 2.0


@dataclass(frozen=True)
class Floor:
    #: A unit vector, and the floor's place along it in metres.
    up: np.ndarray
    height: float

    def stops(self, pipe: Pipe, sign: int) -> bool:
        """Whether the pipe's end towards `sign` times its axis runs into the floor."""
        clearance = pipe.ends()[int(sign > 0)] @ self.up - self.height
        return bool(sign * pipe.axis @ self.up < -_LEAST_FALL and clearance < _ELBOW_ROOM_RADII * pipe.radius)


def find_floor(returns: np.ndarray, up: np.ndarray) -> Floor | None:
    """Among the LiDAR's returns from all round the origin; None if they show no level floor."""
    near = returns[np.einsum("ij,ij->i", returns, returns) < _REACH_M**2]
    if not len(near):
        return None
    heights = near @ up.astype(near.dtype)
    lowest = np.abs(heights - np.percentile(heights, _LOWEST_PERCENTILE)) < _THICKNESS_M
    if np.count_nonzero(lowest) < _FEWEST_RETURNS:
        return None
    _, narrowest, _ = np.linalg.eigvalsh(np.cov(near[lowest].T))
    return Floor(up, float(np.median(heights[lowest]))) if narrowest > _LEAST_SPREAD_M**2 else None
