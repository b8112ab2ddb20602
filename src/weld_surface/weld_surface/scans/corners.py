"""The corners between a part's faces, in which a fillet weld may lie; and a name for a part that has none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from weld_surface.scans.cleaning import Cloud
from weld_surface.scans.faces import Face, frame_about
from weld_surface.scans.lap_edges import edges_between

#: A fillet joins faces that stand at 60° to 120°. This is the cosine of the furthest from square that is tried.
_MOST_SKEW = np.cos(np.radians(55))
#: Cosines of the most that a stub may lean, and that the plates of a lap joint may differ.
_UPRIGHT, _PARALLEL = np.cos(np.radians(20)), np.cos(np.radians(8))
#: A weld and the metal beside it lie within this distance of the root, and along at least this length of it.
REACH_MM, SHORTEST_MM = 45.0, 10.0
#: An undercut is followed this deep, unless the plate's other side is nearer.
_DEEPEST_MM, _THINNEST_MM = 3.0, 1.2
_STRETCH_MM = 5.0
#: A face that keeps this near another may be the cap of its butt weld.
_HIGHEST_CAP_MM = 6.0


@dataclass(frozen=True)
class Corner:
    """The space above both faces. The first is flat; the second is flat, or is a stub that stands on the first."""

    first: Face
    second: Face
    #: In a lap joint the second face is a plate's edge, of this height.
    step: float = np.inf

    @property
    def around(self) -> float | None:
        return self.second.radius and 2 * np.pi * self.second.radius

    @property
    def joint(self) -> str:
        return "stub" if self.around else "lap" if np.isfinite(self.step) else "corner"

    @property
    def _direction(self) -> np.ndarray:
        """Along a straight root, or up a stub. The tape of a straight one runs the way of the cloud's own axes."""
        if self.around:
            return self.second.direction * np.sign(self.second.direction @ self.first.direction) * self.first.side
        direction = np.cross(self.first.direction, self.second.direction)
        return direction / np.linalg.norm(direction) * np.sign(direction[np.abs(direction).argmax()])

    def along(self, points: np.ndarray) -> np.ndarray:
        """Each point's place along the root. Round a stub, it counts from the side nearest the cloud's +z."""
        if self.second.radius is None:
            return points @ self._direction
        x, _, z = ((points - self.second.point) @ frame_about(self._direction)).T
        return np.arctan2(x, z) % (2 * np.pi) * self.second.radius

    def root(self, along: np.ndarray) -> np.ndarray:
        first, second = self.first, self.second
        if second.radius is None:
            planes = np.array([first.direction, second.direction, self._direction])
            start = np.linalg.solve(planes, [first.point @ first.direction, second.point @ second.direction, 0])
            return start + np.outer(along, self._direction)
        turn = along / second.radius
        rim = (
            second.point + second.radius * np.c_[np.sin(turn), 0 * turn, np.cos(turn)] @ frame_about(self._direction).T
        )
        return rim - np.outer(first.height(rim) / abs(first.direction @ second.direction), self._direction)

    def angle(self, along: np.ndarray) -> np.ndarray:
        """Between the faces, in radians."""
        root = self.root(along)
        return np.arccos(-(self.first.normals(root) * self.second.normals(root)).sum(1))

    def holds(self, points: np.ndarray, depths: Sequence[float], reach: float = REACH_MM) -> np.ndarray:
        """Which points lie near the root, and no deeper than `depths` under each face."""
        first, second = self.first.height(points), self.second.height(points)
        return (first > -depths[0]) & (second > -depths[1]) & (np.maximum(first, second) < reach)

    def depths(self, faces: Sequence[Face]) -> list[float]:
        """How far under each of its faces a point may lie, and not be of the other side of a thin plate."""
        depths = []
        for own in (self.first, self.second):
            quartiles = [np.percentile(-own.height(face.members), [25, 75]) for face in faces]
            behind = [near for near, far in quartiles if near > _THINNEST_MM and far - near < 1]
            depths.append(min([_DEEPEST_MM, *(0.7 * each for each in behind)]))
        return depths


def corners_of(faces: Sequence[Face], cloud: Cloud) -> Iterator[list[Corner]]:
    """Those of the largest faces first, each in all the ways that it can be read.

    A scan does not say which side of a face is metal, so each side is tried.
    """
    for pair in sorted(combinations(faces, 2), key=lambda pair: -len(pair[1].members)):
        first, second = sorted(pair, key=lambda face: face.radius is not None)
        cosine = abs(first.direction @ second.direction)
        if first.radius:
            continue
        if cosine > _UPRIGHT if second.radius else cosine < _MOST_SKEW:
            sides = product((first, first.flipped()), (second, second.flipped()))
            yield from ([corner] for each in sides if _faces_meet(corner := Corner(*each)))
        elif not second.radius and cosine > _PARALLEL:
            yield [Corner(*each) for each in edges_between(first, second, cloud.points)]


def _faces_meet(corner: Corner) -> bool:
    """Whether both faces were scanned near the same stretch of the root."""
    stretches = []
    for own, other in ((corner.first, corner.second), (corner.second, corner.first)):
        height = other.height(own.members)
        places = corner.along(own.members[(height > 1.5) & (height < REACH_MM)]) // _STRETCH_MM
        stations, counts = np.unique(places, return_counts=True)
        stretches.append(set(stations[counts >= 3]))
    return len(stretches[0] & stretches[1]) * _STRETCH_MM >= SHORTEST_MM


def shape_of(faces: Sequence[Face], cloud: Cloud) -> str | None:
    """A name for a part in which no fillet was found; None for a plate or a pipe, which may have a butt weld."""
    areas = np.array([len(face.members) for face in faces]) / max(len(cloud.sample), 1)
    if areas.sum() < 0.5:
        return "a free-form surface"
    largest = faces[0]
    for face, area in zip(faces, areas, strict=True):
        if area < 0.2 * areas[0] or np.percentile(np.abs(largest.height(face.members)), 95) < _HIGHEST_CAP_MM:
            continue
        cosine = abs(largest.direction @ face.direction)
        tubes = (largest.radius is not None) + (face.radius is not None)
        if tubes == 1 and cosine > _MOST_SKEW:
            return "a stub on a plate" if cosine > _UPRIGHT else "a stub that leans on its plate by over 20°"
        if cosine < _UPRIGHT:
            angle = np.degrees(np.arccos(cosine))
            plates = f"a corner or an edge, of plates {angle:.0f}° out of line"
            return (plates, "a pipe that lies along a plate", "a branch or a bend of pipes")[tubes]
    if areas[0] < 0.2:
        return "a surface that is neither flat nor a pipe"
    return None
