"""Where the pipe and its weld lie in a pair's pictures, and the cells that a view is unrolled on."""

from dataclasses import dataclass

import numpy as np

from weld_stereo.rectification import Rectifier
from weld_surface.view import CELL_MM, COLUMNS, STATION
from weld_surface.views.cylinder import Cylinder, fit_cylinder
from weld_surface.views.unrolling import Grid
from weld_surface.views.weld_finder import find_weld

_STEEPEST_SIGHT, _STEEPEST_FIT = np.radians([40, 45])
_LONGEST_HALF_MM = 40.0


@dataclass(frozen=True)
class Framing:
    pipe: Cylinder
    grid: Grid
    #: Stereo's heights on every second row and column of the grid.
    coarse: np.ndarray
    #: The angle of the grid's middle row round the pipe, from the trolley.
    turned: float
    #: These are as in `View`.
    middle: np.ndarray
    weld: tuple[int, int] | None
    steel: tuple[int, int]


class Framer:
    """It remembers where the weld lay in the last view."""

    def __init__(self) -> None:
        #: The weld's edges in the last view, and the middle of every view, as y in base_link.
        self._weld: tuple[float, float] | None = None
        self._middle: float | None = None

    def frame(self, rectifier: Rectifier, mount: np.ndarray, disparity: np.ndarray) -> Framing | None:
        """`mount` takes points from the rectified left camera to base_link, in millimetres. None if no pipe shows."""
        points = rectifier.points(disparity, max(rectifier.size[0] // 64, 1)).reshape(-1, 3) * 1000.0
        points = points[np.isfinite(points[:, 2])] @ mount[:3, :3].T + mount[:3, 3]
        # Where the weld lies improves the fit, and the fit shows where it lies: a first sight of it takes two rounds.
        for _ in range(1 if self._weld else 2):
            pipe = _fit_facing(points, self._weld, mount[:3, 3])
            if pipe is None:
                self._weld = None
                return None
            angles, axial = self._cells(pipe, points, rectifier, mount)
            grid = Grid(rectifier, mount, pipe, angles, axial)
            coarse = grid.coarse_heights(disparity)
            weld = find_weld(coarse)
            if weld is None:
                self._weld = None
                break
            skew = pipe.pose[1, 2] * pipe.radius
            self._weld = float(axial[weld[0]] + skew), float(axial[weld[1]] + skew)
            self._middle = self._middle if self._middle is not None else sum(self._weld) / 2
        assert pipe
        turned = float(angles.mean())
        middle = (pipe.pose @ [pipe.radius * np.sin(turned), axial.mean(), pipe.radius * np.cos(turned), 1])[:3]
        return Framing(pipe, grid, coarse, turned, middle, weld, (0, COLUMNS))

    def _cells(
        self, pipe: Cylinder, points: np.ndarray, rectifier: Rectifier, mount: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The angles and axial places of a view's cells: as much of the lap as the pair sees squarely."""
        local = pipe.local(points)
        on_pipe = local[np.abs(np.hypot(local[:, 0], local[:, 2]) - pipe.radius) < 2]
        eye = pipe.local((mount @ [rectifier.baseline_m * 500, 0, 0, 1])[:3])
        below = np.arctan2(eye[0], eye[2])
        square = _STEEPEST_SIGHT - np.arcsin(min(pipe.radius / np.hypot(eye[0], eye[2]), 1) * np.sin(_STEEPEST_SIGHT))
        seen = np.percentile(np.arctan2(on_pipe[:, 0], on_pipe[:, 2]), [1, 99])
        first, last = max(seen[0], below - square), min(seen[1], below + square)
        half_mm = np.clip((last - first) / 2 * pipe.radius, 8, _LONGEST_HALF_MM)
        rows = round(half_mm) * 2 * STATION
        angles = (first + last) / 2 + (np.arange(rows) - (rows - 1) / 2) * CELL_MM / pipe.radius
        middle = np.median(points[:, 1]) if self._middle is None else self._middle
        return angles, middle - pipe.pose[1, 2] * pipe.radius + (np.arange(COLUMNS) - (COLUMNS - 1) / 2) * CELL_MM


def _fit_facing(points: np.ndarray, weld: tuple[float, float] | None, eye: np.ndarray) -> Cylinder | None:
    """Where a small pipe turns away from the cameras, depth is poor: those points are left out."""
    pipe = fit_cylinder(points[::3], weld)
    if pipe is None:
        return None
    local = pipe.local(points)[:, ::2]
    sight = pipe.local(eye)[::2] - local
    facing = (local * sight).sum(1) > np.cos(_STEEPEST_FIT) * np.hypot(*local.T) * np.hypot(*sight.T)
    return fit_cylinder(points[facing], weld)
