"""What the ring can show of a lap that is still being driven."""

from dataclasses import dataclass

import numpy as np

from weld_core.frames import on_pipe
from weld_surface.ring import Layout, RingBuilder
from weld_surface.view import CELL_MM, COLUMNS, View

_STEP = 3


@dataclass(frozen=True)
class Sighting:
    """The arc of one view, in degrees from the datum and not wrapped."""

    start_deg: float
    stop_deg: float
    stamp_ns: int
    #: The share of its band that would show a crack.
    usable: float
    #: Views that their pictures join share a piece. The lap's first view is in piece 0.
    piece: int


@dataclass(frozen=True)
class LapSoFar:
    sightings: tuple[Sighting, ...] = ()
    diameter_mm: float | None = None
    from_top: bool = False
    #: Whether the pictures join up all the way round.
    closed: bool = False

    @classmethod
    def of(cls, builder: RingBuilder) -> "LapSoFar":
        layout, track = builder.layout(), builder.track
        if layout is None:
            return cls()
        spans = np.array(track.spans)
        arcs = layout.on_ring(spans, np.zeros_like(spans))[0] / layout.circumference * 360
        sightings = tuple(
            Sighting(start, stop, each.stamp_ns, each.usable, track.pieces[each.piece].tied_to)
            for (start, stop), each in zip(arcs.tolist(), track.glimpses, strict=True)
        )
        return cls(sightings, layout.diameter, layout.from_top, closed=bool(track.closure) and not track.breaks)


class GrowingCloud:
    """The middle of each view, thinned, as points round the pipe."""

    def __init__(self) -> None:
        self._places: list[np.ndarray] = []
        self._colours: list[np.ndarray] = []

    def add(self, view: View) -> None:
        rows = len(view.height)
        cells = np.s_[rows // 3 : 2 * rows // 3 : _STEP, COLUMNS // 6 : -COLUMNS // 6 : _STEP]
        s, y = (np.indices(view.height.shape)[axis][cells] * CELL_MM + view.origin[axis] for axis in (0, 1))
        known = np.isfinite(view.height[cells])
        self._places.append(np.dstack([s, y, view.height[cells]])[known].astype(np.float32))
        self._colours.append(view.colour[cells][known])

    def points(self, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
        """In the pipe's frame, in metres, and their BGR colours."""
        s, y, height = np.concatenate(self._places).T
        s, y = layout.on_ring(s, y)
        return on_pipe(layout.diameter, s, y - COLUMNS * CELL_MM / 2, height), np.concatenate(self._colours)
