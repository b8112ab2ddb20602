"""The whole graph over real DDS. `make test-ros` runs these."""

import json
from pathlib import Path

import numpy as np
import pytest

from commands import json_lines
from laps import apart, kinds, scenario
from weld_sim.lap import SimulatedLap

pytest.importorskip("rclpy", reason="ROS is not set up here: run `make test-ros`")
from probe import Probe, child_named

from weld_bringup.nodes.client_node import mermaid

ROOT = Path(__file__).parents[2]
RESULT = "weld_interfaces/JointResult", "joint/result"


def replay(bag, out, wall=8):
    with Probe() as probe:
        return probe.command("make", "-s", "-C", ROOT, "replay", f"BAG={bag}", f"OUT={out}", f"WALL={wall}")


def assert_alike(first, second):
    assert (first["verdict"], kinds(first)) == (second["verdict"], kinds(second))
    assert all(
        apart(a["angle_deg"], b["angle_deg"]) < 0.5 for a, b in zip(first["findings"], second["findings"], strict=True)
    )


@pytest.mark.parametrize("name", ["simulated", "trolley", "trolley-multiplexed", "trolley-sound"])
def test_replay_writes_what_inspect_writes(request, tmp_path, name):
    bag = (
        request.getfixturevalue("flawed_bag")
        if name == "simulated"
        else request.getfixturevalue("data") / "recordings" / name
    )
    (offline,) = json_lines("inspect", bag, "--wall", 8, "--out", tmp_path / "offline")
    done = replay(bag, tmp_path / "a b")
    assert done.returncode == 0, done.stderr
    assert "WARN" not in done.stderr
    replayed = json.loads((tmp_path / "a b" / offline["id"] / "report.json").read_text())
    assert_alike(replayed, offline)
    for key in ("input", "models", "coverage", "sensitivity", "unseen", "notes", "calibration"):
        assert replayed[key] == offline[key], key
    for first, second in zip(replayed["findings"], offline["findings"], strict=True):
        assert first["scores"] == pytest.approx(second["scores"], abs=0.02)
        assert all(first[size] == pytest.approx(second[size], abs=0.05) for size in second["uncertainty"])
    files = [{path.relative_to(out) for path in out.rglob("*")} for out in (tmp_path / "offline", tmp_path / "a b")]
    assert files[0] == files[1]


@pytest.mark.parametrize(("bag", "wall", "message"), [("absent.mcap", 8, "no such file"), (None, 70, "impossible")])
def test_a_replay_that_cannot_be_done_says_why_and_ends(flawed_bag, tmp_path, bag, wall, message):
    done = replay(bag or flawed_bag, tmp_path / "out", wall)
    assert done.returncode != 0
    assert message in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.real_time
