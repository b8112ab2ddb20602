"""Which arcs of the joint were not seen well enough to accept, and why."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from weld_core.filters import ring_runs, shrink
from weld_core.findings import Ballot, Finding
from weld_core.kinds import VOTERS
from weld_fusion.shape_flaws import SHALLOWEST_MM, hollow_floor
from weld_fusion.standard import Standard
from weld_surface.profile import Profile
from weld_surface.ring import Ring
from weld_surface.view import CELL_MM, STATION

FINEST_CRACK_MM = 0.3
#: The band that must be seen reaches this far beyond each toe.
_BEYOND_TOE_MM = 1.5
#: Blur makes a groove look shallower, so the gauge must call hollows from this share of the limit.
_MARGIN = 0.8
_WILD_MM = 12.0


@dataclass(frozen=True)
class Arc:
    """From the datum, in millimetres; `stop` may lie past the circumference."""

    start: float
    stop: float
    reason: str


@dataclass(frozen=True)
class Coverage:
    share: float
    unseen: tuple[Arc, ...]
    #: The smallest flaws that the seen arcs would show, at their worst place; None if nothing was seen.
    finest_crack_mm: float | None = None
    shallowest_undercut_mm: float | None = None


def coverage_of(
    ring: Ring,
    profile: Profile,
    standard: Standard,
    ballots: Sequence[Ballot],
    spots: Sequence[Finding],
) -> Coverage:
    """A pore is black and has no depth, so `spots` count as seen."""
    y = (np.arange(ring.sheet.finest_crack.shape[1]) + 0.5) * STATION * CELL_MM
    band = (y > profile.toes[0, :, None] - _BEYOND_TOE_MM) & (y < profile.toes[1, :, None] + _BEYOND_TOE_MM)

    def stations(start: float, stop: float) -> np.ndarray:
        return np.arange(np.floor(start / ring.station_mm), np.ceil(stop / ring.station_mm)).astype(int) % ring.stations

    for spot in spots:
        y0, s0, y1, s1 = spot.box + np.array([-1, -1, 1, 1]) + profile.centre * np.array([1, 0, 1, 0])
        band[stations(s0, s1)] &= (y < y0) | (y > y1)
    voted = defaultdict(set)
    for ballot in ballots:
        voted[ballot.voter].add(ballot.picture)
    down = {voter: np.zeros(ring.stations, bool) for voter in VOTERS}
    for voter, flags in down.items():
        for index in set(range(len(ring.spans))) - voted[voter]:
            flags[stations(*(ring.layout.on_ring(s, 0)[0] for s in ring.spans[index]))] = True

    finest = ring.sheet.finest_crack
    floor = hollow_floor(profile)
    limit = standard.limit_on("undercut")
    needed = max(_MARGIN * (0.5 if limit is None else limit), SHALLOWEST_MM)
    reasons = {fault: np.ones(ring.stations, bool) for fault in ring.faults} | {
        "the cameras did not see it": ring.sheet.colour_share == 0,
        "the pictures do not join up": ring.torn,
        **{f"the {voter} voter was down": flags for voter, flags in down.items()},
        "no weld was found": ~profile.found,
        "glare or darkness": _patches(band & (finest > 50)),
        f"too blurred or coarse to show a {FINEST_CRACK_MM} mm crack": _patches(band & (finest > FINEST_CRACK_MM)),
        "its depth could not be measured": _patches(band & (shrink(np.isnan(profile.relief) * 1.0, 1, STATION) > 0.5)),
        "too much depth noise to show an undercut at its limit": floor > needed,
    }
    flags = np.array(list(reasons.values()))
    unseen, cause = flags.max(0), flags.argmax(0)
    arcs = []
    for run in ring_runs(unseen):
        reason = list(reasons)[np.bincount(cause[run % ring.stations]).argmax()]
        arcs.append(Arc(run[0] * ring.station_mm, (run[-1] + 1) * ring.station_mm, reason))
    shown = finest[band & ~unseen[:, None] & (finest <= FINEST_CRACK_MM)]
    if not shown.size:
        return Coverage(0.0, tuple(arcs))
    return Coverage(1 - float(unseen.mean()), tuple(arcs), float(shown.max()), float(floor[~unseen].max()))


def doubted(finding: Finding, unseen: Sequence[Arc], around: float) -> Finding:
    """Wild heights at an unseen arc look like short, deep hollows, so such a one rejects nothing."""
    start, stop = finding.box[1::2]
    if finding.status != "reject" or finding.kind not in ("undercut", "underfill") or stop - start > _WILD_MM:
        return finding
    if not any((stop + 2 - arc.start) % around < arc.stop - arc.start + stop - start + 4 for arc in unseen):
        return finding
    return replace(finding, confirmed=False, status="review")


def _patches(cells: np.ndarray) -> np.ndarray:
    """The stations that hold part of a patch of 2×2 millimetre cells."""
    pairs = cells[:, 1:] & cells[:, :-1]
    squares = (pairs & np.roll(pairs, 1, axis=0)).any(1)
    return squares | np.roll(squares, -1)
