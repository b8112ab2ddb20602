"""The crew's page beside the ROS graph."""

import subprocess

import pytest

from crews import Crew, sound_bag
from weld_io.conversion import messages

pytest.importorskip("rclpy", reason="ROS is not set up here: run `make test-ros`")
from ament_index_python import get_package_prefix
from probe import Probe

from weld_bringup.crew.playback import RecordedLap
from weld_core.clock import stamp_now


@pytest.mark.real_time
def test_a_joint_is_started_by_ros_and_stopped_on_the_page(tmp_path):
    recording = RecordedLap(sound_bag("short"))
    with Probe() as probe:

        def publish(sample, stamp_ns):
            for message in recording.messages_of(sample, stamp_ns):
                probe.publish(message.msgtype, message.topic, message.cdr)

        def pictures_arrive():
            for frame in recording.first_frames.values():
                publish(frame, stamp_now())
            return crew.request("picture.jpg")[0] == 200 and crew.status()["checks"]

        states = probe.listen("weld_interfaces/JointState", "joint/state", latched=True)
        node = f"{get_package_prefix('weld_bringup')}/lib/weld_bringup/crew"
        command = [node, "--ros-args", "-p", f"page:={tmp_path}", "-p", "port:=0", "-p", "rig:=side_by_side"]
        process = probe.enter_context(
            subprocess.Popen(command, env=probe.environment, stdout=subprocess.PIPE, text=True)
        )
        probe.callback(process.terminate)
        crew = Crew(process)
        probe.publish(messages.TF, "tf_static", messages.mount_fields(0, recording.mounts))
        probe.until(pictures_arrive)

        assert probe.call("weld_interfaces/srv/StartJoint", "joint/start", weld="W-9", wall_mm=8.0).success
        assert (crew.status()["phase"], crew.status()["weld"]["number"]) == ("driving", "W-9")
        samples = list(recording.stamped())
        shift_ns = stamp_now() - samples[0].stamp_ns
        for sample in samples:
            probe.until(lambda: stamp_now() >= sample.stamp_ns + shift_ns)  # noqa: B023
            publish(sample, sample.stamp_ns + shift_ns)
        crew.until(lambda status: status["guidance"]["percent_seen"] > 50)
        assert crew.do("stop") is None
        outcome = crew.verdict()["outcome"]
        probe.until(lambda: len(states) == 2)
    assert (outcome["verdict"], outcome["next_action"]) == ("incomplete", "finish")
    assert len(list(tmp_path.glob("bags/*_W-9/metadata.yaml"))) == 1
