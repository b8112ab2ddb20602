"""The register of an output folder: joints, their inspections, and what people decided."""

import itertools
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Self

import numpy as np

from weld_core.errors import InputError
from weld_records.joints.films import check_description
from weld_records.joints.joint import Joint
from weld_records.joints.listing import enter_welds, note_change, note_recording
from weld_records.joints.loading import DECISION_COLUMNS, listed_welds, load_joint, weld_of
from weld_records.joints.naming import after_joins, meant_by, named_joint
from weld_records.joints.signature import Signature
from weld_records.joints.steel import same_steel
from weld_records.joints.store import NAME, Store
from weld_records.lists.names import on_several_lines, weld_key
from weld_records.lists.welds import Weld, WeldList
from weld_records.pages.overview import in_line_order, overview_files
from weld_records.pages.report import JOINT_PAGE, joint_page, report_page, signed_files, with_page
from weld_records.results.draft import Draft, Pictures
from weld_records.results.record import Record
from weld_verdict.assessment import admit
from weld_verdict.joints.decisions import Decision, now, utc_text
from weld_verdict.joints.flaws import Flaw


@dataclass(frozen=True)
class Filed:
    folder: Path
    #: The revision's row in the register, and its joint's.
    revision: int
    joint: int


class ChangedError(InputError):
    """The joint is no longer as the person saw it."""


def read_record(folder: Path) -> Record:
    try:
        record = json.loads((folder / "report.json").read_bytes())
        if not isinstance(record, dict):
            raise ValueError("it is no record of an inspection")
        return record
    except ValueError as error:
        raise InputError(f"{folder / 'report.json'} is damaged ({error}); move its folder away") from None


