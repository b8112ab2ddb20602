"""Inspecting photos: two voters, no depth, so never `accept`."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from weld_core.detections import Detections
from weld_core.findings import Ballot, Finding, Sighting
from weld_core.kinds import SEAM_LABELS, SHAPE_KINDS
from weld_core.settings import Job, Voting
from weld_detectors.image_detector import ImageDetector, image_voter
from weld_detectors.measuring import measure
from weld_fusion.grading import grade, verdict_of
from weld_fusion.standard import Standard
from weld_fusion.unexplained import with_unexplained
from weld_fusion.voting import Space, vote


@dataclass(frozen=True)
class PhotosResult:
    verdict: str
    findings: tuple[Finding, ...]
    #: Each photo's seam boxes.
    seams: tuple[Detections, ...]
    standard: Standard
    models: dict[str, str]


@lru_cache(maxsize=1)
def _voters(settings: Voting) -> dict[str, ImageDetector]:
    models = {"photo": settings.photo_model or "photo", "contour": settings.contour_model}
    return {name: image_voter(model, settings) for name, model in models.items()}


class PhotoPipeline:
    def __init__(self, job: Job, settings: Voting) -> None:
        self._scale, self._standard = job.mm_per_px, Standard.of(job)
        self._settings = replace(settings, seen=settings.photo_seen, confident=settings.photo_confident)
        self._detectors = _voters(settings)
        self._findings: list[Finding] = []
        self._seams: list[Detections] = []

    def add(self, image: np.ndarray) -> list[Finding]:
        ballots = self.ballots(image)
        findings = self.findings(ballots)
        self._findings += findings
        seams = (each for each in ballots[0].sightings if each.label in SEAM_LABELS)
        self._seams.append(Detections.of((each.box, each.score, each.label) for each in seams))
        return findings

    def ballots(self, image: np.ndarray) -> list[Ballot]:
        picture, area = len(self._seams), np.array([0, 0, *image.shape[1::-1]], float)
        found = {name: self._seen(detector, image) for name, detector in self._detectors.items()}
        return [
            measure(
                Ballot(name, picture, area, tuple(Sighting(label, score, box) for box, score, label in each.rows())),
                image,
            )
            for name, each in found.items()
        ]

    def findings(self, ballots: list[Ballot]) -> list[Finding]:
        settings, space = self._settings, Space("px", slack=ballots[0].area.max() / 320, resolution=1.0)
        labels = {each.label for ballot in ballots for each in ballot.sightings} - set(SEAM_LABELS)
        findings = grade([self._scaled(each) for each in vote(ballots, labels, space, settings)], self._standard)
        unnamed = [
            self._scaled(each)
            for label, least in (("crack", settings.photo_crack), ("bad_weld", settings.confident))
            for each in vote(ballots, {label}, space, replace(settings, seen=least, confident=least))
        ]
        findings = with_unexplained(findings, unnamed, self._standard, space)
        return [replace(each, picture=ballots[0].picture) for each in findings]

    def _seen(self, detector: ImageDetector, image: np.ndarray) -> Detections:
        seen, crack = self._settings.seen, self._settings.photo_crack
        found = detector.as_kinds(detector.detect(image, min(seen, crack)))
        return found[(found.scores > seen) | (found.labels == "crack")]

    def finish(self) -> PhotosResult:
        verdict = verdict_of(self._findings, unseen=False, needs_person=True)
        models = {name: each.sha256 for name, each in self._detectors.items()}
        return PhotosResult(verdict, tuple(self._findings), tuple(self._seams), self._standard, models)

    def _scaled(self, finding: Finding) -> Finding:
        """With sizes in millimetres too, if the scale is known. Only a gauge confirms a shape flaw."""
        scale = self._scale
        sizes, doubts = (
            values | {name.replace("_px", "_mm"): value * scale for name, value in values.items() if scale}
            for values in (finding.sizes, finding.uncertainties)
        )
        return replace(
            finding, sizes=sizes, uncertainties=doubts, confirmed=finding.confirmed and finding.kind not in SHAPE_KINDS
        )
