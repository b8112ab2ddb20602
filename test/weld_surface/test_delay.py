"""Cameras that are out of step, though both frames of a pair carry one stamp."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from laps import CRACK, UNDERCUT, apart, inspect_samples, kinds, scenario
from weld_core.samples import Camera, Frame, Imu, Mount
from weld_core.settings import Topics
from weld_imu_gps.lap_angle import LapAngle
from weld_io.bags.reader import Bag
from weld_io.laps.lap_topics import LapTopics
from weld_sim.lap import SimulatedLap
from weld_surface.ring import RingBuilder


def rendered(*flaws, **changes):
    samples = SimulatedLap(scenario(*flaws, fps=3, **changes)).samples()
    return [replace(each, decode=cache(each.decode)) if isinstance(each, Frame) else each for each in samples]


def stamped_alike(samples, like):
    """Each frame with the stamp of its pair's frame from the camera `like`."""
    stamps = [each.stamp_ns for each in samples if isinstance(each, Frame) and each.side == like]
    by_side = {"left": iter(stamps), "right": iter(stamps)}
    return [replace(each, stamp_ns=next(by_side[each.side])) if isinstance(each, Frame) else each for each in samples]


def first_part(samples, start_s, stop_s):
    begin = min(each.stamp_ns for each in samples if isinstance(each, Imu))
    return [each for each in samples if not isinstance(each, Frame) or start_s < (each.stamp_ns - begin) / 1e9 < stop_s]


def survey_of(samples):
    angles, ring = LapAngle(), RingBuilder()
    for sample in samples:
        if isinstance(sample, Imu | Mount) and (angle := angles.add(sample)):
            ring.add(angle)
        if not isinstance(sample, Imu):
            ring.add(sample)
    ring.flush()
    return ring.finish()


def assert_same_findings(hidden, honest):
    assert (hidden["verdict"], hidden["coverage"], kinds(hidden)) == (honest["verdict"], 1, kinds(honest))
    assert hidden["pipe"]["diameter_mm"] == pytest.approx(honest["pipe"]["diameter_mm"], rel=0.002)
    for ours, theirs in zip(hidden["findings"], honest["findings"], strict=True):
        assert apart(ours["angle_deg"], theirs["angle_deg"]) < 0.5
        assert ours.get("depth_mm") == pytest.approx(theirs.get("depth_mm"), abs=0.05)


def test_a_left_camera_5_ms_late_gives_the_findings_of_honest_stamps():
    samples = rendered(CRACK, UNDERCUT, lag_s=-0.005, diameter_mm=100)
    hidden, honest = inspect_samples(stamped_alike(samples, "left")), inspect_samples(samples)
    assert_same_findings(hidden, honest)
    assert "the left one was 5 ms later" in " ".join(hidden["notes"])
    assert honest["notes"] == []


def test_an_independent_lap_whose_stamps_are_those_of_the_late_camera(data):
    samples = list(LapTopics(Bag([data / "recordings/trolley-multiplexed/bag"]), Topics()).samples())
    hidden, honest = survey_of(stamped_alike(samples, "right")).ring, survey_of(samples).ring
    assert (hidden.camera_delay_s, honest.camera_delay_s) == (pytest.approx(0.15, abs=0.003), 0)
    assert hidden.layout.diameter == pytest.approx(273, rel=0.002)
    assert hidden.layout.start == pytest.approx(honest.layout.start, abs=1)


@pytest.mark.parametrize(
    ("lag_s", "changes", "start_s"),
    [
        (0.002, {}, 0),
        (0.15, {}, 1.2),
        (0.03, {"drift_deg": (0.3, 0, 0.2)}, 0),
        (-0.04, {"roll_deg": 90}, 0),
        (0, {"roll_deg": 90}, 0),
    ],
    ids=["barely", "already rolling", "drifted too", "along the baseline", "in step"],
)
def test_the_delay_is_measured_without_an_imu(lag_s, changes, start_s):
    samples = first_part(stamped_alike(rendered(lag_s=lag_s, **changes), "left"), start_s, 3.2)
    ring = survey_of(each for each in samples if not isinstance(each, Imu)).ring
    assert ring.camera_delay_s == pytest.approx(lag_s, rel=0.15)
    assert ring.layout.diameter == pytest.approx(114.3, rel=0.015)


def test_stamps_that_differ_by_too_little_and_any_order_of_arrival():
    samples = first_part(stamped_alike(rendered(lag_s=0.03), "left"), 0, 3.2)
    is_right = [isinstance(each, Frame) and each.side == "right" for each in samples]
    rights = [replace(each, stamp_ns=each.stamp_ns + 10**6) for each in np.array(samples)[is_right]]
    others = list(np.array(samples)[np.logical_not(is_right)])

    def survey(lateness_ns):
        def arrival(each):
            return getattr(each, "stamp_ns", 0) + lateness_ns * (getattr(each, "side", "") == "right")

        return survey_of(sorted(others + rights, key=arrival)).ring

    prompt, late = survey(0), survey(9 * 10**8)
    assert prompt.camera_delay_s == pytest.approx(0.029, rel=0.1)
    assert (late.camera_delay_s, late.layout) == (prompt.camera_delay_s, prompt.layout)


def test_a_camera_that_has_turned_too_far_is_not_taken_for_a_late_one():
    survey = survey_of(first_part(stamped_alike(rendered(lag_s=0.02, drift_deg=(2.5, 0, 0)), "left"), 0, 2.2))
    assert survey.ring is None
    assert "calibrate again" in survey.notes[0]


def test_a_wrong_principal_point_is_not_taken_for_travel():
    def shifted(each):
        wrong = isinstance(each, Camera) and each.side == "right"
        return replace(each, k=each.k + np.array([[0, 0, 0], [0, 0, 25], [0, 0, 0]])) if wrong else each

    survey = survey_of(map(shifted, first_part(rendered(diameter_mm=600), 0, 2.2)))
    assert "travel while the trolley stands; calibrate again" in survey.ring.faults[0]
