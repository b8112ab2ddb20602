"""A record's findings in plain words, for pages and PDFs alike."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import NamedTuple

from weld_records.lists.names import full_name
from weld_records.results.record import Record
from weld_verdict.joints.decisions import ACTIONS

MM_PER_INCH = 25.4
#: What each source is called, as a method and as one inspection.
EQUIPMENT = {"lap": "camera trolley", "photos": "photographs", "cloud": "3D scanner", "plate": "3D scanner"}
EQUIPMENT |= {"films": "radiographs", "castings": "radiographs", "ct": "computed tomography"}
SOURCES = {"lap": "lap", "photos": "photos", "cloud": "scan", "plate": "scan", "ct": "CT scan"}
SOURCES |= {"films": "films", "castings": "radiographs"}
_VOTERS = {"neuro-fuzzy": "spot classifier", "network": "image network"}
_OUTCOMES = {
    "within": "within the limit",
    "beyond": "beyond the limit",
    "near": "too near the limit to say",
    "forbidden": "not permitted",
    "advisory": "beyond the advice: a person decides",
    "unknown": "a person decides",
}
_NOTHING = "–"
_AT_A_TOE = ("undercut", "toe_angle")
#: A lap whose record gives no band was searched this far beyond each toe.
_FIRST_BAND_MM = 8.0
#: A fillet's sizes that are no depth or height.
_SIZE_WORDS = {
    ("asymmetry", "height_mm"): "between the legs",
    ("insufficient_throat", "depth_mm"): "under the design throat",
    ("excess_throat", "height_mm"): "over the design throat",
}
#: A finding this near the centre line is on it.
_CENTRE_MM = 1.0


class WordedCheck(NamedTuple):
    rule: str
    measured: str
    limit: str
    outcome: str

    def __str__(self) -> str:
        is_compared = self.measured != _NOTHING and self.limit != "unknown"
        return f"{self.rule}: {f'{self.measured} against {self.limit}' if is_compared else self.outcome}"


def words(name: str) -> str:
    return name.replace("_", " ")


def sentence(text: str) -> str:
    """Only the first letter changes, so that names keep theirs."""
    return text[:1].upper() + text[1:]


def voter(name: str) -> str:
    return _VOTERS.get(name, name)


def minute(utc: str) -> str:
    return f"{datetime.fromisoformat(utc):%Y-%m-%d %H:%M}"


def chainage(metres: float | None) -> str:
    if metres is None:
        return ""
    kilometres, rest = divmod(round(abs(metres), 1), 1000)
    return f"{'-' * (metres < 0)}{kilometres:.0f}+{rest:05.1f}"


def title_of(record: Record) -> str:
    """The joint that a record names. A scan of none is known by its file."""
    if record["weld"]:
        return full_name(record.get("line"), record["weld"])
    return PurePath(record["input"]["name"]).name if record["source"] in ("cloud", "plate") else record["id"]


def kind(finding: Record) -> str:
    """With what the software took it for, if a person has changed that."""
    text = words(finding["kind"])
    if finding["kind"] == "other" and finding.get("description"):
        text += f": {finding['description']}"
    first = finding.get("found_as") or finding["kind"]
    return text if first == finding["kind"] else f"{text} (found as {words(first)})"


def seen_by(finding: Record) -> str:
    who = f"Seen by: {', '.join(map(voter, finding['votes']))}" if finding["votes"] else "Added by a person"
    texts = [who + " (not confirmed)" * (not finding["confirmed"])]
    if finding.get("description") and finding["kind"] != "other":
        texts.append(f"Also seen here: {finding['description']}")
    if finding["also"]:
        texts.append(f"It may also be: {words(', '.join(finding['also']))}")
    if finding.get("overlaps"):
        texts.append(f"At the same place: {words(', '.join(finding['overlaps']))}")
    if decided := finding.get("decided"):
        action = "withdrew it" if decided["details"].get("withdraws") else ACTIONS[decided["action"]]
        texts.append(f"{decided['name']} {action}")
    return " ".join(f"{text}." for text in texts)


def covers(record: Record) -> str:
    if "covers" in record:
        return record["covers"]
    if record["coverage"] is not None:
        return f"The outer surface only; {int(record['coverage'] * 1000) / 10:g} % of the joint seen"
    if record["source"] != "photos":
        return "The outer surface only, as far as the scan shows it"
    count = len(record["images"])
    return f"The outer surface only, as {count} {'photos show' if count > 1 else 'photo shows'} it"


@dataclass(frozen=True)
class Wording:
    """What depends on the record, or on the unit that the reader asked for."""

    record: Record
    unit: str = "mm"

    @classmethod
    def of(cls, record: Record, units: str | None = None) -> "Wording":
        """`units` is mm or inch, and overrules what the record was made with."""
        return cls(record, "in" if (units or record["settings"].get("report_units")) == "inch" else "mm")

    @property
    def mm_per_unit(self) -> float:
        return MM_PER_INCH if self.unit == "in" else 1.0

    def number(self, mm: float, digits: int = 1) -> str:
        """`digits` are those of millimetres. Inches get as many more as keep the precision."""
        return f"{mm:.{digits}f}" if self.unit == "mm" else f"{mm / MM_PER_INCH:.{max(digits + 1, 2)}f}"

    def length(self, mm: float, digits: int = 1) -> str:
        return f"{self.number(mm, digits)} {self.unit}"

    def stated(self, mm: float) -> str:
        """A limit, a wall or a reading, with none of its digits dropped."""
        return f"{mm:g} mm" if self.unit == "mm" else self.length(mm, 2)

    def span(self, start_mm: float, end_mm: float) -> str:
        across = ", across the datum" * (end_mm < start_mm)
        return f"{self.number(start_mm, 0)} to {self.length(end_mm, 0)}{across}"

    def place(self, subject: Record) -> str:
        """Of a finding or an arc; empty for a gap that has none."""
        if "start_mm" in subject:
            clock = f", at {subject['clock']}" if subject.get("clock") else ""
            return self.span(subject["start_mm"], subject["end_mm"]) + clock
        return f"{subject['image']}, {self.in_picture(subject)}" if "box" in subject else ""

    def in_picture(self, finding: Record) -> str:
        if "along_mm" in finding:
            return f"along the weld from {self.span(*finding['along_mm'])}"
        slices = ", slices {} to {}".format(*finding["slices"]) if finding.get("slices") else ""
        return f"at {finding['box'][0]:.0f}, {finding['box'][1]:.0f} px{slices}"

    def side(self, finding: Record) -> str:
        """Where a lap's or a scan's finding lies across the weld."""
        offset = finding.get("axial_mm")
        if offset is None:
            return ""
        sides = ("trolley's left", "trolley's right") if self.record["source"] == "lap" else ("+y", "−y")
        sides = {"upstream": ("upstream", "downstream"), "downstream": ("downstream", "upstream")}.get(
            self.record["facing"], sides
        )
        side = (("first plate", "second plate") if "fillet" in self.record else sides)[offset < 0]
        if abs(offset) < _CENTRE_MM:
            return "on the centre line"
        if finding["kind"] in _AT_A_TOE:
            return f"at the toe on the {side}" if side.endswith(("left", "right", "plate")) else f"at the {side} toe"
        return f"{self.length(abs(offset))} off centre, {side if side.endswith('stream') else f'to the {side}'}"

    def band(self) -> str:
        """How much of the pipe a lap was searched on."""
        beside = dict.fromkeys(self.record.get("band_mm") or [_FIRST_BAND_MM])
        return f"The cap, and {' and '.join(map(self.stated, beside))} beyond its toes"

    def size(self, finding: Record) -> str:
        measures = [("length_mm", "long", 1), ("depth_mm", "deep", 2), ("height_mm", "high", 2)]
        measures += [("width_mm", "wide", 1)] * ("box" in finding)
        texts = [
            f"{self.length(finding[name], digits)} {_SIZE_WORDS.get((finding['kind'], name), word)}"
            for name, word, digits in measures
            if finding.get(name) is not None
        ]
        if finding.get("toe_angle_deg") is not None:
            texts.append(f"{finding['toe_angle_deg']:.1f}° at the toe")
        if finding["length_mm"] is None and finding.get("length_px") is not None:
            texts.append(f"{finding['length_px']:.1f} px long")
        if volume := finding.get("volume_mm"):
            texts.append(f"{volume / self.mm_per_unit**3:.4g} {self.unit}³")
        elif volume := finding.get("volume_px"):
            texts.append(f"{volume:.4g} px³")
        return ", ".join(texts) or "not measured"

    def measure(self, name: str, value: float) -> str:
        """`name` ends in its unit, as `depth_mm` does."""
        suffix = {"deg": "°", "percent": " %"}.get(name.rsplit("_", 1)[-1])
        return f"{value:g}{suffix}" if suffix else self.stated(value)

    def check(self, check: Record) -> WordedCheck:
        name = check["measure"]
        measured = _NOTHING
        if check["value"] is not None:
            value = self.measure(name, check["value"]).split()[0]
            measured = f"{words(name.rsplit('_', 1)[0])} {value} ± {self.measure(name, check['uncertainty'])}"
        if check["limit"] is not None:
            limit = "at least " * self._is_minimum(check) + self.measure(name, check["limit"])
        else:
            limit = "not permitted" if not name and check["outcome"] != "unknown" else "unknown"
        rule = words(check["rule"]) + " (limit not confirmed from a source)" * (not check["limit_confirmed"])
        return WordedCheck(rule, measured, limit, _OUTCOMES[check["outcome"]])

    def deciding_checks(self, finding: Record) -> list[str]:
        """Those that it is not within, or else its first."""
        checks = [check for check in finding["limits"] if check["outcome"] != "within"] or finding["limits"][:1]
        return [str(self.check(check)) for check in checks]

    def _is_minimum(self, check: Record) -> bool:
        """A finding may have been graded under an earlier standard, whose rule the record no longer lists."""
        rules = self.record["standard"]["rules"]
        own = [
            rule["at_least"] for rule in rules if (rule["rule"], rule["measure"]) == (check["rule"], check["measure"])
        ]
        return any(own) if own else check["measure"] == "toe_angle_deg"
