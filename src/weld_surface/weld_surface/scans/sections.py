"""The fillet gauge: legs, throat and convexity of many cross-sections at once.

A section is seen along the bisector of its corner. Its places are complex numbers: the real part is the height over
the root, and the imaginary part runs across the weld, from the second face to the first. The root is where the two
faces would meet; penetration does not show in a scan, and is not counted.
"""

import warnings
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from weld_surface.views.cylinder import trust

#: A section holds the points of this length of weld, as one median for each cell of this breadth.
STATION_MM, BIN_MM = 2.0, 0.2
#: The face is averaged over this breadth, so that its extremes are not those of noise.
_SMOOTHED_MM = 1.0
NOWHERE = complex(np.nan, np.nan)
#: Why a station is not gauged.
NO_WELD, HOLE, CROWDED, STRAYS = (
    "the corner has no weld",
    "the scan has a hole",
    "another weld or part meets it, or the plate beside it was not scanned",
    "the surface is broken or has reflections",
)
#: A face is surely weld from this height over the plate.
_WELD_MM = 0.35
#: The plate is fitted between these distances beyond a toe.
_PLATE_MM = (3.0, 13.0)
#: A plate may be warped this far across, and twice as far along. The second figure is from station to station.
_WARP_MM, _UNEVEN_MM = 1.3, 0.3
#: A toe is where a parabola through this share of the face meets the plate, within these lengths of face.
_TOE_SHARE, _TOE_FIT_MM = 0.25, (1.5, 2.2)
#: Where the scan is coarse, the parabola reaches further, to hold so many cells.
_TOE_CELLS = 5
#: A gap in the face is a hole if it is this much wider than is usual. Under this throat, a corner is bare.
_WIDEST_GAP_MM, _LEAST_THROAT_MM = 1.5, 0.8
#: A face is broken where it jumps by this much, and by this slope, from one cell to the next.
_JUMP_MM, _JUMP_SLOPE = 0.45, 2.0
#: A lone cell this far off both its neighbours is a stray, as is a station this unlike those round it.
_SPIKE_MM, _ODD_MM = 0.3, 1.0
#: A leg is at best this uncertain. A throat and a toe's angle follow it, and a groove its depth too.
_LEG_MM, _THROAT_SHARE, _DEGREES_PER_MM, _FLOOR_SHARE = 0.12, 0.65, 50, 0.08
#: So many stations on each side of a junction are left out with it, since weld metal piles up there.
_JUNCTION_STATIONS = 2


@dataclass(frozen=True)
class Sections:
    """One value a station, NaN where it is not gauged. Those with two rows have the first face's first."""

    #: Empty where the station is gauged.
    reasons: np.ndarray
    root: np.ndarray
    toes: np.ndarray
    #: The height of the largest isosceles triangle in the section, and the shortest way from the root to the face.
    throat: np.ndarray
    root_to_face: np.ndarray
    #: The most that the face stands out of the line between the toes, and that it falls short of it.
    convexity: np.ndarray
    concavity: np.ndarray
    #: Through the air, in degrees.
    toe_angle: np.ndarray
    #: The standard deviation of a cell on the plates, and the usual gap between cells that were measured.
    noise: float
    gap: float
    station_mm: float

    @property
    def gauged(self) -> np.ndarray:
        return self.reasons == ""

    @property
    def legs(self) -> np.ndarray:
        return np.abs(self.toes - self.root)

    @property
    def width(self) -> np.ndarray:
        return np.abs(self.toes[0] - self.toes[1])

    # The uncertainties are 95 % intervals. They grow with the noise and with the gaps between points.

    @property
    def leg_uncertainty(self) -> float:
        return float(np.hypot(_LEG_MM, 3 * self.noise + 0.2 * self.gap))

    @property
    def throat_uncertainty(self) -> float:
        return _THROAT_SHARE * self.leg_uncertainty

    @property
    def toe_angle_uncertainty(self) -> float:
        return _DEGREES_PER_MM * self.leg_uncertainty

    def undercut_uncertainty(self, depth: float) -> float:
        return float(np.hypot(self.throat_uncertainty, (_FLOOR_SHARE + 0.25 * self.gap) * depth))


@dataclass(frozen=True)
class _Side:
    """One plate and its toe, with the section mirrored if need be, so that the plate lies towards +i."""

    #: A point of the plate's line and its direction from the root.
    start: np.ndarray
    way: np.ndarray
    toe: np.ndarray
    toe_angle: np.ndarray
    plate_seen: np.ndarray
    plate_even: np.ndarray
    noise: float

    def mirrored(self) -> "_Side":
        return replace(self, start=self.start.conj(), way=self.way.conj(), toe=self.toe.conj())


