"""The parent surface on each side of the weld, all round the joint. Lengths are in millimetres."""

import warnings
from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.filters import ring_fill, ring_mean, ring_median
from weld_surface.fittings import OUT, TOE_ZONE_MM, SideFit, fit_side, trust
from weld_surface.maps import along_edge, beyond

SIDES = (-1, 1)
#: A side's shape is fitted in so many sectors, and may swing this many times in one turn, as an eccentric cone does.
_SECTORS, _HARMONICS = 24, 2
#: Each station's level and slope are fitted out to here, and need this much steel.
_FARTHEST_MM, _LEAST_STEEL_MM = 15.0, 1.5
#: Medians over so many stations pass over a long seam where it meets the weld.
_OVER_SEAM = 41
#: What stands further than this from the parent is spatter, a seam or a hollow.
_PARENT_TOLERANCE_MM = 0.2
#: A side that has stopped rising this near the toe may be the wall of a groove that runs all round.
_WIDEST_GROOVE_MM = 8.0


@dataclass(frozen=True)
class Parent:
    #: Over the whole map. Under the weld, it goes on from the toe along the pipe.
    surface: np.ndarray
    #: The stations that show enough of it.
    seen: np.ndarray


def parents_of(height: np.ndarray, known: np.ndarray, edges: np.ndarray) -> list[Parent]:
    """The −y side first. `edges` are the y of the weld's two edges at each station."""
    # A fitting is machined, so its shape does not wander with the weld.
    lines = [_round_the_ring(edge[:, None], np.ones(len(edge)), len(edge), 1)[:, 0] for edge in edges]
    fits = [fit_side(_sections(height, known, *each)) for each in zip(edges, lines, SIDES, strict=True)]
    parents = []
    for edge, line, side, fit, other in zip(edges, lines, SIDES, fits, fits[::-1], strict=True):
        rise = np.zeros_like(height) if _is_groove(fit, other) else _rise(fit, edge, line, side)
        plain = _plain_pipe(height - rise, known, edge, side)
        parents.append(Parent(plain.surface + rise, plain.seen))
    return parents


def _sections(height: np.ndarray, known: np.ndarray, edge: np.ndarray, line: np.ndarray, side: int) -> np.ndarray:
    """The median section of each sector, at `OUT` beyond the `line`."""
    steel = np.where(known & (beyond(edge, side) > OUT[0] / 2), height, np.float32(np.nan))
    sections = along_edge(steel, line[:, None] + side * OUT)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Columns that show nothing stay NaN.
        return np.array([np.nanmedian(sector, axis=0) for sector in np.array_split(sections, _SECTORS)], float)


def _round_the_ring(values: np.ndarray, weight: np.ndarray, stations: int, harmonics: int) -> np.ndarray:
    """Rows at even steps round the ring, as a few waves on so many stations. Rows that stray count for little."""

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
        trusted = weight * trust(miss, 3 * float(np.median(miss)) + 0.03)
    return waves(stations) @ amounts


def _rise(fit: SideFit, edge: np.ndarray, line: np.ndarray, side: int) -> np.ndarray:
    """How far the fitting stands over plain pipe at each cell of the map."""
    shown = np.isfinite(fit.misfit)
    weight = np.nan_to_num(trust(fit.misfit, 2 * float(np.median(fit.misfit[shown])) + 0.02)) if shown.any() else shown
    rise = _round_the_ring(fit.rise, weight * 1.0, len(edge), _HARMONICS).astype(np.float32)
    out = np.maximum(beyond(line, side), ((edge - line) * side)[:, None].astype(np.float32))
    columns = np.interp(out, np.r_[0, OUT], np.arange(len(OUT) + 1)).astype(np.float32)
    rows = np.broadcast_to(np.arange(len(edge), dtype=np.float32)[:, None], out.shape).copy()
    return cv2.remap(np.pad(rise, ((0, 0), (1, 0))), columns, rows, cv2.INTER_LINEAR)


def _is_groove(fit: SideFit, other: SideFit) -> bool:
    """A thicker wall rises from the other pipe's level. A groove that runs all round rises only back to it."""

    def rise_and_level(each: SideFit) -> tuple[float, float]:
        """Its rise, if that ends within a groove's width, and its level there."""
        shown = np.isfinite(each.misfit)
        if not shown.any():
            return 0.0, np.inf
        section = np.median(each.rise[shown], axis=0)
        early = float(np.interp(_WIDEST_GROOVE_MM, OUT, section))
        rise = early if early > 0.9 * section[-1] else 0.0
        return rise, float(each.level[shown].mean()) + rise

    (rise, level), (_, other_level) = rise_and_level(fit), rise_and_level(other)
    return rise > _PARENT_TOLERANCE_MM and level - other_level < rise / 2


def _plain_pipe(height: np.ndarray, known: np.ndarray, edge: np.ndarray, side: int) -> Parent:
    """A straight line through each station's steel, smoothed along the weld."""
    out = beyond(edge, side)
    places = np.arange(TOE_ZONE_MM, _FARTHEST_MM, OUT[1] - OUT[0])
    sections = along_edge(np.where(known, height, np.float32(np.nan)), edge[:, None] + side * places)
    inside = np.isfinite(sections)
    counts = inside.sum(1)
    enough = counts * (OUT[1] - OUT[0]) > _LEAST_STEEL_MM
    # A gouge may take half the steel's width, so the fit starts from the upper part.
    upper = np.sort(sections, axis=1)[np.arange(len(edge)), counts * 2 // 3 % len(places)]
    at_edge, slope = ring_median(ring_fill(upper, enough), 2 * _OVER_SEAM - 1), np.zeros(len(edge))
    sections = np.nan_to_num(sections)
    for tolerance in (2 * _PARENT_TOLERANCE_MM, _PARENT_TOLERANCE_MM, _PARENT_TOLERANCE_MM):
        weight = inside / (1 + ((sections - at_edge[:, None] - slope[:, None] * places) / tolerance) ** 4)
        total = weight.sum(1) + 1e-12
        middle, level = weight @ places / total, (weight * sections).sum(1) / total
        lever = places - middle[:, None]
        # A narrow strip of steel settles no slope, and keeps none.
        slope = (weight * lever * sections).sum(1) / ((weight * lever * lever).sum(1) + total)
        slope = ring_mean(ring_median(ring_fill(slope, enough), _OVER_SEAM), _OVER_SEAM)
        at_edge = ring_mean(ring_median(ring_fill(level - slope * middle, enough), _OVER_SEAM), 9)
    return Parent((at_edge[:, None] + slope[:, None] * out).astype(np.float32), enough)
