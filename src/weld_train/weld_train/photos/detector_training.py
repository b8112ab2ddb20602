"""Training a box detector on real photos and rendered views together."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from weld_core.detections import shared_area
from weld_core.settings import Reading
from weld_detectors.image_model import ImageModel
from weld_io.images import read_image
from weld_io.labels.labelled import LabelledImage
from weld_io.onnx_model import OnnxModel
from weld_train.fitting import device, fit
from weld_train.photos.augment import Picture, band_view, mosaic, photo_view
from weld_train.photos.classes import Classes
from weld_train.photos.loss import detection_loss, forgetting_loss
from weld_train.photos.network import Detector
from weld_train.prefetching import by_number

#: The shares of a batch that are rendered views, and of the rest that a teacher labelled; and the share of mosaics.
_RENDERED, _TAUGHT, _MOSAICS = 1 / 6, 0.2, 0.2
#: What the simulator labels. It draws no seam boxes round sound welds, but a sound one is not bad.
_RENDERED_KINDS = ("bad_weld", "crack", "excess", "porosity", "spatter")
_CALLED, _PLAIN_PX = ("crack", "porosity", "bad_weld"), 12


@dataclass(frozen=True)
class Lessons:
    """What a detector learns from."""

    photos: Sequence[LabelledImage]
    classes: Classes
    #: How many pictures a batch holds, and their side.
    batch: int
    side_px: int
    #: Rendered views, and photos that a teacher labelled. Both are labelled by kind.
    views: Sequence[LabelledImage] = ()
    taught: Sequence[LabelledImage] = ()

    def drawn(self, number: int) -> list[np.ndarray]:
        """A batch's pictures, their true boxes, and for which classes each one's boxes say all."""
        rng = np.random.default_rng(number)
        rendered = round(_RENDERED * self.batch) if self.views else 0
        lessons = [self._rendered(rng) if index < rendered else self._real(rng) for index in range(self.batch)]
        truth = np.zeros((self.batch, max(1, *(len(boxes) for (_, boxes), _ in lessons)), 6), np.float32)
        for rows, ((_, boxes), _) in zip(truth, lessons, strict=True):
            labels = [self.classes.names.index(label) for label in boxes.labels]
            rows[: len(boxes)] = np.c_[boxes.boxes, labels, boxes.scores]
        return [np.stack([image for (image, _), _ in lessons]), truth, np.array([known for _, known in lessons])]

    def _rendered(self, rng: np.random.Generator) -> tuple[Picture, list[bool]]:
        by_kind = self.classes.by_kind()
        views = [self.views[index].renamed(by_kind) for index in rng.integers(len(self.views), size=2)]
        known = [by_kind[kind] == name and kind in _RENDERED_KINDS for name, kind in self.classes.kinds.items()]
        return band_view(views, self.side_px, rng), known

    def _real(self, rng: np.random.Generator) -> tuple[Picture, list[bool]]:
        count = 4 if rng.random() < _MOSAICS else 1
        if self.taught and rng.random() < _TAUGHT:
            by_kind = self.classes.by_kind()
            items = [self.taught[index].renamed(by_kind) for index in rng.integers(len(self.taught), size=count)]
            known = [by_kind[kind] == name and kind in self._taught_kinds for name, kind in self.classes.kinds.items()]
        else:
            items = [self.photos[index] for index in rng.choice(len(self.photos), count, p=self._odds)]
            known = np.all(list(map(self.classes.known, items)), axis=0).tolist()
        return mosaic(items, self.side_px, rng) if count > 1 else photo_view(items[0], self.side_px, rng), known

    @cached_property
    def _taught_kinds(self) -> set[str]:
        return {kind for item in self.taught for kind in item.kinds}

    @cached_property
    def _odds(self) -> np.ndarray:
        """A photo full of small flaws has more to teach than one picture of it shows."""
        weights = np.array([1 + 0.3 * np.sqrt((item.truth.sides.max(1) < 0.12).sum()) for item in self.photos])
        return weights / weights.sum()


def fit_detector(model: Detector, lessons: Lessons, steps: int, rate: float, checkpoint: Path) -> Detector:
    # The starting model stands in for the labels of the classes that these photos do not show.
    kept = [index for index, name in enumerate(lessons.classes.names) if name not in lessons.classes.taught]
    earlier = copy.deepcopy(model).to(device()).eval().requires_grad_(False)
    batch = by_number(lessons.drawn, steps)

    def loss_at(model: Detector, step: int) -> torch.Tensor:
        pictures, truth, known = batch(step)
        images = pictures.flip(3).permute(0, 3, 1, 2) / 255
        predicted = model.predict(images)
        loss = detection_loss(predicted, truth, known)
        return loss + forgetting_loss(predicted, earlier.predict(images), kept) if kept else loss

    return fit(model, loss_at, steps, rate, checkpoint)


def with_mistakes_repeated(views: list[LabelledImage], model: Path) -> list[LabelledImage]:
    """Half of the views become those in which the model calls a flaw where there is none, or misses a plain one."""
    detector = ImageModel(OnnxModel(model), Reading())

    def mistaken(item: LabelledImage) -> bool:
        image = read_image(item.path)
        found = detector.in_view(image, 0.25).renamed(detector.kinds)
        found, truth = found[np.isin(found.labels, _CALLED)], item.truth.scaled(*image.shape[1::-1])
        touching = shared_area(found.boxes, truth.boxes) > 0
        plain = np.isin(truth.labels, _CALLED) & (truth.sides.min(1) >= _PLAIN_PX)
        return not (touching.any(1).all() and np.all(touching[found.scores > 0.6][:, plain].any(0)))

    mistakes = list(filter(mistaken, tqdm(views, "Finding mistakes", mininterval=10)))
    return views + min(len(views) // max(len(mistakes), 1), 20) * mistakes
