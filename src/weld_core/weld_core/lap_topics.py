"""Finding a trolley's topics in a bag, and reading them as samples."""

import re
from collections.abc import Generator

from weld_core import messages
from weld_core.bag import Bag
from weld_core.errors import InputError
from weld_core.samples import Sample
from weld_core.settings import Topics

SIDES = ("left", "right")
CAMERA_TOPICS = {
    messages.COMPRESSED: "image_raw/compressed",
    messages.IMAGE: "image_raw",
    messages.CAMERA_INFO: "camera_info",
}
JOB_TOPIC, CALIBRATION_TOPIC = "joint/job", "stereo/calibration"


def _plain(topic: str) -> str:
    return re.sub(r"/compressed(Depth)?$", "", topic)


def _of_depth_camera(images: list[str], side: str) -> list[str]:
    """A depth camera's colour stands for the left image, and its depth for the right one."""
    depths = [topic for topic in images if "depth" in topic.lower()]
    if side == "right":
        return [topic for topic in depths if "aligned" in topic] or depths
    return [topic for topic in images if depths and topic not in depths and re.search("color|rgb", topic.lower())]


class LapTopics:
    def __init__(self, bag: Bag, chosen: Topics) -> None:
        self._bag = bag
        images = self._of_type(messages.IMAGE, messages.COMPRESSED)
        self.images, self.infos = {}, {}
        for side, given in zip(SIDES, (chosen.left, chosen.right), strict=True):
            named = [topic for topic in images if side in topic.lower()] or _of_depth_camera(images, side)
            # Of one camera's streams, the unrectified one matches its calibration, and the uncompressed one is best.
            named = [topic for topic in named if "rect" not in topic] or named
            named = [topic for topic in named if _plain(topic) not in set(named) - {topic}]
            unnamed = [topic for topic in images if not re.search("left|right", topic.lower())]
            candidates = images if given else named or unnamed
            self.images[side] = self._choose(f"{side} camera", f"--{side}-topic", candidates, given, bool(named))
            self.infos[side] = self._info_of(self.images[side])
        if self.images["left"] == self.images["right"]:
            raise InputError(f"{self.images['left']} cannot be both the left and the right camera")
        imus, fixes = self._of_type(messages.IMU), self._of_type(messages.FIX)
        self.imu = self._choose("IMU", "--imu-topic", imus, chosen.imu) if imus or chosen.imu else None
        self.gps = self._choose("GPS", "--gps-topic", fixes, chosen.gps) if fixes or chosen.gps else None
        self._mounts = [topic for topic in self._of_type(messages.TF) if topic.endswith("tf_static")]
        if not self._mounts:
            raise InputError("no /tf_static in the bag: the mounts of the left camera and the IMU are needed")

    @property
    def frame_count(self) -> int:
        return sum(self._bag.topics[topic][1] for topic in self.images.values())

    def text(self, name: str) -> str:
        """The JSON on the trolley's `joint/job` or `stereo/calibration` topic; an empty object if there is none."""
        texts = {
            message.data
            for _, message in self._bag.messages([t for t in self._of_type(messages.TEXT) if t.endswith(name)])
        }
        if len(texts) > 1:
            raise InputError(f"{name} changes in the bag, so it holds more than one joint: record one bag for each")
        return texts.pop() if texts else "{}"

    def samples(self) -> Generator[Sample, None, None]:
        """Mounts and calibrations first, wherever they lie in the bag, then the rest as it was recorded."""
        for _, message in self._bag.messages(self._mounts):
            yield from messages.mounts_of(message)
        for side, topic in self.infos.items():
            yield messages.camera_of(next(self._bag.messages([topic]))[1], side)
        times = [topic for topic in self._of_type(messages.TIME) if "gps" in topic]
        sides = {topic: side for side, topic in self.images.items()}
        for topic, message in self._bag.messages([*sides, *times, self.imu or "", self.gps or ""]):
            if topic in sides:
                yield messages.frame_of(message, sides[topic])
            elif topic in times:
                yield messages.true_time_of(message)
            else:
                yield messages.imu_of(message) if topic == self.imu else messages.fix_of(message)

    def _of_type(self, *types: str) -> list[str]:
        return [topic for topic, (msgtype, _) in self._bag.topics.items() if msgtype in types]

    def _info_of(self, image: str) -> str:
        info = _plain(image).rpartition("/")[0] + "/camera_info"
        if info not in self._of_type(messages.CAMERA_INFO):
            raise InputError(f"no calibration for {image}: the bag has no messages on {info}")
        return info

    @staticmethod
    def _choose(what: str, option: str, candidates: list[str], given: str | None, sure: bool = True) -> str:
        if given in candidates:
            return given
        if not candidates:
            raise InputError(f"no {what} topic with messages in the bag")
        if given or len(candidates) > 1 or not sure:
            problem = f"{given} is no {what} topic of the bag" if given else f"the {what} topic is not clear"
            raise InputError(f"{problem}: choose among {', '.join(candidates)} with {option}")
        return candidates[0]
