"""Undercut beside a fillet's toes. It is read square to the plate, since a groove's far wall overhangs otherwise."""

import numpy as np

from weld_surface.scans.reflections import reflections
from weld_surface.scans.relief import cell_quantiles
from weld_surface.scans.sections import Sections, running_median

#: It is sought between these distances beyond a toe, and up to this far from the top of a lap's edge.
_ZONE_MM, _BELOW_TOP_MM = (-1.2, 4.2), 1.0
_CELL_MM = 0.3


def undercuts_of(sections: Sections, stations: np.ndarray, places: np.ndarray, step: float) -> np.ndarray:
    """At each toe and station, the depth; and the depth that all points near it reach. NaN where not gauged.

    A groove has no points above its floor, as a reflection behind sound plate has. Each point has a place, and a
    station with its fraction.
    """
    station, depths = stations.astype(int), []
    shape = len(sections.reasons), round(np.ptp(_ZONE_MM) / _CELL_MM) + 1
    for side, top in enumerate((np.inf, step - _BELOW_TOP_MM)):
        way = np.exp(1j * np.angle(sections.toes[side] - sections.root))
        from_toe = (places - sections.toes[side, station]) * way.conj()[station]
        beyond, depth = from_toe.real, from_toe.imag * (-1 if side else 1)
        near = (beyond > _ZONE_MM[0]) & (beyond < _ZONE_MM[1]) & (beyond + sections.legs[side, station] < top)
        near = np.flatnonzero(near)
        near = near[~reflections(stations[near] * sections.station_mm, beyond[near], depth[near])]
        cells = station[near] * shape[1] + ((beyond[near] - _ZONE_MM[0]) / _CELL_MM).astype(int)
        shallow, median = cell_quantiles(cells, depth[near], shape, (0.1, 0.5))
        around = np.fmin.reduce([np.roll(shallow, by, axis=1) for by in (-1, 0, 1)])
        depths.append([_deepest(median), _deepest(np.where(np.isnan(median), np.nan, around))])
    return np.where(sections.gauged, np.swapaxes(depths, 0, 1), np.nan)


def _deepest(depths: np.ndarray) -> np.ndarray:
    """Of each station's cells, where a station next to it is as deep at about that place."""
    either = np.nan_to_num(np.fmax(depths, np.roll(depths, 1, axis=1)))
    return running_median(either.T, 3).max(0).clip(0)
