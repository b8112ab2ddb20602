"""The stages' values survive their messages, and CDR, field for field."""

import json
from dataclasses import asdict, fields, is_dataclass, replace

import numpy as np
import pytest

from laps import CRACK, scenario, voters
from weld_core.detections import Detections
from weld_core.errors import InputError
from weld_core.findings import Ballot
from weld_core.joints import JointState, Traffic
from weld_core.samples import Imu, Mount
from weld_core.settings import Job
from weld_detectors.voters import ballots_on
from weld_imu_gps.lap_angle import LapAngle
from weld_io.conversion.detection_messages import DETECTIONS, detections_fields, detections_of
from weld_ros import joint_messages
from weld_ros.values import fields_of, filled, interface, value_of
from weld_sim.lap import SimulatedLap
from weld_surface.lap_messages import SURVEY, VIEW, view_fields, view_pose
from weld_surface.ring import RingBuilder, Survey
from weld_surface.view import View

pytest.importorskip("rclpy", reason="ROS is not set up here: run `make test-ros`")
from rclpy.serialization import deserialize_message, serialize_message


def sent(msgtype, content):
    return deserialize_message(serialize_message(filled(interface(msgtype)(), content)), interface(msgtype))


def assert_same(got, wanted, where):
    if is_dataclass(wanted):
        assert type(got) is type(wanted), where
        for each in fields(wanted):
            assert_same(getattr(got, each.name), getattr(wanted, each.name), f"{where}.{each.name}")
    elif isinstance(wanted, tuple):
        assert isinstance(got, tuple) and len(got) == len(wanted), where
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair, where)
    elif isinstance(wanted, np.ndarray):
        np.testing.assert_array_equal(got, wanted, where, strict=True)
    else:
        assert got == wanted, where


@pytest.fixture(scope="module")
def lap():
    """The views and the survey of a short drive over a crack."""
    angles, builder, views = LapAngle(), RingBuilder(), []
    for sample in SimulatedLap(scenario(CRACK, fps=2, start_deg=70, lap_deg=60)).samples():
        if isinstance(sample, Imu | Mount) and (angle := angles.add(sample)):
            views += builder.add(angle)
        if not isinstance(sample, Imu):
            views += builder.add(sample)
    return [*views, *builder.flush()], builder.finish()


def test_a_view(lap):
    (view, *_), survey = lap
    fine = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    for each in (view, replace(view, angle=None, weld=None, detail=fine, steel=(5, 300))):
        message = sent(VIEW, view_fields(each, "key", view_pose(each, survey.ring.layout)))
        assert_same(value_of(View, message), each.for_voters(), "view")
    place = message.pose.position
    assert (message.image.encoding, message.image.header) == ("bgr8", message.header)
    assert np.degrees(np.arctan2(place.x, place.z)) == pytest.approx(70, abs=5)
    assert np.hypot(place.x, place.z) == pytest.approx(0.05715, rel=0.03)


def test_a_ballot(lap):
    ballots = [ballot for view in lap[0] for ballot in ballots_on(view, voters()[:1])]
    assert any(each.size for ballot in ballots for each in ballot.sightings)
    assert any(each.sightings for ballot in ballots for each in ballot.references)
    for ballot in (*ballots, replace(ballots[0], usable=None)):
        assert_same(
            value_of(Ballot, sent("weld_interfaces/Ballot", fields_of(ballot, "weld_interfaces/Ballot"))), ballot, ""
        )


def test_a_survey(lap):
    survey = lap[1]
    layout = replace(survey.ring.layout, shifts=((0.0, 0.0), (12.5, -0.3)))
    in_pieces = replace(survey.ring, layout=layout, ovality=(0.01, 0.002), faults=("a fault",))
    for each in (survey, replace(survey, ring=in_pieces), replace(survey, ring=None)):
        assert_same(value_of(Survey, sent(SURVEY, fields_of(each, SURVEY))), each, "survey")


def test_a_joint_and_traffic():
    job = Job(
        weld="0419", line="Ü-1", wall_mm=8.0, standard="b31.3", operator="王", spatter_mm=0.0, report_units="inch"
    )
    calibration = json.dumps({"date": "2027-01-01", "last_check": None})
    opened = JointState("key", json.dumps(asdict(job)), calibration, 1_800_000_000_123_456_789)
    for joint in (opened, replace(opened, last_ns={"left": 5}, replay_of=("a bag", "0f"), loss="cut off")):
        assert joint_messages.joint_of(sent(joint_messages.JOINT_STATE, joint_messages.joint_fields(joint))) == joint
    traffic = Traffic("ring", {"/a": 1, "/b": 2}, {"/c": 3}, {"/a": 4, "/b": 5}, {"/c": 6})
    assert joint_messages.traffic_of(sent(joint_messages.TRAFFIC, joint_messages.traffic_fields(traffic))) == traffic


def test_a_strangers_detections_are_read_or_refused():
    message = sent(DETECTIONS, detections_fields({}, Detections.of([((10, 20, 30, 24), 0.5, "Pin Holes")])))
    assert detections_of(message).plain() == [{"label": "porosity", "score": 0.5, "box": [10, 20, 30, 24]}]
    (detection,) = message.detections
    detection.bbox.center.theta = np.pi / 2
    assert detections_of(message).boxes[0] == pytest.approx([18, 12, 22, 32])
    for part, name, value in (
        (detection.results[0].hypothesis, "score", 87.0),
        (detection.results[0].hypothesis, "score", np.nan),
        (detection.bbox, "size_x", -1.0),
        (detection.bbox.center.position, "x", np.inf),
        (detection, "results", []),
    ):
        sound = getattr(part, name)
        setattr(part, name, value)
        with pytest.raises(InputError):
            detections_of(message)
        setattr(part, name, sound)
