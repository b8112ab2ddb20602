"""All that is known of one joint."""

from dataclasses import dataclass, field

from weld_core.findings import Finding
from weld_verdict.evidence import Evidence
from weld_verdict.joints.decisions import Decision


@dataclass(frozen=True)
class Inspection:
    """One recording. Times are texts from `utc_text`."""

    id: str
    #: What each run made of it, oldest first.
    revisions: tuple[Evidence, ...]
    #: By the recording's clock if that is verified, or else when it was first filed.
    made: str = ""
    #: By the recording's own clock, verified or not.
    stamped: str = ""
    #: People's decisions on it, oldest first.
    decisions: tuple[Decision, ...] = ()
    #: The flaw that each `add` marks, by that decision's number from 1.
    added: dict[int, Finding] = field(default_factory=dict)
    #: The joint's other inspections whose steel has another grain.
    unlike: frozenset[str] = frozenset()
    #: Another weld, if the weld list names this recording as that one's.
    listed_for: str | None = None
    #: Why its number alone does not name the joint, if it was given no line and several lines have that number.
    ambiguity: str | None = None

    @property
    def latest(self) -> Evidence:
        return self.revisions[-1]


@dataclass(frozen=True)
class Listing:
    """What the weld list says of the joint. Each is None if it says nothing."""

    wall_mm: float | None = None
    diameter_mm: float | None = None
    #: The standard's title.
    standard: str | None = None
    #: The tests that it requires, as the list words them: "VT+RT".
    tests: str | None = None
    #: The recording that it names, if none of the joint's inspections is of that one.
    other_recording: str | None = None


@dataclass(frozen=True)
class History:
    #: Oldest first.
    inspections: tuple[Inspection, ...]
    listing: Listing = Listing()
    #: The inspections that a rerun has given another weld number.
    departed: tuple[str, ...] = ()
