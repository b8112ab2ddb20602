"""What people decide, and the states that their decisions take a finding through."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from weld_core.errors import InputError
from weld_core.kinds import ISO6520

#: Each action, as the history words it.
ACTIONS = {
    "confirm": "confirmed",
    "dismiss": "dismissed",
    "kind": "changed the kind",
    "gauge": "gauged",
    "accept": "judged it within limits",
    "reject": "judged it beyond limits",
    "repair": "recorded a repair",
    "add": "added a missed flaw",
    "clear": "cleared by eye",
    "reopen": "reopened",
    "describe": "described the film",
}
#: The label of a repair that removes the whole weld. Any other is R1, R2 and so on.
CUT_OUT = "cut-out"
#: What a gauge can read, and the most that it can read.
READINGS = {
    "depth_mm": 150,
    "height_mm": 150,
    "length_mm": 10_000,
    "width_mm": 500,
    "cap_width_mm": 500,
    "toe_angle_deg": 180,
}


def now() -> str:
    return utc_text(datetime.now(UTC))


def utc_text(time: datetime) -> str:
    """Such texts sort by time. A time without a zone is local."""
    return time.astimezone(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True)
class Decision:
    """`target` is the `key` of a finding or a gap in the inspection as reviewed; `add` has none.

    `details` are the new `kind`; the gauge's readings; a repair's `label`, `welder`, `procedure` and, if it was not
    just now, `date`; a missed flaw's `kind`, readings, and either `start_mm`, `end_mm` and `axial_mm`, or `image` and
    `box`; or what describes a film.
    """

    inspection: str
    action: str
    target: str
    name: str
    details: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    at: str = field(default_factory=now)
    #: The inspection's last revision at that time. The register fills it in.
    seen_revision: int | None = None

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InputError("a decision needs the name of who takes it")
        if self.action not in ACTIONS:
            raise InputError(f"{self.action!r} is not one of {', '.join(ACTIONS)}")
        if self.action in ("kind", "add") and self.details.get("kind") not in ISO6520:
            raise InputError(f"the kind must be one of {', '.join(ISO6520)}")
        if self.action == "gauge" and not self.readings:
            raise InputError("enter at least one reading")
        for name, value in self.readings.items():
            if not (isinstance(value, int | float) and math.isfinite(value) and 0 <= value <= READINGS[name]):
                raise InputError(f"{name} {value} is outside 0 to {READINGS[name]}")
        if self.action == "repair" and not re.fullmatch(rf"R[1-9]\d?|{CUT_OUT}", str(self.details.get("label", "R1"))):
            raise InputError(f"a repair's label must be R1, R2 and so on, or {CUT_OUT}")
        if self.date > self.at:
            raise InputError("a repair cannot be dated in the future")

    @property
    def readings(self) -> dict[str, float]:
        return {name: self.details[name] for name in READINGS if name in self.details}

    @property
    def withdraws(self) -> bool:
        """Whether it takes back a flaw that a person added. The register notes that, on a `reopen`."""
        return self.action == "reopen" and bool(self.details.get("withdraws"))

    @property
    def revision(self) -> int | None:
        """The revision that the person saw. Older registers noted it only for `add`, in its details."""
        return self.seen_revision or (self.details.get("revision") if self.action == "add" else None)

    @property
    def date(self) -> str:
        """When what it records was done."""
        try:
            return utc_text(datetime.fromisoformat(self.details.get("date", self.at)))
        except (ValueError, TypeError, OverflowError):
            raise InputError(f"{self.details['date']!r} is not a date and time such as 2026-01-31T14:30") from None


class State(StrEnum):
    #: As the software left it.
    OPEN = "open"
    #: A person says that the flaw is real, and the standard grades it.
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    REPAIRED = "repaired"


_EDITS = ("confirm", "kind", "gauge")
_FROM_ANY = {"reject": State.REJECTED, "repair": State.REPAIRED, "reopen": State.OPEN}
_UNBOUND = _FROM_ANY | dict.fromkeys(_EDITS, State.CONFIRMED) | {"dismiss": State.DISMISSED, "accept": State.ACCEPTED}
#: The state that each action leads to. An action that a state does not list is refused.
TRANSITIONS = {
    State.OPEN: _UNBOUND,
    State.CONFIRMED: _UNBOUND,
    State.DISMISSED: _UNBOUND,
    State.ACCEPTED: _UNBOUND,
    State.REJECTED: _FROM_ANY | dict.fromkeys(_EDITS, State.REJECTED),
    State.REPAIRED: _FROM_ANY | dict.fromkeys(_EDITS, State.REPAIRED),
}


@dataclass(frozen=True)
class Ruling:
    """Where people's decisions have left one finding."""

    state: State = State.OPEN
    #: Those that are in force: all since it was last reopened, oldest first.
    decisions: tuple[Decision, ...] = ()

    @classmethod
    def of(cls, decisions: Iterable[Decision]) -> "Ruling":
        ruling = cls()
        for decision in decisions:
            ruling = ruling.after(decision)
        return ruling

    @property
    def is_only_added(self) -> bool:
        """Whether a person added the flaw, and nothing else is in force that reopening would undo."""
        return [each.action for each in self.decisions] == ["add"]

    def allows(self, action: str) -> bool:
        return action in TRANSITIONS[self.state]

    def after(self, decision: Decision) -> "Ruling":
        """An older register may hold a decision that is now refused. It has no effect."""
        if decision.action == "add":
            return Ruling(State.CONFIRMED, (decision,))
        if not self.allows(decision.action):
            return self
        if decision.withdraws and self.is_only_added:
            return Ruling(State.DISMISSED, (*self.decisions, decision))
        if decision.action == "reopen":
            return Ruling.of(each for each in self.decisions if each.action == "add")
        return replace(self, state=TRANSITIONS[self.state][decision.action], decisions=(*self.decisions, decision))

    def last(self, *actions: str) -> Decision | None:
        return next((each for each in reversed(self.decisions) if each.action in actions), None)
