"""The parent metal beside the weld: how far it can be seen, and its hollows. Lengths are in millimetres."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.filters import ring_median, shrink
from weld_core.kinds import FINEST_CRACK_MM
from weld_surface.canvas import STATION_MM, Sheet
from weld_surface.gauging.maps import NO_MEASURE_MM, along_edge, pooled_heights, roughness_scale
from weld_surface.view import BAND_MM, CELL_MM, NARROWEST_BAND_MM, STATION

#: The distances beyond a toe at which the parent metal is gauged.
BESIDE_STEP_MM = 2 * CELL_MM
BESIDE = np.arange(BESIDE_STEP_MM / 2, BAND_MM + 4, BESIDE_STEP_MM)
#: Heights are pooled over so many stations, and with this σ across the weld. That hides a stamp's strokes.
_POOLED, _POOLED_ACROSS_MM = 3, 0.5
#: What the parent's fit leaves along this many stations is no hollow, unless it is under this wide.
_LONGEST_HOLLOW, _WIDEST_GROOVE_MM = 160, 12.0
#: The edge of a coating or of the picture may wave by this much.
_WAVE_MM = 4.0
#: Steel whose heights are noisier than this shows no gouge.
NOISIEST_MM = 0.2
#: Paint has so little grain that its heights are this many times noisier than those of the steel by the weld.
_SMOOTHER = 4


@dataclass(frozen=True)
class Beside:
    """One side. The maps have a row for each station, and a column for each of `BESIDE`."""

    #: The width of the band beyond this toe.
    band_mm: float
    #: Below the parent surface, and its standard deviation; 0 and NO_MEASURE_MM where it was not measured.
    depth: np.ndarray
    noise: np.ndarray


def beside_of(sheet: Sheet, parent: np.ndarray, sure: np.ndarray, toes: np.ndarray, found: np.ndarray) -> list[Beside]:
    """The −y side first. `sure` marks the cells whose heights can be trusted."""
    height, variance = pooled_heights(sheet, _POOLED, _POOLED_ACROSS_MM)
    relief, finest = np.where(sure, height - parent, np.float32(np.nan)), np.repeat(sheet.finest_crack, STATION, 1)
    sides = []
    for toe, side in zip(toes, (-1, 1), strict=True):
        places = toe[:, None] + side * BESIDE
        own = along_edge(relief, places)
        known = np.isfinite(own) & found[:, None]
        own, predicted = np.where(known, own, 0), np.sqrt(along_edge(variance, places))
        near = known & (BESIDE < BAND_MM / 2)
        scale = roughness_scale(own, predicted, near, 2 * _POOLED) if near.any() else 1.0
        noise = np.where(known, predicted * scale, NO_MEASURE_MM).clip(max=NO_MEASURE_MM)
        noisiest = min(NOISIEST_MM, _SMOOTHER * np.median(noise[near])) if near.any() else 0
        shown = (noise < noisiest) & (along_edge(finest.clip(max=99), places) <= FINEST_CRACK_MM)
        sides.append(Beside(_band_mm(shown[found]), (_usual(own) - own) * known, noise))
    return sides


def _usual(relief: np.ndarray) -> np.ndarray:
    """Where a fitting lies lower than its fitted shape, along much of the weld."""
    step = round(4 / STATION_MM)
    coarse = ring_median(shrink(relief, step, 1), min(_LONGEST_HOLLOW, len(relief)) // step)
    across = np.ones((1, round(_WIDEST_GROOVE_MM / BESIDE_STEP_MM)), np.uint8)
    return cv2.resize(cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, across).clip(max=0), relief.shape[::-1])


def _band_mm(shown: np.ndarray) -> float:
    """Only what is hidden all round is taken from the band. Any other patch that is hidden leaves its arc unseen."""
    if not shown.any():  # A scan has no pictures, and nor has a lap that is wholly unseen.
        return BAND_MM
    # A stray cell that shows is no steel: a station's steel ends with the last 2 mm that mostly show.
    solid = cv2.blur(shown.astype(np.float32), (5, 5)) > 0.7
    reach = np.where(solid.any(1), BESIDE[::-1][solid[:, ::-1].argmax(1)], 0)
    nearest, usual, farthest = np.percentile(reach, [0, 50, 80])
    if farthest > BESIDE[-1] - 1:
        return BAND_MM
    return float(np.clip(np.floor(max(nearest, usual - _WAVE_MM)), NARROWEST_BAND_MM, BAND_MM))
