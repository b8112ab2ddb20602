"""Where the pipe and its weld lie in a pair's pictures, and the cells that a view is unrolled on."""

from dataclasses import dataclass, replace

import numpy as np

from weld_stereo.rectification import Rectifier
from weld_surface.gauging.fittings import OUT, fit_sides
from weld_surface.view import CELL_MM, COLUMNS, STATION
from weld_surface.views.cylinder import Cylinder
from weld_surface.views.pipe_fit import fit_pipe
from weld_surface.views.unrolling import Grid
from weld_surface.views.weld_finder import bare_steel, find_weld, usual_section

_STEEPEST_SIGHT = np.radians(40)
_LONGEST_HALF_MM = 40.0
#: No more points than this are fitted.
_MOST_POINTS = 3000
#: The most that the views' middle moves along the pipe from one to the next.
_FOLLOW_MM = 1.5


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
        #: Its edges, as y in base_link.
        self._weld: tuple[float, float] | None = None
        self._middle: float | None = None

    def frame(self, rectifier: Rectifier, mount: np.ndarray, disparity: np.ndarray) -> Framing | None:
        """`mount` takes points from the rectified left camera to base_link, in millimetres. None if no pipe shows."""
        points = rectifier.points(disparity, max(rectifier.size[0] // 128, 1)).reshape(-1, 3) * 1000.0
        points = points[np.isfinite(points[:, 2])]
        points = points[:: len(points) // _MOST_POINTS + 1] @ mount[:3, :3].T + mount[:3, 3]
        # Where the weld lies improves the fit, and the fit shows where it lies: a first sight of it takes two rounds.
        for _ in range(1 if self._weld else 2):
            pipe = fit_pipe(points, self._weld, mount[:3, 3])
            self._weld = None
            if pipe is None:
                return None
            angles, axial = self._cells(pipe, points, rectifier, mount)
            coarse = Grid(rectifier, mount, pipe, angles, axial).coarse_heights(disparity)
            if (weld := find_weld(coarse)) is None:
                break
            self._follow(axial[list(weld)] + pipe.pose[1, 2] * pipe.radius)
        assert pipe
        turned, steel = float(angles.mean()), (0, COLUMNS)
        if weld:
            section = usual_section(coarse)
            steel = bare_steel(section, weld)
            lift = _level_at_toes(section, weld, steel)
            angles = turned + (angles - turned) * pipe.radius / (pipe.radius + lift)
            pipe, coarse = replace(pipe, radius=pipe.radius + lift), coarse - np.float32(lift)
        middle = (pipe.pose @ [pipe.radius * np.sin(turned), axial.mean(), pipe.radius * np.cos(turned), 1])[:3]
        return Framing(pipe, Grid(rectifier, mount, pipe, angles, axial), coarse, turned, middle, weld, steel)

    def _follow(self, edges: np.ndarray) -> None:
        """Views keep the weld in their middle as the trolley drifts, but one wrong sighting moves them little."""
        self._weld = float(edges[0]), float(edges[1])
        before = edges.mean() if self._middle is None else self._middle
        self._middle = float(before + np.clip(edges.mean() - before, -_FOLLOW_MM, _FOLLOW_MM))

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


def _level_at_toes(section: np.ndarray, weld: tuple[int, int], steel: tuple[int, int]) -> float:
    """The mean height of the parent metal at the two toes. All views take their heights from there."""
    columns = np.arange(len(section)) * 2 + 0.5
    bare = np.where((columns > steel[0]) & (columns < steel[1]), section, np.nan)
    places = (edge + side * OUT / CELL_MM for edge, side in zip(weld, (-1, 1), strict=True))
    fits = fit_sides([np.interp(each, columns, bare, np.nan, np.nan)[None] for each in places])
    return float(np.mean([fit.level for fit in fits])) if all(np.isfinite(fit.misfit) for fit in fits) else 0.0
