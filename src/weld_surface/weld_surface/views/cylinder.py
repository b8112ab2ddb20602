"""The pipe under the trolley, fitted to one view's points. Lengths are in millimetres."""

from dataclasses import dataclass

import numpy as np

from weld_surface.gauging.fittings import trust

_RADII_MM = (10.0, 3000.0)
_FEWEST_POINTS = 150
#: The fit is tightened in rounds, in which a point that misses by this much counts for a quarter.
_TOLERANCES_MM = (1.0, 0.5, 0.25, 0.2)
#: Where a small pipe turns further than this from the cameras, depth is poor.
_STEEPEST_FIT = np.radians(45)
#: Points this near the weld's edges may be on its flanks.
_CLEAR_MM = 2.0
#: The radius is fitted at these distances from the weld's middle.
_SLICE_MM = 4.0
_KNOTS = np.arange(-12, 13) * _SLICE_MM
#: It ties each of those radii lightly to the next, which settles the slices that have no points.
_STIFFNESS = np.pad(1e-3 * np.diff(np.eye(len(_KNOTS))) @ np.diff(np.eye(len(_KNOTS))).T, (5, 0))
#: A slice that slopes by more than this belongs to a fitting, which may not be round, and counts for this much.
_STRAIGHT_SLOPE, _FITTING_WEIGHT = 0.04, 0.02
#: The pipe's pitch against the trolley, in radians: those tried, a usual one, and the noise of one slice's.
_PITCHES, _USUAL_PITCH, _PITCH_NOISE = np.linspace(-0.1, 0.1, 81), 0.02, 0.012
#: A smaller share of the points than this is no straight pipe.
_LEAST_STRAIGHT = 0.1
#: The two sides of a straight joint agree on their yaw to about this, in radians.
_YAW_SPREAD = 0.015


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
    if len(points) < _FEWEST_POINTS:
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
    if not (_RADII_MM[0] < state[4] < _RADII_MM[1] and np.mean(np.abs(miss) < 0.6) > 0.4):
        return None
    return Cylinder(_pose(state[:2], state[2], state[3]), float(state[4]))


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


def _solve(terms: np.ndarray, target: np.ndarray, weight: np.ndarray, stiffness: np.ndarray | float = 0) -> np.ndarray:
    weighted = terms.T * weight
    return np.linalg.solve(weighted @ terms + stiffness + 1e-9 * np.eye(terms.shape[1]), weighted @ target)


