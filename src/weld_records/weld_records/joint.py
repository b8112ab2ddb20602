"""A joint as it stands, over all its inspections and repairs."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from weld_core.errors import InputError
from weld_records.decisions import Decision, utc_text
from weld_records.record import Record
from weld_records.reviewing import reviewed, verdict_among
from weld_records.welds import Weld

_RADIOGRAPHS = ("films", "castings", "ct")


@dataclass(frozen=True)
class Inspection:
    #: As reviewed.
    record: Record
    #: By the recording's clock if that is verified, or else when it was first filed.
    made: str

    @classmethod
    def of(
        cls, revisions: list[Record], made: str, decisions: list[Decision], listed: Weld | None, renamed: list[str]
    ) -> "Inspection":
        """`decisions` are those on the whole joint; `renamed` are the inspections that have left it."""
        latest = revisions[-1]
        doubts = [f"a rerun gave this joint's inspection {name} another weld number" for name in renamed]
        if listed and listed.contradicts(wall := latest["pipe"]["wall_mm"]):
            doubts.append(f"it was graded for a wall of {wall:g} mm, but the weld list says {listed.wall_mm:g} mm")
        own = [each for each in decisions if each.inspection == latest["id"]]
        repairs = [each.date for each in decisions if each.action == "repair" and each not in own]
        stamped = utc_text(datetime.fromisoformat(latest["recorded"]["utc"])) if latest["recorded"] else made
        if later := [date for date in repairs if stamped < date < made]:
            doubts.append(f"its own clock dates it before the repair of {max(later)[:10]}, so it may not show that")
        return cls(reviewed(revisions, own, doubts), made)

    @property
    def date(self) -> str:
        return (self.record["recorded"] or {"utc": self.made})["utc"][:10]

    @property
    def revision(self) -> int:
        return self.record["review"]["revision"]

    @property
    def sees_inside(self) -> bool:
        return self.record["source"] in _RADIOGRAPHS

    @property
    def has_history(self) -> bool:
        """Whether it stands otherwise than its last revision says."""
        earlier = any(finding["revision"] < self.revision for finding in self.record["findings"])
        return earlier or bool(self.record["review"]["decisions"])

    @property
    def is_whole_lap(self) -> bool:
        gaps = self.record["review"]["gaps"]
        return self.record["source"] == "lap" and all(gap["cleared"] or gap["status"] != "unseen" for gap in gaps)


@dataclass(frozen=True)
class Item:
    """A finding or a gap of one inspection."""

    inspection: Inspection
    subject: Record
    #: A finding's status or a gap's, or else dismissed, repaired, cleared, or superseded (by a later lap).
    state: str

    @property
    def is_finding(self) -> bool:
        return "kind" in self.subject

    @property
    def waits(self) -> bool:
        return self.state in ("review", "unseen")


@dataclass(frozen=True)
class Joint:
    id: int
    number: str | None
    listed: Weld | None
    #: Oldest first.
    inspections: tuple[Inspection, ...]
    #: Each one's fields, `verdict`, `basis`, `folder` and `sha256`; oldest first.
    signatures: tuple[Record, ...] = ()

    @property
    def name(self) -> str:
        return self.number or "".join(each.record["id"] for each in self.inspections)

    @cached_property
    def items(self) -> list[Item]:
        items = []
        for index, each in enumerate(self.inspections):
            review = each.record["review"]
            driven_again = any(later.is_whole_lap for later in self.inspections[index + 1 :])
            items += [
                Item(each, one, "repaired" if one["repaired"] else one["status"]) for one in each.record["findings"]
            ]
            items += [Item(each, one, "dismissed") for one in review["dismissed"]]
            for gap in review["gaps"]:
                state = "superseded" if driven_again and gap["status"] == "unseen" else gap["status"]
                items.append(Item(each, gap, "cleared" if gap["cleared"] else state))
        return items

    def inspection(self, name: str) -> Inspection:
        for each in self.inspections:
            if each.record["id"] == name:
                return each
        raise InputError(f"{self.name} has no inspection {name}")

    def item(self, inspection: str, key: str) -> Item:
        for item in self.items:
            if (item.inspection.record["id"], item.subject["key"]) == (inspection, key):
                return item
        raise InputError(f"the inspection {inspection} has no finding or gap {key!r}")

    @cached_property
    def unchecked_repairs(self) -> list[Item]:
        """Those that no inspection by the same method has followed."""
        return [
            item
            for item in self.items
            if item.state == "repaired"
            and not any(
                other.sees_inside == item.inspection.sees_inside
                and other.made > max(item.subject["repaired"], item.inspection.made)
                for other in self.inspections
            )
        ]

    @cached_property
    def verdict(self) -> str | None:
        """None until it is inspected."""
        findings = [item.subject for item in self.items if item.is_finding and item.state == item.subject["status"]]
        gaps = {item.state for item in self.items if item.waits and not item.is_finding}
        gaps |= {"unseen"} if self.unchecked_repairs else set()
        return verdict_among(findings, gaps) if self.inspections else None

    @property
    def basis(self) -> str:
        """It changes with every revision and decision, so it tells whether a page or a signature is still current."""
        reviews = [(each.record["id"], each.record["review"]) for each in self.inspections]
        return " ".join([*(f"{id}:{r['revision']}:{len(r['decisions'])}" for id, r in reviews), str(self.verdict)])

    @property
    def signature(self) -> Record | None:
        return self.signatures[-1] if self.signatures and self.signatures[-1]["basis"] == self.basis else None

    @property
    def unsignable(self) -> str | None:
        """Why it cannot be signed yet."""
        if any(item.state == "review" for item in self.items):
            return "something is still to review"
        if self.verdict in ("accept", "reject"):
            return None
        return "a repair awaits its re-inspection" if self.unchecked_repairs else "not all of the joint has been seen"

    def summary(self) -> Record:
        """Its row in the overview and the exports."""
        listed, records = self.listed or Weld(""), [each.record for each in self.inspections]
        latest = records[-1] if records else {"id": None, "coverage": None, "pipe": {}}
        place: Record = next((each["position"] for each in reversed(records) if each["position"]), {})
        states, signature = Counter(item.state for item in self.items), self.signature or {}
        failed = [item.subject["kind"] for item in self.items if item.state in ("reject", "repaired")]
        names = (each["name"] for record in records for each in record["review"]["decisions"])
        return {
            "weld": self.number,
            "verdict": self.verdict,
            "id": latest["id"],
            "chainage_m": listed.chainage_m,
            "welders": list(listed.welders),
            "wall_mm": listed.wall_mm or latest["pipe"].get("wall_mm"),
            "diameter_mm": listed.diameter_mm or latest["pipe"].get("diameter_mm"),
            "inspected": self.inspections[-1].date if records else None,
            "inspections": [each["id"] for each in records],
            "coverage": latest["coverage"],
            "findings": sum(len(each["findings"]) for each in records),
            "to_repair": states["reject"],
            "to_review": states["review"] + states["unseen"],
            "repairs": states["repaired"],
            "to_reinspect": len(self.unchecked_repairs),
            "failed_for": sorted(set(failed)),
            "decided_by": list(dict.fromkeys(names)),
            "signed_by": signature.get("name"),
            "signed": signature.get("date"),
            "latitude": place.get("latitude"),
            "longitude": place.get("longitude"),
            "report": latest["id"] and f"{latest['id']}/report.html",
            "signed_record": signature.get("folder") and f"{signature['folder']}/index.html",
        }
