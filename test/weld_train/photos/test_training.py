import json
import re

import cv2
import numpy as np
import pytest

from commands import json_lines, refusal, weld
from laps import seam_photo
from weld_core.detections import Detections
from weld_core.errors import InputError
from weld_io.clouds.writer import write_ply
from weld_io.labels.labelled import LabelledImage
from weld_io.onnx_model import OnnxModel
from weld_train.photos.splitting import split_by_scene

pytest.importorskip("timm", reason="the train extra is not installed")


def texture(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 60 + 40 * seed, (12, 12, 3), np.uint8), (128, 128))


@pytest.fixture(scope="module")
def own_photos(tmp_path_factory):
    """Three scenes with classes that the shipped models have not, or by another name."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "classes.txt").write_text("Pores\nworm\n")
    for seed in range(3):
        cv2.imwrite(str(folder / f"{seed}.png"), texture(seed))
        (folder / f"{seed}.txt").write_text("0 0.2 0.2 0.1 0.1\n1 0.6 0.6 0.5 0.3\n")
    return folder


@pytest.mark.parametrize(("network", "options"), [("contour", ("--laps", 0)), ("scene", ("--views", 1))])
def test_fine_tuning_takes_any_classes_and_resumes(own_photos, tmp_path, network, options):
    command = "train", network, own_photos, "--out", tmp_path, "--steps", 1, "--kinds", "worm=inclusion", *options
    cards = []
    for _ in range(1 + (network == "contour")):
        status, _, error = weld(*command)
        assert status == 0, error
        cards.append(json.loads((tmp_path / f"{network}.json").read_text()))
    assert cards[0]["sha256"] == cards[-1]["sha256"] == OnnxModel(tmp_path / f"{network}.onnx").sha256
    kept = "bad_weld", "crack", "excess", "good_weld", "spatter"
    assert cards[0]["classes"] == {"Pores": "porosity", "worm": "inclusion"} | {name: name for name in kept}
    assert (cards[0]["data"]["train"], cards[0]["data"]["val"]) == (2, 1)


def test_fine_tuning_starts_from_the_shipped_weights():
    import torch

    from weld_core.kinds import PHOTO_LABELS
    from weld_detectors.shipped import model_files
    from weld_train.export import stored_weights
    from weld_train.photos.classes import Classes
    from weld_train.photos.network import Detector

    before, (path,) = {name: name for name in PHOTO_LABELS}, model_files("contour")
    classes = Classes.of(["Pores"], "", before)
    model = Detector("contour", 6, pretrained=False).eval()
    classes.inherit(model, stored_weights(path), before, [f"heads.{level}.1" for level in range(3)])
    image = torch.rand(1, 3, 64, 64)
    rows = [0, 1, 2, 3, *(4 + PHOTO_LABELS.index(kind) for kind in classes.kinds.values())]
    assert model(image).detach().numpy() == pytest.approx(
        OnnxModel(path).run(image.numpy())[0][:, rows], rel=1e-3, abs=1e-3
    )


def test_an_int8_network_keeps_the_weights_that_it_was_made_from(tmp_path):
    import torch

    from weld_detectors.shipped import model_files
    from weld_train.dense.network import DenseNetwork
    from weld_train.export import save_network, stored_weights
    from weld_train.quantising import quantise

    model, path = DenseNetwork(contours=False).eval(), tmp_path / "dense.onnx"
    model.load_state_dict(stored_weights(*model_files("dense")), strict=False)
    steel = np.random.default_rng(0).normal(0.5, 0.03, (1, 4, 96, 96)).astype(np.float32)
    steel[:, :3, 10:80, 40:42], steel[:, 3] = 0.1, 0
    save_network(model, path, {}, channels=4)
    quantise(path, [steel])
    stored = stored_weights(path)
    assert all(torch.equal(stored[name], weights) for name, weights in model.named_parameters())
    exact, rounded = model(torch.tensor(steel)).detach().numpy(), OnnxModel(path).run(steel)[0]
    assert 0 < np.abs(rounded - exact).mean() < 0.05 * exact.std()


def test_a_teacher_labels_further_photos_and_scenes_are_cross_validated(own_photos, tmp_path):
    (tmp_path / "more").mkdir()
    cv2.imwrite(str(tmp_path / "more/0.png"), cv2.circle(seam_photo(0), (200, 200), 9, (15, 15, 15), cv2.FILLED))
    command = "train", "photo", own_photos, "--out", tmp_path, "--steps", 1, "--batch", 2, "--laps", 0
    status, _, error = weld(*command, "--unlabelled", tmp_path / "more", "--teacher", "dense", "--folds", 2)
    assert status == 0, error
    (labels,) = tmp_path.glob("work/taught/*/*.json")
    assert json.loads(labels.read_text())[0][2] == "porosity"
    assert json.loads((tmp_path / "photo.json").read_text())["cross_validation"]["images"] == 2
    assert "the number of scenes, which is 2" in refusal(*command, "--folds", 3)
    assert "not a folder of photos" in refusal(*command, "--unlabelled", tmp_path / "none")


def test_what_cannot_be_trained_says_why(own_photos, tmp_path):
    command = "train", "photo", own_photos, "--out", tmp_path
    assert "not a model that `weld train photo` made" in refusal(*command, "--from", "contour")
    assert "the kinds are crack" in refusal(*command, "--kinds", "worm=hole")
    assert "at least two scenes" in refusal(*command, "--match", "0")


def test_no_scene_is_in_two_splits(tmp_path):
    def photo(name, image):
        cv2.imwrite(str(tmp_path / f"{name}.jpg"), image)
        return LabelledImage(tmp_path / f"{name}.jpg", Detections.of([]))

    firsts = [photo(f"a{seed}", texture(seed)) for seed in range(5)]
    copies = [photo(f"b{seed}", np.rot90(texture(seed)) // 2) for seed in range(5)]
    splits = split_by_scene({"": firsts + copies})
    assert (len(splits.train), len({item.path.stem[1] for item in splits.val}), len(splits.val)) == (8, 1, 2)
    splits = split_by_scene({"train": firsts, "val": copies[3:4]})
    assert (len(splits.train), splits.leaks) == (4, [(firsts[3].path, copies[3].path)])
    with pytest.raises(InputError, match="two scenes"):
        split_by_scene({"": [firsts[0], copies[0]]})


def test_the_forest_learns_from_a_labelled_cloud(tmp_path):
    s, y = np.meshgrid(np.arange(0, 60, 0.25), np.arange(-25, 25, 0.25))
    pit = np.hypot(s - 30, y - 1) < 2
    height = 2 * (1 - (y / 7) ** 2).clip(0) - pit + np.random.default_rng(0).normal(0, 0.01, s.shape)
    grey = np.repeat(np.where(pit, 30, 140)[..., None], 3, 2)
    write_ply(tmp_path / "plate.ply", np.dstack([s, y, height]) / 1000, grey, label=pit * 4)
    status, _, error = weld("train", "surface", tmp_path / "plate.ply", "--laps", 1, "--out", tmp_path)
    assert status == 0, error
    assert "inclusion" in json.loads((tmp_path / "surface.json").read_text())["classes"]


def test_keyframes_are_named_by_camera_angle_and_place(flawed_bag, tmp_path):
    assert weld("keyframes", flawed_bag, "--out", tmp_path)[0] == 0
    names = [
        re.fullmatch(r"([a-z]+)_([\d.]+)deg_52\.0\d+N_[45]\.\d+E_\d+_\d+\.png", each.name)
        for each in tmp_path.iterdir()
    ]
    angles = {side: sorted(float(name[2]) for name in names if name[1] == side) for side in ("left", "right", "band")}
    assert angles["left"] == angles["right"] == angles["band"]
    assert np.diff(angles["band"]).max() < 25
    at_pore = min(tmp_path.glob("band_*"), key=lambda path: abs(float(path.name[5:10]) - 200))
    assert "porosity" in [each["label"] for each in json_lines("detect", at_pore, "--model", "fast")[0]["detections"]]
