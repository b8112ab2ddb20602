"""The examples, the action and the commands that start a joint, against one idle simulator."""

import json
import re
import sys
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="ROS is not set up here: run `make test-ros`")
from action_msgs.msg import GoalStatus
from probe import Probe
from rclpy.action import ActionClient

from weld_ros.values import interface

pytestmark = pytest.mark.real_time
EXAMPLES = Path(__file__).parents[2] / "examples"
INSPECT = interface("weld_interfaces/action/InspectJoint")


@pytest.fixture(scope="module")
def probe(flawed_bag, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    with Probe() as probe:
        options = {"laps": 0, "one_process": "true", "own_voters": "contour", "rviz": "false"}
        probe.launch("simulator", bag=flawed_bag, out=folder / "out", bags=folder / "bags", **options)
        probe.start(sys.executable, EXAMPLES / "own_detector.py")
        probe.client = ActionClient(probe.node, INSPECT, "joint/inspect")
        probe.callback(probe.client.destroy)
        probe.until(lambda: {"angle", "recorder", "simulator"} <= probe.said.keys() and probe.client.server_is_ready())
        probe.until(lambda: all(said[-1] == "OK" for said in probe.said.values()))
        yield probe


def answer_to(probe, future):
    probe.until(future.done)
    return future.result()


def test_the_doctor_finds_nothing_wrong_with_an_idle_simulator(probe):
    doctor = probe.command("weld", "doctor")
    assert (doctor.returncode, "ok    left camera" in doctor.stdout) == (0, True), doctor.stdout


def test_the_three_examples_inspect_a_joint(probe, tmp_path):
    assert len((EXAMPLES / "own_detector.py").read_text().splitlines()) < 50
    printed = tmp_path / "defects.txt"
    with printed.open("w") as file:
        probe.start(sys.executable, EXAMPLES / "live_defects.py", stdout=file)
    probe.until(lambda: probe.node.count_subscribers("/lap/defects"))
    client = probe.command(sys.executable, EXAMPLES / "inspect_action.py", "0419", 8)
    assert client.returncode == 0, client.stderr
    *progress, verdict = client.stdout.splitlines()
    shares = [int(line.partition("%")[0]) for line in progress]
    assert shares[0] < 30 and shares[-1] == 100 and len(set(shares)) > 10
    assert verdict.startswith("0419: reject, 3 flaws")
    record = json.loads(Path(verdict.split(", ")[-1]).with_suffix(".json").read_text())
    assert (record["models"]["contour"], record["sensitivity"]["reason"]) == ("unnamed node", "")
    assert "contour" in next(each for each in record["findings"] if each["kind"] == "crack")["votes"]

    probe.until(lambda: "final: undercut" in printed.read_text())
    assert re.search(r"so far: crack at (99|10[01])°, \w+; length 1\d\.\d ± ", printed.read_text())


def test_a_goal_that_cannot_succeed_is_refused_with_the_reason(probe):
    goal = answer_to(probe, probe.client.send_goal_async(INSPECT.Goal(weld="W-2", standard="api 1104")))
    answer = answer_to(probe, goal.get_result_async())
    assert (answer.status, answer.result.bag) == (GoalStatus.STATUS_ABORTED, "")
    assert "api 1104 is not one of" in answer.result.result.error


def test_a_cancelled_goal_closes_its_joint_and_the_lap_is_incomplete(probe):
    results, feedback = probe.listen("weld_interfaces/JointResult", "joint/result"), []
    states = probe.listen("weld_interfaces/JointState", "joint/state")
    goal = answer_to(
        probe, probe.client.send_goal_async(INSPECT.Goal(weld="W-3", line="A", wall_mm=8.0), feedback.append)
    )
    probe.until(lambda: feedback)
    goal.cancel_goal_async()
    answer = answer_to(probe, goal.get_result_async())
    assert answer.status == GoalStatus.STATUS_CANCELED
    assert Path(answer.result.bag, "metadata.yaml").is_file()
    (result,) = probe.until(lambda: results)
    assert (result.weld, result.line, result.joint_key) == ("W-3", "A", answer.result.result.joint_key)
    assert [(each.open, each.job.weld) for each in states] == [(True, "W-3"), (False, "W-3")]
    assert result.verdict != "accept" and result.coverage < 0.9
    assert "did not see" in result.unseen[0].reason
