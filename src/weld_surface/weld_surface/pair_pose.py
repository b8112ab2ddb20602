"""The pose between a keyframe's two pictures: the calibration, its drift, and any travel between the exposures."""

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_core.frames import pose_from
from weld_core.samples import Camera
from weld_stereo.epipolar import FEWEST_TRACKS, depths, fit_pose, misses, track
from weld_stereo.rectification import Rectifier, right_from_left
from weld_surface.cylinder import Cylinder
from weld_surface.pairing import Keyframe
from weld_surface.view import CELL_MM

_TOGETHER_S = 2e-4
#: The most that a trolley is taken to move and turn in a second, in metres and radians.
_TOP_SPEED, _TOP_RATE = 0.2, 2.0
_CHECK_EVERY = 16
#: Rows of a calibrated pair agree better than the first; past the second, a pose does not explain the matches.
_DRIFTED_PX, _UNSOUND_PX, _WILD_PX = 0.25, 0.5, 2.0
_LARGEST_DRIFT = np.radians(1.5)
_LOOSEST_BASELINE = 0.02


class UnusableError(Exception):
    """A keyframe that cannot be measured, and why."""


class PairPose:
    def __init__(self, left: Camera, right: Camera, mount: np.ndarray) -> None:
        """`mount` is the left camera's pose in base_link, in metres."""
        self._cameras, self._mount = (left, right), mount
        self._calibrated = self._static = right_from_left(left, right)
        self._rectifier: Rectifier | None = None
        self._uses = 0
        #: How far the right camera was found to have turned since its calibration.
        self.drift_deg = 0.0

    def rectifier(self, keyframe: Keyframe, images: tuple[np.ndarray, np.ndarray], pipe: Cylinder | None) -> Rectifier:
        """`images` are the left one in colour and the right one in grey."""
        lag_s = abs(keyframe.right.stamp_ns - keyframe.left.stamp_ns) / 1e9
        together = lag_s <= _TOGETHER_S
        self._uses += 1
        if together and self._rectifier and self._uses % _CHECK_EVERY:
            return self._rectifier
        for camera, image in zip(self._cameras, images, strict=True):
            camera.check_size(image)
        rays = track(self._cameras, cv2.cvtColor(images[0], cv2.COLOR_BGR2GRAY), images[1])
        if len(rays[0]) < FEWEST_TRACKS:
            raise UnusableError("the two cameras show nothing in common")
        # Only travel along the baseline can put the right camera on the left.
        crossed = np.mean(depths(rays, self._static) < 0) > 0.8
        if crossed and lag_s * _TOP_SPEED < np.linalg.norm(self._static[:3, 3]):
            raise InputError("the left and right cameras are swapped: choose them with --left-topic and --right-topic")
        if not together:
            doubt = "the left and right cameras may be swapped" if crossed else "check the calibration and the mounts"
            return self._aim(rays, self._travelled(rays, keyframe.turn, lag_s, pipe, doubt))
        if self._miss_px(rays, self._static) > _DRIFTED_PX:
            self._rectifier = None
            self._undrift(rays)
        self._rectifier = self._rectifier or self._aim(rays, self._static)
        return self._rectifier

    def _misses_px(self, rays: tuple[np.ndarray, np.ndarray], between: np.ndarray) -> np.ndarray:
        """Per pixel of a 640-wide picture, so that the limits hold for any sensor mode."""
        left = self._cameras[0]
        return np.abs(misses(rays, between)) * left.k[0, 0] * min(640 / left.width, 1)

    def _miss_px(self, rays: tuple[np.ndarray, np.ndarray], between: np.ndarray) -> float:
        """Of the matches that are not wild. On a small pipe, most can be: they lie on its outline or behind it."""
        all_px = self._misses_px(rays, between)
        near = all_px[all_px < _WILD_PX]
        return float(np.median(near)) if len(near) >= max(FEWEST_TRACKS, len(all_px) / 6) else np.inf

    def _depth(self, rays: tuple[np.ndarray, np.ndarray], between: np.ndarray, of: np.ndarray | None = None) -> float:
        """The median depth of the matches that fit `between`, under the pose `of` if that is another."""
        fitting = self._misses_px(rays, between) < _WILD_PX
        return float(np.median(depths(rays, between if of is None else of)[fitting]))

    def _undrift(self, rays: tuple[np.ndarray, np.ndarray]) -> None:
        def model(turn: np.ndarray) -> np.ndarray:
            return pose_from(turn) @ self._calibrated

        turn, _ = fit_pose(rays, model, np.array([0.02, 0.005, 0.02]), self._cameras[0].k[0, 0])
        if self._miss_px(rays, model(turn)) > _UNSOUND_PX or np.linalg.norm(turn) > _LARGEST_DRIFT:
            raise UnusableError("the calibration no longer fits the cameras; calibrate again")
        # Matches that no turn fits clearly better are merely noisy.
        if self._miss_px(rays, model(turn)) < 0.7 * self._miss_px(rays, self._static):
            self._static, self.drift_deg = model(turn), float(np.degrees(np.linalg.norm(turn)))

    def _travelled(
        self, rays: tuple[np.ndarray, np.ndarray], turned: float | None, lag_s: float, pipe: Cylinder | None, doubt: str
    ) -> np.ndarray:
        """The trolley rolled on between the exposures: the gyro says how far it turned, the matches how far it went."""
        right_mount = self._mount @ np.linalg.inv(self._static)
        if pipe:
            axis = pipe.pose.copy()
            axis[:3, 3] /= 1000
        else:
            axis = pose_from(np.zeros(3), (self._mount[0, 3], 0, self._mount[2, 3] - 0.25))
        eye = float(self._mount[2, 3] - axis[2, 3])
        turn = turned or 0.0
        travel = abs(turn) * eye if turned is not None else min(0.02, _TOP_SPEED * lag_s)

        def model(state: np.ndarray) -> np.ndarray:
            rolled = axis @ pose_from(np.array([0, turn + state[0], 0])) @ np.linalg.inv(axis)
            slip = pose_from(np.array([state[2], 0, state[3]]), (state[1], 0, state[4]))
            return np.linalg.inv(rolled @ slip @ right_mount) @ self._mount

        gyro = 0.02 * abs(turn) + 0.004 * lag_s if turned is not None else min(0.1, _TOP_RATE * lag_s / 2)
        ahead = travel * (0.05 if pipe else 2.0) + 1e-5
        spread = np.array([gyro + 1e-5, ahead, 0.001, 0.003, travel * (0.01 if pipe else 0.1) + 1e-5])
        state, covariance = fit_pose(rays, model, spread, self._cameras[0].k[0, 0])
        between = model(state)
        if self._miss_px(rays, between) > _UNSOUND_PX or self._depth(rays, between) < 0:
            raise UnusableError(f"no motion of the trolley explains the two pictures; {doubt}")
        scales = [self._depth(rays, between, model(state + step)) for step in np.linalg.cholesky(covariance).T]
        if np.linalg.norm(np.array(scales) / self._depth(rays, between) - 1) > _LOOSEST_BASELINE:
            raise UnusableError(
                "the pictures were not taken together, and the travel between them is not known well enough"
            )
        return between

    def _aim(self, rays: tuple[np.ndarray, np.ndarray], between: np.ndarray) -> Rectifier:
        range_m = self._depth(rays, between)
        pixel_mm = 1000 * range_m / self._cameras[0].k[0, 0]
        # Pixels much finer than the unrolled cells would cost time and add nothing.
        return Rectifier.aimed(*self._cameras, between, range_m, float(np.clip(pixel_mm / (0.9 * CELL_MM), 0.15, 1)))
