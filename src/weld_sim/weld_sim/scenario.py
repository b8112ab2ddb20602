"""What a simulated lap consists of, and drawing one from a seed. Lengths are in millimetres."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from weld_core.errors import InputError
from weld_core.settings import Simulation
from weld_sim.fittings import COVERS, FITTINGS, SHAPED, Fitting, draw_fitting
from weld_sim.seams import Seam
from weld_sim.steel.processes import PROCESSES

#: Kinds that `--flaws random` draws from.
COMMON_KINDS = ("crack", "porosity", "undercut", "underfill", "excess")
KINDS = (
    *COMMON_KINDS,
    *("transverse_crack", "toe_crack", "lack_of_fusion", "inclusion", "arc_strike", "burn_through", "misalignment"),
    *("ripple_crack", "bright_pore"),
)
#: Damage beside the weld, and slag left on it.
SITE_KINDS = ("gouge", "dent", "parent_crack", "slag")
CRACK_KINDS = ("crack", "transverse_crack", "toe_crack", "ripple_crack", "lack_of_fusion", "parent_crack")
#: Flaws beside the weld stay this near its middle, so that the rendered band holds them.
_FARTHEST_MM = 26.0
DIAMETERS = (114.3, 141.3, 168.3, 219.1, 273.0, 323.9, 406.4)


@dataclass(frozen=True)
class Flaw:
    """`size_mm` is a crack's or a blob's width, or a shape flaw's depth or height.

    `across` places it: 0 on the weld's centre line, ±1 on a toe.
    """

    kind: str
    angle_deg: float
    length_mm: float
    size_mm: float
    across: float = 0.0
    #: A hollow's width from rim to rim. An undercut's is drawn from the seed if not given.
    groove_mm: float | None = None
    #: The share of the light that a crack takes; drawn from 0.72 to 0.98 if not given.
    darkness: float | None = None
    branches: int = 0
    #: How far a gouge is turned from the weld's direction.
    turn_deg: float = 0.0


@dataclass(frozen=True)
class Photo:
    """A photo for a joint to wear. Its seam is searched for if not given."""

    path: Path
    seam: Seam | None = None


@dataclass(frozen=True)
class Joint:
    """`seed` chooses the texture, the colours and the bead's small variations. A width of 0 means no weld."""

    seed: int
    diameter_mm: float
    wall_mm: float = 8.0
    cap_width_mm: float = 14.0
    cap_height_mm: float = 1.3
    passes: int = 1
    high_low_mm: float = 0.0
    ovality: float = 0.0
    spatter: int = 0
    marks: int = 0
    gloss: float = 0.3
    #: Where a long seam on the +y pipe meets the weld.
    seam_deg: float | None = None
    flaws: tuple[Flaw, ...] = ()
    #: plain, or a welding process. A photo takes its place.
    steel: str = "plain"
    photo: Photo | None = None
    fittings: tuple[Fitting, ...] = ()
    #: How many welders' numbers are struck beside the weld.
    stamps: int = 0

    def with_flaws(self, *flaws: Flaw) -> "Joint":
        return replace(self, flaws=flaws)

    def wearing(self, photo: Photo) -> "Joint":
        """The photo brings its own passes, spatter and marks, and most of its own shine."""
        return replace(self, photo=photo, passes=1, spatter=0, marks=0, seam_deg=None, gloss=self.gloss / 4)


