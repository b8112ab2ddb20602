"""Finding a trolley's topics in a bag, and reading them as samples."""

import math
import re
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from weld_core.errors import InputError
from weld_core.pipe_settings import numbers
from weld_core.samples import Camera, Frame, Imu, Loss, Mount, Sample
from weld_core.settings import Topics
from weld_io.bags.reader import Bag
from weld_io.calibration_files import read_pair
from weld_io.conversion import messages
from weld_io.conversion.scans import MOUNT_FORM, taped_mount
from weld_io.conversion.video_messages import FrameDecoder
from weld_io.laps import realsense
from weld_io.laps.lap_mounts import overruled, recorded_mounts

SIDES = ("left", "right")
STEREO_FOLDERS = {side: f"stereo/{side}" for side in SIDES}
CAMERA_TOPICS = {
    messages.COMPRESSED: "image_raw/compressed",
    messages.IMAGE: "image_raw",
    messages.CAMERA_INFO: "camera_info",
}
#: What REP 118 takes one count of an integer depth image for.
_MILLIMETRE_M = 0.001
_DOUBLE_WIDTH = (
    "one topic can hold both cameras if it is as wide as their two calibrations together, "
    "from --calibration or from a left and a right camera_info"
)
JOB_TOPIC, CALIBRATION_TOPIC = "joint/job", "stereo/calibration"
#: A drive that finishes a lap is added to its bag, and gives here the `sha256` of the bag's first part.
CONTINUES_TOPIC = "joint/continues"


def plain_topic(topic: str) -> str:
    return re.sub(r"/(compressed(Depth)?|ffmpeg|h26[45]|hevc)$", "", topic)


def image_topics(bag: Bag, chosen: Collection[str | None] = ()) -> list[str]:
    """Those of pictures and of video. Video of a camera whose pictures are there too counts only if it is `chosen`."""
    pictures = bag.of_type(messages.IMAGE, messages.COMPRESSED)
    cameras = set(map(plain_topic, pictures))
    videos = bag.of_type(messages.VIDEO_PACKET)
    return pictures + [topic for topic in videos if topic in chosen or plain_topic(topic) not in cameras]


def frames_on(bag: Bag, topic: str, side: str) -> Iterator[Frame]:
    decoder = FrameDecoder(topic, side)
    for _, message in bag.messages([topic]):
        yield from decoder.add(message)
    yield from decoder.finish()


def info_topic(bag: Bag, image: str) -> str:
    info = plain_topic(image).rpartition("/")[0] + "/camera_info"
    if info not in bag.of_type(messages.CAMERA_INFO):
        raise InputError(f"no calibration for {image}: the bag has no messages on {info}")
    return info


def choose_topic(what: str, option: str, candidates: list[str], given: str | None, sure: bool = True) -> str:
    if given in candidates:
        return given
    if not candidates:
        raise InputError(f"no {what} topic with messages in the bag")
    if given or len(candidates) > 1 or not sure:
        problem = f"{given} is no {what} topic of the bag" if given else f"the {what} topic is not clear"
        raise InputError(f"{problem}: choose among {', '.join(candidates)} with {option}")
    return candidates[0]


def camera_for(image: str, info: Any, side: str) -> Camera:
    """The calibration in a `CameraInfo`, as it applies to the images on one topic."""
    camera = messages.camera_of(info, side)
    return camera.rectified() if _is_rectified(image) and not _is_depth(image) else camera


def _is_depth(topic: str) -> bool:
    return "depth" in topic.lower()


def _is_rectified(topic: str) -> bool:
    return bool(re.search("(^|[_/])rect(ified)?($|[_/])", topic))


def _of_depth_camera(images: list[str], side: str) -> list[str]:
    """A depth camera's colour stands for the left image, and its depth for the right one."""
    depths = [topic for topic in images if _is_depth(topic)]
    if side == "right":
        return [topic for topic in depths if "aligned" in topic] or depths
    return [topic for topic in images if depths and topic not in depths and re.search("color|rgb", topic.lower())]


def _image_topic(images: list[str], side: str, given: str | None) -> str:
    named = [topic for topic in images if side in topic.lower()] or _of_depth_camera(images, side)
    # Of one camera's streams, the unrectified and uncompressed one has lost least.
    named = [topic for topic in named if not _is_rectified(topic)] or named
    named = [topic for topic in named if plain_topic(topic) not in set(named) - {topic}]
    unnamed = [topic for topic in images if not re.search("left|right", topic.lower())]
    return choose_topic(f"{side} camera", f"--{side}-topic", images if given else named or unnamed, given, bool(named))


