"""What a dense network learns from in one step, and its loss."""

from functools import lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from weld_detectors.dense_model import network_input
from weld_train.dense.crops import Crop, batch_at
from weld_train.dense.grounds import Grounds
from weld_train.dense.network import DenseNetwork
from weld_train.fitting import fit
from weld_train.prefetching import by_number

#: The weight of each of DENSE_LABELS in the loss.
_WEIGHTS = (1.0, 0.45, 0.06, 0.1, 0.1)
#: How many cells a flaw of each covers, if its cells are to count once.
_USUAL_CELLS = (70, 20, 20, 80, 100)
#: A lap is a hundred crops and must have no false call, so each crop's worst sound cells count extra.
_WORST_CELLS, _WORST_WEIGHT = 6, 0.35
#: Added to a batch's count of flawed cells, which may be none.
_FEW_CELLS = 60
#: Drawing a batch can take longer than learning from it, so each is used with all these flips, so many batches apart.
_FLIPS, _ECHO_DELAY = ((), (2, 3), (2,), (3,)), 6


def _targets(crop: Crop) -> tuple[np.ndarray, np.ndarray]:
    """At the network's stride: the flawed cells, and how much each cell counts.

    A flaw's rim is neither sound nor flawed. A small flaw matters as much as a large one, so its cells count more.
    """
    flawed, unknown = (
        each[:, ::2, ::2] | each[:, 1::2, ::2] | each[:, ::2, 1::2] | each[:, 1::2, 1::2]
        for each in (crop.flawed, crop.unknown)
    )
    rims = np.array([cv2.dilate(each.view(np.uint8), np.ones((3, 3), np.uint8)) > 0 for each in flawed | unknown])
    counted = (flawed | ~rims).astype(np.float32)
    for label in np.flatnonzero(flawed.any((1, 2))):
        flaws = cv2.connectedComponents(flawed[label].view(np.uint8))[1][flawed[label]]
        counted[label][flawed[label]] = ((_USUAL_CELLS[label] / np.bincount(flaws)[flaws]) ** 0.7).clip(max=1.5)
    return flawed, counted


def dense_loss(logits: Tensor, flawed: Tensor, counted: Tensor) -> Tensor:
    """Cross-entropy and Dice's overlap, and the worst of the sound cells."""
    errors = F.binary_cross_entropy_with_logits(logits, flawed, reduction="none") * counted
    marked, each_label = logits.sigmoid() * counted, (0, 2, 3)
    cells = (flawed * counted).sum(each_label) + _FEW_CELLS
    overlap = (2 * (marked * flawed).sum(each_label) + _FEW_CELLS) / (marked.sum(each_label) + cells)
    worst = (errors * (1 - flawed)).flatten(2).topk(_WORST_CELLS).values.mean((0, 2))
    losses = errors.sum(each_label) / cells + 1 - overlap + _WORST_WEIGHT * worst
    return torch.stack([weight * loss for weight, loss in zip(_WEIGHTS, losses, strict=True)]).sum()


def _drawn(grounds: Grounds, seed: int, size: int, number: int) -> list[np.ndarray]:
    crops = batch_at(grounds, number, seed, size)
    layers = np.concatenate([network_input(each.colour, each.relief) for each in crops])
    flawed, counted = zip(*map(_targets, crops), strict=True)
    return [layers, np.array(flawed), np.array(counted)]


def fit_dense(
    model: DenseNetwork, grounds: Grounds, steps: int, size: int, rate: float, checkpoint: Path
) -> DenseNetwork:
    """`size` is the batch's. The checkpoint's name chooses the crops, so that each stage of training sees new ones."""
    seed = int.from_bytes(checkpoint.stem.encode())
    in_use = _ECHO_DELAY * len(_FLIPS)
    batch = lru_cache(2 * in_use)(by_number(partial(_drawn, grounds, seed, size), steps + in_use))

    def loss_at(model: DenseNetwork, step: int) -> Tensor:
        oldest, echo = divmod(step, len(_FLIPS))
        ready = [batch(number) for number in range(oldest, oldest + in_use)]
        layers, flawed, counted = (each.flip(_FLIPS[echo]) for each in ready[echo * _ECHO_DELAY])
        return dense_loss(model(layers), flawed.float(), counted)

    return fit(model, loss_at, steps, rate, checkpoint, muon=True)
