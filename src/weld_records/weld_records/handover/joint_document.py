"""One joint's PDF: its test record, its whole history, and what each inspection showed."""

from collections.abc import Callable

import numpy as np

from weld_core.errors import InputError
from weld_records.handover.typesetting import Badge, Document, chart_block
from weld_records.joints.items import Repair
from weld_records.joints.joint import Joint
from weld_records.joints.reviewed import ReviewedInspection
from weld_records.pages import charts, pictures, story, wording
from weld_records.pages.record_form import record_form
from weld_records.pages.wording import Wording, sentence
from weld_records.results.band import Band
from weld_records.results.draft import Pictures
from weld_records.results.record import Record, length_of
from weld_verdict.evidence import Sensitivity

REPAIR_COLUMNS = {"Repair": 7.0, "Date": 9, "Welder": 10, "Procedure": 10, "Findings removed": 34, "Entered by": 11}
REPAIR_COLUMNS |= {"Inspected since": 10}
_PICTURE_PIXELS = 1_500_000
#: A picture is at most so high, as a share of the page's width.
_HIGHEST_PICTURE = 0.6
#: Of one inspection. The table lists every finding.
_MOST_CLOSE_UPS = 24


def joint_document(joint: Joint, pictures_of: Callable[[Record], Pictures], units: str | None) -> Document:
    document = Document(f"Weld {joint.name}")
    document.heading(document.title, 1)
    document.banner(joint.verdict or "uninspected", _standing(joint))
    for remark in filter(None, [joint.naming_remark, *map(sentence, joint.reasons)]):
        document.text(f"{remark}.")
    if not joint.inspections:
        document.form(list(joint.listed.described().items()) if joint.listed else [])
        return document

    records = [each.record for each in joint.inspections]
    form = record_form(records, joint.name, str(joint.verdict).upper(), joint.listed, joint.signed_as, units)
    document.heading(f"Test record: {form.heading}")
    document.form(form.fields, [(title, "\n".join(lines)) for title, lines in form.lists])
    sealed = [("Signed record's SHA-256", joint.signature["sha256"])] if joint.signature else []
    document.form(form.signing, sealed)
    if joint.repairs:
        document.heading("Repairs")
        document.table(REPAIR_COLUMNS, [repair_row(joint, repair, units) for repair in joint.repairs])
    document.heading("History")
    events = story.story_of(joint, units)
    document.table(
        {"When (UTC)": 14, "Who": 12, "What": 20, "Where": 30, "Details": 24},
        [(each.when, each.who, sentence(each.what), "\n".join(each.subjects), each.details) for each in events],
    )
    for number, inspection in enumerate(joint.inspections, 1):
        document.heading(f"Inspection {number}: {wording.SOURCES[inspection.record['source']]} of {inspection.date}")
        _inspection(document, inspection, pictures_of, units)
    document.heading("What these inspections cannot see")
    limits = dict.fromkeys(text for record in records for text in record["standard"]["cannot_see"])
    document.text(f"{sentence('; '.join(limits) or 'anything at the root or under the surface')}.")
    document.text("Limits are transcribed from excerpts of the standard. Uncertainties are 95 % intervals.")
    return document


def repair_row(joint: Joint, repair: Repair, units: str | None) -> list[str]:
    """Under `REPAIR_COLUMNS`."""
    decision = repair.decision
    removed = [
        f"{wording.kind(item.subject)}, {Wording.of(item.inspection.record, units).place(item.subject)}"
        for item in repair.items
    ]
    unchecked = {id(item) for item in joint.unchecked_repairs}
    since = "not yet" if any(id(item) in unchecked for item in repair.items) else "yes"
    if any(item.state == "reject" for item in repair.items):
        since = "repair rejected"
    given = [str(decision.details.get(name, "")) for name in ("welder", "procedure")]
    return [repair.label, decision.date[:10], *given, "\n".join(removed), decision.name, since]


def _standing(joint: Joint) -> str:
    if signature := joint.signature:
        return f"Signed by {signature['name']} on {signature['date']}, certificate {signature['certificate']}."
    return f"Not signed. {story.lapse_of(joint) or ''}"


