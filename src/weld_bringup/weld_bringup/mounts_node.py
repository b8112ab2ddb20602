"""Publishes where the rig's sensors sit, from its parameter file."""

import numpy as np
from rclpy.parameter import Parameter

from weld_core import messages
from weld_core.base_node import WeldNode
from weld_core.clock import stamp_now
from weld_core.errors import InputError
from weld_core.frames import BASE, pose_from
from weld_core.samples import Mount

_NEEDED = ("left_camera_optical_frame", "imu_link")
_OPTIONAL = ("right_camera_optical_frame", "gps_link")


class MountsNode(WeldNode):
    def __init__(self) -> None:
        super().__init__("mounts")
        mounts = []
        for frame in _NEEDED + _OPTIONAL:
            values = self.declare_parameter(frame, Parameter.Type.DOUBLE_ARRAY).value
            if values is None and frame in _OPTIONAL:
                continue
            if values is None or len(values) != 6:
                raise InputError(f"the rig's file must give {frame} as x, y, z in mm and roll, pitch, yaw in degrees")
            roll, pitch, yaw = (pose_from(turn) for turn in np.diag(np.radians(values[3:])))
            mounts.append(Mount(BASE, frame, pose_from(np.zeros(3), np.array(values[:3]) / 1000) @ yaw @ pitch @ roll))
        self.outlet(messages.TF, "tf_static", 1, latched=True).send(messages.mount_fields(stamp_now(), mounts))
