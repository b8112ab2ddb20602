"""A laser line scanner, with the faults of real ones. Lengths are in millimetres."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from weld_core.frames import pose_from
from weld_sim.scans.parts import Part, Seam

#: The laser's spot rounds a corner over this distance each way.
_SPOT_MM = 0.12


@dataclass(frozen=True)
class Scanner:
    #: Between scan lines, and between the points of a line.
    line_mm: float = 0.5
    point_mm: float = 0.2
    #: 0 for lines straight across the weld, and 90 for lines along it.
    skew_deg: float = 0.0
    #: Standard deviations of a point, and of a whole line.
    noise_mm: float = 0.03
    line_noise_mm: float = 0.02
    #: The share of the points that is lost on the second plate, which the scanner sees at a slant.
    thinning: float = 0.0
    holes: int = 0
    #: Sheets of reflected points that hover before or behind the weld.
    ghosts: int = 0
    #: Shares of the points that are scattered about, and that are written as (0, 0, 0).
    strays: float = 0.0
    zeros: float = 0.0
    #: How far the part is bowed, 100 mm from its middle.
    bow_mm: float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Scanner":
        return cls(
            line_mm=rng.uniform(0.3, 1.2),
            point_mm=rng.uniform(0.1, 0.4),
            skew_deg=rng.choice([0, 0, rng.uniform(0, 60), 90]),
            noise_mm=rng.uniform(0.015, 0.07),
            line_noise_mm=rng.uniform(0, 0.04),
            thinning=rng.uniform(0, 0.6),
            holes=int(rng.integers(1, 8)),
            ghosts=int(rng.integers(1, 5)),
            strays=rng.uniform(0.002, 0.03),
            zeros=rng.choice([0, 0.005, 0.1]),
            bow_mm=rng.uniform(0, 0.5),
        )


@dataclass(frozen=True)
class RenderedScan:
    points: np.ndarray
    #: For each seam, `Fillet.truth` at each millimetre, and the `root` there in the points' frame.
    truth: list[dict[str, np.ndarray]]


def scan_part(rng: np.random.Generator, part: Part, scanner: Scanner, offset: float = 500.0) -> RenderedScan:
    """In any pose, about `offset` from the origin."""
    swept = [sweep(rng, seam, scanner) for seam in part.seams]
    points = np.concatenate([each[part.shows(number, each)] for number, each in enumerate(swept)])
    middle, pose = points.mean(0), pose_from(rng.normal(0, 2, 3), offset * rng.normal(0, 0.6, 3))

    def moved(places: np.ndarray) -> np.ndarray:
        bowed = places + np.outer(((places[:, 0] - middle[0]) / 100) ** 2, [0, 0, scanner.bow_mm])
        return bowed @ pose[:3, :3].T + pose[:3, 3]

    truth = []
    for seam in part.seams:
        s = np.arange(0, seam.scanned * seam.fillet.length)
        truth.append(seam.fillet.truth(s) | {"root": moved(seam.placed(s, np.zeros(len(s), complex)))})
    on_weld = np.concatenate([each["root"] for each in truth])
    return RenderedScan(spoilt(rng, moved(points), on_weld, scanner), truth)


def save_scan(path: Path, points: np.ndarray) -> Path:
    """A PLY file with no colour and no normals, in doubles, which map coordinates need."""
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    header += [*(f"property double {name}" for name in "xyz"), "end_header\n"]
    path.write_bytes("\n".join(header).encode() + points.astype("<f8").tobytes())
    return path


def sweep(rng: np.random.Generator, seam: Seam, scanner: Scanner) -> np.ndarray:
    """One seam's points in the part's own frame, with noise but no other fault."""
    fillet = seam.fillet
    sides = np.array([seam.scanned * fillet.length, fillet.width + 2 * seam.beside])
    cos, sin = np.cos(np.radians(scanner.skew_deg)), np.sin(np.radians(scanner.skew_deg))
    half_across, half_along = np.array([[cos, sin], [sin, cos]]) @ sides / 2
    # The scanner's speed wavers, so its lines are unevenly spaced.
    lines = np.cumsum(scanner.line_mm * rng.uniform(0.8, 1.2, int(2.2 * half_across / scanner.line_mm))) - half_across
    line, along = (each.ravel() for each in np.indices((len(lines), int(2 * half_along / scanner.point_mm))))
    along = (along + rng.random(len(lines))[line]) * scanner.point_mm - half_along
    s, across = np.array([lines[line] * cos - along * sin, lines[line] * sin + along * cos]) + sides[:, None] / 2
    kept = (s >= 0) & (s < sides[0]) & (across >= 0) & (across < sides[1])
    across -= seam.beside
    kept &= rng.random(len(s)) > scanner.thinning * (across / max(fillet.width, 1)).clip(0, 1)
    s, across, line = s[kept], across[kept], line[kept]
    section = np.mean([fillet.surface(s, across + shift) for shift in (-_SPOT_MM, _SPOT_MM)], axis=0)
    section += rng.normal(0, scanner.line_noise_mm, len(lines))[line] * np.exp(0.5j * np.radians(fillet.angle_deg))
    return seam.placed(s, section) + rng.normal(0, scanner.noise_mm, (len(s), 3))


def spoilt(rng: np.random.Generator, points: np.ndarray, on_weld: np.ndarray, scanner: Scanner) -> np.ndarray:
    """Any cloud, with the scanner's holes and reflections. They gather near the places `on_weld`, as steel shines."""

    def patch(largest_mm: float) -> np.ndarray:
        near = on_weld[rng.integers(len(on_weld))] + rng.normal(0, 5, 3)
        middle = points[np.linalg.norm(points - near, axis=1).argmin()]
        return np.linalg.norm((points - middle) * rng.uniform(0.6, 1.4, 3), axis=1) < rng.uniform(1, largest_mm)

    false = []
    for _ in range(scanner.ghosts):
        sheet, way = points[patch(7)], rng.normal(size=3)
        sheet = sheet[rng.random(len(sheet)) < rng.uniform(0.15, 0.8)]
        false.append(sheet + way / np.linalg.norm(way) * rng.uniform(1.5, 8) + rng.normal(0, 0.12, sheet.shape))
    for _ in range(scanner.holes):
        points = points[~patch(4.5)]
    count = int(scanner.strays * len(points))
    scatter = rng.normal(size=(count, 3)) * rng.choice([1.5, 6, 40, 400], (count, 1))
    false += [points[rng.integers(len(points), size=count)] + scatter, np.zeros((int(scanner.zeros * len(points)), 3))]
    return rng.permutation(np.concatenate([points, *false]))
