"""Taking a trolley's joints into the office's register."""

import json
import sqlite3
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import PurePath

from weld_core.errors import InputError
from weld_records.joints.basis import ELSEWHERE, Basis
from weld_records.joints.joint import Joint
from weld_records.joints.loading import listed_welds
from weld_records.merging.decisions import DecisionMerge
from weld_records.merging.source import Source
from weld_records.register import Register, gist_of
from weld_records.results.draft import Pictures
from weld_verdict.joints.decisions import now

_REVISIONS = "SELECT * FROM revisions WHERE inspection = ? ORDER BY number"


@dataclass
class Merged:
    """What was new to the office."""

    revisions: int = 0
    decisions: int = 0
    signatures: int = 0
    #: Where the office's decisions and the trolley's differed, and what stands.
    conflicts: list[str] = field(default_factory=list)


class MergingRegister(Register):
    """Each joint comes over in one transaction, so an interrupted merge never leaves half of what is known of one."""

    def take_list(self, source: Source) -> int:
        """The welds that only the trolley lists. The office's own entries stand."""
        ours = self.welds()
        new = [weld for weld in listed_welds(source.register.store) if not ours.has(weld.line, weld.number)]
        self.add_welds(new)
        return len(new)

    def take_joint(self, source: Source, theirs: Joint) -> Merged:
        merged, names = Merged(), {}
        with self.store.change():
            for inspection in theirs.inspections:
                name, revisions = self._take_revisions(source, inspection.id, merged)
                names[inspection.id] = name
                decisions = DecisionMerge(self, name, inspection, revisions)
                decisions.run()
                merged.decisions += decisions.added
                merged.conflicts += decisions.conflicts
            for name in names:
                for (other,) in source.register.store.run("SELECT other FROM unlike WHERE inspection = ?", name):
                    if other in names:
                        self.store.run("INSERT OR IGNORE INTO unlike VALUES (?, ?)", names[name], names[other])
            joints = [self._refresh(self._joint_of(name).id) for name in names.values()]
            if joints:
                self._take_signatures(source, theirs, joints[-1], merged)
        return merged

    def _take_revisions(self, source: Source, their_name: str, merged: Merged) -> tuple[str, dict[int, int]]:
        """The inspection's id here, and the number here of each of its revisions."""
        rows = source.register.store.run(_REVISIONS, their_name)
        name = self._id_for(json.loads(rows[-1]["record"]))
        if PurePath(name).name != name or name.startswith("."):
            raise InputError(f"{name!r} cannot be the name of an inspection's folder")
        if not self.store.run(_REVISIONS, name) and (self.out / name).exists():
            self._adopt(self.out / name)
        ours = self.store.run(_REVISIONS, name)
        gists = [gist_of(json.loads(each["record"]) | {"id": name}) for each in ours]
        numbers: dict[int, int] = {}
        new: list[sqlite3.Row] = []
        for row in rows:
            # In order, so that the trolley's last word on a recording is never taken for an earlier one.
            gist, after = gist_of(json.loads(row["record"]) | {"id": name}), max(numbers.values(), default=0)
            if gist in gists[after:]:
                numbers[row["number"]] = gists.index(gist, after) + 1
            else:
                new.append(row)
                numbers[row["number"]] = len(ours) + len(new)
        if new and ours:
            self._set_aside(name, ours[-1]["id"], len(ours))
        for row in new:
            folder = name if row is new[-1] else self._unused(f"earlier/{name}", numbers[row["number"]])
            self._take_revision(source.revision_files(row), name, folder)
        if not ours:
            # A lap from before a repair must not seem to follow it because it was merged later.
            made = source.register.store.value("SELECT made FROM inspections WHERE id = ?", their_name)
            self.store.run("UPDATE inspections SET made = ? WHERE id = ?", min(made, now()), name)
        merged.revisions += len(new)
        return name, numbers

    def _take_revision(self, files: dict[str, bytes], name: str, folder: str) -> None:
        record = json.loads(files["report.json"])
        if record["id"] != name:
            record["id"] = name
            files["report.json"] = json.dumps(record, indent=1).encode()
        revision = self._enter(Pictures(record, files.__getitem__))
        self.store.run("UPDATE revisions SET folder = ? WHERE id = ?", folder, revision)
        self.store.run("UPDATE inspections SET stale = 1 WHERE id = ?", name)
        self.store.move(self.store.stage(files), folder)

    def _take_signatures(self, source: Source, theirs: Joint, ours: Joint, merged: Merged) -> None:
        """One counts here only if the joint is just what was signed. Otherwise it is kept, as history."""
        our_basis, their_basis = (replace(Basis.parse(each.basis), list_changes=0) for each in (ours, theirs))
        is_alike = our_basis == their_basis and ours.listed == theirs.listed and not merged.conflicts
        for signature in theirs.signatures:
            if self.store.value("SELECT 1 FROM signatures WHERE sha256 = ?", signature["sha256"]):
                continue
            files = source.files(signature["folder"])
            if sha256(files.get("record.json", b"")).hexdigest() != signature["sha256"]:
                raise InputError(f"{source.folder / signature['folder']} is not what was signed")
            folder = self._unused(f"signed/{ours.inspections[-1].id}", 1 + merged.signatures + len(ours.signatures))
            staged = self.store.stage(files)
            for name in files:
                (self.out / staged / name).chmod(0o444)
            self.store.move(staged, folder)
            # The last signature is the one that counts, so one that the office holds good keeps that place.
            place = self.store.value("SELECT min(0, min(id)) - 1 FROM signatures") if ours.signature else None
            holds = is_alike and signature["basis"] == theirs.basis
            self.store.run(
                "INSERT INTO signatures (id, joint, signature, verdict, basis, folder, sha256)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(place, ours.id, signature["signature"], signature["verdict"]),
                *(ours.basis if holds else f"{ELSEWHERE} {signature['basis']}", folder, signature["sha256"]),
            )
            merged.signatures += 1
        self._refresh(ours.id)
