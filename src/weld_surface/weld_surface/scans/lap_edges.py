"""The edge of a lap joint's upper plate. The weld may hide all of it, so it is taken to stand where the top ends."""

from collections.abc import Iterator

import numpy as np

from weld_surface.scans.faces import Face
from weld_surface.scans.relief import cell_quantiles

_STEPS_MM = (1.8, 30.0)
#: A lap's fillet is at most this many times as broad as its edge is high. A broader one is a misaligned butt weld.
_BROADEST = 2.2
#: The faces' own points stop about this far short of the weld, on both sides together.
_FRINGES_MM = 2.5
_STATION_MM, _FEWEST_POINTS = 5.0, 20
#: The top's own level is read between these distances before its end, in cells of this breadth.
_TOP_MM, _CELL_MM = (-4.0, -1.0), 0.1
#: The edge is bare if points that have fallen this far lie within this distance of the top's end.
_WALL_MM = (0.5, 0.25)
#: Else the end is drawn back from where the surface has fallen by these depths.
_FALLS_MM = np.array([0.05, 0.15])


def edges_between(one: Face, other: Face, points: np.ndarray) -> Iterator[tuple[Face, Face, float]]:
    """Of two parallel faces: the lower one, the edge, and its height. Seen from below, the other is the lower one."""
    for lower, upper in ((one, other), (other, one)):
        lower = lower if np.median(lower.height(upper.members)) > 0 else lower.flipped()
        step = float(np.median(lower.height(upper.members)))
        if _STEPS_MM[0] < step < _STEPS_MM[1] and (edge := _edge(lower, upper, step, points)):
            yield lower, *edge


def _edge(lower: Face, upper: Face, step: float, points: np.ndarray) -> tuple[Face, float] | None:
    up, height = lower.side * lower.direction, lower.height(points)
    if (line := _line_of(points[np.abs(height / step - 0.5) < 0.25], up)) is None:
        return None
    middle, outward = line
    outward *= np.sign(np.median((middle - upper.members) @ outward))
    if np.median((lower.members - middle) @ outward) < 0:
        return None
    if _breadth_between((upper.members - middle) @ outward, (lower.members - middle) @ outward) > _BROADEST * step:
        return None
    along = np.cross(up, outward)
    s, u = ((points - middle) @ np.array([along, outward]).T).T
    near = np.flatnonzero((np.abs(upper.height(points)) < 1) & (u < step) & (u > -2 * step - 8))
    near = near[np.argsort(s[near])]
    stations = np.split(near, np.flatnonzero(np.diff(s[near] // _STATION_MM)) + 1)
    stations = [each for each in stations if len(each) >= _FEWEST_POINTS]
    if len(stations) < 2:
        return None
    places, ends, tops = np.array([_end_of_top(s[each], u[each], height[each]) for each in stations]).T
    first, second = np.triu_indices(len(ends), 1)
    slope = np.median((ends[second] - ends[first]) / (places[second] - places[first]))
    end, near = np.median(ends - slope * places), np.concatenate(stations)
    falls = np.repeat(tops, list(map(len, stations))) - height[near]
    end += _start_of_fall(u[near] - end - slope * s[near], falls)
    edge = Face(middle + end * outward, (outward - slope * along) / np.hypot(1, slope), None, upper.members)
    return edge, float(np.median(tops))


def _breadth_between(upper: np.ndarray, lower: np.ndarray) -> float:
    """Of the places across the weld of each plate's points: how much between the plates holds few of either."""
    counts = np.histogram(np.r_[upper, lower], np.arange(np.median(upper), np.median(lower) + 1))[0]
    return float((counts < 0.5 * np.percentile(np.r_[counts, 0], 90)).sum()) - _FRINGES_MM


def _line_of(points: np.ndarray, up: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """A point of the upright plane that they lie along, and its normal."""
    for _ in range(3):
        if len(points) < 2 * _FEWEST_POINTS:
            return None
        middle = np.median(points, axis=0)
        level = points - middle - np.outer((points - middle) @ up, up)
        normal = np.cross(np.linalg.eigh(level.T @ level)[1][:, -1], up)
        off = np.abs(level @ normal)
        points = points[off <= 3 * np.median(off)]
    return middle, normal


def _end_of_top(s: np.ndarray, u: np.ndarray, height: np.ndarray) -> tuple[float, float, float]:
    """Of one station's points: its place, where the last few lie that are as high as the plate, and that height."""
    inner = height[(u <= np.percentile(u, 70)) & (u >= np.percentile(u, 30))]
    top = np.median(inner)
    level = np.sort(u[np.abs(height - top) <= 2 * np.median(np.abs(inner - top)) + 0.02])
    return float(s.mean()), float(level[-2:].mean()), float(top)


def _start_of_fall(beyond: np.ndarray, falls: np.ndarray) -> float:
    """A convex face leaves the top so gently that noise hides where. All stations together show it."""
    wall = beyond[(falls > _WALL_MM[0]) & (np.abs(beyond) < -_TOP_MM[0])]
    if len(wall) >= _FEWEST_POINTS and abs(np.median(wall)) < _WALL_MM[1]:
        return float(np.median(wall))
    near = np.abs(beyond) < -_TOP_MM[0]
    cells, shape = ((beyond[near] - _TOP_MM[0]) / _CELL_MM).astype(int), (1, round(-2 * _TOP_MM[0] / _CELL_MM))
    place, fall = (cell_quantiles(cells, each[near], shape).ravel() for each in (beyond, falls))
    counts = np.bincount(cells, minlength=shape[1])
    full = counts >= max(counts.max() / 10, 1)
    place, fall = place[full], fall[full]
    if (top := place < _TOP_MM[1]).sum() < 2:
        return 0.0
    fall -= np.polyval(np.polyfit(place[top], fall[top], 1), place)
    shallow, deep = np.interp(_FALLS_MM, np.minimum.accumulate(fall[::-1])[::-1], place)
    return float(np.clip(shallow - (deep - shallow) * _FALLS_MM[0] / np.ptp(_FALLS_MM), _TOP_MM[1], -_TOP_MM[1]))
