"""The UAV's nodes over real DDS."""

import json
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

from commands import json_lines
from flights import flight
from weld_io.bags.reader import Bag
from weld_io.calibration_files import write_camera
from weld_io.inputs import find_inputs

pytest.importorskip("rclpy", reason="ROS is not set up here: run `make test-ros`")
from probe import Probe


@pytest.mark.real_time
def test_a_replayed_flight_gives_what_weld_pipes_gives(tmp_path):
    flight(207, duration_s=4).save(tmp_path / "flight")
    offline = json_lines("pipes", tmp_path / "flight")
    with Probe() as probe:
        markers, masks = (
            probe.listen("visualization_msgs/MarkerArray", "pipes/markers"),
            probe.listen("sensor_msgs/Image", "pipes/mask"),
        )
        done = probe.command("weld", "launch", "flight", "rviz:=false", f"bag:={tmp_path / 'flight'}")
        assert done.returncode == 0, done.stderr
        probe.until(lambda: markers and masks)
    replayed = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["stamp_ns"], len(line["pipes"])) for line in replayed] == [
        (line["stamp_ns"], len(line["pipes"])) for line in offline
    ]
    for name in ("point", "axis", "radius", "id"):
        ours, theirs = ([pipe[name] for line in lines for pipe in line["pipes"]] for lines in (replayed, offline))
        np.testing.assert_allclose(ours, theirs, atol=1e-3)
    assert markers[-1].markers[1].scale.x == pytest.approx(2 * offline[-1]["pipes"][0]["radius"], rel=0.02)
    assert masks[0].encoding == "mono8" and set(masks[0].data) == {0, 255}


def test_a_drone_with_no_lidar_places_pipes_and_records(tmp_path):
    site = flight(213, pipes=1)
    writer = cv2.VideoWriter(str(tmp_path / "view.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (320, 240))
    for frame in [site.picture(0.5)[0]] * 150:
        writer.write(frame)
    writer.release()
    write_camera(tmp_path / "left.yaml", site.camera)
    rig = yaml.safe_load((Path(__file__).parents[2] / "launch/rigs/uav.yaml").read_text())
    camera = {"left": str(tmp_path / "view.avi"), "calibration": str(tmp_path), "width": 320, "height": 240, "fps": 5.0}
    rig["/**/cameras"]["ros__parameters"] |= camera
    rig["/**/gps"] = {"ros__parameters": {"port": str(tmp_path / "tty")}}
    rig["/**/imu"] = {"ros__parameters": {"bus": 250}}
    (tmp_path / "rig.yaml").write_text(yaml.safe_dump(rig))
    true = max(site.scan(0.5)[2], key=lambda pipe: pipe["returns"])
    with Probe() as probe:
        placed = probe.listen("weld_interfaces/Pipes", "pipes/camera")
        options = {"lidar": "none", "radius": true["radius"], "rviz": "false", "bags": tmp_path / "bags"}
        probe.launch("uav", rig=tmp_path / "rig.yaml", **options)
        probe.until(lambda: probe.said["flight_recorder"] and len(placed) > 10)
    axis = placed[-1].pipes[0].axis
    assert abs(site.camera_mount[:3, :3] @ [axis.x, axis.y, axis.z] @ true["axis"]) > 0.9
    (bag,) = find_inputs([tmp_path / "bags"], tmp_path / "out")
    with closing(Bag(bag.paths)) as recorded:
        assert {"/camera/image_raw/compressed", "/camera/camera_info", "/tf_static"} <= set(recorded.topics)
