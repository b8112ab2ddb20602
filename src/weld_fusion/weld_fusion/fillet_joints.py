"""The result of a scan of fillet welds. They are laid end to end on one tape, so that a reading names one place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from weld_core.findings import Finding, Verdict
from weld_core.settings import Job
from weld_fusion.fillet_flaws import FilletGauge
from weld_surface.scans.fillets import Fillet
from weld_surface.scans.relief import shaded
from weld_surface.view import CELL_MM
from weld_verdict.assessment import assess_fresh
from weld_verdict.evidence import Evidence
from weld_verdict.limits.limits_file import standard_of
from weld_verdict.limits.standard import Standard
from weld_verdict.space import lap_space

#: Each weld starts at a whole hundred of the tape, and this far from the last, so that no sum over 100 mm joins two.
_APART_MM = 100
#: A quarter circle falls short of its chord by a fifth of it. Few fillets do by this share.
_OUTSIDE_CORNER = 0.15
#: The maps show this much beside the toes. The picture keeps this share of the plates' slopes, which tells them apart.
_BESIDE_MM, _SHOWN_SLOPE = 7.0, 0.4


@dataclass(frozen=True)
class FilletResult:
    verdict: Verdict
    findings: tuple[Finding, ...]
    standard: Standard
    notes: tuple[str, ...]
    fillets: tuple[Fillet, ...]
    #: Where each begins on the tape, and the tape's length.
    starts: tuple[float, ...]
    tape_mm: float
    #: Maps along the tape: a shaded picture, and the height over the plates and a flat face between the usual toes.
    picture: np.ndarray
    relief: np.ndarray

    @property
    def is_ring(self) -> bool:
        return _is_ring(self.fillets)


def _is_ring(fillets: Sequence[Fillet]) -> bool:
    """Whether the tape is that of one whole stub."""
    return len(fillets) == 1 and fillets[0].closed


def judge_fillets(fillets: Sequence[Fillet], spacing: float, job: Job) -> FilletResult:
    standard = standard_of(job, joint="fillet")
    ends = np.cumsum([np.ceil(each.length / _APART_MM + 1) * _APART_MM for each in fillets])
    starts = (0.0, *ends[:-1].tolist())
    tape_mm = starts[-1] + fillets[-1].length + (0 if _is_ring(fillets) else _APART_MM)
    half_mm = max(np.nanpercentile(np.abs(each.sections.toes.imag), 98) for each in fillets) + _BESIDE_MM
    shown, relief = np.full((2, round(tape_mm / CELL_MM), 2 * round(half_mm / CELL_MM)), np.nan, np.float32)
    measured = []
    for fillet, start in zip(fillets, starts, strict=True):
        heights, nominal = fillet.heights(relief.shape[1], spacing), fillet.nominal(relief.shape[1])
        rows = np.s_[round(start / CELL_MM) : round(start / CELL_MM) + len(heights)]
        relief[rows], shown[rows] = heights - nominal, heights - (1 - _SHOWN_SLOPE) * nominal
        measured += [_moved(each, start) for each in FilletGauge(fillet, standard).findings(relief[rows])]
    standing = assess_fresh(Evidence("cloud", standard, lap_space(tape_mm), measured=tuple(measured)))
    findings = tuple(sorted(standing.findings, key=lambda each: each.box[1]))
    notes = tuple(_notes(fillets, job))
    return FilletResult(
        standing.verdict, findings, standard, notes, tuple(fillets), starts, tape_mm, shaded(shown), relief
    )


def _moved(finding: Finding, by: float) -> Finding:
    extent = finding.extent and (finding.extent[0] + by, finding.extent[1] + by)
    return replace(finding, box=finding.box + np.array([0, by, 0, by]), extent=extent)


def _notes(fillets: Sequence[Fillet], job: Job) -> Iterator[str]:
    for number, fillet in enumerate(fillets, 1):
        sections = fillet.sections
        # Rounded first as the record is, so that the page gives one figure twice and not two.
        first, second, throat = np.nanmedian([*sections.legs, sections.throat], axis=1).round(2)
        yield (
            f"Weld {number} is {fillet.name}: legs {first:.1f} and {second:.1f} mm, throat"
            f" {throat:.1f} mm and at least {np.nanmin(sections.throat).round(2):.1f} mm;"
            f" {sections.gauged.sum() * sections.station_mm:.0f} of {fillet.length:.0f} mm were gauged"
        )
        if not fillet.shows_edge:
            face = "convex" if np.nanmedian(sections.convexity - sections.concavity) > 0 else "concave"
            yield (
                f"Weld {number} hides its plate's edge, so the scan does not show which side is metal. Its face was"
                f" taken to be {face}: check that by eye, since the throat depends on it"
            )
        if np.nanmedian(sections.concavity / sections.width) > _OUTSIDE_CORNER:
            yield f"Weld {number} is so concave that it may be an outside corner, whose throat cannot be read"
    if job.throat_mm is None:
        yield "The design throat was not given, so the weld's size is not graded: give --throat"
    if job.wall_mm is None:
        yield "The thinner plate's thickness was not given, so the limit on undercut is unknown: give --wall"
    yield "Only the fillets' shape was gauged. Cracks and fine pores were not sought, so only a person can accept them"
