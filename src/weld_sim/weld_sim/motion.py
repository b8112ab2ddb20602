"""The trolley's path round the pipe, and what an IMU on it reads."""

import cv2
import numpy as np

from weld_core.frames import pose_from
from weld_sim.scenario import Scenario

FIRST_FRAME_S = 0.1
REST_S = 0.6
RAMP_S = 0.5
GRAVITY = 9.80665


class Motion:
    """The pipe's frame has y along the axis and z through the top."""

    def __init__(self, scenario: Scenario) -> None:
        self._joint, self._drive = joint, drive = scenario.joint, scenario.drive
        self._rng = rng = np.random.default_rng([joint.seed, 3])
        moving = abs(drive.lap_deg) / 360 * np.pi * joint.diameter_mm / drive.speed_mm_s + RAMP_S + drive.stall_s
        moving += 2 * drive.reverse_s
        self.duration_s = moving + REST_S + 0.2
        self._times = times = np.arange(-0.1, self.duration_s + 1.2, 0.002)
        speed = (np.minimum(times - REST_S, REST_S + moving - times) / RAMP_S).clip(0, 1)
        speed *= 1 + 0.08 * np.sin(times * rng.uniform(1, 3) + rng.uniform(0, 7))
        if drive.stall_s:
            speed *= ((np.abs(times - REST_S - moving / 2) - drive.stall_s / 2) / 0.2).clip(0, 1)
        if drive.reverse_s:
            speed *= ((np.abs(times - REST_S - moving / 3) - drive.reverse_s / 2) / 0.2).clip(-1, 1)
        if drive.stop_and_go:
            hop = ((times - FIRST_FRAME_S) % (1 / drive.fps) - drive.lag_s) / (1 / drive.fps - drive.lag_s)
            speed *= np.sin(np.pi * ((hop - 0.05) / 0.9).clip(0, 1))
        self._angles = np.radians(drive.start_deg + drive.lap_deg * np.cumsum(speed) / speed.sum())
        self._shaking = np.abs(speed)
        self._waves = rng.uniform(0.7, 5, 5), rng.uniform(0, 7, 5)
        self.imu_mount = pose_from(np.array(scenario.rig.imu_turn), (0, 0, 30))
        self._gyro_bias = rng.uniform(-1, 1, 3) * np.radians(drive.gyro_bias_dps)
        self._accel_bias = rng.normal(0, 0.05, 3)

    def angle(self, time_s: float) -> float:
        return float(np.interp(time_s, self._times, self._angles))

    def base(self, time_s: float) -> np.ndarray:
        """The pose of base_link, in millimetres."""
        angle = self.angle(time_s)
        sway = np.sin(angle * self._waves[0] + self._waves[1]) * self._drive.wobble
        radius = self._joint.diameter_mm / 2 * (1 + self._joint.ovality * np.cos(2 * angle))
        return pose_from(np.array([0, angle, 0])) @ pose_from(sway[:3] * 0.004, (0, sway[3], radius + sway[4] * 0.3))

    def imu(self, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Angular velocity and acceleration in the IMU's frame."""
        before, after = ((self.base(time_s + dt) @ self.imu_mount)[:3, :3] for dt in (-0.005, 0.005))
        gyro = cv2.Rodrigues(before.T @ after)[0].ravel() / 0.01
        slope = np.radians(self._drive.slope_deg)
        accel = (before + after).T / 2 @ np.array([0, np.sin(slope), np.cos(slope)]) * GRAVITY
        shake = 0.04 + 0.35 * np.interp(time_s, self._times, self._shaking)
        return (
            gyro + self._gyro_bias + self._rng.normal(0, 0.002, 3),
            accel + self._accel_bias + self._rng.normal(0, shake, 3),
        )
