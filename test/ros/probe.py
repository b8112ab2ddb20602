"""Starting real nodes, and listening to them, on a domain of their own on this machine."""

import itertools
import os
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import rclpy
from ament_index_python import get_package_prefix, get_package_share_directory
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile

from weld_ros.environment import discovery_environment
from weld_ros.values import filled, interface

os.environ.update(discovery_environment("localhost"))
os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(
    Path(get_package_share_directory("weld_bringup"), "launch", "fastdds.xml")
)
#: Two workers of pytest-xdist take the even and the odd ones.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_DOMAINS = itertools.cycle(range(20 + os.getpid() % 20 * 2 + _WORKER, 100, 2))


class Probe(ExitStack):
    def __init__(self, namespace="", domain=None):
        super().__init__()
        self.domain, self._context = domain or next(_DOMAINS), rclpy.Context()
        rclpy.init(context=self._context, domain_id=self.domain, signal_handler_options=rclpy.SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.callback(self._context.shutdown)
        self.callback(self.node.destroy_node)
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(self.domain)}
        self._publishers = {}
        #: Everything that each node has said on /diagnostics, in order.
        self.said = defaultdict(list)
        self.listen("diagnostic_msgs/DiagnosticArray", "/diagnostics", self._on_diagnostics)

    def _on_diagnostics(self, message):
        for status in message.status:
            self.said[status.name.rpartition("/")[2]].append(status.message)

    def start(self, *command, **options):
        process = psutil.Popen([str(each) for each in command], env=self.environment, start_new_session=True, **options)
        self.callback(_end, process)
        return process

    def command(self, *words):
        """Run it to its end."""
        words = [str(each) for each in words]
        return subprocess.run(words, env=self.environment, capture_output=True, text=True, timeout=400, check=False)

    def launch(self, name, **arguments):
        return self.start("weld", "launch", name, *(f"{key}:={value}" for key, value in arguments.items()))

    def run(self, package, executable, **parameters):
        pairs = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
        return self.start(f"{get_package_prefix(package)}/lib/{package}/{executable}", "--ros-args", *pairs)

    def listen(self, msgtype, topic, take=None, latched=False):
        """The list that the topic's messages are added to."""
        heard = []
        durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
        self.node.create_subscription(
            interface(msgtype), topic, take or heard.append, QoSProfile(depth=200, durability=durability)
        )
        return heard

    def publish(self, msgtype, topic, content):
        """A message's fields, or its CDR. A subscriber that comes later gets it too."""
        if topic not in self._publishers:
            qos = QoSProfile(depth=500, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self._publishers[topic] = self.node.create_publisher(interface(msgtype), topic, qos)
        self._publishers[topic].publish(
            content if isinstance(content, bytes) else filled(interface(msgtype)(), content)
        )

    def call(self, kind, name, **fields):
        client = self.node.create_client(interface(kind), name)
        self.until(client.service_is_ready)
        answer = client.call_async(filled(client.srv_type.Request(), fields))
        self.until(answer.done)
        self.node.destroy_client(client)
        return answer.result()

    def until(self, condition, timeout=120):
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            assert time.monotonic() < deadline, (
                f"gave up waiting; the nodes last said { {name: said[-1] for name, said in self.said.items()} }"
            )
            self._executor.spin_once(timeout_sec=0.02)
        return result

    def has_said(self, node, words):
        return any(words in each for each in self.said[node])


def child_named(launch, name):
    return next(each for each in launch.children(recursive=True) if f"__node:={name}" in each.cmdline())


def _end(process):
    if process.poll() is None:
        process.terminate()
    with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
        process.wait(20)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
