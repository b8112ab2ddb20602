"""Reading one joint's history from the register's tables, and having it assessed."""

import json
import sqlite3
from dataclasses import fields, replace
from pathlib import PurePath

from weld_records.joints.joint import Join, Joint, ListChange
from weld_records.joints.naming import Named, meant_by, offers_for
from weld_records.joints.reviewed import ReviewedInspection
from weld_records.joints.store import Store
from weld_records.joints.stored import inspection_of
from weld_records.lists.names import full_name, on_several_lines
from weld_records.lists.welds import Weld, names_of
from weld_records.results.record import Record
from weld_verdict.assessment import assess
from weld_verdict.joints.decisions import Decision
from weld_verdict.joints.history import History, Inspection, Listing

DECISION_COLUMNS = ", ".join(each.name for each in fields(Decision))
_JOINS = """
    SELECT *, (SELECT inspection FROM revisions WHERE revisions.joint = joins.joint ORDER BY id) AS first
    FROM joins JOIN joints ON id = joint WHERE target = ? ORDER BY at
"""
#: Those of the joints that a person has joined to this one come first, and are history.
_SIGNATURES = """
    SELECT * FROM signatures WHERE joint = ?1 OR joint IN (SELECT joint FROM joins WHERE target = ?1)
    ORDER BY joint = ?1, id
"""


def weld_of(joint: sqlite3.Row) -> Weld | None:
    """The weld list's entry in a row of `joints`. The line may have come from an inspection, and not from the list."""
    return Weld(**json.loads(joint["listed"]) | {"line": joint["line_name"]}) if joint["listed"] else None


def listed_welds(store: Store) -> list[Weld]:
    return list(filter(None, map(weld_of, store.run("SELECT listed, line_name FROM joints"))))


def load_joint(store: Store, joint: sqlite3.Row) -> Joint:
    """`joint` is its row in `joints`."""
    listed = weld_of(joint)
    rows = store.run("SELECT * FROM inspections WHERE joint = ? ORDER BY made, rowid", joint["id"])
    revisions = [_revisions(store, row["id"]) for row in rows]
    namesakes = meant_by(store, None, joint["number"]) if joint["number"] and rows else []
    ambiguity = on_several_lines(joint["number"], namesakes) if len(namesakes) > 1 else None
    joins = store.run(_JOINS, joint["id"])
    inspections = tuple(
        replace(_inspection(store, row, records), ambiguity=ambiguity if _lacks_line(store, row, records) else None)
        for row, records in zip(rows, revisions, strict=True)
    )
    listing = listed.listing if listed else Listing()
    known_as = {name for records in revisions for name in _names(records)} | {row["filed_as"] for row in rows}
    if listed and listed.recording and joint["recording_key"] not in known_as:
        listing = replace(listing, other_recording=listed.recording)
    assessment = assess(History(inspections, listing, _departed(store, joint["id"])))
    signatures = store.run(_SIGNATURES, joint["id"])
    changes = store.run("SELECT at, change FROM list_changes WHERE joint = ? ORDER BY id", joint["id"])
    is_named = bool(joint["number"] and rows)
    return Joint(
        joint["id"],
        joint["number"],
        listed,
        assessment,
        tuple(
            ReviewedInspection(standing, records, listing.diameter_mm)
            for standing, records in zip(assessment.standings, revisions, strict=True)
        ),
        tuple(json.loads(each["signature"]) | dict(each) for each in signatures),
        joint["former_verdict"],
        line=joint["line_name"],
        list_changes=tuple(ListChange(*each) for each in changes),
        joins=tuple(
            Join(each["at"], each["name"], full_name(each["line_name"], each["number"]), each["first"])
            for each in joins
        ),
        is_unlisted=is_named and not listed and bool(store.value("SELECT 1 FROM joints WHERE listed NOT NULL LIMIT 1")),
        offers=tuple(offers_for(store, Named(joint["id"], joint["line_name"], joint["number"])) if is_named else ()),
    )


def _lacks_line(store: Store, inspection: sqlite3.Row, records: list[Record]) -> bool:
    """Whether neither a run nor a person has said which line it is of."""
    query = "SELECT 1 FROM revisions JOIN joins USING (joint) WHERE inspection = ? AND target = ?"
    is_given = any(record.get("line") for record in records)
    return not (is_given or store.value(query, inspection["id"], inspection["joint"]))


def _revisions(store: Store, inspection: str) -> list[Record]:
    rows = store.run("SELECT record FROM revisions WHERE inspection = ? ORDER BY number", inspection)
    return [json.loads(row[0]) for row in rows]


def _inspection(store: Store, row: sqlite3.Row, records: list[Record]) -> Inspection:
    rows = store.run(f"SELECT {DECISION_COLUMNS} FROM decisions WHERE inspection = ? ORDER BY id", row["id"])
    decisions = [Decision(**dict(each) | {"details": json.loads(each["details"])}) for each in rows]
    unlike = frozenset(each[0] for each in store.run("SELECT other FROM unlike WHERE inspection = ?", row["id"]))
    query = "SELECT id, line_name, number FROM joints WHERE recording_key = ?"
    claims = {claim["id"]: Named(*claim).name for name in _names(records) for claim in store.run(query, name)}
    listed_for = None if row["joint"] in claims else min(claims.values(), default=None)
    return replace(inspection_of(records, row["made"], decisions), unlike=unlike, listed_for=listed_for)


def _names(records: list[Record]) -> list[str]:
    return names_of(PurePath(records[-1]["input"]["name"]))


def _departed(store: Store, joint: int) -> tuple[str, ...]:
    query = "SELECT id FROM inspections WHERE joint != ? AND id IN (SELECT inspection FROM revisions WHERE joint = ?)"
    return tuple(row[0] for row in store.run(query, joint, joint))
