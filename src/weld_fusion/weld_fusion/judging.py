"""A lap's result: its ring and the voters' ballots are gathered as evidence, and `weld_verdict` assesses that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from weld_core.errors import InputError
from weld_core.findings import Ballot, Finding, Verdict
from weld_core.kinds import VOTERS
from weld_core.settings import Job, Voting
from weld_fusion.clusters import clusters
from weld_fusion.coverage import Coverage, coverage_of
from weld_fusion.departures import departures
from weld_fusion.sensitivity import sensitivity_of
from weld_fusion.shape_flaws import ShapeGauge, beside_unseen_arcs
from weld_imu_gps.place import Whereabouts
from weld_surface.profile import Profile, gauge
from weld_surface.ring import Layout, Ring, Survey
from weld_surface.view import CELL_MM, COLUMNS
from weld_verdict.assessment import assess_fresh
from weld_verdict.evidence import ChangedThreshold, Evidence, Sensitivity, Thresholds
from weld_verdict.findings.voting import vote
from weld_verdict.joints.identity import DIAMETER_TOLERANCE
from weld_verdict.limits.limits_file import standard_of
from weld_verdict.limits.standard import Standard
from weld_verdict.space import Space, lap_space

#: A lap's strip, before it is closed into a ring.
STRIP = lap_space(None)


@dataclass(frozen=True)
class LapResult:
    verdict: Verdict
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
    sensitivity: Sensitivity | None = None
    changed_thresholds: tuple[ChangedThreshold, ...] = ()


class Judge:
    """Collects ballots, which lie on the lap's strip."""

    def __init__(self, job: Job, settings: Voting) -> None:
        self.job, self._settings = job, settings
        self.standard = standard_of(job)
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
            if not any(other.kind == each.kind and STRIP.overlapping(each.box, other.box) for other in kept)
        ]
        self._shapes = kept + fresh

    def provisional(self, layout: Layout) -> list[Finding]:
        """What can be said during the lap."""
        centre = COLUMNS * CELL_MM / 2
        shapes = [replace(each, box=_box_on_ring(each.box, layout, centre)) for each in self._shapes]
        evidence = replace(
            self._evidence("lap"),
            space=lap_space(layout.circumference),
            ballots=self._placed(layout, centre),
            measured=tuple(replace(each, extent=(each.box[1], each.box[3])) for each in shapes),
        )
        return assess_fresh(evidence).findings

    def finish(self, survey: Survey, source: str = "lap") -> LapResult:
        evidence = self._evidence(source)
        sensitivity = sensitivity_of(self._ballots.values(), evidence.thresholds) if source == "lap" else None
        evidence = replace(evidence, sensitivity=sensitivity)
        ring, profile, coverage = survey.ring and self._checked(survey.ring, source), None, Coverage(0.0, ())
        if ring:
            profile = gauge(ring)
            evidence, coverage = self._with_ring(evidence, ring, profile)
        standing = assess_fresh(evidence)
        around = evidence.space.around or np.inf
        notes = list(survey.notes)
        notes += [fault.capitalize() for fault in ring.faults] if ring and source != "lap" else []
        if ring and self.job.wall_mm is None:
            notes.append("The wall was not given, so the limits are unknown: give --wall")
        doubts = (gap.reason for gap in standing.gaps if gap.status == "review" and gap.passes_with_a_lap)
        notes += [f"Only a person can accept this lap, since {doubt}" for doubt in doubts]
        return LapResult(
            standing.verdict,
            tuple(sorted(standing.findings, key=lambda each: each.box[1::2].mean() % around)),
            coverage,
            self.standard,
            tuple(notes),
            survey.where,
            {voter: self._ballots[voter, index].model_sha256 for voter, index in sorted(self._ballots)},
            ring,
            profile,
            source,
            evidence.ballots,
            sensitivity,
            evidence.changed_thresholds,
        )

    def _evidence(self, source: str) -> Evidence:
        changed = ChangedThreshold.among(self._settings, "--seen", "--confident")
        return Evidence(
            source, self.standard, thresholds=Thresholds.for_laps(self._settings), changed_thresholds=changed
        )

    def _placed(self, layout: Layout, centre: float) -> tuple[Ballot, ...]:
        return tuple(_on_ring(self._ballots[key], layout, centre) for key in sorted(self._ballots))

    def _checked(self, ring: Ring, source: str) -> Ring:
        """The ring, with a further fault if it is not of the job's diameter."""
        job, diameter = self.job, ring.layout.diameter
        if source == "plate":
            return ring
        if job.wall_mm and job.wall_mm >= diameter / 2:
            raise InputError(f"--wall {job.wall_mm:g} is impossible in this pipe of {diameter:.0f} mm diameter")
        if job.diameter_mm and abs(diameter / job.diameter_mm - 1) > DIAMETER_TOLERANCE:
            fault = f"the fitted diameter of {diameter:.1f} mm is over 2 % from the stated {job.diameter_mm:g}"
            return replace(ring, faults=(*ring.faults, fault))
        return ring

    def _with_ring(self, evidence: Evidence, ring: Ring, profile: Profile) -> tuple[Evidence, Coverage]:
        around = ring.layout.circumference
        space, ballots = lap_space(around), self._placed(ring.layout, profile.centre)
        shapes = [self._with_votes(each, ballots, space) for each in ShapeGauge(profile, self.standard).findings()]
        if ring.faults:  # Sizes from a calibration that is in doubt reject nothing.
            ballots, shapes = tuple(map(_without_sizes, ballots)), []
        signs, coverage = departures(ring, profile), Coverage(0.0, ())
        if evidence.source == "lap":
            voted = [each.finding for each in vote(ballots, space, evidence.thresholds) if each.label != "spatter"]
            spots = voted + [sign.finding for sign in signs]
            coverage = coverage_of(ring, profile, self.standard, ballots, spots, shapes)
            signs += clusters(voted, space)
        evidence = replace(
            evidence,
            space=space,
            ballots=ballots,
            views=len(ring.spans),
            measured=tuple(beside_unseen_arcs(each, coverage.unseen, around) for each in shapes),
            signs=tuple(signs),
            unseen=coverage.unseen,
            whole=True,
        )
        return evidence, coverage

    def _with_votes(self, shape: Finding, ballots: Sequence[Ballot], space: Space) -> Finding:
        """The image voters cannot confirm a shape flaw, but the record shows that they saw it."""
        votes = dict(shape.votes)
        for ballot in ballots:
            for each in ballot.sightings:
                if each.label == shape.kind and space.overlapping(each.box, shape.box):
                    votes[ballot.voter] = max(votes.get(ballot.voter, 0.0), each.score)
        return replace(shape, votes=votes)


def _without_sizes(ballot: Ballot) -> Ballot:
    return replace(ballot, sightings=tuple(replace(each, size=None) for each in ballot.sightings))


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
