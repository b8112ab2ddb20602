"""Welded parts: fillets placed in space, and the plates beside them."""

from dataclasses import dataclass, field, replace

import numpy as np

from weld_sim.scans.fillet import Fillet, Undercut

SHAPES = ("corner", "tee", "lap", "stub", "junction")


@dataclass(frozen=True)
class Seam:
    """A fillet whose s, u and v run along the rows of `axes`; or, with a `radius`, round a stub that stands on z."""

    fillet: Fillet
    #: How much of each plate is scanned beyond its toe.
    beside: float = 20.0
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))
    radius: float | None = None
    #: The share of its length that is scanned.
    scanned: float = 1.0

    def placed(self, s: np.ndarray, section: np.ndarray) -> np.ndarray:
        u, v = section.real, section.imag
        if self.radius is None:
            return self.origin + np.column_stack([s, u, v]) @ self.axes
        turn = s / self.radius
        return np.column_stack([(self.radius + u) * np.cos(turn), (self.radius + u) * np.sin(turn), v])


@dataclass(frozen=True)
class Part:
    seams: tuple[Seam, ...]
    #: Whether its three seams run along x, y and z from a corner in which they meet.
    junction: bool = False

    def shows(self, number: int, points: np.ndarray) -> np.ndarray:
        """Which points of one seam's surface are not buried in another, nor scanned with it."""
        return points.argmax(1) == number if self.junction else np.ones(len(points), bool)


def part_of(shape: str, fillet: Fillet, beside: float = 20.0, web: float = 8.0) -> Part:
    """A tee has a fillet on each side of its `web`. A stub's is as long as the stub's circumference."""
    seam = Seam(fillet, beside)
    others = [replace(fillet, seed=fillet.seed + number, undercut=None) for number in (1, 2)]
    if shape == "tee":
        behind = replace(others[0], angle_deg=180 - fillet.angle_deg)
        origin = np.array([0, -web / np.sin(np.radians(fillet.angle_deg)), 0])
        return Part((seam, Seam(behind, beside, origin, np.diag([1.0, -1, 1]))))
    if shape == "junction":
        turned = (Seam(each, beside, axes=np.roll(np.eye(3), by, 1)) for by, each in enumerate(others, 1))
        return Part((seam, *turned), junction=True)
    return Part((replace(seam, radius=fillet.length / (2 * np.pi)) if shape == "stub" else seam,))


def random_part(rng: np.random.Generator, shape: str) -> Part:
    """Legs of 3 to 14 mm, equal or not; flat, convex or concave; half of the first seams have an undercut."""
    leg = rng.uniform(4, 11)
    legs = leg, leg * rng.uniform(0.75, 1.3)
    angle = rng.uniform(65, 115) if shape in ("corner", "tee") and rng.random() < 0.6 else 90.0
    length = np.pi * rng.uniform(27, 115) if shape == "stub" else rng.uniform(70, 200)
    # A lap's fillet may reach the top of the edge, or leave some of it bare.
    step = legs[1] + rng.choice([-1, rng.uniform(0.5, 5)]) if shape == "lap" else np.inf
    side = 0 if shape == "lap" else int(rng.integers(2))
    cut = Undercut(
        side, length * rng.uniform(0.4, 0.6), rng.uniform(12, 30), rng.uniform(0.3, 1.2), rng.uniform(1.5, 3)
    )
    fillet = Fillet(
        length,
        (legs[0], min(legs[1], step + 0.5)),
        bulge=min(legs) * rng.uniform(-0.12, 0.22),
        angle_deg=angle,
        waver=rng.uniform(0.1, 0.4),
        ripple=rng.uniform(0.02, 0.1),
        runs=int(rng.choice([1, 2, 3])) if leg > 9 else 1,
        undercut=cut if rng.random() < 0.5 else None,
        step=step,
        seed=int(rng.integers(2**31)),
    )
    part = part_of(shape, fillet, rng.uniform(12, 35), rng.uniform(3, 12))
    if shape == "stub" and rng.random() < 0.4:
        return Part((replace(part.seams[0], scanned=rng.uniform(0.4, 0.8)),))
    return part
