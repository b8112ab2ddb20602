from dataclasses import replace

import numpy as np
import pytest

from joints import flaw
from weld_core.findings import Ballot, Sighting
from weld_core.settings import Voting
from weld_fusion.coverage import Arc, doubted
from weld_fusion.voting import Space, vote

SPACE = Space("mm", 0.4, 0.2, around=600.0)


def ballot(voter, label=None, score=0.9, span=(10, 20), view=0, area=(-30, 50)):
    box = np.array([0.0, span[0], 1, span[1]])
    seen = (Sighting(label, score, box, box, (span[1] - span[0], 1.0)),) if label else ()
    return Ballot(voter, view, np.array([-15.0, area[0], 15, area[1]]), seen)


def findings(*ballots):
    return vote(ballots, {"crack", "porosity", "spatter", "slag"}, SPACE, Voting(seen=0.25, confident=0.6))


def test_two_voters_confirm_even_if_they_name_different_kinds():
    (found,) = findings(ballot("photo", "crack", 0.5), ballot("surface", "porosity", 0.3))
    assert (found.kind, found.confirmed, set(found.votes)) == ("crack", True, {"photo", "surface"})


def test_one_voter_needs_confidence_and_confirms_nothing():
    assert findings(ballot("photo", "crack", 0.5)) == []
    assert [each.confirmed for each in findings(ballot("photo", "crack", 0.7))] == [False]


def test_spatter_is_no_vote_for_a_defect():
    (found,) = findings(ballot("photo", "crack", 0.7), ballot("contour", "spatter"), ballot("surface", "spatter"))
    assert (found.kind, found.confirmed) == ("crack", False)


def test_every_confident_kind_is_kept():
    (found,) = findings(ballot("photo", "porosity"), ballot("contour", "porosity"), ballot("surface", "crack", 0.7))
    assert (found.kind, found.also) == ("porosity", ("crack",))


def test_a_glint_in_one_view_of_two_is_halved():
    assert findings(ballot("photo", "crack", 0.9), ballot("photo", view=1)) == []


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


def test_separate_flaws_stay_separate():
    assert len(findings(ballot("photo", "porosity", span=(10, 12)), ballot("contour", "porosity", span=(14, 16)))) == 2


def test_a_label_of_no_known_kind_is_other():
    assert findings(ballot("photo", "slag"))[0].kind == "other"


@pytest.mark.parametrize(
    ("at", "length", "status"), [(357, 4, "review"), (3, 4, "review"), (40, 4, "reject"), (357, 30, "reject")]
)
def test_a_short_hollow_at_an_unseen_arc_rejects_nothing(at, length, status):
    hollow = replace(flaw("undercut", at, length, depth_mm=2.0), status="reject")
    assert doubted(hollow, [Arc(355, 365, "its depth could not be measured")], 360).status == status
