"""Every setting, declared once. Command options and the reference page derive from these classes."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from weld_core.errors import InputError

FOREIGN_LAYOUTS = (
    *("yolov4", "yolov4-grids", "yolov5", "yolov8", "yolo-end-to-end"),
    *("rtdetr", "rtdetr-scores", "rtdetr-original", "rfdetr", "faster-rcnn"),
)
#: The units that a cloud's coordinates may have.
MM_PER_UNIT = {"um": 0.001, "mm": 1.0, "cm": 10.0, "inch": 25.4, "m": 1000.0}
STEELS = ("plain", "stick", "weave", "tig", "mag", "cellulosic", "any")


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

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From parameters or JSON, where an empty text is "not given" and other names are passed over."""
        stated = ((name, spec) for name, _, spec in cls.specs() if given.get(name) not in (None, ""))
        return cls(**{name: spec.read(name, given[name]) for name, spec in stated})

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
    throat_mm: float | None = setting(
        None, "--throat", float, "A fillet weld's design throat, a; it is never assumed", "mm", (0.5, 50)
    )
    cloud_unit: str | None = setting(
        None, "--unit", str, "A cloud's unit; else m or mm, by its size", choices=tuple(MM_PER_UNIT)
    )
    line: str | None = setting(None, "--line", str, "The joint's line, where several lines have its weld number")
    report_units: str | None = setting(
        None, "--report-units", str, "The unit of lengths on the report; mm, if not given", choices=("mm", "inch")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for option, text in (("--weld", self.weld), ("--line", self.line), ("--operator", self.operator)):
            # Python turns each byte of an argument that is not UTF-8 into a lone surrogate.
            if text and any("\ud800" <= character <= "\udfff" for character in text):
                raise InputError(f"{option} {text!a} is not UTF-8 text; check the encoding of the terminal or script")
        if self.wall_mm and self.diameter_mm and self.wall_mm >= self.diameter_mm / 2:
            raise InputError(f"--wall {self.wall_mm:g} is impossible in a pipe of {self.diameter_mm:g} mm diameter")

    def over(self, recorded: str) -> "Job":
        """This job, with what it leaves open taken from the JSON that the trolley wrote into a bag."""
        return Job.of(
            json_object(recorded) | {name: value for name, value in asdict(self).items() if value is not None}
        )


@dataclass(frozen=True)
class Reading(Settings):
    """How models are run. The layout and the names concern only models that weld did not train."""

    provider: str = setting("CPU", "--provider", str, "ONNX Runtime's execution provider, such as CUDA or OpenVINO")
    layout: str | None = setting(
        None, "--layout", str, "A model's outputs, if they fit several layouts", choices=FOREIGN_LAYOUTS
    )
    names: str | None = setting(None, "--names", str, "A model's classes, with commas, or a .txt or .names file")
    size: int | None = setting(None, "--size", int, "Photos' longer side, for a model that takes any", "px", (64, 4096))
    tiles: str = setting("auto", "--tiles", str, "Whether a large photo is also tiled", choices=("auto", "off"))


@dataclass(frozen=True)
class Voting(Reading):
    """Photos have thresholds of their own, since the detectors are less sure of them than of a lap's views."""

    photo_model: str | None = setting(
        None, "--photo-model", str, "The photo voter's ONNX files; by default dense on laps, and photo on photos"
    )
    contour_model: str = setting("dense-contour", "--contour-model", str, "The contour voter's ONNX files")
    surface_model: str = setting("surface", "--surface-model", str, "The surface voter's ONNX file")
    seen: float = setting(0.35, "--seen", float, "Score from which a voter sees a defect on a lap", range=(0.01, 1))
    confident: float = setting(
        0.7, "--confident", float, "Score from which one voter alone makes a finding on a lap", range=(0.01, 1)
    )
    photo_seen: float = setting(0.2, "--photo-seen", float, "As --seen, for photos", range=(0.01, 1))
    photo_confident: float = setting(0.35, "--photo-confident", float, "As --confident, for photos", range=(0.01, 1))
    photo_crack: float = setting(
        0.1, "--photo-crack", float, "Score from which one voter's crack in a photo is reviewed", range=(0.01, 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.confident < self.seen or self.photo_confident < self.photo_seen:
            raise InputError("the score that makes a voter confident cannot be under the one at which it sees")


@dataclass(frozen=True)
class Topics(Settings):
    """Needed only where a bag has several candidates, or lacks something."""

    left: str | None = setting(None, "--left-topic", str, "Left camera's images")
    right: str | None = setting(None, "--right-topic", str, "Right camera's images")
    imu: str | None = setting(None, "--imu-topic", str, "The IMU")
    gps: str | None = setting(None, "--gps-topic", str, "The GPS fixes")
    calibration: str | None = setting(
        None,
        "--calibration",
        str,
        "A Kalibr camchain, or a folder with left.yaml and right.yaml, in place of camera_info",
    )
    camera_mount: str | None = setting(
        None, "--camera-mount", str, "The left optical frame in base_link: x,y,z in mm, then roll,pitch,yaw in degrees"
    )
    imu_mount: str | None = setting(None, "--imu-mount", str, "As --camera-mount, for the IMU")


@dataclass(frozen=True)
class ModelChoice(Reading):
    model: str = setting("photo", "--model", str, "A shipped model, radiograph, or ONNX files with commas")


@dataclass(frozen=True)
class Detecting(ModelChoice):
    min_score: float = setting(0.25, "--min-score", float, "Lowest score to report", range=(0, 1))


@dataclass(frozen=True)
class Simulation(Settings):
    """What is not given is drawn from the seed."""

    seed: int = setting(0, "--seed", int, "Chooses the joint, the rig and the light", range=(0, 2**32 - 1))
    diameter_mm: float | None = setting(None, "--diameter", float, "Outer diameter", "mm", (60, 1420))
    wall_mm: float = setting(8.0, "--wall", float, "Wall", "mm", (2, 40))
    flaws: str = setting("random", "--flaws", str, "random, none, or kinds with commas between them")
    fittings: str = setting(
        "none",
        "--fittings",
        str,
        "none, random, or one or two of flange, reducer, eccentric_reducer, tee, elbow, wall_step, coating and clamp",
    )
    fps: float = setting(5.0, "--fps", float, "Frame rate", "Hz", (1, 60))
    speed_mm_s: float = setting(50.0, "--speed", float, "Speed over the surface", "mm/s", (5, 200))
    lap_deg: float = setting(375.0, "--lap", float, "How far the trolley drives", "°", (10, 1500))
    lag_s: float = setting(0.0, "--lag", float, "Delay of the right camera", "s", (0, 1))
    joint: str = setting(
        "plain", "--joint", str, "hard adds glare, a long seam, stalls, reversing and tilt", choices=("plain", "hard")
    )
    steel: str = setting("plain", "--steel", str, "The cap's look; any draws a process from the seed", choices=STEELS)
    skin: str | None = setting(None, "--skin", str, "A photo of a real seam, for the joint to wear")
    seam: str | None = setting(
        None, "--seam", str, "X0,Y0,X1,Y1,WIDTH of the seam in that photo, in pixels; searched for if not given"
    )
    clock: str = setting(
        "seed", "--clock", str, "When the lap is driven: at a time that the seed fixes, or now", choices=("seed", "now")
    )
    storage: str = setting("mcap", "--storage", str, "Bag format", choices=("mcap", "sqlite3"))
    images: str = setting("jpeg", "--images", str, "Image format", choices=("jpeg", "raw"))


@dataclass(frozen=True)
class Selection(Settings):
    match: str | None = setting(None, "--match", str, "A regular expression that the images' names must start with")


@dataclass(frozen=True)
class BoxLessons(Settings):
    laps: int = setting(12, "--laps", int, "Rendered laps to learn from as well", range=(0, 10**5))
    batch: int = setting(8, "--batch", int, "Pictures in a batch; a GPU is best used with 32", range=(2, 1024))
    teacher: str = setting("photo", "--teacher", str, "The model that labels the --unlabelled photos")
    unlabelled: str | None = setting(None, "--unlabelled", str, "A folder of further photos, with no labels")


@dataclass(frozen=True)
class RealPhotos(Selection):
    sound: str | None = setting(None, "--sound", str, "A folder of photos of seams that have no crack and no labels")


@dataclass(frozen=True)
class ForestTraining(RealPhotos):
    photos: str | None = setting(None, "--photos", str, "A folder of photos with boxes, to learn from as well")
    laps: int = setting(
        60, "--laps", int, "Rendered laps to learn from, each with 400 crops; a forest is grown anew", range=(1, 10**5)
    )


@dataclass(frozen=True)
class Learning(Selection):
    start: str | None = setting(
        None, "--from", str, "An ONNX file that weld trained, or scratch; by default, the shipped model"
    )
    steps: int = setting(500, "--steps", int, "Batches to learn from", range=(1, 10**7))
    data_licence: str = setting("not stated", "--data-licence", str, "The data's credit and licence, for the card")


@dataclass(frozen=True)
class Training(Learning):
    kinds: str = setting(
        "", "--kinds", str, "What classes are, where their names do not say: worm=porosity,cold=lack_of_fusion"
    )
    folds: int = setting(
        0, "--folds", int, "Also cross-validate: train so many more times, each without some scenes", range=(0, 20)
    )


@dataclass(frozen=True)
class DenseTraining(Learning, RealPhotos):
    swatches: int = setting(300, "--swatches", int, "Rendered pieces of weld to learn from as well", range=(2, 10**5))
    batch: int = setting(16, "--batch", int, "Crops in a batch; a GPU is best used with 64", range=(8, 1024))


@dataclass(frozen=True)
class SceneViews(Settings):
    beside: str = setting("fast", "--beside", str, "The small network whose boxes it will judge")
    views: int = setting(3, "--views", int, "How many framings of each photo the backbone sees", range=(1, 100))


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
    fps: float = setting(15.0, "--fps", float, "Frame rate of the rigs that are not multiplexed", "Hz", (1, 60))
    seed: int = setting(0, "--seed", int, "The first rendered joint's seed", range=(0, 899_999))
    standard: str | None = setting(None, "--standard", str, "As for `weld inspect`")
    flaws: str = setting(
        "mixed",
        "--flaws",
        str,
        "pairs gives each rendered joint two bad flaws at one place",
        choices=("mixed", "pairs"),
    )
    fittings: str = setting(
        "none", "--fittings", str, "As for `weld simulate lap`; any but none gives site joints of Ø 60 to 610 mm"
    )
    steel: str = setting("plain", "--steel", str, "As for `weld simulate lap`", choices=STEELS)
    skins: str | None = setting(
        None,
        "--skins",
        str,
        "Photos of seams, as a folder or a CSV list: one joint wears each, then --joints get a flaw",
    )
