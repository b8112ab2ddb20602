"""The parent surface on each side of the weld, all round the joint. Lengths are in millimetres."""

from dataclasses import dataclass

import numpy as np

from weld_core.filters import ring_fill, ring_mean, ring_median
from weld_surface.gauging.fittings import OUT, TOE_ZONE_MM, SideFit, fit_sides
from weld_surface.gauging.maps import along_edge, beyond, quantile, sampled
from weld_surface.view import CELL_MM
from weld_surface.views.cylinder import trust

#: A side's shape is fitted in so many sectors, and may swing this many times in one turn, as an eccentric cone does.
_SECTORS, _HARMONICS = 24, 2
#: Each station's level and slope are fitted out to here, and need this much steel.
_FARTHEST_MM, _LEAST_STEEL_MM = 15.0, 1.5
#: Medians over so many stations pass over a long seam where it meets the weld, and over any dent or undercut.
_OVER_SEAM, _OVER_HOLLOW = 41, 161
#: What stands further than this from the parent is spatter, a seam or a hollow.
_PARENT_TOLERANCE_MM = 0.2
#: The heights of a cone count by half at this slope, since any error in placing a view moves them.
_HALF_WEIGHT_SLOPE = 0.1
#: The most that a fitting's kink is moved across the map to follow it, in one round.
_FARTHEST_SHIFT_MM = 1.0
#: The most that a fitting far from the toe adds to a level's uncertainty, and the uncertainty of a toe's place.
_FITTING_UNCERTAINTY_MM, _TOE_UNCERTAINTY_MM = 0.15, 0.7


@dataclass(frozen=True)
class Parent:
    #: Over the whole map. Under the weld, it goes on from the toe along the pipe.
    surface: np.ndarray
    #: The stations that show enough of it.
    seen: np.ndarray
    #: What a fitting adds to the 95 % uncertainty of the level at the toe.
    uncertainty: float


def parents_of(height: np.ndarray, known: np.ndarray, edges: np.ndarray) -> list[Parent]:
    """The −y side first. `edges` are the y of the weld's two edges at each station."""
    sides = [_Side(height, known, edge, way) for edge, way in zip(edges, (-1, 1), strict=True)]
    for nearest_mm, stations in ((OUT[0], _OVER_HOLLOW), (TOE_ZONE_MM, 2 * _OVER_SEAM - 1)):
        for side, fit in zip(sides, fit_sides([each.sections() for each in sides]), strict=True):
            side.take_shape(fit)
            side.follow_kinks(nearest_mm, stations)
    return [side.parent() for side in sides]


