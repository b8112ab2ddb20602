"""A joint's job and state, and a node's traffic, as typed messages and back."""

import json
from dataclasses import asdict
from typing import Any

from weld_core.joints import JointState, Traffic
from weld_core.settings import Job, json_object
from weld_io.conversion.messages import Fields, header_fields, nanoseconds, stamp_of, time_fields

JOINT_STATE, TRAFFIC = "weld_interfaces/msg/JointState", "weld_interfaces/msg/Traffic"
JOINT_RESULT, PROGRESS = "weld_interfaces/msg/JointResult", "weld_interfaces/msg/LapProgress"
#: Each setting of a lap's job, and its field in a message. In C++, `operator` is a keyword.
_TEXTS = {name: name for name in ("weld", "line", "standard", "facing", "report_units")} | {"operator": "operator_name"}
_NUMBERS = {name: name for name in ("wall_mm", "diameter_mm")}


def job_fields(job: Job) -> Fields:
    return (
        {field: getattr(job, name) or "" for name, field in _TEXTS.items()}
        | {field: float(getattr(job, name) or 0) for name, field in _NUMBERS.items()}
        | {"spatter_mm": [] if job.spatter_mm is None else [float(job.spatter_mm)]}
    )


def job_of(message: Any) -> Job:
    """Of a `Job`, or of a request or a goal that has some of its fields."""
    stated = {name: getattr(message, field, None) or None for name, field in (_TEXTS | _NUMBERS).items()}
    return Job.of(stated | {"spatter_mm": next(iter(getattr(message, "spatter_mm", ())), None)})


def joint_fields(joint: JointState) -> Fields:
    calibration, last_ns = json_object(joint.calibration), joint.last_ns or {}
    recording, sha256 = joint.replay_of or ("", "")
    return {
        "header": header_fields(joint.start_ns, ""),
        "joint_key": joint.key,
        "open": joint.last_ns is None,
        "job": job_fields(Job.of(json_object(joint.job))),
        "calibration_date": str(calibration.get("date") or ""),
        "calibration_check": str(calibration.get("last_check") or ""),
        "streams": list(last_ns),
        "last_stamps": [time_fields(each) for each in last_ns.values()],
        "recording": recording,
        "recording_sha256": sha256,
        "loss": joint.loss,
    }


def joint_of(message: Any) -> JointState:
    calibration = {"date": message.calibration_date or None, "last_check": message.calibration_check or None}
    return JointState(
        message.joint_key,
        json.dumps(asdict(job_of(message.job))),
        json.dumps(calibration),
        stamp_of(message),
        None if message.open else dict(zip(message.streams, map(nanoseconds, message.last_stamps), strict=True)),
        (message.recording, message.recording_sha256) if message.recording else None,
        message.loss,
    )


def traffic_fields(traffic: Traffic) -> Fields:
    counts = {name: list(getattr(traffic, name).values()) for name in ("received", "depths", "sent", "matched")}
    return {"node": traffic.node, "subscriptions": list(traffic.received), "publishers": list(traffic.sent)} | counts


def traffic_of(message: Any) -> Traffic:
    received, depths = (
        dict(zip(message.subscriptions, each, strict=True)) for each in (message.received, message.depths)
    )
    sent, matched = (dict(zip(message.publishers, each, strict=True)) for each in (message.sent, message.matched))
    return Traffic(message.node, received, sent, depths, matched)
