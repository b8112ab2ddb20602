"""The HTML pages. Each is one file that needs no network."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache
from hashlib import sha256
from typing import Any

import jinja2

from weld_core.kinds import COLOURS
from weld_records.joints.joint import Joint
from weld_records.joints.signature import Signature
from weld_records.lists.welds import Weld
from weld_records.pages import charts, pictures, story, wording
from weld_records.pages.record_form import record_form
from weld_records.pages.wording import Wording
from weld_records.results.band import Band
from weld_records.results.draft import Draft, Pictures
from weld_records.results.record import SECTORS, Record, clock_of
from weld_verdict.evidence import Sensitivity
from weld_verdict.joints.decisions import now

#: The page of the joint, which lies beside each of its inspections' reports.
JOINT_PAGE = "joint.html"


@cache
def _pages() -> jinja2.Environment:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("weld_records"),
        bytecode_cache=jinja2.FileSystemBytecodeCache(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals |= {"colours": {name: "#" + bytes(rgb).hex() for name, rgb in COLOURS.items()}, "dial": _dial}
    pages.globals |= {"wording": wording, "story": story, "charts": charts, "pictures": pictures}
    pages.filters |= {"clock": clock_of, "words": wording.words, "sentence": wording.sentence, "css": _css_text}
    pages.filters |= {"chainage": wording.chainage, "sensitivity": lambda fields: str(Sensitivity(**fields))}
    return pages


def _dial(angle_deg: float, radius: float) -> tuple[float, float]:
    """A point of the clock diagram, whose y runs down."""
    return round(radius * math.sin(math.radians(angle_deg)), 2), round(-radius * math.cos(math.radians(angle_deg)), 2)


def _css_text(text: str) -> str:
    """For the inside of a CSS string."""
    return "".join(each if each.isalnum() else f"\\{ord(each):06x}" for each in text)


def written_at() -> str:
    """What a page or a map says of its own age."""
    return f"{wording.minute(now())} UTC"


def render(template: str, **values: Any) -> bytes:
    return _pages().get_template(template).render(written=written_at(), **values).encode(errors="replace")


def with_page(draft: Draft, listed: Weld | None) -> Draft:
    return replace(draft, files=draft.files | {"report.html": report_page(draft.pictures, listed)}, listed=listed)


def report_page(
    kept: Pictures, listed: Weld | None, signature: Signature | None = None, joint: Joint | None = None
) -> bytes:
    """`joint` is given once the inspection is in a register, and `signature` for the page in a signed folder."""
    record, say = kept.record, Wording.of(kept.record)
    name = joint.name if joint and joint.number else wording.title_of(record)
    result = record["verdict"].upper()
    if joint and joint.verdict != record["verdict"]:
        result += f" at this inspection; the joint is {str(joint.verdict).upper()}"
    values = {
        "say": say,
        "name": name,
        "joint": joint,
        "signing": bool(signature),
        "joint_link": "index.html" if signature else JOINT_PAGE,
        "date": joint.inspection(record["id"]).date if joint else (record["recorded"] or {"utc": now()})["utc"][:10],
        "form": record_form([record], name, result, listed, signature or (joint.signed_as if joint else None)),
    }
    if "images" in record:
        return render("pictures.html", record=record, shown=pictures.shown_pictures(record, kept.picture), **values)
    band = kept.band()
    values |= _lap(record, band, turning=not signature)
    return render("fillet.html" if "fillet" in record else "lap.html", record=record, band=band, **values)


def joint_page(joint: Joint, signature: Signature | None = None, reports: str = "../{}/report.html") -> bytes:
    """The record of all its inspections. `reports` is the link to one, with {} for its id."""
    records, signature = [each.record for each in joint.inspections], signature or joint.signed_as
    form = record_form(records, joint.name, str(joint.verdict).upper(), joint.listed, signature)
    return render("joint.html", joint=joint, name=joint.name, signature=signature, reports=reports, form=form)


def signed_files(joint: Joint, signature: Signature, pictures_of: Callable[[Record], Pictures]) -> dict[str, bytes]:
    """The joint's page and each inspection's, and record.json with their hashes."""
    records = [each.record for each in joint.inspections]
    files = {"index.html": joint_page(joint, signature, "{}.html")}
    for record in records:
        files[f"{record['id']}.html"] = report_page(pictures_of(record), joint.listed, signature, joint)
    content = {
        "joint": joint.summary() | {"line": joint.line},
        "listed": joint.listed and joint.listed.given,
        "signature": asdict(signature),
        "inspections": records,
        "pages": {name: sha256(page).hexdigest() for name, page in files.items()},
    }
    return files | {"record.json": json.dumps(content, indent=1).encode()}


def _lap(record: Record, band: Band | None, turning: bool) -> dict[str, Any]:
    """A signed page is made for paper, and has no `turning` ring."""
    if band is None:
        return {"drawn": False, "turning": False}
    around = record["pipe"]["circumference_mm"]
    listed = [each for each in record["findings"] if pictures.is_worth_showing(each)]
    return {
        "drawn": True,
        "turning": turning and record["source"] != "plate",
        "around": around,
        "half": band.half_mm,
        "strips": pictures.strips(band, around),
        "close_ups": [pictures.close_up(band, each, around) for each in listed],
        "findings": listed,
        "spatter": len(record["findings"]) - len(listed),
        "sectors": SECTORS,
    }
