"""Each finding's status. The first row that fits applies:

| `within_limits` | Allowed by at least its uncertainty                                                       |
| `reject`        | Confirmed, and forbidden or beyond a limit, alone or summed, by more than its uncertainty |
| `review`        | All else                                                                                  |
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from weld_core.findings import Check, Finding, Outcome, Status
from weld_verdict.limits.standard import Rule, Standard
from weld_verdict.limits.sums import Measurement, Sums, has_shape


def grade(findings: Sequence[Finding], standard: Standard, weld_mm: float | None = None) -> list[Finding]:
    """Of one lap or picture. `weld_mm` is the whole weld's length; without it, a lap's sums cannot be settled."""
    sums = Sums(findings, standard, weld_mm)
    graded = []
    for finding in findings:
        own, *others = (_checks(finding, kind, standard, sums) for kind in (finding.kind, *finding.also))
        every = tuple(dict.fromkeys(check for checks in (own, *others) for check in checks))
        # The gauge confirms every kind that it names. A voter's second name for a flaw rejects nothing.
        gauged = finding.extent is not None and not standard.inside
        status = _status(every, can_reject=(every if gauged else own) if finding.confirmed else ())
        graded.append(replace(finding, status=status, checks=every))
    return graded


def _status(checks: Sequence[Check], can_reject: Sequence[Check]) -> Status:
    if all(check.outcome == "within" for check in checks):
        return "within_limits"
    return "reject" if any(check.broken for check in can_reject) else "review"


def _checks(finding: Finding, kind: str, standard: Standard, sums: Sums) -> list[Check]:
    """Spatter is allowed unless it has a limit. Any other kind with no limit of its own is for a person."""
    rules = [rule for rule in standard.rules_for(kind) if has_shape(finding, rule.shape)]
    checks = [_check(finding, rule, standard, sums) for rule in rules]
    if kind != "spatter" and all(rule.summed_with for rule in rules):
        checks.insert(0, Check(f"no limit is set for {kind}", "", None, None, None, "unknown"))
    return checks


def _check(finding: Finding, rule: Rule, standard: Standard, sums: Sums) -> Check:
    wall_unknown = rule.needs_wall and standard.wall is None
    if rule.forbidden:
        outcome: Outcome = "unknown" if wall_unknown else "advisory" if rule.advisory else "forbidden"
        return Check(rule.rule, "", None, None, None, outcome, rule.confirmed)
    name = f"summed_{rule.measure}" if rule.window else rule.measure
    size = sums.worst_with(finding, rule) if rule.window else _own_size(finding, rule)
    cap_width = finding.sizes.get("cap_width_mm")
    known = standard.wall, cap_width, sums.weld_mm, standard.throat
    limit = rule.limit.at(*known) if rule.limit and not wall_unknown else None
    if size is None:
        return Check(rule.rule, name, None, None, limit, "unknown", rule.confirmed)
    return Check(rule.rule, name, size.value, size.uncertainty, limit, _outcome(size, limit, rule), rule.confirmed)


def _own_size(finding: Finding, rule: Rule) -> Measurement | None:
    """A limit that grows with the cap's width is as uncertain as that width."""
    if rule.measure not in finding.sizes:
        return None
    of_size = finding.uncertainties.get(rule.measure, 0.0)
    of_limit = rule.limit.width * finding.uncertainties.get("cap_width_mm", 0.0) if rule.limit else 0.0
    return Measurement(finding.sizes[rule.measure], math.hypot(of_size, of_limit))


def _outcome(size: Measurement, limit: float | None, rule: Rule) -> Outcome:
    if limit is None:
        return "unknown"
    excess = round(limit - size.value if rule.at_least else size.value - limit, 6)
    if excess > size.uncertainty:
        return "advisory" if rule.advisory else "beyond"
    return "within" if excess <= -size.uncertainty else "near"
