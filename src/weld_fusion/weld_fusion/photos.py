"""Inspecting photos: two voters, no depth, so never `accept`."""

from dataclasses import dataclass, replace

import numpy as np

from weld_core.detections import Detections
from weld_core.findings import Ballot, Finding, Sighting
from weld_core.kinds import SEAM_LABELS, SHAPE_KINDS
from weld_core.settings import Job, Voting
from weld_detectors.image_detector import SHIPPED, ImageDetector
from weld_detectors.voters import measure
from weld_fusion.grading import grade, verdict_of
from weld_fusion.judging import with_unexplained
from weld_fusion.standard import Standard
from weld_fusion.voting import Space, vote


@dataclass(frozen=True)
class PhotosResult:
    verdict: str
    findings: tuple[Finding, ...]
    #: Each photo's seam boxes.
    seams: tuple[Detections, ...]
    standard: Standard
    models: dict[str, str]


class PhotoPipeline:
    def __init__(self, job: Job, settings: Voting) -> None:
        self._scale, self._standard = job.mm_per_px, Standard.of(job)
        self._settings = replace(settings, seen=settings.photo_seen, confident=settings.photo_confident)
        self._detectors = {name: ImageDetector(name) for name in SHIPPED}
        self._findings: list[Finding] = []
        self._seams: list[Detections] = []

    def add(self, image: np.ndarray) -> list[Finding]:
        settings, picture = self._settings, len(self._seams)
        area = np.array([0, 0, *image.shape[1::-1]], float)
        found = {name: detector.detect(image, settings.seen) for name, detector in self._detectors.items()}
        ballots = [
            measure(
                Ballot(name, picture, area, tuple(Sighting(label, score, box) for box, score, label in each.rows())),
                image,
            )
            for name, each in found.items()
        ]
        space = Space("px", slack=max(image.shape) / 320, resolution=1.0)
        labels = {each.label for ballot in ballots for each in ballot.sightings} - set(SEAM_LABELS)
        findings = grade([self._scaled(each) for each in vote(ballots, labels, space, settings)], self._standard)
        unnamed = vote(ballots, {"bad_weld"}, space, replace(settings, seen=settings.confident))
        findings = with_unexplained(findings, unnamed, self._standard, space)
        findings = [replace(each, picture=picture) for each in findings]
        self._findings += findings
        self._seams.append(found["photo"][np.isin(found["photo"].labels, SEAM_LABELS)])
        return findings

    def finish(self) -> PhotosResult:
        verdict = verdict_of(self._findings, unseen=False, needs_person=True)
        models = {name: each.model.sha256 for name, each in self._detectors.items()}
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
