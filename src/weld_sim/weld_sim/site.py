"""An industrial site: runs of pipe among square beams, posts, crates and walls. Lengths are in metres.

The flight goes along y, and the pipes lie towards +x.
"""

import colorsys
from dataclasses import dataclass

import numpy as np

from weld_core.frames import pose_from

BOX, CYLINDER, SPHERE = range(3)
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Solid:
    """Centred on `pose`, with its length along z. A round one's radius is `half[0]`."""

    shape: int
    pose: np.ndarray
    half: np.ndarray
    #: Blue, green, red, the texture's depth, its grain in metres, its kind and the gloss.
    finish: np.ndarray
    #: Whether it is a part of a pipe, and whether a straight one.
    piping: bool = False
    straight: bool = False


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _between(start: np.ndarray, end: np.ndarray, roll: float = 0.0) -> tuple[np.ndarray, float]:
    """The pose and half length of a bar."""
    axis = unit(end - start)
    side = unit(np.cross(_UP if abs(axis[2]) < 0.9 else [0, 1, 0], axis))
    pose = np.eye(4)
    pose[:3] = np.column_stack([side, np.cross(axis, side), axis, (start + end) / 2])
    return pose @ pose_from(_UP * roll), float(np.linalg.norm(end - start)) / 2


class Site:
    def __init__(self, rng: np.random.Generator, pipes: int | None, height: float) -> None:
        """`height` is the one that the UAV flies at."""
        self._rng, self._height = rng, height
        self.solids: list[Solid] = []
        self._box(np.array([0, 0, -0.5]), np.array([60, 60, 0.5]), 0, self._finish(3))
        for _ in range(rng.choice([1, 2, 2, 3]) if pipes is None else pipes):
            self._pipe()
        for _ in range(rng.integers(1, 4)):
            start, end = self._run(0.3, far=7.5)
            self._bar(start, end, rng.uniform(0.08, 0.25) * np.array([1, rng.choice([1, rng.uniform(0.6, 1.5)])]))
        for _ in range(rng.integers(1, 6)):
            foot = np.array([rng.uniform(2.0 if rng.random() < 0.3 else 4.5, 7), rng.uniform(-5, 5), 0])
            self._bar(foot, foot + _UP * rng.uniform(1, 5), np.full(2, rng.uniform(0.05, 0.2)), rng.uniform(0, 1.6))
        for _ in range(rng.integers(0, 7)):
            half = rng.uniform(0.2, 0.7, 3)
            self._box(np.array([rng.uniform(3, 8), rng.uniform(-7, 7), half[2]]), half, rng.uniform(0, 3))
        for x, likelihood in ((rng.uniform(8, 12), 0.75), (-rng.uniform(3, 9), 0.3)):
            if rng.random() < likelihood:
                half = np.array([0.2, rng.uniform(5, 20), rng.uniform(1.2, 4)])
                self._box(np.array([x, 0, half[2]]), half, rng.normal(0, 0.1), self._finish(2))

    def _finish(self, scale: float = 1.0) -> np.ndarray:
        """Pipes and all else draw from the same paints, so that only shape tells them apart."""
        rng = self._rng
        colour = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.8) ** 1.5, rng.uniform(0.25, 0.95))
        grain = scale * np.exp(rng.uniform(np.log(0.03), np.log(0.4)))
        return np.array([*colour, rng.uniform(0.03, 0.4), grain, rng.integers(3), rng.choice([0, 0, rng.random()])])

    def _box(self, centre: np.ndarray, half: np.ndarray, yaw: float, finish: np.ndarray | None = None) -> None:
        self.solids.append(Solid(BOX, pose_from(_UP * yaw, centre), half, self._finish() if finish is None else finish))

    def _bar(self, start: np.ndarray, end: np.ndarray, half: np.ndarray, roll: float = 0.0) -> None:
        pose, length = _between(start, end, roll)
        self.solids.append(Solid(BOX, pose, np.array([*half, length]), self._finish()))

    def _run(self, radius: float, far: float) -> tuple[np.ndarray, np.ndarray]:
        """The ends of a straight run, level, sloping or upright, that keeps clear of the pipes so far."""
        rng = self._rng
        others = [each for each in self.solids if each.straight]
        for _ in range(30):
            x, yaw = rng.uniform(2.2, far), rng.uniform(-0.3, 0.3)
            middle = np.array([x, rng.uniform(-1, 1), max(self._height + x * rng.uniform(-0.22, 0.2), radius + 0.15)])
            slope = rng.choice([rng.normal(0, 0.03), rng.uniform(-0.6, 0.6), np.pi / 2], p=[0.65, 0.2, 0.15])
            reach = rng.uniform(2.5, 7) * np.array(
                [np.sin(yaw) * np.cos(slope), np.cos(yaw) * np.cos(slope), np.sin(slope)]
            )
            line = middle + np.linspace(-1, 1, 60)[:, None] * reach
            line = line[line[:, 2] > 0]
            apart = [
                np.hypot(*((line - each.pose[:3, 3]) @ each.pose[:3, :2]).T).min() - each.half[0] for each in others
            ]
            if min(apart, default=9) > radius + 0.05 and line[:, 0].min() > 1.3:
                break
        return line[0], line[-1]

    def _pipe(self) -> None:
        rng = self._rng
        radius, finish = rng.uniform(0.1, 0.4), self._finish()
        start, end = self._run(radius, far=5.0)

        def tube(start: np.ndarray, end: np.ndarray, straight: bool) -> None:
            pose, length = _between(start, end)
            self.solids.append(Solid(CYLINDER, pose, np.array([radius, radius, length]), finish, True, straight))

        axis = unit(end - start)
        bends = rng.random() < 0.3
        if bends:
            end = start + (end - start) * rng.uniform(0.55, 0.8)
        tube(start, end, True)
        for share in rng.uniform(0.1, 0.9, rng.integers(3) * (abs(axis[2]) < 0.2)):
            top = start + (end - start) * share - _UP * 0.8 * radius
            self._bar(top * [1, 1, 0], top, np.full(2, radius * rng.uniform(0.4, 0.7)))
        if bends:
            towards = np.array([[1.0, 0, 0], _UP, -_UP][rng.integers(3 if abs(axis[2]) < 0.7 else 1)])
            hinge, angle = unit(np.cross(axis, towards)), rng.choice([np.pi / 4, np.pi / 2])
            for turn, length in zip((1, 3, 5, 6), (*[angle * radius] * 3, rng.uniform(2, 5)), strict=True):
                self.solids.append(Solid(SPHERE, pose_from(_UP * 0, end), np.full(3, radius), finish, True))
                start, end = end, end + pose_from(hinge * angle * turn / 6)[:3, :3] @ axis * length
                tube(start, end, turn == 6)
