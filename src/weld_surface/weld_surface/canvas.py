"""Running sums of all views over the lap's strip."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.filters import blur
from weld_surface.view import CELL_MM, COLUMNS, STATION, View

STATION_MM = STATION * CELL_MM
_BLOCK = 64  # stations


@dataclass
class Sheet:
    """A run of stations. Heights have one row a station, and colour has STATION rows."""

    #: Σ weight and Σ weight × height, of what the pixels ask for.
    evidence: np.ndarray
    #: Σ share and Σ share × height, of the views' smoothed heights.
    smoothed: np.ndarray
    #: Σ share, and Σ share × the weld's first and last column.
    weld: np.ndarray
    finest_crack: np.ndarray
    colour: np.ndarray
    colour_share: np.ndarray

    @classmethod
    def blank(cls, stations: int = _BLOCK) -> "Sheet":
        return cls(
            np.zeros((stations, COLUMNS, 2), np.float32),
            np.zeros((stations, COLUMNS, 2), np.float32),
            np.zeros((stations, 3)),
            np.full((stations, COLUMNS // STATION), np.inf, np.float32),
            np.zeros((stations, STATION, COLUMNS, 3), np.uint8),
            np.zeros(stations, np.float32),
        )

    def absorb(self, other: "Sheet", first: int) -> None:
        """Add what overlaps of a sheet that begins at this one's station `first`."""
        start, stop = max(first, 0), min(first + len(other.weld), len(self.weld))
        rows, from_rows = slice(start, stop), slice(start - first, stop - first)
        for name in ("evidence", "smoothed", "weld", "colour_share"):
            getattr(self, name)[rows] += getattr(other, name)[from_rows]
        np.minimum(self.finest_crack[rows], other.finest_crack[from_rows], out=self.finest_crack[rows])
        shares = other.colour_share[from_rows] / (self.colour_share[rows] + 1e-12)
        for own, new, share in zip(self.colour[rows], other.colour[from_rows], shares.tolist(), strict=True):
            cv2.addWeighted(own, 1 - share, new, share, 0, dst=own)


