"""The gauge: the weld's cross-section at every station of the ring. All lengths are in millimetres."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.filters import ring_fill, ring_mean, ring_median, ring_runs
from weld_surface.gauging.beside import Beside, beside_of
from weld_surface.gauging.fittings import TOE_ZONE_MM
from weld_surface.gauging.maps import Y, along_edge, at, beyond, pooled_heights, smooth, zone_noise
from weld_surface.gauging.parents import parents_of
from weld_surface.ring import Ring
from weld_surface.view import CELL_MM, COLUMNS

#: Stations that a height is averaged over.
AVERAGED = 5
#: Where the steel has little texture, only a longer average tells an undercut from noise.
AVERAGED_LONG = 15
#: An undercut is sought from this far inside a toe to this far outside it.
_TOE_ZONE_MM = (1.5, TOE_ZONE_MM)
#: Its outer wall rises within this of that zone.
_RIM_MM = 1.5
#: The σ by which the short and the long average blur heights across the weld, and by which the cameras do.
_ACROSS_MM, _CAMERA_BLUR_MM = {AVERAGED: 0.22, AVERAGED_LONG: 0.35}, 0.17
#: Changes in the cap's height over fewer stations than this are mostly noise.
_CALM_STATIONS = 11
_LEAST_CAP_MM = 0.25
#: A cap passes through zero on its way into an underfill; a longer flat stretch is no weld.
_LONGEST_FLAT = 12

#: Places across the cap, as shares of its width.
LANES = np.linspace(0.06, 0.94, 40)


@dataclass(frozen=True)
class Groove:
    """The deepest point beside one toe at each station, with heights averaged over `stations`."""

    toe: int
    stations: int
    depth: np.ndarray
    #: How much deeper it is than the blurred heights show.
    rounding: np.ndarray
    y: np.ndarray
    noise: np.ndarray


@dataclass(frozen=True)
class Profile:
    """One value a station. Those with two rows have the −y side first. `y` counts from the map's first column."""

    #: The surface above the parent metal, one row a station; NaN where it was not measured.
    relief: np.ndarray
    found: np.ndarray
    toes: np.ndarray
    #: Above the mean of the two parent surfaces; negative where the cap is sunken.
    cap_height: np.ndarray
    underfill: np.ndarray
    #: For each toe, averaged over a short and over a long stretch.
    grooves: tuple[Groove, ...]
    #: The +y pipe's surface above the −y pipe's.
    high_low: np.ndarray
    toe_angle: np.ndarray
    #: The standard deviation of a height on the cap.
    noise: np.ndarray
    scale_uncertainty: float
    station_mm: float
    #: The parent metal beyond each toe.
    beside: tuple[Beside, ...]
    #: What a fitting adds to the uncertainty of each side's level.
    level_uncertainties: tuple[float, ...]

    @property
    def width(self) -> np.ndarray:
        return self.toes[1] - self.toes[0]

    @property
    def level_uncertainty(self) -> float:
        return math.hypot(*self.level_uncertainties)

    @property
    def cap_uncertainty(self) -> np.ndarray:
        return self.uncertainty(self.cap_height, 0.8 * self.noise, 0.03, math.hypot(0.055, self.level_uncertainty / 3))

    @property
    def width_uncertainty(self) -> np.ndarray:
        return self.uncertainty(self.width, 8 * self.noise, 0.05, 0.3)

    @property
    def high_low_uncertainty(self) -> np.ndarray:
        return self.uncertainty(self.high_low, self.noise, 0.04, math.hypot(0.05, self.level_uncertainty))

    @property
    def toe_angle_uncertainty(self) -> np.ndarray:
        """In degrees."""
        return self.uncertainty(180 - self.toe_angle.min(0), 40 * self.noise, 0.12, 2.0)

    def uncertainty(
        self, size: np.ndarray | float, noise: np.ndarray | float, share: float, least: float
    ) -> np.ndarray:
        """A 95 % uncertainty: noise, and the `share` of a size that blur, shine and scale may take or add."""
        return np.sqrt(least**2 + (2 * noise) ** 2 + ((share + 2 * self.scale_uncertainty) * size) ** 2)

    @property
    def centre(self) -> float:
        """The weld's mean centre line."""
        return float(self.toes.mean(0)[self.found].mean()) if self.found.any() else float(Y.mean())


