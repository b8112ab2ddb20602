"""ROS messages to samples and back.

Reading goes by field name, so it serves rclpy and rosbags alike. Writing gives a message's fields as nested dicts.
"""

from typing import Any

import cv2
import numpy as np

from weld_core.frames import PIPE, pose_from
from weld_core.samples import Angle, Camera, Fix, Frame, Imu, Mount, TrueTime, lens_model
from weld_io.conversion.image_messages import pixels_of

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED = "sensor_msgs/msg/CompressedImage"
VIDEO_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
IMU = "sensor_msgs/msg/Imu"
FIX = "sensor_msgs/msg/NavSatFix"
ANGLE = "weld_interfaces/msg/LapAngle"
TIME = "sensor_msgs/msg/TimeReference"
TEXT = "std_msgs/msg/String"
CLOUD = "sensor_msgs/msg/PointCloud2"
TF = "tf2_msgs/msg/TFMessage"

Fields = dict[str, Any]


def stamp_of(message: Any) -> int:
    return nanoseconds(message.header.stamp)


def nanoseconds(time: Any) -> int:
    return int(time.sec) * 10**9 + int(time.nanosec)


def image_of(message: Any) -> np.ndarray:
    """An `Image` or a `CompressedImage` as 8-bit BGR or, if it is of depth, as float metres with NaN for none."""
    return pixels_of(message, f"the frame stamped {stamp_of(message) / 1e9:.3f}")


def frame_of(message: Any, side: str) -> Frame:
    return Frame(stamp_of(message), side, lambda: image_of(message), message)


def camera_of(message: Any, side: str) -> Camera:
    """For the images as they come: cropped to the region of interest, and binned."""
    # ROS 1 spells the matrices in capitals.
    d, k, r, p = (np.array(getattr(message, name if hasattr(message, name) else name.upper())) for name in "dkrp")
    roi, across, down = message.roi, message.binning_x or 1, message.binning_y or 1
    window = np.array(
        [
            [1 / across, 0, (0.5 - roi.x_offset) / across - 0.5],
            [0, 1 / down, (0.5 - roi.y_offset) / down - 0.5],
            [0, 0, 1],
        ]
    )
    size = int(roi.width or message.width) // across, int(roi.height or message.height) // down
    matrices = window @ k.reshape(3, 3), r.reshape(3, 3), window @ p.reshape(3, 4)
    return Camera(side, message.header.frame_id.lstrip("/"), *size, *lens_model(message.distortion_model, d), *matrices)


def imu_of(message: Any) -> Imu:
    frame_id = message.header.frame_id.lstrip("/")
    return Imu(stamp_of(message), frame_id, _vector(message.angular_velocity), _vector(message.linear_acceleration))


def fix_of(message: Any) -> Fix:
    latitude, longitude = float(message.latitude), float(message.longitude)
    # Receivers without a fix say 0, 0 or nearly so.
    on_earth = abs(latitude) <= 90 and abs(longitude) <= 180 and max(abs(latitude), abs(longitude)) > 0.01
    return Fix(stamp_of(message), latitude, longitude, message.status.status >= 0 and on_earth)


def angle_of(message: Any) -> Angle:
    return Angle(stamp_of(message), message.angle, message.rate, message.from_top)


def true_time_of(message: Any) -> TrueTime:
    return TrueTime(stamp_of(message), nanoseconds(message.time_ref))


def pose_of(position: Any, quaternion: Any) -> np.ndarray:
    """The 4×4 matrix. The quaternion need not be of unit length."""
    axis = _vector(quaternion)
    sine = np.linalg.norm(axis)
    return pose_from(axis * 2 * np.arctan2(sine, quaternion.w) / max(sine, 1e-12), _vector(position))


def mounts_of(message: Any) -> list[Mount]:
    return [
        Mount(
            item.header.frame_id.lstrip("/"),
            item.child_frame_id.lstrip("/"),
            pose_of(item.transform.translation, item.transform.rotation),
        )
        for item in message.transforms
    ]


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


def frame_fields(header: Fields, frame: Frame) -> Fields:
    """Those of the message that it came in, under another header; or of an `Image`, if it has none of its own."""
    if (message := frame.message) is None:
        return image_fields(header, frame.decode())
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
    """Of 8-bit BGR or grey, or of depth in metres."""
    height, width = image.shape[:2]
    if image.dtype == np.uint8:
        encoding, pixels = "mono8" if image.ndim == 2 else "bgr8", image
    else:
        encoding, pixels = "32FC1", image.astype("<f4")
    data = np.ascontiguousarray(pixels).reshape(-1).view(np.uint8)
    size = {"height": height, "width": width, "step": data.size // height}
    return {"header": header, "encoding": encoding, "data": data} | size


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


def quaternion_fields(rotation: np.ndarray) -> Fields:
    """Of a 3×3 rotation matrix. OpenCV's Rodrigues loses half its digits near 180°, where a camera's mount lies."""
    skew, trace = rotation - rotation.T, np.trace(rotation)
    # Four times each product of two of x, y, z and w. The row with the largest square gives all four most exactly.
    products = np.empty((4, 4))
    products[:3, :3] = rotation + rotation.T + (1 - trace) * np.eye(3)
    products[3] = products[:, 3] = skew[2, 1], skew[0, 2], skew[1, 0], 1 + trace
    row = products[products.diagonal().argmax()]
    *axis, w = row / np.copysign(np.linalg.norm(row), row[3])
    return xyz_fields(np.array(axis)) | {"w": float(w)}


def pipe_pose(angle: float, radius_m: float, axial_m: float = 0.0) -> np.ndarray:
    """A place on the pipe's surface, in the pipe's frame: x runs round the pipe, y along it and z out of it."""
    return pose_from(np.array([0, angle, 0])) @ pose_from(np.zeros(3), (0, axial_m, radius_m))


def pose_fields(pose: np.ndarray) -> Fields:
    return {"position": xyz_fields(pose[:3, 3]), "orientation": quaternion_fields(pose[:3, :3])}


def mount_fields(stamp_ns: int, mounts: list[Mount]) -> Fields:
    transforms = [
        {
            "header": header_fields(stamp_ns, each.parent),
            "child_frame_id": each.child,
            "transform": {
                "translation": xyz_fields(each.pose[:3, 3]),
                "rotation": quaternion_fields(each.pose[:3, :3]),
            },
        }
        for each in mounts
    ]
    return {"transforms": transforms}
