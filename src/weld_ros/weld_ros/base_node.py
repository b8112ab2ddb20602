"""What every node shares: parameters, publishing, listening with the right QoS, and diagnostics."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from weld_core.errors import InputError
from weld_core.joints import JointState, Traffic
from weld_core.settings import Settings
from weld_io.conversion.messages import Fields
from weld_ros.environment import REFUSED_STATUS, discovery_environment
from weld_ros.joint_messages import JOINT_STATE, TRAFFIC, joint_of, traffic_fields
from weld_ros.values import filled, interface

OK, WARN, ERROR = range(3)
#: Enough to ride out ten seconds without Wi-Fi.
FRAME_DEPTH, IMU_DEPTH, VIEW_DEPTH = 150, 1000, 24
_SILENCE_S = 2.5

S = TypeVar("S", bound=Settings)


def _qos(depth: int, latched: bool, reliable: bool = True) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


class Outlet:
    def __init__(self, node: Node, msgtype: str, topic: str, qos: QoSProfile) -> None:
        self._kind = interface(msgtype)
        # rclpy's own warnings about QoS cost time in every turn of the executor. `weld doctor` names a mismatch.
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        self.publisher = node.create_publisher(self._kind, topic, qos, event_callbacks=quiet)
        self.count = 0

    @property
    def wanted(self) -> bool:
        return bool(self.publisher.get_subscription_count())

    def send(self, fields: Fields) -> None:
        self.publisher.publish(filled(self._kind(), fields))
        self.count += 1


class Inlet:
    """A reliable subscription that turns best-effort if a publisher is, since it would hear nothing from that one."""

    def __init__(self, node: Node, msgtype: str, topic: str, take: Callable[[Any], None], qos: QoSProfile, raw: bool):
        self._node, self._kind, self._take, self._raw = node, interface(msgtype), take, raw
        self.topic, self.qos = node.resolve_topic_name(topic), qos
        self.count, self._heard_at = 0, time.monotonic()
        self._subscription: Any = None
        self.switch(True)

    def switch(self, on: bool) -> None:
        if on and not self._subscription:
            quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
            self._subscription = self._node.create_subscription(
                self._kind, self.topic, self._hear, self.qos, raw=self._raw, event_callbacks=quiet
            )
        elif self._subscription and not on:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    @property
    def on(self) -> bool:
        return self._subscription is not None

    def _hear(self, message: Any) -> None:
        """An executor gives each topic one message a turn, so an IMU's would fall ever further behind the frames."""
        for each in (message, *(self._waiting() if self.qos.depth >= IMU_DEPTH else ())):
            self._take(each)
            self.count, self._heard_at = self.count + 1, time.monotonic()

    def _waiting(self) -> Iterator[Any]:
        with self._subscription.handle:
            while taken := self._subscription.handle.take_message(self._kind, self._raw):
                yield taken[0]

    def match_publishers(self) -> None:
        offers = {each.qos_profile.reliability for each in self._node.get_publishers_info_by_topic(self.topic)}
        wanted = (
            ReliabilityPolicy.BEST_EFFORT if ReliabilityPolicy.BEST_EFFORT in offers else ReliabilityPolicy.RELIABLE
        )
        if self.on and offers and wanted != self.qos.reliability:
            self.qos.reliability = wanted
            self.switch(False)
            self.switch(True)

    def silence(self) -> str:
        """Why nothing comes, if nothing has for a while."""
        if time.monotonic() - self._heard_at < _SILENCE_S:
            return ""
        return (
            f"{self.topic} is silent" if self._node.count_publishers(self.topic) else f"nobody publishes {self.topic}"
        )


