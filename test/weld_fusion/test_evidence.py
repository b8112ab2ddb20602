"""What a lap's ring and ballots hand to the kernel. One rendered survey is judged in many ways."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from joints import flaw
from laps import inspect, kinds, scenario, voters
from weld_core.findings import Reference, Sighting
from weld_core.samples import Frame, Imu, Mount
from weld_core.settings import Job, Voting
from weld_detectors.voters import ballots_on
from weld_fusion.coverage import coverage_of
from weld_fusion.departures import departures
from weld_fusion.judging import Judge
from weld_fusion.shape_flaws import NO_WELD, beside_unseen_arcs
from weld_imu_gps.lap_angle import LapAngle
from weld_records.joints.steel import same_steel
from weld_records.pages.report import with_page
from weld_records.results.band import Band
from weld_records.results.draft import lap_draft
from weld_records.results.record import Provenance, lap_record
from weld_sim.lap import SimulatedLap
from weld_sim.scenario import Flaw
from weld_surface.profile import gauge
from weld_surface.ring import RingBuilder
from weld_surface.tracking import Track
from weld_verdict.evidence import Arc
from weld_verdict.limits.limits_file import standard_of

JOB = Job(wall_mm=8)


def views_of(samples, ring=None):
    angles, ring = LapAngle(), ring or RingBuilder()
    for sample in samples:
        if isinstance(sample, Imu | Mount) and (angle := angles.add(sample)):
            yield from ring.add(angle)
        if not isinstance(sample, Imu):
            yield from ring.add(sample)
    yield from ring.flush()


def survey_of(samples):
    ring = RingBuilder()
    ballots = [ballot for view in views_of(samples, ring) for ballot in ballots_on(view, voters())]
    return ring.finish(), ballots


@cache
def surveyed(seed=4, start_deg=40, lap_deg=375):
    """A sound joint's survey, and its voters' ballots."""
    return survey_of(SimulatedLap(scenario(fps=2.5, seed=seed, start_deg=start_deg, lap_deg=lap_deg)).samples())


def judged(survey, ballots, settings=None):
    judge = Judge(JOB, settings or Voting())
    for ballot in ballots:
        judge.add(ballot)
    return judge.finish(survey)


def page_of(result, settings=None):
    record = lap_record(result, Provenance("test", "0" * 64, JOB, settings or Voting()))
    return record, with_page(lap_draft(record, Band.of(result)), None).files["report.html"].decode()


def reasons(profile, standard, ring=None, spots=()):
    survey, ballots = surveyed()
    limits = standard_of(Job(wall_mm=8, standard=standard))
    return {arc.reason for arc in coverage_of(ring or survey.ring, profile, limits, ballots, spots, []).unseen}


def test_a_toe_crack_inside_an_undercut_rejects_with_both():
    flaws = Flaw("undercut", 300, 24, 0.9, 1, groove_mm=2.6), Flaw("toe_crack", 300, 24, 0.3, 1.05)
    record = inspect(scenario(*flaws, fps=3))
    assert (record["verdict"], sorted(kinds(record))) == ("reject", [("crack", "reject"), ("undercut", "reject")])
    assert sorted(each["overlaps"] for each in record["findings"]) == [["crack"], ["undercut"]]


def test_a_crack_that_is_covered_on_the_first_turn_is_found_on_the_second():
    """On the first turn the trolley backs up over the place, so that it has had many views by the second."""
    drive = {"lap_deg": 580, "fps": 3.0, "reverse_s": 2.0}
    covered, plain = SimulatedLap(scenario(**drive)), SimulatedLap(scenario(Flaw("crack", 200, 14, 0.4, 0.2), **drive))
    turned_ns = covered.start_ns + 0.7 * covered.motion.duration_s * 1e9
    samples = (
        second if isinstance(first, Frame) and first.stamp_ns > turned_ns else first
        for first, second in zip(covered.samples(), plain.samples(), strict=True)
    )
    assert [(each.kind, each.status) for each in judged(*survey_of(samples)).findings] == [("crack", "reject")]


def test_a_place_that_has_had_many_views_is_read_again():
    view, track = next(views_of(SimulatedLap(scenario(fps=2.5)).samples())), Track()
    assert [placed.index for _ in range(5) for placed in track.add(view)] == [0, 1, 2, 3, 4]


def test_raised_thresholds_forbid_accept_and_show_in_the_report():
    survey, ballots = surveyed()
    y, s = ballots[9].area.reshape(2, 2).mean(0)
    crack = Sighting("crack", 0.9, np.array([y, s - 5, y + 1, s + 5]))
    cracked = [replace(ballot, sightings=(crack,)) for ballot in ballots]
    assert judged(survey, cracked).verdict == "reject"
    blind = Voting(seen=1, confident=1)
    record, page = page_of(judged(survey, cracked, blind), blind)
    assert (record["verdict"], record["findings"]) == ("review", [])
    assert [each["option"] for each in record["changed_thresholds"]] == ["--seen", "--confident"]
    assert "--seen was raised from" in page
    assert "would show a crack" not in page


@pytest.mark.parametrize(("found", "verdict"), [(29, "accept"), (26, "review")])
def test_the_record_and_the_report_give_the_laps_sensitivity(found, verdict):
    survey, ballots = surveyed()
    box = np.array([30.0, 10, 31, 25])
    references = tuple(Reference(box, (Sighting("crack", 0.9, box),) * (number < found)) for number in range(30))
    record, page = page_of(
        judged(survey, [replace(each, references=references * (each.picture == 0)) for each in ballots])
    )
    assert (record["verdict"], record["sensitivity"]["found"]) == (verdict, found)
    assert f"found {found} of 30 reference cracks, 0.3 mm wide, on this weld" in page
    assert any("sensitivity is not proven" in note for note in record["notes"]) == (verdict == "review")


def test_ballots_say_where_their_view_is_usable():
    view = next(each for each in views_of(SimulatedLap(scenario(fps=2.5)).samples()))
    glared = view.finest_crack.copy()
    glared[:10] = np.inf
    plain, spoilt = (voters()[0].add(each.for_voters()).usable for each in (view, replace(view, finest_crack=glared)))
    assert (plain[:10].mean() > 0.5, spoilt[:10].any()) == (True, False)
    assert np.array_equal(plain[10:], spoilt[10:])


def test_a_finding_all_round_leaves_the_true_coverage():
    survey, ballots = surveyed()
    marked = [replace(ballot, sightings=(Sighting("other", 0.9, ballot.area),)) for ballot in ballots]
    result = judged(survey, marked)
    assert ([each.kind for each in result.findings], result.verdict) == (["other"], "review")
    assert (result.coverage.share, result.coverage.unseen) == (1, ())


@pytest.mark.parametrize(("grey", "unseen"), [(255, {"glare or darkness"}), (0, set())], ids=["glare", "a black pore"])
def test_a_finding_excuses_only_what_it_darkens(grey, unseen):
    ring = surveyed()[0].ring
    profile = gauge(ring)
    middle = int(profile.centre)
    colour, finest = ring.sheet.colour.copy(), ring.sheet.finest_crack.copy()
    colour[100:104, :, 5 * middle - 10 : 5 * middle + 10], finest[100:104, middle - 2 : middle + 2] = grey, 99
    spoilt = replace(ring, sheet=replace(ring.sheet, colour=colour, finest_crack=finest))
    finding = replace(flaw("porosity", 0), box=np.array([-4, 95, 4, 110]))
    assert reasons(profile, "iso5817-c", spoilt, [finding]) == unseen


def test_api_1104_needs_hollows_shown_from_where_its_length_rule_starts():
    profile = gauge(surveyed()[0].ring)
    noise = np.full(len(profile.noise), 0.6 / 4.5)  # Hollows are called from 0.6 mm.
    noisy = replace(profile, grooves=tuple(replace(groove, noise=noise) for groove in profile.grooves))
    assert reasons(noisy, "api1104") == {"too much depth noise to show the shallowest undercut that counts"}
    assert reasons(noisy, "iso5817-d") == reasons(profile, "api1104") == set()


def test_a_forbidden_underfill_needs_a_cap_that_stands_clear_of_the_noise():
    profile = gauge(surveyed()[0].ring)
    noisy = replace(profile, noise=np.full(len(profile.noise), 0.12))  # Underfill is called from 0.54 mm.
    flush = replace(noisy, underfill=np.zeros(len(profile.noise)))
    assert reasons(flush, "api1104") == {"too much depth noise to show the shallowest underfill that counts"}
    assert reasons(replace(noisy, underfill=flush.underfill - 1), "api1104") == set()


@pytest.mark.parametrize(("rise", "description"), [(1.5, r"a bump 1\.\d mm high"), (-1.5, r"a pit 1\.\d mm deep")])
def test_a_departure_says_what_was_seen(rise, description):
    ring = surveyed()[0].ring
    profile = gauge(ring)
    relief, middle = profile.relief.copy(), int(5 * profile.centre)
    relief[100:105, middle - 8 : middle + 8] += rise
    (sign,) = departures(ring, replace(profile, relief=relief))
    assert re.fullmatch(description, sign.finding.description)


@pytest.mark.parametrize(
    ("at", "length", "confirmed"), [(357, 4, False), (3, 4, False), (40, 4, True), (357, 30, True)]
)
def test_a_short_hollow_at_an_unseen_arc_is_not_confirmed(at, length, confirmed):
    hollow = flaw("undercut", at, length, depth_mm=2.0)
    assert beside_unseen_arcs(hollow, [Arc(355, 365, "its depth could not be measured")], 360).confirmed == confirmed


def test_two_laps_of_one_joint_show_the_same_grain_and_two_joints_do_not():
    first, again, other = (Band.of(judged(*surveyed(*how))).colour for how in ((), (4, 200, 120), (5, 40, 120)))
    assert (same_steel(first, again), same_steel(first, again[::-1, ::-1]), same_steel(first, other)) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(("reason", "confirmed"), [(NO_WELD, False), ("too much depth noise", True)])
def test_a_long_hollow_is_not_confirmed_where_no_weld_was_found(reason, confirmed):
    hollow = flaw("undercut", 100, 30, depth_mm=2.0)
    assert beside_unseen_arcs(hollow, [Arc(100, 120, reason)], 360).confirmed == confirmed
