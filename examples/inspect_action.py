"""Open a joint, follow its lap and print its result: inspect_action.py WELD WALL_MM"""

import math
import sys

import rclpy
from rclpy.action import ActionClient
from weld_interfaces.action import InspectJoint


def on_feedback(message) -> None:
    progress = message.feedback.progress
    print(f"{progress.covered:.0%} covered {progress.hindrance}", flush=True)


def wait_for(future):
    rclpy.spin_until_future_complete(node, future)
    return future.result()


rclpy.init()
node = rclpy.create_node("inspect_action")
client = ActionClient(node, InspectJoint, "joint/inspect")
if not client.wait_for_server(30):
    sys.exit("no trolley is running")
goal = wait_for(client.send_goal_async(InspectJoint.Goal(weld=sys.argv[1], wall_mm=float(sys.argv[2])), on_feedback))
result = wait_for(goal.get_result_async()).result.result  # goal.cancel_goal_async() would close the joint early.
if result.error:
    sys.exit(result.error)
print(f"{result.weld}: {result.verdict}, {len(result.defects)} flaws, {result.report}")
for arc in result.unseen:
    print(f"unseen from {math.degrees(arc.start):.0f}° to {math.degrees(arc.end):.0f}°: {arc.reason}")
