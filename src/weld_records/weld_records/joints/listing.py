"""Entering a weld list into the register's tables."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from weld_core.errors import InputError
from weld_records.joints.naming import Named, after_joins, exact_joint, meant_by, named_joint, rename
from weld_records.joints.store import Store
from weld_records.lists.names import on_several_lines, weld_key
from weld_records.lists.welds import Weld, names_of
from weld_verdict.joints.decisions import now


def enter_welds(store: Store, welds: Sequence[Weld]) -> set[int]:
    """Inside a change of the store. Returns the joints that must be assessed again."""
    lines = defaultdict(set)
    for weld in (each for each in welds if each.line):
        lines[weld_key(weld.number)].add(weld_key(weld.line or ""))
    changed: set[int] = set()
    recordings: set[str] = set()
    for weld in welds:
        joint = _joint_for(store, weld, is_on_several_lines=len(lines[weld_key(weld.number)]) > 1)
        (row,) = store.run("SELECT * FROM joints WHERE id = ?", joint)
        before = Weld(**json.loads(row["listed"])) if row["listed"] else None  # As it was, before it took a line.
        after = Weld(row["number"], line=row["line_name"]).updated(before.updated(weld) if before else weld)
        if after != before:
            rename(store, joint, after.line, after.number)
            store.run("UPDATE joints SET listed = ? WHERE id = ?", json.dumps(after.given), joint)
            note_change(store, joint, before, after)
            changed.add(joint)
            recordings.update(filter(None, {row["recording_key"]} ^ {note_recording(store, joint, after)}))
    _refuse_shared(store, recordings)
    if not changed:
        return changed
    # Pages say of other joints that they are not listed, or that several lines have their number.
    others = store.run(
        "SELECT id FROM joints WHERE id IN (SELECT joint FROM inspections) AND (listed IS NULL"
        " OR number_key IN (SELECT number_key FROM joints WHERE id IN (SELECT value FROM json_each(?))))",
        json.dumps(sorted(changed)),
    )
    return changed | {row[0] for row in others} | _joints_shown_by(store, recordings)


def _joint_for(store: Store, weld: Weld, is_on_several_lines: bool) -> int:
    if weld.line and is_on_several_lines:
        # An entry from a list that gave no lines could be either's.
        store.run(
            "UPDATE joints SET listed = NULL, recording_key = NULL, summary = NULL"
            " WHERE weld_key = ? AND listed IS NOT NULL",
            weld_key(weld.number),
        )
        return exact_joint(store, weld.line, weld.number)
    if len(meant := meant_by(store, weld.line, weld.number)) > 1:
        raise InputError(f"{on_several_lines(weld.number, meant)}: give the list a Line column")
    return named_joint(store, weld.line, weld.number)


def note_change(store: Store, joint: int, before: Weld | None, after: Weld) -> None:
    """Once a joint has been inspected, what its entry said is part of its history."""
    if after_joins(store, joint) != joint or not store.value("SELECT 1 FROM inspections WHERE joint = ?", joint):
        return
    old = before.described() if before else {}
    changes = [
        f"{title} from {old[title]} to {text}" if title in old else f"{title} {text}"
        for title, text in after.described().items()
        if old.get(title) != text
    ]
    if changes:
        store.run("INSERT INTO list_changes (joint, change, at) VALUES (?, ?, ?)", joint, "; ".join(changes), now())


def note_recording(store: Store, joint: int, listed: Weld | None) -> str | None:
    key = weld_key(listed.recording) if listed and listed.recording else None
    store.run("UPDATE joints SET recording_key = ? WHERE id = ?", key, joint)
    return key


def _refuse_shared(store: Store, recordings: set[str]) -> None:
    for recording in sorted(recordings):
        rows = store.run("SELECT id, line_name, number FROM joints WHERE recording_key = ?", recording)
        if len(rows) > 1:
            names = " and ".join(Named(*row).name for row in rows)
            raise InputError(f"the weld list names one recording, {recording}, for the welds {names}")


def _joints_shown_by(store: Store, recordings: set[str]) -> set[int]:
    """Those that have an inspection of an input with one of these names."""
    query = "SELECT i.joint, json_extract(record, '$.input') FROM revisions JOIN inspections i ON i.id = inspection"
    rows = store.run(query) if recordings else []
    return {joint for joint, given in rows if recordings & {*names_of(Path(json.loads(given)["name"]))}}
