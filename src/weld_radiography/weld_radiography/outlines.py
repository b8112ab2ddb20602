"""A flaw's outline on a radiograph: region growing gives a seed, and a small network draws the edge."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from weld_detectors.sizing import Region, grow_region
from weld_io.onnx_model import OnnxModel

#: The network sees a box and this share of it on each side, stretched to a square of so many cells.
SIDE, _CONTEXT = 48, 0.15
#: The outline is traced on about this many cells a side, to find its edge within a pixel.
_TRACED_SIDE = 128


@dataclass(frozen=True)
class Crop:
    """The whole pixels round a box, which may reach past the picture."""

    box: np.ndarray
    corner: np.ndarray
    size: np.ndarray

    @classmethod
    def round(cls, box: np.ndarray) -> "Crop":
        margin = _CONTEXT * (box[2:] - box[:2]) + 1
        corner = np.floor(box[:2] - margin).astype(int)
        return cls(box, corner, np.ceil(box[2:] + margin).astype(int) - corner)

    def cells(self, image: np.ndarray) -> np.ndarray:
        """The picture's edge is drawn out where the crop passes it."""
        x, y = (np.arange(size) + corner for corner, size in zip(self.corner, self.size, strict=True))
        pixels = image[np.ix_(y.clip(0, len(image) - 1), x.clip(0, image.shape[1] - 1))].astype(np.float32)
        no_larger = cv2.resize(pixels, self.size.clip(None, SIDE).tolist(), interpolation=cv2.INTER_AREA)
        return cv2.resize(no_larger, (SIDE, SIDE))

    def covered(self, box: np.ndarray) -> np.ndarray:
        """The share of each cell that a box of the picture covers."""
        starts, stops = (box.reshape(2, 2) - self.corner) / self.size * SIDE
        edges = np.arange(SIDE)[:, None]
        x, y = (np.minimum(stops, edges + 1) - np.maximum(starts, edges)).clip(0).T
        return np.outer(y, x)

    def channels(self, grey: np.ndarray, seed: Region | None) -> np.ndarray:
        """What the network takes: the grey less its slope at even contrast, the box, and the bounds of the seed."""
        cells = self.cells(grey)
        cells -= cells.mean()
        ramp = np.linspace(-1, 1, SIDE, dtype=np.float32)
        across, down = (cells.mean(axis) @ ramp / (ramp @ ramp) * ramp for axis in (0, 1))
        cells -= across + down[:, None]
        seeded = self.covered(seed.box) if seed else np.zeros_like(cells)
        return np.array([cells / (cells.std() + 1e-12), self.covered(self.box), seeded], np.float32)


class Outliner:
    def __init__(self, path: Path = Path(__file__).parent / "models" / "outline.onnx") -> None:
        self.model = OnnxModel(path, threads=1)

    def region(self, grey: np.ndarray, box: np.ndarray) -> Region | None:
        """The flaw in a box, or None if nothing stands out. It is dark or bright, whichever is surer."""
        if (seed := grow_region(grey, box, shadow=True)) is None:
            return None
        crop = Crop.round(box)
        channels = crop.channels(grey, seed)
        ways = [self._log_odds(channels * np.array([sign, 1, 1], np.float32)[:, None, None]) for sign in (1, -1)]
        log_odds = max(ways, key=lambda each: np.sort(each, None)[-SIDE:].sum())
        zoom = max(round(_TRACED_SIDE / np.sqrt(crop.size.prod())), 1)
        mask = cv2.resize(log_odds, (crop.size * zoom).tolist()) > 0
        return Region.of(mask, crop.corner, zoom) if mask.any() else seed

    def _log_odds(self, channels: np.ndarray) -> np.ndarray:
        """That each cell is of a dark flaw: the mean over the crop and its three mirror images."""
        flips = (), (-1,), (-2,), (-1, -2)
        outputs = (self.model.run(np.flip(channels, axes)[None].copy())[0][0, 0] for axes in flips)
        return np.mean([np.flip(output, axes) for output, axes in zip(outputs, flips, strict=True)], axis=0)


@cache
def shipped_outliner() -> Outliner:
    return Outliner()
