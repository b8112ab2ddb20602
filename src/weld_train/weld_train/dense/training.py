"""From rendered steel and a folder of labelled photos to a dense model's ONNX file and its card."""

import hashlib
from pathlib import Path

import numpy as np
import torch

from weld_core.files import sha256_of
from weld_core.kinds import DENSE_LABELS
from weld_core.settings import DenseTraining, Voting
from weld_detectors.dense_model import STRIDE, DenseModel, network_input
from weld_io.onnx_model import OnnxModel
from weld_train.dense.crops import batch_at, crop_of
from weld_train.dense.grounds import Grounds, Photos
from weld_train.dense.learning import fit_dense
from weld_train.dense.network import DenseNetwork
from weld_train.dense.swatches import rendered_swatches
from weld_train.export import save_network, stored_weights
from weld_train.operating_points import calibrations
from weld_train.photos.card import write_card
from weld_train.quantising import quantise
from weld_train.starting import starting_model

NETWORKS = ("dense", "dense-contour")
#: Learning rates from scratch, and from a trained model.
_RATES = 3e-3, 1e-3
#: One swatch in so many is held out, and scored in this many crops.
_HELD_OUT, _CROPS_EACH = 20, 8
#: So many batches of crops set the ranges of its INT8 layers.
_SAMPLES = 30


def train_dense(network: str, data: Path, out: Path, settings: DenseTraining) -> Path:
    """Only the same data and settings resume a checkpoint."""
    path = out / f"{network}.onnx"
    start = starting_model(settings.start, network, path, made_by=NETWORKS)
    photos = Photos.read(data, settings.match, settings.sound)
    swatches = rendered_swatches(out / "work" / "swatches", settings.swatches)
    held_out = swatches[1::_HELD_OUT]
    content = sha256_of([*(each.path for each in photos.labelled), *photos.sound, *filter(None, [start])])
    schedule = {"steps": settings.steps, "batch": settings.batch, "swatches": settings.swatches}
    recipe = repr((content, [each.truth.plain() for each in photos.labelled], schedule))
    checkpoint = out / "work" / f"{network}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}.pt"

    torch.manual_seed(0)
    model = DenseNetwork(contours=network == "dense-contour")
    whole = start is not None and _inherit(model, start)
    grounds = Grounds.of([each for each in swatches if each not in held_out], photos)
    model = fit_dense(model, grounds, settings.steps, settings.batch, _RATES[whole], checkpoint)
    save_dense(model, network, path, grounds)

    used = {"name": data.resolve().name, "licence": settings.data_licence, "match": settings.match}
    counts = {"train": len(photos.labelled), "sound_photos": len(photos.sound)}
    training = {"from": start and start.name} | schedule
    scores = _scores(DenseModel(OnnxModel(path)), Grounds.of(held_out, Photos([], [])))
    write_card(path, {"classes": list(DENSE_LABELS), "data": used | counts, "training": training, "val": scores})
    return path


def save_dense(model: DenseNetwork, network: str, path: Path, grounds: Grounds) -> None:
    metadata = {"network": network, "layout": "dense", "names": repr(dict(enumerate(DENSE_LABELS)))}
    save_network(model, path, metadata | calibrations(network), channels=4)
    batches = (batch_at(grounds, number, seed=0, size=8) for number in range(_SAMPLES))
    mosaics = (np.concatenate([network_input(each.colour, each.relief) for each in crops], 3) for crops in batches)
    quantise(path, mosaics)


def _inherit(model: DenseNetwork, start: Path) -> bool:
    """Whether every layer fitted. The two dense networks differ in their first, so each can start from the other."""
    own, stored = model.state_dict(), stored_weights(start)
    fitting = {name: weights for name, weights in stored.items() if name in own and own[name].shape == weights.shape}
    model.load_state_dict(fitting, strict=False)
    return all(name in fitting for name, _ in model.named_parameters())


def _scores(model: DenseModel, grounds: Grounds) -> dict[str, dict[str, int]]:
    """On crops of held-out rendered swatches: those that hold each label and get a call of it, and false calls."""
    rng = np.random.default_rng(0)
    table = {label: dict.fromkeys(("rendered_crops", "found", "false_calls"), 0) for label in DENSE_LABELS}
    for crop in (crop_of(ground, rng) for ground in grounds.rendered for _ in range(_CROPS_EACH)):
        calls = model.on_steel(crop.colour, crop.relief).calls(Voting().seen)
        for label, flawed, unknown in zip(DENSE_LABELS, crop.flawed, crop.unknown, strict=True):
            boxes = (calls.boxes[calls.labels == label] + np.array([-1, -1, 1, 1]) * STRIDE).clip(0).astype(int)
            windows = [np.s_[y0:y1, x0:x1] for x0, y0, x1, y1 in boxes]
            table[label]["rendered_crops"] += bool(flawed.any())
            table[label]["found"] += any(flawed[each].any() for each in windows)
            table[label]["false_calls"] += sum(not (flawed | unknown)[each].any() for each in windows)
    return table
