"""What a weld meets besides plain pipe: fittings, and what covers the steel. Lengths are in millimetres."""

from dataclasses import dataclass

import numpy as np

from weld_sim.noise import smoothstep

#: These reshape the steel, and these lie on it.
SHAPED = ("flange", "reducer", "eccentric_reducer", "tee", "elbow", "wall_step")
COVERS = ("coating", "clamp")
FITTINGS = (*SHAPED, *COVERS)

#: The outline is tabulated this finely, this far each way from the weld.
OUTLINE_STEP_MM, OUTLINE_REACH_MM = 0.25, 160.0
#: The columns of that table; see `outline`.
SWELL, OFFSET, CROTCH, SINE, COSINE, HIGHEST = range(6)

#: A flange's disc stands this far above its hub, and is this thick.
_DISC_MM, _DISC_THICKNESS_MM = 28.0, 24.0
#: The radius over which a reducer's cone blends into its ends, as a length along the pipe.
_KNUCKLE_MM = 6.0
_HIGHEST_CROTCH_MM = 40.0


@dataclass(frozen=True)
class Fitting:
    kind: str
    #: -1 or 1, along the pipe's y.
    side: int
    #: The plain pipe between the toe and where it begins.
    land_mm: float
    #: How far the radius changes in all; negative where a reducer narrows. A cover's thickness; a bend's radius.
    size_mm: float
    #: The change of radius for each millimetre along a hub, cone or taper.
    slope: float = 0.27
    #: Where a tee's branch or an elbow's inside lies, or an eccentric reducer's steep side.
    angle_deg: float = 0.0


def draw_fitting(kind: str, side: int, diameter_mm: float, rng: np.random.Generator) -> Fitting:
    """A flange's size is drawn as the length of its hub."""
    land, size, slope_deg = {
        "flange": ((2, 14), (20, 55), (7, 30)),
        "reducer": ((0, 18), (0.08 * diameter_mm, 0.16 * diameter_mm), (8, 25)),
        "eccentric_reducer": ((0, 18), (0.08 * diameter_mm, 0.16 * diameter_mm), (6, 14)),
        "tee": ((10, 30), (0.1 * diameter_mm + 8, 0.2 * diameter_mm + 8), (0, 0)),
        "elbow": ((-6, 4), (diameter_mm, 1.5 * diameter_mm), (0, 0)),
        "wall_step": ((0, 6), (1.5, 6), (14, 30)),
        "coating": ((9, 18), (0.4, 3), (0, 0)),
        "clamp": ((9, 18), (1.5, 4), (0, 0)),
    }[kind]
    slope = float(np.tan(np.radians(rng.uniform(*slope_deg))))
    scale = rng.choice([-1, 1]) if kind.endswith("reducer") else slope if kind == "flange" else 1
    return Fitting(kind, side, rng.uniform(*land), float(scale * rng.uniform(*size)), slope, rng.uniform(0, 360))


def outline(fittings: tuple[Fitting, ...], cap_width_mm: float, diameter_mm: float) -> np.ndarray:
    """The pipe's cross-section at each step along it.

    It is a circle whose radius has grown by SWELL, and whose centre lies OFFSET towards the direction of SINE and
    COSINE. In that direction, a branch adds CROTCH. Nothing between the weld and that step stands over HIGHEST.
    """
    y = np.arange(-OUTLINE_REACH_MM, OUTLINE_REACH_MM + OUTLINE_STEP_MM / 2, OUTLINE_STEP_MM)
    table = np.zeros((len(y), 6))
    for fitting in (each for each in fittings if each.kind in SHAPED):
        own = y * fitting.side > 0
        beyond = (np.abs(y[own]) - cap_width_mm / 2 - fitting.land_mm).clip(0)
        for column, values in _section(fitting, beyond, diameter_mm).items():
            table[own, column] = values
        table[own, SINE : COSINE + 1] = np.sin(np.radians(fitting.angle_deg + np.array([0, 90])))
    top, middle = table[:, SWELL] + np.abs(table[:, OFFSET]) + table[:, CROTCH], len(y) // 2
    for half in (np.s_[middle:], np.s_[middle::-1]):
        table[half, HIGHEST] = np.maximum.accumulate(top[half])
    return table


def rise_at(table: np.ndarray, y: np.ndarray, angle_deg: np.ndarray) -> np.ndarray:
    """How far an outline stands over plain pipe at places near the weld, where it is still nearly round."""
    places = np.linspace(-OUTLINE_REACH_MM, OUTLINE_REACH_MM, len(table))
    swell, offset, sine, cosine = (np.interp(y, places, table[:, column]) for column in (SWELL, OFFSET, SINE, COSINE))
    return swell + offset * (sine * np.sin(np.radians(angle_deg)) + cosine * np.cos(np.radians(angle_deg)))


def _section(fitting: Fitting, beyond: np.ndarray, diameter_mm: float) -> dict[int, np.ndarray]:
    """The outline's columns, at these distances beyond the land."""
    size = abs(fitting.size_mm)
    length = size / max(fitting.slope, 1e-3)
    if fitting.kind == "elbow":
        hidden = min(fitting.land_mm, 0) ** 2  # The curve may begin under the weld, which fills it.
        return {OFFSET: ((beyond**2 - hidden) / (2 * size)).clip(0, 0.4 * diameter_mm)}
    if fitting.kind == "tee":
        return {CROTCH: (beyond**2 / (2 * size)).clip(max=_HIGHEST_CROTCH_MM)}
    if fitting.kind == "wall_step":
        return {SWELL: beyond.clip(max=length) * fitting.slope}
    if fitting.kind == "flange":
        disc = smoothstep(beyond - length) - smoothstep(beyond - length - _DISC_THICKNESS_MM)
        return {SWELL: beyond.clip(max=length) * fitting.slope + disc * _DISC_MM}
    cone = (_rounded_ramp(beyond) - _rounded_ramp(beyond - length)) * fitting.slope * np.sign(fitting.size_mm)
    return {SWELL: cone, OFFSET: cone * (fitting.kind == "eccentric_reducer")}


def _rounded_ramp(beyond: np.ndarray) -> np.ndarray:
    return beyond.clip(0, _KNUCKLE_MM) ** 2 / (2 * _KNUCKLE_MM) + (beyond - _KNUCKLE_MM).clip(0)
