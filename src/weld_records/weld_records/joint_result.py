"""A record's findings as the fields of `JointResult` and `Defect` messages, in SI units."""

import math
from collections.abc import Sequence

from weld_core.findings import Finding
from weld_io.conversion.messages import Fields, pipe_pose, pose_fields
from weld_records.register import Filed, Register
from weld_records.results.record import Record, finding_record, on_lap

#: For the unit that ends a size's name in a record: the message's unit, and how much of that one of them is.
_UNITS = {"mm": ("m", 1e-3), "deg": ("rad", math.pi / 180)}
#: The power of a length, in the sizes that are not one.
_POWERS = {"area": 2, "volume": 3}
_NOWHERE = {"position": dict.fromkeys("xyz", math.nan)}


def result_fields(register: Register, filed: Filed, record: Record) -> Fields:
    """An inspection's own verdict, and its joint's over all the joint's inspections, repairs and decisions."""
    return {
        "id": filed.folder.name,
        "line": record["line"] or "",
        "verdict": record["verdict"],
        "joint_verdict": register.verdict(filed.joint),
        "coverage": _scaled(record["coverage"], 1),
        "defects": [_defect_fields(each, record["pipe"]["diameter_mm"]) for each in record["findings"]],
        "unseen": [
            {"start": math.radians(arc["start_deg"]), "end": math.radians(arc["end_deg"]), "reason": arc["reason"]}
            for arc in record["unseen"]
        ],
        "notes": list(record["notes"]),
        "report": str(filed.folder / "report.html"),
    }


def provisional_defects(findings: Sequence[Finding], diameter_mm: float) -> list[Fields]:
    """Of a lap that has no record yet."""
    around = math.pi * diameter_mm
    return [_defect_fields(finding_record(each) | on_lap(each, around, "lap"), diameter_mm) for each in findings]


def _scaled(value: float | None, factor: float) -> float:
    return math.nan if value is None else float(value * factor)


def _defect_fields(finding: Record, diameter_mm: float | None) -> Fields:
    metres = {name: _scaled(finding[f"{name}_mm"], 1e-3) for name in ("axial", "length", "depth", "height")}
    angle, radius_m = _scaled(finding["angle_deg"], math.pi / 180), _scaled(diameter_mm, 1e-3) / 2
    is_placed = math.isfinite(angle + radius_m + metres["axial"])
    return (
        {name: finding[name] for name in ("kind", "iso6520", "status", "votes", "description")}
        | metres
        | {
            "angle": angle,
            "scores": [float(finding["scores"][voter]) for voter in finding["votes"]],
            "confirmed": bool(finding["confirmed"]),
            "pose": pose_fields(pipe_pose(angle, radius_m, metres["axial"])) if is_placed else _NOWHERE,
            "sizes": [_size_fields(name, finding[name], each) for name, each in finding["uncertainty"].items()],
            "limits": [_limit_fields(each) for each in finding["limits"]],
        }
    )


def _size_fields(key: str, value: float | None, uncertainty: float | None) -> Fields:
    """`key` is a size's name in a record, such as `depth_mm`."""
    name, _, own_unit = key.rpartition("_")
    unit, factor = _UNITS.get(own_unit, (own_unit, 1.0))
    power = _POWERS.get(name.removeprefix("summed_"), 1) if own_unit in ("mm", "px") else 1
    return {
        "name": name,
        "unit": f"{unit}{power}" if power > 1 else unit,
        "value": _scaled(value, factor**power),
        "uncertainty": _scaled(uncertainty, factor**power),
    }


def _limit_fields(check: Record) -> Fields:
    return {
        "rule": check["rule"],
        "outcome": check["outcome"],
        "measured": _size_fields(check["measure"], check["value"], check["uncertainty"]),
        "limit": _size_fields(check["measure"], check["limit"], None)["value"],
    }
