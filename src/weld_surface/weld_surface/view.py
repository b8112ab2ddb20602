"""One keyframe's piece of the pipe, unrolled."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from weld_core.filters import fill_gaps, shrink
from weld_core.kinds import FINEST_CRACK_MM
from weld_core.samples import Angle

#: The side of one cell of an unrolled image, and how many cells make a station: one row of the ring's height map.
CELL_MM = 0.2
STATION = 5
COLUMNS = 360
#: The band reaches this far beyond each toe, and never less than the second, whatever lies there.
BAND_MM, NARROWEST_BAND_MM = 20.0, 5.0
#: In cells. The weld wanders a little within one view, so a millimetre more is searched.
_MARGIN = round((BAND_MM + 1) / CELL_MM)
#: Stereo smears a pore over about 8 mm of weld, which is under half of these stations.
_USUAL_STATIONS = 19


@dataclass(frozen=True)
class View:
    """Rows run along the lap (s) and columns along +y. All lengths are in millimetres."""

    stamp_ns: int
    #: The IMU's angle, moved to the view's middle row.
    angle: Angle | None
    radius: float
    #: The view's middle, in base_link.
    middle: np.ndarray
    colour: np.ndarray
    #: Above the fitted cylinder; NaN where the cell was not measured.
    height: np.ndarray
    #: The height that each cell's own pixels ask for, before smoothing, and the inverse of its variance.
    raw_height: np.ndarray
    weight: np.ndarray
    #: Per square of STATION cells, the width of the finest crack that would show; infinite under glare or darkness.
    finest_crack: np.ndarray
    #: The first and last column of the weld, if one shows.
    weld: tuple[int, int] | None
    #: Where the first cell's corner lies on the lap's strip, as s and y, and the view's number; set by the ring.
    origin: tuple[float, float] = (0.0, 0.0)
    index: int = -1
    #: The band's colours in cells of half the side, where the pictures are fine enough to hold them.
    detail: np.ndarray | None = None
    #: The columns, from and to, that are not hidden by a coating, a clamp, a flange's face or the picture's edge.
    steel: tuple[int, int] = (0, COLUMNS)

    def for_voters(self) -> "View":
        """Without the maps that only the ring needs."""
        nothing = np.empty((0, 0))
        return replace(self, raw_height=nothing, weight=nothing)

    @property
    def band(self) -> slice:
        """The columns that are searched for flaws: the weld, and the bare steel within BAND_MM of it."""
        if self.weld is None:
            return slice(0, COLUMNS)
        return slice(max(self.weld[0] - _MARGIN, self.steel[0]), min(self.weld[1] + _MARGIN, self.steel[1]))

    @cached_property
    def relief(self) -> np.ndarray:
        """The band's heights over what is usual just before and after. Long hollows and humps do not show in it."""
        height = fill_gaps(np.ascontiguousarray(self.height[:, self.band]))
        stations = np.pad(shrink(height, STATION, 1), ((_USUAL_STATIONS // 2,) * 2, (0, 0)), "edge")
        usual = np.sort(sliding_window_view(stations, _USUAL_STATIONS, axis=0).copy())[..., _USUAL_STATIONS // 2]
        return height - cv2.resize(usual, height.shape[::-1])

    @property
    def usable(self) -> np.ndarray:
        """For each square of STATION cells in the `band`, whether the voters would see a crack there."""
        squares = self.finest_crack[:, self.band.start // STATION : -(-self.band.stop // STATION)]
        return (squares <= FINEST_CRACK_MM) & (self.weld is not None)

    @property
    def length(self) -> float:
        return self.height.shape[0] * CELL_MM
