"""Places that clearly depart from the bead beside them: the net under what no detector was taught."""

import cv2
import numpy as np

from weld_core.filters import blur, ring_median, shrink
from weld_core.findings import Finding
from weld_surface.profile import LANES, Profile, in_lanes, usual_sections
from weld_surface.ring import Ring
from weld_surface.view import STATION

#: A departure is this far off in height, or under this share of the usual brightness, over this many mm².
_HEIGHT_MM, _DARKER, _AREA_MM2 = 0.8, 0.45, 3.0
_NEIGHBOURS = 15  # of every fourth station


def _usual(values: np.ndarray) -> np.ndarray:
    return np.repeat(ring_median(values[::4], _NEIGHBOURS), 4, axis=0)[: len(values)]


def departures(ring: Ring, profile: Profile) -> list[Finding]:
    """The cap is straightened into lanes from toe to toe, and each is compared with itself further along."""
    grey = shrink(cv2.cvtColor(ring.colour, cv2.COLOR_BGR2GRAY), STATION, 1)
    light, relief = (in_lanes(each, profile.toes) for each in (grey, profile.relief))
    known = np.isfinite(relief) & profile.found[:, None]
    relief = np.nan_to_num(relief)
    # A cap that is merely higher or lower is the gauge's business, so the usual section is scaled to each station.
    odd = relief - usual_sections(relief, profile.found)
    odd = blur((odd - _usual(odd)) * known, (3, 3))
    # Where a toe is placed a little too far out, the outer lanes show the parent metal, which may be darker.
    usual, beside = _usual(light), _usual(in_lanes(grey, profile.toes + np.array([[-2], [2]])))
    usual = np.where(np.abs(LANES - 0.5) > 0.36, np.minimum(usual, beside[:, np.where(LANES < 0.5, 0, -1)]), usual)
    off = (np.abs(odd) > np.maximum(_HEIGHT_MM, 8 * profile.noise[:, None])) | (light < _DARKER * usual)
    quiet = int(np.argmin((off & known).sum(1)))
    _, _, blobs, _ = cv2.connectedComponentsWithStats(np.roll(off & known, -quiet, axis=0).astype(np.uint8))
    found = []
    for lane, row, lanes_wide, rows, cells in blobs[1:].tolist():
        station = (row + quiet) % ring.stations
        if cells * ring.station_mm * profile.width[station] / len(LANES) >= _AREA_MM2:
            low, high = (
                profile.toes[0, station]
                + profile.width[station] * LANES[[lane, lane + lanes_wide - 1]]
                - profile.centre
            )
            box = np.array([low, station * ring.station_mm, high, (station + rows) * ring.station_mm])
            sizes = {"length_mm": float(max(high - low, rows * ring.station_mm))}
            found.append(Finding("other", {"surface": 1.0}, False, box, sizes, {"length_mm": 2.0}))
    return found