def gauge_sections(places: np.ndarray, angle: np.ndarray, station_mm: float, step: float) -> Sections:
    """`places` has a row of cells for each station, NaN where empty. `step` is the height of a lap joint's edge."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Many rows are all NaN.
        places = np.where(_spikes(places), NOWHERE, places)
        first, second = _side(places, angle, True), _side(places[:, ::-1].conj(), angle, np.isinf(step)).mirrored()
        root = (
            first.start + first.way * ((second.start - first.start) / second.way).imag / (first.way / second.way).imag
        )
        toes = np.array([first.toe, second.toe])
        between = np.where(
            (places.imag < first.toe.imag[:, None]) & (places.imag > second.toe.imag[:, None]), places, NOWHERE
        )
        strides = np.diff(_held(np.c_[second.toe, between, first.toe]), axis=1)
        gaps = np.where(strides.imag > 0, strides.imag, np.nan)
        gap = float(np.nanmedian(gaps))

        face = np.c_[second.toe, _smoothed(between), first.toe] - root[:, None]
        chord = face[:, -1:] - face[:, :1]
        bulge = -((face - face[:, :1]) / chord).imag * np.abs(chord)
        throat = np.nanmin((face / np.sqrt(first.way * second.way)[:, None]).real, axis=1)
        convexity = np.nanmax(bulge, axis=1)

        sizes = np.array([throat, convexity, *np.abs(toes - root)])
        odd = (np.abs(sizes - running_median(sizes, 5)) > _ODD_MM).any(0)
        broken = (np.abs(strides.real) > _JUMP_MM + _JUMP_SLOPE * strides.imag).any(1)
        middle = np.nanmedian(np.where(np.abs(places.imag) < _LEAST_THROAT_MM, places.real, np.nan), axis=1)
        junction = widened(~(first.plate_even & second.plate_even), _JUNCTION_STATIONS)
        conditions = {
            CROWDED: junction | ~(first.plate_seen & second.plate_seen),
            NO_WELD: middle - root.real < _LEAST_THROAT_MM,
            HOLE: ~(np.nanmax(gaps, axis=1) < _WIDEST_GAP_MM + gap) | np.isnan(toes).any(0),
            STRAYS: broken | odd | ~(throat > 0),
        }
        reasons = np.select(list(conditions.values()), list(conditions), "")
        steadied = partial(_steadied, gauged=reasons == "")
        return Sections(
            reasons=reasons,
            root=steadied(root),
            toes=steadied(toes),
            throat=steadied(throat),
            root_to_face=steadied(np.nanmin(np.abs(face), axis=1)),
            convexity=steadied(convexity),
            concavity=steadied(-np.nanmin(bulge, axis=1)),
            toe_angle=steadied(running_median(np.array([first.toe_angle, second.toe_angle]), 5)),
            noise=max(first.noise, second.noise),
            gap=gap,
            station_mm=station_mm,
        )


def running_median(values: np.ndarray, stations: int) -> np.ndarray:
    """Along the last axis, of those that are numbers."""
    padding = [(0, 0)] * (values.ndim - 1) + [(stations // 2, stations // 2)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmedian(sliding_window_view(np.pad(values, padding, "reflect"), stations, axis=-1), axis=-1)


def _steadied(values: np.ndarray, gauged: np.ndarray) -> np.ndarray:
    """The median of each station and its two neighbours, which a drop of spatter does not move."""
    if np.iscomplexobj(values):
        return _steadied(values.real, gauged) + 1j * _steadied(values.imag, gauged)
    return np.where(gauged, running_median(np.where(gauged, values, np.nan), 3), np.nan)


def _spikes(places: np.ndarray) -> np.ndarray:
    before = places - np.roll(_held(places), 1, axis=1)
    after = places - np.roll(_held(places[:, ::-1])[:, ::-1], -1, axis=1)
    off = [np.abs(stride.real) > _SPIKE_MM + np.abs(stride.imag) for stride in (before, after)]
    return off[0] & off[1] & (before.real * after.real > 0)


def _side(places: np.ndarray, angle: np.ndarray, fitted: bool) -> _Side:
    """A lap's edge is too short to be fitted, so there the face's own line stands."""
    way = np.exp(0.5j * angle)
    local = np.where(places.imag > 0, places / way[:, None], NOWHERE)
    along, height = local.real, -local.imag
    offset, slope, residual = np.zeros(len(places)), np.zeros(len(places)), np.zeros(places.shape)
    seen, even = np.ones((2, len(places)), bool)
    if fitted:
        offset = running_median(np.nanmedian(np.where(np.abs(height) < 2 * _WARP_MM, height, np.nan), axis=1), 9)
        for _ in range(2):
            toe = _last_of_face(places, height - offset[:, None] - slope[:, None] * along) / way
            beyond = along - running_median(toe.real, 5)[:, None]
            strip = np.where((beyond > _PLATE_MM[0]) & (beyond < _PLATE_MM[1]), height, np.nan)
            lines = _polynomials(along, np.where(np.abs(strip - offset[:, None]) < _WARP_MM, strip, np.nan), 1)
            slope = np.nan_to_num(running_median(lines[:, 1], 15))
            levels = strip - slope[:, None] * along
            offset = running_median(np.nanmedian(levels, axis=1), 15)
        own = np.nanmedian(levels, axis=1)
        residual = np.abs(levels - own[:, None])
        tolerance = _UNEVEN_MM + 3 * np.nanmedian(residual)
        rough = (residual > tolerance).sum(1) > 0.3 * np.isfinite(residual).sum(1)
        even = ~(rough | (np.abs(own - offset) > tolerance) | (np.abs(np.nanmedian(strip, axis=1)) > 2 * _WARP_MM))
        seen = np.isfinite(strip).sum(1) >= 3
        offset = np.where(seen & even, own, offset)
    start, way = -1j * offset * way, way * np.exp(-1j * np.arctan(slope))
    local = (places - start[:, None]) / way[:, None]
    toe, toe_angle = _toe(places, _last_of_face(places, np.where(places.imag > 0, -local.imag, np.nan)), start, way)
    return _Side(start, way, toe, toe_angle, seen, even, 1.48 * float(np.nanmedian(residual)))


def _last_of_face(places: np.ndarray, height: np.ndarray) -> np.ndarray:
    """Going out from the middle, the last place before two in a row have come down to the plate."""
    low = height < _WELD_MM
    following = _held(height[:, ::-1])[:, ::-1]
    landed = np.maximum.accumulate(low & ~(np.roll(following, -1, axis=1) > _WELD_MM), axis=1)
    last = _held(np.where(landed, np.nan, places))[:, -1]
    return np.where(landed[:, -1], last, NOWHERE)


def _toe(places: np.ndarray, guess: np.ndarray, start: np.ndarray, way: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the face, carried on, meets the plate's line; and the angle between them."""
    inward = np.sort(np.where(places.imag <= guess.imag[:, None], guess.imag[:, None] - places.imag, np.inf), axis=1)
    reach = np.clip(2 * _TOE_SHARE * guess.imag, *_TOE_FIT_MM)
    reach = np.fmax(reach, np.fmin(inward[:, _TOE_CELLS - 1] + BIN_MM, 2 * guess.imag))
    plate_slope, end = way.real / way.imag, guess.imag + BIN_MM / 4
    for _ in range(2):
        across = places.imag - end[:, None]
        plate = (start.real + (end - start.imag) * plate_slope)[:, None] + plate_slope[:, None] * across
        over = np.where((across < 0) & (places.imag > (guess.imag - reach)[:, None]), places.real - plate, np.nan)
        c0, c1, c2 = _polynomials(across, over, 2).T
        # A face that only grazes the plate has its toe where it comes nearest.
        steepness = np.sqrt((c1**2 - 4 * c0 * c2).clip(0))
        shift = np.where(steepness > 0, 2 * c0 / (steepness - c1), -c1 / (2 * c2))
        across_toe = np.where(np.abs(shift) < reach, end + shift, np.nan)
        end = np.fmax(across_toe - BIN_MM, guess.imag + BIN_MM / 4)
    toe = start + way * (across_toe - start.imag) / way.imag
    return toe, 180 - np.degrees(np.arctan(plate_slope) - np.arctan(plate_slope - steepness))


