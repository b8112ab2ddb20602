"""The pipe at a weld that may meet a fitting, from one view's points. Lengths are in millimetres."""

import numpy as np

from weld_core.compiled import compiled
from weld_surface.views.cylinder import FEWEST_POINTS, RADII_MM, Cylinder, axis_pose, trust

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
_STIFFNESS = 1e-3 * np.diff(np.eye(len(_KNOTS))) @ np.diff(np.eye(len(_KNOTS))).T
#: A slice that slopes by more than this belongs to a fitting, which may not be round, and counts for this much.
_STRAIGHT_SLOPE, _FITTING_WEIGHT = 0.04, 0.02
#: The pipe's pitch against the trolley, in radians: those tried, a usual one, and the noise of one slice's.
_PITCHES, _USUAL_PITCH, _PITCH_NOISE = np.linspace(-0.1, 0.1, 81), 0.02, 0.012
#: A smaller share of the points than this is no straight pipe.
_LEAST_STRAIGHT = 0.1
#: The two sides of a straight joint agree on their yaw to about this, in radians.
_YAW_SPREAD = 0.015


def fit_pipe(points: np.ndarray, weld: tuple[float, float] | None, eye: np.ndarray) -> Cylinder | None:
    """From base_link points that were seen from `eye`; None if they show no pipe.

    Each slice across the pipe is a circle with a radius of its own, so a hub, a cone or a coating bends nothing.
    The axis follows the straight stretches, and the radius is that beside the weld, between the two y of `weld`.
    """
    if len(points) < FEWEST_POINTS:
        return None
    first, last = weld or (float(np.median(points[:, 1])),) * 2
    middle, half_width = (first + last) / 2, (last - first) / 2 + _CLEAR_MM * bool(weld)
    away = np.abs(points[:, 1] - middle)
    x, y, z = (points[(away > half_width) & (away < _KNOTS[-1])] - [0, middle, 0]).T
    if len(x) < FEWEST_POINTS or (start := _first_axis(x, y, z)) is None:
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
        terms = np.column_stack([nx * (1 - side), nx * side, nx * y * (1 - side), nx * y * side, nz])
        usual = float(distance.mean())
        change, swell, miss = _solve(terms, along, distance - usual, weight * facing)
        ahead, yaws, depth, radii = ahead + change[:2], yaws + change[2:4], depth + change[4], usual + swell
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
    if not (RADII_MM[0] < radius < RADII_MM[1] and facing.any() and np.mean(np.abs(miss[facing]) < 0.6) > 0.4):
        return None
    origin = np.array([np.average(ahead, weights=shares) - yaw * middle, depth - pitch * middle])
    return Cylinder(axis_pose(origin, yaw, pitch), radius)


def _solve(terms: np.ndarray, along: np.ndarray, target: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, ...]:
    """Weighted least squares for the `terms`, and for a value at each of the `_KNOTS` that changes evenly between
    them. Gives the terms' factors, those values, and each point's miss.
    """
    count = terms.shape[1]
    normal, right = np.zeros((count + len(_KNOTS),) * 2), np.zeros(count + len(_KNOTS))
    _add_up(terms, ((along - _KNOTS[0]) / _SLICE_MM).clip(0, len(_KNOTS) - 1.001), target, weight, normal, right)
    normal[count:, count:] += _STIFFNESS
    solved = np.linalg.solve(normal + 1e-9 * np.eye(len(right)), right)
    factors, values = solved[:count], solved[count:]
    return factors, values, target - terms @ factors - np.interp(along, _KNOTS, values)


@compiled(_nrt=False)
def _add_up(
    terms: np.ndarray, places: np.ndarray, target: np.ndarray, weight: np.ndarray, normal: np.ndarray, right: np.ndarray
) -> None:
    """The normal equations. A point has a share in only the two knots beside its place."""
    count = terms.shape[1]
    for point in range(len(terms)):
        knot = count + int(places[point])
        share = places[point] - int(places[point])
        for first in range(count + 2):
            row = first if first < count else knot + first - count
            value = weight[point] * (terms[point, first] if first < count else share if row > knot else 1 - share)
            right[row] += value * target[point]
            normal[row, knot] += value * (1 - share)
            normal[row, knot + 1] += value * share
            for second in range(count):
                normal[row, second] += value * terms[point, second]


def _first_axis(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> tuple[float, float, np.ndarray] | None:
    """Its x and z, and each point's weight. With the origin on the surface, z is linear in x and x² + z²."""
    x0, z0 = np.median(x), np.median(z)
    terms = np.column_stack([x - x0, (x - x0) ** 2 + (z - z0) ** 2])
    weight = np.exp(-(((x - x0) / x.std()) ** 2)) * trust(z - z0, 15)
    for tolerance in (2.0, 0.8):
        guess, _, miss = _solve(terms, y, z - z0, weight)
        weight = trust(miss, tolerance)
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
