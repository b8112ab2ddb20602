"""A lap's result, from its ring and the voters' ballots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from weld_core.errors import InputError
from weld_core.findings import Ballot, Finding
from weld_core.joints import Joint
from weld_core.kinds import SEAM_LABELS, SHAPE_KINDS, VOTERS
from weld_core.settings import Job, Voting
from weld_fusion.coverage import Coverage, coverage_of, doubted
from weld_fusion.departures import departures
from weld_fusion.grading import grade, verdict_of
from weld_fusion.shape_flaws import ShapeGauge
from weld_fusion.standard import Standard
from weld_fusion.unexplained import with_unexplained
from weld_fusion.voting import Space, vote
from weld_imu_gps.place import Whereabouts
from weld_surface.profile import Profile, gauge
from weld_surface.ring import Layout, Ring, Survey
from weld_surface.view import CELL_MM, COLUMNS

_DIAMETER_TOLERANCE = 0.02
STRIP = Space("mm", slack=0.4, resolution=0.2)


@dataclass(frozen=True)
class LapResult:
    verdict: str
    findings: tuple[Finding, ...]
    coverage: Coverage
    standard: Standard
    notes: tuple[str, ...]
    where: Whereabouts
    #: The SHA-256 of each model that voted.
    models: dict[str, str]
    #: Both are None if no picture showed a pipe.
    ring: Ring | None = None
    profile: Profile | None = None
    #: lap, cloud (of a pipe) or plate (a cloud of a flat weld). Only a lap has unseen arcs.
    source: str = "lap"
    #: What each voter saw, placed on the ring.
    ballots: tuple[Ballot, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """What the voting node hands to the report node: a result, or why there is none."""

    joint: Joint
    job: Job
    voting: Voting
    result: LapResult | None
    error: str


class Judge:
    """Collects ballots, which lie on the lap's strip."""

    def __init__(self, job: Job, settings: Voting) -> None:
        self.job, self._settings = job, settings
        self.standard = Standard.of(job)
        self._shapes: list[Finding] = []
        self._ballots: dict[tuple[str, int], Ballot] = {}

    def add(self, ballot: Ballot) -> None:
        self._ballots[ballot.voter, ballot.picture] = ballot

    def missing(self, views: int) -> list[str]:
        """The voters that have not voted on all of the first `views`."""
        return [voter for voter in VOTERS if any((voter, index) not in self._ballots for index in range(views))]

    def add_stretch(self, start: float, profile: Profile) -> None:
        """Gauge a piece of the strip for provisional findings, which replace those seen there before."""
        stations = np.flatnonzero(profile.found)
        if not stations.size:
            return
        low, high = start + stations[[0, -1]] * profile.station_mm
        shift = np.array([profile.centre, start] * 2)
        found = [replace(each, box=each.box + shift) for each in ShapeGauge(profile, self.standard).findings()]
        kept = [each for each in self._shapes if not low < each.box[1] < each.box[3] < high]
        fresh = [
            each
            for each in found
            if not any(other.kind == each.kind and STRIP.shared(each.box, other.box)[0] > 0.3 for other in kept)
        ]
        self._shapes = kept + fresh

    def provisional(self, layout: Layout) -> list[Finding]:
        """What can be said during the lap."""
        centre = COLUMNS * CELL_MM / 2
        space = replace(STRIP, around=layout.circumference)
        shapes = [replace(each, box=_box_on_ring(each.box, layout, centre)) for each in self._shapes]
        shapes = [replace(each, extent=(each.box[1], each.box[3])) for each in shapes]
        spots = self._spots(self._placed(layout, centre), space)
        return _once_each(grade(spots + shapes, self.standard, layout.circumference), space)

    def _placed(self, layout: Layout, centre: float) -> list[Ballot]:
        return [_on_ring(self._ballots[key], layout, centre) for key in sorted(self._ballots)]

    def _spots(self, ballots: list[Ballot], space: Space) -> list[Finding]:
        labels = {each.label for ballot in ballots for each in ballot.sightings} - {*SEAM_LABELS, *SHAPE_KINDS}
        return vote(ballots, labels, space, self._settings)

    def finish(self, survey: Survey, source: str = "lap") -> LapResult:
        job, ring = self.job, survey.ring
        models = {voter: self._ballots[voter, index].model_sha256 for voter, index in sorted(self._ballots)}
        if ring is None:
            return LapResult("incomplete", (), Coverage(0.0, ()), self.standard, survey.notes, survey.where, models)
        layout = ring.layout
        if source != "plate" and job.wall_mm and job.wall_mm >= layout.diameter / 2:
            raise InputError(f"--wall {job.wall_mm:g} is impossible in this pipe of {layout.diameter:.0f} mm diameter")
        if source != "plate" and job.diameter_mm and abs(layout.diameter / job.diameter_mm - 1) > _DIAMETER_TOLERANCE:
            fault = f"the fitted diameter of {layout.diameter:.1f} mm is over 2 % from the stated {job.diameter_mm:g}"
            ring = replace(ring, faults=(*ring.faults, fault))
        profile = gauge(ring)
        ballots, space = self._placed(layout, profile.centre), replace(STRIP, around=layout.circumference)
        spots = self._spots(ballots, space)
        shapes = [self._with_votes(each, ballots, space) for each in ShapeGauge(profile, self.standard).findings()]
        if ring.faults:  # Sizes from a calibration that is in doubt reject nothing.
            spots, shapes = [replace(each, sizes={}, uncertainties={}) for each in spots], []
        findings = _once_each(grade(spots + shapes, self.standard, layout.circumference), space)
        # An arc strike or a patch of slag has no label of its own in the image voters: they call it a bad weld.
        unnamed = vote(ballots, {"bad_weld", "other", "inclusion"}, space, self._settings) + departures(ring, profile)
        findings = with_unexplained(findings, unnamed, self.standard, space)
        findings.sort(key=lambda each: each.box[1::2].mean() % layout.circumference)
        pores = [each for each in findings if each.extent is None and each.kind != "spatter"]
        coverage = coverage_of(ring, profile, self.standard, ballots, pores) if source == "lap" else Coverage(0.0, ())
        findings = [doubted(each, coverage.unseen, layout.circumference) for each in findings]
        faults = () if source == "lap" else tuple(fault.capitalize() for fault in ring.faults)
        notes = (
            survey.notes
            + faults
            + (() if job.wall_mm else ("The wall was not given, so the limits are unknown: give --wall",))
        )
        verdict = verdict_of(findings, bool(coverage.unseen), needs_person=job.wall_mm is None or source != "lap")
        return LapResult(
            verdict,
            tuple(findings),
            coverage,
            self.standard,
            notes,
            survey.where,
            models,
            ring,
            profile,
            source,
            tuple(ballots),
        )

    def _with_votes(self, shape: Finding, ballots: Sequence[Ballot], space: Space) -> Finding:
        """The image voters cannot confirm a shape flaw, but the record shows that they saw it."""
        votes = dict(shape.votes)
        for each in vote(ballots, {shape.kind}, space, self._settings):
            votes |= each.votes if max(space.shared(each.box, shape.box)) > 0.5 else {}
        return replace(shape, votes=votes)