class Canvas:
    """The strip grows in either direction, a block at a time."""

    def __init__(self) -> None:
        self.blocks: defaultdict[int, Sheet] = defaultdict(Sheet.blank)

    def add(self, view: View) -> None:
        first, sheet = _sheet_of(view)
        stations = len(sheet.weld)
        for block in range(first // _BLOCK, (first + stations - 1) // _BLOCK + 1):
            self.blocks[block].absorb(sheet, first - block * _BLOCK)

    def around(self, s: float) -> tuple[float, Sheet]:
        """Where a short stretch of the strip about `s` starts, and the stretch, with a blank block at its end."""
        first, stretch = int(s / STATION_MM // _BLOCK) - 1, Sheet.blank(4 * _BLOCK)
        for block in self.blocks.keys() & range(first, first + 3):
            stretch.absorb(self.blocks[block], (block - first) * _BLOCK)
        return first * _BLOCK * STATION_MM, stretch

    def fold(self, start: float, length: float, stations: int, drift: float, across: float = 0.0) -> Sheet:
        """The ring of `stations` that begins at `start` on the strip and repeats after `length`, less its drift."""
        ring = Sheet.blank(stations)
        for block in sorted(self.blocks):
            turns = (np.array([block, block + 1]) * _BLOCK * STATION_MM - start) / length
            first, stop = int(np.floor(turns[0] * stations)) - 1, int(np.ceil(turns[1] * stations)) + 1
            shifts = (across - turns * drift) / CELL_MM
            sheet = _stretched(self.blocks[block], turns * stations - first, shifts, stop - first)
            for turn in range(first // stations, (stop - 1) // stations + 1):
                ring.absorb(sheet, first - turn * stations)
        return ring


def _moved(values: np.ndarray, down: float, across: float, rows: int, border: float = 0) -> np.ndarray:
    matrix = np.array([[1, 0, across], [0, 1, down]], float)
    return cv2.warpAffine(values, matrix, (values.shape[1], rows), borderValue=(border,) * 4)


def _on_stations(values: np.ndarray, down: float, across: float, stations: int) -> np.ndarray:
    """The mean of each station's rows, once moved. Averaging first leaves a fifth of the cells to move."""
    matrix = np.array([[1, 0, -across], [0, STATION, STATION // 2 - down]], float)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(blur(values, (STATION, 1)), matrix, (values.shape[1], stations), flags=flags)


def _stretched(sheet: Sheet, ends: np.ndarray, shifts: np.ndarray, stations: int) -> Sheet:
    """A block on `stations` new ones, with its two `ends` at these stations and shifted across by these cells."""

    def warp(values: np.ndarray, cell: float, **how: object) -> np.ndarray:
        rows = len(values) // _BLOCK
        scale, shear = (ends[1] - ends[0]) / _BLOCK, (shifts[1] - shifts[0]) / len(values) / cell
        matrix = np.array([[1, shear, shifts[0] / cell], [0, scale, ends[0] * rows + (scale - 1) / 2]])
        return cv2.warpAffine(values, matrix, (values.shape[1], stations * rows), **how)

    new = Sheet.blank(0)
    new.evidence, new.smoothed = warp(sheet.evidence, 1), warp(sheet.smoothed, 1)
    new.weld = warp(
        sheet.weld + sheet.weld[:, :1] * np.outer(np.linspace(shifts[0], shifts[1], _BLOCK), [0, 1, 1]), np.inf
    )
    new.colour_share = warp(sheet.colour_share[:, None], np.inf)[:, 0]
    new.finest_crack = warp(sheet.finest_crack, STATION, flags=cv2.INTER_NEAREST, borderValue=np.inf)
    colour = warp(sheet.colour.reshape(-1, COLUMNS, 3), 1, borderMode=cv2.BORDER_REPLICATE)
    new.colour = colour.reshape(stations, STATION, COLUMNS, 3)
    return new


def _sheet_of(view: View) -> tuple[int, Sheet]:
    """The first whole station that a view covers, and the view resampled to the strip's stations."""
    first = int(np.ceil(view.origin[0] / STATION_MM))
    down, across = (view.origin[0] - first * STATION_MM) / CELL_MM, view.origin[1] / CELL_MM
    stations = len(view.height) // STATION - 1
    rows = stations * STATION
    # A view counts for less towards its ends, so that the joins do not show.
    share = np.sin(np.pi * (np.arange(stations, dtype=np.float32) + 0.5) / stations)
    bare = (np.arange(COLUMNS) >= view.steel[0]) & (np.arange(COLUMNS) < view.steel[1])
    known, weight = (np.isfinite(view.height) & bare).astype(np.float32), view.weight * bare
    sheet = Sheet.blank(0)
    evidence, smoothed = (
        cv2.merge([_on_stations(layer, down, across, stations) for layer in layers])
        for layers in ([weight, weight * view.raw_height], [known, cv2.patchNaNs(view.height * known)])
    )
    sheet.evidence = evidence * STATION * share[:, None, None] ** 0.25
    trusted = blur(evidence[..., 0], (5, 9)) + 0.05
    sheet.smoothed = smoothed * (share[:, None] * trusted / (trusted + 5) * 20)[..., None]
    sheet.weld = share[:, None] * ([1, view.weld[0] + across, view.weld[1] + across] if view.weld else [0, 0, 0])
    # The voters do not search a view that shows no weld.
    searched = bare[STATION // 2 :: STATION] & (view.weld is not None)
    sheet.finest_crack = _moved(
        np.where(searched, view.finest_crack.clip(max=99), 99),
        round(down / STATION),
        round(across / STATION),
        stations,
        99,
    )
    sheet.colour = _moved(view.colour, down, across, rows).reshape(stations, STATION, COLUMNS, 3)
    sheet.colour_share = share**6 + 1e-9
    return first, sheet
