"""A live trolley without hardware: drives a rendered lap, or a recording, in real time."""

import itertools
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from weld_bringup.nodes.player_node import PlayerNode
from weld_core.clock import stamp_now
from weld_core.errors import InputError
from weld_core.joints import JointState
from weld_core.rig_settings import Playing
from weld_core.samples import Fix, Frame, Imu, TrueTime
from weld_core.settings import Simulation
from weld_ros.values import interface
from weld_sim.lap import SimulatedLap
from weld_sim.scenario import draw_scenario

#: The rest before each joint, and the time between the samples of a trolley at rest.
_PAUSE_S, _REST_PERIOD_S = 1.0, 0.25
#: So many of a recording's first samples hold one from each of its sensors.
_FIRST_SAMPLES = 500
_ANSWER_S = 5.0


class SimulatorNode(PlayerNode):
    """It starts so many joints by itself, and drives whichever is opened, by whomever. In between, it rests."""

    def __init__(self) -> None:
        super().__init__("simulator")
        self._playing, self._simulation = self.settings(Playing), self.settings(Simulation)
        self._scratch = tempfile.TemporaryDirectory()
        bag = Path(self._playing.bag or f"{self._scratch.name}/lap")
        if not self._playing.bag:  # Rendering is slower than real time, so it is done beforehand.
            self.get_logger().info("Rendering a lap")
            SimulatedLap(draw_scenario(self._simulation)).save(bag)
        self.load(bag, self._playing.reliable)
        self._start = self.create_client(interface("weld_interfaces/srv/StartJoint"), "joint/start")
        self._stop = self.create_client(interface("std_srvs/srv/Trigger"), "joint/stop")
        self._open_key, self._driven_key, self._driving = "", "", False
        self.follow_joints(self._on_joint)
        self._at_rest: dict[object, Frame | Imu | Fix] = {}
        for sample in itertools.islice(self.stamped(), _FIRST_SAMPLES):
            if not isinstance(sample, TrueTime):
                self._at_rest.setdefault(sample.side if isinstance(sample, Frame) else type(sample), sample)
        self.every(_REST_PERIOD_S, self._rest)

    def _on_joint(self, joint: JointState) -> None:
        self._open_key = joint.key if joint.last_ns is None else ""

    def _rest(self) -> None:
        now_ns = stamp_now()
        for sample in () if self._driving else self._at_rest.values():
            self.publish(replace(sample, stamp_ns=now_ns))

    def script(self) -> Iterator[None]:
        for lap in itertools.count(1):
            if lap <= self._playing.laps:
                yield from self._start_joint(f"SIM-{lap}")
            while self._open_key in ("", self._driven_key):
                yield
            self._driven_key, self._driving = self._open_key, True
            yield from self._drive()
            if self._open_key == self._driven_key:
                yield from _answered(self._stop.call_async(self._stop.srv_type.Request()))
            self._driving = False

    def _start_joint(self, weld: str) -> Iterator[None]:
        self.nodes.clear()  # One that died during the last lap must come back first.
        yield from self.connected((*self.workers, "recorder"))
        pause_ends = time.monotonic() + _PAUSE_S
        while time.monotonic() < pause_ends or not (self._start.service_is_ready() and self._stop.service_is_ready()):
            yield
        if self._open_key in ("", self._driven_key):
            started = self._start.call_async(self._start.srv_type.Request(weld=weld, wall_mm=self._simulation.wall_mm))
            yield from _answered(started)
            if started.done() and not started.result().success:
                raise InputError(started.result().message)

    def _drive(self) -> Iterator[None]:
        shift_ns = None
        for sample in self.stamped():
            shift_ns = stamp_now() - sample.stamp_ns if shift_ns is None else shift_ns
            while stamp_now() < sample.stamp_ns + shift_ns:
                yield
            if self._open_key != self._driven_key:
                return
            self.publish(replace(sample, stamp_ns=sample.stamp_ns + shift_ns))

    def stop(self) -> None:
        self._scratch.cleanup()


def _answered(call: Any) -> Iterator[None]:
    deadline = time.monotonic() + _ANSWER_S
    while not call.done() and time.monotonic() < deadline:
        yield
