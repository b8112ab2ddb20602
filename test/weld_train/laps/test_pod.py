import json
import shutil

import cv2
import numpy as np
import pytest
from scipy.special import expit, logit

from commands import json_lines, refusal
from laps import seam_photo
from weld_sim.fittings import FITTINGS
from weld_sim.scenario import SITE_KINDS
from weld_train.laps.pod import a90
from weld_train.laps.trials import site_joint


def test_the_bound_holds_the_true_size_about_95_times_in_100():
    rng, held, estimates = np.random.default_rng(0), 0, []
    for _ in range(200):
        sizes = np.exp(rng.uniform(np.log(0.2), np.log(4), 100))
        estimate, bound = a90(sizes, rng.random(100) < expit(logit(0.9) + 4 * np.log(sizes / 1.5)))
        held += bound >= 1.5
        estimates.append(estimate)
    assert 180 <= held <= 198
    assert np.median(estimates) == pytest.approx(1.5, rel=0.07)


def test_no_curve_without_misses():
    assert a90(np.linspace(1, 2, 40), np.ones(40, bool)) is None


def test_no_curve_where_large_flaws_are_missed_as_often_as_small_ones():
    assert a90(np.linspace(5, 30, 40), np.arange(40) % 4 < 3) is None


def test_site_joints_have_every_fitting_and_damage_at_all_sizes():
    joints = [site_joint(seed, fps=5).joint for seed in range(100)]
    assert {each.kind for joint in joints for each in joint.fittings} == set(FITTINGS)
    assert {each.kind for joint in joints for each in joint.flaws} >= set(SITE_KINDS)
    smallest, *_, largest = sorted(joint.diameter_mm for joint in joints)
    assert 60 < smallest < 65 < 500 < largest <= 610
    assert sum(not joint.flaws for joint in joints) == 40


def test_a_users_specimen_with_a_flaw_unlisted_and_one_absent(flawed_bag, tmp_path):
    folder = shutil.copytree(flawed_bag.parent, tmp_path / "specimen")
    flaws = [
        {"kind": "crack", "angle_deg": 100, "length_mm": 14},
        {"kind": "crack", "angle_deg": 20, "length_mm": 5},
        {"kind": "undercut", "angle_deg": 300, "length_mm": 30, "depth_mm": 0.75},
    ]
    (folder / "truth.json").write_text(json.dumps({"wall_mm": 8, "flaws": flaws}))
    (result,) = json_lines("eval", "pod", folder, "--out", tmp_path / "out")
    assert (result["calls"], result["false_calls"], result["verdicts"]) == (3, 1, {"rejectable": {"reject": 1}})
    assert (result["pod"]["crack"]["flaws"], result["pod"]["crack"]["hits"]) == (2, 1)
    assert result["errors"]["flaw depth or height mm"]["mean_abs"] < 0.15


def test_joints_wear_a_list_of_photos(data, tmp_path):
    shutil.copy(data / "weld-photos/images/val/web_262_00.jpg", tmp_path / "seam.jpg")
    (tmp_path / "skins.csv").write_text("photo,seam,shows\nseam.jpg,280 10 305 550 100,\n")
    command = (
        "eval",
        "pod",
        "--skins",
        tmp_path / "skins.csv",
        "--joints",
        1,
        "--seed",
        30007,
        "--fps",
        3,
        "--out",
        tmp_path / "out",
    )
    (result,) = json_lines(*command)
    assert result["verdicts"] == {"rejectable": {"reject": 1}, "sound": {"accept": 1}}
    assert (result["rightly_rejected"], result["false_calls_on_sound_joints"]) == ({"rejectable": 1}, 0)
    (shipped,) = (point for point in result["curve"] if (point["seen"], point["confident"]) == (0.35, 0.7))
    assert shipped["verdicts"] == result["verdicts"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("other.png,,", "names no file"),
        ("seam.png,1 2 3,", "X0,Y0,X1,Y1,WIDTH"),
        ("seam.png,,rust", "not one of sound"),
    ],
)
def test_a_faulty_list_of_photos_names_its_line(tmp_path, row, cause):
    cv2.imwrite(str(tmp_path / "seam.png"), seam_photo(0))
    (tmp_path / "skins.csv").write_text(f"photo,seam,shows\nseam.png,,\n{row}\n")
    error = refusal("eval", "pod", "--skins", tmp_path / "skins.csv", "--out", tmp_path / "out")
    assert "line 3" in error
    assert cause in error
