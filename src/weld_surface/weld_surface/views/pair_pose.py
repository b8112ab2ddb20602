"""The pose between a keyframe's two pictures: the calibration, its drift, and any travel between the exposures."""

from contextlib import suppress
from functools import cached_property

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_core.frames import pose_from
from weld_core.samples import Angle, Camera
from weld_stereo.epipolar import FEWEST_TRACKS, Matches, depths, fit_pose, misses, search, track
from weld_stereo.rectification import Rectifier, right_from_left
from weld_surface.view import CELL_MM
from weld_surface.views.cylinder import Cylinder
from weld_surface.views.pairing import Keyframe
from weld_surface.views.stand_off import ROCKING, StandOff
from weld_surface.views.travel import Motion, Travel

_Greys = tuple[np.ndarray, np.ndarray]

_TOGETHER_S = 2e-4
#: A pair that was in step is given the benefit of the doubt, where its pictures are poor, up to this many times.
_MOST_DOUBTS = 15
#: So many matches show whether a pair is still in step.
_SPOT_CHECKS = 64
#: Rows of a calibrated pair agree better than the first; past the second, a pose does not explain the matches.
_DRIFTED_PX, _UNSOUND_PX, _WILD_PX = 0.25, 0.5, 2.0
#: A pose fits clearly better than another if its matches miss by under this share of the other's.
_CLEARLY = 0.7
_LARGEST_DRIFT = np.radians(1.5)
#: How unsure of its scale a pose may be: to measure with, and to get a first idea of the pipe from.
_LOOSEST_BASELINE, _LOOSEST_AT_FIRST = 0.02, 0.12
#: Without a gyro, the trolley's speed over the surface is taken to be within about this, in m/s.
_SPEED = 0.1
#: A baseline within this angle of the way ahead hides travel from the pictures' rows.
_ALONG = np.radians(25)
#: How far out a turn that was read from the pictures may be, as a share of it: by their rows, and by the stand-off.
_ROWS_ERROR, _RANGE_ERROR = 0.5, 0.005
#: Travel across the baseline of this share of its length changes that length by 0.5 %.
_HARMLESS_ACROSS = 0.1


class UnusableError(Exception):
    """A keyframe that cannot be measured, and why."""


