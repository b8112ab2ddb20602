"""ROS messages to samples and back.

Reading goes by field name, so it serves rclpy and rosbags alike. Writing gives a message's fields as nested dicts.
"""

from typing import Any

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_core.frames import pose_from
from weld_core.images import decode_image
from weld_core.samples import Camera, Fix, Frame, Imu, Mount

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
IMU = "sensor_msgs/msg/Imu"
FIX = "sensor_msgs/msg/NavSatFix"
TF = "tf2_msgs/msg/TFMessage"

Fields = dict[str, Any]

#: Channels of each encoding, and its conversion to BGR. OpenCV names a Bayer pattern from its second row.
_ENCODINGS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "8UC1": (1, cv2.COLOR_GRAY2BGR),
    "8UC3": (3, None),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
}


def stamp_of(message: Any) -> int:
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def image_of(message: Any) -> np.ndarray:
    """The 8-bit BGR pixels of an `Image` or a `CompressedImage`."""
    data = np.frombuffer(message.data, np.uint8)
    name = f"the frame stamped {stamp_of(message) / 1e9:.3f}"
    if hasattr(message, "format"):
        return decode_image(data, name)
    depth = 2 if message.encoding.endswith("16") else 1
    layout = _ENCODINGS.get(message.encoding.removesuffix("16").removesuffix("8"))
    if layout is None:
        raise InputError(f"{name}: the image encoding {message.encoding!r} is not supported")
    channels, conversion = layout
    row = message.width * channels * depth
    if not data.size or message.step < row or data.size != message.height * message.step:
        raise InputError(f"{name}: {data.size} bytes do not fit a {message.width}×{message.height} image")
    high_byte = 0 if message.is_bigendian else depth - 1
    pixels = data.reshape(message.height, -1)[:, high_byte:row:depth].reshape(message.height, message.width, channels)
    pixels = np.ascontiguousarray(pixels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def frame_of(message: Any, side: str) -> Frame:
    return Frame(stamp_of(message), side, lambda: image_of(message))


def camera_of(message: Any, side: str) -> Camera:
    # ROS 1 spells the matrices in capitals.
    d, k, r, p = (np.array(getattr(message, name if hasattr(message, name) else name.upper())) for name in "dkrp")
    return Camera(
        side,
        message.header.frame_id.lstrip("/"),
        int(message.width),
        int(message.height),
        message.distortion_model,
        d,
        k.reshape(3, 3),
        r.reshape(3, 3),
        p.reshape(3, 4),
    )


def imu_of(message: Any) -> Imu:
    frame_id = message.header.frame_id.lstrip("/")
    return Imu(stamp_of(message), frame_id, _vector(message.angular_velocity), _vector(message.linear_acceleration))


def fix_of(message: Any) -> Fix:
    latitude, longitude = float(message.latitude), float(message.longitude)
    on_earth = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude, longitude) != (0, 0)
    return Fix(stamp_of(message), latitude, longitude, message.status.status >= 0 and on_earth)


def mounts_of(message: Any) -> list[Mount]:
    mounts = []
    for item in message.transforms:
        axis = _vector(item.transform.rotation)
        sine = np.linalg.norm(axis)
        turn = axis * 2 * np.arctan2(sine, item.transform.rotation.w) / max(sine, 1e-12)
        pose = pose_from(turn, _vector(item.transform.translation))
        mounts.append(Mount(item.header.frame_id.lstrip("/"), item.child_frame_id.lstrip("/"), pose))
    return mounts


def _vector(value: Any) -> np.ndarray:
    return np.array([value.x, value.y, value.z], float)


def _xyz(values: np.ndarray) -> Fields:
    return dict(zip("xyz", map(float, values), strict=True))


def header_fields(stamp_ns: int, frame_id: str) -> Fields:
    return {"stamp": {"sec": stamp_ns // 10**9, "nanosec": stamp_ns % 10**9}, "frame_id": frame_id}


def image_fields(header: Fields, image: np.ndarray) -> Fields:
    height, width = image.shape[:2]
    size = {"height": height, "width": width, "step": 3 * width}
    return {"header": header, "encoding": "bgr8", "data": image.reshape(-1)} | size


def jpeg_fields(header: Fields, image: np.ndarray, quality: int) -> Fields:
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return {"header": header, "format": "bgr8; jpeg compressed bgr8", "data": data.reshape(-1)}


def camera_fields(stamp_ns: int, camera: Camera) -> Fields:
    return {
        "header": header_fields(stamp_ns, camera.frame_id),
        "width": camera.width,
        "height": camera.height,
        "distortion_model": camera.distortion_model,
    } | {name: np.ravel(getattr(camera, name)).astype(float) for name in "dkrp"}


def imu_fields(imu: Imu) -> Fields:
    return {
        "header": header_fields(imu.stamp_ns, imu.frame_id),
        "orientation": {"w": 1.0},
        "orientation_covariance": np.array([-1.0] + [0.0] * 8),
        "angular_velocity": _xyz(imu.gyro),
        "linear_acceleration": _xyz(imu.accel),
    }


def fix_fields(fix: Fix) -> Fields:
    return {
        "header": header_fields(fix.stamp_ns, "gps_link"),
        "status": {"status": 0 if fix.valid else -1, "service": 1},
        "latitude": fix.latitude,
        "longitude": fix.longitude,
        "altitude": float("nan"),
    }


def mount_fields(stamp_ns: int, mounts: list[Mount]) -> Fields:
    transforms = []
    for mount in mounts:
        turn = cv2.Rodrigues(mount.pose[:3, :3])[0].ravel()
        half = np.linalg.norm(turn) / 2
        rotation = _xyz(turn * np.sinc(half / np.pi) / 2) | {"w": float(np.cos(half))}
        transforms.append(
            {
                "header": header_fields(stamp_ns, mount.parent),
                "child_frame_id": mount.child,
                "transform": {"translation": _xyz(mount.pose[:3, 3]), "rotation": rotation},
            }
        )
    return {"transforms": transforms}