class _Side:
    def __init__(self, height: np.ndarray, known: np.ndarray, edge: np.ndarray, way: int) -> None:
        self._steel = np.where(known & (beyond(edge, way) > OUT[0] - CELL_MM), height, np.float32(np.nan))
        self._edge, self._way = edge, way
        #: The y that the shape is measured from. A fitting is machined, so it does not wander with the weld.
        self._line = np.full(len(edge), np.median(edge))
        #: How far the fitting stands over plain pipe at each station: at the line, and at `OUT` beyond it.
        self._shape = np.zeros((len(edge), 1 + len(OUT)))

    def sections(self) -> np.ndarray:
        """The median section of each sector."""
        sections = along_edge(self._steel, self._line[:, None] + self._way * OUT)
        return np.array([quantile(sector.T, 0.5) for sector in np.array_split(sections, _SECTORS)], float)

    def take_shape(self, fit: SideFit) -> None:
        if not (shown := np.isfinite(fit.misfit)).any():
            return
        weight = np.nan_to_num(trust(fit.misfit, 2 * float(np.median(fit.misfit[shown])) + 0.02))
        tried = [_round_the_ring(fit.rise, weight, len(self._edge), count) for count in range(_HARMONICS + 1)]
        # Waves that the fitting does not need would follow a dent.
        self._shape[:, 1:] = next(waves for waves, miss in tried if miss < 1.3 * tried[-1][1] + 0.01)

    def _rise(self, out: np.ndarray) -> np.ndarray:
        """The shape at these distances beyond the weld's edge. Under the weld it is as at the edge."""
        from_line = out.clip(0) + ((self._edge - self._line) * self._way)[:, None]
        return sampled(
            self._shape, np.interp(from_line, np.r_[0, OUT], np.arange(1 + len(OUT))).clip(max=len(OUT) - 0.01)
        )

    def _left_over(self, out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The heights at these distances beyond the edge, less the shape; and the shape's slope there."""
        rise = self._rise(out)
        return along_edge(self._steel, self._edge[:, None] + self._way * out) - rise, np.gradient(rise, out, axis=1)

    def follow_kinks(self, nearest_mm: float, stations: int) -> None:
        """Views are joined with small errors across the map, which move a cone up or down against the land by it."""
        left, slope = self._left_over(OUT[(nearest_mm <= OUT) & (OUT < _FARTHEST_MM)])
        known = np.isfinite(left)
        weight = np.nan_to_num(trust(left - quantile(left, 0.5)[:, None], 3 * _PARENT_TOLERANCE_MM))
        lever = slope - (weight * slope).sum(1, keepdims=True) / (weight.sum(1, keepdims=True) + 1e-9)
        shift = -(weight * lever * np.nan_to_num(left)).sum(1) / (
            (weight * lever**2).sum(1) + _HALF_WEIGHT_SLOPE**2 / 2
        )
        shift = _along_weld(shift, known.any(1), stations).clip(-_FARTHEST_SHIFT_MM, _FARTHEST_SHIFT_MM)
        self._line = self._line + self._way * shift

    def parent(self) -> Parent:
        """The shape, on a straight line through each station's steel that is smoothed along the weld."""
        places = OUT[(OUT >= TOE_ZONE_MM) & (OUT < _FARTHEST_MM)]
        left, steepness = self._left_over(places)
        known = np.isfinite(left)
        enough = known.sum(1) * 2 * CELL_MM > _LEAST_STEEL_MM
        # A gouge may take half the steel's width, so the fit starts from the upper part.
        at_edge, slope = _along_weld(quantile(left, 0.6), enough, _OVER_HOLLOW), np.zeros(len(enough))
        left, worth = (
            np.nan_to_num(left),
            known / (1 + (steepness / _HALF_WEIGHT_SLOPE) ** 2),
        )
        for tolerance in np.array([1.5, 1, 1]) * _PARENT_TOLERANCE_MM:
            weight = worth / (1 + ((left - at_edge[:, None] - slope[:, None] * places) / tolerance) ** 4)
            total = weight.sum(1) + 1e-12
            middle, level = weight @ places / total, (weight * left).sum(1) / total
            lever = places - middle[:, None]
            # A narrow strip of steel settles no slope, and keeps none.
            slope = (weight * lever * left).sum(1) / ((weight * lever * lever).sum(1) + total)
            slope = ring_mean(ring_median(ring_fill(slope, enough), _OVER_HOLLOW), _OVER_SEAM)
            # A station that lies mostly in a dent keeps the level that it had.
            sure = total > worth.sum(1) / 2
            at_edge = _along_weld(np.where(sure, level - slope * middle, at_edge), enough, _OVER_SEAM)
        # Views differ a little in their level, which lifts the weld and the steel beside it alike.
        miss = left - at_edge[:, None] - slope[:, None] * places
        weight = worth * trust(miss, 2 * _PARENT_TOLERANCE_MM)
        at_edge += ring_median((weight * miss).sum(1) / (weight.sum(1) + 0.1 * worth.sum(1) + 1), 5)
        out = beyond(self._edge, self._way)
        return Parent(
            (at_edge[:, None] + slope[:, None] * out + self._rise(out)).astype(np.float32), enough, self._uncertainty()
        )

    def _uncertainty(self) -> float:
        """A fitting leaves less straight pipe to level the views by, and the toe may lie a little way up its slope."""
        highest = np.abs(self._shape[:, 1:]).max(0)
        slope = float(np.interp(TOE_ZONE_MM, OUT, highest)) / TOE_ZONE_MM
        return float(np.hypot(min(highest.max() / 10, _FITTING_UNCERTAINTY_MM), slope * _TOE_UNCERTAINTY_MM))


def _along_weld(values: np.ndarray, known: np.ndarray, stations: int) -> np.ndarray:
    """A running median. It is taken about the slow swing of high-low, whose peaks it would otherwise cut off."""
    filled = ring_fill(values, known)
    swing = _round_the_ring(filled[:, None], np.ones(len(filled)), len(filled), _HARMONICS)[0][:, 0]
    return swing + ring_mean(ring_median(filled - swing, stations), 9)


def _round_the_ring(values: np.ndarray, weight: np.ndarray, stations: int, harmonics: int) -> tuple[np.ndarray, float]:
    """Rows at even steps round the ring, as a few waves on so many stations. Rows that stray count for little.

    Also gives by how much the waves usually miss a row.
    """

    def waves(count: int) -> np.ndarray:
        turns = (np.arange(count)[:, None] + 0.5) / count * 2 * np.pi * np.arange(1, harmonics + 1)
        return np.c_[np.ones(count), np.cos(turns), np.sin(turns)]

    terms, trusted = waves(len(values)), weight
    # Waves cost a little, so that they stay calm along an arc that was not seen.
    cost = np.diag([1e-9] + [1e-3 * weight.sum() + 1e-9] * 2 * harmonics)
    for _ in range(5):
        weighted = terms.T * trusted
        amounts = np.linalg.solve(weighted @ terms + cost, weighted @ values)
        miss = np.sqrt(np.mean((values - terms @ amounts) ** 2, axis=1))
        usual_miss = float(np.median(miss[weight > 0]))
        trusted = weight * trust(miss, 4 * usual_miss + 0.03)
    return waves(stations) @ amounts, usual_miss
