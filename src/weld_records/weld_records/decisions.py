"""What people decide, and how they sign."""

import math
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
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
}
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

    `details` are the new `kind`; the gauge's readings; a repair's `date`, if it was not just now; or a missed flaw's
    `kind`, readings, and either `start_mm`, `end_mm` and `axial_mm`, or `image` and `box`.
    """

    inspection: str
    action: str
    target: str
    name: str
    details: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    at: str = field(default_factory=now)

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
            if not (math.isfinite(value) and 0 <= value <= READINGS[name]):
                raise InputError(f"{name} {value:g} is outside 0 to {READINGS[name]}")
        if self.date > self.at:
            raise InputError("a repair cannot be dated in the future")

    @property
    def readings(self) -> dict[str, float]:
        return {name: self.details[name] for name in READINGS if name in self.details}

    @property
    def date(self) -> str:
        """When what it records was done."""
        try:
            return utc_text(datetime.fromisoformat(self.details.get("date", self.at)))
        except (ValueError, OverflowError):
            raise InputError(f"{self.details['date']!r} is not a date and time such as 2027-01-31T14:30") from None


@dataclass(frozen=True)
class Signature:
    """With those fields of an ISO 17637 record that no recording holds."""

    name: str
    certificate: str
    date: str
    testing_body: str = ""
    manufacturer: str = ""
    material: str = ""
    process: str = ""
    joint_type: str = ""

    def __post_init__(self) -> None:
        if not (self.name.strip() and self.certificate.strip()):
            raise InputError("a signature needs a name and a certificate")
        try:
            date.fromisoformat(self.date)
        except ValueError:
            raise InputError(f"{self.date!r} is not a date such as 2027-01-31") from None
