"""Inspecting one input, wherever the work is done."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import cv2
from tqdm import tqdm

from weld_core.errors import InputError
from weld_core.files import sha256_of
from weld_core.radiograph_settings import Radiography
from weld_core.samples import Frame
from weld_core.settings import Job, Topics, Voting, json_object
from weld_io.images import read_photos
from weld_io.inputs import Input, is_dicom
from weld_records.lists.welds import WeldList
from weld_records.pages.report import with_page
from weld_records.results.band import Band
from weld_records.results.draft import Draft, lap_draft, pictures_draft
from weld_records.results.record import Provenance, lap_record, photos_record

if TYPE_CHECKING:
    from weld_detectors.voters import Voter
    from weld_fusion.judging import LapResult
    from weld_io.laps.lap_topics import LapTopics
    from weld_io.laps.video_lap import VideoLap


@dataclass(frozen=True, eq=False)
class Inspector:
    """Each kind of input imports what it needs, so that a photo does not wait for the lap pipeline."""

    job: Job
    voting: Voting = field(default_factory=Voting)
    topics: Topics = field(default_factory=Topics)
    radiography: Radiography = field(default_factory=Radiography)
    welds: WeldList = field(default_factory=WeldList)
    #: Whether a bar shows the progress through each input.
    progress: bool = False

    def inspect(self, source: Input, live: "LapResult | None" = None) -> Draft:
        """It writes nothing: `Register.file` saves the result. A bag may have been judged `live` already."""
        by_kind = {"bag": self._bag, "videos": self._videos, "cloud": self._cloud, "images": self._images}
        draft = self._bag(source, live) if live else by_kind[source.kind](source)
        return with_page(draft, self.welds.entry(draft.record["line"], draft.record["weld"]))

    def _bag(self, source: Input, live: "LapResult | None" = None) -> Draft:
        from weld_io.bags.reader import Bag
        from weld_io.laps.lap_topics import CALIBRATION_TOPIC, CONTINUES_TOPIC, JOB_TOPIC, LapTopics

        with closing(Bag(source.paths)) as bag:
            topics = LapTopics(bag, self.topics)
            job = self.welds.complete(self.job.over(topics.text(JOB_TOPIC)), source.name, source.sha256)
            calibration = json_object(topics.text(CALIBRATION_TOPIC))
            continues = json_object(topics.text(CONTINUES_TOPIC)).get("sha256")
            if continues and continues != sha256_of(bag.files[:1]):
                raise InputError("it holds a drive that was to finish a lap, but not that lap")
            result = live or self._lap(source, topics, job)
        draft = self._draft(source, result, job, calibration)
        if continues:
            draft.record["input"]["continues"] = continues
        return draft

    def _videos(self, source: Input) -> Draft:
        from weld_imu_gps.place import Whereabouts
        from weld_io.laps.video_lap import VideoLap

        job = self.welds.complete(self.job, source.name, source.sha256)
        result = self._lap(source, VideoLap(source.paths), job)
        return self._draft(source, replace(result, where=Whereabouts(None, None, None)), job, {})

    def _cloud(self, source: Input) -> Draft:
        from weld_io.clouds.reader import checked_header

        checked_header(source.name)  # So that a file past the limit is refused before any slow step.
        from weld_fusion.clouds import inspect_cloud
        from weld_records.results.scan_record import scan_draft

        job = self.welds.complete(self.job, source.name, source.sha256)
        provenance = Provenance(source.label, source.sha256(), job, self.voting)
        return scan_draft(inspect_cloud(source.name, job, self.voting), provenance)

    def _lap(self, source: Input, lap: "LapTopics | VideoLap", job: Job) -> "LapResult":
        from weld_fusion.lap import LapPipeline

        cv2.setNumThreads(1)  # The stages already keep the cores busy, and the images are small.
        pipeline = LapPipeline(job, self.voting, _voters(self))
        with self._bar(source, lap.frame_count, "frames") as bar:
            for sample in lap.samples():
                pipeline.add(sample)
                if isinstance(sample, Frame):
                    bar.update()
        return pipeline.finish()

    def _draft(self, source: Input, result: "LapResult", job: Job, calibration: dict[str, Any]) -> Draft:
        provenance = Provenance(source.label, source.sha256(), job, self.voting, calibration)
        return lap_draft(lap_record(result, provenance), Band.of(result))

    def _images(self, source: Input) -> Draft:
        job = self.welds.complete(self.job, source.name, source.sha256)
        if job.images_as != "photos" or is_dicom(source.paths[0]):
            from weld_bringup.batches import radiographs

            return radiographs.inspect(source, job, self.radiography)
        from weld_fusion.photos import PhotoPipeline

        pipeline = PhotoPipeline(job, self.voting)
        photos = []
        with self._bar(source, len(source.paths), "photos") as bar:
            for path in source.paths:
                for name, image in read_photos(path):
                    pipeline.add(image)
                    photos.append(path.with_name(name))
                bar.update()
        provenance = Provenance(source.label, source.sha256(), job, self.voting)
        record = photos_record(pipeline.finish(), tuple(photos), provenance)
        return pictures_draft(record, (image for path in source.paths for _, image in read_photos(path)))

    def _bar(self, source: Input, total: int, unit: str) -> tqdm:
        hidden = None if self.progress else True
        return tqdm(desc=source.name.name, total=total, unit=f" {unit}", delay=1, leave=False, disable=hidden)


@lru_cache(maxsize=1)
def _voters(inspector: Inspector) -> "list[Voter]":
    """Kept apart from the inspector, which travels between processes."""
    from weld_fusion.lap import load_voters

    return load_voters(inspector.voting)
