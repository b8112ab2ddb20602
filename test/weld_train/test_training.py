import numpy as np
import pytest

from commands import json_lines, weld
from weld_core.detections import Detections
from weld_core.onnx_model import OnnxModel
from weld_core.yolo_labels import LabelledImage
from weld_train.scoring import average_precision

BOX, ELSEWHERE = (0.1, 0.1, 0.3, 0.3), (0.6, 0.6, 0.9, 0.9)


def test_a_class_is_scored_only_where_it_was_labelled():
    items = [LabelledImage(None, Detections.of([(BOX, 1, label)])) for label in ("crack", "spatter")]
    found = [
        Detections.of([(BOX, 0.5, "crack"), (ELSEWHERE, 0.9, "spatter")]),
        Detections.of([(BOX, 0.5, "spatter"), (ELSEWHERE, 0.9, "crack")]),
    ]
    assert average_precision(items, found) == pytest.approx({"crack": 0.5, "spatter": 1})


@pytest.mark.parametrize(("model", "least"), [("photo", 0.25), ("contour", 0.2)])
def test_the_shipped_detectors_find_flaws_in_real_photos(data, model, least):
    assert json_lines("eval", "photos", data / "weld-photos", "--model", model)[0]["map50"] > least


def test_one_command_trains_every_voter_and_resumes(tmp_path):
    pytest.importorskip("timm", reason="the train extra is not installed")
    assert weld("train", "voters", "surface", "--out", tmp_path, "--laps", 1)[0] == 0
    command = "train", "voters", "all", "--out", tmp_path, "--laps", 1, "--steps", 2, "--photos", tmp_path / "views"
    hashes = []
    for _ in range(2):
        assert weld(*command)[0] == 0
        hashes.append([OnnxModel(tmp_path / f"{name}.onnx").sha256 for name in ("photo", "contour")])
    assert hashes[0] == hashes[1]
    assert OnnxModel(tmp_path / "photo.onnx").run(np.zeros((1, 3, 64, 96), np.float32))[0].shape == (1, 10, 126)
    assert OnnxModel(tmp_path / "surface.onnx").names[0] == "sound"
