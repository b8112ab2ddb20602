"""The hand-over's summary: the project, the joints still open, the weld log, the repair list and the welders' rates."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from weld_core import __version__
from weld_core.findings import VERDICTS
from weld_records.handover.joint_document import REPAIR_COLUMNS, repair_row
from weld_records.handover.typesetting import Document
from weld_records.joints.joint import Joint
from weld_records.pages.overview import name_of, repair_rates
from weld_records.pages.wording import Wording, chainage, sentence
from weld_records.results.record import Record
from weld_verdict.joints.required_tests import METHODS

_LOG_COLUMNS = {"Weld": 11.0, "Chainage": 7, "Drawing": 9, "Welder": 9, "WPS": 8, "Heat numbers": 10, "Welded": 8}
_LOG_COLUMNS |= {"Ø × wall": 10, "Required": 7, "Inspected": 10, "Verdict": 10, "Repairs": 6, "Signed": 12}
_MOST_REASONS = 3


@dataclass(frozen=True)
class Entry:
    """All that the summary says of one joint. It is taken along with the joint's own PDF, so the two agree."""

    row: Record
    log: list[str | None]
    repairs: list[list[str]]
    #: What is still to be done; empty for a joint that is accepted and signed.
    open_for: str

    @classmethod
    def of(cls, joint: Joint, units: str | None) -> "Entry":
        row, say = joint.row(), Wording({}, "in" if units == "inch" else "mm")
        sizes = [row[name] and say.number(row[name], digits) for name, digits in (("diameter_mm", 1), ("wall_mm", 2))]
        last_dates = {METHODS[each.revisions[-1]["source"]]: each.date for each in joint.inspections}
        log = [
            *(joint.name, chainage(row["chainage_m"]), row["drawing"], ", ".join(row["welders"]), row["wps"]),
            *(", ".join(row["heats"]), row["welded"]),
            f"{sizes[0] or '?'} × {sizes[1] or '?'} {say.unit}" if any(sizes) else "",
            row["required_tests"],
            "\n".join(f"{method} {date}" for method, date in last_dates.items()),
            (joint.verdict or "uninspected").upper(),
            ", ".join(repair.label for repair in joint.repairs),
            row["signed"] and f"{row['signed_by']}, {row['signed']}",
        ]
        repairs = [[joint.name, *repair_row(joint, repair, units)] for repair in joint.repairs]
        return cls(row, log, repairs, _open_for(joint))


def _open_for(joint: Joint) -> str:
    if not joint.inspections:
        return "It has not been inspected."
    reasons = joint.reasons
    if more := reasons[_MOST_REASONS:]:
        reasons = [*reasons[:_MOST_REASONS], f"and {len(more)} more"]
    if not joint.signature and joint.verdict == "accept":
        reasons = ["it has changed since it was signed" if joint.signatures else "it is not signed"]
    return " ".join(f"{sentence(reason)}." for reason in reasons)


def summary_document(entries: Sequence[Entry], project: Mapping[str, str]) -> Document:
    document = Document("Hand-over summary", landscape=True)
    still_open = [each for each in entries if each.open_for]
    counts = Counter(each.row["verdict"] or "uninspected" for each in entries)
    document.heading("Weld inspection hand-over", 1)
    document.form(
        [(field.capitalize(), project.get(field) or "not given") for field in ("project", "client", "contractor")]
        + [("Made with", f"weld {__version__}"), ("Joints", str(len(entries)))]
        + [("Verdicts", ", ".join(f"{counts[name]} {name}" for name in (*VERDICTS, "uninspected") if counts[name]))]
        + [("Accepted and signed", str(len(entries) - len(still_open))), ("Still open", str(len(still_open)))]
    )
    document.heading("Joints still open")
    document.table(
        {"Weld": 12, "Verdict": 10, "Why it is open": 78},
        [(name_of(each.row), (each.row["verdict"] or "uninspected").upper(), each.open_for) for each in still_open],
        if_empty="None: every joint is accepted and signed.",
    )
    if remarks := [(name_of(each.row), f"{each.row['remark']}.") for each in entries if each.row["remark"]]:
        document.heading("Numbers to check")
        document.table({"Weld": 12, "Remark": 88}, remarks)
    document.heading("Weld log")
    document.table(_LOG_COLUMNS, [each.log for each in entries])
    document.heading("Repair list")
    repairs = [row for each in entries for row in each.repairs]
    document.table({"Weld": 11} | REPAIR_COLUMNS, repairs, if_empty="No repair is recorded.")
    document.heading("Welders' repair rates")
    document.text("A joint has failed if it needs a repair or has had one. It counts for each welder that it lists.")
    rates = repair_rates([each.row for each in entries])["Welder"]
    document.table(
        {"Welder": 20, "Joints inspected": 12, "Failed": 10, "Repair rate": 58},
        [(rate.name, rate.joints, rate.failed, f"{rate.percent:g} %") for rate in rates],
        if_empty="The weld list names no welder of an inspected joint.",
    )
    return document
