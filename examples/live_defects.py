"""Print each flaw while the trolley drives, and all of a lap's once it is judged: live_defects.py"""

import math
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from weld_interfaces.msg import Defects

shown = set()


def on_defects(lap: Defects) -> None:
    for defect in lap.defects:
        degrees = math.degrees(defect.angle)
        key = lap.joint_key, lap.provisional, defect.kind, defect.status, round(degrees / 10)
        if key not in shown:
            shown.add(key)
            sizes = [size for size in defect.sizes if size.unit == "m"]
            text = ", ".join(
                f"{size.name} {size.value * 1000:.1f} ± {size.uncertainty * 1000:.1f} mm" for size in sizes
            )
            when = "so far" if lap.provisional else "final"
            print(f"{when}: {defect.kind} at {degrees:.0f}°, {defect.status}; {text}", flush=True)


rclpy.init()
node = rclpy.create_node("live_defects")
node.create_subscription(Defects, "lap/defects", on_defects, 10)
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
