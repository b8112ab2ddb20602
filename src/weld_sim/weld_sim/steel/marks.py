"""Small things on steel, flaws and their harmless look-alikes, each drawn on a window of its own.

Colours are linear BGR reflectances. Rows run along the weld.
"""

import cv2
import numpy as np

from weld_sim.noise import band_noise

BLACK = np.full(3, 0.004, np.float32)
#: Amber, brown, pale and grey-violet glass.
_SILICATES = np.array([[0.05, 0.16, 0.4], [0.04, 0.07, 0.15], [0.25, 0.38, 0.5], [0.13, 0.11, 0.15]], np.float32)


class Mark:
    """What lies under the window shows by the share `kept`, and `paint` is added to it."""

    def __init__(self, body: np.ndarray) -> None:
        #: The share of each cell that the thing itself covers, without its rim or shadow.
        self.body = body.astype(np.float32)
        self.rise_mm = np.zeros_like(self.body)
        self.kept = np.ones_like(self.body)
        self.paint = np.zeros((*body.shape, 3), np.float32)

    def lay(self, share: np.ndarray, colour: np.ndarray) -> None:
        self.paint += share[..., None] * (colour - self.paint)
        self.kept *= 1 - share

    def shade(self, factor: np.ndarray) -> None:
        self.paint *= factor[..., None]
        self.kept *= factor


class _Blob:
    """A ragged ellipse. `radius` is 1 on its edge, and `lit` runs from -1 to 1 across it, towards the light."""

    def __init__(
        self, length_mm: float, width_mm: float, cell_mm: float, ragged: float, reach: float, rng: np.random.Generator
    ) -> None:
        """The window reaches to `reach` times the ellipse."""
        halves = [int(reach * side / 2 / cell_mm) + 2 for side in (length_mm, width_mm)]
        self._along = np.arange(-halves[0], halves[0] + 1, dtype=np.float32)[:, None] * (2 * cell_mm / length_mm)
        self._across = np.arange(-halves[1], halves[1] + 1, dtype=np.float32) * (2 * cell_mm / width_mm)
        self._rng, self._cell_mm = rng, cell_mm
        self._light = rng.uniform(0, 2 * np.pi)
        self.radius = np.hypot(self._along, self._across)
        self.radius *= np.exp(ragged * self.noise(width_mm * 0.35) + ragged / 3 * self.noise(width_mm * 0.12))
        self.lit = self._along * np.cos(self._light) + self._across * np.sin(self._light)
        #: How far inside the edge each cell lies.
        self.inside_mm = (1 - self.radius) * min(length_mm, width_mm) / 2
        self.body = (self.inside_mm / max(cell_mm, rng.uniform(0.1, 0.25)) + 0.5).clip(0, 1)
        self.dome_mm = np.sqrt((1 - self.radius**2).clip(0)) * min(length_mm, width_mm) / 2

    def noise(self, grain_mm: float) -> np.ndarray:
        return band_noise(self._rng, self.radius.shape, max(grain_mm / self._cell_mm, 1))

    def spot(self, towards_light: float, size: float) -> np.ndarray:
        """A soft spot, placed and sized in radii."""
        along = self._along - towards_light * np.cos(self._light)
        across = self._across - towards_light * np.sin(self._light)
        return np.exp(-(((along**2 + across**2) / size**2) ** 2))

    def rim(self, width_mm: float, outside_mm: float = 0.0) -> np.ndarray:
        return np.exp(-(((self.inside_mm + outside_mm) / width_mm) ** 2))


def pore(length_mm: float, width_mm: float, cell_mm: float, rng: np.random.Generator) -> Mark:
    """A dark pit. Some have a wall that catches light, a glint at the bottom or a bright lip."""
    blob = _Blob(length_mm, width_mm, cell_mm, 0.1 * rng.random() ** 2, 1.6, rng)
    mark = Mark(blob.body)
    mark.rise_mm -= blob.dome_mm * rng.uniform(0.1, 0.9)
    lit_wall = (-blob.lit).clip(0, 1) ** 2 * max(rng.uniform(-0.5, 0.5), 0)
    mark.lay(blob.body * rng.uniform(0.72, 0.98) * (1 - lit_wall), BLACK)
    if rng.random() < 0.25:
        mark.lay(blob.spot(rng.uniform(-0.5, 0.3), rng.uniform(0.12, 0.25)) * rng.uniform(0.2, 0.7), _grey(0.6))
    if rng.random() < 0.3:
        mark.shade(1 + blob.rim(0.2, 0.3) * (1 - rng.random() * blob.lit.clip(-1, 1)) * rng.uniform(0.1, 0.6))
    return mark


def bright_pore(length_mm: float, width_mm: float, cell_mm: float, rng: np.random.Generator) -> Mark:
    """A deep pit whose bare bottom shines, inside a wall that lies in shadow."""
    blob = _Blob(length_mm, width_mm, cell_mm, 0.06 * rng.random(), 1.4, rng)
    mark = Mark(blob.body)
    mark.rise_mm -= blob.dome_mm * rng.uniform(0.6, 1.1)
    mark.shade(1 + blob.body * (np.exp(0.25 * blob.noise(0.4)) * rng.uniform(1.0, 2.2) - 1))
    wall = blob.body * (1 - blob.spot(rng.uniform(-0.25, 0), rng.uniform(0.55, 0.95)))
    mark.lay(wall * rng.uniform(0.45, 0.95), BLACK)
    return mark