class Register:
    """Any number of processes may have it open. Each change is saved when its method returns."""

    def __init__(self, out: Path, create: bool = True) -> None:
        if not (create or (out / NAME).is_file() or any(out.glob("*/report.json"))):
            raise InputError(f"{out}: no reports in this folder; `weld inspect --out` makes them")
        self.out, self.store = out, Store(out)
        if self.store.value("SELECT 1 FROM joints WHERE outdated"):
            with self.store.change():
                self._assess_outdated()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def add_welds(self, welds: Iterable[Weld]) -> list[str]:
        """Add to the weld list. What a new entry leaves empty stays as it was. Returns the joints that it unsigns."""
        with self.store.change():
            signed = {row[0] for row in self.store.run("SELECT id FROM joints WHERE json_extract(summary, '$.signed')")}
            joints = map(self._refresh, sorted(enter_welds(self.store, list(welds))))
            return [joint.name for joint in joints if joint.id in signed and not joint.signature]

    def welds(self) -> WeldList:
        rows = self.store.run(
            "SELECT weld_key, sha256, standard FROM inspections i JOIN joints j ON j.id = joint"
            " WHERE standard IS NOT NULL ORDER BY made, i.rowid"
        )
        others = self.store.run("SELECT number, line_name FROM joints WHERE listed IS NULL AND weld_key IS NOT NULL")
        standards = {name: row["standard"] for row in rows for name in row[:2] if name}
        return WeldList(listed_welds(self.store), standards, (Weld(number, line=line) for number, line in others))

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
            is_new = not revisions or gist_of(json.loads(revisions[-1]["record"])) != gist_of(record)
            if is_new and revisions:
                self._set_aside(name, revisions[-1]["id"], len(revisions))
            revision = self._enter(Pictures(record, draft.pictures.read)) if is_new else revisions[-1]["id"]
            joint = self._joint_of(name)
            if record["id"] != draft.record["id"] or "report.html" not in draft.files:
                draft = with_page(replace(draft, record=record), joint.listed)
            files = draft.files | {"report.json": json.dumps(record, indent=1, allow_nan=False).encode()}
            files[JOINT_PAGE] = joint_page(joint)
            if is_new:
                store.move(store.stage(files), name)
            else:
                lost = {file: content for file, content in files.items() if not (self.out / name / file).exists()}
                staged = store.stage(lost)
                for file in lost:
                    store.move(f"{staged}/{file}", f"{name}/{file}")
            if not joint.is_as_found or draft.listed != joint.listed:
                store.run("UPDATE inspections SET stale = 1 WHERE id = ?", name)
            return Filed(self.out / name, revision, joint.id)

    def joint(self, key: int | str, line: str | None = None) -> Joint:
        """By its id, its weld number, its full name such as A/7, or the id of one of its inspections."""
        found: int | None = key if isinstance(key, int) else None
        if isinstance(key, str):
            if len(meant := meant_by(self.store, line, key)) > 1:
                raise InputError(f"{on_several_lines(key, meant)}: give the line too, as in {meant[0].name}")
            found = meant[0].id if meant else self.store.value("SELECT joint FROM inspections WHERE id = ?", key)
        rows = found and self.store.run("SELECT * FROM joints WHERE id = ?", after_joins(self.store, found))
        if not rows:
            raise InputError(f"no joint {key} in the register of {self.out}")
        return load_joint(self.store, rows[0])

    def summaries(self, waiting: bool = False) -> list[Record]:
        """Each joint's row, with its id as `joint`, along the line; or only of those that wait for a person."""
        rows = self.store.run(f"SELECT id, summary FROM joints WHERE {'waiting' if waiting else 'summary NOT NULL'}")
        return in_line_order([json.loads(summary) | {"joint": joint} for joint, summary in rows])

    def row(self, joint: int) -> Record:
        return json.loads(self.store.value("SELECT summary FROM joints WHERE id = ?", joint) or "{}")

    def verdict(self, joint: int) -> str:
        return self.row(joint)["verdict"]

    def waiting_after(self, joint: int) -> int | None:
        """The next joint, in the order of filing and round again, that waits for a person."""
        return self.store.value("SELECT id FROM joints WHERE waiting AND id != ? ORDER BY id < ?, id", joint, joint)

    def last_signatures(self) -> list[Record]:
        """The last of each person who has signed, oldest first."""
        query = (
            "SELECT signature, max(id) AS last FROM signatures GROUP BY json_extract(signature, '$.name') ORDER BY last"
        )
        return [json.loads(row[0]) for row in self.store.run(query)]

    def project(self, **given: str | None) -> dict[str, str]:
        """What a hand-over says of the `project`, `client` and `contractor`. Those that are given are kept."""
        for field, text in given.items():
            if text is not None:
                self.store.run("REPLACE INTO project VALUES (?, ?)", field, text.encode(errors="replace").decode())
        return {row["field"]: row["text"] for row in self.store.run("SELECT * FROM project")}

    def decided(self) -> list[int]:
        """The joints that have decisions, in the order of their first."""
        query = (
            "SELECT joint FROM decisions d JOIN inspections i ON i.id = inspection GROUP BY joint ORDER BY min(d.id)"
        )
        return [row[0] for row in self.store.run(query)]

    def decide(self, decision: Decision, basis: str | None = None) -> Joint:
        """Append a decision and grade the joint again. With the `basis` that the person saw, only if that holds."""
        return self.decide_together([decision], basis)

    def decide_together(self, decisions: Sequence[Decision], basis: str | None = None) -> Joint:
        """As `decide`, for several findings of one joint: all are kept, or none. Repairs become one repair."""
        if not decisions:
            raise InputError("choose at least one finding")
        with self.store.change():
            before = _current(self._joint_of(decisions[0].inspection), basis)
            decisions = [_completed(each, before, decisions[-1].at) for each in decisions]
            for decision in decisions:
                values = vars(decision) | {"details": json.dumps(decision.details)}
                self.store.run(
                    f"INSERT INTO decisions ({DECISION_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values.values()
                )
            after = self._refresh(before.id)
            for decision in decisions:
                admit(decision, before.assessment, after.assessment)  # If it refuses, the change is rolled back.
            return after

    def join(self, key: int | str, target: int | str, name: str, basis: str | None = None) -> Joint:
        """The person `name` says that a joint, such as W-001R1, is one of its `offers`. Its inspections move there."""
        if not name.strip():
            raise InputError("joining needs the name of who does it")
        with self.store.change():
            joint, into = _current(self.joint(key), basis), self.joint(target)
            if into.id not in (each.id for each in joint.offers):
                raise InputError(f"{joint.name} is not numbered as a repair of {into.name}: rerun it with --weld")
            self.store.run("UPDATE joins SET target = ? WHERE target = ?", into.id, joint.id)
            self.store.run("INSERT INTO joins VALUES (?, ?, ?, ?)", joint.id, into.id, name.strip(), now())
            self.store.run("UPDATE inspections SET joint = ? WHERE joint = ?", into.id, joint.id)
            self.store.run("UPDATE joints SET summary = NULL, waiting = 0 WHERE id = ?", joint.id)
            if not joint.line and into.line:  # The next input with no line may be another line's.
                self.store.run(
                    "UPDATE joints SET weld_key = NULL, number_key = NULL, name_key = NULL WHERE id = ?", joint.id
                )
            for inspection in joint.inspections:
                self._compare_steel(inspection.id, into.id)
            return self._refresh(into.id)

    def sign(self, key: int | str, signature: Signature, basis: str | None = None) -> Path:
        """Freeze the joint's record and reports in a folder that nothing writes to again."""
        with self.store.change():
            joint = _current(self.joint(key), basis)
            if basis and (earlier := joint.signature):
                raise ChangedError(f"{earlier['name']} has signed {joint.name} since this page was drawn")
            if joint.unsignable:
                raise InputError(f"{joint.name} cannot be signed: {joint.unsignable}")
            signature.check_date(datetime.fromisoformat(joint.inspections[-1].made))
            files = signed_files(joint, signature, self.pictures)
            folder = self._unused(f"signed/{joint.inspections[-1].id}", 1)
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
        with self.store.change():
            known = {row[0] for row in self.store.run("SELECT id FROM inspections")}
            for folder in sorted(each for each in self.out.iterdir() if each.name not in known):
                if (folder / "report.json").is_file():
                    self._adopt(folder)
        self.redraw_reports()
        with self.store.change():
            failures = self.store.run("SELECT failure FROM work WHERE failure NOT NULL ORDER BY path")
            self.store.replace("", overview_files(self.summaries(), [row[0] for row in failures]))

    def redraw_reports(self, only: str | None = None) -> None:
        """Bring each inspection's pages up to date where they lag behind the register, or `only` this one's."""
        for row in self.store.run("SELECT id FROM inspections WHERE stale AND id = coalesce(?, id)", only):
            with self.store.change():
                self._redraw(row["id"])

    def _redraw(self, name: str) -> None:
        joint = self._joint_of(name)
        with suppress(FileNotFoundError):  # A rerun brings back what was deleted, and draws it again.
            report = report_page(self.pictures(joint.inspection(name).record), joint.listed, joint=joint)
            self.store.replace(name, {"report.html": report, JOINT_PAGE: joint_page(joint)})
        self.store.run("UPDATE inspections SET stale = 0 WHERE id = ?", name)

    def pictures(self, record: Record) -> Pictures:
        """The register keeps no profile: that is in the inspection's folder."""
        folder = self.out / record["id"]
        return Pictures.in_folder(record | {"profile": read_record(folder)["profile"]}, folder)

    def _joint_of(self, inspection: str) -> Joint:
        return self.joint(self.store.value("SELECT joint FROM inspections WHERE id = ?", inspection) or inspection)

    def _refresh(self, key: int) -> Joint:
        """Assess the joint again, for its row in the overview; its reports go stale if what they show has changed."""
        joint = self.joint(key)
        key, summary = joint.id, joint.row() if joint.inspections or joint.listed else None
        waiting = summary["to_settle"] if summary else 0
        drawn = [joint.basis, joint.reasons, len(joint.signatures), joint.naming_remark]
        shown = None if joint.is_as_found else sha256(json.dumps(drawn).encode()).hexdigest()
        if shown != self.store.value("SELECT drawn_from FROM joints WHERE id = ?", key):
            self.store.run("UPDATE inspections SET stale = 1 WHERE joint = ?", key)
        self.store.run(
            "UPDATE joints SET summary = ?, waiting = ?, drawn_from = ? WHERE id = ?",
            *(summary and json.dumps(summary), waiting, shown, key),
        )
        return joint

    def _assess_outdated(self) -> None:
        """After an upgrade, every joint is assessed by today's rules. Nothing that was filed or decided changes."""
        rows = self.store.run("SELECT * FROM joints WHERE outdated")
        for row in rows:
            note_recording(self.store, row["id"], weld_of(row))
        for row in rows:
            for (name,) in self.store.run("SELECT id FROM inspections WHERE joint = ?", row["id"]):
                self._compare_steel(name, row["id"])
            joint, former = self.joint(row["id"]), self.row(row["id"]).get("verdict")
            if former != joint.verdict:
                self.store.run("UPDATE joints SET former_verdict = ? WHERE id = ?", former, joint.id)
            self._note_import_since_signing(joint)
            self.store.run("UPDATE joints SET outdated = 0 WHERE id = ?", row["id"])
            self._refresh(row["id"])

    def _note_import_since_signing(self, joint: Joint) -> None:
        """An older register kept no changes of the list, but a signed record shows what the list said then."""
        if joint.signature and joint.listed:
            with suppress(OSError, ValueError):
                signed = json.loads((self.out / joint.signature["folder"] / "record.json").read_bytes())["joint"]
                then = {name: signed[name] for name in ("welders", "chainage_m")}
                note_change(self.store, joint.id, replace(joint.listed, **then), joint.listed)

    def _compare_steel(self, name: str, joint: int, pictures: Pictures | None = None) -> None:
        """Note which of the joint's other laps show other steel. `pictures` are the lap's own, if not yet in place."""
        query = "SELECT id FROM inspections WHERE joint = ? AND source = 'lap'"
        laps = [row[0] for row in self.store.run(query, joint)]
        if name not in laps or len(laps) < 2 or (ours := self._steel(name, pictures)) is None:
            return
        for other in (each for each in laps if each != name):
            theirs = self._steel(other)
            if theirs is not None and same_steel(ours, theirs) is False:
                self.store.run("INSERT OR IGNORE INTO unlike VALUES (?, ?), (?, ?)", name, other, other, name)

    def _steel(self, name: str, pictures: Pictures | None = None) -> np.ndarray | None:
        """The lap's band, unless it showed no pipe or its folder is gone or damaged."""
        with suppress(OSError, InputError):
            band = (pictures or Pictures.in_folder(read_record(self.out / name), self.out / name)).band()
            return band.colour if band else None
        return None

    def _id_for(self, record: Record) -> str:
        """A recording keeps the id that it first got, and never takes another's."""
        same = _recording_of(record), record["source"]
        if known := self.store.value("SELECT id FROM inspections WHERE sha256 = ? AND source = ?", *same):
            return known
        for name in itertools.accumulate([record["id"], same[0][:8], same[1], same[0]], "{}_{}".format):
            if self.store.value("SELECT 1 FROM inspections WHERE id = ?", name):
                continue
            there = read_record(self.out / name) if (self.out / name).exists() else record
            if (_recording_of(there), there["source"]) == same:
                break
        return name

    def _adopt(self, folder: Path) -> None:
        record = read_record(folder)
        try:
            if folder.name == record.get("id") == self._id_for(record):
                self._enter(Pictures.in_folder(record, folder))
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder / 'report.json'} is damaged ({error!r}); move its folder away") from None

    def _enter(self, pictures: Pictures) -> int:
        """Add a revision, and its inspection and joint if they are new. Only a weld number joins two inspections."""
        store, record, name = self.store, pictures.record, pictures.record["id"]
        before = store.value("SELECT joint FROM inspections WHERE id = ?", name)
        is_named = weld_key(record["weld"] or "")
        joint = after_joins(store, named_joint(store, record.get("line"), record["weld"])) if is_named else before
        joint = joint or store.value("INSERT INTO joints DEFAULT VALUES RETURNING id")
        recorded = record["recorded"] or {"verified": False}
        made = min(utc_text(datetime.fromisoformat(recorded["utc"])), now()) if recorded["verified"] else now()
        store.run(
            "INSERT INTO inspections (id, joint, sha256, source, made, standard, filed_as)"
            " SELECT ?, id, ?, ?, ?, ?, recording_key FROM joints WHERE id = ? ON CONFLICT (id) DO UPDATE"
            " SET joint = excluded.joint, standard = excluded.standard,"
            " filed_as = CASE WHEN joint = excluded.joint THEN filed_as ELSE excluded.filed_as END",
            *(name, _recording_of(record), record["source"], made, record["settings"]["standard"], joint),
        )
        self._compare_steel(name, joint, pictures)
        revision = store.value(
            "INSERT INTO revisions (inspection, number, joint, folder, record)"
            " SELECT ?, count(*) + 1, ?, ?, ? FROM revisions WHERE inspection = ? RETURNING id",
            *(name, joint, name, json.dumps(record | {"profile": None}), name),
        )
        # A new joint may give a second line the number of one that was filed with no line.
        namesakes = set() if self.row(joint) else {each.id for each in meant_by(store, None, record["weld"] or "")}
        for each in {joint, before, *namesakes} - {None}:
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
        raise ChangedError("the joint has changed since this page was drawn: look at it again")
    return joint


def _completed(decision: Decision, joint: Joint, at: str) -> Decision:
    """With what only the register knows."""
    inspection = joint.inspection(decision.inspection)
    decision = replace(decision, at=at, seen_revision=inspection.revision)
    if decision.action == "add":
        return replace(decision, target="")
    if decision.action == "describe":
        check_description(decision, inspection.revisions[-1])
    elif decision.action == "reopen":
        reopened = joint.item(decision.inspection, decision.target).assessed
        if isinstance(reopened, Flaw) and reopened.ruling.is_only_added:
            return replace(decision, details={"withdraws": True})
    return decision


def _recording_of(record: Record) -> str:
    """A lap that a later drive has finished is still the inspection that its first drive began."""
    return record["input"].get("continues") or record["input"]["sha256"]


def gist_of(record: Record) -> Record:
    """All that makes a result another one. A recording that was moved or copied gives the same."""
    return json.loads(json.dumps(record | {"profile": None, "input": None}))
