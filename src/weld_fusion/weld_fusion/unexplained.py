"""Signs of a flaw that no finding accounts for."""

from dataclasses import replace

from weld_core.findings import Finding
from weld_fusion.grading import grade
from weld_fusion.standard import Standard
from weld_fusion.voting import Space


def with_unexplained(
    findings: list[Finding], unnamed: list[Finding], standard: Standard, space: Space
) -> list[Finding]:
    """The findings and, graded as unconfirmed, each unnamed departure that none of them explains."""
    findings = list(findings)
    for each in unnamed:
        if not any(_explains(other, each, space) for other in findings):
            findings += grade([replace(each, confirmed=False)], standard)
    return findings


def _explains(finding: Finding, other: Finding, space: Space) -> bool:
    """Whether an unnamed departure is only another sign of a finding. An allowed one must fill it to explain it."""
    if finding.status == "within_limits":
        return bool(replace(space, slack=3 * space.slack).shared(finding.box, other.box)[1] > 0.5)
    return bool(max(replace(space, slack=5 * space.slack).shared(finding.box, other.box)) > 0.3)
