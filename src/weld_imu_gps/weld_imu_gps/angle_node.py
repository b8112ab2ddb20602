"""Publishes the trolley's angle round the pipe."""

from typing import Any

from weld_core.joints import JointState
from weld_imu_gps.lap_angle import LapAngle
from weld_io.conversion import messages
from weld_ros.base_node import IMU_DEPTH, WeldNode


class AngleNode(WeldNode):
    def __init__(self) -> None:
        super().__init__("angle")
        self._tracker = LapAngle()
        self._angles = self.outlet(messages.ANGLE, "lap/angle", IMU_DEPTH)
        self.inlet(messages.TF, "tf_static", self._on_mounts, 100, latched=True)
        imu = self.inlet(messages.IMU, "imu/data_raw", self._on_imu, IMU_DEPTH)
        self.follow_joints(self._on_joint)
        self.every(0.5, lambda: self.silent("IMU", imu.silence()))

    def _on_mounts(self, message: Any) -> None:
        for mount in messages.mounts_of(message):
            self._tracker.add(mount)

    def _on_joint(self, joint: JointState) -> None:
        if joint.last_ns is None:
            self._tracker.restart()

    def _on_imu(self, message: Any) -> None:
        imu = messages.imu_of(message)
        self.trouble(
            "mount", "" if self._tracker.knows(imu.frame_id) else f"tf_static has no mount for {imu.frame_id!r}"
        )
        if angle := self._tracker.add(imu):
            self._angles.send(messages.angle_fields(angle))
