"""The register, as the crew uses it: which weld is next, filing a lap, and what to do about its joint."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from weld_bringup.crew.status import Arc, Outcome, Spot
from weld_records.lists.names import full_name, weld_key
from weld_records.lists.welds import WeldList
from weld_records.register import Register, read_record
from weld_records.results.draft import Draft
from weld_records.results.record import clock_of

_ORDER = ("reject", "unseen", "review")
_VERBS = {"reject": "Grind", "review": "Inspector to review"}
_SIZES = {"length_mm": "long", "depth_mm": "deep", "height_mm": "high"}


class Logbook:
    """Each call opens the register anew, so any thread may make it, and it is never out of date."""

    def __init__(self, out: Path) -> None:
        self._out = out

    def welds(self) -> WeldList:
        with Register(self._out) as register:
            return register.welds()

    def to_drive(self, after: str | None = None) -> list[str]:
        """The listed welds that await a lap, along the line from the weld `after`, and then from its start."""
        with Register(self._out) as register:
            rows = [row for row in register.summaries() if row["weld"]]
        names = [full_name(row["line"], row["weld"]) for row in rows]
        keys = [weld_key(name) for name in names]
        first = keys.index(weld_key(after)) + 1 if after and weld_key(after) in keys else 0
        waiting = [
            name if row["coverage"] is None or row["to_reinspect"] else ""
            for name, row in zip(names, rows, strict=True)
        ]
        return list(filter(None, waiting[first:] + waiting[:first]))

    def file(self, draft: Draft) -> str:
        """The inspection's id."""
        with Register(self._out) as register:
            return register.file(draft).folder.name

    def publish(self) -> None:
        with Register(self._out) as register:
            register.publish()

    def unseen(self, inspection: str) -> list[Arc]:
        arcs = (_arc(each, "unseen") for each in read_record(self._out / inspection)["unseen"])
        return [arc for arc in arcs if arc]

    def outcome(self, inspection: str, bag_is_whole: bool) -> Outcome:
        """A bag that was cut off is never accepted, so its lap cannot be finished."""
        with Register(self._out) as register:
            joint = register.joint(inspection)
        lap = read_record(self._out / inspection)
        from_top = lap["datum"] == "top"
        items = sorted(
            (each for each in joint.items if each.state in _ORDER), key=lambda each: _ORDER.index(each.state)
        )
        spots = tuple(_spot(item.subject, item.state, from_top) for item in items)
        remarks = list(lap["notes"]) if joint.verdict != "accept" else []
        if joint.verdict != lap["verdict"]:
            remarks.insert(0, f"This lap alone is {lap['verdict']}. The joint's other results and tests count too.")
        if joint.naming_remark:
            remarks.append(f"{joint.naming_remark}.")
        next_action = "next"
        if lap["unseen"] and any(spot.arc and spot.arc.state == "unseen" for spot in spots):
            next_action = "finish" if bag_is_whole and lap["coverage"] else "again"
        return Outcome(joint.verdict, spots, tuple(remarks), from_top, next_action)


def _arc(subject: Mapping[str, Any], state: str) -> Arc | None:
    start, stop = subject.get("start_deg"), subject.get("end_deg")
    if start is None or stop is None:
        return None
    is_whole_ring = start == stop and "kind" not in subject
    return Arc(start, stop + 360 if stop < start or is_whole_ring else stop, state)


def _spot(subject: Mapping[str, Any], state: str, from_top: bool) -> Spot:
    if "kind" in subject:
        sizes = [f"{subject[name]:.1f} mm {word}" for name, word in _SIZES.items() if subject.get(name)]
        what = f"{_VERBS[state]}: {', '.join([subject['kind'].replace('_', ' '), *sizes])}"
    else:
        what = f"{'Not seen' if state == 'unseen' else _VERBS[state]}: {subject['reason']}"
    arc = _arc(subject, state)
    if arc is None:
        return Spot(None, what, "")
    if arc.stop_deg - arc.start_deg >= 360:
        return Spot(arc, what, "All round")
    tape = f"tape {subject['start_mm']:.0f} to {subject['end_mm']:.0f} mm"
    return Spot(
        arc,
        what,
        f"{clock_of(arc.start_deg)} to {clock_of(arc.stop_deg)} · {tape}" if from_top else f"{tape} from the start",
    )
