"""Shape flaws, gauged from the profile all round the joint."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weld_core.filters import ring_mean, ring_median, ring_runs
from weld_core.findings import Finding
from weld_core.kinds import DAMAGE_KINDS
from weld_fusion.damage import damage_of
from weld_surface.profile import AVERAGED, AVERAGED_LONG, Profile
from weld_verdict.evidence import Arc
from weld_verdict.limits.standard import Standard

#: A hollow is called from this depth, or from this many times the noise if that is more.
SHALLOWEST_MM, _HOLLOW_NOISE = 0.2, 4.5
#: A cap or a step that stands out by this much is worth a finding even where the standard allows it.
_NOTABLE_HUMP_MM, _NOTABLE_STEP_MM = 1.0, 1.6
_SHORTEST = 3  # stations
#: Wild heights make hollows of up to this length, this near to an unseen arc.
_WILD_MM, _ARC_REACH_MM = 12.0, 2.0
#: A longer hollow may be made of them if no weld was found along this share of it.
_WILD_SHARE = 0.4
NO_WELD = "no weld was found"
#: The rim of a sunken cap reads as a groove of up to this share of the cap's depth.
_RIM_SHARE = 0.4
#: A median over so many stations passes over a pit in a longer hollow.
_OVER_PIT = 25


def _floor(noise: np.ndarray) -> np.ndarray:
    return np.maximum(SHALLOWEST_MM, _HOLLOW_NOISE * noise)


def undercut_floor(profile: Profile) -> np.ndarray:
    """At each station, the depth from which an undercut at either toe is told from noise."""
    long = [groove.noise for groove in profile.grooves if groove.stations == AVERAGED_LONG]
    return _floor(np.max([*long, profile.noise / 2], axis=0))


def underfill_floor(profile: Profile) -> np.ndarray:
    """At each station, the depth from which a sunken cap is told from noise."""
    return _floor(profile.noise)


def beside_unseen_arcs(shape: Finding, unseen: Sequence[Arc], around: float) -> Finding:
    """Wild heights at an unseen arc look like deep hollows.

    So the gauge does not confirm a short one that touches such an arc, nor a longer one along much of which it found
    no weld to measure from.
    """
    start, stop = shape.box[1] - _ARC_REACH_MM, shape.box[3] + _ARC_REACH_MM
    places = np.arange(start, stop, 0.5)
    shares = [(arc.reason, ((places - arc.start) % around < arc.stop - arc.start).mean()) for arc in unseen]
    if np.ptp(shape.box[1::2]) <= _WILD_MM:
        wild = any(share for _, share in shares)
    else:
        wild = sum(share for reason, share in shares if reason == NO_WELD) > _WILD_SHARE
    return replace(shape, confirmed=False) if wild and shape.kind in ("undercut", "underfill", *DAMAGE_KINDS) else shape


def _with_pit(peak: float, uncertainty: np.ndarray, depths: np.ndarray, run: np.ndarray) -> tuple[float, float]:
    """A hollow's depth and its uncertainty. A short pit in a long hollow may be another flaw, such as a pore.

    The interval then spans both readings: the hollow's depth with the pit, and without it.
    """
    deepest, lasting = (each.take(run, mode="wrap").max() for each in (depths, ring_median(depths, _OVER_PIT)))
    pit = peak * (1 - max(lasting, 0) / deepest)
    if len(run) < _OVER_PIT or pit < 1.5 * uncertainty:
        return peak, float(uncertainty)
    return float(peak - pit / 2), float(uncertainty + pit / 2)


class ShapeGauge:
    def __init__(self, profile: Profile, standard: Standard) -> None:
        self._profile, self._standard = profile, standard
        self._usual_cap = float(np.median(profile.cap_height[profile.found])) if profile.found.any() else 0.0
        self._noise = profile.noise

    def findings(self) -> list[Finding]:
        excess = self._excess()
        found = self._underfills()
        found += [cut for cut in self._undercuts() if not self._is_rim(cut, found)]
        found += self._misalignments()
        for toe in self._toe_angles():
            # A steep toe on a high cap is one flaw, held to both limits.
            hosts = [index for index, each in enumerate(excess) if self._overlap(each, toe)]
            for index in hosts:
                host = excess[index]
                angle = min(toe.sizes["toe_angle_deg"], host.sizes.get("toe_angle_deg", 180))
                sizes, uncertainties = host.sizes | {"toe_angle_deg": angle}, toe.uncertainties | host.uncertainties
                excess[index] = replace(host, also=("toe_angle",), sizes=sizes, uncertainties=uncertainties)
            found += [] if hosts else [toe]
        return found + excess + damage_of(self._profile, self._standard)

    def _is_rim(self, cut: Finding, underfills: Sequence[Finding]) -> bool:
        """Whether a groove is only the edge of a sunken cap. One that is deep enough for a rule to count never is."""
        depth = cut.sizes["depth_mm"]
        hosts = (each for each in underfills if self._overlap(cut, each))
        counts = depth > self._standard.shallowest_counted("undercut")
        return not counts and any(depth < _RIM_SHARE * each.sizes["depth_mm"] for each in hosts)

    def _overlap(self, first: Finding, second: Finding) -> bool:
        around = self._profile.station_mm * len(self._noise)
        apart = abs((first.box[1::2].mean() - second.box[1::2].mean() + around / 2) % around - around / 2)
        return bool(apart < (np.ptp(first.box[1::2]) + np.ptp(second.box[1::2])) / 2)

    def _runs(self, called: np.ndarray, counted: np.ndarray) -> list[np.ndarray]:
        """Stretches of `counted` stations, bridged over short gaps, that hold enough `called` ones."""
        counted = counted | called
        bridged = ring_mean(ring_mean(counted, 5) > 0, 5) == 1
        called = called & self._profile.found
        return [run for run in ring_runs(bridged) if called.take(run, mode="wrap").sum() >= _SHORTEST]

    @staticmethod
    def _peak(series: np.ndarray, run: np.ndarray, noise: float) -> tuple[float, np.ndarray]:
        """The mean of the run's top, within noise of its maximum, and where that is. A bare maximum reads high."""
        values = series.take(run, mode="wrap")
        top = values >= values.max() - 2.5 * noise
        return float(values[top].mean()), run[top] % len(series)

    def _finding(
        self,
        kind: str,
        run: np.ndarray,
        shape: np.ndarray,
        level: float,
        across: tuple[float, float],
        **sizes: tuple[float, float],
    ) -> Finding:
        """Its length is where `shape` is over `level`. `sizes` are pairs of a value and its uncertainty."""
        count, step = len(shape), self._profile.station_mm
        values = shape.take(np.arange(run[0] - 1, run[-1] + 2), mode="wrap") - level
        first, last = (np.flatnonzero(values[1:-1] >= min(values[1:-1].max(), 0)) + 1)[[0, -1]]
        ends = [
            index + way * float(np.clip(values[index] / (values[index] - values[index + way] + 1e-9), 0, 1))
            for index, way in ((first, -1), (last, 1))
        ]
        start, stop = (run[0] - 0.5 + np.array(ends)) * step
        length = min(stop - start, count * step)
        sizes["length_mm"] = length, 1.5 + 0.03 * length
        centre = self._profile.centre
        return Finding(
            kind,
            {"surface": 1.0},
            True,
            np.array([across[0] - centre, start, across[1] - centre, start + length]),
            {name: float(value) for name, (value, _) in sizes.items()},
            {name: float(uncertainty) for name, (_, uncertainty) in sizes.items()},
            extent=self._extent(run),
        )

    def _across(self, run: np.ndarray) -> tuple[float, float]:
        low, high = self._profile.toes.take(run, axis=1, mode="wrap").mean(1)
        return low, high

    def _undercuts(self) -> list[Finding]:
        found = []
        for toe in (0, 1):
            short, long = (groove for groove in self._profile.grooves if groove.toe == toe)
            called = (short.depth > _floor(1.2 * short.noise)) | (long.depth > _floor(long.noise))
            for run in self._runs(called, short.depth > _floor(short.noise)):
                noisy = short.depth.take(run, mode="wrap").max() < 8 * short.noise.take(run, mode="wrap").mean()
                groove = long if noisy and len(run) > 1.5 * AVERAGED_LONG else short
                noise = float(groove.noise.take(run, mode="wrap").mean())
                peak, top = self._peak(groove.depth, run, noise)
                # A long average smears a groove that wanders; the short one reads high by picking the deepest noise.
                peak = max(peak, float((short.depth - short.noise / 2)[top].mean()))
                # Noise alone draws a faint groove that is no longer than the average that smoothed it.
                if peak < (0.75 if len(run) > AVERAGED else 1.6) * SHALLOWEST_MM:
                    continue
                peak += max(float(groove.rounding[top].mean()) - noise / 4, 0)  # Noise alone looks as sharp as that.
                y = float(np.median(groove.y[top]))
                least = float(np.hypot(0.09, self._profile.level_uncertainties[toe] / 2))
                size = _with_pit(peak, self._profile.uncertainty(peak, 0.6 * noise, 0.08, least), groove.depth, run)
                finding = self._finding("undercut", run, groove.depth, peak / 2, (y - 1, y + 1), depth_mm=size)
                counted = run[short.depth.take(run, mode="wrap") >= min(size[1], short.depth[top].max())]
                # Of a groove that barely clears the noise, only a part may show.
                faint = 2 * AVERAGED_LONG * max(1.2 - peak / (2 * float(_floor(np.array(noise)))), 0)
                uncertainties = finding.uncertainties | {"length_mm": finding.uncertainties["length_mm"] + faint}
                found.append(replace(finding, extent=self._extent(counted), uncertainties=uncertainties))
        return found

    def _extent(self, run: np.ndarray) -> tuple[float, float]:
        return float(run[0] * self._profile.station_mm), float((run[-1] + 1) * self._profile.station_mm)

    def _underfills(self) -> list[Finding]:
        profile, found = self._profile, []
        depth, floor = profile.underfill, underfill_floor(profile)
        # Length is measured from the weld beside the flaw, so it begins where the cap starts to fall.
        fall = self._usual_cap - profile.cap_height
        for run in self._runs(depth > floor, depth > floor / 2):
            noise = float(self._noise.take(run, mode="wrap").mean())
            peak, top = self._peak(depth, run, noise / 2)
            # It is measured from the lower pipe, so a step between the two brings its own uncertainty.
            least = np.hypot(0.07, profile.high_low_uncertainty[top].mean() / 2)
            size = _with_pit(peak, profile.uncertainty(peak, noise / 2, 0.05, least), depth, run)
            wider = np.arange(run[0] - 4, run[-1] + 5)[: len(depth)]
            sunken = fall[top].mean() > peak
            shape, level = (fall, fall[top].mean() / 2) if sunken else (depth, peak / 2)
            finding = self._finding("underfill", wider, shape, level, self._across(run), depth_mm=size)
            found.append(replace(finding, extent=self._extent(run)))
        return found

    def _excess(self) -> list[Finding]:
        profile, found = self._profile, []
        cap, width = profile.cap_height, ring_mean(profile.width, 9)
        lesser = cap - np.abs(profile.high_low) / 2
        uncertainty = profile.cap_uncertainty
        width_uncertainty = profile.width_uncertainty
        near = np.zeros(len(cap), bool)
        for rule in self._standard.rules_for("excess"):
            if rule.limit and rule.measure != "length_mm":
                limits = np.array([rule.limit.at(self._standard.wall, each) or 0.0 for each in width.tolist()])
                near |= (cap if rule.measure == "height_mm" else lesser) + np.hypot(
                    uncertainty, rule.limit.width * width_uncertainty
                ) > limits
        hump = cap - self._usual_cap
        for run in self._runs(near | (hump > _NOTABLE_HUMP_MM), hump > _NOTABLE_HUMP_MM / 3):
            peak, top = self._peak(cap, run, float(self._noise.take(run, mode="wrap").mean()) / 2)
            sizes = {
                "height_mm": (peak, uncertainty[top].mean()),
                "lesser_height_mm": (lesser[top].mean(), uncertainty[top].mean()),
                "cap_width_mm": (width[top].mean(), width_uncertainty[top].mean()),
            }
            level = (peak - self._usual_cap) / 2 if peak - self._usual_cap > _NOTABLE_HUMP_MM / 2 else -np.inf
            found.append(self._finding("excess", run, hump, max(level, -99), self._across(run), **sizes))
        return found

    def _misalignments(self) -> list[Finding]:
        step, found = np.abs(self._profile.high_low), []
        uncertainty = self._profile.high_low_uncertainty
        limit = self._standard.limit_on("misalignment")
        called = step + uncertainty > (_NOTABLE_STEP_MM if limit is None else max(limit, 0.4))
        for run in self._runs(called, step > step.max() / 2.2):
            peak, top = self._peak(step, run, 0.03)
            found.append(
                self._finding(
                    "misalignment", run, step, peak / 2, self._across(run), height_mm=(peak, uncertainty[top].mean())
                )
            )
        return found

    def _toe_angles(self) -> list[Finding]:
        limit, found = self._standard.limit_on("toe_angle"), []
        for angle, toe in zip(self._profile.toe_angle, self._profile.toes, strict=True):
            near = angle - self._profile.toe_angle_uncertainty < (limit or -180)
            for run in self._runs(near, near):
                least, top = self._peak(-angle, run, 2)
                y = float(toe[top].mean())
                size = -least, float(self._profile.toe_angle_uncertainty[top].mean())
                found.append(self._finding("toe_angle", run, near * 1.0, 0.5, (y - 1, y + 1), toe_angle_deg=size))
        return found