def _toe(bump: np.ndarray, peak: np.ndarray, edges: np.ndarray, side: int) -> np.ndarray:
    """Follow a flank down to 30 % and 15 % of its peak, and on in a straight line to the parent."""
    out = (Y - edges.mean(0)[:, None]) * side
    near = (out > 0) & (out < (edges[1] - edges[0])[:, None] / 2 + 1)
    levels = []
    for share in (0.3, 0.15):
        above = near & (bump > share * peak[:, None])
        last = (np.argmax(above, 1) if side < 0 else COLUMNS - 1 - np.argmax(above[:, ::-1], 1)).clip(1, COLUMNS - 2)
        inner, outer = at(bump, Y[last]), at(bump, Y[last + side])
        place = Y[last] + side * CELL_MM * ((inner - share * peak) / (inner - outer + 1e-9)).clip(0, 1)
        levels.append(np.where(above.any(1), place, np.nan))
    return 2 * levels[1] - levels[0]


def in_lanes(values: np.ndarray, toes: np.ndarray) -> np.ndarray:
    """A map with one row a station, straightened so that its columns are the LANES from toe to toe."""
    return along_edge(values, toes[0, :, None] + (toes[1] - toes[0])[:, None] * LANES)


def usual_sections(sections: np.ndarray, found: np.ndarray) -> np.ndarray:
    """The lap's median section, scaled and tilted to fit each station."""
    shapes = np.array([np.median(sections[found] if found.any() else sections, axis=0), LANES - 0.5], np.float32)
    return sections @ np.linalg.pinv(shapes) @ shapes


def gauge(ring: Ring) -> Profile:
    known = ring.sheet.smoothed[..., 0] > 0.01
    height, variance = pooled_heights(ring.sheet, AVERAGED, _ACROSS_MM[AVERAGED])
    shown = ring.sheet.weld[:, 0] > 0
    edges = ring.sheet.weld[:, 1:].T / (ring.sheet.weld[:, 0] + 1e-12) * CELL_MM
    edges = np.array([ring_fill(edge, shown) if shown.any() else np.full(ring.stations, Y.mean()) for edge in edges])
    low, high = parents_of(height, known, edges)
    low_side, high_side = low.surface, high.surface
    ramp = ((Y - edges[0, :, None]) / (edges[1] - edges[0] + 1e-3)[:, None]).clip(0, 1).astype(np.float32)
    parent = low_side + ramp * (high_side - low_side)

    rounded = smooth(height, 1, 0.6)
    core = np.abs(ramp - 0.5) < 0.3
    crest, trough = (np.where(core, sign * (rounded - parent), 0).max(1) for sign in (1, -1))
    # Across a large step, a ramp that is a little out of place makes a trough beside a sound cap.
    step = np.abs(at(high_side - low_side, edges.mean(0)))
    sign, peak = np.where(trough > np.maximum(crest, step / 2), -1, 1), np.maximum(crest, trough)
    measured = shown & low.seen & high.seen
    raised = measured & (peak > _LEAST_CAP_MM)
    found = raised.copy()
    for run in ring_runs(~raised):
        found[run % ring.stations] = measured[run % ring.stations] & (len(run) <= _LONGEST_FLAT)
    bump = (height - parent) * sign[:, None].astype(np.float32)
    toes = edges.copy()
    for index, side in enumerate((-1, 1)):
        toe = _toe(bump, peak, edges, side)
        sure = raised & np.isfinite(toe) & (peak > 0.6 * np.median(peak[raised] if raised.any() else 0))
        if sure.any():
            toes[index] = ring_mean(ring_median(ring_fill(toe, sure), 11), 5)

    middle = toes.mean(0)
    levels = at(low_side, middle), at(high_side, middle)
    across = np.abs(Y - toes.mean(0)[:, None]) / ((toes[1] - toes[0])[:, None] / 2 + 1e-3)
    noise = zone_noise(rounded - parent, smooth(variance, 1, 0.6), (across < 0.7) & known, found, AVERAGED)
    noise = noise.clip(ring.least_noise)
    sections = in_lanes(height - parent, toes)
    usual = usual_sections(sections, found)
    # A section is its lap's usual one, scaled, plus whatever else stands clear of the noise.
    rest = cv2.GaussianBlur(sections - usual, (9, 1), 2.0)
    sections = usual + rest * (1 - np.exp(-((rest / (2.5 * noise[:, None] + 1e-3)) ** 4)))
    over_mean = sections + in_lanes(parent - (low_side + high_side) / 2, toes)
    top, bottom = over_mean.max(1), over_mean[:, np.abs(LANES - 0.5) < 0.35].min(1)
    # Heights are averaged along the weld, so one station that stands out alone is noise.
    underfill = ring_median(-bottom - np.abs(levels[1] - levels[0]) / 2, 3)
    # Heights at the rim of a patch that could not be matched are often wild.
    sure = cv2.erode(known.view(np.uint8), np.ones((AVERAGED, 11), np.uint8)) > 0
    grooves = []
    for stations, (pooled, predicted) in (
        (AVERAGED, (height, variance)),
        (AVERAGED_LONG, pooled_heights(ring.sheet, AVERAGED_LONG, _ACROSS_MM[AVERAGED_LONG])),
    ):
        # Blur has filled a groove by about as much as the same blur would once more.
        rounding = smooth(pooled, 1, math.hypot(_ACROSS_MM[stations], _CAMERA_BLUR_MM)) - pooled
        for index, (own, side) in enumerate(((low_side, -1), (high_side, 1))):
            depth, y, zone = _undercut(np.where(sure, pooled, np.maximum(pooled, own)), own, toes, side)
            scatter = zone_noise(pooled - own, predicted, zone & known, found, stations)
            grooves.append(Groove(index, stations, depth * found, at(rounding, y), y, scatter.clip(ring.least_noise)))
    angles = [_toe_angle(height - own, toes, side) for own, side in ((low_side, -1), (high_side, 1))]
    return Profile(
        relief=np.where(known, pooled_heights(ring.sheet, 1, 0.4)[0] - parent, np.float32(np.nan)),
        found=found,
        toes=toes,
        cap_height=_calmed(np.where(sign > 0, top, bottom), noise) * found,
        underfill=underfill * found,
        grooves=tuple(grooves),
        high_low=(levels[1] - levels[0]) * found,
        toe_angle=np.where(found, angles, 180.0),
        noise=noise,
        scale_uncertainty=ring.scale_uncertainty,
        station_mm=ring.station_mm,
        level_uncertainties=(low.uncertainty, high.uncertainty),
        beside=tuple(beside_of(ring.sheet, parent, sure, toes, found)),
    )


