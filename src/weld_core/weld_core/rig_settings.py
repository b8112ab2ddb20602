"""The settings that only nodes have. Each is a ROS parameter of the same name."""

import re
from dataclasses import asdict, dataclass

from weld_core.errors import InputError
from weld_core.kinds import VOTERS
from weld_core.settings import Settings, setting

#: The GPS's port when it is wired to a Raspberry Pi's 40-pin header, whose device differs between models.
HEADER_PORT = "header"
#: Left frames that lie farther apart on the pipe than this may not overlap enough to be joined.
WIDEST_STEP_MM = 25.0
#: A topic or a namespace.
ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


@dataclass(frozen=True)
class CameraRig(Settings):
    layout: str = setting(
        "pair", "", str, "How the cameras are wired", choices=("single", "pair", "side_by_side", "multiplexed")
    )
    left: str = setting("libcamera:0", "", str, "The left or only camera: libcamera:N, /dev/videoN or a video file")
    right: str = setting("libcamera:1", "", str, "The right camera of a pair")
    width: int = setting(640, "", int, "Of one camera's image", "px", (64, 4096))
    height: int = setting(480, "", int, "Of one camera's image", "px", (64, 4096))
    sensor_mode: str = setting("1640x1232", "", str, "libcamera's sensor mode; choose one that sees the full field")
    fps: float = setting(15.0, "", float, "Frames a second from each camera", "Hz", (1, 120))
    speed_mm_s: float = setting(50.0, "", float, "The trolley's top speed, which sets the exposure", "mm/s", (5, 500))
    gain: float = setting(
        2.0, "", float, "Of both cameras: libcamera's analogue gain, or a USB camera's own steps", range=(0, 1023)
    )
    jpeg_quality: int = setting(90, "", int, "Of the compressed images", range=(50, 100))
    calibration: str | None = setting(None, "", str, "The folder with left.yaml and right.yaml")
    snapshots: str = setting("~/weld/snapshots", "", str, "Where the snapshot service saves pictures")
    multiplexer: str = setting(
        "dual", "", str, "Which IVPort it is, or a board that the kernel switches", choices=("dual", "quad", "kernel")
    )
    multiplexer_bus: int = setting(1, "", int, "Its I2C bus", range=(0, 255))
    jumper: int = setting(1, "", int, "Its jumper: 1 to 8 on a dual, 1 to 4 for A to D on a quad", range=(1, 8))
    settle_frames: int = setting(
        1, "", int, "Frames dropped after a switch, besides those begun before it", range=(0, 30)
    )

    @property
    def exposure_s(self) -> float:
        """Short enough that the surface moves by no more than a fifth of a millimetre."""
        return min(0.2 / self.speed_mm_s, 0.5 / self.fps)

    def top_speed_mm_s(self, frame_period_s: float) -> float:
        """Given the measured time between left frames, which behind a multiplexer is far longer than 1 ÷ fps."""
        return min(self.speed_mm_s, WIDEST_STEP_MM / frame_period_s)


@dataclass(frozen=True)
class ImuRig(Settings):
    bus: int = setting(1, "", int, "The I2C bus", range=(0, 255))
    address: int = setting(0x68, "", int, "104 with AD0 low, 105 with it high", range=(0x68, 0x69))
    rate_hz: float = setting(100.0, "", float, "Samples a second", "Hz", (20, 200))


@dataclass(frozen=True)
class GpsRig(Settings):
    port: str = setting(HEADER_PORT, "", str, "The serial port; header is that on a Raspberry Pi's pins 8 and 10")
    baud: int = setting(9600, "", int, "Its speed", range=(4800, 921600))


@dataclass(frozen=True)
class PanelRig(Settings):
    """Pins have their BCM numbers."""

    panel: bool = setting(False, "", bool, "Whether the trolley has a button, a signal lamp and a buzzer")
    button_gpio: int = setting(5, "", int, "The button, which closes to ground", range=(0, 27))
    red_gpio: int = setting(6, "", int, "The lamp's red anode", range=(0, 27))
    green_gpio: int = setting(13, "", int, "The lamp's green anode", range=(0, 27))
    blue_gpio: int = setting(19, "", int, "The lamp's blue anode", range=(0, 27))
    buzzer_gpio: int = setting(26, "", int, "An active buzzer, which sounds while this is high", range=(0, 27))


@dataclass(frozen=True)
class OtherDrivers(Settings):
    """The topics of drivers that take the place of weld's own. A camera's camera_info lies beside its images."""

    left_topic: str | None = setting(None, "", str, "The left camera's raw images, if another driver publishes them")
    right_topic: str | None = setting(None, "", str, "The right camera's raw images")
    imu_topic: str | None = setting(None, "", str, "The IMU's samples, if another driver publishes them")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, topic in asdict(self).items():
            if topic and not ROS_NAME.fullmatch(topic):
                raise InputError(f"{name} {topic!r} is not the name of a ROS topic")


@dataclass(frozen=True)
class Recording(Settings):
    bags: str = setting("~/weld/bags", "", str, "Where each joint's bag goes")
    lap_deg: float = setting(370.0, "", float, "The turn after which a joint closes itself", "°", (360, 100000))


@dataclass(frozen=True)
class Serving(Settings):
    port: int = setting(8470, "--port", int, "The crew's page's port; 0 picks a free one", range=(0, 65535))
    listen: str = setting("127.0.0.1", "--listen", str, "The address that the page is served on")


@dataclass(frozen=True)
class CrewPage(Settings):
    page: str = setting("~/weld/work", "", str, "Where the page keeps its register and bags")
    rig: str = setting("pair", "", str, "The rig's name or file")


@dataclass(frozen=True)
class Reporting(Settings):
    out: str = setting("~/weld/reports", "", str, "Where the reports go")


@dataclass(frozen=True)
class VoterChoice(Settings):
    voter: str = setting("photo", "", str, "Which voter this node is", choices=VOTERS)


@dataclass(frozen=True)
class OwnVoters(Settings):
    own_voters: str = setting("", "", str, "The voters, with commas between them, that are nodes of your own")

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := [name for name in self.own if name not in VOTERS]:
            raise InputError(f"own_voters has {unknown[0]!r}, which is not one of {', '.join(VOTERS)}")

    @property
    def own(self) -> list[str]:
        return self.own_voters.replace(",", " ").split()

    @property
    def shipped(self) -> list[str]:
        return [voter for voter in VOTERS if voter not in self.own]


@dataclass(frozen=True)
class Playing(Settings):
    bag: str | None = setting(None, "", str, "The recording; without one, the simulator renders a lap")
    laps: int = setting(1, "", int, "How many joints the simulator starts by itself", range=(0, 10**6))
    reliable: bool = setting(True, "", bool, "Whether the simulator publishes reliably or best-effort")
