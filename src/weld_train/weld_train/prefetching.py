"""Drawing training batches ahead of their use, so that a GPU does not wait for them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from torch import Tensor
from torch.utils.data import DataLoader

from weld_core.threads import cores
from weld_train.fitting import device

#: The arrays of the batch with a given number.
Draw = Callable[[int], list[np.ndarray]]


@dataclass(frozen=True)
class _Drawn:
    draw: Draw

    def __getitem__(self, number: int) -> list[np.ndarray]:
        return self.draw(number)


def batches(draw: Draw, numbers: range) -> Iterator[list[Tensor]]:
    """On `device()`. Beside a GPU, the other cores draw them; without one, learning needs every core."""
    on_gpu = device().type == "cuda"
    loader = DataLoader(
        _Drawn(draw),
        batch_size=None,
        sampler=numbers,
        num_workers=cores() - 1 if on_gpu else 0,
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        multiprocessing_context="fork" if on_gpu else None,
        pin_memory=on_gpu,
    )
    for batch in loader:
        yield [each.to(device(), non_blocking=True) for each in batch]


def by_number(draw: Draw, count: int) -> Callable[[int], list[Tensor]]:
    """Gives the batches below `count`, which are asked for in order from any start."""
    stream: Iterator[list[Tensor]] | None = None

    def batch(number: int) -> list[Tensor]:
        nonlocal stream
        stream = stream or batches(draw, range(number, count))
        return next(stream)

    return batch
