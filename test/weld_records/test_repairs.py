"""Repairs as a unit, cut-outs, and neighbouring findings as one item."""

from dataclasses import replace

import numpy as np
import pytest

from joints import TWO, decide, films, flaw, lap, photo
from weld_core.errors import InputError
from weld_records.lists.welds import Weld
from weld_records.register import Register
from weld_verdict.joints.decisions import Decision


@pytest.fixture
def register(tmp_path):
    with Register(tmp_path) as register:
        yield register


def cracks(*places):
    return [flaw("crack", at, voters=TWO) for at in places]


def together(filed, action, keys, **details):
    return [Decision(filed.folder.name, action, key, "Inspector A", details) for key in keys]


def test_a_repair_covers_findings_of_several_inspections_and_each_method_must_follow_it(register):
    surface, inside = register.file(lap("a", *cracks(50, 150))), register.file(films("b", *cracks(50)))
    decide(register, inside, "clear", "all")
    details = {"label": "R1", "welder": "MO", "procedure": "RP-2"}
    joint = register.decide_together(
        together(surface, "repair", ["1-1", "1-2"], **details) + together(inside, "repair", ["1-1"], **details)
    )
    assert [(repair.label, len(repair.items)) for repair in joint.repairs] == [("R1", 3)]
    again = register.file(lap("c", *cracks(50)))
    assert decide(register, again, "repair") == "incomplete"
    assert register.verdict(register.file(lap("d")).joint) == "incomplete"
    assert decide(register, register.file(films("e")), "clear", "all") == "accept"
    assert [repair.label for repair in register.joint("W-1").repairs] == ["R1", "R2"]


def test_decisions_are_kept_together_or_not_at_all(register):
    filed = register.file(lap("a", flaw("porosity", 20, 1.6), *cracks(150)))
    for action, keys, details in (("accept", ["1-1", "1-2"], {}), ("repair", ["1-1", "1-9"], {}), ("repair", [], {})):
        with pytest.raises(InputError):
            register.decide_together(together(filed, action, keys, **details))
    with pytest.raises(InputError, match="R1, R2"):
        together(filed, "repair", ["1-1"], label="first")
    assert not register.decided()


def test_a_weld_that_was_cut_out_needs_every_test_again(register):
    register.add_welds([Weld("W-1", tests="VT+UT")])
    first = register.file(lap("a", unseen=[(10, 30)]))
    decide(register, first, "clear", "test-UT")
    assert decide(register, register.file(films("b", *cracks(50))), "repair", label="cut-out") == "incomplete"
    assert decide(register, register.file(films("c")), "clear", "all") == "incomplete"
    assert [reason[-2:] for reason in register.joint("W-1").reasons] == ["VT", "UT"]
    register.file(lap("d"))
    (waiting,) = (item for item in register.joint("W-1").items if item.waits)
    assert decide(register, first, "clear", waiting.key) == "accept"


def test_only_neighbours_of_one_kind_are_one_item(register):
    def undercut(at, toe_mm):
        found = flaw("undercut", at, 10, depth_mm=0.5)
        return replace(found, box=found.box + np.array([toe_mm, 0, toe_mm, 0]))

    flaws = [undercut(345, 7), undercut(5, 7), undercut(30, 7), undercut(30, -7), undercut(90, 7), *cracks(40)]
    register.file(lap("a", *flaws))
    register.file(photo("b", *cracks(20, 35, 200), weld="W-2"))
    places = [sorted(item.subject["start_mm"] for item in group.members) for group in register.joint("W-1").groups]
    assert sorted(places) == [[5, 30, 345], [30], [40], [90]]
    assert [len(group.members) for group in register.joint("W-2").groups] == [2, 1, 1]


def test_reopening_undoes_decisions_on_an_added_flaw_and_then_withdraws_it(register):
    filed = register.file(lap("a"))
    assert decide(register, filed, "add", "", kind="crack", start_mm=100, end_mm=100, axial_mm=0) == "reject"
    verdicts = [decide(register, filed, action, "added-1") for action in ("repair", "reopen", "reopen", "reopen")]
    assert verdicts == ["incomplete", "reject", "accept", "reject"]


def test_a_straight_stroke_on_a_picture_is_a_flaw_with_no_size(register):
    filed = register.file(photo("a", mm_per_px=0.1))
    assert decide(register, filed, "add", "", kind="crack", image="a.png", box=[50, 10, 50, 90]) == "reject"
    assert register.joint("W-1").items[0].subject["length_mm"] is None