def _once_each(findings: list[Finding], space: Space) -> list[Finding]:
    """Drop what is only another face of a finding that is at least as bad: a pore's dip, or a steep flank's shadow."""
    rank = {"within_limits": 0, "review": 1, "reject": 2}
    wide = replace(space, slack=2.5)

    def hidden_by(finding: Finding, other: Finding) -> bool:
        if (finding.extent is None) == (other.extent is None) or rank[other.status] < rank[finding.status]:
            return False
        if finding.extent is None:
            inside = bool(wide.shared(finding.box, other.box)[0] > 0.7)
            return inside and other.status == "reject" and (not finding.confirmed or "surface" not in finding.votes)
        along = np.array([0, 1, 0, 1])
        touching = bool(max(wide.shared(finding.box, other.box)) > 0.3)
        within = bool(wide.shared(finding.box * along, other.box * along)[0] > 0.7)
        return other.confirmed and finding.kind in ("undercut", "underfill", "toe_angle") and touching and within

    return [each for each in findings if not any(hidden_by(each, other) for other in findings)]


def _box_on_ring(box: np.ndarray, layout: Layout, centre: float) -> np.ndarray:
    (s0, y0), (s1, y1) = layout.on_ring(box[1], box[0]), layout.on_ring(box[3], box[2])
    return np.array([y0 - centre, s0, y1 - centre, s1])


def _on_ring(ballot: Ballot, layout: Layout, centre: float) -> Ballot:
    sightings = tuple(
        replace(
            each,
            box=_box_on_ring(each.box, layout, centre),
            bounds=None if each.bounds is None else _box_on_ring(each.bounds, layout, centre),
        )
        for each in ballot.sightings
    )
    return replace(ballot, area=_box_on_ring(ballot.area, layout, centre), sightings=sightings)
