"""The register of an output folder: joints, their inspections, and what people decided."""

import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Self

from weld_core.errors import InputError
from weld_records.decisions import Decision, Signature, now, utc_text
from weld_records.draft import Draft, Pictures
from weld_records.joint import Inspection, Joint
from weld_records.overview import in_line_order, overview_files
from weld_records.record import Record
from weld_records.report import joint_page, report_page, with_page
from weld_records.store import NAME, Store
from weld_records.welds import Weld, WeldList, weld_key

_DECISION = ", ".join(each.name for each in fields(Decision))
_DECISIONS = "decisions d JOIN inspections i ON i.id = inspection"


@dataclass(frozen=True)
class Filed:
    folder: Path
    #: The revision's row in the register, and its joint's.
    revision: int
    joint: int


def read_record(folder: Path) -> Record:
    try:
        return json.loads((folder / "report.json").read_bytes())
    except ValueError as error:
        raise InputError(f"{folder / 'report.json'} is damaged ({error}); move its folder away") from None


class Register:
    """Any number of processes may have it open. Each change is saved when its method returns."""

    def __init__(self, out: Path, create: bool = True) -> None:
        if not (create or (out / NAME).is_file() or any(out.glob("*/report.json"))):
            raise InputError(f"{out}: no reports in this folder; `weld inspect --out` makes them")
        self.out, self.store = out, Store(out)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def add_welds(self, welds: Iterable[Weld]) -> None:
        """Add to the weld list. What a new entry leaves empty stays as it was."""
        with self.store.change():
            for weld in welds:
                joint = self._named(weld.number)
                before = self.store.value("SELECT listed FROM joints WHERE id = ?", joint)
                given = {name: value for name, value in vars(weld).items() if value not in (None, ())}
                if (after := json.dumps(json.loads(before or "{}") | given)) != before:
                    self.store.run("UPDATE joints SET number = ?, listed = ? WHERE id = ?", weld.number, after, joint)
                    self._refresh(joint)

    def welds(self) -> WeldList:
        return WeldList(_weld(row[0]) for row in self.store.run("SELECT listed FROM joints WHERE listed IS NOT NULL"))

    def file(self, draft: Draft) -> Filed:
        """Save a result as its recording's next revision, unless the last one says just the same."""
        store = self.store
        with store.change():
            record = draft.record | {"id": self._id_for(draft.record)}
            name = record["id"]
            known = store.value("SELECT 1 FROM inspections WHERE id = ?", name)
            if not known and (self.out / name).exists():
                self._adopt(self.out / name)
            revisions = store.run("SELECT * FROM revisions WHERE inspection = ? ORDER BY number", name)
            if record["id"] != draft.record["id"] or "report.html" not in draft.files:
                listed = store.value("SELECT listed FROM joints WHERE weld_key = ?", weld_key(record["weld"] or ""))
                draft = with_page(replace(draft, record=record), listed and _weld(listed))
            files = draft.files | {"report.json": json.dumps(record, indent=1, allow_nan=False).encode()}
            if revisions and _gist(json.loads(revisions[-1]["record"])) == _gist(record):
                revision = revisions[-1]["id"]
                lost = {file: content for file, content in files.items() if not (self.out / name / file).exists()}
                staged = store.stage(lost)
                for file in lost:
                    store.move(f"{staged}/{file}", f"{name}/{file}")
            else:
                if revisions:
                    self._set_aside(name, revisions[-1]["id"], len(revisions))
                revision = self._enter(record)
                store.move(store.stage(files), name)
            joint = self._joint_of(name)
            if joint.inspection(name).has_history:
                store.run("UPDATE inspections SET stale = 1 WHERE id = ?", name)
            return Filed(self.out / name, revision, joint.id)

    def joint(self, key: int | str) -> Joint:
        """By its id, its weld number, or the id of one of its inspections."""
        query = "SELECT * FROM joints WHERE weld_key = ? OR id = (SELECT joint FROM inspections WHERE id = ?)"
        by_id = "SELECT * FROM joints WHERE id = ?"
        rows = self.store.run(by_id, key) if isinstance(key, int) else self.store.run(query, weld_key(key), key)
        if not rows:
            raise InputError(f"no joint {key} in the register of {self.out}")
        row = rows[0]
        listed = row["listed"] and _weld(row["listed"])
        signatures = self.store.run("SELECT * FROM signatures WHERE joint = ? ORDER BY id", row["id"])
        return Joint(
            row["id"],
            row["number"],
            listed,
            tuple(self._inspections(row["id"], listed)),
            tuple(json.loads(each["signature"]) | dict(each) for each in signatures),
        )

    def summaries(self, waiting: bool = False) -> list[Record]:
        """Each joint's row, with its id as `joint`, along the line; or only of those that wait for a person."""
        rows = self.store.run(f"SELECT id, summary FROM joints WHERE {'waiting' if waiting else 'summary NOT NULL'}")
        return in_line_order([json.loads(summary) | {"joint": joint} for joint, summary in rows])

    def verdict(self, joint: int) -> str:
        return self.store.value("SELECT json_extract(summary, '$.verdict') FROM joints WHERE id = ?", joint)

    def waiting_after(self, joint: int) -> int | None:
        """The next joint, in the order of filing and round again, that waits for a person."""
        return self.store.value("SELECT id FROM joints WHERE waiting AND id != ? ORDER BY id < ?, id", joint, joint)

    def last_signature(self) -> Record:
        return json.loads(self.store.value("SELECT signature FROM signatures ORDER BY id DESC LIMIT 1") or "{}")

    def decided(self) -> list[int]:
        """The joints that have decisions, in the order of their first."""
        return [row[0] for row in self.store.run(f"SELECT joint FROM {_DECISIONS} GROUP BY joint ORDER BY min(d.id)")]

    def decide(self, decision: Decision, basis: str | None = None) -> Joint:
        """Append a decision and grade the joint again. With the `basis` that the person saw, only if that holds."""
        with self.store.change():
            joint = _current(self._joint_of(decision.inspection), basis)
            if decision.action == "add":
                last = joint.inspection(decision.inspection).revision
                decision = replace(decision, target="", details=decision.details | {"revision": last})
            else:
                item = joint.item(decision.inspection, decision.target)
                if decision.action != "reopen" and item.is_finding == (decision.action == "clear"):
                    raise InputError("only a gap is cleared by eye, and only a finding takes the other decisions")
            values = vars(decision) | {"details": json.dumps(decision.details)}
            self.store.run(f"INSERT INTO decisions ({_DECISION}) VALUES (?, ?, ?, ?, ?, ?, ?)", *values.values())
            self.store.run("UPDATE inspections SET stale = 1 WHERE id = ?", decision.inspection)
            joint = self._refresh(joint.id)
            if (
                decision.action == "accept"
                and joint.item(decision.inspection, decision.target).state != "within_limits"
            ):
                raise InputError("it is beyond a limit as it stands: gauge it, change its kind or dismiss it")
            return joint

    def sign(self, key: int | str, signature: Signature, basis: str | None = None) -> Path:
        """Freeze the joint's record and reports in a folder that nothing writes to again."""
        with self.store.change():
            joint = _current(self.joint(key), basis)
            if joint.unsignable:
                raise InputError(f"{joint.name} cannot be signed: {joint.unsignable}")
            records = [each.record for each in joint.inspections]
            files = {"index.html": joint_page(joint, signature, "{}.html")}
            for record in records:
                files[f"{record['id']}.html"] = self._page(record, joint, signature)
            content = {"joint": joint.summary(), "signature": asdict(signature), "inspections": records}
            content["pages"] = {name: sha256(page).hexdigest() for name, page in files.items()}
            files["record.json"] = json.dumps(content, indent=1).encode()
            folder = self._unused(f"signed/{records[-1]['id']}", 1)
            staged = self.store.stage(files)
            for name in files:
                (self.out / staged / name).chmod(0o444)
            self.store.move(staged, folder)
            self.store.run(
                "INSERT INTO signatures (joint, signature, verdict, basis, folder, sha256) VALUES (?, ?, ?, ?, ?, ?)",
                *(joint.id, json.dumps(asdict(signature)), joint.verdict, joint.basis, folder),
                sha256(files["record.json"]).hexdigest(),
            )
            self._refresh(joint.id)
            return self.out / folder

    def publish(self) -> None:
        """Take in reports that were copied into the folder, and bring the reports and the overview up to date."""
        for row in self.store.run("SELECT id FROM inspections WHERE stale"):
            with self.store.change():
                self._redraw(row["id"])
        with self.store.change():
            known = {row[0] for row in self.store.run("SELECT id FROM inspections")}
            for folder in sorted(each for each in self.out.iterdir() if each.name not in known):
                if (folder / "report.json").is_file():
                    self._adopt(folder)
            failures = self.store.run("SELECT failure FROM work WHERE failure NOT NULL ORDER BY path")
            self.store.replace("", overview_files(self.summaries(), [row[0] for row in failures]))

    def _redraw(self, name: str) -> None:
        joint = self._joint_of(name)
        with suppress(FileNotFoundError):  # A rerun brings back what was deleted, and draws it again.
            self.store.replace(name, {"report.html": self._page(joint.inspection(name).record, joint)})
        self.store.run("UPDATE inspections SET stale = 0 WHERE id = ?", name)

    def _page(self, record: Record, joint: Joint, signature: Signature | None = None) -> bytes:
        folder = self.out / record["id"]
        record = record | {"profile": read_record(folder)["profile"]}
        return report_page(Pictures.in_folder(record, folder), joint.listed, signature)

    def _joint_of(self, inspection: str) -> Joint:
        return self.joint(self.store.value("SELECT joint FROM inspections WHERE id = ?", inspection) or inspection)

    def _inspections(self, joint: int, listed: Weld | None) -> Iterator[Inspection]:
        rows = self.store.run(f"SELECT {_DECISION} FROM {_DECISIONS} WHERE joint = ? ORDER BY d.id", joint)
        decisions = [Decision(**dict(row) | {"details": json.loads(row["details"])}) for row in rows]
        left = (
            "SELECT id FROM inspections WHERE joint != ? AND id IN (SELECT inspection FROM revisions WHERE joint = ?)"
        )
        renamed = [row[0] for row in self.store.run(left, joint, joint)]
        rows = self.store.run("SELECT id, made FROM inspections WHERE joint = ? ORDER BY made, rowid", joint)
        for index, (name, made) in enumerate(rows):
            revisions = self.store.run("SELECT record FROM revisions WHERE inspection = ? ORDER BY number", name)
            records = [json.loads(row[0]) for row in revisions]
            yield Inspection.of(records, made, decisions, listed, [] if index else renamed)

    def _refresh(self, key: int) -> Joint:
        joint = self.joint(key)
        summary = joint.summary() if joint.inspections or joint.listed else None
        waiting = summary["to_review"] if summary else 0
        self.store.run(
            "UPDATE joints SET summary = ?, waiting = ? WHERE id = ?", summary and json.dumps(summary), waiting, key
        )
        return joint

    def _named(self, number: str) -> int:
        self.store.run(
            "INSERT OR IGNORE INTO joints (weld_key, number) VALUES (?, ?)", weld_key(number), number.strip()
        )
        return self.store.value("SELECT id FROM joints WHERE weld_key = ?", weld_key(number))

    def _id_for(self, record: Record) -> str:
        """A recording keeps the id that it first got, and never takes another's."""
        same = record["input"]["sha256"], record["source"]
        if known := self.store.value("SELECT id FROM inspections WHERE sha256 = ? AND source = ?", *same):
            return known
        for name in itertools.accumulate([record["id"], same[0][:8], same[1], same[0]], "{}_{}".format):
            if self.store.value("SELECT 1 FROM inspections WHERE id = ?", name):
                continue
            there = read_record(self.out / name) if (self.out / name).exists() else record
            if (there["input"]["sha256"], there["source"]) == same:
                break
        return name

    def _adopt(self, folder: Path) -> None:
        record = read_record(folder)
        if folder.name == record.get("id") == self._id_for(record):
            self._enter(record)

    def _enter(self, record: Record) -> int:
        """Add a revision, and its inspection and joint if they are new. Only a weld number joins two inspections."""
        store, name = self.store, record["id"]
        before = store.value("SELECT joint FROM inspections WHERE id = ?", name)
        joint = self._named(record["weld"]) if weld_key(record["weld"] or "") else before
        joint = joint or store.value("INSERT INTO joints DEFAULT VALUES RETURNING id")
        recorded = record["recorded"] or {"verified": False}
        made = min(utc_text(datetime.fromisoformat(recorded["utc"])), now()) if recorded["verified"] else now()
        store.run(
            "INSERT INTO inspections (id, joint, sha256, source, made) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET joint = excluded.joint",
            *(name, joint, record["input"]["sha256"], record["source"], made),
        )
        revision = store.value(
            "INSERT INTO revisions (inspection, number, joint, folder, record)"
            " SELECT ?, count(*) + 1, ?, ?, ? FROM revisions WHERE inspection = ? RETURNING id",
            *(name, joint, name, json.dumps(record | {"profile": None}), name),
        )
        for each in {joint, before} - {None}:
            self._refresh(each)
        return revision

    def _set_aside(self, name: str, revision: int, number: int) -> None:
        kept = self._unused(f"earlier/{name}", number)
        self.store.run("UPDATE revisions SET folder = ? WHERE id = ?", kept, revision)
        if (self.out / name).exists():
            self.store.move(name, kept)

    def _unused(self, parent: str, first: int) -> str:
        return next(f"{parent}/{n}" for n in itertools.count(first) if not (self.out / parent / str(n)).exists())


def _current(joint: Joint, basis: str | None) -> Joint:
    if basis not in (None, joint.basis):
        raise InputError("the joint has changed since this page was drawn: look at it again")
    return joint


def _weld(text: str) -> Weld:
    values = json.loads(text)
    return Weld(**values | {"welders": tuple(values.get("welders", ()))})


def _gist(record: Record) -> Record:
    """All that makes a result another one. A recording that was moved or copied gives the same."""
    return json.loads(json.dumps(record | {"profile": None, "input": None}))
