"""One resumable stage of training a network."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

from weld_core.files import staged
from weld_core.threads import cores
from weld_train.muon import Muon

_SAVE_EVERY_S = 60
#: The weights are averaged over this share of a long run, and over at least this many steps.
_AVERAGED_SHARE, _AVERAGED_STEPS = 0.05, 125

M = TypeVar("M", bound=nn.Module)


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def _without_denormals() -> Iterator[None]:
    """They make a CPU many times slower. The switch is the whole thread's, so it is put back."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _optimisers(model: nn.Module, muon: bool) -> dict[str, torch.optim.Optimizer]:
    kernels = {each for each in model.parameters() if muon and each.ndim == 4 and each.shape[-1] > 1}
    rest = [each for each in model.parameters() if each not in kernels]
    groups = [
        {"params": [each for each in rest if each.ndim > 1], "weight_decay": 0.05},
        {"params": [each for each in rest if each.ndim <= 1], "weight_decay": 0.0},
    ]
    optimisers = {"optimiser": torch.optim.AdamW(groups, fused=True)}
    return optimisers | ({"muon": Muon(each for each in model.parameters() if each in kernels)} if muon else {})


def _floats(model: nn.Module) -> list[Tensor]:
    return [each for each in model.state_dict().values() if each.is_floating_point()]


@_without_denormals()
def fit(
    model: M,
    loss_at: Callable[[M, int], Tensor],
    steps: int,
    rate: float,
    checkpoint: Path,
    muon: bool = False,
) -> M:
    """Returns the averaged weights, on the CPU.

    `loss_at(model, step)` draws its batch from the step's number, so that a resumed run is the same run,
    and puts it on `device()`. With `muon`, kernels wider than one cell learn by Muon, and only the rest by AdamW.
    """
    torch.set_num_threads(cores())
    torch.backends.cudnn.benchmark = True
    model = model.to(device(), memory_format=torch.channels_last).train()
    average = copy.deepcopy(model).eval()
    optimisers = _optimisers(model, muon)
    parts = {"model": model, "average": average} | optimisers
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device(), weights_only=True)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    parameters, means, values = list(model.parameters()), _floats(average), _floats(model)
    bar = tqdm(range(done, steps), checkpoint.stem, total=steps, initial=done, mininterval=10)
    saved_at = time.monotonic()
    for step in bar:
        loss = loss_at(model, step)
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 10.0)
        now = rate * min(1, (step + 1) / 60) * (0.51 + 0.49 * math.cos(math.pi * step / steps))
        for optimiser in optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = now
            optimiser.step()
            optimiser.zero_grad()
        torch._foreach_lerp_(means, values, max(1 / max(_AVERAGED_SHARE * steps, _AVERAGED_STEPS), 5 / (step + 5)))
        if time.monotonic() > saved_at + _SAVE_EVERY_S or step + 1 == steps:
            bar.set_postfix(loss=f"{loss.item():.2f}", refresh=False)
            with staged(checkpoint) as partial:
                torch.save({"step": step + 1} | {name: part.state_dict() for name, part in parts.items()}, partial)
            saved_at = time.monotonic()
    return average.cpu()
