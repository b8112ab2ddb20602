"""The weld band's maps, which the report's pictures and the mesh are drawn from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from weld_surface.view import CELL_MM, COLUMNS

if TYPE_CHECKING:
    from weld_fusion.judging import LapResult

#: The maps reach this far beyond the band that was searched.
_SPARE_MM = 1.0


@dataclass(frozen=True)
class Band:
    """Both maps go once round from the datum, and run along +y from `-half_mm` to `half_mm` about the weld."""

    colour: np.ndarray
    #: Above the parent surface, in millimetres; NaN where it was not measured.
    relief: np.ndarray
    half_mm: float

    @classmethod
    def of(cls, result: "LapResult") -> "Band | None":
        if result.ring is None or result.profile is None:
            return None
        profile = result.profile
        middle = round(profile.centre / CELL_MM)
        beside = max(side.band_mm for side in profile.beside) + _SPARE_MM
        half = np.abs(profile.toes - profile.centre).max() + beside if profile.found.any() else 25
        reach = min(round(half / CELL_MM), middle, COLUMNS - middle)
        columns = slice(middle - reach, middle + reach)
        return cls(result.ring.colour[:, columns], profile.relief[:, columns], reach * CELL_MM)
