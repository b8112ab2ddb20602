"""Training the scene model: a small head that maps each class from the frozen backbone's features."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from weld_core.onnx_model import OnnxModel
from weld_detectors.scene_model import covers
from weld_train.augment import turn
from weld_train.backbone import CHANNELS, FEATURES, PATCH, SIDE
from weld_train.classes import Classes
from weld_train.export import halved, rounded, save_checked, traced
from weld_train.fitting import device, fit
from weld_train.network import conv
from weld_train.scene_features import SeenView

BATCH, WIDTH = 16, 64
#: What the names of the head's weights start with, inside a whole scene model.
HEAD = "head."


class SceneHead(nn.Module):
    """For each patch and class, the logit that it lies in such a box."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.narrow, self.near, self.far = conv(CHANNELS, WIDTH, 1), conv(WIDTH, WIDTH, 3), conv(WIDTH, WIDTH, 3)
        self.maps = nn.Conv2d(WIDTH, classes, 1)
        nn.init.constant_(self.maps.bias, -3.0)

    def forward(self, features: Tensor) -> Tensor:
        near = self.near(F.dropout2d(self.narrow(features), 0.15, self.training))
        far = F.interpolate(self.far(F.max_pool2d(near, 3)), scale_factor=3.0, mode="bilinear")
        return self.maps(near + far)


def fit_head(
    head: SceneHead, views: Sequence[SeenView], classes: Classes, steps: int, rate: float, checkpoint: Path
) -> SceneHead:
    def loss_at(model: SceneHead, step: int) -> Tensor:
        rng = np.random.default_rng(step)
        chosen = [views[index] for index in rng.integers(len(views), size=BATCH)]
        features, masks = (
            np.stack(each) for each in zip(*(_sample(view, classes.names, rng) for view in chosen), strict=True)
        )
        logits = model(torch.from_numpy(features).to(device()).float().permute(0, 3, 1, 2))
        true, odds = logits.new_tensor(masks), logits.sigmoid()
        known = logits.new_tensor(
            [[name in classes.taught and view.item.labelled_for(name) for name in classes.names] for view in chosen]
        )
        # Dice gives a thin crack as much say as a broad seam.
        dice = 1 - (2 * (odds * true).sum((2, 3)) + 1) / ((odds + true).sum((2, 3)) + 1)
        present = true.amax((2, 3)) > 0
        entropy = F.binary_cross_entropy_with_logits(logits, true, reduction="none").mean((2, 3))
        return 10 * (entropy * known).mean() + (dice * present).sum() / present.sum().clamp(min=1)

    return fit(head, loss_at, steps, rate, checkpoint)


def _sample(view: SeenView, names: list[str], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Turning the features is nearly turning the photo, and costs no pass through the backbone."""
    features, truth = turn(np.load(view.features), view.truth.scaled(1 / PATCH, 1 / PATCH), rng)
    masks = np.zeros((len(names), *features.shape[:2]), np.float32)
    for label, down, across in zip(truth.labels, *covers(truth.boxes, features.shape[:2]), strict=True):
        mask = masks[names.index(label)]
        np.maximum(mask, np.outer(down, across) / (down.max() * across.max() + 1e-9), out=mask)
    return features, masks


def save_scene(head: SceneHead, backbone: Path, path: Path, metadata: dict[str, str]) -> None:
    probe = np.random.default_rng(0).random((1, 3, SIDE, SIDE), np.float32)
    features = torch.from_numpy(OnnxModel(backbone).run(probe)[0])
    first, second = onnx.load(backbone), halved(traced(rounded(head), features, FEATURES, "maps"))
    second = onnx.compose.add_prefix(second, HEAD, rename_inputs=False, rename_outputs=False)
    graph = onnx.compose.merge_graphs(first.graph, second.graph, [(FEATURES, FEATURES)])
    whole = onnx.helper.make_model(graph, opset_imports=first.opset_import, ir_version=first.ir_version)
    with torch.no_grad():
        save_checked(whole, path, metadata, probe, head(features).numpy())
