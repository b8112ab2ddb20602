"""The base of the nodes that publish a recording as the trolley would."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from weld_bringup.nodes.mounts_node import describe_trolley
from weld_core.errors import InputError
from weld_core.joints import Traffic
from weld_core.rig_settings import OwnVoters
from weld_core.samples import Camera, Fix, Frame, Imu, Mount, TrueTime
from weld_core.settings import Topics
from weld_io.bags.reader import Bag
from weld_io.conversion import messages
from weld_io.inputs import find_inputs
from weld_io.laps.lap_topics import CAMERA_TOPICS, LapTopics
from weld_ros.base_node import FRAME_DEPTH, IMU_DEPTH, Outlet, WeldNode
from weld_ros.joint_messages import TRAFFIC, traffic_of

#: The nodes that a result depends on, besides the voters.
_WORKERS = ("angle", "ring", "references", "measure", "voting")
_SLOW_START_S = 30.0


class PlayerNode(WeldNode):
    """A subclass's `script` is a generator that yields whenever it must wait."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.nodes: dict[str, Traffic] = {}
        self._cameras: dict[str, Camera] = {}
        self._streams: dict[str, Outlet] = {}
        self.inlet(TRAFFIC, "traffic", self._on_traffic, 100)
        self._own_voters: list[str] = []
        self._script = self.script()
        self.every(0.005, self._step)

    def script(self) -> Iterator[None]:
        raise NotImplementedError

    def _step(self) -> None:
        try:
            next(self._script, None)
        except (InputError, OSError) as error:
            self.get_logger().error(str(error))
            self.exit_status = 1

    def _on_traffic(self, message: Any) -> None:
        traffic = traffic_of(message)
        if traffic.node != self.get_name():
            self.nodes[traffic.node] = traffic

    def load(self, path: Path, reliable: bool = True) -> None:
        sources = list(find_inputs([path], skip=path))
        if isinstance(sources[0], InputError):
            raise sources[0]
        if len(sources) > 1 or sources[0].kind != "bag":
            raise InputError(f"{path} must be one recording")
        self.source, self._bag = sources[0], Bag(sources[0].paths)
        self.topics = LapTopics(self._bag, self.settings(Topics))
        self.loss = self._bag.loss
        voters = self.settings(OwnVoters)
        self.workers, self._own_voters = (*_WORKERS, *voters.shipped), voters.own
        streams = {"imu": (messages.IMU, "imu/data_raw", IMU_DEPTH), "gps": (messages.FIX, "gps/fix", 100)}
        streams["time"] = messages.TIME, "gps/time_reference", 100
        for side in self.topics.images:
            for name, msgtype in ((side, self.topics.message_type(side)), (f"{side} info", messages.CAMERA_INFO)):
                streams[name] = msgtype, f"stereo/{side}/{CAMERA_TOPICS[msgtype]}", FRAME_DEPTH
        self._streams = {name: self.outlet(*stream, reliable=reliable) for name, stream in streams.items()}
        mounts = []
        with closing(self.topics.samples()) as samples:
            for sample in samples:
                if isinstance(sample, Camera):
                    self._cameras[sample.side] = sample
                elif isinstance(sample, Mount):
                    mounts.append(sample)
                else:
                    break
        self.outlet(messages.TF, "tf_static", 1, latched=True).send(messages.mount_fields(0, mounts))
        describe_trolley(self)

    def connected(self, needed: tuple[str, ...]) -> Iterator[None]:
        """Wait until the `needed` nodes are up, and every publisher has found all who listen to it."""
        began = time.monotonic()
        while True:
            everyone = [*self.nodes.values(), self.traffic()]
            listeners = [topic for each in everyone for topic in each.received]
            unmatched = [
                topic for each in everyone for topic, count in each.matched.items() if count < listeners.count(topic)
            ]
            unheard = [
                each.publisher.topic_name
                for each in self._streams.values()
                if each.publisher.topic_name not in listeners
            ]
            awaited = sorted({*needed} - self.nodes.keys()) or sorted({*unmatched, *unheard})
            awaited = awaited or self._own_voters_awaited(listeners)
            if time.monotonic() - began > _SLOW_START_S:
                self.trouble("start", f"waiting for {', '.join(awaited)}" * bool(awaited))
            if not awaited:
                return
            yield

    def _own_voters_awaited(self, listeners: list[str]) -> list[str]:
        """A user's own node tells of no traffic. It is up once it publishes, and a stranger listens for views."""
        if not self._own_voters:
            return []
        heard_by_stranger = any(
            count > listeners.count(topic) for topic, count in self.nodes["references"].matched.items()
        )
        return [
            f"your {voter} voter"
            for voter in self._own_voters
            if not (heard_by_stranger and self.count_publishers(self.resolve_topic_name(f"detections/{voter}")))
        ]

    def stamped(self) -> Iterator[Frame | Imu | Fix | TrueTime]:
        return (sample for sample in self.topics.samples() if isinstance(sample, Frame | Imu | Fix | TrueTime))

    def publish(self, sample: Frame | Imu | Fix | TrueTime) -> None:
        if isinstance(sample, Frame):
            stream, camera = sample.side, self._cameras[sample.side]
            self._streams[f"{stream} info"].send(messages.camera_fields(sample.stamp_ns, camera))
            fields = messages.frame_fields(messages.header_fields(sample.stamp_ns, camera.frame_id), sample)
        elif isinstance(sample, Imu):
            stream, fields = "imu", messages.imu_fields(sample)
        elif isinstance(sample, Fix):
            stream, fields = "gps", messages.fix_fields(sample)
        else:
            stream, fields = "time", messages.true_time_fields(sample)
        self._streams[stream].send(fields)