class WeldNode(Node):
    #: The process's status if a signal ends it.
    INTERRUPTED_STATUS = 0

    def __init__(self, name: str) -> None:
        super().__init__(name)
        #: Set to end the process with that status.
        self.exit_status: int | None = None
        self._troubles: dict[str, tuple[int, str]] = {}
        self._inlets: list[Inlet] = []
        self._outlets: list[Outlet] = []
        self._diagnostics = Outlet(self, "diagnostic_msgs/msg/DiagnosticArray", "/diagnostics", _qos(10, False))
        self._traffic = Outlet(self, TRAFFIC, "traffic", _qos(10, False))
        self.every(1.0, self._tell_status)
        self.every(0.1, self._housekeep)

    def settings(self, group: type[S]) -> S:
        """Declare a group's settings as parameters, and read them."""
        values = {}
        for name, default, spec in group.specs():
            about = ParameterDescriptor(description=spec.help, additional_constraints=spec.allowed())
            about.read_only = about.dynamic_typing = True
            values[name] = self.declare_parameter(name, "" if default is None else default, about).value
            if spec.type is str and not isinstance(values[name], str):
                # ROS has read 0419 as a number by now, and what was typed is lost.
                raise InputError(f"""{name} is text, but ROS read it as {values[name]}: write {name}:='"…"'""")
        return group.of(values)

    def every(self, seconds: float, act: Callable[[], None]) -> None:
        """By the steady clock, so that it runs under `use_sim_time` too."""
        self.create_timer(seconds, act, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def outlet(self, msgtype: str, topic: str, depth: int = 10, latched: bool = False, reliable: bool = True) -> Outlet:
        self._outlets.append(Outlet(self, msgtype, topic, _qos(depth, latched, reliable)))
        return self._outlets[-1]

    def inlet(
        self,
        msgtype: str,
        topic: str,
        take: Callable[[Any], None],
        depth: int = 10,
        latched: bool = False,
        raw: bool = False,
    ) -> Inlet:
        self._inlets.append(Inlet(self, msgtype, topic, take, _qos(depth, latched), raw))
        return self._inlets[-1]

    def follow_joints(self, take: Callable[[JointState], None]) -> None:
        def hear(message: Any) -> None:
            try:
                joint = joint_of(message)
            except (InputError, ValueError) as error:
                self.get_logger().error(f"joint/state is passed over: {error}")
            else:
                take(joint)

        self.inlet(JOINT_STATE, "joint/state", hear, latched=True)

    def trouble(self, about: str, text: str, level: int = WARN, log: bool = True) -> None:
        """Say on /diagnostics and in the log what is wrong; an empty text says that it is mended."""
        if text == self._troubles.get(about, (OK, ""))[1]:
            return
        self._troubles = self._troubles | {about: (level if text else OK, text)}
        if log and text:
            self.get_logger().warning(text)
        elif log:
            self.get_logger().info(f"{about}: working again")
        self._tell_status()

    def silent(self, about: str, why: str) -> None:
        """An input is silent, unless `why` is empty. A replay pauses for the slowest node, so it logs none."""
        self.trouble(about, why, log=not self.get_parameter("use_sim_time").value)

    def traffic(self) -> Traffic:
        inlets = [each for each in self._inlets if each.on]
        return Traffic(
            self.get_name(),
            {each.topic: each.count for each in inlets},
            {each.publisher.topic_name: each.count for each in self._outlets},
            {each.topic: each.qos.depth for each in inlets},
            {each.publisher.topic_name: each.publisher.get_subscription_count() for each in self._outlets},
        )

    def _housekeep(self) -> None:
        for inlet in self._inlets:
            if not inlet.count or inlet.silence():
                inlet.match_publishers()
        if self._traffic.wanted:
            self._traffic.send(traffic_fields(self.traffic()))

    def _tell_status(self) -> None:
        troubles = list(self._troubles.values())
        status = {
            "name": self.get_fully_qualified_name(),
            "hardware_id": "weld",
            "level": bytes([max((level for level, _ in troubles), default=OK)]),
            "message": "; ".join(text for _, text in troubles if text) or "OK",
        }
        self._diagnostics.send({"header": {"stamp": self.get_clock().now().to_msg()}, "status": [status]})

    def stop(self) -> None:
        """Called once before the process ends."""

    @classmethod
    def main(cls) -> int:
        return run(lambda: [cls()])  # type: ignore[call-arg]


def run(make_nodes: Callable[[], Iterable[WeldNode]]) -> int:
    """Each node gets a thread, and the first to end ends them all.

    A signal ends a node between two callbacks, so that nothing is left half written.
    """
    _on_signals(lambda: sys.exit(0))
    try:
        os.environ.update(discovery_environment())
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        nodes = list(make_nodes())
    except (InputError, OSError) as error:
        print(f"weld: {error}", file=sys.stderr)
        return REFUSED_STATUS if isinstance(error, InputError) else 1
    gc.freeze()  # With Numba loaded, each full collection takes 70 ms, and several are made at exit.
    first, *others = nodes

    def interrupt() -> None:
        if first.exit_status is None:
            first.exit_status = first.INTERRUPTED_STATUS

    _on_signals(interrupt)
    threads = [threading.Thread(target=_spin, args=(node, nodes)) for node in others]
    for thread in threads:
        thread.start()
    try:
        _spin(first, nodes)
    finally:
        for thread in threads:
            thread.join()
        with suppress(Exception):
            for node in nodes:
                node.destroy_node()
            rclpy.shutdown()
    return max(node.exit_status or 0 for node in nodes)


def _on_signals(act: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: act())


def _spin(node: WeldNode, all_nodes: list[WeldNode]) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while all(each.exit_status is None for each in all_nodes):
            executor.spin_once()
    except BaseException:
        node.exit_status = 1
        raise
    finally:
        node.stop()
