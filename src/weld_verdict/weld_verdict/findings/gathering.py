"""The graded findings of one run: what was voted, what was measured, and the signs that neither explains.

Nothing is deleted. A weak call or a sign may be folded into a finding that is at least as bad, which then names it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weld_core.findings import Finding
from weld_core.kinds import ISO6520, SHAPE_KINDS
from weld_verdict.evidence import Evidence, Sign
from weld_verdict.findings.voting import Candidate, vote
from weld_verdict.limits.grading import grade
from weld_verdict.space import Space

#: A weak call is folded only into a finding that covers this share of it.
_COVERED = 0.5
#: A sign may lie this many times the usual slack from the flaw that makes it.
_SIGN_REACH = 5
#: The share of a mark's length that may belong to a flaw which it overlaps. These kinds cast no such shadow.
_MERGED_SHARE, _BROAD_KINDS = 0.75, ("misalignment", "toe_angle", "dent")


def findings_of(evidence: Evidence) -> list[Finding]:
    """In the order: graded earlier, measured, voted, unexplained."""
    space = evidence.space
    candidates = [_scaled(each, evidence.mm_per_px) for each in vote(evidence.ballots, space, evidence.thresholds)]
    named = [each for each in candidates if each.label != "bad_weld"]
    # The gauge tells nothing of looks, so on a lap no shape flaw explains a seam that looks bad.
    looks = tuple(kind for kind in ISO6520 if evidence.source == "photos" or kind not in SHAPE_KINDS)
    signs = [Sign(each.finding, looks) for each in candidates if each.label == "bad_weld"]

    fresh = [*evidence.measured, *(each.finding for each in named)]
    graded = grade(fresh, evidence.standard, evidence.weld_mm)
    measured, voted = graded[: len(evidence.measured)], graded[len(evidence.measured) :]
    findings = measured + _with_weak_calls_folded(voted, [each.firm for each in named], space)
    for sign in (*signs, *evidence.signs):
        findings = _with_sign(findings, sign, evidence)
    return [*evidence.graded, *_naming_each_other(findings, space)]


def _scaled(candidate: Candidate, mm_per_px: float | None) -> Candidate:
    """With its sizes in millimetres too, if they are in pixels and the scale is known."""
    if mm_per_px is None:
        return candidate

    def in_both(values: dict[str, float]) -> dict[str, float]:
        in_pixels = {name: value for name, value in values.items() if name.endswith("_px")}
        return values | {name.replace("_px", "_mm"): value * mm_per_px for name, value in in_pixels.items()}

    finding = candidate.finding
    finding = replace(finding, sizes=in_both(finding.sizes), uncertainties=in_both(finding.uncertainties))
    return replace(candidate, finding=finding)


def _with_weak_calls_folded(voted: list[Finding], firm: list[bool], space: Space) -> list[Finding]:
    """One flaw is one finding, though a voter may call it by another name."""
    worst_first = sorted(range(len(voted)), key=lambda n: (-voted[n].severity, not firm[n], voted[n].kind != "crack"))
    kept: dict[int, Finding] = {}
    for index in worst_first:
        call = voted[index]
        hosts = [] if firm[index] else [number for number, host in kept.items() if _holds(host, call, space)]
        if hosts:
            host = kept[hosts[0]]
            also = tuple(sorted({*host.also, call.kind} - {host.kind}))
            kept[hosts[0]] = replace(_describing(host, call), also=also)
        else:
            kept[index] = call
    return [kept[index] for index in sorted(kept)]


def _holds(host: Finding, call: Finding, space: Space) -> bool:
    if "spatter" in (host.kind, call.kind):
        return False
    return bool(space.same_place(host.box, call.box) and space.shared(host.box, call.box)[1] > _COVERED)


def _with_sign(findings: list[Finding], sign: Sign, evidence: Evidence) -> list[Finding]:
    """An allowed finding explains nothing, or finding it would turn `review` into `accept`."""
    reach = evidence.space.widened(_SIGN_REACH)
    for index, host in enumerate(findings):
        plausible = host.kind in sign.may_be and host.status != "within_limits"
        if plausible and reach.overlapping(host.box, sign.finding.box):
            return [*findings[:index], _describing(host, sign.finding), *findings[index + 1 :]]
    (own,) = grade([replace(sign.finding, confirmed=False)], evidence.standard)
    return [*findings, own]


def _describing(host: Finding, folded: Finding) -> Finding:
    parts = dict.fromkeys(part for part in (*host.description.split("; "), folded.description) if part)
    return replace(host, description="; ".join(parts))


def _naming_each_other(findings: Sequence[Finding], space: Space) -> list[Finding]:
    boxes = np.array([each.box for each in findings], float).reshape(-1, 4)
    named = []
    for finding in findings:
        others = (findings[index] for index in np.flatnonzero(space.overlapping(boxes, finding.box)).tolist())
        kinds = {other.kind for other in others if other.picture == finding.picture}
        named.append(_with_unsure_ends(replace(finding, overlaps=tuple(sorted(kinds - {finding.kind})))))
    return named


def _with_unsure_ends(finding: Finding) -> Finding:
    """A mark that runs into another flaw may be sized together with that one's shadow.

    Where a rule limits its length, the narrower uncertainty stays: finding a second flaw must not improve a verdict.
    """
    length = finding.sizes.get("length_mm")
    limited = any(check.measure for check in finding.checks)
    if length is None or limited or finding.extent or not {*finding.overlaps} - {"spatter", *_BROAD_KINDS}:
        return finding
    wider = max(finding.uncertainties.get("length_mm", 0.0), _MERGED_SHARE * length)
    return replace(finding, uncertainties=finding.uncertainties | {"length_mm": wider})
