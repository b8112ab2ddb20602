"""One resumable stage of training an image detector."""

import copy
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from weld_core.yolo_labels import LabelledImage
from weld_train.augment import photo_crop, view_crop
from weld_train.loss import detection_loss
from weld_train.network import Detector

BATCH = 12
SAVE_EVERY = 100


def fit(
    model: Detector,
    photos: Sequence[LabelledImage],
    views: Sequence[LabelledImage],
    steps: int,
    rate: float,
    checkpoint: Path,
    rendered: int = 0,
) -> Detector:
    """Train on photos and, for `rendered` crops of each batch, on views. Returns the averaged weights."""
    model = model.to(memory_format=torch.channels_last).train()
    average = copy.deepcopy(model).eval()
    optimiser = torch.optim.AdamW(
        [
            {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": 0.05},
            {"params": [p for p in model.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ],
        fused=True,
    )
    parts = {"model": model, "average": average, "optimiser": optimiser}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    bar = tqdm(range(done, steps), checkpoint.stem, total=steps, initial=done, mininterval=10)
    for step in bar:
        rng = np.random.default_rng([step, rendered])
        crops = [photo_crop(photos[i], rng) for i in rng.integers(len(photos), size=BATCH - rendered)]
        crops += [view_crop([views[i] for i in rng.integers(len(views), size=2)], rng) for _ in range(rendered)]
        images = torch.from_numpy(np.stack([crop[0][..., ::-1] for crop in crops])).permute(0, 3, 1, 2) / 255
        truths = [torch.from_numpy(crop[1]).float() for crop in crops]
        known = torch.from_numpy(np.stack([crop[2] for crop in crops]))
        boxes, logits, grid = model.predict(images)
        loss = detection_loss(boxes, logits, grid, truths, known)
        for group in optimiser.param_groups:
            group["lr"] = rate * min(1, (step + 1) / 60) * (0.51 + 0.49 * math.cos(math.pi * step / steps))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 10.0)
        optimiser.step()
        for mean, value in zip(average.state_dict().values(), model.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(value, max(0.008, 5 / (step + 5)))
        bar.set_postfix(loss=f"{loss.item():.2f}", refresh=False)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save({"step": step + 1} | {name: part.state_dict() for name, part in parts.items()}, partial)
            partial.replace(checkpoint)
    return average
