"""Publishes the pipes in each LiDAR scan."""

import time
from collections.abc import Iterable
from typing import Any

from weld_core.errors import InputError
from weld_core.pipe_settings import PipeSearch, UavTopics
from weld_core.samples import Mount
from weld_io.conversion import messages, scans
from weld_pipes.lidar.finder import PipeFinder, Sighting, warm_up
from weld_pipes.nodes.markers import MARKERS, PIPES, marker_fields, pipes_fields
from weld_ros.base_node import ERROR, IMU_DEPTH, WeldNode

SCAN_DEPTH = 50
_PATIENCE_S = 1.0


class PipesNode(WeldNode):
    def __init__(self) -> None:
        super().__init__("pipes")
        self._finder, topics = PipeFinder(self.settings(PipeSearch)), self.settings(UavTopics)
        warm_up()
        self._heard_at = time.monotonic()
        self._pipes, self._markers = (
            self.outlet(PIPES, "pipes/lidar", SCAN_DEPTH),
            self.outlet(MARKERS, "pipes/markers"),
        )
        self.inlet(messages.TF, "tf_static", lambda message: self._add(messages.mounts_of(message)), 100, latched=True)
        for msgtype, topic in ((scans.ODOMETRY, topics.odom), (scans.POSE, topics.pose), (messages.TF, "tf")):
            self.inlet(msgtype, topic, lambda message: self._add(scans.moves_of(message)), IMU_DEPTH)
        self._clouds = self.inlet(messages.CLOUD, topics.points, self._on_cloud, SCAN_DEPTH)
        self.every(0.25, self._watch)

    def _on_cloud(self, message: Any) -> None:
        try:
            scan = scans.scan_of(message)
        except InputError as error:
            self.trouble("cloud", str(error), ERROR)
            return
        self.trouble("cloud", "")
        self._add([scan])

    def _add(self, samples: Iterable[Mount | scans.Move | scans.Scan]) -> None:
        for sample in samples:
            self._publish(self._finder.add(sample))
        self._heard_at = time.monotonic()

    def _watch(self) -> None:
        self.silent("LiDAR", self._clouds.silence())
        if time.monotonic() - self._heard_at > _PATIENCE_S:
            self._publish(self._finder.finish())

    def _publish(self, sightings: list[Sighting]) -> None:
        for each in sightings:
            self._pipes.send(pipes_fields(messages.header_fields(each.stamp_ns, each.frame_id), each.pipes))
            if self._markers.wanted:
                self._markers.send(marker_fields(messages.header_fields(each.middle_ns, each.frame_id), each.pipes))
            unmoved = f"scans are not de-skewed: no odometry, pose or tf places {each.frame_id} at their time"
            self.trouble("motion", unmoved * (each.pose is None))
