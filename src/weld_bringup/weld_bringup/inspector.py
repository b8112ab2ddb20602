"""Inspecting inputs and saving their reports: what `weld inspect` does, for use from Python too."""

from contextlib import closing
from functools import cached_property
from pathlib import Path

import cv2
from tqdm import tqdm

from weld_core.bag import Bag
from weld_core.images import read_image
from weld_core.inputs import Input
from weld_core.lap_topics import LapTopics
from weld_core.samples import Frame
from weld_core.settings import Job, Topics, Voting
from weld_detectors.voters import Voter
from weld_fusion.lap import LapPipeline, load_voters
from weld_fusion.photos import PhotoPipeline
from weld_fusion.standard import Standard
from weld_records.band import Band
from weld_records.folder import save_lap, save_photos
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
        return self._lap(source, out) if source.is_bag else self._photos(source, out)

    def _provenance(self, source: Input, models: dict[str, str]) -> Provenance:
        name = "/".join(source.name.resolve().parts[-2:])
        return Provenance(name, source.sha256(), self._job, self._voting, models)

    def _lap(self, source: Input, out: Path) -> Path:
        cv2.setNumThreads(1)  # The stages already keep the cores busy, and the images are small.
        with closing(Bag(source.paths)) as bag:
            topics = LapTopics(bag, self._topics)
            pipeline = LapPipeline(self._job, self._voting, self._voters)
            with _progress(source, topics.frame_count, "frames") as bar:
                for sample in topics.samples():
                    pipeline.add(sample)
                    if isinstance(sample, Frame):
                        bar.update()
        result, where = pipeline.finish()
        provenance = self._provenance(source, {voter.name: voter.sha256 for voter in self._voters})
        return save_lap(out, lap_record(result, where, provenance), Band.of(result))

    def _photos(self, source: Input, out: Path) -> Path:
        pipeline = PhotoPipeline(self._job, self._voting)
        with _progress(source, len(source.paths), "photos") as bar:
            for path in source.paths:
                pipeline.add(read_image(path))
                bar.update()
        provenance = self._provenance(source, {name: each.model.sha256 for name, each in pipeline.detectors.items()})
        return save_photos(out, photos_record(pipeline.finish(), source.paths, provenance), source.paths)


def _progress(source: Input, total: int, unit: str) -> tqdm:
    return tqdm(desc=source.name.name, total=total, unit=f" {unit}", delay=1, leave=False, disable=None)
