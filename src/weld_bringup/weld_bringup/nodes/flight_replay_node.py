"""Plays a flight at its own pace, prints the pipes that come back as `weld pipes --json` does, and ends."""

import heapq
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weld_bringup.nodes.player_node import PlayerNode
from weld_core.errors import InputError
from weld_core.pipe_settings import CameraSource, LidarSource
from weld_core.rig_settings import Playing
from weld_core.samples import Frame
from weld_io.bags.reader import Bag
from weld_io.conversion import messages, scans
from weld_io.laps.lap_topics import CAMERA_TOPICS
from weld_pipes.flights.flight import Flight
from weld_pipes.flights.sources import recordings
from weld_pipes.lidar.finder import Sighting
from weld_pipes.nodes.markers import PIPES, pipes_of
from weld_ros.base_node import FRAME_DEPTH, IMU_DEPTH

_PATIENCE_S = 30.0


class FlightReplayNode(PlayerNode):
    INTERRUPTED_STATUS = 1

    def __init__(self) -> None:
        super().__init__("replay")
        path = self.settings(Playing).bag
        if path is None:
            raise InputError("name the recording to replay with bag:=PATH")
        source, *others = recordings([Path(path).expanduser()], ("bag",))
        if isinstance(source, InputError) or others:
            raise source if isinstance(source, InputError) else InputError(f"{path} must be one recording")
        self._flight = flight = Flight(Bag(source.paths), self.settings(LidarSource), self.settings(CameraSource))
        self._clouds = self.outlet(messages.CLOUD, "velodyne_points", FRAME_DEPTH)
        self._odom, self._tree = (
            self.outlet(scans.ODOMETRY, "odom", IMU_DEPTH),
            self.outlet(messages.TF, "tf", IMU_DEPTH),
        )
        self._filmed = bool(flight.bag.of_type(messages.CAMERA_INFO))
        if self._filmed:
            image_type = (
                flight.bag.topics[flight.image_topic].msgtype if next(flight.frames()).message else messages.IMAGE
            )
            self._images, self._infos = (
                self.outlet(msgtype, f"camera/{CAMERA_TOPICS[msgtype]}", FRAME_DEPTH)
                for msgtype in (image_type, messages.CAMERA_INFO)
            )
        self.outlet(messages.TF, "tf_static", 1, latched=True).send(messages.mount_fields(0, flight.mounts()))
        self._answers = self.inlet(PIPES, "pipes/lidar", self._on_pipes, FRAME_DEPTH)

    def script(self) -> Iterator[None]:
        yield from self.connected(("pipes", "segmenter"))
        flight, lead = self._flight, None
        streams: list[Iterator[Any]] = [flight.moves(), flight.scans(), flight.frames() if self._filmed else iter(())]
        for sample in heapq.merge(*streams, key=_due_s):
            lead = lead or time.monotonic() - _due_s(sample)
            if abs(_due_s(sample) + lead - time.monotonic()) > _PATIENCE_S:  # The recording's clock was set.
                lead = time.monotonic() - _due_s(sample)
            while time.monotonic() < _due_s(sample) + lead:
                yield
            self._send(sample)
        deadline = time.monotonic() + _PATIENCE_S
        while self._answers.count < self._clouds.count:
            if time.monotonic() > deadline:
                raise InputError(f"only {self._answers.count} of {self._clouds.count} scans were answered")
            yield
        self.exit_status = 0

    def _send(self, sample: scans.Move | scans.Scan | Frame) -> None:
        if isinstance(sample, scans.Scan):
            self._clouds.send(scans.scan_fields(sample))
        elif isinstance(sample, Frame):
            camera = self._flight.camera
            self._infos.send(messages.camera_fields(sample.stamp_ns, camera))
            self._images.send(messages.frame_fields(messages.header_fields(sample.stamp_ns, camera.frame_id), sample))
        elif sample.from_tf:
            self._tree.send(messages.mount_fields(sample.stamp_ns, [sample.mount]))
        else:
            self._odom.send(scans.odometry_fields(sample))

    def _on_pipes(self, message: Any) -> None:
        print(json.dumps(Sighting(messages.stamp_of(message), "", 0, pipes_of(message)).plain()), flush=True)


def _due_s(sample: scans.Move | scans.Scan | Frame) -> float:
    """A scan comes a little after its sweep, as from a driver."""
    return sample.sweep_ns()[1] / 1e9 + 0.05 if isinstance(sample, scans.Scan) else sample.stamp_ns / 1e9
