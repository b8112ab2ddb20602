"""Listening to a stereo pair, for the nodes that do."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from weld_io.laps.lap_topics import CAMERA_TOPICS, STEREO_FOLDERS
from weld_ros.base_node import FRAME_DEPTH, Inlet, WeldNode


class StereoInlets:
    """Takes each camera's compressed images, or its raw ones where it offers no others."""

    def __init__(
        self,
        node: WeldNode,
        take: Callable[[str, str, Any], None],
        depth: int = FRAME_DEPTH,
        raw: bool = False,
        wanted: Callable[[], bool] = lambda: True,
        folders: Mapping[str, str] = STEREO_FOLDERS,
    ):
        """`take` gets the side, the message's type and the message. `folders` hold each side's topics."""
        self._node = node
        self._wanted = wanted
        self._sides: dict[str, list[Inlet]] = {}
        for side, folder in folders.items():
            self._sides[side] = [
                node.inlet(msgtype, f"{folder}/{name}", partial(take, side, msgtype), depth, raw=raw)
                for msgtype, name in CAMERA_TOPICS.items()
            ]
        self._choose()
        node.every(0.2, self._choose)

    def _choose(self) -> None:
        wanted = self._wanted()
        for side, (compressed, plain, info) in self._sides.items():
            only_plain = self._node.count_publishers(plain.topic) > 0 and not self._node.count_publishers(
                compressed.topic
            )
            for inlet, on in ((compressed, not only_plain), (plain, only_plain), (info, True)):
                inlet.switch(on and wanted)
            silence = (plain if only_plain else compressed).silence() or info.silence()
            self._node.silent(f"{side} camera", silence if wanted else "")