@dataclass(frozen=True)
class Rig:
    """`roll_deg` turns the camera pair about its line of sight: at 0 the baseline lies along the pipe."""

    standoff_mm: float = 120.0
    baseline_mm: float = 30.0
    focal_px: float = 530.0
    size: tuple[int, int] = (640, 480)
    roll_deg: float = 0.0
    pitch_deg: float = 0.0
    offset_mm: float = 0.0
    imu_turn: tuple[float, ...] = (0.0, 0.0, 0.0)
    exposure: float = 1.0
    noise: float = 1.5
    defocus_px: float = 0.4
    motion_blur_px: float = 0.0
    jpeg_quality: int = 88
    readout_s: float = 0.0
    #: How the right camera has turned since it was calibrated.
    drift_deg: tuple[float, ...] = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Drive:
    """A negative `lap_deg` drives backwards. `slope_deg` tilts the pipe."""

    lap_deg: float = 375.0
    start_deg: float = 0.0
    speed_mm_s: float = 50.0
    fps: float = 5.0
    lag_s: float = 0.0
    slope_deg: float = 0.0
    wobble: float = 1.0
    stall_s: float = 0.0
    #: How long it backs up, a third of the way round.
    reverse_s: float = 0.0
    #: It stands for both pictures of each pair, and moves only in between.
    stop_and_go: bool = False
    gyro_bias_dps: float = 3.0
    place: tuple[float, float] | None = (52.0, 5.0)


@dataclass(frozen=True)
class Scenario:
    joint: Joint
    rig: Rig = Rig()
    drive: Drive = Drive()


def draw_flaw(kind: str, angle_deg: float, joint: Joint, rng: np.random.Generator, slight: bool = False) -> Flaw:
    """A flaw that level C rejects or, if `slight` is allowed, one of any size."""
    if kind in ("gouge", "dent"):
        return _draw_hollow(kind, angle_deg, joint, rng)
    side, anywhere = float(rng.choice([-1, 1])), rng.uniform(-0.6, 0.6)
    beside = _beside(joint, side, 4.5, abs(anywhere) / 0.6)
    excess = 1 + 0.15 * joint.cap_width_mm
    length, size, across = {
        "crack": ((4 if slight else 8, 30), (0.2 if slight else 0.3, 0.8), anywhere),
        "transverse_crack": ((4 if slight else 6, joint.cap_width_mm), (0.22 if slight else 0.3, 0.7), anywhere / 3),
        "toe_crack": ((8, 30), (0.3, 0.7), side * rng.uniform(0.95, 1.15)),
        "ripple_crack": ((6, 0.8 * max(joint.cap_width_mm, 8)), (0.3, 0.7), anywhere / 6),
        "bright_pore": ((2.4, 4.2), (1, 1), anywhere),
        "lack_of_fusion": ((8, 30), (0.5, 1.0), side),
        "porosity": ((0.7 if slight else 2.4, 4.2), (1, 1), anywhere * (1.4 if slight else 1)),
        "inclusion": ((4, 10), (1.5, 3.5), anywhere),
        "arc_strike": ((4, 9), (3, 5), beside),
        "parent_crack": ((10, 30), (0.3, 0.7), beside),
        "slag": ((8, 25), (0.3 * joint.cap_width_mm, 0.6 * joint.cap_width_mm), anywhere / 2),
        "burn_through": ((6, 9), (1, 1), anywhere / 4),
        "undercut": ((8 if slight else 22, 45), (0.2 if slight else 0.75, 1.3), side),
        "underfill": ((15 if slight else 30, 45), (0.3 if slight else 1.05, 1.5), 0.0),
        "excess": ((20, 45), (excess + 0.8, excess + 2.2), 0.0),
        "misalignment": ((0, 0), (3.5, 4.2), 0.0),
    }[kind]
    length_mm = float(np.exp(rng.uniform(*np.log(length)))) if kind != "misalignment" else 0.0
    round_one = kind in ("porosity", "bright_pore", "burn_through")
    flaw = Flaw(kind, angle_deg % 360, length_mm, length_mm if round_one else rng.uniform(*size), across)
    if kind not in CRACK_KINDS or kind == "lack_of_fusion" or (joint.steel == "plain" and not joint.photo):
        return flaw
    return replace(flaw, darkness=rng.uniform(0.4 if slight else 0.6, 0.98), branches=int(rng.choice([0, 0, 0, 1, 2])))


