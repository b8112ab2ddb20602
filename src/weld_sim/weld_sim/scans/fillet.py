"""One fillet weld's exact surface, in its own cross-sections. Lengths are in millimetres.

The root is the origin of each section. The first plate runs along +u, and the second stands at an angle to it.
"""

from dataclasses import dataclass

import numpy as np

from weld_sim.noise import ring_noise

_KNOT_MM = 0.25


@dataclass(frozen=True)
class Undercut:
    """A groove in the first (0) or the second (1) plate, which begins at the toe."""

    side: int
    middle: float
    length: float
    depth: float
    width: float = 2.0

    def depth_at(self, s: np.ndarray) -> np.ndarray:
        return self.depth * (1 - (2 * (s - self.middle) / self.length) ** 4).clip(0)


@dataclass(frozen=True)
class Fillet:
    length: float
    legs: tuple[float, float] = (7.0, 7.0)
    #: How far the face's middle stands out of the line between the toes; negative where it is concave.
    bulge: float = 0.5
    angle_deg: float = 90.0
    #: The standard deviation of a leg along the weld, and the height of the face's ripples.
    waver: float = 0.25
    ripple: float = 0.06
    #: A face of several runs has a valley between each two.
    runs: int = 1
    undercut: Undercut | None = None
    #: In a lap joint the second plate is an edge of this height, and its top then runs back along -u.
    step: float = np.inf
    seed: int = 0

    def _wave(self, s: np.ndarray, number: int, period: float) -> np.ndarray:
        knots = ring_noise(np.random.default_rng([self.seed, number]), int(self.length / _KNOT_MM), period / _KNOT_MM)
        return np.interp(s, np.linspace(0, self.length, len(knots), endpoint=False), knots, period=self.length)

    def legs_at(self, s: np.ndarray) -> np.ndarray:
        first, second = (leg + self.waver * self._wave(s, side, 25) for side, leg in enumerate(self.legs))
        return np.array([first, np.minimum(second, self.step)])

    @property
    def _directions(self) -> np.ndarray:
        """Along each plate from the root, as complex numbers u + iv."""
        return np.array([1, np.exp(1j * np.radians(self.angle_deg))])

    @property
    def width(self) -> float:
        return float(abs(np.diff(self.legs * self._directions)[0]))

    def face(self, s: np.ndarray, share: np.ndarray) -> np.ndarray:
        """u + iv, at a share of the way from the first toe to the second."""
        first, second = (leg * way for leg, way in zip(self.legs_at(s), self._directions, strict=True))
        arch = 4 * share * (1 - share)
        lean = 1 + 0.25 * self._wave(s, 2, 60) * (share - 0.5)
        ripples = self.ripple * self._wave(s + 1.5 * arch, 3, 2.5)
        valleys = 0.5 * (self.runs > 1) * (np.abs(np.sin(np.pi * self.runs * share)) - 0.64)
        height = arch * (self.bulge * lean + 0.4 * self.waver * self._wave(s, 4, 20) + ripples + valleys)
        chord = second - first
        return first + share * chord - 1j * height * chord / np.abs(chord).clip(1e-9)

    def surface(self, s: np.ndarray, across: np.ndarray) -> np.ndarray:
        """u + iv, at about this distance over the surface from the first toe. It is negative on the first plate."""
        legs, width = self.legs_at(s), self.width
        plates = []
        for side, (beyond, way) in enumerate(zip((-across, across - width), self._directions, strict=True)):
            along, sunk = legs[side] + beyond, np.zeros(len(s))
            if (cut := self.undercut) and cut.side == side:
                sunk = cut.depth_at(s) * np.sin(np.pi * (beyond / cut.width).clip(0, 1))
            if side == 1:
                along, sunk = np.minimum(along, self.step), sunk + (along - self.step).clip(0)
            plates.append(way * (along + (1j if side else -1j) * sunk))
        face = self.face(s, (across / max(width, 1e-9)).clip(0, 1))
        return np.where(across < 0, plates[0], np.where(across > width, plates[1], face))

    def truth(self, s: np.ndarray) -> dict[str, np.ndarray]:
        """The throat is the height of the largest isosceles triangle that the section holds."""
        face = self.face(*np.broadcast_arrays(s[:, None], np.linspace(0, 1, 101)))
        chord = face[:, -1:] - face[:, :1]
        cut = self.undercut
        return {
            "legs": self.legs_at(s),
            "throat": (face * np.exp(-0.5j * np.radians(self.angle_deg))).real.min(1),
            "convexity": (-((face - face[:, :1]) / chord).imag * np.abs(chord)).max(1),
            "undercut": cut.depth_at(s) if cut else np.zeros(len(s)),
        }