def fit_pipe(points: np.ndarray, weld: tuple[float, float] | None, eye: np.ndarray) -> Cylinder | None:
    """The pipe at a weld that may meet a fitting, from base_link points seen from `eye`; None if they show no pipe.

    Each slice across the pipe is a circle with a radius of its own, so a hub, a cone or a coating bends nothing.
    The axis follows the straight stretches, and the radius is that beside the weld, between the two y of `weld`.
    """
    if len(points) < _FEWEST_POINTS:
        return None
    first, last = weld or (float(np.median(points[:, 1])),) * 2
    middle, half_width = (first + last) / 2, (last - first) / 2 + _CLEAR_MM * bool(weld)
    away = np.abs(points[:, 1] - middle)
    x, y, z = (points[(away > half_width) & (away < _KNOTS[-1])] - [0, middle, 0]).T
    if len(x) < _FEWEST_POINTS or (start := _first_axis(x, y, z)) is None:
        return None
    side, top = (y > 0).astype(int), np.median(z)
    # Each side's axis has its own x at the weld and its own yaw, since an elbow or a reducer may leave sideways.
    ahead, yaws, depth, pitch = np.full(2, start[0]), np.zeros(2), start[1], 0.0
    weight, yaw = start[2], 0.0
    for tolerance in _TOLERANCES_MM:
        dx, dz = x - ahead[side] - yaws[side] * y, z - depth - pitch * y
        distance = np.hypot(dx, dz)
        nx, nz, along = dx / distance, dz / distance, y + yaw * dx + pitch * (z - top)
        sight_x, sight_z = eye[0] - x, eye[2] - z
        facing = nx * sight_x + nz * sight_z > np.cos(_STEEPEST_FIT) * np.hypot(sight_x, sight_z)
        sideways = nx[:, None] * np.eye(2)[side]
        terms = np.column_stack([sideways, sideways * y[:, None], nz, _slices(along)])
        usual = np.median(distance)
        change = _solve(terms, distance - usual, weight * facing, _STIFFNESS)
        miss, radii = distance - usual - terms @ change, usual + change[5:]
        ahead, yaws, depth = ahead + change[:2], yaws + change[2:4], depth + change[4]
        slopes = np.diff(radii) / _SLICE_MM
        slices = ((along - _KNOTS[0]) / _SLICE_MM).astype(int).clip(0, len(slopes) - 1)
        weight = trust(miss, tolerance)
        support = np.bincount(slices, weight * facing, len(slopes))
        tilt = _pitch_of_straight_pipe(pitch + slopes, np.minimum(support, np.r_[support[1:], 0])) - pitch
        weight *= trust(slopes - tilt, _STRAIGHT_SLOPE)[slices] + _FITTING_WEIGHT
        shares = np.bincount(side, weight, 2) * np.exp(-(yaws**2 - (yaws**2).min()) / _YAW_SPREAD**2) + 1e-9
        pitch, yaw = pitch + tilt, float(np.average(yaws, weights=shares))
    beside = np.array([-1, 1]) * (half_width + _SLICE_MM / 2)
    radius = float(np.interp(beside, _KNOTS, radii).mean())
    if not (_RADII_MM[0] < radius < _RADII_MM[1] and facing.any() and np.mean(np.abs(miss[facing]) < 0.6) > 0.4):
        return None
    origin = np.average(ahead, weights=shares) - yaw * middle, depth - pitch * middle
    return Cylinder(_pose(origin, yaw, pitch), radius)


def _slices(along: np.ndarray) -> np.ndarray:
    """For each point, its share in each of the `_KNOTS`, between which the radius changes evenly."""
    return (1 - np.abs(along[:, None] - _KNOTS) / _SLICE_MM).clip(0)


def _first_axis(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> tuple[float, float, np.ndarray] | None:
    """Its x and z, and each point's weight. With the origin on the surface, z is linear in x and x² + z²."""
    x0, z0 = np.median(x), np.median(z)
    terms = np.column_stack([x - x0, (x - x0) ** 2 + (z - z0) ** 2, _slices(y)])
    weight = np.exp(-(((x - x0) / x.std()) ** 2)) * trust(z - z0, 15)
    for tolerance in (2.0, 0.8):
        guess = _solve(terms, z - z0, weight, _STIFFNESS[3:, 3:])
        weight = trust(z - z0 - terms @ guess, tolerance)
    if not guess[1] < 0:
        return None
    return x0 - guess[0] / (2 * guess[1]), z0 + 1 / (2 * guess[1]), weight


def _pitch_of_straight_pipe(pitches: np.ndarray, support: np.ndarray) -> float:
    """The pitch that most slices share. The trolley lies along the pipe, so a small one is likelier, and none is 0."""
    likelihood = trust(pitches - _PITCHES[:, None], _PITCH_NOISE) @ support / (1 + (_PITCHES / _USUAL_PITCH) ** 2)
    pitch = _PITCHES[likelihood.argmax()]
    for _ in range(2):
        weight = support * trust(pitches - pitch, 1.5 * _PITCH_NOISE)
        pitch = weight @ pitches / weight.sum() if weight.sum() > _LEAST_STRAIGHT * support.sum() else 0.0
    return float(pitch)


def _pose(origin: tuple[float, float], yaw: float, pitch: float) -> np.ndarray:
    """From the axis's x and z at y = 0, and how they change with y."""
    axis = np.array([yaw, 1, pitch]) / np.linalg.norm([yaw, 1, pitch])
    forward = np.cross(axis, [0, 0, 1])
    forward /= np.linalg.norm(forward)
    pose = np.eye(4)
    pose[:3] = np.column_stack([forward, axis, np.cross(forward, axis), [origin[0], 0, origin[1]]])
    return pose
