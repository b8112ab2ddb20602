"""From a keyframe to a view: stereo, the cylinder, and the unrolled surface."""

from dataclasses import replace

import cv2
import numpy as np

from weld_core.filters import blur, fill_gaps, shrink
from weld_core.samples import Camera
from weld_stereo.matching import match
from weld_stereo.rectification import Rectifier
from weld_surface.clarity import finest_crack
from weld_surface.cylinder import Cylinder, fit_cylinder
from weld_surface.keyframes import Keyframe
from weld_surface.pair_pose import PairPose, UnusableError
from weld_surface.unrolling import Grid
from weld_surface.view import CELL_MM, COLUMNS, STATION, View

_STEEPEST_SIGHT = np.radians(40)
_LONGEST_HALF_MM = 40.0
_WIDEST_WELD_MM = 40.0
#: A cap whose flanks are flatter than this cannot be told from the pipe.
_LEAST_FLANK = 0.06


class Surveyor:
    def __init__(self, left: Camera, right: Camera, mount: np.ndarray) -> None:
        """`mount` is the left camera's pose in base_link, in metres."""
        self.poses = PairPose(left, right, mount)
        self._mount = np.c_[mount[:, :3], mount[:, 3] * [1000, 1000, 1000, 1]]
        self._pipe: Cylinder | None = None
        #: The weld's edges in the last view, and the middle of every view, as y in base_link.
        self._weld: tuple[float, float] | None = None
        self._middle: float | None = None

    def survey(self, keyframe: Keyframe) -> View:
        """Raises `UnusableError` if the pair cannot be measured."""
        images = keyframe.left.decode(), cv2.cvtColor(keyframe.right.decode(), cv2.COLOR_BGR2GRAY)
        rectifier = self.poses.rectifier(keyframe, images, self._pipe)
        colour = rectifier.rectify(0, images[0])
        greys = [cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY), rectifier.rectify(1, images[1])]
        disparity = match(greys[0], greys[1], pipe=True)
        np.putmask(disparity, rectifier.outside, np.nan)
        mount = self._mount.copy()
        mount[:3, :3] = mount[:3, :3] @ rectifier.turns[0].T
        points = rectifier.points(disparity, max(rectifier.size[0] // 64, 1)).reshape(-1, 3) * 1000.0
        points = points[np.isfinite(points[:, 2])] @ mount[:3, :3].T + mount[:3, 3]
        # Where the weld lies improves the fit, and the fit shows where it lies: a first sight of it takes two rounds.
        for _ in range(1 if self._weld else 2):
            pipe = fit_cylinder(points, self._weld)
            if pipe is None:
                self._weld = None
                raise UnusableError("no pipe shows in the pictures")
            angles, axial = self._cells(pipe, points, rectifier, mount)
            grid = Grid(rectifier, mount, pipe, angles, axial)
            coarse = grid.coarse_heights(disparity)
            weld = _find_weld(coarse)
            if weld is None:
                self._weld = None
                break
            skew = pipe.pose[1, 2] * pipe.radius
            self._weld = float(axial[weld[0]] + skew), float(axial[weld[1]] + skew)
            self._middle = self._middle if self._middle is not None else sum(self._weld) / 2
        assert pipe
        self._pipe = pipe
        flat = grid.unroll(colour, greys, coarse)
        turned = float(angles.mean())
        angle = keyframe.angle and replace(keyframe.angle, angle=keyframe.angle.angle + turned)
        height = np.where(flat.known, flat.height, np.float32(np.nan))
        clarity = finest_crack(flat, weld)
        middle = (pipe.pose @ [pipe.radius * np.sin(turned), axial.mean(), pipe.radius * np.cos(turned), 1])[:3]
        maps = flat.colour, height, flat.asked, flat.weight, clarity
        return View(keyframe.left.stamp_ns, angle, pipe.radius, middle, *maps, weld)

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


def _find_weld(coarse: np.ndarray) -> tuple[int, int] | None:
    """The columns between which the surface slopes across the pipe, all along the view."""
    step = 2 * CELL_MM
    strips = blur(shrink(fill_gaps(coarse), 12, 1), (1, 3))
    slopes = np.gradient(strips, step, axis=1)
    slope = np.abs(np.percentile(slopes - np.median(slopes), [35, 65], axis=0))
    slope = slope.max(0) * (np.isfinite(coarse).mean(0) > 0.5)
    noise = np.percentile(slope, 30)
    steep = np.flatnonzero(slope > max(0.3 * min(slope.max(), 0.35), 3.5 * noise, _LEAST_FLANK))
    if not steep.size:
        return None
    # Of the stretches of slope that a weld's width can hold, keep those that are not dwarfed by the largest.
    runs = np.split(steep, np.flatnonzero(np.diff(steep) > 1) + 1)
    rises = np.array([slope[run].sum() * step for run in runs])
    main = runs[int(rises.argmax())].mean()
    kept = np.concatenate(
        [
            run
            for run, rise in zip(runs, rises, strict=True)
            if rise >= min(0.3 * rises.max(), 0.35) and abs(run.mean() - main) * step < _WIDEST_WELD_MM * 0.8
        ]
    )
    if rises.max() < 0.25 or np.ptp(kept) * step < 4:
        return None
    return 2 * int(kept[0]), 2 * int(kept[-1]) + 1
