"""The stamped values that stages take. All are in SI units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from weld_core.errors import InputError


@dataclass(frozen=True)
class Frame:
    """One camera image. Most frames are never looked at, so `decode` is left to whoever needs the BGR pixels."""

    stamp_ns: int
    side: str
    decode: Callable[[], np.ndarray]
    #: The ROS message that it came in, if any.
    message: Any = None


@dataclass(frozen=True)
class Camera:
    """One camera's calibration, named as in `sensor_msgs/CameraInfo`."""

    side: str
    frame_id: str
    width: int
    height: int
    distortion_model: str
    d: np.ndarray
    k: np.ndarray
    r: np.ndarray
    p: np.ndarray

    def check_size(self, image: np.ndarray) -> None:
        """Sensor modes crop differently, so a calibration cannot be rescaled to another size."""
        if image.shape[:2] != (self.height, self.width):
            raise InputError(
                f"the {self.side} image is {image.shape[1]}×{image.shape[0]}, "
                f"but its calibration is for {self.width}×{self.height}"
            )


@dataclass(frozen=True)
class Imu:
    stamp_ns: int
    frame_id: str
    gyro: np.ndarray
    accel: np.ndarray


@dataclass(frozen=True)
class Angle:
    """The trolley's angle round the pipe in radians, never wrapped. It runs from the top only if `from_top`."""

    stamp_ns: int
    angle: float
    rate: float
    from_top: bool


@dataclass(frozen=True)
class Fix:
    stamp_ns: int
    latitude: float
    longitude: float
    valid: bool


@dataclass(frozen=True)
class TrueTime:
    """What the GPS said the time was, at a stamp of the trolley's own clock."""

    stamp_ns: int
    utc_ns: int


@dataclass(frozen=True)
class Mount:
    """`pose` is the 4×4 matrix that takes points from `child` to `parent`."""

    parent: str
    child: str
    pose: np.ndarray


Sample = Frame | Camera | Imu | Fix | TrueTime | Mount