class LapTopics:
    def __init__(self, bag: Bag, chosen: Topics) -> None:
        self._bag, self._chosen = bag, chosen
        try:
            self._find_cameras()
            self._find_other_sensors()
            self._mounts = self._find_mounts()
        except InputError as error:
            raise InputError(f"{error}; {bag.loss}" if bag.loss else str(error)) from None

    def _find_cameras(self) -> None:
        bag, chosen = self._bag, self._chosen
        images = image_topics(bag, (chosen.left, chosen.right))
        self._realsense = False
        #: Whether each picture holds the left camera's beside the right one's.
        self._side_by_side = self._find_double_width(images)
        if self._side_by_side:
            return
        try:
            self.images = {side: _image_topic(images, side, getattr(chosen, side)) for side in SIDES}
        except InputError as error:
            raise InputError(f"{error}; {_DOUBLE_WIDTH}" if len(images) == 1 else str(error)) from None
        if self.images["left"] == self.images["right"]:
            raise InputError(f"{self.images['left']} cannot be both the left and the right camera; {_DOUBLE_WIDTH}")
        self._realsense = bool(realsense.stream_of(self.images["left"]))
        stated = chosen.calibration or self._realsense
        self.infos = {} if stated else {side: info_topic(bag, self.images[side]) for side in SIDES}

    def _find_double_width(self, images: list[str]) -> bool:
        given = {self._chosen.left, self._chosen.right} - {None}
        plain = [topic for topic in images if plain_topic(topic) not in set(images) - {topic}]
        candidates = [topic for topic in images if topic in given] if given else plain
        infos = {
            side: [topic for topic in self._bag.of_type(messages.CAMERA_INFO) if side in topic.lower()]
            for side in SIDES
        }
        calibrated = self._chosen.calibration or all(len(topics) == 1 for topics in infos.values())
        if len(candidates) != 1 or len(given) > 1 or not calibrated:
            return False
        self.images = dict.fromkeys(SIDES, candidates[0])
        self.infos = {} if self._chosen.calibration else {side: topics[0] for side, topics in infos.items()}
        left, right = self._calibrations()
        first = next(frames_on(self._bag, candidates[0], "left"))
        return first.decode().shape[:2] == (left.height, left.width + right.width)

    def _find_other_sensors(self) -> None:
        bag, chosen = self._bag, self._chosen
        imus, fixes = bag.of_type(messages.IMU), bag.of_type(messages.FIX)
        self.gps = choose_topic("GPS", "--gps-topic", fixes, chosen.gps) if fixes or chosen.gps else None
        if self._realsense:
            self.imu, self._accelerometer = realsense.motion_topics(bag)
            return
        # REP 145: `data` is `data_raw` with an orientation added.
        imus = imus if chosen.imu else [topic for topic in imus if f"{topic}_raw" not in imus]
        self.imu = choose_topic("IMU", "--imu-topic", imus, chosen.imu) if imus or chosen.imu else None
        self._accelerometer = None

    def _find_mounts(self) -> list[Mount]:
        bag, chosen = self._bag, self._chosen
        if not (bag.of_type(messages.TF) or self._realsense or chosen.camera_mount):
            raise InputError(
                "no /tf_static or /tf in the bag: give the mount of the left camera's optical frame as "
                f"--camera-mount={MOUNT_FORM} in mm and degrees, and that of the IMU as --imu-mount"
            )
        left, right = (camera.frame_id for camera in self._cameras)
        imu = [self._imu_of(bag.first(self.imu)).frame_id] if self.imu else []
        if self._realsense:
            mounts = list(realsense.mounts(bag, self.images["left"]))
        else:
            mounts = recorded_mounts(bag, [left, *imu])
        if chosen.camera_mount:
            stated = taped_mount(left, numbers("--camera-mount", chosen.camera_mount, MOUNT_FORM))
            mounts = overruled(mounts, stated, [right, *imu] if self._realsense else [right])
        if chosen.imu_mount and imu:
            mounts = overruled(mounts, taped_mount(imu[0], numbers("--imu-mount", chosen.imu_mount, MOUNT_FORM)))
        return mounts

    @property
    def frame_count(self) -> int:
        return sum(self._bag.topics[topic].messages for topic in self.images.values())

    def text(self, name: str) -> str:
        """The JSON on the trolley's `joint/job` or `stereo/calibration` topic; an empty object if there is none."""
        topics = [topic for topic in self._bag.of_type(messages.TEXT) if topic.endswith(name)]
        texts = {message.data for _, message in self._bag.messages(topics)}
        if len(texts) > 1:
            raise InputError(f"{name} changes in the bag, so it holds more than one joint: record one bag for each")
        return texts.pop() if texts else "{}"

    def message_type(self, side: str) -> str:
        """The type that can carry a side's frames: the bag's own, unless they had to be decoded, split or scaled."""
        with closing(self.samples()) as samples:
            first = next((each for each in samples if isinstance(each, Frame) and each.side == side), None)
        return self._bag.topics[self.images[side]].msgtype if first and first.message else messages.IMAGE

    def samples(self) -> Generator[Sample, None, None]:
        """Mounts and calibrations first, wherever they lie in the bag, then the rest as it was recorded."""
        yield from self._mounts
        yield from self._cameras
        yield from self._stamped()
        if self._bag.loss:
            yield Loss(self._bag.loss)

    def _calibrations(self) -> list[Camera]:
        if self._chosen.calibration:
            return [
                replace(camera, frame_id=self._frame_id(self.images[camera.side]))
                for camera in read_pair([Path(self._chosen.calibration)])
            ]
        if self._realsense:
            return [realsense.camera(self._bag, self.images[side], side) for side in SIDES]
        return [camera_for(self.images[side], self._bag.first(self.infos[side]), side) for side in SIDES]

    @cached_property
    def _cameras(self) -> list[Camera]:
        """Left and right. Frames need names of their own, or a stated mount would be taken for another sensor's."""
        cameras = self._calibrations()
        if self._chosen.camera_mount:
            return [replace(each, frame_id=each.frame_id or f"{each.side}_camera_optical_frame") for each in cameras]
        return cameras

    def _frame_id(self, topic: str) -> str:
        return realsense.stream_of(topic) or self._bag.first(topic).header.frame_id.lstrip("/")

    def _imu_of(self, message: Any) -> Imu:
        imu = messages.imu_of(message)
        stream = realsense.stream_of(self.imu or "")
        return replace(imu, frame_id=stream) if stream else imu

    def _stamped(self) -> Iterator[Sample]:
        times = [topic for topic in self._bag.of_type(messages.TIME) if "gps" in topic]
        decoders = {topic: FrameDecoder(topic, side) for side, topic in self.images.items()}
        motion = [topic for topic in (self.imu, self._accelerometer) if topic]
        fixes = [self.gps] if self.gps else []
        captured = realsense.capture_stamps(self._bag, [*decoders, *motion]) if self._realsense else {}
        lenses: dict[str, bytes] = {}
        accel = np.full(3, np.nan)
        for topic, message in self._bag.messages([*decoders, *self.infos.values(), *times, *motion, *fixes]):
            if topic in captured:
                if (stamp_ns := next(captured[topic], None)) is None:
                    continue
                message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp_ns, 10**9)
            if topic in decoders:
                yield from self._frames(topic, decoders[topic].add(message))
            elif topic in times:
                yield messages.true_time_of(message)
            elif topic == self.gps:
                yield messages.fix_of(message)
            elif topic == self._accelerometer:
                accel = messages.imu_of(message).accel
            elif topic == self.imu:
                imu = self._imu_of(message)
                yield replace(imu, accel=accel) if self._accelerometer else imu
            elif lenses.setdefault(topic, lens := _numbers(messages.camera_of(message, ""))) != lens:
                raise InputError(f"{topic} changes in the bag, so it is not clear which calibration is right")
        for topic, decoder in decoders.items():
            yield from self._frames(topic, decoder.finish())

    def _frames(self, topic: str, decoded: list[Frame]) -> Iterator[Frame]:
        for frame in decoded:
            if self._side_by_side:
                yield from _halves(frame, self._cameras[0].width)
            else:
                yield self._as_depth(frame) if _is_depth(topic) and frame.message else frame

    @cached_property
    def _depth_unit_m(self) -> float:
        return realsense.depth_unit_m(self._bag) if self._realsense else _MILLIMETRE_M

    def _as_depth(self, frame: Frame) -> Frame:
        """Some drivers call depth `mono16`, and librealsense's need not count millimetres."""
        message = frame.message
        field = "format" if hasattr(message, "format") else "encoding"
        encoding = re.sub("^mono16", "16UC1", getattr(message, field))
        if not encoding.startswith("16UC1"):
            return frame
        unit_m = getattr(message, "depth_units", 0) or self._depth_unit_m
        in_millimetres = messages.frame_of(replace(message, **{field: encoding}), frame.side)
        if math.isclose(unit_m, _MILLIMETRE_M, rel_tol=1e-6):
            return in_millimetres
        return Frame(frame.stamp_ns, frame.side, lambda: in_millimetres.decode() * np.float32(unit_m / _MILLIMETRE_M))


def _halves(frame: Frame, left_width: int) -> tuple[Frame, Frame]:
    whole = cache(frame.decode)
    return (
        Frame(frame.stamp_ns, "left", lambda: whole()[:, :left_width].copy()),
        Frame(frame.stamp_ns, "right", lambda: whole()[:, left_width:].copy()),
    )


def _numbers(camera: Camera) -> bytes:
    return b"".join(matrix.tobytes() for matrix in (camera.d, camera.k, camera.r, camera.p))
