"""`weld train` and `weld eval`."""

import argparse
import json

import numpy as np
from tqdm import tqdm

from weld_bringup.options import chosen
from weld_core.detections import Detections
from weld_core.errors import InputError
from weld_core.files import staged
from weld_core.images import read_image
from weld_core.kinds import VOTERS
from weld_core.settings import Training, Trial
from weld_core.yolo_labels import read_split
from weld_detectors.image_detector import ImageDetector


def train(arguments: argparse.Namespace) -> int:
    from weld_train.forest_training import train_forest
    from weld_train.rendered_views import render_views

    settings, out = chosen(Training, arguments), arguments.out
    voters = VOTERS if arguments.voter == "all" else (arguments.voter,)
    if voters != ("surface",):
        from weld_train.detector_training import read_photos, train_detector

        if arguments.photos is None:
            raise InputError("the image detectors need real photos: give a YOLO data set with --photos")
        photos = read_photos(arguments.photos)
    render_views(out / "views", settings.laps)
    for voter in voters:
        path = out / f"{voter}.onnx"
        if voter == "surface":
            train_forest(out / "views", path)
        else:
            train_detector(voter, photos, read_split(out / "views", "train"), settings.steps, path)
        print(path)
    return 0


def evaluate(arguments: argparse.Namespace) -> int:
    from weld_train.scoring import average_precision

    detector, items = ImageDetector(arguments.model), read_split(arguments.photos, arguments.split)
    found = []
    for item in tqdm(items, "Detecting", delay=1, disable=None):
        image = read_image(item.path)
        each = detector.detect(image, 0.001)
        found.append(Detections(each.boxes / np.tile(image.shape[1::-1], 2), each.scores, each.labels))
    by_class = {label: round(value, 4) for label, value in average_precision(items, found).items()}
    mean = round(float(np.mean(list(by_class.values()))), 4)
    plain = "\n".join(f"{label:<10} {value:.3f}" for label, value in (by_class | {"mAP@0.5": mean}).items())
    print(json.dumps({"map50": mean, "ap50": by_class, "images": len(items)}) if arguments.json else plain)
    return 0


def detection_curves(arguments: argparse.Namespace) -> int:
    from weld_train.pod import summary, summary_text
    from weld_train.trials import run_trials

    result = summary(run_trials(arguments.specimens, chosen(Trial, arguments), arguments.out))
    with staged(arguments.out / "pod.json") as partial:
        partial.write_text(json.dumps(result, indent=1))
    print(json.dumps(result) if arguments.json else summary_text(result))
    return 0