def _bare_mm(joint: Joint, side: float) -> float:
    """How far beyond a toe a flaw's middle may lie."""
    covered = [each.land_mm - 4 for each in joint.fittings if each.kind in COVERS and each.side == side]
    return min(17.0, _FARTHEST_MM - joint.cap_width_mm / 2, *covered)


def _beside(joint: Joint, side: float, nearest_mm: float, share: float) -> float:
    """The `across` of a place that lies this share of the way from `nearest_mm` beyond a toe to the farthest."""
    beyond_toe = nearest_mm + share * max(_bare_mm(joint, side) - nearest_mm, 0)
    return side * (1 + 2 * beyond_toe / max(joint.cap_width_mm, 1))


def _draw_hollow(kind: str, angle_deg: float, joint: Joint, rng: np.random.Generator) -> Flaw:
    """On the side that has more bare steel. One gouge in four lies across the weld's direction."""
    side = max(rng.permutation([-1.0, 1.0]).tolist(), key=lambda each: _bare_mm(joint, each))
    if kind == "dent":
        width = _bare_mm(joint, side) + 3
        across = _beside(joint, side, width / 2 + 0.5, 0)
        return Flaw(kind, angle_deg % 360, rng.uniform(12, 25), rng.uniform(0.8, 2.0), across, width)
    width, depth = rng.uniform(3, 8), rng.uniform(0.7, 2.2)
    if rng.random() < 0.25:
        across = _beside(joint, side, 10, 0)
        return Flaw(kind, angle_deg % 360, rng.uniform(8, 12), depth, across, width, turn_deg=rng.uniform(50, 130))
    across = _beside(joint, side, width / 2 + 2, rng.uniform(0, 0.9))
    return Flaw(kind, angle_deg % 360, rng.uniform(12, 45), depth, across, width)


def draw_scenario(settings: Simulation) -> Scenario:
    rng = np.random.default_rng(settings.seed)
    width = rng.uniform(10, 22)
    diameter = float(rng.choice(DIAMETERS))
    joint = Joint(
        seed=settings.seed,
        diameter_mm=settings.diameter_mm or diameter,
        wall_mm=settings.wall_mm,
        cap_width_mm=width,
        cap_height_mm=rng.uniform(0.45, 0.72) * (1 + 0.13 * width),
        passes=int(rng.choice([1, 1, 2, 3])) if width > 15 else 1,
        high_low_mm=rng.uniform(0, 0.8) * (rng.random() < 0.5),
        ovality=rng.uniform(0, 0.004),
        spatter=int(rng.choice([0, 0, 6, 25])),
        marks=int(rng.choice([0, 3, 10])),
        gloss=rng.uniform(0.05, 0.7),
    )
    standoff = rng.uniform(95, 140)
    rig = Rig(
        standoff_mm=standoff,
        baseline_mm=standoff * rng.uniform(0.2, 0.3),
        focal_px=standoff / rng.uniform(0.19, 0.25),
        roll_deg=float(rng.choice([0, 0, 0, 180, 90])) + rng.normal(0, 1),
        pitch_deg=rng.normal(0, 2),
        offset_mm=rng.uniform(-6, 6),
        imu_turn=tuple(rng.normal(0, 1.5, 3)),
        exposure=rng.uniform(0.7, 1.25),
        noise=rng.uniform(0.8, 3),
        defocus_px=rng.uniform(0.2, 0.6),
        motion_blur_px=rng.uniform(0, 1.2),
        jpeg_quality=int(rng.integers(80, 96)),
    )
    drive = Drive(
        lap_deg=settings.lap_deg,
        start_deg=rng.uniform(0, 360),
        speed_mm_s=settings.speed_mm_s,
        fps=settings.fps,
        lag_s=settings.lag_s,
        slope_deg=rng.normal(0, 8),
        wobble=rng.uniform(0, 1.5),
        gyro_bias_dps=rng.uniform(0, 8),
        place=(rng.uniform(50, 54), rng.uniform(4, 9)),
    )
    if settings.joint == "hard":
        joint, rig, drive = _hardened(joint, rig, drive, settings.diameter_mm)
    joint = _fitted(_dressed(joint, settings), settings.fittings)
    kinds = _kinds(settings.flaws, rng, room=int(np.pi * joint.diameter_mm / 65))
    angles = rng.uniform(0, 360) + np.arange(len(kinds)) * 360 / max(len(kinds), 1)
    flaws = tuple(draw_flaw(kind, float(angle), joint, rng) for kind, angle in zip(kinds, angles, strict=True))
    return Scenario(replace(joint, flaws=flaws), rig, drive)


