"""A trained detector's last steps: calibrating its scores, and writing down what it is."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from scipy.optimize import minimize
from scipy.special import log_expit
from tqdm import tqdm

from weld_core.detections import iou
from weld_core.files import sha256_of, staged
from weld_detectors.image_detector import ImageDetector
from weld_detectors.scene_model import USUAL_WEIGHTS
from weld_detectors.scores import logit
from weld_io.images import read_image
from weld_io.labels.labelled import LabelledImage
from weld_train.photos.classes import Classes
from weld_train.photos.scoring import Calls, Scored, detect_all

#: Fainter calls than this would outnumber those that matter.
_LEAST_SCORE = 0.02


def _logistic(evidence: np.ndarray, right: np.ndarray, usual: Sequence[float], least_slope: float) -> list[float]:
    """Weights that foretell which rows are right. With few rows, they stay near the `usual`. The last is the offset."""
    signs, stiffness = np.where(right, 1, -1), np.array([2.0] * (len(usual) - 1) + [0.2])

    def cost(weights: np.ndarray) -> float:
        return float(-log_expit(signs * (evidence @ weights)).sum() + stiffness @ (weights - usual) ** 2)

    return minimize(cost, usual, bounds=[(least_slope, 3)] * (len(usual) - 1) + [(-9, 9)]).x.round(3).tolist()


def calibration_of(calls: Calls) -> list[float]:
    """Platt's slope and offset."""
    kept = calls.scores > _LEAST_SCORE
    return _logistic(np.c_[logit(calls.scores[kept]), np.ones(kept.sum())], calls.right[kept], (1.0, 0.0), 0.5)


def _scene_weights(detector: ImageDetector, val: Sequence[LabelledImage], labels: set[str]) -> dict[str, list[float]]:
    assert detector.scene
    rows: dict[str, list[np.ndarray]] = {label: [] for label in sorted(labels)}
    for item in tqdm(val, "Weighing", delay=1, disable=None):
        image = read_image(item.path)
        found, evidence = detector.scene.evidence(image, detector.offers(image))
        truth = item.truth.scaled(*image.shape[1::-1])
        right = ((iou(found, truth) >= 0.5) & (found.labels[:, None] == truth.labels)).any(1)
        for label in filter(item.labelled_for, rows):
            rows[label].append(np.c_[evidence, right][found.labels == label])
    tables = {label: np.vstack(each) for label, each in rows.items()}
    return {label: _logistic(table[:, :-1], table[:, -1] > 0, USUAL_WEIGHTS, 0) for label, table in tables.items()}


def opened(model: Path, beside: str | None, threads: int | None = None) -> ImageDetector:
    """A scene model works only with a small network `beside` it."""
    return ImageDetector(f"{model},{beside}" if beside else str(model), threads=threads)


def finish_model(
    trained: Path, path: Path, val: Sequence[LabelledImage], classes: Classes, facts: dict[str, Any], beside: str | None
) -> None:
    """Write the calibrated model to `path`, and its card. A scene model is scored with the network `beside` it."""
    model = onnx.load(trained)
    labels = classes.taught & {label for item in val for label in item.truth.labels.tolist()}

    def note(key: str, value: object, file: Path) -> None:
        model.metadata_props.add(key=key, value=json.dumps(value))
        with staged(file) as partial:
            onnx.save(model, partial)

    if beside:
        note("weights", _scene_weights(opened(trained, beside), val, set(labels)), trained)
    scored = Scored(val, detect_all(opened(trained, beside), val))
    calibration = {label: calibration_of(scored.calls[label]) for label in sorted(labels)}
    note("calibration", calibration, path)
    detector, image = opened(path, beside, threads=1), read_image(val[0].path)
    times = []
    for _ in range(3):
        began = time.process_time()
        detector.detect(image, 0.25)
        times.append(time.process_time() - began)
    scores = {
        "val": scored.summary(),
        "calibration": calibration,
        "ms_per_photo_on_one_thread": round(1000 * min(times)),
    }
    write_card(path, {"classes": classes.kinds} | facts | scores)


def write_card(model: Path, facts: dict[str, Any]) -> None:
    with staged(model.with_suffix(".json")) as partial:
        card = {"sha256": sha256_of([model]), "licence": "Apache-2.0, within what its data's licence allows"} | facts
        partial.write_text(json.dumps(card, indent=1) + "\n")