def spatter(size_mm: float, cell_mm: float, rng: np.random.Generator) -> Mark:
    """A ball with a highlight, a dark side and a shadow."""
    blob = _Blob(size_mm, size_mm * rng.uniform(0.85, 1), cell_mm, 0.05 * rng.random(), 2.2, rng)
    mark = Mark(blob.body)
    mark.rise_mm += blob.dome_mm * rng.uniform(0.5, 1.0)
    side_light = rng.random()
    mark.shade(1 - blob.spot(-0.9 * side_light, rng.uniform(0.9, 1.25)) * rng.uniform(0.1, 0.8))
    metal = _grey(rng.uniform(0.1, 0.55)) * np.exp(rng.normal(0.05, 0.15) * np.array([-1, 0, 1]))
    roundness = np.exp(side_light * blob.lit.clip(-1, 1) - rng.uniform(0, 1) * blob.radius.clip(max=1) ** 2)
    mark.lay(blob.body, roundness[..., None] * metal)
    mark.lay(blob.spot(0.5 * side_light, rng.uniform(0.2, 0.45)) * rng.uniform(0.2, 1), _grey(0.9))
    return mark


def silicate_island(length_mm: float, width_mm: float, cell_mm: float, rng: np.random.Generator) -> Mark:
    """The harmless glass that a MAG arc leaves on its bead: mottled, with a dark rim and glints."""
    blob = _Blob(length_mm, width_mm, cell_mm, rng.uniform(0.03, 0.22), 1.5, rng)
    mark = Mark(blob.body)
    first, second = _SILICATES[rng.integers(len(_SILICATES), size=2)] * rng.uniform(0.6, 1.4)
    mixed = (0.5 + 0.5 * blob.noise(width_mm * 0.5)).clip(0, 1)[..., None]
    mottled = np.exp(blob.noise(0.5) * rng.uniform(0.1, 0.4))[..., None]
    mark.lay(blob.body * rng.uniform(0.7, 1), (first + mixed * (second - first)) * mottled)
    broken = (0.7 + 0.4 * blob.noise(width_mm * 0.6)).clip(0, 1)
    mark.shade(1 - blob.rim(rng.uniform(0.12, 0.35)) * broken * rng.uniform(0, 0.8))
    glints = (blob.noise(rng.uniform(0.4, 0.9)) - rng.uniform(0.8, 2)).clip(0, 1)
    mark.lay(glints * blob.body, _grey(0.9))
    return mark


def slag(length_mm: float, width_mm: float, cell_mm: float, rng: np.random.Generator) -> Mark:
    """An inclusion that breaks the surface: dull, and nearly black."""
    blob = _Blob(length_mm, width_mm, cell_mm, rng.uniform(0.02, 0.15), 1.4, rng)
    mark = Mark(blob.body)
    mark.rise_mm -= blob.dome_mm * rng.uniform(0, 0.3)
    colour = np.array([0.02, 0.028, 0.04], np.float32) * rng.uniform(0.4, 1.3)
    mark.lay(blob.body * rng.uniform(0.9, 1), np.exp(blob.noise(0.5) * rng.uniform(0, 0.25))[..., None] * colour)
    return mark


def slag_crust(length_mm: float, width_mm: float, cell_mm: float, rng: np.random.Generator) -> Mark:
    """Slag that was not chipped off the cap: a raised crust, brown or grey, that hides the ripples under it."""
    blob = _Blob(length_mm, width_mm, cell_mm, rng.uniform(0.05, 0.2), 1.5, rng)
    mark = Mark(blob.body)
    mark.rise_mm += (blob.inside_mm / 0.6).clip(0, 1) * rng.uniform(0.4, 1.2)
    colour = rng.uniform(0.03, 0.12) * np.exp(rng.uniform(0, 0.5) * np.array([-1, 0, 1]))
    mottled = blob.noise(0.5) * rng.uniform(0.05, 0.2) + blob.noise(3) * rng.uniform(0.05, 0.25)
    mark.lay(blob.body, np.exp(mottled)[..., None] * colour)
    return mark


def arc_strike(length_mm: float, width_mm: float, cell_mm: float, rng: np.random.Generator) -> Mark:
    """A pitted patch of melted parent metal, in a scorched ring."""
    blob = _Blob(length_mm, width_mm, cell_mm, rng.uniform(0.02, 0.16), 1.9, rng)
    mark = Mark(blob.body)
    pitted = blob.noise(rng.uniform(0.45, 0.9))
    mark.rise_mm += blob.body * pitted * 0.15
    scorch = np.array([0.08, 0.04, 0.04], np.float32) * np.exp(rng.normal(-0.2, 0.3, 3))
    mark.lay(blob.rim(width_mm * rng.uniform(0.1, 0.2), width_mm * 0.06) * rng.uniform(0.6, 0.9), scorch)
    mark.lay(blob.body, np.exp(pitted * rng.uniform(0.35, 0.7))[..., None] * _grey(rng.uniform(0.2, 0.6)))
    return mark


def stain(size_mm: float, cell_mm: float, rng: np.random.Generator) -> Mark:
    """A soft spot of soot, oil or rust."""
    blob = _Blob(size_mm * rng.uniform(1, 2), size_mm, cell_mm, rng.uniform(0.1, 0.35), 2.0, rng)
    mark = Mark(blob.body)
    share = cv2.GaussianBlur(blob.body, (0, 0), size_mm * rng.uniform(0.08, 0.3) / cell_mm)
    mark.lay(share * rng.uniform(0.25, 0.65), np.array([0.03, 0.06, 0.12]) * rng.uniform(0.3, 2))
    return mark


def _grey(level: float) -> np.ndarray:
    return np.full(3, level, np.float32)
