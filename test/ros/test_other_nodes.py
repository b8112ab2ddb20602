"""Other people's drivers and detectors in the graph."""

import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import yaml

from laps import scenario
from weld_core.clock import stamp_now
from weld_core.detections import Detections
from weld_core.frames import FACING_THE_PIPE, Mounts
from weld_core.samples import Mount
from weld_io.bags.reader import Bag
from weld_io.conversion import messages
from weld_io.conversion.detection_messages import DETECTIONS, detections_fields
from weld_io.laps.lap_mounts import recorded_mounts
from weld_sim.lap import SimulatedLap

pytest.importorskip("rclpy", reason="ROS is not set up here: run `make test-ros`")
from probe import Probe

RIGS = Path(__file__).parents[2] / "launch" / "rigs"
START = "weld_interfaces/srv/StartJoint", "joint/start"
#: As each driver's source has them: a side's images and camera_info, its two sides, and the left optical frame.
DRIVERS = {
    "camera_ros": ("/{}/image_raw", "/{}/camera_info", ("left", "right"), "left_camera_optical_frame"),
    "depthai": ("/oak/{}/image_raw", "/oak/{}/camera_info", ("left", "right"), "oak_left_camera_optical_frame"),
    "realsense": (
        "/camera/camera/{}/image_rect_raw",
        "/camera/camera/{}/camera_info",
        ("infra1", "infra2"),
        "camera_infra1_optical_frame",
    ),
}
#: REP 103: an optical frame in its camera's body frame.
OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


@pytest.mark.parametrize("name", DRIVERS)
def test_another_drivers_pictures_are_recorded_as_a_trolleys(tmp_path, name):
    images, infos, sides, frame = DRIVERS[name]
    cameras = SimulatedLap(scenario()).pair.cameras
    absent = {"/**/imu": {"ros__parameters": {"bus": 99}}, "/**/gps": {"ros__parameters": {"port": f"{tmp_path}/tty"}}}
    (tmp_path / "rig.yaml").write_text((RIGS / f"{name}.yaml").read_text() + yaml.dump(absent))
    with Probe() as probe:

        def publish():
            header = messages.header_fields(stamp_now(), frame)
            for side, camera in zip(sides, cameras.values(), strict=True):
                probe.publish(
                    messages.CAMERA_INFO, infos.format(side), messages.camera_fields(0, camera) | {"header": header}
                )
                probe.publish(
                    messages.IMAGE, images.format(side), messages.image_fields(header, np.zeros((8, 8), np.uint8))
                )
            published.append(header)

        published, mounts = [], probe.listen(messages.TF, "tf_static", latched=True)
        probe.launch("trolley", rig=tmp_path / "rig.yaml", bags=tmp_path / "bags")
        refusal = probe.call(*START, standard="api 1104")
        if name != "camera_ros":
            probe.publish(messages.TF, "/tf_static", messages.mount_fields(0, [Mount("camera_link", frame, OPTICAL)]))
        probe.node.create_timer(0.1, publish)
        started = probe.until(lambda: (answer := probe.call(*START)).success and answer)
        published.clear()
        probe.until(lambda: len(published) > 3 and mounts)
        assert probe.call("std_srvs/srv/Trigger", "joint/stop").success
        assert "cameras" not in probe.node.get_node_names()
    assert not refusal.success
    assert "api 1104 is not one of" in refusal.message and "the left or the right camera" in refusal.message
    with closing(Bag([Path(started.message)])) as bag:
        assert {f"/stereo/{side}/{topic}" for side in cameras for topic in ("image_raw", "camera_info")} <= set(
            bag.topics
        )
        tree = Mounts()
        for mount in recorded_mounts(bag, [frame]):
            tree.add(mount)
    np.testing.assert_allclose(tree.in_base(frame)[:3, :3], FACING_THE_PIPE[:3, :3], atol=1e-6)


def test_a_detector_that_sees_nothing_cannot_get_a_sound_joint_accepted(sound_bag, tmp_path):
    with Probe() as probe:

        def answer_blindly(image):
            everywhere = Detections.of([((0, 0, image.width, image.height), 0.01, "crack")])
            header = messages.header_fields(messages.stamp_of(image), "pipe")
            probe.publish(DETECTIONS, "detections/contour", detections_fields(header, everywhere))

        probe.publish(DETECTIONS, "detections/contour", {})
        probe.listen(messages.IMAGE, "detections/views/image", answer_blindly)
        options = {"own_voters": "contour", "one_process": "true", "rviz": "false"}
        replay = probe.launch("replay", bag=sound_bag, wall=8, weld="0419", out=tmp_path, **options)
        probe.until(lambda: replay.poll() is not None)
    (record,) = (json.loads(path.read_text()) for path in tmp_path.glob("*/report.json"))
    assert (replay.returncode, record["weld"], record["coverage"], record["verdict"]) == (0, "0419", 1, "review")
    assert record["sensitivity"]["reason"] == "the contour voter saw none of them"
