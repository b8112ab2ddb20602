"""What voters see, and the findings that come of it."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Sighting:
    """One voter's call in one picture. Boxes are x0, y0, x1, y1: a photo's pixels, or a lap's y and s in mm."""

    label: str
    score: float
    box: np.ndarray
    #: The region grown in the box: its bounds, and its length and width. None if nothing stood out.
    bounds: np.ndarray | None = None
    size: tuple[float, float] | None = None


@dataclass(frozen=True)
class Ballot:
    """All that one voter saw in one picture, which covers `area`. An empty ballot shows that the voter was up."""

    voter: str
    picture: int
    area: np.ndarray
    sightings: tuple[Sighting, ...]
    model_sha256: str = ""


@dataclass(frozen=True)
class Check:
    """One rule applied to one finding. `limit` is None where the kind is forbidden or the limit is unknown."""

    rule: str
    measure: str
    value: float | None
    uncertainty: float | None
    limit: float | None
    #: within, beyond, near, forbidden, advisory or unknown.
    outcome: str
    limit_confirmed: bool = True


@dataclass(frozen=True)
class Finding:
    """`sizes` and their 95 % `uncertainties` are keyed by the record's names, such as `depth_mm`."""

    kind: str
    #: Each voter's score.
    votes: dict[str, float]
    confirmed: bool
    #: As in `Sighting`; on a lap, s runs from the datum and y from the weld's centre line.
    box: np.ndarray
    sizes: dict[str, float] = field(default_factory=dict)
    uncertainties: dict[str, float] = field(default_factory=dict)
    #: Other kinds that a confident voter named, or that the gauge found in the same flaw.
    also: tuple[str, ...] = ()
    #: All of a shape flaw that exceeds the uncertainty, as s from and to: what a limit on length counts.
    extent: tuple[float, float] | None = None
    #: Which photo it is in.
    picture: int | None = None
    status: str = "review"
    checks: tuple[Check, ...] = ()
