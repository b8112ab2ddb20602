"""Small rendered patches of film, each with one flaw in a loose box, and that flaw's outline.

The flaws are far more ragged than those of whole rendered films, and lie on toes, ripples and mottle among others.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_sim.film_flaws import spread, wander
from weld_sim.films import clouds, grain_of

#: A cavity grows thin towards its rim. People outline all of its shadow that shows: down to this share of it.
_OUTLINE_SHARE = 0.13
#: A box stands off each side of its flaw by up to this share of the flaw, so that it tells little of the flaw's size.
_LOOSEST = 0.7


@dataclass(frozen=True)
class Patch:
    """Less metal is darker. `mask` is the flaw that `box` is meant for."""

    image: np.ndarray
    box: np.ndarray
    mask: np.ndarray


def render_patch(rng: np.random.Generator) -> Patch:
    length = spread(rng, 5, 36) if rng.random() < 0.7 else spread(rng, 25, 130)
    shape = _shape(rng, length)
    rows, columns = np.nonzero(shape > _OUTLINE_SHARE)
    low, high = np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()]) + 1
    sides = high - low
    pad = (1.3 * sides + 12).astype(int)
    size = sides + 2 * pad
    shape = _placed(shape, pad - low, size)
    mask = shape > _OUTLINE_SHARE

    # All is in units of the film's grain. A small flaw must be deeper than a large one to be seen.
    depth = spread(rng, 1, 14) * (1.1 + 14 / np.sqrt(mask.sum()))
    uneven = np.exp(
        rng.uniform(0, 0.35 + min(length / 120, 0.5)) * clouds(rng, mask.shape, length * spread(rng, 0.15, 0.6) + 1)
    )
    shadows = depth * shape * uneven / np.percentile(uneven[mask], 70)
    kept_clear = cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    for _ in range(rng.choice([0, 0, 1, 2, 4, 8])):
        other = _shape(rng, min(length * spread(rng, 0.25, 1.6), 50) + 3)
        other = _placed(other, rng.random(2) * size - np.array(other.shape[::-1]) / 2, size)
        if not (kept_clear & (other > _OUTLINE_SHARE)).any():
            shadows += depth * spread(rng, 0.25, 1.6) * other
    image = _ground(rng, mask.shape, depth, float(np.sqrt(mask.sum()))) - shadows + grain_of(rng, mask.shape)

    looseness = rng.uniform(0, _LOOSEST) * rng.uniform(0.5, 1.3, 4).clip(None, 1.15)
    margins = np.maximum(looseness * np.tile(sides, 2), rng.uniform(0, 6) * rng.uniform(0.6, 1.2, 4))
    box = np.r_[pad, pad + sides] + margins * [-1, -1, 1, 1]
    return Patch(np.round(image / spread(rng, 0.3, 2)).astype(np.float32), box, mask)


def _placed(shape: np.ndarray, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
    shift = np.array([[1, 0, round(corner[0])], [0, 1, round(corner[1])]], np.float32)
    return cv2.warpAffine(shape, shift, size.tolist())


def _shape(rng: np.random.Generator, length: float) -> np.ndarray:
    """A shadow whose deepest is 1: overlapping balls along a crooked line, warped, and blurred by the focal spot."""
    is_round = rng.random() < np.interp(length, (12, 40, 100), (0.65, 0.35, 0.05))
    radius = max(length / 2 / (rng.uniform(1, 1.6) if is_round else spread(rng, 1.5, 3 + length / 6)), 1.0)
    run = max(length - 2 * radius, 0)
    count = min(int(2.5 * run / radius) + 2, 48)
    ahead = np.linspace(-0.5, 0.5, count)
    aside = wander(rng, count, count / rng.uniform(1, 4)) * run * rng.uniform(0, 0.07)
    radii = radius * np.exp(rng.uniform(0, 0.35) * wander(rng, count, rng.uniform(2, 8)) + ahead * rng.normal(0, 0.4))
    if not is_round and rng.random() < 0.5:  # It tapers to its ends.
        radii *= 1 - 2.4 * ahead**2
    balls = np.c_[ahead * run, aside, radii.clip(0.8)]
    for ball in balls[rng.integers(count, size=rng.choice([0, 0, 0, 1, 2, 3]))]:  # Lobes, as of pores that have met.
        balls = np.r_[balls, [[*ball[:2] + rng.normal(0, 0.7 * ball[2], 2), ball[2] * rng.uniform(0.4, 0.9)]]]
    if not is_round and rng.random() < 0.3:  # A chain of pores, which only just touch.
        balls[:, 2] *= 1 - 0.6 * np.sin(balls[:, 0] / radius * rng.uniform(0.6, 1.4) + rng.uniform(0, np.pi)) ** 2
    turn = rng.choice([0, 0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.15)
    middles = balls[:, :2] @ np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])

    blur = rng.uniform(0.5, 1.3) + radius * rng.uniform(0, 0.2) * (rng.random() < 0.6)
    reach = 1.3 * balls[:, 2:] + 3 * blur + 1
    low, high = (middles - reach).min(0), (middles + reach).max(0)
    y, x = np.indices((high - low)[::-1].astype(int) + 1, np.float32)
    ragged = radius * rng.uniform(0, 0.25)
    x, y = (axis + ragged * clouds(rng, x.shape, max(1.2 * radius, 2)) for axis in (x, y))
    middle_x, middle_y, radii = np.c_[middles - low, balls[:, 2]].astype(np.float32).T[..., None, None]
    inside = (1 - ((x - middle_x) ** 2 + (y - middle_y) ** 2) / radii**2).clip(0)
    thickness = (inside * (radii / radii.max()) ** rng.uniform(0, 1)).max(0) ** spread(rng, 0.25, 1.5)
    shadow = cv2.GaussianBlur(thickness, (0, 0), blur)
    return shadow / max(shadow.max(), 1e-6)


def _ground(rng: np.random.Generator, shape: tuple[int, ...], depth: float, flaw_px: float) -> np.ndarray:
    """The weld round a flaw of this `depth`: a slope, toes and ridges, and mottle of several sizes."""
    y, x = np.indices(shape, np.float32) - np.array(shape, np.float32)[:, None, None] / 2
    turn = rng.choice([0, 0, 0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.08)
    across = y * np.cos(turn) + x * np.sin(turn) + rng.uniform(0, 3) * clouds(rng, shape, spread(rng, 15, 80))
    half = np.abs(across).max()
    ground = depth * rng.normal(0, 0.8) * across / half
    for _ in range(rng.integers(4)):
        offset = (across - rng.uniform(-1, 1) * half) / (flaw_px * spread(rng, 0.5, 4))
        feature = np.tanh(offset) if rng.random() < 0.6 else np.exp(-(offset**2) / 2)
        ground += depth * rng.normal(0, 0.7) * feature
    mottle = rng.uniform(0, 1)
    for size, most in ((spread(rng, 2, 5), 0.13), (flaw_px * spread(rng, 0.5, 1.5), 0.2), (flaw_px * 3, 0.45)):
        ground += depth * mottle * rng.uniform(0, most) * clouds(rng, shape, max(size, 2))
    return ground.astype(np.float32)
