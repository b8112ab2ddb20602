"""libcamera, V4L2 and video files behind one interface."""

import time
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from weld_core.rig_settings import CameraRig

#: The middle of the exposure on the monotonic clock, and the BGR pixels.
Shot = tuple[int, np.ndarray]

_TIMEOUT_S = 3.0
_WHITE_BALANCE = (1.6, 1.6)


class Source(Protocol):
    def read(self) -> Shot: ...

    def close(self) -> None: ...


def open_source(name: str, rig: CameraRig, width: int) -> Source:
    if name.startswith("libcamera:"):
        return Libcamera(int(name.removeprefix("libcamera:")), rig, width)
    return V4l2(name, rig, width) if name.startswith("/dev/") else VideoFile(Path(name).expanduser())


class Libcamera:
    """Exposure, gain and white balance are fixed, so that both pictures of a pair look alike."""

    def __init__(self, number: int, rig: CameraRig, width: int) -> None:
        from picamera2 import Picamera2

        self._camera = Picamera2(camera_num=number)
        controls = {"AeEnable": False, "ExposureTime": round(rig.exposure_s * 1e6), "AnalogueGain": rig.gain}
        controls |= {"AwbEnable": False, "ColourGains": _WHITE_BALANCE, "FrameRate": rig.fps}  # type: ignore[dict-item]
        try:
            # Picamera2's RGB888 is B, G, R in memory. Left to itself, it picks a cropped mode for a small output.
            configuration = self._camera.create_video_configuration(
                main={"size": (width, rig.height), "format": "RGB888"},
                sensor={"output_size": tuple(int(side) for side in rig.sensor_mode.split("x"))},
                controls=controls,
            )
            self._camera.configure(configuration)
            self._camera.start()
        except BaseException:
            self._camera.close()
            raise

    def read(self) -> Shot:
        request = self._camera.capture_request(wait=_TIMEOUT_S)
        try:
            about = request.get_metadata()
            # The sensor's stamp marks the start of readout, which is the end of the first row's exposure.
            return about["SensorTimestamp"] - about["ExposureTime"] * 500, request.make_array("main")
        finally:
            request.release()

    def close(self) -> None:
        self._camera.cancel_all_and_flush()
        self._camera.close()


class V4l2:
    def __init__(self, device: str, rig: CameraRig, width: int) -> None:
        self._capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise OSError(f"cannot open {device}")
        for name, value in {
            cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"MJPG"),
            cv2.CAP_PROP_FRAME_WIDTH: width,
            cv2.CAP_PROP_FRAME_HEIGHT: rig.height,
            cv2.CAP_PROP_FPS: rig.fps,
            cv2.CAP_PROP_AUTO_EXPOSURE: 1,  # V4L2_EXPOSURE_MANUAL
            cv2.CAP_PROP_EXPOSURE: max(round(rig.exposure_s * 1e4), 1),  # in units of 100 µs
            cv2.CAP_PROP_AUTO_WB: 0,
            cv2.CAP_PROP_AUTOFOCUS: 0,
        }.items():
            self._capture.set(name, value)

    def read(self) -> Shot:
        found, image = self._capture.read()
        if not found:
            raise OSError("the camera gives no frames")
        return round(self._capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6), image  # The kernel's own stamp of the buffer.

    def close(self) -> None:
        self._capture.release()


class VideoFile:
    """Played at its own pace, from `start_ns`."""

    def __init__(self, path: Path) -> None:
        self._path, self._capture = path, cv2.VideoCapture(str(path.resolve()))
        if not self._capture.isOpened():
            raise OSError(f"cannot open {path}")
        self.start_ns = time.monotonic_ns()

    def read(self) -> Shot:
        found, image = self._capture.read()
        if not found:
            raise OSError(f"{self._path} has ended")
        due_ns = self.start_ns + round(self._capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
        time.sleep(max(due_ns - time.monotonic_ns(), 0) / 1e9)
        return due_ns, image

    def close(self) -> None:
        self._capture.release()