@pytest.mark.parametrize(("reliable", "one_process"), [("true", "true"), ("false", "false")])
def test_live_laps_in_a_namespace(flawed_bag, tmp_path, reliable, one_process):
    with Probe("rig1") as probe:
        results, markers = probe.listen(*RESULT), probe.listen("visualization_msgs/MarkerArray", "lap/markers")
        rings, transforms = (
            probe.listen("sensor_msgs/PointCloud2", "lap/ring"),
            probe.listen("tf2_msgs/TFMessage", "tf"),
        )
        pictures = probe.listen("sensor_msgs/Image", "detections/photo/image")
        defects = probe.listen("weld_interfaces/Defects", "lap/defects")
        options = {"out": tmp_path / "out", "bags": tmp_path / "bags", "reliable": reliable, "one_process": one_process}
        probe.launch("simulator", bag=flawed_bag, laps=2, namespace="rig1", rviz="false", **options)
        probe.until(lambda: len(results) == 2)
        assert mermaid(probe.node) in (ROOT / "docs" / "graph.md").read_text()
    assert [(each.weld, each.verdict, each.coverage) for each in results] == [
        ("SIM-1", "reject", 1),
        ("SIM-2", "reject", 1),
    ]
    assert [each.kind for each in results[1].defects] == ["crack", "porosity", "undercut"]
    assert np.degrees([each.angle for each in results[1].defects]) == pytest.approx([100, 200, 300], abs=1.5)
    undercut = results[1].defects[2]
    (depth,) = (each for each in undercut.sizes if each.name == "depth")
    broken = next(each for each in undercut.limits if each.outcome == "beyond")
    assert (depth.value, depth.unit) == (pytest.approx(0.00075, abs=0.00015), "m")
    assert 0 < broken.limit < broken.measured.value - depth.uncertainty < depth.value
    place = undercut.pose.position
    assert [place.x, place.y, place.z] == pytest.approx([-0.0495, undercut.axial, 0.0286], abs=0.002)
    during = [[each.kind for each in lap.defects] for lap in defects if lap.provisional]
    assert ["crack"] in during and any(len(kinds) == 3 for kinds in during)

    labels = [{each.text.split()[0] for each in message.markers if each.text} for message in markers]
    assert {"DRIVING", "crack", "porosity", "undercut"} in labels
    assert {"DRIVING"} in labels[labels.index({"REJECT", "crack", "porosity", "undercut"}) :]
    assert all(message.markers[0].action == 3 for message in markers)
    ring = np.frombuffer(rings[-1].data, np.float32).reshape(-1, 4)
    assert np.median(np.hypot(ring[:, 0], ring[:, 2])) == pytest.approx(0.05715, abs=0.001)
    base = transforms[-1].transforms[0]
    assert (base.header.frame_id, base.child_frame_id) == ("pipe", "base_link")
    assert np.hypot(base.transform.translation.x, base.transform.translation.z) == pytest.approx(0.05715, abs=0.001)
    assert any((np.frombuffer(each.data, np.uint8).reshape(-1, 3) == (0, 220, 255)).all(1).any() for each in pictures)

    recorded = json_lines("inspect", tmp_path / "bags", "--out", tmp_path / "offline")
    for offline, result in zip(recorded, results, strict=True):
        live = json.loads(Path(result.report).with_suffix(".json").read_text())
        assert_alike(live, offline)
        assert (offline["weld"], offline["pipe"]["wall_mm"]) == (result.weld, 8)
        assert (live["recorded"]["clock"], offline["recorded"]["verified"]) == ("workstation", False)


@pytest.mark.real_time
def test_a_detector_that_dies_mid_lap_forbids_accept_and_comes_back(sound_bag, tmp_path):
    with Probe() as probe:
        results, rings = probe.listen(*RESULT), probe.listen("sensor_msgs/PointCloud2", "lap/ring")
        launch = probe.launch("simulator", bag=sound_bag, laps=2, rviz="false", out=tmp_path, bags=tmp_path / "bags")
        probe.until(lambda: len(rings) >= 4)
        child_named(launch, "contour").kill()
        probe.until(lambda: len(results) == 2)
    assert {each.weld: each.verdict for each in results} == {"SIM-1": "incomplete", "SIM-2": "accept"}
    assert probe.has_said("voting", "the contour voter is down")


@pytest.mark.real_time
def test_an_imu_that_stops_is_named_and_the_verdict_is_still_right(tmp_path, monkeypatch):
    lap = SimulatedLap(scenario(fps=4))
    entries = lap._entries
    monkeypatch.setattr(
        lap,
        "_entries",
        lambda kind: (each for each in entries(kind) if "imu" not in each[1] or each[0] < lap.start_ns + 3e9),
    )
    lap.save(tmp_path / "lap")
    with Probe() as probe:
        results = probe.listen(*RESULT)
        angles = probe.listen("weld_interfaces/LapAngle", "lap/angle")
        options = {"rviz": "false", "one_process": "true", "out": tmp_path / "out", "bags": tmp_path / "bags"}
        probe.launch("simulator", bag=tmp_path / "lap", **options)
        probe.until(lambda: len(angles) > 200)
        probe.said.clear()
        probe.until(lambda: results)
    assert results[0].verdict == "accept"
    assert probe.has_said("angle", "/imu/data_raw is silent")
