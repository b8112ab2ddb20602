"""The verdict rules: each finding's status, and the inspection's verdict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weld_core.findings import Check, Finding
from weld_fusion.standard import Rule, Standard

#: Worst first.
VERDICTS = ("reject", "incomplete", "review", "accept")
_SUM_STEP_MM = 0.25
_SUM_UNCERTAINTY_MM = 1.5
#: An elongated flaw is more than this many times as long as it is wide.
_ELONGATED = 3.0


def grade(findings: Sequence[Finding], standard: Standard, weld_mm: float | None = None) -> list[Finding]:
    """`weld_mm` is the weld's circumference. Without it, a lap's rules on summed length cannot be settled."""
    graded, row = [], _Row(findings)
    for finding in findings:
        checks = {
            kind: [
                _check(finding, rule, row, standard, weld_mm)
                for rule in standard.rules_for(kind)
                if _fits(finding, rule)
            ]
            or ([] if kind == "spatter" else [Check(f"no limit is set for {kind}", "", None, None, None, "unknown")])
            for kind in (finding.kind, *finding.also)
        }
        every = tuple(dict.fromkeys(check for each in checks.values() for check in each))
        broken = [any(check.outcome in ("beyond", "forbidden") for check in each) for each in checks.values()]
        if all(check.outcome == "within" for check in every):
            status = "within_limits"
        else:
            # The gauge confirms all that it names; of the voters' kinds, only the leading one can reject.
            gauged = finding.extent is not None and not standard.inside
            status = "reject" if finding.confirmed and (any(broken) if gauged else broken[0]) else "review"
        graded.append(replace(finding, status=status, checks=every))
    return graded


def verdict_of(findings: Sequence[Finding], unseen: bool, needs_person: bool) -> str:
    statuses = {finding.status for finding in findings}
    if "reject" in statuses:
        return "reject"
    if unseen:
        return "incomplete"
    return "review" if "review" in statuses or needs_person else "accept"


def _fits(finding: Finding, rule: Rule) -> bool:
    """A flaw whose shape is unknown comes under the rules of both."""
    length, width = finding.sizes.get("length_mm"), finding.sizes.get("width_mm")
    return rule.shape == "any" or not (length and width) or (length > _ELONGATED * width) == (rule.shape == "elongated")


def _check(finding: Finding, rule: Rule, row: "_Row", standard: Standard, weld_mm: float | None) -> Check:
    measure = "" if rule.forbidden else f"summed_{rule.measure}" if rule.window else rule.measure
    value, doubt = finding.sizes.get(rule.measure), finding.uncertainties.get(rule.measure, 0.0)
    width = finding.sizes.get("cap_width_mm")
    limit = rule.limit.at(standard.wall, width, weld_mm) if rule.limit else None
    if rule.limit and width:
        doubt = float(np.hypot(doubt, rule.limit.width * finding.uncertainties.get("cap_width_mm", 0.0)))
    if rule.window and standard.inside:
        value, doubt = row.summed(finding, rule)
    elif rule.window:
        value, doubt = _summed(finding, rule, row.findings, standard.wall, weld_mm)
    if rule.needs_wall and standard.wall is None:
        limit, outcome = None, "unknown"
    elif rule.forbidden:
        value, outcome = None, "forbidden"
    elif value is None or limit is None:
        outcome = "unknown"
    else:
        over = limit - value if rule.at_least else value - limit
        outcome = "beyond" if over > doubt else "within" if over < -doubt else "near"
    if rule.advisory and outcome in ("beyond", "forbidden"):
        outcome = "advisory"
    return Check(rule.rule, measure, value, None if value is None else doubt, limit, outcome, rule.confirmed)


def _summed(
    finding: Finding, rule: Rule, findings: Sequence[Finding], wall: float | None, weld_mm: float | None
) -> tuple[float | None, float]:
    """The length in the worst window that holds this finding: midway between what surely and what possibly counts."""
    threshold = rule.deeper_than.at(wall) if rule.deeper_than else -np.inf
    if weld_mm is None or threshold is None or rule.window is None:
        return None, 0.0
    cells = round(weld_mm / _SUM_STEP_MM)

    def span(each: Finding) -> np.ndarray:
        middle, half = (each.box[1] + each.box[3]) / 2, each.sizes.get("length_mm", each.box[3] - each.box[1]) / 2
        start, stop = each.extent or (middle - half, middle + half)
        return (
            round(start / _SUM_STEP_MM) + np.arange(min(max(round((stop - start) / _SUM_STEP_MM), 1), cells))
        ) % cells

    def counts(each: Finding, sign: int) -> bool:
        depth = each.sizes.get("depth_mm", np.inf) + sign * each.uncertainties.get("depth_mm", 0.0)
        return rule.kind in (each.kind, *each.also) and depth > threshold and (sign > 0 or each.confirmed)

    def in_windows(covered: np.ndarray) -> np.ndarray:
        size = round(min(rule.window or 0, weld_mm) / _SUM_STEP_MM)
        running = np.cumsum(np.r_[0, covered, covered])
        return running[size : size + cells] - running[:cells]

    own = in_windows(np.bincount(span(finding), minlength=cells)) > 0
    sums = []
    for sign in (-1, 1):
        covered = np.zeros(cells)
        for each in findings:
            covered[span(each)] += counts(each, sign)
        sums.append(in_windows(covered)[own].max() * _SUM_STEP_MM if counts(finding, sign) else 0.0)
    return float(np.mean(sums)), float(sums[1] - sums[0]) / 2 + _SUM_UNCERTAINTY_MM


class _Row:
    """The findings of one radiograph, which shows a stretch of weld and not a ring."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.findings = findings
        self._sums: dict[Rule, tuple[np.ndarray, np.ndarray]] = {}

    def summed(self, finding: Finding, rule: Rule) -> tuple[float | None, float]:
        """As `_summed`, of lengths along the weld or of shares of its area."""
        if finding.extent is None or (rule.measure == "area_percent" and "cap_width_mm" not in finding.sizes):
            return None, 0.0
        if rule not in self._sums:
            self._sums[rule] = self._windows(rule)
        starts, sums = self._sums[rule]
        mine = (starts <= finding.extent[1]) & (starts + (rule.window or 0) >= finding.extent[0])
        sure, possible = sums[:, mine].max(1)
        return float(sure + possible) / 2, float(possible - sure) / 2

    def _windows(self, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
        """Where each window starts, and what it surely and what it possibly holds."""
        members = [
            each for each in self.findings if rule.kind in (each.kind, *each.also) and _fits(each, rule) and each.extent
        ]
        spans = np.array([each.extent for each in members])
        window = min(rule.window or 0, np.ptp(spans) + 1)
        starts = np.r_[spans[:, 0], spans[:, 1] - window]
        held = (np.minimum(spans[:, 1], starts[:, None] + window) - np.maximum(spans[:, 0], starts[:, None])).clip(0)
        name = "area_mm" if rule.measure == "area_percent" else "length_mm"
        sizes = np.array([each.sizes.get(name, 0.0) for each in members])
        shares = np.array([each.uncertainties.get(name, 0.0) for each in members]) / np.maximum(sizes, 1e-9)
        if rule.measure == "area_percent":
            widths = np.array([each.sizes.get("cap_width_mm", np.inf) for each in members])
            held *= 100 * sizes / widths / (rule.window or 0) / np.maximum(np.ptp(spans, axis=1), 1e-9)
        confirmed = np.array([each.confirmed for each in members])
        return starts, np.array([held @ (confirmed * (1 - shares).clip(0)), held @ (1 + shares)])
