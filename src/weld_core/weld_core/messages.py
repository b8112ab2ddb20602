"""ROS messages to samples and back.

Reading goes by field name, so it serves rclpy and rosbags alike. Writing gives a message's fields as nested dicts.
"""

from typing import Any

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_core.frames import PIPE, pose_from
from weld_core.images import decode_image
from weld_core.samples import Angle, Camera, Fix, Frame, Imu, Mount, TrueTime

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
IMU = "sensor_msgs/msg/Imu"
FIX = "sensor_msgs/msg/NavSatFix"
ANGLE = "weld_interfaces/msg/LapAngle"
TIME = "sensor_msgs/msg/TimeReference"
TEXT = "std_msgs/msg/String"
CLOUD = "sensor_msgs/msg/PointCloud2"
TF = "tf2_msgs/msg/TFMessage"

Fields = dict[str, Any]

_DEPTHS = {"16UC1": "u2", "32FC1": "f4"}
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
    return nanoseconds(message.header.stamp)


def nanoseconds(time: Any) -> int:
    return int(time.sec) * 10**9 + int(time.nanosec)


def image_of(message: Any) -> np.ndarray:
    """An `Image` or a `CompressedImage` as 8-bit BGR or, if it is of depth, as float metres with NaN for none."""
    data = np.frombuffer(message.data, np.uint8)
    name = f"the frame stamped {stamp_of(message) / 1e9:.3f}"
    if hasattr(message, "format"):
        return (
            _inflated_depth(message.format, data, name)
            if "compressedDepth" in message.format
            else decode_image(data, name)
        )
    if message.encoding in _DEPTHS:
        kind = np.dtype(_DEPTHS[message.encoding]).newbyteorder(">" if message.is_bigendian else "<")
        return _metres(np.ascontiguousarray(_rows(message, data, kind.itemsize, name)).view(kind))
    depth = 2 if message.encoding.endswith("16") else 1
    layout = _ENCODINGS.get(message.encoding.removesuffix("16").removesuffix("8"))
    if layout is None:
        raise InputError(f"{name}: the image encoding {message.encoding!r} is not supported")
    channels, conversion = layout
    high_byte = 0 if message.is_bigendian else depth - 1
    pixels = _rows(message, data, channels * depth, name)[:, high_byte::depth].reshape(message.height, -1, channels)
    pixels = np.ascontiguousarray(pixels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _rows(message: Any, data: np.ndarray, pixel_bytes: int, name: str) -> np.ndarray:
    """An image's bytes without their padding."""
    if not data.size or message.step < message.width * pixel_bytes or data.size != message.height * message.step:
        raise InputError(f"{name}: {data.size} bytes do not fit a {message.width}×{message.height} image")
    return data.reshape(message.height, -1)[:, : message.width * pixel_bytes]


def _metres(depth: np.ndarray) -> np.ndarray:
    """REP 118: integers are millimetres and floats are metres."""
    metres = depth.astype(np.float32) / np.float32(1000 if depth.dtype.kind == "u" else 1)
    return np.where((metres > 0) & np.isfinite(metres), metres, np.float32(np.nan))


def _inflated_depth(form: str, data: np.ndarray, name: str) -> np.ndarray:
    """compressed_depth_image_transport's PNG, after 12 bytes that say how float depths were turned to integers."""
    levels = cv2.imdecode(data[12:], cv2.IMREAD_ANYDEPTH) if data.size > 12 else None
    if levels is None:
        raise InputError(f"{name}: not a readable depth image ({form}); only PNG is supported")
    if not form.startswith("32FC1"):
        return _metres(levels)
    scale, offset = np.frombuffer(data[4:12], "<f4")
    return _metres(np.where(levels > 0, scale / (levels - offset), np.float32(0)))


def frame_of(message: Any, side: str) -> Frame:
    return Frame(stamp_of(message), side, lambda: image_of(message), message)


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


def angle_of(message: Any) -> Angle:
    return Angle(stamp_of(message), message.angle, message.rate, message.from_top)


def true_time_of(message: Any) -> TrueTime:
    return TrueTime(stamp_of(message), nanoseconds(message.time_ref))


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


def xyz_fields(values: np.ndarray) -> Fields:
    return dict(zip("xyz", map(float, values), strict=True))


def time_fields(stamp_ns: int) -> Fields:
    return {"sec": stamp_ns // 10**9, "nanosec": stamp_ns % 10**9}


def header_fields(stamp_ns: int, frame_id: str) -> Fields:
    return {"stamp": time_fields(stamp_ns), "frame_id": frame_id}


def angle_fields(angle: Angle) -> Fields:
    header = header_fields(angle.stamp_ns, PIPE)
    return {"header": header, "angle": angle.angle, "rate": angle.rate, "from_top": angle.from_top}


def true_time_fields(time: TrueTime) -> Fields:
    return {"header": header_fields(time.stamp_ns, "gps_link"), "time_ref": time_fields(time.utc_ns), "source": "gps"}


def frame_fields(header: Fields, message: Any) -> Fields:
    """An image message's own fields, under another header."""
    names = ("format", "height", "width", "encoding", "is_bigendian", "step", "data")
    return {"header": header} | {name: getattr(message, name) for name in names if hasattr(message, name)}


def cloud_fields(header: Fields, points: np.ndarray, bgr: np.ndarray) -> Fields:
    """[N, 3] points in metres, with their colours packed into an `rgb` float as PCL and RViz expect."""
    rows = np.zeros(len(points), [("xyz", "<f4", 3), ("bgr", "u1", 3), ("pad", "u1")])
    rows["xyz"], rows["bgr"] = points, bgr
    return {
        "header": header,
        "height": 1,
        "width": len(rows),
        "fields": [
            {"name": name, "offset": 4 * n, "datatype": 7, "count": 1} for n, name in enumerate(("x", "y", "z", "rgb"))
        ],
        "point_step": rows.itemsize,
        "row_step": rows.nbytes,
        "data": rows.view(np.uint8),
        "is_dense": True,
    }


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
        "angular_velocity": xyz_fields(imu.gyro),
        "linear_acceleration": xyz_fields(imu.accel),
    }


def fix_fields(fix: Fix) -> Fields:
    return {
        "header": header_fields(fix.stamp_ns, "gps_link"),
        "status": {"status": 0 if fix.valid else -1, "service": 1},
        "latitude": float(fix.latitude),
        "longitude": float(fix.longitude),
        "altitude": float("nan"),
    }


def mount_fields(stamp_ns: int, mounts: list[Mount]) -> Fields:
    transforms = []
    for mount in mounts:
        turn = cv2.Rodrigues(mount.pose[:3, :3])[0].ravel()
        half = np.linalg.norm(turn) / 2
        rotation = xyz_fields(turn * np.sinc(half / np.pi) / 2) | {"w": float(np.cos(half))}
        transforms.append(
            {
                "header": header_fields(stamp_ns, mount.parent),
                "child_frame_id": mount.child,
                "transform": {"translation": xyz_fields(mount.pose[:3, 3]), "rotation": rotation},
            }
        )
    return {"transforms": transforms}
