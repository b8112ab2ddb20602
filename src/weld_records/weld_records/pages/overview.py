"""The overview of a register: `index.html` and `joints.geojson`."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from weld_core.findings import VERDICTS
from weld_records.lists.names import full_name, weld_key
from weld_records.pages.report import render, written_at
from weld_records.pages.wording import words
from weld_records.results.record import Record

_STATES = (*VERDICTS, "uninspected")
_NOT_CELLS = ("joint", "other", "to_settle", "to_sign")


@dataclass(frozen=True)
class Rate:
    """Of the inspected `joints`, so many have `failed`: they need a repair or have had one."""

    name: str
    failed: int
    joints: int

    @property
    def percent(self) -> float:
        return round(100 * self.failed / self.joints, 1)


def in_line_order(joints: list[Record]) -> list[Record]:
    """By line, then by chainage, then by number, with W-9 before W-10."""

    def place(joint: Record) -> tuple[Any, ...]:
        name = re.sub(r"\d+", lambda digits: digits[0].zfill(12), joint["weld"] or joint["id"])
        return (
            weld_key(joint["line"] or ""),
            joint["chainage_m"] is None,
            joint["chainage_m"],
            joint["weld"] is None,
            name,
        )

    return sorted(joints, key=place)


def repair_rates(joints: list[Record]) -> dict[str, list[Rate]]:
    """By welder and by kind, highest first."""
    inspected = [joint for joint in joints if joint["verdict"]]
    spelled = {weld_key(name): name for joint in reversed(inspected) for name in joint["welders"]}
    welded = Counter(spelled[weld_key(name)] for joint in inspected for name in joint["welders"])
    failed = Counter(spelled[weld_key(name)] for joint in inspected if joint["failed_for"] for name in joint["welders"])
    kinds = Counter(kind for joint in inspected for kind in joint["failed_for"])
    rates = {
        "Welder": [Rate(name, failed[name], count) for name, count in welded.items()],
        "Kind": [Rate(kind.replace("_", " "), count, len(inspected)) for kind, count in kinds.items()],
    }
    return {by: sorted(each, key=lambda rate: (-rate.percent, rate.name)) for by, each in rates.items()}


def geojson(joints: list[Record]) -> bytes:
    """A feature for each inspected joint. Lists become text, which every GIS can hold."""
    features = [
        {
            "type": "Feature",
            "geometry": None
            if joint["latitude"] is None
            else {"type": "Point", "coordinates": [joint["longitude"], joint["latitude"]]},
            "properties": flat(joint),
        }
        for joint in joints
        if joint["verdict"]
    ]
    return json.dumps({"type": "FeatureCollection", "written": written_at(), "features": features}).encode()


def flat(joint: Record) -> Record:
    """A row's cells. The weld list's further columns come last, under their own headings."""
    cells = {name: "; ".join(v) if isinstance(v, list) else v for name, v in joint.items() if name not in _NOT_CELLS}
    return cells | {f"{name} (listed)" if name in cells else name: text for name, text in joint["other"].items()}


def terms_of(joint: Record) -> list[str]:
    """What a filter finds a joint by. Each counts only as a whole: RE is not in "reject", nor W1 in W10."""
    names = ("weld", "line", "drawing", "wps", "inspected", "signed_by")
    texts = [name_of(joint), joint["verdict"] or "uninspected", *(joint[name] for name in names)]
    texts += [*joint["welders"], *joint["heats"], *joint["inspections"], *joint["decided_by"]]
    return list(dict.fromkeys(weld_key(text) for text in (*texts, *map(words, joint["failed_for"])) if text))


def passes(joint: Record, wanted: str) -> bool:
    """`wanted` is one term or several with commas between, in which * stands for anything. overview.js does alike."""
    terms = terms_of(joint)

    def has(text: str) -> bool:
        pattern = ".*".join(map(re.escape, re.split(r"\*+", weld_key(text))))
        return not pattern or any(re.fullmatch(pattern, term) for term in terms)

    return has(wanted) or all(map(has, wanted.split(",")))


def name_of(joint: Record) -> str:
    return full_name(joint["line"], joint["weld"]) if joint["weld"] else joint["id"]


def overview_files(joints: list[Record], failures: list[str]) -> dict[str, bytes]:
    rows = sorted(joints, key=lambda joint: _STATES.index(joint["verdict"] or "uninspected"))
    rows = [joint | {"name": name_of(joint), "terms": "\n".join(terms_of(joint))} for joint in rows]
    counts = Counter(joint["verdict"] or "uninspected" for joint in rows)
    page = render("index.html", joints=rows, counts=counts, rates=repair_rates(joints), failures=failures)
    return {"index.html": page, "joints.geojson": geojson(joints)}
