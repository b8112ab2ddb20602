"""Places that clearly depart from the bead beside them: the net under what no detector was taught."""

import cv2
import numpy as np

from weld_core.filters import blur, ring_median, shrink
from weld_core.findings import Finding
from weld_surface.profile import LANES, Profile, in_lanes, usual_sections
from weld_surface.ring import Ring
from weld_surface.view import STATION
from weld_verdict.evidence import Sign

#: A departure is this far off in height, or under this share of the usual brightness, over this many mm².
_HEIGHT_MM, _DARKER, _AREA_MM2 = 0.8, 0.45, 3.0
_NEIGHBOURS = 15  # of every fourth station
#: A departure in height must also be this many times the noise.
_OVER_NOISE = 8
#: A dark one must also lie this many standard deviations under the cap's usual brightness, in logarithms.
_OVER_SCATTER, _ONE_SIGMA_PERCENTILE = 8, 84
#: Added to grey levels, so that ratios stay calm in the dark.
_BLACK = 4
_LENGTH_UNCERTAINTY_MM = 2.0
#: The kinds of flaw that would look like each sort of departure.
_DARK = ("porosity", "crack", "lack_of_fusion", "inclusion", "burn_through", "arc_strike", "other")
_RAISED = ("excess", "toe_angle", "spatter", "other")
_SUNKEN = (*_DARK, "undercut", "underfill")


def _usual(values: np.ndarray) -> np.ndarray:
    return np.repeat(ring_median(values[::4], _NEIGHBOURS), 4, axis=0)[: len(values)]


def _too_dark(light: np.ndarray, usual: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Deep ripples and islands are a real weld's normal look, so a patch must also be far outside the cap's scatter.

    The scatter is read from the brighter half alone, so that dark patches cannot hide each other.
    """
    contrast = np.log((light + _BLACK) / (usual + _BLACK))
    scatter = np.percentile(contrast[known], _ONE_SIGMA_PERCENTILE) if known.any() else 0.0
    return (light < _DARKER * usual) & (contrast < -_OVER_SCATTER * scatter)


def departures(ring: Ring, profile: Profile) -> list[Sign]:
    """The cap is straightened into lanes from toe to toe, and each is compared with itself further along."""
    grey = shrink(cv2.cvtColor(ring.colour, cv2.COLOR_BGR2GRAY), STATION, 1)
    light, relief = (in_lanes(each, profile.toes) for each in (grey, profile.relief))
    known = np.isfinite(relief) & profile.found[:, None]
    relief = np.where(np.isnan(relief), _usual(np.nan_to_num(relief)), relief)
    # A cap that is merely higher or lower is the gauge's business, so the usual section is scaled to each station.
    odd = relief - usual_sections(relief, profile.found)
    odd = blur((odd - _usual(odd)) * known, (3, 3))
    # Where a toe is placed a little too far out, the outer lanes show the parent metal, which may be darker.
    usual, beside = _usual(light), _usual(in_lanes(grey, profile.toes + np.array([[-2], [2]])))
    usual = np.where(np.abs(LANES - 0.5) > 0.36, np.minimum(usual, beside[:, np.where(LANES < 0.5, 0, -1)]), usual)
    step = np.maximum(_HEIGHT_MM, _OVER_NOISE * profile.noise[:, None])
    dark = known & _too_dark(light, usual, known)
    off = dark | (known & (np.abs(odd) > step))
    # Scaling the usual section takes up part of a bump, so its height is read from the relief where that is more.
    rise = relief - _usual(relief)
    rise = np.where(np.abs(rise) > np.abs(odd), rise, odd)
    # The map is cut open where it is quietest, so that a departure across the datum stays in one piece.
    quiet = int(np.argmin(off.sum(1)))
    off, dark, rise = (np.roll(each, -quiet, axis=0) for each in (off, dark, rise))
    _, numbers, blobs, _ = cv2.connectedComponentsWithStats(off.astype(np.uint8))
    signs = []
    for number, (lane, row, lanes_wide, rows, cells) in enumerate(blobs[1:].tolist(), 1):
        station = (row + quiet) % ring.stations
        if cells * ring.station_mm * profile.width[station] / len(LANES) < _AREA_MM2:
            continue
        left_toe = profile.toes[0, station] - profile.centre
        left, right = left_toe + profile.width[station] * LANES[[lane, lane + lanes_wide - 1]]
        box = np.array([left, station * ring.station_mm, right, (station + rows) * ring.station_mm])
        signs.append(_sign(box, dark[numbers == number], rise[numbers == number]))
    return signs


def _sign(box: np.ndarray, dark: np.ndarray, heights: np.ndarray) -> Sign:
    """For each of its cells, whether it is `dark`, and its height over the bead beside it."""
    height = float(heights[np.abs(heights).argmax()])
    may_be: tuple[str, ...]
    if dark.mean() > 0.5:
        description, may_be = "a dark patch", _DARK
    elif height > 0:
        description, may_be = f"a bump {height:.1f} mm high", _RAISED
    else:
        description, may_be = f"a pit {-height:.1f} mm deep", _SUNKEN
    sizes, uncertainties = {"length_mm": float((box[2:] - box[:2]).max())}, {"length_mm": _LENGTH_UNCERTAINTY_MM}
    return Sign(Finding("other", {"surface": 1.0}, False, box, sizes, uncertainties, description=description), may_be)
