"""Gouges and dents: hollows in the parent metal, too far from a toe to be undercut. Lengths are in millimetres."""

from collections.abc import Iterator

import cv2
import numpy as np

from weld_core.findings import Finding
from weld_core.kinds import DAMAGE_KINDS
from weld_surface.gauging.beside import BESIDE, BESIDE_STEP_MM
from weld_surface.gauging.fittings import TOE_ZONE_MM
from weld_surface.profile import Profile
from weld_surface.view import BAND_MM
from weld_verdict.limits.standard import Standard

#: A hollow is called from this depth, which no welder's stamp reaches, or from this many times the noise.
_SHALLOWEST_MM, _OVER_NOISE = 0.4, 5.0
#: It lies at least this far from the toe. That overlaps the undercut's zone, so nothing falls between them.
_NEAREST_MM = TOE_ZONE_MM - 0.4
#: Somewhere it is deeper than the steel this much nearer the toe, so the outer wall of an undercut is no gouge.
_BOTTOM_MM = 1.6
#: So much of it, in mm², must be deep enough to call. Wild heights make smaller ones.
_LEAST_AREA_MM2 = 6.0
#: The σ by which the cameras and the pooling blur heights on the parent metal.
_BLUR_MM = 0.62
#: At half its depth, a dent is at least this broad in every direction.
_BROAD_MM = 7.0
#: The uncertainty of a depth, as a share of it. A dent leaves less sound steel beside it to measure from.
_DEPTH_SHARES = {"gouge": 0.08, "dent": 0.25}


def damage_of(profile: Profile, standard: Standard) -> list[Finding]:
    """Where the standard limits their depth, they are called from half that limit at most."""
    limits = (standard.limit_on(kind) for kind in DAMAGE_KINDS)
    shallowest = min([_SHALLOWEST_MM, *(limit / 2 for limit in limits if limit)])
    return [finding for toe in (0, 1) for finding in _hollows(profile, toe, shallowest)]


def _hollows(profile: Profile, toe: int, shallowest: float) -> Iterator[Finding]:
    beside = profile.beside[toe]
    floor = np.maximum(shallowest, _OVER_NOISE * beside.noise)
    inside = (BESIDE > _NEAREST_MM) & (BESIDE < BAND_MM)
    steps = round(_BOTTOM_MM / BESIDE_STEP_MM)
    nearer = cv2.dilate(beside.depth, np.ones((1, steps + 1), np.uint8), anchor=(steps, 0))
    deep = inside & (beside.depth > floor)
    bottom = deep & (beside.depth >= nearer)
    hollow = deep | ((BESIDE > _NEAREST_MM) & (beside.depth > shallowest / 2))
    # The map is cut open where it is quietest, so that a hollow across the datum stays in one piece.
    quiet = int(np.argmin(hollow.sum(1)))
    hollow, deep, bottom = (np.roll(each, -quiet, axis=0) for each in (hollow, deep, bottom))
    _, patches = cv2.connectedComponents(hollow.view(np.uint8))
    for number in np.unique(patches[bottom]):
        rows, columns = np.nonzero(patches == number)
        if deep[rows, columns].sum() * BESIDE_STEP_MM * profile.station_mm >= _LEAST_AREA_MM2:
            yield _finding(profile, toe, rows + quiet, columns)


def _finding(profile: Profile, toe: int, rows: np.ndarray, columns: np.ndarray) -> Finding:
    """From the hollow's cells, whose `rows` may run on past the datum. Its outline is taken at half its depth."""
    beside, stations = profile.beside[toe], rows % len(profile.found)
    # Pooling has rounded the hollow's bottom by as much as one more such blur would.
    sharp = 2 * beside.depth - cv2.GaussianBlur(beside.depth, (0, 0), _BLUR_MM / BESIDE_STEP_MM, sigmaY=_BLUR_MM)
    depths, noises = sharp[stations, columns], beside.noise[stations, columns]
    surest = (depths - 2 * noises).argmax()
    top = depths >= depths[surest] - max(2.5 * noises[surest], 0.08 * depths[surest])
    depth = float(np.median(depths[top]))
    outline = depths >= depth / 2
    s = (rows[outline] + 0.5) * profile.station_mm
    y = profile.toes[toe, stations[outline]] + (2 * toe - 1) * BESIDE[columns[outline]] - profile.centre
    sides = cv2.minAreaRect(np.c_[y, s].astype(np.float32))[1]
    width, length = min(sides) + BESIDE_STEP_MM, max(sides) + profile.station_mm
    box = np.array([y.min(), s.min() - profile.station_mm / 2, y.max(), s.max() + profile.station_mm / 2])
    kind = "dent" if width >= _BROAD_MM else "gouge"
    return Finding(
        kind,
        {"surface": 1.0},
        True,
        box,
        {"depth_mm": depth, "length_mm": length},
        {
            "depth_mm": float(profile.uncertainty(depth, noises[surest], _DEPTH_SHARES[kind], 0.08)),
            "length_mm": 1.5 + 0.03 * length,
        },
        extent=(float(box[1]), float(box[3])),
    )
