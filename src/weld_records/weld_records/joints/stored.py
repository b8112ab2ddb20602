"""Stored records and decisions, as the typed values that `weld_verdict` takes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

import numpy as np

from weld_core.errors import InputError
from weld_core.findings import Finding
from weld_records.results.record import Record, finding_of, length_of
from weld_verdict.evidence import Arc, ChangedThreshold, Evidence, Pipe, Sensitivity
from weld_verdict.joints.decisions import Decision, utc_text
from weld_verdict.joints.history import Inspection
from weld_verdict.limits.standard import Standard
from weld_verdict.space import lap_space, picture_space

#: A record that does not list its changed thresholds was written when these were the shipped ones.
_FIRST_THRESHOLDS = {"seen": 0.35, "confident": 0.7}
#: A missed flaw on a lap: how wide it is unless that is given, the shortest that its box is, and how far off the weld.
_ADDED_SPAN_MM, _SHORTEST_MM, _FURTHEST_MM = 4.0, 0.2, 100


def inspection_of(records: Sequence[Record], made: str, decisions: Sequence[Decision]) -> Inspection:
    """`records` are its revisions, oldest first."""
    latest = records[-1]
    added = {
        number: _added(decision, records[(decision.revision or 1) - 1])
        for number, decision in enumerate(decisions, 1)
        if decision.action == "add"
    }
    stamped = utc_text(datetime.fromisoformat(latest["recorded"]["utc"])) if latest["recorded"] else made
    return Inspection(latest["id"], tuple(map(evidence_of, records)), made, stamped, tuple(decisions), added)


def evidence_of(record: Record) -> Evidence:
    pipe, position = record["pipe"], record["position"]
    around = pipe.get("circumference_mm")
    pictures = picture_numbers(record)
    sensitivity = record.get("sensitivity")
    return Evidence(
        record["source"],
        standard_in(record),
        lap_space(around) if around else picture_space(),
        Pipe(
            pipe["diameter_mm"],
            pipe.get("diameter_uncertainty_mm") or 0.0,
            position and (position["latitude"], position["longitude"]),
        ),
        record["settings"]["mm_per_px"],
        changed_thresholds=_changed_thresholds(record),
        graded=tuple(
            replace(finding_of(each, around), picture=pictures.get(each.get("image"))) for each in record["findings"]
        ),
        unseen=tuple(_arc(each, around) for each in record["unseen"]),
        whole=record["verdict"] != "incomplete" and record["coverage"] == 1,
        sensitivity=sensitivity and Sensitivity(**sensitivity),
    )


def picture_numbers(record: Record) -> dict[str, int]:
    """By name. A CT scan's reruns may show other slices, so there it is the slice's number."""
    return {each["image"]: each.get("slice", number) for number, each in enumerate(record.get("images", ()))}


def arc_key(arc: Record) -> str:
    return f"arc-{arc['start_mm']}-{arc['end_mm']}"


def _arc(arc: Record, around: float) -> Arc:
    return Arc(arc["start_mm"], arc["start_mm"] + length_of(arc, around), arc["reason"], arc_key(arc))


def standard_in(record: Record) -> Standard:
    return _standard(json.dumps(record["standard"]))


@lru_cache(maxsize=64)
def _standard(text: str) -> Standard:
    import cattrs

    return cattrs.structure(json.loads(text), Standard)


def _changed_thresholds(record: Record) -> tuple[ChangedThreshold, ...]:
    if "changed_thresholds" in record:
        return tuple(ChangedThreshold(**each) for each in record["changed_thresholds"])
    every = (
        ChangedThreshold(f"--{name}", record["settings"][name], first) for name, first in _FIRST_THRESHOLDS.items()
    )
    return tuple(each for each in every if each.used != each.shipped)


def _added(decision: Decision, record: Record) -> Finding:
    """A place is marked generously, so it gives no size: only a gauge reading does."""
    details, around = decision.details, record["pipe"].get("circumference_mm")
    if "images" in record:
        entry = next((each for each in record["images"] if each["image"] == details.get("image")), None)
        x0, y0, x1, y1 = details.get("box", [-1] * 4)
        if not (entry and 0 <= x0 <= x1 <= entry["width"] and 0 <= y0 <= y1 <= entry["height"]):
            raise InputError("a missed flaw needs one of the pictures, and a box x0, y0, x1, y1 inside it")
        box = [x0, y0, x1 + (x1 == x0), y1 + (y1 == y0)]  # A straight stroke is a pixel wide.
        return Finding(details["kind"], {}, True, np.array(box, float), picture=picture_numbers(record)[entry["image"]])
    if around is None:
        raise InputError("no pipe was seen in this inspection, so a flaw cannot be placed on it")
    start, end, axial = (details.get(name, np.nan) for name in ("start_mm", "end_mm", "axial_mm"))
    on_pipe = 0 <= start <= around and 0 <= end <= around and abs(axial) <= _FURTHEST_MM
    if not on_pipe:
        raise InputError(f"a missed flaw needs a start and an end from 0 to {around:.0f} mm, and a place across")
    length = length_of(details, around) if abs(end - start) >= _SHORTEST_MM else _SHORTEST_MM
    half = abs(details.get("axial_span_mm", _ADDED_SPAN_MM)) / 2
    return Finding(details["kind"], {}, True, np.array([axial - half, start, axial + half, start + length]))