def _inspection(
    document: Document, inspection: ReviewedInspection, pictures_of: Callable[[Record], Pictures], units: str | None
) -> None:
    record, say = inspection.record, Wording.of(inspection.record, units)
    wide = [("Input", f"{record['input']['name']}\nSHA-256 {record['input']['sha256']}")]
    if record.get("sensitivity"):
        wide.append(("Sensitivity", f"The voters {Sensitivity(**record['sensitivity'])}"))
    if record["datum"] and record["source"] == "lap":
        wide.append(("Searched", say.band()))
    if record["datum"]:
        facing = "" if record["facing"] == "unknown" else f"; clockwise, looking {record['facing']}"
        wide.append(("Datum", sentence(record["datum"]) + facing))
    if record["notes"]:
        wide.append(("Notes", "\n".join(record["notes"])))
    pairs = [
        ("As found", record["review"]["found_verdict"].upper()),
        ("As reviewed", record["verdict"].upper()),
        ("Operator", record["operator"] or "not given"),
        ("Standard", record["standard"]["title"]),
    ]
    document.form(pairs, wide)
    findings = pictures.worst_first(each for each in record["findings"] if pictures.is_worth_showing(each))
    document.table(
        {"No.": 4, "Kind": 13, "State": 10, "Place": 24, "Size": 16, "Limits": 33},
        [_finding_row(number, each, say) for number, each in enumerate(findings + record["review"]["dismissed"], 1)],
        if_empty="No findings.",
    )
    if spatter := len(record["findings"]) - len(findings):
        document.text(f"Spatter within limits, in {spatter} place{'s' * (spatter > 1)}.")
    for arc in record["unseen"]:
        document.text(f"Not seen from {say.place(arc)}: {arc['reason']}.")
    try:
        kept = pictures_of(record)
        if "images" in record:
            _pictures(document, kept, findings)
        elif band := kept.band():
            _lap(document, band, findings, Wording.of(kept.record, units))
    except (OSError, InputError):
        document.text(f"Its pictures are missing from the register's folder {record['id']}, or are damaged.")


def _finding_row(number: int, finding: Record, say: Wording) -> list[object]:
    state = "dismissed" if finding["dismissed"] else "repaired" if finding["repaired"] else finding["status"]
    place = ", ".join(filter(None, [say.place(finding), say.side(finding)]))
    checks = "\n".join(say.deciding_checks(finding))
    return [number, wording.kind(finding), wording.words(state), place, say.size(finding), checks]


def _lap(document: Document, band: Band, findings: list[Record], say: Wording) -> None:
    around = say.record["pipe"]["circumference_mm"]
    strips = []
    for start, stop in pictures.strip_ends(around):
        image, badges = _stretch(band, start, stop, around, findings)
        strips.append(document.picture(image, ticks=charts.tape_ticks(start, stop - start, say, 12), badges=badges))
    document.heading(f"The weld, unrolled, in {'inches' if say.unit == 'in' else 'millimetres'} from the datum", 3)
    document.grid(1, strips)
    close_ups = []
    for number, finding in enumerate(findings[:_MOST_CLOSE_UPS], 1):
        middle, half = finding["start_mm"] + length_of(finding, around) / 2, 1.6 * band.half_mm
        image, _ = _stretch(band, middle - half, middle + half, around, [finding])
        close_ups.append(document.picture(image, f"{number}. {sentence(wording.kind(finding))}"))
    document.grid(4, close_ups)
    document.grid(2, [chart_block(chart, charts.tape_ticks(0, around, say)) for chart in charts.charts_of(say)])


def _stretch(
    band: Band, start: float, stop: float, around: float, findings: list[Record]
) -> tuple[np.ndarray, list[Badge]]:
    """The band between two tape readings, with the findings boxed and numbered."""
    image = pictures.cut(band.colour, start, stop, around)
    per_mm = np.array([image.shape[1] / (stop - start), image.shape[0] / (2 * band.half_mm)] * 2)
    boxes, badges = [], []
    for number, finding in enumerate(findings, 1):
        top, length = band.half_mm - finding["axial_mm"] - finding["axial_span_mm"] / 2, length_of(finding, around)
        for left in (finding["start_mm"] + turn * around - start for turn in (-1, 0, 1)):
            if -length < left < stop - start:
                box = np.array([left, top, left + length, top + finding["axial_span_mm"]])
                boxes.append((box * per_mm, finding["status"]))
                badges.append((min(max(left / (stop - start), 0), 0.98), 0.0, str(number), finding["status"]))
    return pictures.boxed(image, boxes), badges


def _pictures(document: Document, kept: Pictures, findings: list[Record]) -> None:
    numbered = list(enumerate(findings, 1))
    for index, _ in pictures.pictures_worst_first(kept.record):
        entry, whole = kept.record["images"][index], kept.picture(index)
        own = [(number, each) for number, each in numbered if each["image"] == entry["image"]]
        image, size = pictures.shrunk(whole, _PICTURE_PIXELS), (entry["width"], entry["height"])
        boxes = [(np.array(each["box"]) * image.shape[1] / size[0], each["status"]) for _, each in own]
        badges = [
            (max(each["box"][0] / size[0] - 0.03, 0), each["box"][1] / size[1], str(number), each["status"])
            for number, each in own
        ]
        width = min(_HIGHEST_PICTURE * size[0] / size[1], 1)
        document.grid(1, [document.picture(pictures.boxed(image, boxes), entry["image"], width, badges=badges)])
        close_ups = [
            document.picture(pictures.picture_close_up(whole, entry, each), f"{number}. {sentence(wording.kind(each))}")
            for number, each in own
            if number <= _MOST_CLOSE_UPS
        ]
        document.grid(6, close_ups)
