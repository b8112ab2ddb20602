"""The UAV's nodes over real DDS."""

import json
import subprocess

import numpy as np
import pytest

from commands import json_lines
from flights import flight

pytest.importorskip("rclpy", reason="ROS is not set up here: run `make test-ros`")
from probe import Probe


def test_a_replayed_flight_gives_what_weld_pipes_gives(tmp_path):
    flight(207, duration_s=1.5).save(tmp_path / "flight")
    offline = json_lines("pipes", tmp_path / "flight")
    with Probe() as probe:
        markers, masks = (
            probe.listen("visualization_msgs/MarkerArray", "pipes/markers"),
            probe.listen("sensor_msgs/Image", "pipes/mask"),
        )
        command = ["weld", "launch", "flight", "rviz:=false", f"bag:={tmp_path / 'flight'}"]
        done = subprocess.run(command, env=probe.environment, capture_output=True, text=True, timeout=400, check=False)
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
