"""The scene model's last layers: how well a box fits a whole flaw or seam, and where its sides belong.

They run here and not in the graph, since the boxes come from the graph's own maps. Boxes are in cells of those maps.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weld_core.detections import Detections

#: Where the clues are read, as shares of a box's sides. The outer places show whether the thing goes on.
PLACES = np.array([-0.25, 0.06, 0.35, 0.65, 0.94, 1.25])
#: The share of a box by which an output of 1 moves a side.
STEP = 0.3


def lattice(boxes: np.ndarray, shape: Sequence[int]) -> list[np.ndarray]:
    """For boxes [..., 4]: the weights of the rows and of the columns at each of the PLACES, and the sides' logs."""
    sides = (boxes[..., 2:] - boxes[..., :2]).clip(0.1)
    places = boxes[..., :2, None] + sides[..., None] * PLACES - 0.5
    tents = [
        1 - np.abs(places[..., axis, :, None] - np.arange(count)) for axis, count in zip((1, 0), shape, strict=True)
    ]
    return [each.astype(np.float32) for each in (tents[0].clip(0), tents[1].clip(0), np.log(sides) - 1)]


class BoxJudge:
    def __init__(self, clues: np.ndarray, weights: Sequence[np.ndarray], names: list[str]) -> None:
        """`clues` is [channels, rows, columns]. `weights` are kernels and biases: of two layers and five outputs."""
        self._clues, self._names = clues, names
        self._hidden = weights[:2], weights[2:4]
        self._kernels, self._biases = np.stack(weights[4::2], 1), np.stack(weights[5::2], 1)

    def fit(self, found: Detections) -> np.ndarray:
        """A logit for each box."""
        return self._outputs(found)[:, 0]

    def refined(self, found: Detections) -> Detections:
        moves = STEP * np.tile(found.sides, 2) * self._outputs(found)[:, 1:]
        return replace(found, boxes=found.boxes + moves).clipped(*self._clues.shape[:0:-1])

    def _outputs(self, found: Detections) -> np.ndarray:
        down, across, sides = lattice(found.boxes, self._clues.shape[1:])
        read = np.einsum("niy,kyx,njx->nkij", down, self._clues, across, optimize=["einsum_path", (0, 1), (0, 1)])
        values = np.c_[read.reshape(len(found), len(self._clues) * len(PLACES) ** 2), sides]
        for kernel, bias in self._hidden:
            values = (values @ kernel.T + bias).clip(0)
        own = [self._names.index(label) for label in found.labels]
        return np.einsum("nk,nok->no", values, self._kernels[own]) + self._biases[own]