class PairPose:
    def __init__(self, left: Camera, right: Camera, mount: np.ndarray) -> None:
        """`mount` is the left camera's pose in base_link, in metres."""
        self._cameras, self._mount = (left, right), mount
        self._calibrated = self._static = right_from_left(left, right)
        self._focal = float(left.k[0, 0])
        baseline = mount[:3, :3] @ np.linalg.inv(self._static)[:3, 3]
        self._baseline_m = float(np.linalg.norm(baseline))
        self._along = abs(baseline[0]) > np.cos(_ALONG) * self._baseline_m
        #: For pictures that were taken together, and by how much the matches of such a pair may miss.
        self._rectifier: Rectifier | None = None
        self._usual_px = _DRIFTED_PX
        self._stand_off: StandOff | None = None
        self._doubts = 0
        #: Once a camera is seen to have turned too far, no travel may explain that away.
        self._miscalibrated = False
        #: The turn between the last pair's exposures that their stamps did not tell of.
        self.hidden_turn = 0.0
        #: How far the right camera was found to have turned since its calibration.
        self.drift_deg = 0.0
        #: Whether the last pose is good only for finding the pipe, from which a better one follows.
        self.rough = False

    @property
    def harmless_travel_mm(self) -> float:
        """How much travel the pictures may seem to show at a standstill, before sizes are in doubt."""
        return 1000 * self._baseline_m * (ROCKING if self._along else _HARMLESS_ACROSS)

    def rectifier(self, keyframe: Keyframe, images: tuple[np.ndarray, np.ndarray], pipe: Cylinder | None) -> Rectifier:
        """`images` are the left one in colour and the right one in grey."""
        for camera, image in zip(self._cameras, images, strict=True):
            camera.check_size(image)
        greys = cv2.cvtColor(images[0], cv2.COLOR_BGR2GRAY), images[1]
        travel, self.rough = Travel(self._mount, self._static, pipe), False
        lag_s = abs(keyframe.right.stamp_ns - keyframe.left.stamp_ns) / 1e9
        if lag_s > _TOGETHER_S:
            return self._stamped_apart(greys, travel, keyframe.turn, lag_s)
        try:
            rectifier = self._stamped_alike(greys, travel, keyframe.angle)
        except UnusableError:
            self._doubts += 1
            if self._rectifier is None or self.hidden_turn or self._doubts > _MOST_DOUBTS:
                raise
            return self._rectifier
        self._doubts = 0
        return rectifier

    def _stamped_alike(self, greys: _Greys, travel: Travel, angle: Angle | None) -> Rectifier:
        """Cheap cameras run out of step under one stamp, so every pair is checked: first where the last one lay."""
        if travel.pipe:
            with suppress(UnusableError):
                guesses = self._foreseen(travel, self.hidden_turn, None if self.hidden_turn else _SPOT_CHECKS)
                if rectifier := self._as_before(self._rays(greys, guesses), travel, angle):
                    return rectifier
        rays = self._rays(greys, search(*greys))
        if self._rectifier is None and self._crossed(rays):
            raise _swapped()
        turn = self._turn_along(rays, travel, angle)
        if not turn and self._miss_px(rays, self._static) > _DRIFTED_PX:
            turn = self._drift_or_turn(rays, travel)
        if turn:
            return self._out_of_step(rays, travel, turn)
        self.hidden_turn, self._usual_px = 0.0, max(self._miss_px(rays, self._static) / _CLEARLY, _DRIFTED_PX)
        if self._along:
            self._stand_off = self._stand_off or StandOff(rays, angle)
        self._rectifier = self._rectifier or self._aim(rays, self._static)
        return self._rectifier

    def _as_before(self, rays: Matches, travel: Travel, angle: Angle | None) -> Rectifier | None:
        """None if the pair is neither still in step, nor still out of step."""
        if not self.hidden_turn:
            in_step = self._miss_px(rays, self._static) <= self._usual_px and not self._turn_along(rays, travel, angle)
            return self._rectifier if in_step else None
        turn = self._turn_along(rays, travel, angle) if self._along else travel.turn_by_rows(rays)
        if self._miss_px(rays, travel.after(turn)) > self._usual_px:
            return None
        return self._out_of_step(rays, travel, turn)

    def _turn_along(self, rays: Matches, travel: Travel, angle: Angle | None) -> float:
        return self._stand_off.hidden_turn(rays, travel, angle) if self._stand_off and travel.pipe else 0.0

    def _drift_or_turn(self, rays: Matches, travel: Travel) -> float:
        """The rows are out of line. Give the turn that explains it, or else correct the calibration and give 0.

        Over a pixel or two they look alike. Then a lap's first pair is taken to have drifted, and a later one to
        have travelled, since the trolley starts from rest.
        """

        def drifted(drift: np.ndarray) -> np.ndarray:
            return pose_from(drift) @ self._calibrated

        drift, _ = fit_pose(rays, drifted, np.array([0.02, 0.005, 0.02]), self._focal)
        turn = travel.turn_by_rows(rays)
        poses = self._static, drifted(drift), travel.after(turn)
        static_px, drift_px, turn_px = (self._miss_px(rays, pose) for pose in poses)
        if min(drift_px, turn_px) > _DRIFTED_PX:  # The trolley may have slipped, or the pipe be little known.
            turn_px = self._miss_px(rays, self._fit(rays, travel.motion(turn, _ROWS_ERROR * abs(turn)))[0])
        if travel.pipe:
            likelier = _CLEARLY * turn_px < drift_px
        else:
            likelier = drift_px > _DRIFTED_PX and turn_px < _CLEARLY * drift_px
        if likelier and not self._miscalibrated and turn_px < min(_CLEARLY * static_px, _UNSOUND_PX):
            return turn
        if drift_px > _UNSOUND_PX or np.linalg.norm(drift) > _LARGEST_DRIFT:
            if drift_px <= _DRIFTED_PX:
                self._rectifier, self._miscalibrated = None, True
            raise UnusableError("the calibration no longer fits the cameras; calibrate again")
        self._miscalibrated = False
        # Matches that no drift fits clearly better are merely noisy.
        if drift_px < _CLEARLY * static_px:
            self._static, self._rectifier = drifted(drift), None
            self.drift_deg = float(np.degrees(np.linalg.norm(drift)))
        return 0.0

    def _out_of_step(self, rays: Matches, travel: Travel, turn: float, stamped_turn: float = 0.0) -> Rectifier:
        error = _RANGE_ERROR if self._stand_off else _ROWS_ERROR
        rectifier = self._fitted(rays, travel.motion(turn, error * abs(turn)), travel)
        self.hidden_turn, self.rough = turn - stamped_turn, self.rough or travel.pipe is None
        return rectifier

    def _stamped_apart(self, greys: _Greys, travel: Travel, turn: float | None, lag_s: float) -> Rectifier:
        """The trolley rolled on between the exposures: the gyro says how far it turned, the matches how far it went."""
        if travel.pipe and turn is not None:
            with suppress(UnusableError):
                rays = self._rays(greys, self._foreseen(travel, turn + self.hidden_turn))
                return self._by_stamps(rays, travel, turn, lag_s)
        rays = self._rays(greys, search(*greys))
        # Only travel along the baseline, and further than its length, can cross the pictures of a sound pair.
        if self._crossed(rays) and self._baseline_m > 6 * _SPEED * lag_s:
            raise _swapped()
        return self._by_stamps(rays, travel, turn, lag_s)

    def _by_stamps(self, rays: Matches, travel: Travel, turn: float | None, lag_s: float) -> Rectifier:
        """Unless the pictures belie them, as where frames are stamped on arrival."""
        self.hidden_turn = 0.0
        if turn is None:
            motion = travel.motion(0.0, min(0.1, _SPEED * lag_s / travel.radius), min(0.02, _SPEED * lag_s))
            return self._fitted(rays, motion, travel)
        if travel.pipe and not self._along and self._miss_px(rays, travel.after(turn)) > _DRIFTED_PX:
            seen = travel.turn_by_rows(rays)
            if abs(seen - turn) > _ROWS_ERROR * abs(turn) and self._miss_px(rays, travel.after(seen)) < _DRIFTED_PX:
                return self._out_of_step(rays, travel, seen, turn)
        return self._fitted(rays, travel.motion(turn, 0.02 * abs(turn) + 0.004 * lag_s), travel)

    def _rays(self, greys: _Greys, guesses: Matches) -> Matches:
        if (pixels := track(*greys, guesses)) is None:
            raise UnusableError("the two cameras show nothing in common")
        return self._cameras[0].rays(pixels[0]), self._cameras[1].rays(pixels[1])

    def _crossed(self, rays: Matches) -> bool:
        """Whether the right picture was taken from the left of the left one."""
        return bool(np.mean(depths(rays, self._static) < 0) > 0.75)

    def _misses_px(self, rays: Matches, between: np.ndarray) -> np.ndarray:
        """Per pixel of a 640-wide picture, so that the limits hold for any sensor mode."""
        left = self._cameras[0]
        return np.abs(misses(rays, between)) * left.k[0, 0] * min(640 / left.width, 1)

    def _miss_px(self, rays: Matches, between: np.ndarray) -> float:
        """Of the matches that are not wild. On a small pipe, most can be: they lie on its outline or behind it."""
        all_px = self._misses_px(rays, between)
        near = all_px[all_px < _WILD_PX]
        return float(np.median(near)) if len(near) >= max(FEWEST_TRACKS, len(all_px) / 6) else np.inf

    def _depths(self, rays: Matches, between: np.ndarray, *others: np.ndarray) -> np.ndarray:
        """The median depth of the matches that fit `between`, under that pose and under the `others`."""
        fitting = self._misses_px(rays, between) < _WILD_PX
        return np.median([depths(rays, pose)[fitting] for pose in (between, *others)], axis=1)

    @cached_property
    def _lattice(self) -> tuple[np.ndarray, np.ndarray]:
        """Pixels all over the left picture, and their rays."""
        left = self._cameras[0]
        pixels = np.mgrid[0.05:0.95:19j, 0.06:0.94:15j].reshape(2, -1).T * [left.width, left.height]
        return pixels, left.rays(pixels)

    def _foreseen(self, travel: Travel, turn: float, about: int | None = None) -> Matches:
        """Where the pipe's surface should lie in both pictures, which saves a search. `about` thins the points."""
        (pixels, rays), right, between = self._lattice, self._cameras[1], travel.after(turn)
        facing, points = travel.surface_points(rays)
        if not facing.any():
            return pixels[facing], pixels[facing]
        ends = right.pixels(points @ between[:3, :3].T + between[:3, 3])
        inside = np.flatnonzero((np.abs(ends / [right.width, right.height] - 0.5) < 0.47).all(1))
        inside = inside[:: max(len(inside) // about, 1)] if about else inside
        return pixels[facing][inside], ends[inside]

    def _fit(self, rays: Matches, motion: Motion) -> list[np.ndarray]:
        """The likeliest pose, and then those that lie one standard deviation from it."""
        model, spread = motion
        state, covariance = fit_pose(rays, model, spread, self._focal)
        return [model(state), *(model(state + step) for step in np.linalg.cholesky(covariance).T)]

    def _fitted(self, rays: Matches, motion: Motion, travel: Travel) -> Rectifier:
        between, *others = self._fit(rays, motion)
        if self._miss_px(rays, between) > _UNSOUND_PX or self._depths(rays, between)[0] < 0:
            doubt = "the cameras may be swapped" if self._crossed(rays) else "check the calibration and the IMU's mount"
            raise UnusableError(f"no motion of the trolley explains the two pictures; {doubt}")
        ranges = self._depths(rays, between, *others)
        looseness = np.linalg.norm(ranges / ranges[0] - 1)
        if looseness > (_LOOSEST_BASELINE if travel.pipe else _LOOSEST_AT_FIRST):
            raise UnusableError(
                "the pictures were not taken together, and the travel between them is not known well enough"
            )
        self.rough = bool(looseness > _LOOSEST_BASELINE)
        return self._aim(rays, between)

    def _aim(self, rays: Matches, between: np.ndarray) -> Rectifier:
        range_m = float(self._depths(rays, between)[0])
        pixel_mm = 1000 * range_m / self._focal
        # Pixels much finer than the unrolled cells would cost time and add nothing.
        return Rectifier.aimed(*self._cameras, between, range_m, float(np.clip(pixel_mm / (0.9 * CELL_MM), 0.15, 1)))


def _swapped() -> InputError:
    return InputError("the left and right cameras are swapped: choose them with --left-topic and --right-topic")
