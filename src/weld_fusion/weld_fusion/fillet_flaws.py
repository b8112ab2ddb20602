"""The flaws of a fillet weld, from its gauged sections. Boxes are across the weld and along its own tape."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from weld_core.filters import ring_runs
from weld_core.findings import Finding
from weld_surface.scans.fillets import Fillet
from weld_surface.scans.sections import NO_WELD, STRAYS, running_median, widened
from weld_surface.view import CELL_MM, STATION
from weld_verdict.limits.standard import Standard

#: A flaw lasts for at least so many stations, and is followed across so many that were not gauged.
_SHORTEST, _BRIDGED = 2, 2
#: An undercut is called from this depth, or from this many times the noise if that is more.
_SHALLOWEST_MM, _OVER_NOISE = 0.2, 5
#: It is confirmed if all points near its floor reach this share of its depth. Else it may be a reflection.
_ONE_LAYER = 0.35
_GROOVE_MM = 2.5
#: A pit lies this deep over this area, under what is usual along this stretch of the face.
_PIT_MM, _PIT_MM2, _PIT_STRETCH_MM = 0.5, 0.6, 11
#: Fewer points than this may be what is left of a reflection, between scan lines.
_PIT_POINTS = 7


class FilletGauge:
    def __init__(self, fillet: Fillet, standard: Standard) -> None:
        self._fillet, self._sections, self._standard = fillet, fillet.sections, standard

    def findings(self, relief: np.ndarray) -> list[Finding]:
        """`relief` is the weld's `heights` less its `nominal` ones."""
        shapes = [*self._undercuts(), *self._profile_flaws(), *self._throat_flaws()]
        return [*shapes, *self._bare_stretches(), *self._pits(relief)]

    def _undercuts(self) -> Iterator[Finding]:
        sections = self._sections
        shallowest = max(_SHALLOWEST_MM, _OVER_NOISE * sections.noise)
        for side, (depth, sure) in enumerate(zip(*self._fillet.undercut, strict=True)):
            for run in self._runs(depth > shallowest):
                deepest = np.nanmax(depth[run % len(depth)])
                cut = self._finding("undercut", run, "depth_mm", deepest, sections.undercut_uncertainty(deepest))
                toe = np.nanmedian(sections.toes[side, run % len(depth)].imag)
                cut.box[::2] = np.sort([toe, toe + np.sign(toe) * _GROOVE_MM])
                one_layer = np.nanmax(sure[run % len(depth)]) > _ONE_LAYER * deepest
                yield cut if one_layer else replace(cut, confirmed=False, description="it may be a reflection")

    def _profile_flaws(self) -> Iterator[Finding]:
        """Without a design throat, asymmetry is called from the limit of the smallest throat."""
        sections, standard = self._sections, replace(self._standard, throat=self._standard.throat or 0.0)
        difference = np.abs(sections.legs[0] - sections.legs[1])
        for kind, measure, values, uncertainty in (
            ("convexity", "height_mm", sections.convexity, sections.throat_uncertainty),
            ("asymmetry", "height_mm", difference, np.sqrt(2) * sections.leg_uncertainty),
            ("toe_angle", "toe_angle_deg", sections.toe_angle.min(0), sections.toe_angle_uncertainty),
        ):
            limits = np.array([standard.limit_on(kind, width) for width in sections.width.tolist()], float)
            excess = (limits - values) if kind == "toe_angle" else (values - limits)
            for run in self._runs(excess > -uncertainty):
                worst = run[np.nanargmax(excess[run % len(excess)])] % len(excess)
                finding = self._finding(kind, run, measure, values[worst], uncertainty)
                finding.sizes["cap_width_mm"] = float(sections.width[worst])
                finding.uncertainties["cap_width_mm"] = float(sections.leg_uncertainty)
                # A lap joint that shows no edge may have been read from the wrong side.
                yield replace(finding, confirmed=kind == "asymmetry" or self._fillet.shows_edge)

    def _throat_flaws(self) -> Iterator[Finding]:
        if (design := self._standard.throat) is None:
            return
        surplus, uncertainty = self._sections.throat - design, self._sections.throat_uncertainty
        for run in self._runs(surplus < 0):
            shortfall = -surplus[run % len(surplus)]
            finding = self._finding("insufficient_throat", run, "depth_mm", np.nanmax(shortfall), uncertainty)
            # A limit on length counts only as much of it as is surely too thin.
            sure_mm = float((shortfall > uncertainty).sum() * self._sections.station_mm)
            middle = finding.box[1::2].mean()
            extent = (middle - sure_mm / 2, middle + sure_mm / 2) if sure_mm else finding.extent
            yield replace(finding, confirmed=bool(sure_mm), extent=extent)
        if (limit := self._standard.limit_on("excess_throat")) is not None:
            for run in self._runs(surplus > limit - uncertainty):
                yield self._finding(
                    "excess_throat", run, "height_mm", np.nanmax(surplus[run % len(surplus)]), uncertainty
                )

    def _bare_stretches(self) -> Iterator[Finding]:
        """The drawing may ask for an intermittent weld, so a person decides."""
        for run in self._runs(self._sections.reasons == NO_WELD):
            yield replace(self._finding("other", run), confirmed=False, description=NO_WELD)

    def _pits(self, relief: np.ndarray) -> Iterator[Finding]:
        """Measured hollows in the face. A pit may break a section; but beside a hole or a junction, none is sought."""
        sections, middle = self._sections, relief.shape[1] // 2
        right, left = np.round(np.nanmedian(sections.toes.imag, axis=1) / CELL_MM).astype(int).clip(-middle, middle)
        stations = (np.arange(len(relief)) * len(sections.reasons)) // len(relief)
        sought = ~widened(~np.isin(sections.reasons, ("", STRAYS)), 1)[stations, None]
        face = np.where(sought, relief[:, middle + left : middle + right], np.nan)
        usual = np.repeat(running_median(face[::STATION].T, _PIT_STRETCH_MM).T, STATION, axis=0)[: len(face)]
        depth = np.nan_to_num(usual - face)
        _, numbers, blobs, _ = cv2.connectedComponentsWithStats((depth > _PIT_MM).astype(np.uint8))
        places = np.array([self._fillet.along, self._fillet.places.imag - left * CELL_MM]) // CELL_MM
        places = places[:, ((places >= 0) & (places < np.array(numbers.shape)[:, None])).all(0)].astype(int)
        points = np.bincount(numbers[*places], minlength=len(blobs))
        for number, (column, row, columns, rows, cells) in enumerate(blobs[1:].tolist(), 1):
            if cells * CELL_MM**2 >= _PIT_MM2 and points[number] >= _PIT_POINTS:
                box = np.array([left + column, row, left + column + columns, row + rows]) * CELL_MM
                sizes, uncertainties = {"length_mm": max(rows, columns) * CELL_MM}, {"length_mm": 1.0}
                description = f"a pit {depth[numbers == number].max():.1f} mm deep, or a reflection"
                yield Finding("other", {"surface": 1.0}, False, box, sizes, uncertainties, description=description)

    def _runs(self, called: np.ndarray) -> list[np.ndarray]:
        """Round a stub, a run across the datum goes on past the last station."""
        count, blank = len(called), 0 if self._fillet.closed else _BRIDGED + 1
        flags = np.pad(called, (0, blank))
        for gap in ring_runs(~flags):
            if len(gap) <= _BRIDGED:
                flags[gap % len(flags)] = True
        return [run for run in ring_runs(flags) if called[run % count].sum() >= _SHORTEST]

    def _finding(
        self, kind: str, run: np.ndarray, measure: str = "", value: float = 0.0, uncertainty: float = 0.0
    ) -> Finding:
        station_mm = self._sections.station_mm
        start, stop = float(run[0] * station_mm), float((run[-1] + 1) * station_mm)
        right, left = np.nanmedian(self._sections.toes.imag, axis=1)
        sizes, uncertainties = {"length_mm": stop - start}, {"length_mm": station_mm}
        if measure:
            sizes[measure], uncertainties[measure] = float(value), float(uncertainty)
        box = np.array([left, start, right, stop])
        return Finding(kind, {"surface": 1.0}, True, box, sizes, uncertainties, extent=(start, stop))
