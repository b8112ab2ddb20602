"""Training the network that outlines a flaw in a box. It learns from rendered patches alone."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import trange

from weld_core.files import sha256_of
from weld_detectors.sizing import grow_region
from weld_radiography.outlines import SIDE, Crop, Outliner
from weld_sim.film_patches import render_patch
from weld_train.export import save_network
from weld_train.films.film_network import conv
from weld_train.films.film_scoring import length_errors, median_errors
from weld_train.fitting import device, fit

WIDTHS = (8, 24, 40, 56)
BATCH = 32
#: Each patch is shown about so many times, mirrored and turned.
_SHOWINGS = 5
#: This share of the patches is shown as a negative, in which the network must find no dark flaw.
_NEGATIVES = 0.12
#: The card's figures come from so many patches, whose seeds training never draws.
_SCORED, _SCORING_SEED = 400, 1


class OutlineNetwork(nn.Module):
    """A U-Net that gives each cell's log odds."""

    def __init__(self) -> None:
        super().__init__()
        halving = (nn.Sequential(conv(inputs, width, 4, 2), conv(width, width)) for inputs, width in pairwise(WIDTHS))
        self.down = nn.ModuleList([conv(3, WIDTHS[0]), *halving, conv(WIDTHS[-1], WIDTHS[-1])])
        self.narrow = nn.ModuleList(conv(wide, width, 1) for width, wide in pairwise(WIDTHS))
        self.up = nn.ModuleList(conv(width, width) for width in WIDTHS[:-1])
        self.head = nn.Conv2d(WIDTHS[0], 1, 1)

    def forward(self, cells: Tensor) -> Tensor:
        levels = []
        for stage in self.down:
            cells = stage(cells)
            levels.append(cells)
        for level in reversed(range(len(self.up))):
            cells = self.up[level](levels[level] + F.interpolate(self.narrow[level](cells), scale_factor=2.0))
        return self.head(cells)


def _example(number: int) -> np.ndarray:
    """The network's channels, and then the share of each cell that is flaw."""
    rng = np.random.default_rng([0, number])
    patch = render_patch(rng)
    sign = -1 if rng.random() < _NEGATIVES else 1
    crop, image = Crop.round(patch.box), sign * patch.image
    channels = crop.channels(image, grow_region(image, patch.box, shadow=True))
    return np.r_[channels, crop.cells(patch.mask)[None] * (sign > 0)].astype(np.float16)


def _loss(log_odds: Tensor, truth: Tensor) -> Tensor:
    """Cross entropy, and Dice's overlap, which makes a small or thin flaw count as much as a large one."""
    odds = log_odds.sigmoid()
    shared, both = (odds * truth).sum((1, 2, 3)), (odds + truth).sum((1, 2, 3))
    return 3 * F.binary_cross_entropy_with_logits(log_odds, truth) + (1 - (2 * shared + SIDE) / (both + SIDE)).mean()


def train_outline(steps: int, path: Path) -> dict[str, float]:
    """Writes the network and its card, and resumes beside them. Returns the card's figures."""
    count = steps * BATCH // _SHOWINGS
    examples = torch.from_numpy(np.stack([_example(n) for n in trange(count, desc="Rendering", mininterval=10)]))

    def loss_at(model: OutlineNetwork, step: int) -> Tensor:
        rng = np.random.default_rng([step, steps])
        batch = examples[rng.integers(count, size=BATCH)].float().flip([axis for axis in (2, 3) if rng.random() < 0.5])
        batch = (batch.transpose(2, 3) if rng.random() < 0.5 else batch).to(device())
        return _loss(model(batch[:, :3].contiguous(memory_format=torch.channels_last)), batch[:, 3:])

    torch.manual_seed(0)
    save_network(fit(OutlineNetwork(), loss_at, steps, 5e-3, path.with_suffix(".pt"), muon=True), path, {})
    scores = rendered_scores(Outliner(path), min(_SCORED, count))
    card = {
        "sha256": sha256_of([path]),
        "licence": "Apache-2.0",
        "task": "The outline of the flaw in a box of a radiograph",
        "data": {"name": "weld's own simulator; no real film", "rendered_patches": count},
        "training": {"from": None, "steps": steps},
        "val": {"rendered_patches": min(_SCORED, count)} | {name: round(each, 4) for name, each in scores.items()},
    }
    path.with_suffix(".json").write_text(json.dumps(card, indent=1) + "\n")
    return scores


def rendered_scores(outliner: Outliner, count: int) -> dict[str, float]:
    patches = (render_patch(np.random.default_rng([_SCORING_SEED, number])) for number in range(count))
    return median_errors([length_errors(outliner, each.image, each.box, each.mask) for each in patches])
