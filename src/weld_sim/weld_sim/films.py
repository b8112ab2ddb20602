"""Rendered radiographs of welds and castings, with the gauges, letters and grain of real ones."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_sim.film_flaws import Seam, Shadow, random_flaws, random_pores, spread, wander


@dataclass(frozen=True)
class RenderedFilm:
    """`image` is 16-bit, and brighter where there is more metal."""

    image: np.ndarray
    flaws: list[Shadow]


def render_film(
    rng: np.random.Generator, seam: Seam, pores: int, others: int, faintest: float = 6.0, clutter: float = 0.35
) -> RenderedFilm:
    """`faintest` is the least signal over noise of a flaw, and `clutter` the chance of each of wires and letters."""
    cap = spread(rng, 18, 320)
    metal = cap * _bead(rng, seam)
    # The grain of the metal itself, and of its surface, is coarser than the film's and may be drawn out in streaks.
    mottle, size = spread(rng, 0.05, 0.9), spread(rng, 2.5, 7)
    streaks = clouds(rng, (seam.shape[0] // int(rng.choice([1, 1, 2, 4])), seam.shape[1]), size)
    metal += mottle * (cv2.resize(streaks, seam.shape[::-1]) + clouds(rng, seam.shape, 2.5 * size))
    faintest *= np.hypot(1, 2.2 * mottle)
    for x, y in (rng.random((rng.integers(6), 2)) * seam.shape[::-1]).astype(int):
        metal[y : y + rng.integers(1, 3), x : x + rng.integers(1, 3)] += spread(rng, 3, 25)  # Dust on the screens.
    flaws = random_flaws(rng, seam, others, faintest, cap) + random_pores(rng, seam, pores, faintest)
    if rng.random() < clutter:
        metal += _wires(rng, seam)
    if rng.random() < clutter:
        metal += _letters(rng, seam) * max(cap * spread(rng, 0.3, 2), 15)
    metal += cap * rng.uniform(0, 0.3) * clouds(rng, seam.shape, 3 * seam.width)
    return _expose(rng, metal, flaws)


def render_casting(rng: np.random.Generator, shape: tuple[int, int], pores: int, faintest: float = 9.0) -> RenderedFilm:
    """Ribs, bosses and holes, whose corners and edges are what is mistaken for a flaw."""
    metal = 25 * clouds(rng, shape, 150)
    for _ in range(rng.integers(5, 14)):
        part, (x, y) = np.zeros(shape, np.float32), (rng.random(2) * shape[::-1]).astype(int).tolist()
        if rng.random() < 0.5:
            end = (rng.random(2) * shape[::-1]).astype(int).tolist()
            cv2.line(part, (x, y), end, 1, int(spread(rng, 8, 90)))
        else:
            axes = (int(spread(rng, 22, 250)), int(spread(rng, 22, 250)))
            cv2.ellipse(part, (x, y), axes, rng.uniform(0, 180), 0, 360, 1, int(rng.choice([-1, 10, 25])))
        metal += cv2.GaussianBlur(part, (0, 0), spread(rng, 1, 7)) * rng.choice([-1, 1]) * spread(rng, 6, 60)
    everywhere = Seam(shape, np.array(shape[::-1]) / 2, 0, shape[0])
    return _expose(rng, metal, random_pores(rng, everywhere, pores, faintest))


def _expose(rng: np.random.Generator, metal: np.ndarray, flaws: list[Shadow]) -> RenderedFilm:
    for flaw in flaws:
        metal[flaw.window] += flaw.signal
    metal += grain_of(rng, metal.shape)
    # Film answers to thickness along a curve, and is digitised in steps that may be as coarse as its grain.
    span = np.ptp(metal)
    bend = rng.uniform(0.05, 1.0) * rng.choice([-1, 1])
    levels = np.expm1((metal - metal.min()) / span * bend) / bend * span
    levels = np.round(levels / spread(rng, 0.3, 1.3))
    return RenderedFilm((2000 + levels * (60000 // levels.max())).astype(np.uint16), flaws)


def clouds(rng: np.random.Generator, shape: tuple[int, ...], size: float) -> np.ndarray:
    knots = rng.standard_normal((int(shape[0] / size) + 2, int(shape[1] / size) + 2), np.float32)
    return cv2.resize(knots, shape[::-1], interpolation=cv2.INTER_CUBIC)


def grain_of(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Noise that is as strong as unit white noise at the size of a small pore."""
    grain = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), rng.uniform(0.2, 0.9))
    grain /= (cv2.GaussianBlur(grain, (0, 0), 1) - cv2.GaussianBlur(grain, (0, 0), 2)).std() / 0.189
    return grain


