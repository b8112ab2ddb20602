"""The test record: the form that an inspector signs, for one inspection or for a whole joint."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from weld_records.joints.signature import Signature
from weld_records.lists.welds import FIELD_TITLES, Weld
from weld_records.pages import wording
from weld_records.pages.story import film_details
from weld_records.pages.wording import Wording
from weld_records.results.record import Record
from weld_verdict.joints.required_tests import METHODS

_HEADINGS = {"VT": "visual testing, with the fields of ISO 17637", "RT": "radiographic testing"}
#: The weld list's fields that the form has a row of its own for.
_OWN_ROWS = {FIELD_TITLES[name] for name in ("chainage_m", "welders", "material", "process", "wall_mm", "diameter_mm")}


@dataclass(frozen=True)
class RecordForm:
    heading: str
    #: Each title and its text, two to a row. An empty one is for a pen.
    fields: list[tuple[str, str]]
    #: Each title and its lines, a row each.
    lists: list[tuple[str, list[str]]]
    signing: list[tuple[str, str]]


def record_form(
    records: Sequence[Record],
    name: str,
    result: str,
    listed: Weld | None,
    signature: Signature | None,
    units: str | None = None,
) -> RecordForm:
    """`records` are oldest first."""
    last, weld, signed = records[-1], listed or Weld(""), vars(signature) if signature else {}
    say = Wording.of(last, units)
    wall, diameter = last["pipe"]["wall_mm"], weld.diameter_mm or last["pipe"]["diameter_mm"]
    is_girth_weld = any(each["source"] in ("lap", "cloud") for each in records)
    joint_type = "Fillet weld" if "fillet" in last else "Circumferential butt weld" * is_girth_weld
    fields = [
        ("Manufacturer", signed.get("manufacturer", "")),
        ("Testing body", signed.get("testing_body", "")),
        ("Item", name if weld.chainage_m is None else f"{name}, chainage {wording.chainage(weld.chainage_m)}"),
        ("Welder", ", ".join(weld.welders)),
        ("Material", signed.get("material") or weld.material or ""),
        ("Joint type", signed.get("joint_type") or joint_type),
        ("Thickness", ", ".join(filter(None, [wall and say.stated(wall), diameter and f"Ø {say.length(diameter)}"]))),
        ("Welding process", signed.get("process") or weld.process or ""),
        *((title, text) for title, text in weld.described().items() if title not in _OWN_ROWS),
        ("Acceptance criteria", "; ".join(dict.fromkeys(each["standard"]["title"] for each in records))),
        ("Result", result),
    ]
    equipment = dict.fromkeys(wording.sentence(wording.EQUIPMENT[each["source"]]) for each in records)
    lists = [
        ("Extent of testing", list(dict.fromkeys(map(wording.covers, records)))),
        ("Equipment", ["; ".join([*equipment, f"weld {last['code']['version']}"])]),
        ("Technique and image quality", [line for each in records for line in _films(Wording.of(each, units))]),
        (
            "Imperfections beyond the criteria",
            [x for each in records for x in _beyond(Wording.of(each, units))] or ["None"],
        ),
        ("Findings that a person overruled", [x for each in records for x in _overruled(Wording.of(each, units))]),
    ]
    signing = [
        ("Tester", signed.get("name", "")),
        ("Certificate", signed.get("certificate", "")),
        ("Date", signed.get("date", "")),
        ("Signature", f"Signed in the register by {signature.name}" if signature else ""),
    ]
    methods = dict.fromkeys(METHODS[each["source"]] for each in records)
    heading = "; ".join(text for method, text in _HEADINGS.items() if method in methods)
    return RecordForm(heading, fields, [(title, lines) for title, lines in lists if lines], signing)


def _films(say: Wording) -> Iterator[str]:
    described = say.record.get("review", {}).get("films", {})
    for entry in say.record["images"] if say.record["source"] == "films" else ():
        details = film_details(described.get(entry["image"], {}), say)
        yield f"{entry['image']}: {'; '.join(f'{title}: {text}' for title, text in details.items()) or 'not entered'}"


def _line(finding: Record, say: Wording) -> str:
    place = ", ".join(filter(None, [say.place(finding), say.side(finding)]))
    return f"{wording.sentence(wording.kind(finding))} ({finding['iso6520']}), {place}: {say.size(finding)}"


def _beyond(say: Wording) -> Iterator[str]:
    for finding in (each for each in say.record["findings"] if each["status"] == "reject"):
        yield _line(finding, say) + (f"; repaired {finding['repaired'][:10]}" if finding.get("repaired") else "")


def _overruled(say: Wording) -> Iterator[str]:
    """Those that a person dismissed or gave another kind, so that a crack never leaves the record without a word."""
    for finding in say.record.get("review", {}).get("dismissed", []) + say.record["findings"]:
        if finding.get("dismissed") or finding.get("found_as", finding["kind"]) != finding["kind"]:
            verb = "dismissed" if finding["dismissed"] else "changed"
            yield f"{_line(finding, say)}; {verb} by {_who(finding, say.record)}"


def _who(finding: Record, record: Record) -> str:
    decisions = record["review"]["decisions"]
    changes = [each for each in decisions if (each["target"], each["action"]) == (finding["key"], "kind")]
    return finding["decided"]["name"] if finding["dismissed"] else changes[-1]["name"]
