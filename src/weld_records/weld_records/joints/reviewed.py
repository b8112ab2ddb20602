"""An inspection as it stands, in the form of a record, for pages, exports and users' programs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from weld_records.joints.films import along_weld, films_of
from weld_records.joints.stored import arc_key
from weld_records.results.record import Record, finding_record, on_lap
from weld_verdict.assessment import Standing
from weld_verdict.joints.flaws import Flaw
from weld_verdict.joints.gaps import Gap


@dataclass(frozen=True)
class ReviewedInspection:
    standing: Standing
    #: As the software wrote them, oldest first.
    revisions: Sequence[Record]
    #: The weld list's, by which a film's readings go round the pipe.
    listed_diameter_mm: float | None = None

    @property
    def id(self) -> str:
        return self.standing.inspection.id

    @property
    def made(self) -> str:
        return self.standing.inspection.made

    @property
    def date(self) -> str:
        return (self.revisions[-1]["recorded"] or {"utc": self.made})["utc"][:10]

    @property
    def revision(self) -> int:
        return len(self.revisions)

    @property
    def is_as_found(self) -> bool:
        """Whether its last revision says all that there is to say of it."""
        standing = self.standing
        earlier = any(flaw.track.revision < self.revision for flaw in standing.flaws)
        return not (earlier or standing.inspection.decisions or any(gap.from_register for gap in standing.gaps))

    @cached_property
    def films(self) -> dict[str, Record]:
        return films_of(self.standing.inspection.decisions)

    @cached_property
    def subjects(self) -> dict[str, Record]:
        """Each finding and gap, by its key."""
        flaws = {flaw.key: self._finding(flaw) for flaw in self.standing.flaws}
        return flaws | {gap.key: self._gap(gap) for gap in self.standing.gaps}

    @cached_property
    def record(self) -> Record:
        """The last revision's record, with `findings`, `unseen` and `verdict` as they now stand, and with `review`."""
        standing, latest = self.standing, self.revisions[-1]
        findings = [self.subjects[flaw.key] for flaw in standing.flaws]
        return latest | {
            "verdict": standing.verdict,
            "findings": [each for each in findings if not each["dismissed"]],
            "unseen": [self.subjects[gap.key] for gap in standing.gaps if gap.arc and not gap.cleared],
            "review": {
                "revision": self.revision,
                "found_verdict": latest["verdict"],
                "dismissed": [each for each in findings if each["dismissed"]],
                "gaps": [self.subjects[gap.key] for gap in standing.gaps],
                "decisions": [vars(each) for each in standing.inspection.decisions],
                "films": self.films,
            },
        }

    def with_markers(self, finding: Record) -> Record:
        """With `along_mm`, if it is on a film whose markers have been entered."""
        if not (markers := self.films.get(finding.get("image", ""), {}).get("markers")):
            return finding
        diameter = self.listed_diameter_mm or self.revisions[-1]["pipe"]["diameter_mm"]
        return finding | {"along_mm": along_weld(finding["box"], markers, diameter and math.pi * diameter)}

    def _finding(self, flaw: Flaw) -> Record:
        found_in = self.revisions[flaw.track.revision - 1]
        as_it_stands = finding_record(flaw.finding, inside=self.standing.inspection.latest.sees_inside)
        if flaw.track.index is not None:
            placed = found_in["findings"][flaw.track.index]
        elif "images" in found_in:
            placed = as_it_stands | {name: flaw.ruling.decisions[0].details[name] for name in ("image", "box")}
        else:
            placed = as_it_stands | on_lap(flaw.track.finding, found_in["pipe"]["circumference_mm"], found_in["source"])
            placed["length_mm"] = None  # A place is marked generously, so only a reading gives a length.
        last = flaw.ruling.decisions[-1] if flaw.ruling.decisions else None
        return (
            self.with_markers(placed)
            | {name: value for name, value in as_it_stands.items() if value is not None}
            | {"key": flaw.key, "revision": flaw.track.revision, "decided": last and vars(last)}
            | {"found_as": flaw.track.finding.kind}
            | {"dismissed": flaw.state == "dismissed", "repaired": flaw.repaired if flaw.state == "repaired" else None}
        )

    def _gap(self, gap: Gap) -> Record:
        arc: Record = next((each for each in self.revisions[-1]["unseen"] if arc_key(each) == gap.key), {})
        cleared = gap.cleared and vars(gap.cleared)
        return arc | {"key": gap.key, "status": gap.status, "reason": gap.reason, "cleared": cleared}
