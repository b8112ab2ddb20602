"""Inspecting inputs and saving their reports: what `weld inspect` does, for use from Python too."""

from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
from tqdm import tqdm

from weld_core.bag import Bag
from weld_core.images import read_image
from weld_core.inputs import Input
from weld_core.lap_topics import CALIBRATION_TOPIC, JOB_TOPIC, LapTopics
from weld_core.samples import Frame
from weld_core.settings import Job, Topics, Voting, json_object
from weld_core.video_lap import VideoLap
from weld_detectors.voters import Voter
from weld_fusion.judging import LapResult
from weld_fusion.lap import LapPipeline, load_voters
from weld_fusion.photos import PhotoPipeline
from weld_fusion.standard import Standard
from weld_imu_gps.place import Whereabouts
from weld_records.band import Band
from weld_records.folder import save_lap, save_pictures
from weld_records.record import Provenance, lap_record, photos_record


class Inspector:
    def __init__(self, job: Job, voting: Voting | None = None, topics: Topics | None = None) -> None:
        Standard.of(job)  # A bad limits file is refused before any work is done.
        self._job, self._voting, self._topics = job, voting or Voting(), topics or Topics()

    @cached_property
    def _voters(self) -> list[Voter]:
        return load_voters(self._voting)

    def inspect(self, source: Input, out: Path) -> Path:
        """Returns the inspection's folder."""
        return {"bag": self._bag, "videos": self._videos, "cloud": self._cloud, "images": self._photos}[source.kind](
            source, out
        )

    def _bag(self, source: Input, out: Path) -> Path:
        with closing(Bag(source.paths)) as bag:
            topics = LapTopics(bag, self._topics)
            job, calibration = self._job.over(topics.text(JOB_TOPIC)), json_object(topics.text(CALIBRATION_TOPIC))
            result = self._lap(source, topics, job)
        return self._save(source, out, result, job, calibration)

    def _videos(self, source: Input, out: Path) -> Path:
        result = self._lap(source, VideoLap(source.paths), self._job)
        return self._save(source, out, replace(result, where=Whereabouts(None, None, None)), self._job, {})

    def _cloud(self, source: Input, out: Path) -> Path:
        from weld_fusion.clouds import inspect_cloud

        return self._save(source, out, inspect_cloud(source.name, self._job, self._voting), self._job, {})

    def _lap(self, source: Input, lap: LapTopics | VideoLap, job: Job) -> LapResult:
        cv2.setNumThreads(1)  # The stages already keep the cores busy, and the images are small.
        pipeline = LapPipeline(job, self._voting, self._voters)
        with _progress(source, lap.frame_count, "frames") as bar:
            for sample in lap.samples():
                pipeline.add(sample)
                if isinstance(sample, Frame):
                    bar.update()
        return pipeline.finish()

    def _save(self, source: Input, out: Path, result: LapResult, job: Job, calibration: dict[str, Any]) -> Path:
        provenance = Provenance(source.label, source.sha256(), job, self._voting, calibration)
        return save_lap(out, lap_record(result, provenance), Band.of(result))

    def _photos(self, source: Input, out: Path) -> Path:
        pipeline = PhotoPipeline(self._job, self._voting)
        with _progress(source, len(source.paths), "photos") as bar:
            for path in source.paths:
                pipeline.add(read_image(path))
                bar.update()
        provenance = Provenance(source.label, source.sha256(), self._job, self._voting)
        record = photos_record(pipeline.finish(), source.paths, provenance)
        return save_pictures(out, record, map(read_image, source.paths))


def _progress(source: Input, total: int, unit: str) -> tqdm:
    return tqdm(desc=source.name.name, total=total, unit=f" {unit}", delay=1, leave=False, disable=None)