def _calmed(heights: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """A cap's height changes slowly. Its quick changes are kept where they stand clear of the noise."""
    slow = ring_mean(ring_mean(heights, _CALM_STATIONS), _CALM_STATIONS)
    slow = 2 * slow - ring_mean(ring_mean(slow, _CALM_STATIONS), _CALM_STATIONS)  # This restores its crests.
    quick = heights - slow
    over_noise = ring_mean(quick**2, 7) / (2 * np.median(noise) + 1e-3) ** 2
    return slow + quick * (1 - np.exp(-(over_noise**2)))


def _undercut(height: np.ndarray, parent: np.ndarray, toes: np.ndarray, side: int) -> tuple[np.ndarray, ...]:
    """The depth and place of a groove at one toe, and the zone searched.

    A surface that only falls towards the weld's middle has no groove.
    """
    toe = toes[(side + 1) // 2]
    out = beyond(toe, side)
    own_half = out > -(toes[1] - toes[0])[:, None] / 2
    wall = np.maximum.accumulate(np.where(own_half, height, -9)[:, ::side], axis=1)[:, ::side]
    depth = np.minimum(parent - height, 2 * (wall - height))
    # Nor has one that goes on falling beyond the zone, into a gouge.
    zone_and_rim = np.where(out < _TOE_ZONE_MM[1] + _RIM_MM, height, -9)
    outer_wall = np.maximum.accumulate(zone_and_rim[:, ::-side], axis=1)[:, ::-side]
    depth = np.where(outer_wall > height, depth, 0)
    depth = np.where((out > -_TOE_ZONE_MM[0]) & (out < _TOE_ZONE_MM[1]), depth, 0)
    deepest = depth.argmax(1)
    return depth.max(1), Y[deepest], (out > 0) & (out < _TOE_ZONE_MM[1])


def _toe_angle(rise: np.ndarray, toes: np.ndarray, side: int) -> np.ndarray:
    """Through the air, between the parent and the chord over the flank's first 1.4 mm; a flush cap is 180°."""
    toe = toes[(side + 1) // 2]
    chords = [at(rise, toe - side * (start + 1.4)) - at(rise, toe - side * start).clip(0) for start in (0.0, 0.4)]
    return 180 - np.degrees(np.arctan(ring_median(np.maximum(*chords), 7).clip(0) / 1.4))
