"""A short piece of sound weld, seen from straight above: far quicker to draw than a lap."""

from dataclasses import replace

import cv2
import numpy as np

from weld_sim.fittings import COVERS, draw_fitting, outline, rise_at
from weld_sim.scenario import Joint, draw_flaw
from weld_sim.steel.bead import CELL_MM
from weld_sim.steel.photo import GAMMA
from weld_sim.steel.processes import PROCESSES
from weld_sim.steel.skin import Skin

#: A ring of this diameter unrolls to 52 mm of weld.
_DIAMETER_MM, _TILE = 16.6, 640
#: The columns that are kept: 24 mm each side of the weld's middle.
_KEPT = slice(60, -61)
_STEELS = ("plain", "mag", *PROCESSES)


def swatch(seed: int) -> tuple[np.ndarray, float]:
    """The BGR picture in cells of CELL_MM, with the weld down its middle, and the cap's width in cells.

    Some have an undercut or a gouge, whose shadow is neither a crack nor a pore. Others have a welder's stamp, the
    edge of a coating or a clamp, or the foot of a hub.
    """
    rng = np.random.default_rng([seed, 7])
    width = rng.uniform(8, 22)
    joint = Joint(
        seed=seed,
        diameter_mm=_DIAMETER_MM,
        cap_width_mm=width,
        cap_height_mm=rng.uniform(0.4, 1.0) * (1 + 0.13 * width),
        passes=int(rng.choice([1, 1, 2, 3])) if width > 14 else 1,
        spatter=int(rng.choice([0, 0, 4, 25])),
        marks=int(rng.choice([0, 1, 3])),
        gloss=rng.uniform(0.05, 1),
        seam_deg=rng.uniform(0, 360) if rng.random() < 0.05 else None,
        steel=str(rng.choice(_STEELS)),
        stamps=int(rng.random() < 0.2),
    )
    if rng.random() < 0.3:
        kind, side = str(rng.choice([*COVERS, "flange", "wall_step"])), int(rng.choice([-1, 1]))
        joint = replace(joint, fittings=(draw_fitting(kind, side, 200, rng),))
    if rng.random() < 0.2:
        joint = joint.with_flaws(draw_flaw("undercut", rng.uniform(0, 360), joint, rng, slight=True))
    elif rng.random() < 0.15:
        joint = joint.with_flaws(draw_flaw("gouge", rng.uniform(0, 360), joint, rng))
    skin = Skin(joint, _TILE)
    layers = skin.layers
    layers.height += rise_at(outline(joint.fittings, width, _DIAMETER_MM), skin.bead.y, np.zeros(1))
    height, kept, paint, gloss = (each[:, _KEPT] for each in (layers.height, layers.kept, layers.paint, layers.gloss))
    reflectance = paint + kept[..., None] * skin.steel[: height.shape[0], : height.shape[1]]
    radiance = reflectance * _light(height, gloss, rng)[..., None]
    exposed = radiance * (rng.uniform(0.4, 1.0) / np.percentile(radiance[::8, ::8], 98))
    return cv2.convertScaleAbs(cv2.pow(exposed.clip(1e-5, 1), 1 / GAMMA), alpha=255), width / CELL_MM


def _light(height: np.ndarray, gloss: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Of the sky and up to three lamps, some of them low."""
    down, across = np.gradient(cv2.GaussianBlur(height, (0, 0), 0.8), np.float32(CELL_MM))
    upright = 1 / np.sqrt(1 + down**2 + across**2)
    light = rng.uniform(0.1, 0.8) * (0.5 + 0.5 * upright)
    count, shine = rng.integers(1, 4), rng.uniform(8, 80)
    for x, y in rng.normal(0, rng.choice([0.3, 0.7]), (count, 2)).tolist():
        facing = (upright * (1 - x * across - y * down)).clip(0) / (1 + x * x + y * y) ** 0.5
        mirroring = (upright * (1 - x / 2 * across - y / 2 * down)) ** 2 / (1 + (x * x + y * y) / 4)
        light += facing / count * (1 + 3 * gloss / (1 + (1 - mirroring) * shine) ** 2)
    return light
