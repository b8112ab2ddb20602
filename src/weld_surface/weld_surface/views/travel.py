"""How the trolley's travel between two exposures moves the right camera. Lengths are in metres."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weld_core.frames import pose_from
from weld_stereo.epipolar import Matches, misses
from weld_surface.views.cylinder import Cylinder

#: The pose between the pictures for some parameters, and how far each of those may be from 0.
Motion = tuple[Callable[[np.ndarray], np.ndarray], np.ndarray]

#: Without a pipe, its axis is taken to be this far from the cameras, and its radius half of that.
_AXIS_RANGE = 0.25
_STEEPEST_TRACK = np.radians(55)
_NEWTON_ROUNDS, _SMALL_TURN = 4, 1e-5
#: How far the trolley may rock between two exposures, in radians, about its x and about its z.
_ROLL, _YAW = 0.001, 0.003
#: How far it may creep along the pipe, as a share of its way round it.
_ASIDE = 0.01
_PARAMETERS = 6


@dataclass(frozen=True)
class Travel:
    """The trolley turns about the pipe's axis, in radians, from the left exposure to the right one."""

    #: The left camera's pose in base_link, and the matrix from its frame to the right camera's while both stand.
    mount: np.ndarray
    static: np.ndarray
    pipe: Cylinder | None

    @property
    def radius(self) -> float:
        return self.pipe.radius / 1000 if self.pipe else _AXIS_RANGE / 2

    @property
    def axis(self) -> np.ndarray:
        """The pipe's pose in base_link."""
        if self.pipe is None:
            return pose_from(np.zeros(3), (self.mount[0, 3], 0, self.mount[2, 3] - _AXIS_RANGE))
        return np.c_[self.pipe.pose[:, :3], self.pipe.pose[:, 3] / [1000, 1000, 1000, 1]]

    def _model(self, turn: float) -> Callable[[np.ndarray], np.ndarray]:
        """The pose between the pictures, for a further turn and for slips: ahead, roll, yaw, up and aside."""
        axis = self.axis
        to_right, to_axis = self.static @ np.linalg.inv(self.mount), np.linalg.inv(axis) @ self.mount

        def pose(state: np.ndarray) -> np.ndarray:
            slip = pose_from(np.array([state[2], 0, state[3]]), (state[1], state[5], state[4]))
            return to_right @ slip @ axis @ pose_from(np.array([0, -turn - state[0], 0])) @ to_axis

        return pose

    def after(self, turn: float) -> np.ndarray:
        """The pose between the pictures, with no slip."""
        return self._model(turn)(np.zeros(_PARAMETERS))

    def motion(self, turn: float, turn_error: float, path: float | None = None) -> Motion:
        """`path` is about how far the cameras go, if the turn does not tell."""
        path = abs(turn) * float(self.mount[2, 3] - self.axis[2, 3]) if path is None else path
        ahead, up = (0.05, 0.01) if self.pipe else (2.0, 0.1)
        aside = _ASIDE * abs(turn) * self.radius
        return self._model(turn), np.array([turn_error, path * ahead, _ROLL, _YAW, path * up, aside]) + 1e-5

    def surface_points(self, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of the left camera's rays meet the pipe squarely enough to be tracked, and where those do."""
        assert self.pipe
        eye = self.pipe.local(self.mount[:3, 3] * 1000)[::2]
        sight = (rays @ self.mount[:3, :3].T @ self.pipe.pose[:3, :3])[:, ::2]
        square, along = (sight * sight).sum(1), sight @ eye
        chord = along**2 - square * (eye @ eye - self.pipe.radius**2)
        facing = chord > square * (self.pipe.radius * np.cos(_STEEPEST_TRACK)) ** 2
        depth_mm = (-along[facing] - np.sqrt(chord[facing])) / square[facing]
        return facing, rays[facing] * depth_mm[:, None] / 1000

    def turn_by_rows(self, rays: Matches) -> float:
        """The turn that puts the matches on their epipolar lines. Travel along the baseline barely shows in it."""
        return self._root(lambda between: misses(rays, between))

    def turn_by_range(self, rays: Matches) -> float:
        """The turn that puts the matches on the pipe, for travel along the baseline."""
        facing, points = self.surface_points(rays[0])
        baseline = self.static[:2, 3]

        def shifts(between: np.ndarray) -> np.ndarray:
            seen = points @ between[:3, :3].T + between[:3, 3]
            return (seen[:, :2] / seen[:, 2:] - rays[1][facing, :2]) @ baseline

        return self._root(shifts) if facing.any() else 0.0

    def _root(self, residuals: Callable[[np.ndarray], np.ndarray]) -> float:
        """Newton's method with the median of the matches' steps, so that wild ones do not count."""
        pose, state = self._model(0.0), np.zeros(_PARAMETERS)
        nudge = _SMALL_TURN * np.eye(_PARAMETERS)[0]
        for _ in range(_NEWTON_ROUNDS):
            here = residuals(pose(state))
            slope = (residuals(pose(state + nudge)) - here) / _SMALL_TURN
            state[0] -= np.median(here * slope / (slope * slope + 1e-18))
        return float(state[0])
