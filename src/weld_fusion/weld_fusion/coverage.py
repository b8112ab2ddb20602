"""Which arcs of the joint were not seen well enough to accept, and why."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.filters import ring_runs, shrink
from weld_core.findings import Ballot, Finding
from weld_core.kinds import FINEST_CRACK_MM, VOTERS
from weld_fusion.shape_flaws import NO_WELD, SHALLOWEST_MM, undercut_floor, underfill_floor
from weld_surface.gauging.beside import BESIDE, BESIDE_STEP_MM, NOISIEST_MM
from weld_surface.profile import Profile
from weld_surface.ring import Ring
from weld_surface.view import CELL_MM, STATION
from weld_verdict.evidence import Arc
from weld_verdict.limits.standard import Standard

#: Every height must be known out to this far beyond each toe.
_BEYOND_TOE_MM = 1.5
#: Further out, a patch of this many stations by this many millimetres with no good heights could hide a gouge.
_GOUGE_PATCH = (10, 3.0)
#: Blur makes a groove look shallower, so the gauge must call hollows from this share of the depth that counts.
_MARGIN = 0.8
#: The ring gives a finest crack of over this width where no view showed anything.
_NOTHING_SHOWN_MM = 50
#: A flaw darkens what is under this share of the band's usual brightness.
_DARKENED = 0.6
#: How far beyond its box a gauged underfill's flanks may reach.
_FLANK_MM = 4.0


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
    shapes: Sequence[Finding],
) -> Coverage:
    """A pore is black and has no depth, so what `spots` darken counts as seen. `shapes` are the gauge's findings."""
    finest = ring.sheet.finest_crack
    y = (np.arange(finest.shape[1]) + 0.5) * STATION * CELL_MM
    low, high = profile.toes[0, :, None] - y, y - profile.toes[1, :, None]
    band = (low < profile.beside[0].band_mm) & (high < profile.beside[1].band_mm)
    band &= ~_darkened(ring, band, y - profile.centre, spots)
    weld = band & (np.maximum(low, high) < _BEYOND_TOE_MM)
    no_depth = shrink(np.isnan(profile.relief) * 1.0, 1, STATION) > 0.5
    floor = undercut_floor(profile)
    reasons = {fault: np.ones(ring.stations, bool) for fault in ring.faults} | {
        "the cameras did not see it": ring.sheet.colour_share == 0,
        "the pictures do not join up": ring.torn,
        **{f"the {voter} voter was down": flags for voter, flags in _unread(ring, ballots).items()},
        NO_WELD: ~profile.found,
        "glare or darkness": _patches(band & (finest > _NOTHING_SHOWN_MM)),
        f"too blurred or coarse to show a {FINEST_CRACK_MM} mm crack": _patches(band & (finest > FINEST_CRACK_MM)),
        "its depth could not be measured": _patches(weld & no_depth),
        "the depth beside the weld could not be measured": _may_hide_gouge(profile),
        "too much depth noise to show the shallowest undercut that counts": floor > _needed(standard, "undercut"),
        "too much depth noise to show the shallowest underfill that counts": _may_hide_underfill(
            ring, profile, standard, shapes
        ),
    }
    flags = np.array(list(reasons.values()))
    unseen, cause = flags.max(0), flags.argmax(0)
    arcs = []
    for run in ring_runs(unseen):
        reason = list(reasons)[np.bincount(cause[run % ring.stations]).argmax()]
        arcs.append(Arc(run[0] * ring.station_mm, (run[-1] + 1) * ring.station_mm, reason))
    share = 1 - float(unseen.mean())
    shown = finest[band & ~unseen[:, None] & (finest <= FINEST_CRACK_MM)]
    if not shown.size:
        return Coverage(share, tuple(arcs))
    return Coverage(share, tuple(arcs), float(shown.max()), float(floor[~unseen].max()))


def _stations(ring: Ring, start: float, stop: float) -> np.ndarray:
    return np.arange(np.floor(start / ring.station_mm), np.ceil(stop / ring.station_mm)).astype(int) % ring.stations


def _darkened(ring: Ring, band: np.ndarray, y: np.ndarray, spots: Sequence[Finding]) -> np.ndarray:
    """The squares that a finding darkens, and their rims. The rest of its box must be seen like any other place."""
    boxed = np.zeros(band.shape, bool)
    for spot in spots:
        left, start, right, stop = spot.box + np.array([-1, -1, 1, 1])
        boxed[_stations(ring, start, stop)] |= (y >= left) & (y <= right)
    if not (boxed.any() and band.any()):
        return boxed
    grey = shrink(cv2.cvtColor(ring.colour, cv2.COLOR_BGR2GRAY), STATION, STATION)
    dark = boxed & (grey < _DARKENED * np.median(grey[band]))
    return boxed & (cv2.dilate(dark.view(np.uint8), np.ones((3, 3), np.uint8)) > 0)


def _unread(ring: Ring, ballots: Sequence[Ballot]) -> dict[str, np.ndarray]:
    """For each voter, the stations of the views that it gave no ballot on."""
    voted = defaultdict(set)
    for ballot in ballots:
        voted[ballot.voter].add(ballot.picture)
    unread = {voter: np.zeros(ring.stations, bool) for voter in VOTERS}
    for voter, flags in unread.items():
        for index in set(range(len(ring.spans))) - voted[voter]:
            start, stop = (ring.layout.on_ring(s, 0)[0] for s in ring.spans[index])
            flags[_stations(ring, start, stop)] = True
    return unread


def _needed(standard: Standard, kind: str) -> float:
    """The depth from which the gauge must tell a hollow of this kind from noise."""
    return max(_MARGIN * standard.shallowest_counted(kind), SHALLOWEST_MM)


def _may_hide_underfill(ring: Ring, profile: Profile, standard: Standard, shapes: Sequence[Finding]) -> np.ndarray:
    """Noise hides no underfill where the cap stands clear of it, nor where one was gauged."""
    floor, needed = underfill_floor(profile), _needed(standard, "underfill")
    flags = (floor > needed) & (profile.underfill + floor > needed)
    for shape in (each for each in shapes if each.kind == "underfill"):
        flags[_stations(ring, shape.box[1] - _FLANK_MM, shape.box[3] + _FLANK_MM)] = False
    return flags


def _may_hide_gouge(profile: Profile) -> np.ndarray:
    stations, across_mm = _GOUGE_PATCH
    patch = np.ones((stations, round(across_mm / BESIDE_STEP_MM)), np.uint8)
    flags = np.zeros(len(profile.found), bool)
    for side in profile.beside:
        noisy = np.pad((side.noise > NOISIEST_MM) & (side.band_mm > BESIDE), ((stations, stations), (0, 0)), "wrap")
        flags |= cv2.morphologyEx(noisy.view(np.uint8), cv2.MORPH_OPEN, patch)[stations:-stations].any(1)
    return flags


def _patches(cells: np.ndarray) -> np.ndarray:
    """The stations that hold part of a patch of 2×2 millimetre cells."""
    pairs = cells[:, 1:] & cells[:, :-1]
    squares = (pairs & np.roll(pairs, 1, axis=0)).any(1)
    return squares | np.roll(squares, -1)
