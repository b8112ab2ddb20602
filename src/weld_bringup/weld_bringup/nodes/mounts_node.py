"""Publishes where the rig's sensors sit, from its parameter file."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from rclpy.parameter import Parameter

from weld_bringup.launch.rig_file import FRAMES, rig_mounts
from weld_core.clock import stamp_now
from weld_core.pipe_settings import Vehicle
from weld_io.conversion import messages
from weld_ros.base_node import WeldNode


def describe_trolley(node: WeldNode) -> None:
    """Publish the reference trolley's URDF, for viewers to draw at `base_link`."""
    urdf = Path(get_package_share_directory("weld_bringup"), "rviz", "trolley.urdf").read_text()
    node.outlet(messages.TEXT, "trolley/robot_description", 1, latched=True).send({"data": urdf})


class MountsNode(WeldNode):
    def __init__(self) -> None:
        super().__init__("mounts")
        vehicle = self.settings(Vehicle).vehicle
        needed, optional = FRAMES[vehicle]
        given = {frame: self.declare_parameter(frame, Parameter.Type.DOUBLE_ARRAY).value for frame in needed + optional}
        fields = messages.mount_fields(stamp_now(), rig_mounts(vehicle, given))
        self.outlet(messages.TF, "tf_static", 1, latched=True).send(fields)
        if vehicle == "trolley":
            describe_trolley(self)
