"""The fillet welds of a scan, each gauged along its length."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from weld_core.filters import ring_runs
from weld_surface.scans.cleaning import Cloud
from weld_surface.scans.corners import REACH_MM, SHORTEST_MM, Corner, corners_of
from weld_surface.scans.faces import Face
from weld_surface.scans.reflections import reflections
from weld_surface.scans.relief import cell_quantiles, gridded
from weld_surface.scans.sections import BIN_MM, NO_WELD, STATION_MM, STRAYS, Sections, gauge_sections
from weld_surface.scans.undercuts import undercuts_of
from weld_surface.view import CELL_MM

#: A corner is first tried with at most so many points, and then gauged with all that lie this far beyond its toes.
_TRIAL_POINTS, _BESIDE_MM = 60_000, 16.0
#: A face that blends into both plates at over this angle, with a throat that varies by less than this, was bent.
_TANGENT_DEG, _UNIFORM_MM = 163.0, 0.06
#: A section is drawn this far beyond its toes.
_SHOWN_MM = 4.0
#: A shorter leg cannot be told from a corner that the scanner has rounded.
_SHORTEST_LEG_MM = 1.5
#: A lap's edge shows if this much of it is bare, above a toe that is sharper than this.
_BARE_EDGE_MM, _BARE_TOE_DEG = 0.8, 155.0
#: One line wavers more than another if it does so by this factor, and by this much besides.
_CLEARLY_MORE, _LEAST_WAVER_MM = 1.4, 0.02
#: A plate's edge wavers by less than this, and a lap's lower toe is seldom outside these angles.
_STRAIGHT_MM, _PLAIN_TOE_DEG = 0.12, (94, 168)


@dataclass(frozen=True)
class Fillet:
    corner: Corner
    #: Where its first station begins along the corner.
    start: float
    #: Whether it goes all round a stub.
    closed: bool
    sections: Sections
    #: As `undercuts_of` gives it.
    undercut: np.ndarray
    #: The points of the weld and beside it: their distance from `start`, and their places as `sections` has them.
    along: np.ndarray
    places: np.ndarray

    @property
    def stations(self) -> np.ndarray:
        """The middle of each, from `start`."""
        return (np.arange(len(self.sections.reasons)) + 0.5) * self.sections.station_mm

    @property
    def length(self) -> float:
        return len(self.sections.reasons) * self.sections.station_mm

    @property
    def roots(self) -> np.ndarray:
        return self.corner.root(self.start + self.stations)

    @property
    def angles(self) -> np.ndarray:
        return self.corner.angle(self.start + self.stations)

    def heights(self, columns: int, spacing: float) -> np.ndarray:
        """A map of the height over the root, in cells of the lap's size, with the bisector in its middle."""
        places = np.column_stack([self.along, self.places.imag + columns * CELL_MM / 2])
        return gridded(places, self.places.real[:, None], (round(self.length / CELL_MM), columns), spacing)[..., 0]

    def nominal(self, columns: int) -> np.ndarray:
        """As `heights`, of the plates and a flat face between the usual toes. It follows a warped part's root."""
        sections, across = self.sections, (np.arange(columns) + 0.5 - columns / 2) * CELL_MM
        rows = (np.arange(round(self.length / CELL_MM)) + 0.5) * CELL_MM
        root, first, second = (
            np.interp(rows, self.stations[sections.gauged], each[sections.gauged])[:, None]
            for each in (sections.root, *np.exp(1j * np.angle(sections.toes - sections.root)))
        )
        toes = np.nanmedian(sections.legs, axis=1)[:, None, None] * [first, second]
        across = across - root.imag
        flat = toes[1].real + (across - toes[1].imag) * (toes[0] - toes[1]).real / (toes[0] - toes[1]).imag
        return root.real + np.max([flat, *(across * way.real / way.imag for way in (first, second))], axis=0)

    def section(self, station: int) -> tuple[np.ndarray, np.ndarray]:
        """Its surface and toes, from the root: the real part along the first plate, and the imaginary part over it."""
        sections = self.sections
        places = self.places[self.along // sections.station_mm == station]
        places = places[np.abs(places.imag) < np.abs(sections.toes[:, station].imag).max() + _SHOWN_MM]
        places = places[np.unique(places.imag // BIN_MM, return_index=True)[1]]
        root, toes = sections.root[station], sections.toes[:, station]
        turn = np.exp(-1j * np.angle(toes[0] - root))
        return ((places - root) * turn).conj(), ((toes - root) * turn).conj()

    @property
    def name(self) -> str:
        if radius := self.corner.second.radius:
            return f"a fillet {'round' if self.corner.second.side > 0 else 'inside'} a stub of Ø {2 * radius:.1f} mm"
        if self.corner.joint == "lap":
            return f"a lap fillet on an edge {self.corner.step:.1f} mm high"
        return f"a straight fillet between plates at {np.degrees(self.angles[0]):.0f}°"

    @property
    def shows_edge(self) -> bool:
        """Whether some of the second face is bare above the weld. Only in a lap joint may none be."""
        bare = np.nanmedian(self.sections.legs[1]) < self.corner.step - _BARE_EDGE_MM
        return bool(bare and np.nanmedian(self.sections.toe_angle[1]) < _BARE_TOE_DEG)

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Which points lie in the weld or on its face."""
        along = self.corner.along(points) - self.start
        along = along % self.corner.around if self.corner.around else along
        return (
            (along >= 0)
            & (along < self.length)
            & self.corner.holds(points, (1, 1), np.nanmedian(self.sections.legs.max(0)) + 2)
        )


def fillets_of(cloud: Cloud, faces: Sequence[Face]) -> list[Fillet]:
    """A weld's own face may be flat enough to pass for a plate, so what a weld covers starts no other."""
    fillets: list[Fillet] = []
    points = cloud.points[np.random.default_rng(0).permutation(len(cloud.points))]

    def is_taken(places: np.ndarray) -> bool:
        return any(fillet.covers(places).mean() > 0.5 for fillet in fillets)

    for readings in corners_of(faces, cloud):
        free = (each for each in readings if not (is_taken(each.first.members) or is_taken(each.second.members)))
        welds = [fillet for corner in free if (fillet := _weld_in(corner, points, corner.depths(faces)))]
        if welds and not is_taken((best := _likeliest(welds)).roots[best.sections.gauged]):
            fillets.append(best)
    return fillets


def _likeliest(readings: Sequence[Fillet]) -> Fillet:
    """A lap joint is a lap joint from below too, with its edge for a toe and a concave face for a convex one.

    But a bare edge makes a toe that is square, and a hidden one makes a toe that is straight. Failing those signs,
    convex is the commoner.
    """
    straightest = min(map(_waver, readings))

    def odds(fillet: Fillet) -> tuple[bool, bool, float]:
        sections = fillet.sections
        toe_deg = np.nanmedian(sections.toe_angle[0])
        wavers = straightest < _STRAIGHT_MM and _waver(fillet) > _CLEARLY_MORE * straightest + _LEAST_WAVER_MM
        bulge = np.nanmedian(sections.convexity - sections.concavity)
        return _PLAIN_TOE_DEG[0] < toe_deg < _PLAIN_TOE_DEG[1], wavers, bulge

    return max(readings, key=odds)


def _waver(fillet: Fillet) -> float:
    """How far the first toe usually lies off a straight line."""
    places, legs = (each[fillet.sections.gauged] for each in (fillet.stations, fillet.sections.legs[0]))
    return float(np.median(np.abs(legs - np.polynomial.Polynomial.fit(places, legs, 1)(places))))


def _weld_in(corner: Corner, points: np.ndarray, depths: Sequence[float]) -> Fillet | None:
    points = points[corner.holds(points, depths)]
    if not (trial := _gauged(corner, points[: max(_TRIAL_POINTS, len(points) // 8)], REACH_MM)):
        return None
    reach = min(np.nanmedian(trial.sections.legs.max(0)) + _BESIDE_MM, REACH_MM)
    fillet = _gauged(corner, points[corner.holds(points, depths, reach)], reach)
    return fillet if fillet and _is_weld(fillet) else None


def _gauged(corner: Corner, points: np.ndarray, reach: float) -> Fillet | None:
    """None if too little of the corner holds a weld."""
    along = corner.along(points)
    if not len(along):
        return None
    start, length, closed = along.min(), np.ptp(along) + 1e-6, False
    if around := corner.around:
        # An arc's tape begins after the widest stretch that was not scanned.
        wall = np.sort(along[corner.first.height(points) > 1])
        gaps = np.diff(wall, append=wall[:1] + around)
        closed = not len(gaps) or gaps.max() < SHORTEST_MM
        start, length = 0.0 if closed else wall[(gaps.argmax() + 1) % len(wall)], around
    count = max(round(length / STATION_MM), 1)
    station_mm, along = length / count, (along - start) % length
    station = np.minimum(along / station_mm, count - 1).astype(int)
    angles = corner.angle(start + (np.arange(count) + 0.5) * station_mm)
    first, second = corner.first.height(points), corner.second.height(points)
    half = angles[station] / 2
    places = (first + second) / (2 * np.sin(half)) + 1j * (second - first) / (2 * np.cos(half))
    kept = np.flatnonzero(np.abs(places.imag) < reach)
    if len(kept) < 100:
        return None
    kept = kept[~reflections(along[kept], places.imag[kept], places.real[kept])]
    shape = count, int(2 * reach / BIN_MM) + 1
    cells = station[kept] * shape[1] + ((places.imag[kept] + reach) / BIN_MM).astype(int)
    (height,), (across,) = (cell_quantiles(cells, part[kept], shape) for part in (places.real, places.imag))
    sections = gauge_sections(height + 1j * across, angles, station_mm, corner.step)
    if sections.gauged.sum() * station_mm < SHORTEST_MM:
        return None
    undercut = undercuts_of(sections, np.minimum(along / station_mm, count - 1e-6), places, corner.step)
    fillet = Fillet(corner, start, closed, sections, undercut, along[kept], places[kept])
    return fillet if closed else _trimmed(fillet)


def _trimmed(fillet: Fillet) -> Fillet:
    """To the stations that show the corner, welded or bare, and those next to them that have something in it."""
    sections = fillet.sections
    throat = np.nanmedian(sections.throat)
    filling = fillet.along[np.abs(fillet.places - throat) < 0.7 * throat]
    counts = np.bincount((filling / sections.station_mm).astype(int), minlength=len(sections.reasons))
    shown = sections.gauged | (sections.reasons == NO_WELD)
    filled = shown | (counts[: len(shown)] > np.median(counts[: len(shown)][sections.gauged]) / 2)
    runs = [run for run in ring_runs(np.append(filled, False)) if shown[run].any()]
    first, last = min(run[0] for run in runs), max(run[-1] for run in runs)
    values = {each.name: getattr(sections, each.name) for each in fields(sections)}
    kept = {name: value[..., first : last + 1] for name, value in values.items() if np.ndim(value)}
    shift = first * sections.station_mm
    trimmed = replace(fillet, sections=replace(sections, **kept), undercut=fillet.undercut[..., first : last + 1])
    return replace(trimmed, start=fillet.start + shift, along=fillet.along - shift)


def _is_weld(fillet: Fillet) -> bool:
    sections = fillet.sections
    tangent = np.nanmedian(sections.toe_angle, axis=1).min() > _TANGENT_DEG
    bent = tangent and np.nanstd(sections.throat) < _UNIFORM_MM
    slight = np.nanmedian(sections.legs, axis=1).min() < _SHORTEST_LEG_MM
    return not (bent or slight or (sections.reasons == STRAYS).sum() > 2 * sections.gauged.sum())
