"""The shape of the parent metal on one side of a weld: a cylinder, a cone or a bend. Lengths are in millimetres.

A section is a row of heights at the distances `OUT` beyond the toe, with NaN where the steel does not show.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from weld_surface.gauging.maps import quantile
from weld_surface.view import BAND_MM, CELL_MM
from weld_surface.views.cylinder import trust

OUT = np.arange(0.6, BAND_MM + 4, 2 * CELL_MM)
#: An undercut may lie this near the toe, so nearer heights count only by this much: enough to place a kink there.
TOE_ZONE_MM, _TOE_ZONE_WEIGHT = 3.0, 0.2
#: Heights count by half this far from the toe.
_HALF_WEIGHT_MM = 12.0
#: A section is straight if two thirds of it lie this near a line that is no steeper than this.
_STRAIGHT_MM, _STRAIGHT_SLOPE = 0.07, 0.04
_FEWEST_HEIGHTS = 5
#: A side that has stopped rising by this column, 8 mm out, may be the wall of a groove that runs all round.
_GROOVE_END = int(np.searchsorted(OUT, 8.0))
#: It is the taper of a thicker wall only if it rises by more than this.
_LEAST_TAPER_MM = 1.2


def _ramp(land_mm: float, knuckle_mm: float, length_mm: float) -> np.ndarray:
    """Level for `land_mm`, then bending over `knuckle_mm` into a slope of one, which ends after `length_mm`."""

    def rise(out: np.ndarray) -> np.ndarray:
        ends = out - land_mm, out - land_mm - length_mm
        first, last = (each.clip(0, knuckle_mm) ** 2 / (2 * knuckle_mm) + (each - knuckle_mm).clip(0) for each in ends)
        return first - last

    return rise(OUT) - rise(np.zeros(1))


_LANDS = np.arange(0, BAND_MM + 1, 0.5)
#: An elbow's curve may begin under the weld.
_BENDS = np.array([_ramp(land, 100, np.inf) for land in (-8, -4, 0, 4)])
#: Hubs and tapers have sharp kinks; reducers and tees have round knuckles.
_SHAPES = np.array(
    [
        *_BENDS,
        *(
            _ramp(land, 0.5, length)
            for land, length in product(_LANDS - 0.25, (*np.arange(1, 9, 0.5), *range(9, 22), np.inf))
        ),
        *(_ramp(land, knuckle, np.inf) for land, knuckle in product(_LANDS, (4, 8, 16, 100))),
        *(_ramp(land, 6, length) for land, length in product(_LANDS[::2], (10, 14))),
    ]
)


@dataclass(frozen=True)
class SideFit:
    """One value or row for each section. A section that shows too little steel has a `misfit` of NaN."""

    #: The parent's height at the toe, and how far it rises from there at each of `OUT`.
    level: np.ndarray
    rise: np.ndarray
    #: The root mean square of what the fit leaves.
    misfit: np.ndarray


def fit_sides(sides: Sequence[np.ndarray]) -> list[SideFit]:
    """From the sections on each side of one weld. Where a side is straight, its hollows are left out of the fit."""
    weights = [np.isfinite(sections) / (1 + (OUT / _HALF_WEIGHT_MM) ** 2) for sections in sides]
    sides, trusted = [np.nan_to_num(sections) for sections in sides], np.where(OUT > TOE_ZONE_MM, 1, _TOE_ZONE_WEIGHT)
    shaped = [_best_of(_SHAPES, sections, weight * trusted) for sections, weight in zip(sides, weights, strict=True)]
    rises, levels = np.array([_early_rise(fit) for fit in shaped]).T
    # A thicker wall rises from the other pipe's level. A groove that runs all round rises only back to it.
    tapers = (rises > _LEAST_TAPER_MM) & (np.abs(levels - (levels + rises)[::-1]) < rises / 2)
    fits = []
    for sections, weight, fit, rise, taper in zip(sides, weights, shaped, rises, tapers, strict=True):
        on_line, straight = _on_line(sections, weight * (OUT > TOE_ZONE_MM))
        fits.append(_best_of(_BENDS, sections, weight * on_line) if (straight or rise) and not taper else fit)
    return fits


def _early_rise(fit: SideFit) -> tuple[float, float]:
    """A side's usual rise if that ends within a groove's width, or else 0; and its usual level at the toe."""
    if not (shown := np.isfinite(fit.misfit)).any():
        return 0.0, np.nan
    early, whole, level = quantile(np.array([fit.rise[:, _GROOVE_END], fit.rise[:, -1], fit.level])[:, shown], 0.5)
    return early if early > 0.95 * whole > 0 else 0.0, level


def _on_line(sections: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, bool]:
    """The heights on the line that most of their section follows, and whether nearly all sections are straight."""
    trusted = weight
    for tolerance in (0.5, 0.2, 0.1, 0.1):
        share = trusted / (trusted.sum(1, keepdims=True) + 1e-12)
        lever = OUT - (share @ OUT)[:, None]
        slope = (share * lever * sections).sum(1) / ((share * lever**2).sum(1) + 1e-12)
        miss = sections - (share * sections).sum(1, keepdims=True) - slope[:, None] * lever
        trusted = weight * trust(miss, tolerance)
    on_line = (np.abs(miss) < _STRAIGHT_MM) & (weight > 0)
    straight = (on_line.sum(1) >= 2 / 3 * (weight > 0).sum(1)) & (np.abs(slope) < _STRAIGHT_SLOPE)
    # A kink that lifts only the far end of a section is no part of a straight side.
    straight &= ((np.abs(miss) < 3 * _STRAIGHT_MM) | (weight == 0))[:, -4:].any(1)
    return on_line, bool(straight.mean() > 0.8)


def _best_of(shapes: np.ndarray, sections: np.ndarray, weight: np.ndarray) -> SideFit:
    """For each section, the shape that fits best once it is scaled and lifted, by least squares."""
    enough = (weight > 0).sum(1) >= _FEWEST_HEIGHTS
    weight = weight / (weight.sum(1, keepdims=True) + 1e-12)
    mean, shape_means = (weight * sections).sum(1), weight @ shapes.T
    centred = sections - mean[:, None]
    covariance, variance = (weight * centred) @ shapes.T, weight @ (shapes**2).T - shape_means**2 + 1e-6
    chosen = np.arange(len(sections)), (covariance**2 / variance).argmax(1)
    scale = (covariance / variance)[chosen]
    left = ((weight * centred**2).sum(1) - scale * covariance[chosen]).clip(0)
    level = mean - scale * shape_means[chosen]
    return SideFit(level, scale[:, None] * shapes[chosen[1]], np.where(enough, np.sqrt(left), np.nan))
