"""The simulated stereo pair: its calibration, its mounts and the pictures that it takes."""

import cv2
import numpy as np

from weld_core.frames import pose_from
from weld_core.samples import Camera
from weld_sim.fittings import COVERS, outline
from weld_sim.raycast import cast
from weld_sim.scenario import Scenario
from weld_sim.steel.bead import CELL_MM
from weld_sim.steel.skin import Skin

#: Looking at the pipe from above, with the image's right towards -y and its top towards +x.
_LOOKING_DOWN = np.array([[0.0, -1, 0, 0], [-1, 0, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1]])


class StereoPair:
    """`mounts` are in base_link, in millimetres."""

    def __init__(self, scenario: Scenario, skin: Skin) -> None:
        self._scenario, rig = scenario, scenario.rig
        self._rng = rng = np.random.default_rng([scenario.joint.seed, 2])
        head = pose_from(np.radians([0, rig.pitch_deg, 0]), (0, rig.offset_mm, rig.standoff_mm))
        head = head @ _LOOKING_DOWN @ pose_from(np.radians([0, 0, rig.roll_deg]))
        self.mounts = {
            side: head @ pose_from(rng.normal(0, 0.004, 3), (sign * rig.baseline_mm / 2, 0, 0))
            for side, sign in (("left", -1), ("right", 1))
        }
        self.cameras = self._calibrate()
        self.mounts["right"] = self.mounts["right"] @ pose_from(np.radians(rig.drift_deg))
        grid = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in rig.size))).reshape(-1, 1, 2)
        self._rays = {
            side: cv2.undistortPoints(grid, camera.k, camera.d).reshape(*rig.size[::-1], 2)
            for side, camera in self.cameras.items()
        }
        count = rng.integers(1, 4)
        self._lamps = np.c_[rng.normal(0, 0.3, (count, 2)), rng.uniform(0.7, 1.1, count)] * rig.standoff_mm
        self._power = np.full(count, rig.standoff_mm**2 / count)
        self._ambient, self._shine = rng.uniform(0.1, 0.8), rng.uniform(8, 50)
        self._gamma = rng.uniform(1.4, 2.2)
        self._gains = {side: rng.uniform(0.94, 1.06) for side in self.mounts}
        self._grain = rng.standard_normal((rig.size[1] + 64, rig.size[0] + 64, 3), np.float32)
        self._metered: float | None = None
        # One ray a pixel is enough once the surface is blurred to a pixel's footprint.
        footprint = 0.33 * rig.standoff_mm / rig.focal_px / CELL_MM
        maps = skin.layers
        slopes = np.gradient(maps.height, CELL_MM)
        layers = cv2.merge([maps.height, *slopes, *cv2.split(maps.paint), 1 - maps.kept, maps.gloss])
        self._band = cv2.GaussianBlur(layers, (0, 0), footprint, dst=layers)
        self._band[..., 0] = maps.height
        joint = scenario.joint
        covered = {each.side for each in joint.fittings if each.kind in COVERS}
        self._fittings = outline(joint.fittings, joint.cap_width_mm, joint.diameter_mm), (-1 in covered, 1 in covered)
        self._steel = cv2.GaussianBlur(skin.steel, (0, 0), footprint)

    def _calibrate(self) -> dict[str, Camera]:
        rng, rig = self._rng, self._scenario.rig
        lenses = []
        for _ in self.mounts:
            focal, centre = rig.focal_px * rng.uniform(0.995, 1.005), np.array(rig.size) / 2 + rng.normal(0, 3, 2)
            k = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]])
            lenses.append((k, np.array([0.08, -0.1, 0, 0, 0]) + rng.normal(0, [0.02, 0.02, 5e-4, 5e-4, 0])))
        between = np.linalg.inv(self.mounts["right"]) @ self.mounts["left"]
        r1, r2, p1, p2 = cv2.stereoRectify(
            *lenses[0], *lenses[1], rig.size, between[:3, :3], between[:3, 3:] / 1000, alpha=0
        )[:4]
        return {
            side: Camera(side, f"{side}_camera_optical_frame", *rig.size, "plumb_bob", d, k, r, p)
            for side, (k, d), r, p in zip(self.mounts, lenses, (r1, r2), (p1, p2), strict=True)
        }

    def shoot(self, side: str, base: np.ndarray, rolling: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """The BGR picture and true depth in millimetres, with base_link at the pose `base` in the pipe's frame."""
        joint, rig = self._scenario.joint, self._scenario.rig
        lamps = np.c_[self._lamps @ base[:3, :3].T + base[:3, 3], self._power]
        radius = joint.diameter_mm / 2
        surface = (radius, joint.ovality * radius, *self._fittings, self._band, CELL_MM, self._steel)
        light = (lamps, self._ambient, self._shine)
        image, depth = cast(self._rays[side], base @ self.mounts[side], *surface, *light, rolling)
        if self._metered is None:  # Exposure is locked at the first frame.
            self._metered = float(np.percentile(image[::4, ::4, 1][np.isfinite(depth[::4, ::4])], 98))
        image = cv2.GaussianBlur(image, (0, 0), rig.defocus_px)
        if rig.motion_blur_px > 1:
            reach = int(rig.motion_blur_px / 2 + 1)
            smear = (rig.motion_blur_px / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1))).clip(0, 1)
            along_rows = abs(np.cos(np.radians(rig.roll_deg))) > 0.7
            image = cv2.filter2D(image, -1, (smear / smear.sum()).reshape((-1, 1) if along_rows else (1, -1)))
        exposure = 0.55 * rig.exposure * self._gains[side] / self._metered
        image = cv2.pow(cv2.max(image * exposure, 1e-6), 1 / self._gamma)
        top, left = self._rng.integers(64, size=2)
        grain = self._grain[top : top + rig.size[1], left : left + rig.size[0]]
        return cv2.addWeighted(image, 255, grain, rig.noise, 0, dtype=cv2.CV_8U), depth