def _polynomials(x: np.ndarray, y: np.ndarray, degree: int) -> np.ndarray:
    """Each row's robust fit, lowest power first; NaN if it has under three points.

    The highest power is held back a little, so that points on only two scan lines still give a line.
    """
    known = np.isfinite(x + y)
    columns = known.any(0)
    x, y, known = (np.where(known, each, 0)[:, columns] for each in (x, y, known))
    terms, weights = x[..., None] ** np.arange(degree + 1), known * 1.0
    damping = np.diag([1e-9] * degree + [0.05])
    for tolerance in (0.5, 0.25, 0.25):
        weighted = (terms * weights[..., None]).transpose(0, 2, 1)
        fits = np.linalg.solve(weighted @ terms + damping, weighted @ y[..., None])
        weights = known * trust(y - (terms @ fits)[..., 0], tolerance)
    return np.where(known.sum(1, keepdims=True) >= 3, fits[..., 0], np.nan)


def _held(values: np.ndarray) -> np.ndarray:
    """Along each row, a NaN takes the last number before it."""
    index = np.maximum.accumulate(np.isfinite(values) * np.arange(values.shape[1]), axis=1)
    return np.take_along_axis(values, index, axis=1)


def _smoothed(places: np.ndarray) -> np.ndarray:
    known = np.isfinite(places)
    filled = np.where(known, places, 0)
    real, imag, count = cv2.split(
        cv2.blur(np.dstack([filled.real, filled.imag, known]), (round(_SMOOTHED_MM / BIN_MM), 1))
    )
    return np.where(known, (real + 1j * imag) / count, NOWHERE)


def widened(flags: np.ndarray, stations: int) -> np.ndarray:
    return np.convolve(np.pad(flags, stations), np.ones(2 * stations + 1), "valid") > 0