def _dressed(joint: Joint, settings: Simulation) -> Joint:
    if settings.skin:
        return joint.wearing(Photo(Path(settings.skin), Seam.parse(settings.seam) if settings.seam else None))
    if settings.seam:
        raise InputError("--seam is a place in the photo that --skin names")
    any_process = list(PROCESSES)[joint.seed % len(PROCESSES)]
    return replace(joint, steel=any_process if settings.steel == "any" else settings.steel)


def _fitted(joint: Joint, text: str) -> Joint:
    """With `random`, one side has a fitting, and the other often another or a cover."""
    if text == "none":
        return joint
    rng = np.random.default_rng([joint.seed, 10])
    if text == "random":
        kinds = [SHAPED[joint.seed % len(SHAPED)], *rng.choice(FITTINGS, int(rng.random() < 0.4)).tolist()]
        joint = replace(joint, stamps=int(rng.choice([0, 0, 2])))
    else:
        kinds = _listed("--fittings", text, FITTINGS)
    if len(kinds) > 2:
        raise InputError("--fittings: a weld has two sides, so name one or two")
    sides = rng.permutation([-1, 1]).tolist()
    fittings = (draw_fitting(kind, side, joint.diameter_mm, rng) for kind, side in zip(kinds, sides, strict=False))
    return replace(joint, fittings=tuple(fittings))


def _listed(option: str, text: str, known: tuple[str, ...]) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{option}: {unknown[0]!r} is not one of {', '.join(known)}")
    return names


def _hardened(joint: Joint, rig: Rig, drive: Drive, diameter_mm: float | None) -> tuple[Joint, Rig, Drive]:
    rng = np.random.default_rng([joint.seed, 5])
    # Mostly small pipes, which are quick to render, and a few of every size.
    diameter = round(100 * 14.2 ** (rng.random() ** 10), 1)
    joint = replace(
        joint,
        diameter_mm=diameter_mm or diameter,
        gloss=rng.uniform(0.1, 1.0),
        marks=int(rng.choice([3, 10, 20])),
        high_low_mm=rng.uniform(0, 1.2),
        ovality=rng.uniform(0, 0.006),
        seam_deg=rng.uniform(0, 360) if rng.random() < 0.3 else None,
    )
    multiplexed = rng.random() < 0.3 and abs(np.cos(np.radians(rig.roll_deg))) > 0.7
    drive = replace(
        drive,
        lag_s=drive.lag_s or rng.uniform(0.03, 0.15) * multiplexed,
        slope_deg=rng.uniform(-45, 45),
        stall_s=float(rng.choice([0, 0, 1.5])),
        reverse_s=float(rng.choice([0, 0, 1.0])),
    )
    return joint, replace(rig, readout_s=float(rng.choice([0, 0.01, 0.02]))), drive


def _kinds(text: str, rng: np.random.Generator, room: int) -> list[str]:
    if text == "none":
        return []
    if text == "random":
        return [str(kind) for kind in rng.choice(COMMON_KINDS, min(room, int(rng.integers(1, 7))))]
    kinds = _listed("--flaws", text, (*KINDS, *SITE_KINDS))
    if len(kinds) > room:
        raise InputError(f"--flaws: this pipe has room for {room} flaws")
    return kinds
