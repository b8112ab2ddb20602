"""The weld's shape: a height map over the unrolled band, with the exact truth of its shape flaws."""

from typing import Any

import numpy as np

from weld_core.filters import ring_mean
from weld_sim.fittings import outline, rise_at
from weld_sim.noise import ring_noise, smoothstep
from weld_sim.scenario import Flaw, Joint

CELL_MM = 0.1
HALF_BAND_MM = 30.0
#: A sunken cap's height is that of its lowest point within this share of its width, as the gauge defines it.
_MIDDLE_SHARE = 0.7

Truth = dict[str, Any]


class Bead:
    """Rows run round the pipe from the top, columns along +y. Arrays of one column hold a value for each row."""

    def __init__(self, joint: Joint, rng: np.random.Generator) -> None:
        self.joint = joint
        self.circumference = np.pi * joint.diameter_mm
        self.rows = round(self.circumference / CELL_MM)
        self.s = (np.arange(self.rows, dtype=np.float32) * self.circumference / self.rows)[:, None]
        self.y = np.arange(-HALF_BAND_MM, HALF_BAND_MM + CELL_MM / 2, CELL_MM, dtype=np.float32)
        self.truth: list[Truth] = []

        def wave(period_mm: float) -> np.ndarray:
            return ring_noise(rng, self.rows, period_mm / CELL_MM)[:, None]

        self.centre = wave(120) * rng.uniform(0.1, 0.8)
        self.width = joint.cap_width_mm * (1 + wave(40) * rng.uniform(0.01, 0.04)) + 1e-3
        self.cap = joint.cap_height_mm * (1 + wave(30) * rng.uniform(0.02, 0.07)) * (joint.cap_width_mm > 0)
        self.step = joint.high_low_mm * np.cos(self.s / self.circumference * 2 * np.pi + rng.uniform(0, 7))
        #: Position across the cap: 0 at its centre and ±1 at the toes.
        self.across = (self.y - self.centre) / (self.width / 2)
        self.on_cap = smoothstep((1 - np.abs(self.across)) * self.width / 2 / rng.uniform(0.15, 0.7) + 0.3)
        self.on_cap *= joint.cap_width_mm > 0
        self.grooves = np.zeros_like(self.across)
        # Flaws draw from a stream of their own, so that a joint keeps its steel when one is repaired.
        of_flaws = np.random.default_rng([joint.seed, 8])
        for flaw in joint.flaws:
            self._add(flaw, of_flaws)

        self._fullness = rng.uniform(0.85, 1.5)
        self._valleys = rng.uniform(0.1, 0.25) if joint.passes > 1 else 0.0
        crown, local = self._crown(self.across), self.in_pass(self.across)
        waves = round(self.circumference / rng.uniform(0.9, 3.2))
        phase = (self.s + local**2 * self.width * rng.uniform(-0.35, 0.35) / joint.passes) / self.circumference * waves
        #: The ripples that freezing leaves, from -1 to 1.
        self.ripple = np.sin(2 * np.pi * (phase + wave(5) * rng.uniform(0.05, 0.4))) * (0.75 + 0.2 * wave(3)).clip(
            0.1, 1
        )
        self.ripple *= self.on_cap
        ramp = self.step / 2 * self.across.clip(-1, 1)
        self.height = self.cap * crown + ramp - self.grooves
        crest = np.where(crown > 0, self.height, -9).max(1, keepdims=True)
        trough = np.where(np.abs(self.across) < _MIDDLE_SHARE, self.cap * crown + ramp, 9).min(1, keepdims=True)
        self.peak = np.where(self.cap > 0, crest, np.minimum(trough, self.cap))
        rises = [
            (
                self.cap * self._crown(1 - 2 * (start + 1.4) / self.width)
                - self.cap * self._crown(1 - 2 * start / self.width)
            )
            for start in (0, 0.4)
        ]
        #: Between the parent and the steepest chord of 1.4 mm at the flank's foot, on the lower pipe.
        self.toe_angle = 180 - np.degrees(
            np.arctan((np.maximum(*rises) / 1.4 + np.abs(self.step) / self.width).clip(0))
        )
        # Other steels and photos bring ripples of their own.
        plain = joint.steel == "plain" and not joint.photo
        self.height += self.ripple * rng.uniform(0.01, 0.07) * crown**0.5 * plain
        for flaw, truth in zip((flaw for flaw in joint.flaws if self._is_shape(flaw)), self.truth, strict=True):
            row = self.row_of(flaw.angle_deg)
            if flaw.kind == "excess":
                truth["height_mm"] = float(self.peak[row, 0])
            if flaw.kind == "underfill":
                truth["depth_mm"] = float(-(self.cap * crown + ramp)[row].min() - abs(self.step[row, 0]) / 2)

    def in_pass(self, across: np.ndarray) -> np.ndarray:
        """The position across one pass of the cap."""
        return ((across + 1) * self.joint.passes) % 2 - 1 if self.joint.passes > 1 else across

    def _crown(self, across: np.ndarray) -> np.ndarray:
        """The cap's section, whose peak is 1."""

        def section(places: np.ndarray) -> np.ndarray:
            fullness = self._fullness * (0.8 if self._valleys else 1)
            return (1 - places**2).clip(0) ** fullness * (1 - self._valleys * self.in_pass(places) ** 2)

        return section(across) / float(section(np.linspace(0, 1, 500)).max())

    def row_of(self, angle_deg: float) -> int:
        return round(angle_deg / 360 * self.rows) % self.rows

    def column_of(self, row: int, across: float) -> int:
        y = self.centre[row, 0] + across * self.width[row, 0] / 2
        return round((y + HALF_BAND_MM) / CELL_MM)

    def axial_of(self, flaw: Flaw) -> float:
        row = self.row_of(flaw.angle_deg)
        return float(self.centre[row, 0] + flaw.across * self.width[row, 0] / 2)

    def profile(self) -> dict[str, list[float]]:
        rows = [self.row_of(angle) for angle in range(360)]
        # Heights are from the parent at the toes, and a toe may have wandered up a fitting's taper.
        fittings = outline(self.joint.fittings, self.joint.cap_width_mm, self.joint.diameter_mm)
        angles = self.s / self.circumference * 360
        low, high = (rise_at(fittings, self.centre + side * self.width / 2, angles) for side in (-1, 1))
        cap = ring_mean(self.peak - (low + high) / 2, round(5 / CELL_MM) + 1)
        columns = {"cap_height_mm": cap, "width_mm": self.width}
        columns |= {"high_low_mm": self.step + high - low, "toe_angle_deg": self.toe_angle}
        return {name: values[rows, 0].astype(float).round(3).tolist() for name, values in columns.items()}

    @staticmethod
    def _is_shape(flaw: Flaw) -> bool:
        return flaw.kind in ("undercut", "underfill", "excess", "misalignment")

    def _add(self, flaw: Flaw, rng: np.random.Generator) -> None:
        if not self._is_shape(flaw):
            return
        half = self.circumference / 2
        distance = np.abs((self.s - flaw.angle_deg / 180 * half + half) % self.circumference - half)
        share = smoothstep((flaw.length_mm / 2 - distance) / min(rng.uniform(3, 8), flaw.length_mm / 2 + 0.1) + 0.5)
        truth = {"kind": flaw.kind, "angle_deg": flaw.angle_deg, "axial_mm": self.axial_of(flaw)}
        truth |= {"length_mm": flaw.length_mm}
        if flaw.kind == "undercut":
            drawn = rng.uniform(0.9, 1.5)
            reach = flaw.groove_mm / 2 if flaw.groove_mm else drawn
            offset = (self.across * flaw.across - 1) * self.width / 2 - reach * 0.7
            rows = share[:, 0] > 0
            self.grooves[rows] += flaw.size_mm * share[rows] * (1 - (offset[rows] / reach) ** 2).clip(0) ** 1.5
            truth |= {"depth_mm": flaw.size_mm, "axial_mm": self.axial_of(flaw) + flaw.across * reach * 0.7}
        elif flaw.kind == "misalignment":
            self.step = flaw.size_mm * np.cos(distance / half * np.pi / 2) ** 8
            at_half = 4 * half / np.pi * np.arccos(0.5 ** (1 / 8))
            truth |= {"height_mm": flaw.size_mm, "length_mm": float(at_half)}
        else:
            target = flaw.size_mm if flaw.kind == "excess" else -flaw.size_mm - np.abs(self.step) / 2
            self.cap = self.cap + share * (target - self.cap)
        self.truth.append(truth)