def _bead(rng: np.random.Generator, seam: Seam) -> np.ndarray:
    """The weld's extra thickness, about 1 at the crown: a cap with ripples, and a root or a second run."""
    y, x = np.indices(seam.shape, np.float32) - seam.centre[::-1, None, None].astype(np.float32)
    cos, sin = float(np.cos(seam.angle)), float(np.sin(seam.angle))
    count = 2 * int(np.hypot(*seam.shape)) + 2
    along, across = x * cos + y * sin + count / 2, (y * cos - x * sin) / (seam.width / 2)
    index = along.astype(int)

    def varying(size: float, step: float) -> np.ndarray:
        return (size * wander(rng, count, step * seam.width)).astype(np.float32)[index]

    def run(middle: float, half: float) -> np.ndarray:
        scallops = varying(rng.uniform(0, 0.035), spread(rng, 0.08, 0.4))
        offset = (across - middle - varying(0.04, 1.2) - scallops) / (half * (1 + varying(0.05, 0.8)))
        height = (1 - np.abs(offset) ** rng.uniform(1.8, 4)).clip(0) ** spread(rng, 0.45, 1.6)
        return height * (1 + varying(rng.uniform(0.02, 0.12), 0.8))

    # A large focal spot, or a slanting beam, leaves the weld no toes to speak of.
    bead = run(0, 1.05) if rng.random() < 0.8 else np.exp(-(np.abs(1.3 * across) ** rng.uniform(1.8, 4)))
    if rng.random() < 0.6:
        bead = (bead + run(rng.normal(0, 0.2), rng.uniform(0.2, 0.9)) * rng.uniform(0.1, 1)) / 1.3
    if rng.random() < 0.3:
        bead *= 1 - rng.uniform(0.05, 0.3) * np.exp(-((across / rng.uniform(0.25, 0.5)) ** 2))
    ripples = wander(rng, count, max(seam.width * spread(rng, 0.03, 0.2), 4)).astype(np.float32)
    phase = along + across.clip(-1, 1) ** 2 * seam.width * rng.uniform(-0.5, 0.5)
    bead *= 1 + spread(rng, 0.001, 0.02) * ripples[phase.astype(int).clip(0, count - 1)]
    bead += spread(rng, 0.001, 0.015) * clouds(rng, seam.shape, seam.width / 6)
    return cv2.GaussianBlur(bead, (0, 0), spread(rng, 0.6, seam.width / 18))


def _wires(rng: np.random.Generator, seam: Seam) -> np.ndarray:
    """An image quality gauge: wires of falling thickness across the weld."""
    wires = np.zeros(seam.shape, np.float32)
    start, pitch, lean = seam.anywhere(rng), rng.uniform(20, 70) * rng.choice([-1, 1]), rng.normal(0, 0.06)
    reach, strength = seam.width * rng.uniform(0.8, 2.5) * np.array([-1, 1]), spread(rng, 4, 40)
    for wire in range(7):
        first, last = seam.at(start + pitch * wire + lean * reach, reach).astype(int).tolist()
        cv2.line(wires, first, last, strength * 0.7**wire, max(1, int(rng.uniform(2, 5) * 0.8**wire)))
    return cv2.GaussianBlur(wires, (0, 0), rng.uniform(0.7, 1.3))


def _letters(rng: np.random.Generator, seam: Seam) -> np.ndarray:
    """Lead letters beside the weld, and now and then on it."""
    letters = np.zeros(seam.shape, np.uint8)
    for _ in range(rng.integers(1, 4)):
        size = spread(rng, 0.6, 2.2)
        place = seam.at(seam.anywhere(rng), rng.choice([-1, 1]) * rng.uniform(0.4, 1.2) * seam.width)
        text = "".join(rng.choice(list("ABDEFNOPRW0123456890-"), rng.integers(1, 7)))
        cv2.putText(letters, text, place.astype(int).tolist(), cv2.FONT_HERSHEY_SIMPLEX, size, 255, int(1 + 2 * size))
    return cv2.GaussianBlur(letters.astype(np.float32) / 255, (0, 0), rng.uniform(0.5, 1.5))
