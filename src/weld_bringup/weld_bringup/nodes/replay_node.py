"""Plays one recording as one joint, as fast as the slowest node can take it, and ends with its result."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from weld_bringup.nodes.player_node import PlayerNode
from weld_core.errors import InputError
from weld_core.joints import JointState
from weld_core.kinds import VOTERS
from weld_core.rig_settings import Playing
from weld_core.samples import Frame
from weld_core.settings import Job
from weld_io.conversion.messages import time_fields
from weld_io.laps.lap_topics import CALIBRATION_TOPIC, JOB_TOPIC
from weld_ros.base_node import VIEW_DEPTH
from weld_ros.joint_messages import JOINT_RESULT, JOINT_STATE, joint_fields

#: The ring may be this many frames behind: each of them could become a view, and views must not pile up.
_FRAMES_AHEAD = 10
#: A worker that takes no message for so long has stalled.
_PATIENCE_S = 60.0


class ReplayNode(PlayerNode):
    INTERRUPTED_STATUS = 1

    def __init__(self) -> None:
        super().__init__("replay")
        bag = self.settings(Playing).bag
        if bag is None:
            raise InputError("name the recording to replay with bag:=PATH")
        self.load(Path(bag))
        self._job = self.settings(Job).over(self.topics.text(JOB_TOPIC))
        self._state = self.outlet(JOINT_STATE, "joint/state", 1, latched=True)
        self._time = self.outlet("rosgraph_msgs/msg/Clock", "/clock")
        self.inlet(JOINT_RESULT, "joint/result", self._on_result, latched=True)

    def script(self) -> Iterator[None]:
        texts = json.dumps(asdict(self._job)), self.topics.text(CALIBRATION_TOPIC)
        joint = JointState(uuid.uuid4().hex, *texts, 0, None, (self.source.label, self.source.sha256()), self.loss)
        yield from self.connected(self.workers)
        self._state.send(joint_fields(joint))
        yield from self._caught_up(wholly=True)
        for sample in self.stamped():
            self.publish(sample)
            if isinstance(sample, Frame):
                self._time.send({"clock": time_fields(sample.stamp_ns)})
            yield from self._caught_up()
        yield from self._caught_up(wholly=True)
        # All that was sent has been taken, so the ring need wait for no stream.
        self._state.send(joint_fields(replace(joint, last_ns={})))

    def _caught_up(self, wholly: bool = False) -> Iterator[None]:
        """Wait while any worker's queue is a quarter full or, if `wholly`, not empty."""
        last, moved_at = dict[str, int](), time.monotonic()
        while behind := self._behind(wholly):
            if behind != last:
                last, moved_at = behind, time.monotonic()
            if time.monotonic() - moved_at > _PATIENCE_S:
                raise InputError(f"the replay has stalled at {', '.join(behind)}")
            yield

    def _behind(self, wholly: bool) -> dict[str, int]:
        """How many messages wait on each topic that has too many."""
        sent = sum((Counter(each.sent) for each in (self.traffic(), *self.nodes.values())), Counter[str]())
        # Each view gets one answer, so the measure node's counts tell how far behind anyone's detector is.
        answers = [self.resolve_topic_name(f"detections/{voter}") for voter in VOTERS]
        views = sent[self.resolve_topic_name("detections/views")]
        behind = {}
        for name in self.workers:
            for topic, count in self.nodes[name].received.items():
                due, depth = (views, VIEW_DEPTH) if topic in answers else (sent[topic], self.nodes[name].depths[topic])
                if due - count > (0 if wholly else _FRAMES_AHEAD if "image_raw" in topic else depth // 4):
                    behind[topic] = due - count
        return behind

    def _on_result(self, result: Any) -> None:
        print(f"weld: {result.error}" if result.error else f"{result.verdict.upper()}\n  {result.report}", flush=True)
        self.exit_status = int(bool(result.error))
