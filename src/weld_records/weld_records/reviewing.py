"""An inspection as it stands: the findings of all its revisions, with people's decisions applied and graded again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from weld_core.errors import InputError
from weld_core.findings import Finding
from weld_fusion.grading import grade, verdict_of
from weld_fusion.standard import Standard
from weld_fusion.voting import Space
from weld_records.decisions import Decision
from weld_records.record import Record, finding_of, finding_record, length_of, on_lap

#: Mildest first.
_STATUSES = ("within_limits", "review", "reject")
#: How far the ends of one place may differ between revisions, in millimetres on a lap and pixels in a picture.
_SLACK = 2.0
_ADDED_SPAN_MM = 4.0


@dataclass
class _Flaw:
    """One flaw through all revisions. `finding` is as the revision whose record is `found_in` gave it."""

    key: str
    finding: Record
    found_in: Record
    decisions: tuple[Decision, ...] = ()

    @property
    def group(self) -> tuple[str, str | None]:
        return self.finding["kind"], self.finding.get("image")


def reviewed(revisions: Sequence[Record], decisions: Sequence[Decision], doubts: Sequence[str] = ()) -> Record:
    """The last revision's record, with `findings`, `unseen` and `verdict` as they now stand, and with `review`.

    `doubts` are further reasons why a person must look at it.
    """
    latest = revisions[-1]
    flaws = {flaw.key: flaw for flaw in _tracked([each | {"revision": n} for n, each in enumerate(revisions, 1)])}
    for number, decision in enumerate(decisions, 1):
        if decision.action == "add":
            found_in = revisions[decision.details["revision"] - 1] | {"revision": decision.details["revision"]}
            flaws[f"added-{number}"] = _Flaw(f"added-{number}", _added(decision, found_in), found_in, (decision,))
        elif flaw := flaws.get(decision.target):
            kept = tuple(each for each in flaw.decisions if each.action == "add" or decision.action != "reopen")
            flaw.decisions = kept if decision.action == "reopen" else (*kept, decision)
    # What an earlier revision left open stays so; the rest of it is history.
    standing = [flaw for flaw in flaws.values() if flaw.decisions or _is_open(flaw, latest, len(revisions))]
    findings = _graded(standing, latest)
    live = [each for each in findings if not each["dismissed"]]
    gaps = _gaps(latest, decisions, doubts)
    left = {gap["status"] for gap in gaps if not gap["cleared"]}
    return latest | {
        "verdict": verdict_among(live, left),
        "findings": live,
        "unseen": [gap for gap in gaps if "start_mm" in gap and not gap["cleared"]],
        "review": {
            "revision": len(revisions),
            "found_verdict": latest["verdict"],
            "dismissed": [each for each in findings if each["dismissed"]],
            "gaps": gaps,
            "decisions": [vars(each) for each in decisions],
        },
    }


def verdict_among(findings: Sequence[Record], gaps: set[str]) -> str:
    """`gaps` holds `unseen` and `review` where such a gap is left."""
    statuses = {each["status"] for each in findings}
    return verdict_of(
        [Finding("", {}, False, np.empty(0), status=each) for each in statuses], "unseen" in gaps, bool(gaps)
    )


def _around(record: Record) -> float | None:
    return record["pipe"].get("circumference_mm")


def _tracked(revisions: Sequence[Record]) -> list[_Flaw]:
    """A finding of the same kind at the same place is the same flaw. Of its sightings, the worst stands."""
    flaws: list[_Flaw] = []
    for record in revisions:
        known = defaultdict(list)
        for flaw in flaws:
            known[flaw.group].append(flaw)
        for index, finding in enumerate(record["findings"], 1):
            new = _Flaw(f"{record['revision']}-{index}", finding, record)
            same = _same_place(new, known[new.group])
            if same is None:
                flaws.append(new)
                continue
            known[new.group].remove(same)
            if _rank(finding) >= _rank(same.finding) or _was_short_of_settings(same, record):
                same.finding, same.found_in = finding, record
    return flaws


def _rank(finding: Record) -> int:
    return _STATUSES.index(finding["status"])


def _same_place(new: _Flaw, others: list[_Flaw]) -> _Flaw | None:
    # Who settled a flaw has not settled a kind that no voter had named then.
    others = [each for each in others if set(new.finding["also"]) <= set(each.finding["also"])]
    if not others:
        return None
    box, *boxes = (finding_of(each.finding, _around(each.found_in)).box for each in (new, *others))
    shares = np.min(Space("", _SLACK, 0, _around(new.found_in)).shared(np.array(boxes), box), axis=0)
    return others[shares.argmax()] if shares.max() > 0.6 else None


def _was_short_of_settings(flaw: _Flaw, later: Record) -> bool:
    """Whether it was for review only for want of the wall or the scale, which a rerun with the same models had."""
    before, after = flaw.found_in["settings"], later["settings"]
    return (
        flaw.finding["status"] == "review"
        and {check["outcome"] for check in flaw.finding["limits"]} <= {"within", "unknown"}
        and any(before[name] is None and after[name] for name in ("wall_mm", "mm_per_px"))
        and all(value in (None, after.get(name)) for name, value in before.items())
        and flaw.found_in["models"] == later["models"]
    )


def _is_open(flaw: _Flaw, latest: Record, revision: int) -> bool:
    if flaw.found_in["revision"] == revision:
        return True
    return flaw.finding["status"] != "within_limits" and not _was_short_of_settings(flaw, latest)


def _added(decision: Decision, record: Record) -> Record:
    details, around = decision.details, _around(record)
    if "images" in record:
        entry = next((each for each in record["images"] if each["image"] == details.get("image")), None)
        x0, y0, x1, y1 = box = details.get("box", [0] * 4)
        if not (entry and 0 <= x0 < x1 <= entry["width"] and 0 <= y0 < y1 <= entry["height"]):
            raise InputError("a missed flaw needs one of the pictures, and a box x0, y0, x1, y1 inside it")
        finding = Finding(details["kind"], {}, True, np.array(box))
        return finding_record(finding) | {"image": entry["image"], "box": box}
    if around is None:
        raise InputError("no pipe was seen in this inspection, so a flaw cannot be placed on it")
    start, end, axial = (details.get(name, np.nan) for name in ("start_mm", "end_mm", "axial_mm"))
    if not (0 <= start <= around and 0 <= end <= around and abs(end - start) >= 0.2 and abs(axial) <= 100):
        raise InputError(f"a missed flaw needs a start and another end from 0 to {around:.0f} mm, and a place across")
    length, half = length_of(details, around), abs(details.get("axial_span_mm", _ADDED_SPAN_MM)) / 2
    box = np.array([axial - half, start, axial + half, start + length])
    # A place is marked generously, so it gives no size: only a gauge reading does.
    finding = Finding(details["kind"], {}, True, box)
    return finding_record(finding) | on_lap(finding, around, record["source"])


def _edited(flaw: _Flaw) -> Finding:
    """Every decision but a dismissal says that the flaw is real."""
    finding = finding_of(flaw.finding, _around(flaw.found_in))
    for decision in flaw.decisions:
        if decision.action == "kind":
            finding = replace(finding, kind=decision.details["kind"], also=())
        readings = decision.readings
        if "height_mm" in readings:
            readings["lesser_height_mm"] = readings["height_mm"]
        if "length_mm" in readings and finding.extent:
            middle = sum(finding.extent) / 2
            finding = replace(finding, extent=(middle - readings["length_mm"] / 2, middle + readings["length_mm"] / 2))
        doubts = finding.uncertainties | dict.fromkeys(readings, 0.0)
        finding = replace(finding, confirmed=True, sizes=finding.sizes | readings, uncertainties=doubts)
    return finding


def _graded(flaws: list[_Flaw], record: Record) -> list[Record]:
    """By the limits that are now in force, each among the other flaws of its lap or picture."""
    pictures = defaultdict(list)
    for flaw in flaws:
        if not _dismissed(flaw):
            pictures[flaw.finding.get("image")].append(flaw)
    regraded: dict[str, Record] = {}
    for group in pictures.values():
        if any(flaw.decisions for flaw in group):
            standard, diameter = _standard_of(record), record["pipe"]["diameter_mm"]
            weld_mm = diameter and np.pi * diameter if standard.inside else _around(record)
            graded = zip(group, grade([_edited(flaw) for flaw in group], standard, weld_mm), strict=True)
            regraded |= {flaw.key: finding_record(finding, standard.inside) for flaw, finding in graded}
    return [_standing(flaw, regraded.get(flaw.key)) for flaw in flaws]


def _standard_of(record: Record) -> Standard:
    import cattrs

    return cattrs.structure(record["standard"], Standard)


def _dismissed(flaw: _Flaw) -> bool:
    return bool(flaw.decisions) and flaw.decisions[-1].action == "dismiss"


def _standing(flaw: _Flaw, regraded: Record | None) -> Record:
    finding, last = dict(flaw.finding), flaw.decisions[-1] if flaw.decisions else None
    # A decision on a neighbour can add to a summed length, but settles nothing here.
    if regraded and (last or _rank(regraded) > _rank(finding)):
        finding |= {name: value for name, value in regraded.items() if value is not None}
    broken = any(check["outcome"] in ("beyond", "forbidden") for check in finding["limits"])
    if last and last.action in ("reject", "repair"):
        finding["status"] = "reject"
    elif last and last.action == "accept" and not broken:
        finding["status"] = "within_limits"
    return finding | {
        "key": flaw.key,
        "revision": flaw.found_in["revision"],
        "decided": last and vars(last),
        "dismissed": _dismissed(flaw),
        "repaired": last.date if last and last.action == "repair" else None,
    }


def _gaps(record: Record, decisions: Sequence[Decision], doubts: Sequence[str]) -> list[Record]:
    """What only a person's eye can vouch for: each is `unseen` or for `review` until it is cleared."""
    gaps: list[dict[str, Any]] = [
        arc | {"key": f"arc-{arc['start_mm']}-{arc['end_mm']}", "status": "unseen"} for arc in record["unseen"]
    ]
    if record["source"] != "lap":
        gaps.append({"key": "all", "status": "review", "reason": f"only a person can accept {record['source']}"})
    elif not gaps and (record["verdict"] == "incomplete" or record["coverage"] < 1):
        gaps.append({"key": "lap", "status": "unseen", "reason": "the lap was not seen whole"})
    if record["source"] == "lap" and record["pipe"]["wall_mm"] is None:
        gaps.append({"key": "wall", "status": "review", "reason": "the wall was not given"})
    gaps += [{"key": doubt, "status": "review", "reason": doubt} for doubt in doubts]
    for gap in gaps:
        said = [each for each in decisions if each.target == gap["key"] or _covers(each, gap, _around(record))]
        gap["cleared"] = vars(said[-1]) if said and said[-1].action == "clear" else None
    return gaps


def _covers(decision: Decision, arc: Record, around: float | None) -> bool:
    """Whether it is about an arc of another revision that holds this one."""
    if not (around and decision.target.startswith("arc-") and "start_mm" in arc):
        return False
    start, end = map(float, decision.target.split("-")[1:])
    length = length_of({"start_mm": start, "end_mm": end}, around)
    offset = (arc["start_mm"] - start + 1) % around - 1
    return length > around - 1 or offset + length_of(arc, around) <= length + 1
