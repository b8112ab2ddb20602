"""From ballots, the gauge's findings and unnamed signs to findings."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from ballots import GLARED, SPACE, THRESHOLDS, ballot, evidence, findings, kinds, sighting
from joints import flaw
from weld_core.kinds import VOTERS
from weld_core.settings import Job
from weld_verdict.assessment import assess_fresh
from weld_verdict.evidence import Evidence, Sensitivity, Sign
from weld_verdict.findings.voting import raises_finding
from weld_verdict.limits.limits_file import standard_of


def test_two_voters_confirm_even_if_they_name_different_kinds():
    (found,) = findings(ballot("photo", "crack", 0.5), ballot("surface", "porosity", 0.4))
    assert (found.kind, found.confirmed, set(found.votes)) == ("crack", True, {"photo", "surface"})
    assert found.also == ("porosity",)


def test_one_voter_needs_confidence_and_confirms_nothing():
    assert findings(ballot("photo", "crack", 0.5)) == []
    assert [each.confirmed for each in findings(ballot("photo", "crack", 0.7))] == [False]


def test_spatter_is_no_vote_for_a_defect():
    found = kinds(ballot("photo", "crack", 0.7), ballot("contour", "spatter"), ballot("surface", "spatter"))
    assert found == [("crack", "review"), ("spatter", "within_limits")]


def test_a_crack_that_runs_into_a_pore_is_of_unsure_length_and_the_pore_is_not():
    pore = ballot("photo", "porosity"), ballot("contour", "porosity")
    (alone,), (crack, beside) = findings(*pore), findings(*pore, ballot("surface", "crack", 0.7))
    assert crack.uncertainties["length_mm"] > crack.sizes["length_mm"] / 2
    assert beside.uncertainties == alone.uncertainties


def test_every_confident_kind_is_a_finding_that_names_the_others():
    found = findings(ballot("photo", "porosity"), ballot("contour", "porosity"), ballot("surface", "crack", 0.7))
    assert [(each.kind, each.overlaps) for each in found] == [("crack", ("porosity",)), ("porosity", ("crack",))]


def test_a_glint_in_one_view_of_two_is_halved():
    assert findings(ballot("photo", "crack", 0.9), ballot("photo", view=1)) == []


def test_a_glared_view_does_not_outvote_a_crack():
    calls = [ballot(voter, "crack", 0.69) for voter in VOTERS]
    assert kinds(*calls, *(ballot(voter, view=1, usable=GLARED) for voter in VOTERS)) == [("crack", "reject")]


@pytest.mark.parametrize(("rows", "found"), [(np.s_[38:52], 1), (np.s_[43:46], 1), (np.s_[60:], 0)])
def test_only_glare_on_the_flaw_itself_sets_a_view_aside(rows, found):
    usable = ~GLARED
    usable[rows] = False
    assert len(findings(ballot("photo", "crack", 0.9), ballot("photo", view=1, usable=usable))) == found


def test_a_small_sure_pore_does_not_rename_a_long_faint_crack():
    cracks = [ballot(voter, "crack", 0.45, (10, 25)) for voter in ("photo", "contour")]
    crack, pore = findings(*cracks, ballot("surface", "porosity", 0.95, (15, 15.9)))
    assert (crack.kind, crack.status, crack.sizes["length_mm"]) == ("crack", "reject", 15)
    assert (pore.kind, pore.status, pore.sizes["length_mm"]) == ("porosity", "within_limits", pytest.approx(0.9))


def test_a_crack_inside_a_rejected_misalignment_is_a_finding_too():
    step = replace(flaw("misalignment", 0, 90, height_mm=4.0), box=np.array([-7, 0, 7, 90.0]), extent=(0, 90))
    found = findings(ballot("photo", "crack"), ballot("contour", "crack"), measured=(replace(step, confirmed=True),))
    assert [(each.kind, each.status, each.overlaps) for each in found] == [
        ("misalignment", "reject", ("crack",)),
        ("crack", "reject", ("misalignment",)),
    ]


def test_a_large_pore_that_could_not_be_measured_is_not_passed_as_its_small_part():
    whole = replace(ballot("photo"), sightings=(replace(sighting("porosity", span=(10, 15)), bounds=None, size=None),))
    assert kinds(whole, ballot("surface", "porosity", span=(12, 13))) == [("porosity", "review")]


def test_a_voter_that_cannot_settle_on_a_kind_still_raises_a_finding():
    calls = [
        ballot(voter, label, 0.5, (10, 11), view)
        for voter in ("photo", "contour")
        for view, label in enumerate(("crack", "porosity"))
    ]
    assert kinds(*calls) == [("crack", "review")]


def test_one_flaw_across_the_datum_is_one_finding():
    (found,) = findings(
        ballot("photo", "crack", span=(-5, 5)), ballot("contour", "crack", span=(595, 605), area=(560, 640))
    )
    assert found.confirmed
    assert found.sizes["length_mm"] == 10


def test_a_long_crack_is_pieced_together():
    (found,) = findings(
        ballot("photo", "crack", span=(0, 50)), ballot("photo", "crack", span=(20, 90), view=1, area=(20, 100))
    )
    assert found.sizes["length_mm"] == pytest.approx(90)


def test_a_crack_all_round_is_one_finding_no_longer_than_the_weld():
    views = [(start, start + 80) for start in range(0, 640, 25)]
    (found,) = findings(*(ballot("photo", "crack", 0.9, span, view, span) for view, span in enumerate(views)))
    assert found.sizes["length_mm"] == pytest.approx(SPACE.around)


def test_separate_flaws_stay_separate():
    assert len(findings(ballot("photo", "porosity", span=(10, 12)), ballot("contour", "porosity", span=(14, 16)))) == 2


@pytest.mark.parametrize(
    ("label", "description"), [("worm", "what a detector calls worm"), ("bad_weld", "the seam looks irregular")]
)
def test_a_label_of_no_known_kind_is_other_and_says_what_was_seen(label, description):
    (found,) = findings(ballot("photo", label))
    assert (found.kind, found.status, found.description) == ("other", "review", description)


@pytest.mark.parametrize(
    ("kind", "size", "expected"),
    [
        ("porosity", 3, [("porosity", "a dark patch")]),
        ("porosity", 1, [("porosity", ""), ("other", "a dark patch")]),
        ("crack", 3, [("crack", ""), ("other", "a dark patch")]),
    ],
    ids=["a rejected pore", "an allowed pore", "a kind that does not look so"],
)
def test_a_sign_is_folded_only_into_a_bad_finding_that_looks_like_it(kind, size, expected):
    sign = Sign(replace(flaw("other", 10), description="a dark patch"), may_be=("porosity",))
    found = findings(*(ballot(voter, kind, span=(10, 10 + size)) for voter in VOTERS), signs=(sign,))
    assert [(each.kind, each.description) for each in found] == expected


def test_whether_ballots_raise_a_finding_at_a_box():
    def raised(*ballots, at=10.0, **only):
        return raises_finding(ballots, np.array([0, at, 0.3, at + 10]), SPACE, THRESHOLDS, **only)

    assert raised(ballot("photo", "crack"))
    assert raised(ballot("photo", "crack"), at=610)
    assert raised(ballot("photo", "porosity", 0.4), ballot("contour", "crack", 0.4), kinds=("crack",))
    assert not raised(ballot("photo", "crack"), at=40)
    assert not raised(ballot("photo", "crack", 0.5))
    assert not raised(ballot("photo", "spatter"))
    assert not raised(ballot("photo", "porosity"), kinds=("crack",))


@pytest.mark.parametrize(
    ("sensitivity", "verdict"),
    [
        (Sensitivity(30, 27), "accept"),
        (Sensitivity(30, 26), "review"),
        (Sensitivity(30, 30, reason="the photo voter found none"), "review"),
        (Sensitivity(0, 0), "review"),
        (None, "accept"),
    ],
    ids=str,
)
def test_a_lap_must_find_nine_in_ten_reference_cracks_unless_it_predates_them(sensitivity, verdict):
    assert assess_fresh(evidence(sensitivity=sensitivity)).verdict == verdict


def test_evidence_that_says_nothing_is_not_accepted():
    bare = Evidence("lap", standard_of(Job(wall_mm=8)))
    assert [assess_fresh(each).verdict for each in (bare, replace(bare, whole=True))] == ["incomplete", "review"]


def test_the_kernel_loads_no_heavy_library():
    heavy = {"cv2", "numba", "onnxruntime", "sqlite3", "rclpy", "rosbags"}
    program = f"""
import importlib, pkgutil, sys, weld_verdict
names = [each.name for each in pkgutil.walk_packages(weld_verdict.__path__, "weld_verdict.")]
print(len([importlib.import_module(name) for name in names]) > 15, sorted({heavy} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True []\n"
