"""The box detector: a MobileNetV4 trunk, a three-level pyramid and an anchor-free head."""

import math
from typing import NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

TRUNK = "mobilenetv4_conv_small.e2400_r224_in1k"
#: The trunk's channels at each level of the pyramid.
_TRUNK_CHANNELS = (64, 96, 128)
WIDTH = 64


class Prediction(NamedTuple):
    """What each of the N cells of the pyramid says."""

    #: Corners in pixels, [B, N, 4].
    boxes: Tensor
    #: [B, N, classes].
    logits: Tensor
    #: Each cell's x, y and stride, [N, 3].
    cells: Tensor


class Colours(nn.Module):
    """RGB in 0..1, scaled as the trunk was pretrained."""

    def forward(self, image: Tensor) -> Tensor:
        return (image - 0.45) / 0.225


class Contours(nn.Module):
    """The contour image: grey, Gaussian blur, Prewitt.

    It is part of the graph, so the exported model takes plain photos. The two signed gradients go beside their
    magnitude, which alone cannot tell a dark pit from a bright ball of spatter. The logarithm removes exposure.
    """

    def __init__(self) -> None:
        super().__init__()
        blur = torch.tensor([1.0, 4.0, 1.0]) / 6
        prewitt = torch.outer(torch.ones(3), torch.tensor([-1.0, 0.0, 1.0])) / 3
        grey = torch.tensor([0.299, 0.587, 0.114])
        self.register_buffer("blur", grey.view(1, 3, 1, 1) * torch.outer(blur, blur))
        self.register_buffer("prewitt", torch.stack([prewitt, prewitt.T])[:, None])

    def forward(self, image: Tensor) -> Tensor:
        grey = torch.log(F.conv2d(F.pad(image, (2, 2, 2, 2), mode="replicate"), self.blur) + 0.1)
        gradient = F.conv2d(grey, self.prewitt) * 4
        magnitude = torch.sqrt((gradient * gradient).sum(1, keepdim=True) + 1e-6)
        return torch.cat([gradient[:, :1], magnitude - 0.5, gradient[:, 1:]], 1)


def conv(inputs: int, outputs: int, size: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
    )


def output_layer(inputs: int, classes: int) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, 4 + classes, 1)
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.constant_(layer.bias[:4], math.log(1.5))
    nn.init.constant_(layer.bias[4:], -6.0)
    return layer


class Attention(nn.Module):
    """Lets each of the coarsest cells consult all the others, as one on a long seam must. It starts as no change."""

    heads = 2

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.nearby = nn.Conv2d(channels, channels, 5, padding=2, groups=channels)
        self.asked = nn.Sequential(nn.Conv2d(channels, 3 * channels, 1, bias=False), nn.BatchNorm2d(3 * channels))
        self.answer = nn.Conv2d(channels, channels, 1)
        nn.init.zeros_(self.answer.weight)
        nn.init.zeros_(self.answer.bias)
        self._each = channels // self.heads

    def forward(self, x: Tensor) -> Tensor:
        asked = self.asked(x + self.nearby(x)).reshape(x.shape[0], 3, self.heads, self._each, -1)
        query, key, value = asked.transpose(3, 4).unbind(1)
        weights = (query @ key.transpose(2, 3) / math.sqrt(self._each)).softmax(3)
        return x + self.answer((weights @ value).transpose(2, 3).reshape_as(x))


class Detector(nn.Module):
    strides = (8, 16, 32)

    def __init__(self, voter: str, classes: int, pretrained: bool) -> None:
        super().__init__()
        self.front = Contours() if voter == "contour" else Colours()
        trunk = timm.create_model(TRUNK, pretrained=pretrained)
        self.stem = nn.Sequential(trunk.conv_stem, trunk.bn1, trunk.blocks[0])
        self.stages = nn.ModuleList(trunk.blocks[1:4])
        self.lateral = nn.ModuleList(conv(channels, WIDTH, 1) for channels in _TRUNK_CHANNELS)
        self.attention = Attention(WIDTH)
        self.merge = nn.ModuleList(conv(WIDTH, WIDTH, 3) for _ in self.strides)
        self.heads = nn.ModuleList(
            nn.Sequential(conv(WIDTH, WIDTH, 3), output_layer(WIDTH, classes)) for _ in self.strides
        )

    def pyramid(self, image: Tensor) -> list[Tensor]:
        """Finest first."""
        image = self.front(image)
        x = self.stem(image.contiguous(memory_format=torch.channels_last) if self.training else image)
        levels = []
        for stage, lateral in zip(self.stages, self.lateral, strict=True):
            x = stage(x)
            levels.append(lateral(x))
        merged = [self.merge[0](self.attention(levels.pop()))]
        for merge in self.merge[1:]:
            merged.insert(0, merge(levels.pop() + F.interpolate(merged[0], scale_factor=2.0)))
        return merged

    def predict(self, image: Tensor) -> Prediction:
        # For each cell: the logs of its distances to a box's four sides, in strides, then each class's logit.
        outputs = [head(level) for head, level in zip(self.heads[::-1], self.pyramid(image), strict=True)]
        cells = torch.cat([_cells(level, stride) for level, stride in zip(outputs, self.strides, strict=True)])
        raw = torch.cat([level.flatten(2) for level in outputs], 2).transpose(1, 2)
        reach = raw[..., :4].clamp(max=5.0).exp() * cells[:, 2:]
        # A side may lie behind its cell, so that a cell beside a hairline crack can still box it tightly.
        reach = reach - cells[:, 2:] / 2
        boxes = torch.cat([cells[:, :2] - reach[..., :2], cells[:, :2] + reach[..., 2:]], -1)
        return Prediction(boxes, raw[..., 4:], cells)

    def forward(self, image: Tensor) -> Tensor:
        """[B, 4 + C, N]: box centre and size in pixels, then scores."""
        boxes, logits, _ = self.predict(image)
        low, high = boxes[..., :2], boxes[..., 2:]
        return torch.cat([(low + high) / 2, high - low, logits.sigmoid()], -1).transpose(1, 2)


def _cells(level: Tensor, stride: int) -> Tensor:
    y, x = torch.meshgrid(*(torch.arange(side, device=level.device) for side in level.shape[2:]), indexing="ij")
    return torch.stack([x + 0.5, y + 0.5, torch.ones_like(x) * 1.0], -1).reshape(-1, 3) * stride
