"""The film network: a small U-Net that gives pores as points with a size, and all other flaws as a mask."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from weld_radiography.labels import FLAW, PORE, PORE_BOX, WHICH

WIDTHS = (16, 32, 48, 64, 64)


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class FilmNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(conv(inputs, width, 4, 2), conv(width, width))
            for inputs, width in zip((3, *WIDTHS[:-1]), WIDTHS, strict=True)
        )
        self.narrow = nn.ModuleList(conv(wide, width, 1) for width, wide in pairwise(WIDTHS))
        self.up = nn.ModuleList(conv(width, width) for width in WIDTHS[:-1])
        self.where = nn.Conv2d(WIDTHS[0], WHICH.start, 1)
        self.which = nn.Conv2d(WIDTHS[2], WHICH.stop - WHICH.start, 1)
        self.where.bias.data[[PORE, FLAW]] = -4.0

    def heads(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Where flaws are, by cell, and of which kind, by 4 x 4 cells."""
        levels = []
        for stage in self.down:
            image = stage(image)
            levels.append(image)
        for level in reversed(range(len(self.up))):
            above = F.interpolate(self.narrow[level](levels[level + 1]), scale_factor=2.0)
            levels[level] = self.up[level](levels[level] + above)
        return self.where(levels[0]), self.which(levels[2])

    def forward(self, image: Tensor) -> Tensor:
        """The mean of what the picture and its mirror image show, which steadies both scores and boxes."""
        mirrored = self._cells(image.transpose(2, 3).flip(2, 3)).flip(2, 3).transpose(2, 3)
        x, y, width, height = mirrored[:, PORE_BOX].split(1, 1)
        return (self._cells(image) + torch.cat([mirrored[:, [PORE]], -y, -x, height, width, mirrored[:, FLAW:]], 1)) / 2

    def _cells(self, image: Tensor) -> Tensor:
        where, which = self.heads(image)
        parts = [where[:, [PORE]].sigmoid(), where[:, PORE_BOX], where[:, [FLAW]].sigmoid()]
        return torch.cat([*parts, F.interpolate(which.softmax(1), scale_factor=4.0)], 1)


def film_loss(where: Tensor, which: Tensor, target: Tensor) -> Tensor:
    """`target` has the network's first channels, then where they are known, the mask's weight, and its labels."""
    known, label = target[:, -3], target[:, -1]
    heat, mask, weight = target[:, PORE], target[:, FLAW], target[:, -2] * known
    pores = heat.sum() / 4 + 4
    entropy = F.binary_cross_entropy_with_logits(where[:, PORE], heat, known, reduction="none")
    pore_loss = (entropy * (where[:, PORE].sigmoid() - heat).abs().clamp(min=1e-6) ** 1.5).sum() / pores
    near = heat * (heat > 0.2)
    box_loss = ((where[:, PORE_BOX] - target[:, PORE_BOX]).abs().sum(1) * near).sum() / (near.sum() + 4)
    mask_loss = F.binary_cross_entropy_with_logits(where[:, FLAW], mask, weight)
    called = where[:, FLAW].sigmoid()
    dice = 1 - (2 * (called * mask * weight).sum() + 20) / (((called + mask) * weight).sum() + 20)
    labels = F.max_pool2d(label[:, None], 4)[:, 0].long() - 1
    shares = F.max_pool2d((weight * mask)[:, None], 4)[:, 0]
    # Wide flaws have many more cells than the lines that are hard to tell apart.
    shares = shares / (torch.bincount(labels.flatten() + 1, shares.flatten())[labels + 1] + 10)
    which_loss = (F.cross_entropy(which, labels, ignore_index=-1, reduction="none") * shares).sum() / (
        shares.sum() + 0.5
    )
    return pore_loss + 0.7 * box_loss + 10 * mask_loss + dice + which_loss
