"""The reference trolley's CAD. Each check is also shown to fail on a trolley that deserves it."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

pytest.importorskip("build123d", reason='the CAD needs pip install ".[cad]"')
from build123d import import_step

from hardware.cad import checks
from hardware.cad.__main__ import export
from hardware.cad.assembly import components
from hardware.cad.dimensions import LARGEST_PIPE, SMALLEST_PIPE, Trolley
from hardware.cad.robot_files import rig_yaml, urdf
from weld_bringup.launch.rig_file import read_rig, rig_mounts
from weld_io.conversion.scans import taped_mount

REFERENCE_RIG = Path(__file__).parents[1] / "launch" / "rigs" / "pair.yaml"
TROLLEY = Trolley()
DIAMETERS = (SMALLEST_PIPE, 168.3, 406.4, LARGEST_PIPE)


@pytest.fixture(scope="module")
def parts():
    return components(TROLLEY)


def test_no_part_is_in_another_and_each_made_part_is_one_piece(parts):
    assert checks.clashes(parts) == []
    assert all(part.solid.is_valid and len(part.solid.solids()) == 1 for part in parts if part.made)


@pytest.mark.parametrize("diameter", DIAMETERS)
def test_only_the_wheels_touch_the_pipe_and_nothing_hides_the_band(parts, diameter):
    assert checks.in_the_pipe(TROLLEY, parts, diameter) == []
    assert checks.in_the_way(TROLLEY, parts, diameter) == []
    disc = next(part for part in parts if part.name == "pole_disc")
    assert disc.solid.distance_to(checks.welded_pipe(TROLLEY, diameter)) == pytest.approx(0, abs=0.01)


def test_on_every_pipe_the_band_is_in_both_views_and_in_focus_and_the_magnets_hold(parts):
    for diameter in np.geomspace(SMALLEST_PIPE, LARGEST_PIPE, 12):
        sight, hold = checks.sight(TROLLEY, diameter), checks.hold(TROLLEY, parts, diameter)
        assert sight.reach < 0.95
        assert sight.nearest > TROLLEY.camera.nearest_focus
        assert sight.blur < sight.pixel < 0.3
        assert min(hold.upside_down, hold.sideways) >= 3


def test_the_checks_catch_a_bad_trolley(parts):
    bad = replace(TROLLEY, shade_bottom=5.0, shade_width=60.0, baseline=20.0)
    bad_parts = components(bad)
    assert checks.in_the_pipe(bad, bad_parts, SMALLEST_PIPE) == ["shade"]
    assert "shade" in checks.in_the_way(bad, bad_parts, LARGEST_PIPE)
    assert checks.clashes([part for part in bad_parts if part.name == "camera"]) == [("camera", "camera")]
    assert checks.sight(replace(TROLLEY, baseline=60.0), SMALLEST_PIPE).reach > 1
    assert checks.sight(replace(TROLLEY, focus=200.0), LARGEST_PIPE).blur > 0.3
    weak = replace(TROLLEY, wheel=replace(TROLLEY.wheel, rated_pull_n=25.0))
    assert checks.hold(weak, parts, SMALLEST_PIPE).upside_down < 3


def test_the_rig_file_and_the_urdf_give_the_same_mounts():
    assert REFERENCE_RIG.read_text() == rig_yaml(TROLLEY)
    assert (REFERENCE_RIG.parents[2] / "rviz/trolley.urdf").read_text() == urdf(TROLLEY)
    joints = {each.find("child").get("link"): each for each in ElementTree.fromstring(urdf(TROLLEY)).iter("joint")}
    mounts = rig_mounts("trolley", read_rig(REFERENCE_RIG).mounts)
    assert joints.keys() == {mount.child for mount in mounts}
    for mount in mounts:
        xyz, rpy = (np.array(joints[mount.child].find("origin").get(name).split(), float) for name in ("xyz", "rpy"))
        np.testing.assert_allclose(taped_mount("", [*xyz * 1000, *np.degrees(rpy)]).pose, mount.pose, atol=1e-5)


def test_step_and_stl_files_hold_the_parts(parts, tmp_path):
    bracket = next(part for part in parts if part.name == "camera_bracket")
    export(TROLLEY, [bracket], tmp_path)
    assert import_step(tmp_path / "camera_bracket.step").volume == pytest.approx(bracket.solid.volume)
    triangles = np.fromfile(tmp_path / "trolley.stl", [("n", "<f4", 3), ("v", "<f4", (3, 3)), ("", "<u2")], offset=84)
    assert np.linalg.det(triangles["v"].astype(float)).sum() / 6 == pytest.approx(bracket.solid.volume, rel=0.01)
