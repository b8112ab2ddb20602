"""The flat and the round faces of a scanned part."""

from dataclasses import dataclass, replace

import numpy as np

from weld_surface.scans.cleaning import Cloud
from weld_surface.views.cylinder import fit_cylinder, trust

#: A point is of a face if it lies this near, since welded plates are warped, and its normal is within 8°.
_NEAR_MM, _PARALLEL = 0.7, 0.99
#: Points this much nearly of a face start no other.
_FRINGE_MM, _FRINGE_PARALLEL = 1.0, 0.94
_MOST_FACES, _LEAST_MM2, _LEAST_SHARE = 12, 120.0, 0.01
#: So many guesses at the next face are each scored on so many points.
_GUESSES, _JURY = 120, 1500
#: A face is round if a cylinder holds this many times the points that a plane does, and its normals spread this far.
_ROUNDER, _LEAST_SPREAD = 1.2, 0.12
_SLACK = np.radians(0.7)


@dataclass(frozen=True)
class Face:
    """A plane through `point` with the normal `direction`; or, with a `radius`, a cylinder about that line."""

    point: np.ndarray
    direction: np.ndarray
    radius: float | None
    #: The sampled points that lie on it.
    members: np.ndarray
    #: -1 where the side that counts as above is against the normal, or inside the cylinder.
    side: int = 1

    def height(self, points: np.ndarray) -> np.ndarray:
        if self.radius is None:
            return self.side * (points - self.point) @ self.direction
        return self.side * (np.linalg.norm(self._radial(points), axis=1) - self.radius)

    def normals(self, points: np.ndarray) -> np.ndarray:
        if self.radius is None:
            return np.broadcast_to(self.side * self.direction, points.shape)
        radial = self._radial(points)
        return self.side * radial / np.linalg.norm(radial, axis=1, keepdims=True).clip(1e-9)

    def holds(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        return (np.abs(self.height(points)) < _NEAR_MM) & (np.abs((self.normals(points) * normals).sum(1)) > _PARALLEL)

    def flipped(self) -> "Face":
        return replace(self, side=-self.side)

    def _radial(self, points: np.ndarray) -> np.ndarray:
        offsets = points - self.point
        return offsets - np.outer(offsets @ self.direction, self.direction)


def faces_of(cloud: Cloud) -> list[Face]:
    """Largest first. Each is the plane or cylinder that holds most of what the others have left."""
    rng, points, normals = np.random.default_rng(0), cloud.sample, cloud.normals
    least = max(_LEAST_MM2 / cloud.sample_mm2, _LEAST_SHARE * len(points), 30)
    faces: list[Face] = []
    while len(faces) < _MOST_FACES and len(points) >= least:
        face, tube = _plane(points, normals), _cylinder(rng, points, normals)
        if tube and len(tube.members) > _ROUNDER * len(face.members):
            # A cylinder also lies near two plates that meet at a shallow angle, but their normals do not follow it.
            face = tube if _misfit(tube, points, normals) < 1.5 * _misfit(face, points, normals) + _SLACK else face
        if len(face.members) < least:
            break
        faces.append(face)
        left = np.abs(face.height(points)) > _FRINGE_MM
        left |= np.abs((face.normals(points) * normals).sum(1)) < _FRINGE_PARALLEL
        points, normals = points[left], normals[left]
    return sorted(faces, key=lambda face: -len(face.members))


def _misfit(face: Face, points: np.ndarray, normals: np.ndarray) -> float:
    """The usual angle between the face's normals and its points'."""
    own = face.holds(points, normals)
    sines = np.linalg.norm(np.cross(face.normals(points[own]), normals[own]), axis=1)
    return float(np.median(sines)) if own.any() else np.inf


def fit_plane(points: np.ndarray, tolerances: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """A point of the best plane, and its axes as rows with the normal last. Each round trusts nearer points."""
    weight = np.ones(len(points))
    for tolerance in tolerances:
        middle = weight @ points / weight.sum()
        axes = np.linalg.eigh((points - middle).T * weight @ (points - middle))[1].T[::-1]
        weight = trust((points - middle) @ axes[2], tolerance) + 1e-9
    return middle, axes


def frame_about(axis: np.ndarray) -> np.ndarray:
    """Columns x, y and z, with y along the axis and z as near the cloud's own as can be."""
    forward = np.cross(axis, np.eye(3)[2 if abs(axis[2]) < 0.9 else 0])
    forward /= np.linalg.norm(forward)
    return np.column_stack([forward, axis, np.cross(forward, axis)])


def _plane(points: np.ndarray, normals: np.ndarray) -> Face:
    """The points are in random order, so the first of them serve as guesses and as the jury."""
    seeds, ways = points[:_GUESSES], normals[:_GUESSES]
    near = np.abs(points[:_JURY] @ ways.T - (seeds * ways).sum(1)) < _NEAR_MM
    best = (near & (np.abs(normals[:_JURY] @ ways.T) > _PARALLEL)).sum(0).argmax()
    face = Face(seeds[best], ways[best], None, seeds[:0])
    for _ in range(4):
        if len(members := points[face.holds(points, normals)]) < 3:
            break
        middle, axes = fit_plane(members, (0.5, 0.5))
        face = Face(middle, axes[2], None, members)
    return face


def _cylinder(rng: np.random.Generator, points: np.ndarray, normals: np.ndarray) -> Face | None:
    """Two points of a cylinder give its axis, which both their normals cross squarely."""
    first, second = rng.integers(len(points), size=(2, 20 * _GUESSES))
    axes = np.cross(normals[first], normals[second])
    sines = np.linalg.norm(axes, axis=1).clip(1e-9)
    axes /= sines[:, None]
    apart = points[second] - points[first]
    radii, others = ((np.cross(apart, normals[each]) * axes).sum(1) / sines for each in (second, first))
    agreeing = np.flatnonzero((sines > 2 * _LEAST_SPREAD) & (np.abs(np.abs(radii) - np.abs(others)) < _NEAR_MM))
    centres = points[first] + radii[:, None] * normals[first]
    guesses = [Face(centres[each], axes[each], abs(radii[each]), points[:0]) for each in agreeing[: _GUESSES // 3]]
    if not guesses:
        return None
    face = max(guesses, key=lambda guess: guess.holds(points[:_JURY], normals[:_JURY]).sum())
    for _ in range(3):
        members, frame = points[face.holds(points, normals)], frame_about(face.direction)
        fitted = fit_cylinder((members - face.point) @ frame, np.array([0, 0, face.radius]))
        if fitted is None:
            return None
        face = Face(face.point + frame @ fitted.pose[:3, 3], frame @ fitted.pose[:3, 1], fitted.radius, members)
    spread = np.linalg.eigvalsh(np.cov(face.normals(face.members).T))[-1] ** 0.5
    return face if spread > _LEAST_SPREAD else None
