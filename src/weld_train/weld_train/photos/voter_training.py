"""From a folder of labelled photos to a checked, calibrated ONNX file and its card."""

import hashlib
import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from weld_core.files import sha256_of
from weld_core.kinds import PHOTO_LABELS
from weld_core.settings import BoxLessons, SceneViews, Training
from weld_detectors.image_detector import ImageDetector
from weld_detectors.scores import kinds_of
from weld_io.labels.data_sets import read_data_set
from weld_io.labels.labelled import LabelledImage
from weld_io.labels.yolo import read_split
from weld_io.onnx_model import OnnxModel, planes
from weld_train.export import save_network, stored_weights
from weld_train.laps.rendered_views import render_views
from weld_train.photos.card import finish_model, opened
from weld_train.photos.classes import Classes
from weld_train.photos.detector_training import Lessons, fit_detector, with_mistakes_repeated
from weld_train.photos.network import Detector
from weld_train.photos.scoring import Scored, detect_all
from weld_train.photos.splitting import folds_by_scene, split_by_scene
from weld_train.photos.teaching import taught
from weld_train.quantising import quantise
from weld_train.scene.backbone import save_backbone
from weld_train.scene.scene_features import seen_views
from weld_train.scene.scene_network import OUTPUTS, SceneHead
from weld_train.scene.scene_training import HEAD, fit_head, save_scene
from weld_train.starting import photos_in, starting_model

#: Photos are scaled to this longer side for the small networks.
PHOTO_SIDE = 416
#: So many pairs of pictures set the ranges of a small network's INT8 layers.
_SAMPLES = 30
#: Learning rates from scratch, and from a trained model.
_RATES = {"photo": (1.5e-3, 8e-4), "contour": (1.5e-3, 8e-4), "scene": (3e-3, 1.5e-3)}


@dataclass(frozen=True)
class _Run:
    network: str
    settings: Training
    own: BoxLessons | SceneViews
    unlabelled: list[Path]
    classes: Classes
    #: The starting model and its classes' kinds.
    start: Path | None
    before: dict[str, str]
    #: The folder for checkpoints.
    work: Path

    def trained(self, photos: list[LabelledImage]) -> Path:
        """The ONNX file, before it is calibrated. Only the same data and settings resume its checkpoint."""
        content = sha256_of([*(item.path for item in photos), *self.unlabelled, *filter(None, [self.start])])
        labels = [item.truth.plain() for item in photos]
        recipe = repr((content, labels, self.classes.kinds, self.settings.steps, self.own))
        checkpoint = self.work / f"{self.network}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}.pt"
        torch.manual_seed(0)
        if isinstance(self.own, SceneViews):
            self._scene(photos, self.own, checkpoint)
        else:
            self._small(photos, self.own, checkpoint)
        return checkpoint.with_suffix(".onnx")

    @property
    def _rate(self) -> float:
        return _RATES[self.network][bool(self.start)]

    @property
    def _metadata(self) -> dict[str, str]:
        names = repr(dict(enumerate(self.classes.names)))
        return {"network": self.network, "names": names, "kinds": json.dumps(self.classes.kinds)}

    def _small(self, photos: list[LabelledImage], own: BoxLessons, checkpoint: Path) -> None:
        model = Detector(self.network, len(self.classes.names), pretrained=self.start is None)
        by_teacher, views = [], []
        if self.unlabelled:
            by_teacher = taught(ImageDetector(own.teacher), self.unlabelled, self.work / "taught")
        if own.laps:
            render_views(self.work / "views", own.laps)
            views = read_split(self.work / "views", "train")
        if self.start:
            outputs = [f"heads.{level}.1" for level in range(len(model.heads))]
            self.classes.inherit(model, stored_weights(self.start), self.before, outputs)
            views = with_mistakes_repeated(views, self.start)
        lessons = Lessons(photos, self.classes, own.batch, PHOTO_SIDE, views, by_teacher)
        model = fit_detector(model, lessons, self.settings.steps, self._rate, checkpoint)
        path = checkpoint.with_suffix(".onnx")
        save_network(model, path, self._metadata | {"layout": "weld", "photo_side": str(lessons.side_px)})
        pairs = (replace(lessons, batch=2).drawn(number)[0] for number in range(_SAMPLES))
        quantise(path, (planes(np.hstack(list(pair))) for pair in pairs))

    def _scene(self, photos: list[LabelledImage], own: SceneViews, checkpoint: Path) -> None:
        backbone = self.work / "backbone.onnx"
        if not backbone.exists():
            save_backbone(backbone, self.start)
        head = SceneHead(len(self.classes.names))
        if self.start:
            self.classes.inherit(head, stored_weights(self.start, HEAD), self.before, OUTPUTS)
        seen = seen_views(photos, own.views, backbone, self.work / "features")
        head = fit_head(head, seen, self.classes, self.settings.steps, self._rate, checkpoint)
        save_scene(head, backbone, checkpoint.with_suffix(".onnx"), self._metadata)


def train_network(network: str, data: Path, out: Path, settings: Training, own: BoxLessons | SceneViews) -> Path:
    """`network` is photo, scene or contour, and `own` holds the settings that only it has."""
    path = out / f"{network}.onnx"
    start = starting_model(settings.start, {"photo": "fast"}.get(network, network), path, made_by=[network])
    unlabelled = photos_in(own.unlabelled, "--unlabelled") if isinstance(own, BoxLessons) else []
    before = {label: label for label in PHOTO_LABELS}
    if start:
        model = OnnxModel(start)
        before = kinds_of(model, model.names.tolist())
    splits = split_by_scene(read_data_set(data, settings.match))
    for left_out, twin in splits.leaks:
        print(f"Left out of training: {left_out} shows the scene of {twin}", file=sys.stderr)
    folds = folds_by_scene(splits.train, settings.folds) if settings.folds else []
    labels = (label for item in splits.train for label in item.truth.labels.tolist())
    classes = Classes.of(labels, settings.kinds, before)
    print("Classes: " + ", ".join(f"{name} ({kind})" for name, kind in classes.kinds.items()), file=sys.stderr)
    run = _Run(network, settings, own, unlabelled, classes, start, before, out / "work")
    trained, beside = run.trained(splits.train), own.beside if isinstance(own, SceneViews) else None
    named = {name: Path(value).name if isinstance(value, str) else value for name, value in vars(own).items()}
    facts: dict[str, Any] = {
        "data": {"name": data.resolve().name, "licence": settings.data_licence, "match": settings.match}
        | {"train": len(splits.train), "val": len(splits.val), "left_out_as_near_duplicates": len(splits.leaks)},
        "training": {"from": start and start.name, "steps": settings.steps} | named,
    }
    if folds:
        found = [each for rest, held in folds for each in detect_all(opened(run.trained(rest), beside), held)]
        facts["cross_validation"] = Scored([item for _, held in folds for item in held], found).summary()
    finish_model(trained, path, splits.val, classes, facts, beside)
    return path
