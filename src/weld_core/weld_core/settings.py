"""Every setting, declared once. Command options and the reference page derive from these classes."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from weld_core.errors import InputError


@dataclass(frozen=True)
class Spec:
    """How a setting is named, typed, bounded and explained."""

    option: str
    type: type
    help: str
    unit: str = ""
    range: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    def read(self, name: str, value: Any) -> Any:
        """A parameter's value as this setting's type."""
        with suppress(ValueError, TypeError):
            if self.type is not bool or isinstance(value, bool):
                return self.type(value)
        raise InputError(f"{name} must be of type {self.type.__name__}, not {value!r}")

    def check(self, name: str, value: Any) -> None:
        if self.range and not self.range[0] <= value <= self.range[1]:
            raise InputError(f"{self.option or name} {value:g} is outside {self.allowed()}")
        if self.choices and value not in self.choices:
            raise InputError(f"{self.option or name} {value} is not one of {self.allowed()}")

    def allowed(self) -> str:
        if self.range:
            return f"{self.range[0]:g} to {self.range[1]:g} {self.unit}".strip()
        return ", ".join(self.choices)


def json_object(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(content := json.loads(text), dict):
            return content
    raise InputError(f"expected a JSON object, not {text[:80]!r}")


def setting(default: Any, *spec: Any, **limits: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(*spec, **limits)})


@dataclass(frozen=True)
class Settings:
    """Checks its own values. None stands for "not given"."""

    @classmethod
    def specs(cls) -> list[tuple[str, Any, Spec]]:
        """Name, default and spec of each setting."""
        return [(item.name, item.default, item.metadata["spec"]) for item in fields(cls)]

    def __post_init__(self) -> None:
        for name, _, spec in self.specs():
            if (value := getattr(self, name)) is not None:
                spec.check(name, value)


@dataclass(frozen=True)
class Scale(Settings):
    mm_per_px: float | None = setting(None, "--mm-per-px", float, "Scale of the images", "mm", (0.001, 10))


@dataclass(frozen=True)
class Job(Scale):
    """What is inspected, and against what."""

    wall_mm: float | None = setting(None, "--wall", float, "Nominal wall; it is never assumed", "mm", (0.5, 150))
    diameter_mm: float | None = setting(
        None, "--diameter", float, "Nominal outer diameter, checked against the fitted one", "mm", (20, 3000)
    )
    standard: str | None = setting(
        None, "--standard", str, "iso5817-b, iso5817-c (the default), iso5817-d, api1104, b31.3, or a limits file"
    )
    weld: str | None = setting(None, "--weld", str, "The joint's weld number")
    operator: str | None = setting(None, "--operator", str, "Who drove the trolley")
    facing: str | None = setting(
        None, "--facing", str, "Where the trolley's +y (its left) points", choices=("upstream", "downstream", "unknown")
    )
    images_as: str = setting(
        "photos", "--as", str, "What image files show", choices=("photos", "films", "castings", "ct")
    )
    spatter_mm: float | None = setting(
        None, "--spatter-limit", float, "Largest spatter allowed; any, if not given", "mm", (0, 50)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.wall_mm and self.diameter_mm and self.wall_mm >= self.diameter_mm / 2:
            raise InputError(f"--wall {self.wall_mm:g} is impossible in a pipe of {self.diameter_mm:g} mm diameter")

    def over(self, recorded: str) -> "Job":
        """This job, with what it leaves open taken from the JSON that the trolley wrote into a bag."""
        given = json_object(recorded)
        stated = {name: spec.read(name, given[name]) for name, _, spec in self.specs() if given.get(name) is not None}
        return Job(**stated | {name: value for name, value in asdict(self).items() if value is not None})


@dataclass(frozen=True)
class Voting(Settings):
    """Photos have thresholds of their own, since the detectors are less sure of them than of a lap's views."""

    seen: float = setting(0.35, "--seen", float, "Score from which a voter sees a defect on a lap", range=(0.01, 1))
    confident: float = setting(
        0.7, "--confident", float, "Score from which one voter alone makes a finding on a lap", range=(0.01, 1)
    )
    photo_seen: float = setting(0.2, "--photo-seen", float, "As --seen, for photos", range=(0.01, 1))
    photo_confident: float = setting(0.35, "--photo-confident", float, "As --confident, for photos", range=(0.01, 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.confident < self.seen or self.photo_confident < self.photo_seen:
            raise InputError("the score that makes a voter confident cannot be under the one at which it sees")


@dataclass(frozen=True)
class Topics(Settings):
    """Needed only where a bag has several candidates."""

    left: str | None = setting(None, "--left-topic", str, "Left camera's images")
    right: str | None = setting(None, "--right-topic", str, "Right camera's images")
    imu: str | None = setting(None, "--imu-topic", str, "The IMU")
    gps: str | None = setting(None, "--gps-topic", str, "The GPS fixes")


@dataclass(frozen=True)
class Detecting(Settings):
    model: str = setting("photo", "--model", str, "photo, contour or an ONNX file")
    min_score: float = setting(0.25, "--min-score", float, "Lowest score to report", range=(0, 1))


@dataclass(frozen=True)
class Simulation(Settings):
    """What is not given is drawn from the seed."""

    seed: int = setting(0, "--seed", int, "Chooses the joint, the rig and the light", range=(0, 2**32 - 1))
    diameter_mm: float | None = setting(None, "--diameter", float, "Outer diameter", "mm", (100, 1420))
    wall_mm: float = setting(8.0, "--wall", float, "Wall", "mm", (2, 40))
    flaws: str = setting("random", "--flaws", str, "random, none, or kinds with commas between them")
    fps: float = setting(5.0, "--fps", float, "Frame rate", "Hz", (1, 60))
    speed_mm_s: float = setting(50.0, "--speed", float, "Speed over the surface", "mm/s", (5, 200))
    lap_deg: float = setting(375.0, "--lap", float, "How far the trolley drives", "°", (10, 1500))
    lag_s: float = setting(0.0, "--lag", float, "Delay of the right camera", "s", (0, 1))
    joint: str = setting(
        "plain", "--joint", str, "hard adds glare, a long seam, stalls, reversing and tilt", choices=("plain", "hard")
    )
    storage: str = setting("mcap", "--storage", str, "Bag format", choices=("mcap", "sqlite3"))
    images: str = setting("jpeg", "--images", str, "Image format", choices=("jpeg", "raw"))


@dataclass(frozen=True)
class Training(Settings):
    """The defaults are what the shipped models were trained with."""

    steps: int = setting(2400, "--steps", int, "Batches in each of a detector's two main stages", range=(1, 10**7))
    laps: int = setting(270, "--laps", int, "Rendered laps to learn from", range=(1, 10**5))


@dataclass(frozen=True)
class Calibrating(Settings):
    square_mm: float | None = setting(None, "--square", float, "The measured side of one square", "mm", (0.5, 500))
    corners: str = setting("9x6", "--corners", str, "The board's inner corners, across and down")
    standoff_mm: float = setting(
        120.0, "--standoff", float, "The distance that a --board is sized for", "mm", (30, 5000)
    )


@dataclass(frozen=True)
class Trial(Settings):
    joints: int = setting(
        60, "--joints", int, "How many hard joints to render, if no specimens are given", range=(1, 10**5)
    )
    seed: int = setting(0, "--seed", int, "The first rendered joint's seed", range=(0, 899_999))
    standard: str | None = setting(None, "--standard", str, "As for `weld inspect`")
