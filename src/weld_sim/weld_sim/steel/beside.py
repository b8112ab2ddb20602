"""What lies on the parent metal beside a weld: damage, stamps, coating and clamps. Colours are linear BGR."""

import cv2
import numpy as np

from weld_sim.fittings import Fitting
from weld_sim.noise import band_noise, ring_noise, smoothstep
from weld_sim.steel.bead import CELL_MM, Bead
from weld_sim.steel.layers import Layers
from weld_sim.steel.marks import Mark

#: Black polyethylene; green, red and blue epoxy; yellow tape; grey and white paint.
_COATS = np.array(
    [[2, 2, 2], [8, 25, 6], [4, 5, 30], [35, 14, 5], [5, 45, 55], [25, 25, 25], [60, 60, 60]], np.float32
) / np.float32(100)


def _places(length_mm: float, width_mm: float, turn_deg: float, cell_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """Along and across a mark that is turned from the weld's direction, for each cell of a window that holds it."""
    sine, cosine = np.sin(np.radians(turn_deg)), np.cos(np.radians(turn_deg))
    spans = np.abs([[cosine, sine], [sine, cosine]]) @ [length_mm, width_mm]
    rows, columns = (np.arange(-half, half + 1) * cell_mm for half in (spans / 2 / cell_mm).astype(int) + 2)
    return rows[:, None] * cosine + columns * sine, columns * cosine - rows[:, None] * sine


def gouge(
    length_mm: float, width_mm: float, depth_mm: float, turn_deg: float, cell_mm: float, rng: np.random.Generator
) -> Mark:
    """What the edge of a grinding disc leaves: bright steel, scored along its length. It is `length_mm` long at half
    its depth, and `width_mm` wide from rim to rim.
    """
    run_out_mm = min(rng.uniform(3, 10), length_mm / 2)
    along, across = _places(length_mm + run_out_mm, width_mm, turn_deg, cell_mm)
    share = smoothstep((length_mm / 2 - np.abs(along)) / run_out_mm + 0.5) * (1 - (2 * across / width_mm) ** 2).clip(0)
    mark = Mark(share > 0.5)
    mark.rise_mm -= depth_mm * share
    scores = np.interp(across, np.arange(-50, 50) * 0.25, rng.standard_normal(100)) * rng.uniform(0.05, 0.3)
    grain = band_noise(rng, share.shape, 0.4 / cell_mm) * rng.uniform(0.08, 0.2)
    # Many have rusted or been blasted since, and look like the steel round them.
    bright = smoothstep(share * 8) * max(rng.uniform(-0.4, 0.9), 0)
    mark.lay(bright, np.exp(scores + grain)[..., None] * np.full(3, rng.uniform(0.3, 0.6)))
    return mark


def dent(length_mm: float, width_mm: float, depth_mm: float, cell_mm: float) -> Mark:
    """A smooth dish that leaves the steel's look as it was. Its sizes are taken as a gouge's are."""
    along, across = _places(2 * length_mm, width_mm, 0, cell_mm)
    share = np.cos(np.hypot(along / length_mm, 2 * across / width_mm).clip(max=1) * np.pi / 2) ** 2
    mark = Mark(share > 0.5)
    mark.rise_mm -= depth_mm * share
    return mark


def die_stamp(cell_mm: float, rng: np.random.Generator) -> Mark:
    """A welder's number, struck with round-nosed dies along the weld. Dirt darkens its strokes."""
    text = "".join(rng.choice(list("ABKW0123456789"), rng.integers(2, 5)))
    scale, stroke = rng.uniform(4, 8) / cell_mm / 22, max(round(rng.uniform(0.5, 0.9) / cell_mm), 1)
    (width, height), _ = cv2.getTextSize(text, 0, scale, stroke)
    canvas = np.zeros((height + 4 * stroke, width + 4 * stroke), np.uint8)
    cv2.putText(canvas, text, (2 * stroke, height + 2 * stroke), 0, scale, 255, stroke, cv2.LINE_AA)
    mark = Mark(cv2.GaussianBlur(np.rot90(canvas) / 255, (0, 0), 0.15 / cell_mm))
    mark.rise_mm -= mark.body * rng.uniform(0.1, 0.3)
    mark.shade(1 - mark.body * rng.uniform(-0.3, 0.55))
    return mark


def cover(fitting: Fitting, bead: Bead, layers: Layers, rng: np.random.Generator) -> None:
    """Coating, cut back to a ragged edge, or a clamp's strap. Either goes on beyond the band."""
    coated = fitting.kind == "coating"
    edge = bead.joint.cap_width_mm / 2 + fitting.land_mm + ring_noise(rng, bead.rows, bead.rows) * rng.uniform(0, 0.8)
    edge = edge + coated * ring_noise(rng, bead.rows, rng.uniform(5, 40) / CELL_MM) * rng.uniform(0, 0.5)
    beyond = bead.y * fitting.side - edge[:, None].astype(np.float32)
    bevel_mm = fitting.size_mm * rng.uniform(0.5, 2.5) if coated else 1.0
    share = smoothstep(beyond / 0.3)
    layers.shade(1 - np.exp(-((beyond / rng.uniform(0.3, 1.5)) ** 2)) * rng.uniform(0, 0.4 if coated else 0.8))
    colour = _COATS[rng.integers(len(_COATS))] if coated else np.full(3, rng.uniform(0.1, 0.6), np.float32)
    grain = band_noise(rng, beyond.shape, rng.uniform(0.4, 1.5) / CELL_MM) * rng.uniform(0.01, 0.15)
    layers.lay(share, np.exp(grain)[..., None] * colour)
    layers.height += smoothstep(beyond / bevel_mm) * fitting.size_mm
