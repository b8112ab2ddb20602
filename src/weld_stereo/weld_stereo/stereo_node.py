"""Publishes a stereo pair's point cloud, while anybody listens."""

import time
from typing import Any

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_core.samples import Camera, Frame
from weld_io.conversion import messages
from weld_ros.base_node import ERROR, WeldNode
from weld_ros.stereo_inlets_node import StereoInlets
from weld_stereo.matching import match
from weld_stereo.rectification import Rectifier

#: Pictures further apart than this make no sound cloud without the ring's knowledge of the motion.
_TOGETHER_NS = 5_000_000
_STEP = 2
#: The most of its node's time that the preview takes from a lap.
_TIME_SHARE = 0.2


class PairPreview:
    """Publishes `stereo/points2` from the node that it is given. It is to be looked at: no result depends on it."""

    def __init__(self, node: WeldNode) -> None:
        self._node = node
        self._cameras: dict[str, Camera] = {}
        self._frames: dict[str, Frame] = {}
        self._rectifier: Rectifier | None = None
        self._rests_until = 0.0
        self.clouds = node.outlet(messages.CLOUD, "stereo/points2", 2)

    def take(self, side: str, msgtype: str, message: Any) -> None:
        if not self.clouds.wanted:
            self._node.trouble("pair", "")
        elif msgtype == messages.CAMERA_INFO:
            camera = messages.camera_of(message, side)
            if side not in self._cameras or not np.array_equal(camera.p, self._cameras[side].p):
                self._cameras[side], self._rectifier = camera, None
        else:
            self._frames[side] = messages.frame_of(message, side)
            if len(self._frames) == len(self._cameras) == 2 and time.monotonic() > self._rests_until:
                self._match(self._frames["left"], self._frames["right"])

    def _match(self, left: Frame, right: Frame) -> None:
        if abs(left.stamp_ns - right.stamp_ns) <= _TOGETHER_NS:
            self._frames.clear()
            began = time.monotonic()
            try:
                self._publish(left, right)
                self._node.trouble("pair", "")
            except InputError as error:
                self._node.trouble("pair", str(error), ERROR)
            self._rests_until = began + (time.monotonic() - began) / _TIME_SHARE
        elif not self.clouds.count:
            self._node.trouble("pair", "no left and right frames were taken together; only stereo/points2 needs that")

    def _publish(self, left: Frame, right: Frame) -> None:
        rectifier = self._rectifier = self._rectifier or Rectifier.as_calibrated(
            self._cameras["left"], self._cameras["right"]
        )
        pictures = left.decode(), right.decode()
        if any(each.dtype != np.uint8 for each in pictures):
            raise InputError("stereo/points2 is made from two pictures, not from depth")
        images = [rectifier.rectify(index, picture) for index, picture in enumerate(pictures)]
        points = rectifier.points(
            match(cv2.cvtColor(images[0], cv2.COLOR_BGR2GRAY), cv2.cvtColor(images[1], cv2.COLOR_BGR2GRAY)), _STEP
        )
        known = np.isfinite(points[..., 2])
        header = messages.header_fields(left.stamp_ns, self._cameras["left"].frame_id)
        self.clouds.send(
            messages.cloud_fields(header, points[known] @ rectifier.turns[0], images[0][::_STEP, ::_STEP][known])
        )


class StereoNode(WeldNode):
    """The preview alone, for a pair of cameras without a workstation."""

    def __init__(self) -> None:
        super().__init__("stereo")
        cv2.setNumThreads(1)
        preview = PairPreview(self)
        StereoInlets(self, preview.take, depth=2, wanted=lambda: preview.clouds.wanted)
