"""The stamped values that stages take. All are in SI units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from weld_core.errors import InputError

FISHEYE = "equidistant"
#: What Kalibr, OpenCV and librealsense call the two models that ROS has.
_MODEL_NAMES = {
    **dict.fromkeys(("", "none", "radtan", "radial-tangential"), "plumb_bob"),
    **dict.fromkeys(("brown conrady", "inverse brown conrady", "modified brown conrady"), "plumb_bob"),
    **dict.fromkeys(("fisheye", "equi", "kannala brandt4"), FISHEYE),
}
_EXACT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)


def lens_model(name: str, coefficients: np.ndarray) -> tuple[str, np.ndarray]:
    """A distortion model's name in ROS, and its coefficients; some drivers pad a fisheye's four with a zero."""
    model = _MODEL_NAMES.get(name.lower(), name)
    return model, coefficients[:4] if model == FISHEYE and not coefficients[4:].any() else coefficients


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

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """[N, 3] directions with z = 1, of the raw image's [N, 2] pixels."""
        points = pixels.reshape(-1, 1, 2).astype(float)
        if self.distortion_model == FISHEYE:
            flat = cv2.fisheye.undistortPoints(points, self.k, self.d)
        else:  # The default of five rounds leaves a wide lens's corners pixels out. OpenCV 5 renamed the function.
            undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
            flat = undistort(points, self.k, self.d, R=None, P=None, criteria=_EXACT)
        return np.c_[flat.reshape(-1, 2), np.ones(len(flat))]

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Where [N, 3] points of the camera's frame lie in the raw image."""
        lens = cv2.fisheye if self.distortion_model == FISHEYE else cv2
        points = np.ascontiguousarray(points, float).reshape(-1, 1, 3)
        return lens.projectPoints(points, np.zeros(3), np.zeros(3), self.k, self.d)[0].reshape(-1, 2)

    def rectified(self) -> "Camera":
        """The camera that would have taken this one's rectified images."""
        return replace(self, distortion_model="plumb_bob", d=np.zeros(5), k=self.p[:, :3], r=np.eye(3))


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


@dataclass(frozen=True)
class Loss:
    """Part of the recording is gone, as after a power cut."""

    cause: str


Sample = Frame | Camera | Imu | Fix | TrueTime | Mount | Loss
