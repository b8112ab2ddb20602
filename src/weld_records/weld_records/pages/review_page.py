"""The page on which a person settles one joint."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

from weld_core.kinds import ISO6520
from weld_records.joints.films import FILM_FIELDS
from weld_records.joints.items import Group, Item
from weld_records.joints.joint import Joint
from weld_records.pages import pictures
from weld_records.pages.report import render
from weld_records.pages.wording import Wording, words
from weld_records.register import Register
from weld_records.results.draft import Pictures, picture_name
from weld_records.results.record import Record
from weld_verdict.joints.decisions import ACTIONS, CUT_OUT, READINGS
from weld_verdict.joints.flaws import Flaw


def listed_groups(joint: Joint) -> list[Group]:
    """Findings to review, then gaps, then the rest."""
    groups = [
        group
        for group in joint.groups
        if any(not item.is_finding or pictures.is_worth_showing(item.subject) for item in group.members)
    ]
    return sorted(
        groups, key=lambda group: (not group.waits, not group.worst.is_finding, group.worst.state != "reject")
    )


def review_page(register: Register, joint: Joint, asked: Mapping[str, str]) -> bytes:
    """`asked` may name an inspection (`of`) and an `item` of it, which is shown with its neighbours or `alone`."""
    groups = listed_groups(joint)
    group = _chosen(joint, groups, asked)
    members = group.members if group else ()
    inspections = {each.id: each for each in joint.inspections}
    inspection = group.worst.inspection if group else inspections.get(asked.get("of", ""), joint.inspections[-1])
    record, keys = inspection.record, [item.key for item in members]
    say, signatures = Wording.of(record), register.last_signatures()
    page = {
        "joint": joint.id,
        "of": inspection.id,
        "items": keys,
        "here": {"of": inspection.id} | ({"item": keys[0], "alone": asked.get("alone", "")} if keys else {}),
        "basis": joint.basis,
        "signature": joint.signature and joint.signature["id"],
        "certificates": {each["name"]: each["certificate"] for each in signatures},
        "films": inspection.films,
        "unit": say.unit,
        "scales": {entry["image"]: _scale(entry, say) for entry in record.get("images", ())},
    }
    rulings = [item.assessed.ruling for item in members if isinstance(item.assessed, Flaw)]
    labels = [f"R{number}" for number in range(1, _next_repair(joint) + 1)]
    return render(
        "review.html",
        joint=joint,
        name=joint.name,
        record=record,
        say=say,
        page=page,
        groups=groups,
        item=group and group.worst,
        members=members,
        keys=keys,
        actions=[action for action in ACTIONS if all(ruling.allows(action) for ruling in rulings)],
        signed=signatures[-1] if signatures else {},
        kinds=[(kind, words(kind)) for kind in ISO6520],
        repair_labels=[(label, label) for label in (*labels, CUT_OUT)],
        readings=READINGS,
        film_fields=FILM_FIELDS,
        today=date.today(),
        **_drawn(register.out, record, members),
    )


def _chosen(joint: Joint, groups: list[Group], asked: Mapping[str, str]) -> Group | None:
    """What was asked for may be gone since its link was drawn. Then it is the first, as when nothing is asked."""
    for group in joint.groups:
        for item in group.members:
            if (item.inspection.id, item.key) == (asked.get("of"), asked.get("item")):
                return Group((item,)) if asked.get("alone") else group
    is_whole_inspection = "item" not in asked and any(each.id == asked.get("of") for each in joint.inspections)
    return None if is_whole_inspection else next(iter(groups), None)


def _next_repair(joint: Joint) -> int:
    return max((int(each.label[1:]) for each in joint.repairs if each.label != CUT_OUT), default=0) + 1


def _scale(entry: Record, say: Wording) -> float | None:
    """The ruler's units a pixel: by the scale that graded the picture, or else by its markers."""
    mm_per_px = entry.get("mm_per_px") or say.record["settings"]["mm_per_px"]
    if not mm_per_px and (markers := say.record["review"]["films"].get(entry["image"], {}).get("markers")):
        (x0, y0, first_mm), (x1, y1, second_mm) = markers
        mm_per_px = abs(second_mm - first_mm) / max(abs(x1 - x0), abs(y1 - y0))
    return mm_per_px and mm_per_px / say.mm_per_unit


def _drawn(out: Path, record: Record, members: tuple[Item, ...]) -> dict[str, Any]:
    if "images" in record:
        wanted = members[0].subject.get("image") if members else None
        return {
            "photos": [
                entry | {"url": f"/files/{quote(record['id'])}/{picture_name(index)}"}
                for index, entry in enumerate(record["images"])
                if wanted in (None, entry["image"])
            ]
        }
    if (band := Pictures.in_folder(record, out / record["id"]).band()) is None:
        return {}
    around = record["pipe"]["circumference_mm"]
    views = [pictures.close_up(band, item.subject, around) if "start_mm" in item.subject else None for item in members]
    return {"views": views, "strips": pictures.strips(band, around), "around": around, "half": band.half_mm}
