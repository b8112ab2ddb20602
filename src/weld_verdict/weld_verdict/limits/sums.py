"""Lengths and areas, summed over the worst stretch of weld that holds a finding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weld_core.findings import Finding
from weld_verdict.limits.standard import Rule, Standard

#: A lap is summed in steps of this length, and the sum's ends are this uncertain.
_STEP_MM, _ENDS_MM = 0.25, 1.5
#: An elongated flaw is more than this many times as long as it is wide.
_ELONGATED = 3.0


@dataclass(frozen=True)
class Measurement:
    value: float
    uncertainty: float

    @classmethod
    def between(cls, least: float, most: float) -> "Measurement":
        return cls(float(least + most) / 2, float(most - least) / 2)


def has_shape(finding: Finding, shape: str) -> bool:
    """A flaw whose shape is unknown comes under the rules of both."""
    length, width = finding.sizes.get("length_mm"), finding.sizes.get("width_mm")
    if shape == "any" or not (length and width):
        return True
    return (length > _ELONGATED * width) == (shape == "elongated")


def _is_read_by_hand(finding: Finding) -> bool:
    """A person's reading has no uncertainty."""
    return finding.uncertainties.get("length_mm") == 0


class Sums:
    """Of the findings of one lap or picture. Each sum runs from what surely counts to what possibly does."""

    def __init__(self, findings: Sequence[Finding], standard: Standard, weld_mm: float | None) -> None:
        self._findings, self._standard, self.weld_mm = findings, standard, weld_mm
        self._windows: dict[Rule, _RingWindows | _FilmWindows] = {}

    def worst_with(self, finding: Finding, rule: Rule) -> Measurement | None:
        """None if something that the sum needs is unknown."""
        least_depth = rule.deeper_than.at(self._standard.wall) if rule.deeper_than else -np.inf
        if self._standard.inside:
            if finding.extent is None or (rule.measure == "area_percent" and "cap_width_mm" not in finding.sizes):
                return None
            if rule not in self._windows:
                self._windows[rule] = _FilmWindows(self._members(rule), rule)
        elif self.weld_mm is None or least_depth is None:
            return None
        elif rule not in self._windows:
            self._windows[rule] = _RingWindows(self._members(rule), rule.window or 0, least_depth, self.weld_mm)
        return self._windows[rule].worst_with(finding)

    def _members(self, rule: Rule) -> list[Finding]:
        of_kind = [each for each in self._findings if {each.kind, *each.also} & {*rule.kinds}]
        return [each for each in of_kind if has_shape(each, rule.shape)]


class _RingWindows:
    """A window starts at every step round the lap, and may run across the datum."""

    def __init__(self, members: list[Finding], window_mm: float, least_depth: float, weld_mm: float) -> None:
        self._least_depth = least_depth
        self._steps = round(weld_mm / _STEP_MM)
        self._window = round(min(window_mm, weld_mm) / _STEP_MM)
        self._sure = self._in_windows([each for each in members if self._surely_counts(each)])
        possible = [each for each in members if self._possibly_counts(each)]
        self._possible = self._in_windows(possible)
        self._by_software = self._in_windows([each for each in possible if not _is_read_by_hand(each)])

    def worst_with(self, finding: Finding) -> Measurement:
        holding = self._in_windows([finding]) > 0
        sure = self._sure[holding].max() if self._surely_counts(finding) else 0.0
        possible = self._possible[holding].max() if self._possibly_counts(finding) else 0.0
        ends = _ENDS_MM if self._by_software[holding].max() > 0 else 0.0
        return Measurement.between(sure - ends, possible + ends)

    def _surely_counts(self, finding: Finding) -> bool:
        depth = finding.sizes.get("depth_mm", np.inf) - finding.uncertainties.get("depth_mm", 0.0)
        return finding.confirmed and depth > self._least_depth

    def _possibly_counts(self, finding: Finding) -> bool:
        return finding.sizes.get("depth_mm", np.inf) + finding.uncertainties.get("depth_mm", 0.0) > self._least_depth

    def _in_windows(self, findings: list[Finding]) -> np.ndarray:
        """The length of these findings in each window, in millimetres."""
        covered = np.zeros(self._steps)
        for finding in findings:
            steps = self._steps_of(finding)
            covered[steps] += finding.sizes["length_mm"] / len(steps) if _is_read_by_hand(finding) else _STEP_MM
        running = np.cumsum(np.r_[0, covered, covered])
        return running[self._window : self._window + self._steps] - running[: self._steps]

    def _steps_of(self, finding: Finding) -> np.ndarray:
        _, top, _, bottom = finding.box
        middle, half = (top + bottom) / 2, finding.sizes.get("length_mm", bottom - top) / 2
        start, stop = finding.extent or (middle - half, middle + half)
        count = min(max(round((stop - start) / _STEP_MM), 1), self._steps)
        return (round(start / _STEP_MM) + np.arange(count)) % self._steps


class _FilmWindows:
    """A film shows a stretch of weld and not a ring. The worst window starts or ends where a flaw does."""

    def __init__(self, members: list[Finding], rule: Rule) -> None:
        members = [each for each in members if each.extent]
        spans = np.array([each.extent for each in members])
        self._window = min(rule.window or 0, np.ptp(spans) + 1)
        self._starts = np.r_[spans[:, 0], spans[:, 1] - self._window]
        starts = self._starts[:, None]
        held = (np.minimum(spans[:, 1], starts + self._window) - np.maximum(spans[:, 0], starts)).clip(0)

        name = "area_mm" if rule.measure == "area_percent" else "length_mm"
        sizes = np.array([each.sizes.get(name, 0.0) for each in members])
        uncertain_share = np.array([each.uncertainties.get(name, 0.0) for each in members]) / np.maximum(sizes, 1e-9)
        if rule.measure == "area_percent":
            window_areas = np.array([each.sizes.get("cap_width_mm", np.inf) for each in members]) * (rule.window or 0)
            held_share = held / np.maximum(np.ptp(spans, axis=1), 1e-9)
            held = 100 * held_share * sizes / window_areas
        confirmed = np.array([each.confirmed for each in members])
        self._sure = held @ (confirmed * (1 - uncertain_share).clip(0))
        self._possible = held @ (1 + uncertain_share)

    def worst_with(self, finding: Finding) -> Measurement:
        start, stop = finding.extent or (0, 0)
        holding = (self._starts <= stop) & (self._starts + self._window >= start)
        return Measurement.between(self._sure[holding].max(), self._possible[holding].max())
