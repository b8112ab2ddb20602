"""A joint as it stands, over all its inspections and repairs."""

from collections import Counter
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

from weld_core.errors import InputError
from weld_core.findings import Verdict
from weld_records.joints.basis import Basis
from weld_records.joints.items import Group, Item, Repair, groups_of, repairs_of
from weld_records.joints.naming import Named
from weld_records.joints.reviewed import ReviewedInspection
from weld_records.joints.signature import Signature
from weld_records.lists.names import full_name
from weld_records.lists.welds import Weld
from weld_records.results.record import Record
from weld_verdict.assessment import Assessment
from weld_verdict.joints.gaps import Gap


class ListChange(NamedTuple):
    at: str
    change: str


class Join(NamedTuple):
    """The person `name` said that what was filed under the number `filed_as` is of this joint."""

    at: str
    name: str
    filed_as: str
    #: One of the inspections that came with it.
    inspection: str


@dataclass(frozen=True)
class Joint:
    id: int
    number: str | None
    listed: Weld | None
    assessment: Assessment
    #: Oldest first.
    inspections: tuple[ReviewedInspection, ...]
    #: Each one's fields, `verdict`, `basis`, `folder` and `sha256`; oldest first.
    signatures: tuple[Record, ...] = ()
    #: The verdict that an older version of weld gave it, if today's rules gave another.
    former_verdict: str | None = None
    line: str | None = None
    list_changes: tuple[ListChange, ...] = ()
    joins: tuple[Join, ...] = ()
    #: Whether the register has a weld list, and this number is not in it.
    is_unlisted: bool = False
    #: The joints that a person may say it is, such as W-001 for W-001R1.
    offers: tuple[Named, ...] = ()

    @property
    def name(self) -> str:
        return full_name(self.line, self.number) if self.number else "".join(each.id for each in self.inspections)

    @property
    def verdict(self) -> Verdict | None:
        """None until it is inspected."""
        return self.assessment.verdict if self.inspections else None

    @cached_property
    def items(self) -> list[Item]:
        """Of each inspection: its findings, then those that were dismissed, then its gaps."""
        items = []
        for each in self.inspections:
            flaws = sorted(each.standing.flaws, key=lambda flaw: flaw.state == "dismissed")
            items += [Item(each, flaw) for flaw in flaws] + [Item(each, gap) for gap in each.standing.gaps]
        return items

    @cached_property
    def groups(self) -> list[Group]:
        """Its items, with neighbouring findings of one kind together."""
        return groups_of(self.items)

    @cached_property
    def repairs(self) -> list[Repair]:
        return repairs_of(self.items)

    def inspection(self, name: str) -> ReviewedInspection:
        for each in self.inspections:
            if each.id == name:
                return each
        raise InputError(f"{self.name} has no inspection {name}")

    def item(self, inspection: str, key: str) -> Item:
        for item in self.items:
            if (item.inspection.id, item.key) == (inspection, key):
                return item
        raise InputError(f"the inspection {inspection} has no finding or gap {key!r}")

    @cached_property
    def unchecked_repairs(self) -> list[Item]:
        """Those that no inspection of this joint by the same method has followed."""
        return [self.item(inspection, key) for inspection, key in self.assessment.unchecked_repairs]

    @property
    def reasons(self) -> list[str]:
        """Why it is not accepted, each once."""
        reasons = [_reason(item) for item in self.items if item.waits or item.state == "reject"]
        for item in self.unchecked_repairs:
            kind, date = item.subject["kind"].replace("_", " "), item.subject["repaired"][:10]
            reasons.append(f"{kind}: repaired on {date}, and not inspected since")
        return list(dict.fromkeys(reasons))

    @property
    def is_as_found(self) -> bool:
        """Whether one record says all that there is to say of it."""
        has_history = self.former_verdict or self.list_changes or self.signatures or self.joins
        is_plain = len(self.inspections) < 2 and not (has_history or self.is_unlisted or self.offers)
        return is_plain and all(each.is_as_found for each in self.inspections)

    @property
    def basis(self) -> str:
        """It changes with every revision, decision and import, so it tells whether a page or a signature is current."""
        counts = {each.id: (each.revision, len(each.standing.inspection.decisions)) for each in self.inspections}
        return str(Basis(counts, str(self.verdict), len(self.list_changes)))

    @property
    def signature(self) -> Record | None:
        return self.signatures[-1] if self.signatures and self.signatures[-1]["basis"] == self.basis else None

    @property
    def signed_as(self) -> Signature | None:
        given = self.signature
        return Signature(**{each.name: given[each.name] for each in fields(Signature)}) if given else None

    @property
    def naming_remark(self) -> str | None:
        """What is amiss with its number."""
        remarks = [f"{self.name} is not in the weld list"] * self.is_unlisted
        if self.offers:
            others = " or ".join(each.name for each in self.offers)
            is_repair = self.offers[0].number.casefold() != (self.number or "").casefold()
            remarks.append(f"{'it' if remarks else self.name} may be {'a repair of' if is_repair else 'weld'} {others}")
        return ", and ".join(remarks) or None

    @property
    def unsignable(self) -> str | None:
        """Why it cannot be signed yet."""
        if any(item.state == "review" for item in self.items):
            return "something is still to review"
        if self.verdict in ("accept", "reject"):
            return None
        if self.unchecked_repairs:
            return "a repair awaits its re-inspection"
        gaps = (item.assessed for item in self.items if isinstance(item.assessed, Gap) and item.waits)
        return next((gap.reason for gap in gaps if gap.from_register), "not all of the joint has been seen")

    def row(self) -> Record:
        """Its row in the overview, the queue and the exports: its summary, and what traces it."""
        listed = self.listed or Weld("")
        to_settle = sum(group.waits for group in self.groups) + (self.is_unlisted and bool(self.offers))
        return self.summary() | {
            "line": self.line,
            "drawing": listed.drawing,
            "wps": listed.wps,
            "heats": list(listed.heats),
            "welded": listed.welded,
            "material": listed.material,
            "process": listed.process,
            "required_tests": listed.tests,
            "standard": listed.standard,
            "remark": self.naming_remark,
            "other": dict(listed.other),
            "to_settle": 0 if self.signature else to_settle,
            "to_sign": bool(self.inspections) and not (self.signature or self.unsignable),
        }

    def summary(self) -> Record:
        """How it stands."""
        listed, records = self.listed or Weld(""), [each.revisions[-1] for each in self.inspections]
        latest = records[-1] if records else {"id": None, "coverage": None, "pipe": {}}
        place: Record = next((each["position"] for each in reversed(records) if each["position"]), {})
        states, signature = Counter(item.state for item in self.items), self.signature or {}
        standings = self.assessment.standings
        flaws = [flaw for standing in standings for flaw in standing.flaws]
        failed = [flaw.finding.kind for flaw in flaws if flaw.state in ("reject", "repaired")]
        names = (each.name for standing in standings for each in standing.inspection.decisions)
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
            "findings": len(flaws) - states["dismissed"],
            "to_repair": states["reject"],
            "to_review": states["review"] + states["unseen"],
            "repairs": sum(flaw.repaired is not None for flaw in flaws),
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


def _reason(item: Item) -> str:
    if isinstance(item.assessed, Gap):
        return item.assessed.reason
    finding = item.assessed.finding
    what = finding.description if finding.kind == "other" and finding.description else finding.kind.replace("_", " ")
    if rejected := item.assessed.ruling.last("reject"):
        return f"{what}: {rejected.name} judged it beyond limits, and nobody has reopened that"
    if finding.status == "review":
        return f"{what}: to review"
    rules = "; ".join(dict.fromkeys(check.rule for check in finding.checks if check.broken))
    return f"{what}: beyond the limits that have been in force for it ({rules})"
