"""The shadows that flaws cast on a radiograph, in units of its noise. Less metal is darker, as on film."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Seam:
    """A straight weld in a picture of `shape`: a point of its centre line, its direction in radians, and its width."""

    shape: tuple[int, int]
    centre: np.ndarray
    angle: float
    width: float

    def at(self, along: np.ndarray | float, across: np.ndarray | float) -> np.ndarray:
        """Rows of x, y."""
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return self.centre + np.stack([along * cos - across * sin, along * sin + across * cos], -1)

    def anywhere(self, rng: np.random.Generator) -> float:
        """A distance along the weld that is likely to be in the picture."""
        return rng.uniform(-0.5, 0.5) * np.hypot(self.shape[1] * np.cos(self.angle), self.shape[0] * np.sin(self.angle))


@dataclass(frozen=True)
class Shadow:
    """`signal` and `mask` cover `window` of the picture. A flaw of `salience` 1 can just be seen."""

    kind: str
    window: tuple[slice, slice]
    signal: np.ndarray
    mask: np.ndarray
    salience: float

    @property
    def box(self) -> np.ndarray:
        x, y, across, down = cv2.boundingRect(self.mask.view(np.uint8))
        return np.array([x, y, x + across, y + down], float) + [self.window[1].start, self.window[0].start] * 2


#: A flaw as a row of overlapping balls: x, y, radius and strength of each.
Balls = np.ndarray


def spread(rng: np.random.Generator, low: float, high: float) -> float:
    """A number that is as likely to lie in any octave of the range."""
    return float(np.exp(rng.uniform(np.log(low), np.log(max(low, high)))))


def wander(rng: np.random.Generator, count: int, step: float) -> np.ndarray:
    """A smooth random curve of about unit size, which turns every `step` samples."""
    knots = rng.normal(size=(1, int(count / max(step, 1)) + 3))
    return cv2.resize(knots, (count, 1), interpolation=cv2.INTER_CUBIC)[0]


def _pore(rng: np.random.Generator, seam: Seam, along: float, across: float, largest: float = 12) -> Balls:
    radius = spread(rng, 1.4, min(largest, seam.width / 7))
    length = min(radius * (rng.uniform(1.5, 7) if rng.random() < 0.22 else rng.uniform(0, 1)), 36)
    turn = rng.choice([np.pi / 2, np.pi / 2, 0, rng.uniform(0, np.pi)]) + rng.normal(0, 0.2)
    steps = np.linspace(-0.5, 0.5, int(length) + 2)
    taper = 1 + steps * rng.uniform(-0.7, 0.7)
    return np.c_[
        seam.at(along + steps * length * np.cos(turn), across + steps * length * np.sin(turn)), radius * taper, taper
    ]


def _line(
    rng: np.random.Generator, seam: Seam, across: float, length: float, radius: float, rough: float, turn: float = 0
) -> Balls:
    """A line that is as crooked and as uneven as `rough`, from 0 to 1."""
    count = int(length) + 2
    ahead = np.arange(count) - count / 2
    aside = rough * (wander(rng, count, 35) * min(5, length / 12) + wander(rng, count, 6) * 0.9)
    ends = np.minimum(1, 0.45 + (count / 2 - np.abs(ahead)) / min(count / 3, 25))
    uneven = np.exp(wander(rng, count, spread(rng, 6, 50)) * rng.uniform(0.1, 0.45))
    cos, sin = np.cos(turn), np.sin(turn)
    places = seam.at(seam.anywhere(rng) + ahead * cos - aside * sin, across + ahead * sin + aside * cos)
    return np.c_[places, radius * np.sqrt(uneven * ends), uneven * ends]


def _crack(rng: np.random.Generator, seam: Seam) -> Balls:
    radius, rough = spread(rng, 0.6, 1.6) * (2.5 if rng.random() < 0.15 else 1), rng.uniform(0.4, 1.2)
    if rng.random() < 0.45:
        length = rng.uniform(18, max(0.7 * seam.width, 20))
        return _line(
            rng, seam, rng.uniform(-0.25, 0.25) * seam.width, length, radius, rough, rng.normal(np.pi / 2, 0.4)
        )
    return _line(rng, seam, rng.uniform(-0.45, 0.45) * seam.width, spread(rng, 25, 400), radius, rough)


def _slag(rng: np.random.Generator, seam: Seam) -> Balls:
    radius = spread(rng, 2, seam.width / 14)
    balls = _line(
        rng, seam, rng.uniform(-0.35, 0.35) * seam.width, radius * spread(rng, 2, 14), radius, 0.7, rng.normal(0, 0.3)
    )
    balls[:, :2] += np.c_[wander(rng, len(balls), 2), wander(rng, len(balls), 2)] * radius * 0.45
    return balls


def _dense(rng: np.random.Generator, seam: Seam) -> Balls:
    """Tungsten, which is brighter than the weld."""
    radius = spread(rng, 2, min(seam.width / 16, 8))
    middle = seam.at(seam.anywhere(rng), rng.uniform(-0.3, 0.3) * seam.width)
    return np.c_[middle + rng.normal(0, radius * 0.4, (3, 2)), np.full(3, radius), -np.ones(3)]


def _unfused(rng: np.random.Generator, seam: Seam) -> Balls:
    across = rng.choice([-1, 1]) * rng.uniform(0.1, 0.35) * seam.width
    return _line(rng, seam, across, spread(rng, 25, 350), spread(rng, 0.7, 2.5), rng.uniform(0, 0.15))


def _unpenetrated(rng: np.random.Generator, seam: Seam) -> Balls:
    radius = spread(rng, 0.8, seam.width / 22)
    return _line(rng, seam, rng.normal(0, 0.025) * seam.width, spread(rng, 40, 500), radius, rng.uniform(0, 0.08))


def _undercut(rng: np.random.Generator, seam: Seam) -> Balls:
    across, radius = rng.choice([-1, 1]) * rng.uniform(0.44, 0.52) * seam.width, seam.width * rng.uniform(0.025, 0.06)
    return _line(rng, seam, across, radius * spread(rng, 6, 30), radius, 0.4)


def _underfill(rng: np.random.Generator, seam: Seam) -> Balls:
    radius = seam.width * rng.uniform(0.16, 0.36)
    balls = _line(rng, seam, rng.normal(0, 0.04) * seam.width, seam.width * spread(rng, 0.4, 3), radius, 0.3)[::3]
    balls[:, 2] = np.minimum(balls[:, 2], 0.42 * seam.width)
    return balls


_SHAPES: list[tuple[str, Callable[[np.random.Generator, Seam], Balls], float]] = [
    ("crack", _crack, 0.3),
    ("inclusion", _slag, 0.22),
    ("inclusion", _dense, 0.07),
    ("lack_of_fusion", _unfused, 0.15),
    ("lack_of_penetration", _unpenetrated, 0.1),
    ("undercut", _undercut, 0.08),
    ("underfill", _underfill, 0.08),
]


def _cast(
    kind: str, balls: Balls, shape: tuple[int, int], faintest: float, salience: float, blur: float
) -> Shadow | None:
    """None if the flaw lies outside the picture. `faintest` is the least signal over noise that can be seen."""
    reach = balls[:, 2:3] + 3 * blur + 2
    low = (balls[:, :2] - reach).min(0).clip(0).astype(int)
    high = np.minimum((balls[:, :2] + reach).max(0), shape[::-1]).astype(int)
    if (high - low < 6).any():
        return None
    depth, mask = np.zeros((high - low)[::-1], np.float32), np.zeros((high - low)[::-1], bool)
    for x, y, radius, strength in (balls - [*low, 0, 0]).tolist():
        rows, columns = (
            np.arange(max(int(at - radius - 2), 0), min(int(at + radius + 3), size))
            for at, size in zip((y, x), depth.shape, strict=True)
        )
        if len(rows) and len(columns):
            part = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            inside = 1 - ((rows[:, None] + 0.5 - y) ** 2 + (columns + 0.5 - x) ** 2) / (radius + 0.25) ** 2
            depth[part] = np.maximum(depth[part], abs(strength) * np.sqrt(inside.clip(0)))
            mask[part] |= inside > 0
    if mask.sum() < 4:
        return None
    depth = cv2.GaussianBlur(depth, (0, 0), blur)
    # The eye follows a long flaw for only some way at a time.
    energy = np.sqrt((depth**2).sum() * min(1, 22 / len(balls)))
    gain = salience * max(faintest / energy, faintest / 6 / depth.max())
    window = np.s_[low[1] : high[1], low[0] : high[0]]
    return Shadow(kind, window, -np.sign(balls[0, 3]) * gain * depth, mask, salience)


def random_pores(rng: np.random.Generator, seam: Seam, count: int, faintest: float) -> list[Shadow]:
    """Scattered, or now and then gathered."""
    places = [(seam.anywhere(rng), rng.uniform(-0.42, 0.42) * seam.width) for _ in range(count)]
    if count and rng.random() < 0.3:
        around = rng.normal(0, 1, (rng.integers(4, 25), 2)) * [0.3, rng.choice([0.02, 0.13])] * seam.width
        places += (around + np.array(places[0]) * [1, 0.5]).tolist()
    largest, blur, strongest = spread(rng, 3, 24), rng.uniform(0.45, 1.2), spread(rng, 4, 50)
    pores: list[Shadow] = []
    taken = np.zeros(seam.shape, bool)
    for along, across in places:
        balls = _pore(rng, seam, along, across, largest)
        pore = _cast("porosity", balls, seam.shape, faintest, spread(rng, 1, strongest), blur)
        if pore and not (taken[pore.window] & pore.mask).any():
            taken[pore.window] |= pore.mask
            pores.append(pore)
    return pores


def random_flaws(rng: np.random.Generator, seam: Seam, count: int, faintest: float, cap: float) -> list[Shadow]:
    """Flaws other than pores. `cap` is how much brighter the weld is than the parent metal."""
    flaws = []
    for index in rng.choice(len(_SHAPES), count, p=[share for *_, share in _SHAPES]):
        kind, shape, _ = _SHAPES[index]
        balls = shape(rng, seam)
        radius = float(balls[:, 2].mean())
        salience = spread(rng, 1.25, spread(rng, 4, 60)) * (2 if balls[0, 3] < 0 else 1)
        blur = rng.uniform(0.45, 1.0) + radius * rng.uniform(0, 0.25)
        if flaw := _cast(kind, balls, seam.shape, faintest, salience, blur):
            if kind == "underfill":
                signal = flaw.signal * cap * rng.uniform(0.6, 1.7) / -flaw.signal.min()
                flaw = Shadow(kind, flaw.window, signal, flaw.mask, cap / faintest)
            flaws.append(flaw)
    return flaws
