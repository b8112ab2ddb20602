"""A short-lived node for the commands that call or look at a running graph."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.node import Node

from weld_core.errors import InputError
from weld_io.conversion.messages import Fields
from weld_ros.environment import discovery_environment
from weld_ros.values import filled, interface

#: Long enough to find every node, also on another machine.
DISCOVERY_S = 4.0
_ANSWER_S = 10.0
#: Topics that every node has, or that only set a replay's pace.
_HOUSEKEEPING = ("diagnostics", "parameter_events", "rosout", "traffic", "clock")


@contextmanager
def client_node(name: str, namespace: str, ros_arguments: tuple[str, ...] = ()) -> Iterator[Node]:
    os.environ.update(discovery_environment())
    rclpy.init(args=["weld", "--ros-args", *ros_arguments], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    try:
        try:
            node = Node(name, namespace=f"/{namespace.strip('/')}")
        except rclpy.exceptions.InvalidNamespaceException:
            raise InputError(f"{namespace!r} is not a ROS namespace") from None
        yield node
        node.destroy_node()
    finally:
        rclpy.shutdown()


def call(namespace: str, kind: str, service: str, request: Fields) -> str:
    """The answer's `message`. Raises `InputError` unless it tells of `success`."""
    with client_node("weld_command", namespace) as node:
        client, name = node.create_client(interface(kind), service), node.resolve_service_name(service)
        if not client.wait_for_service(_ANSWER_S):
            raise InputError(f"nobody offers {name}: start the trolley's launch file, with this ROS_DOMAIN_ID")
        answer = client.call_async(filled(client.srv_type.Request(), request))
        rclpy.spin_until_future_complete(node, answer, timeout_sec=_ANSWER_S)
        if not answer.done():
            raise InputError(f"{name} did not answer in {_ANSWER_S:g} s")
    if not answer.result().success:
        raise InputError(answer.result().message)
    return str(answer.result().message)


def draw_graph(namespace: str) -> str:
    with client_node("weld_command", namespace) as node:
        time.sleep(DISCOVERY_S)
        return mermaid(node)


def mermaid(node: Any) -> str:
    """The graph that `node` sees, as a Mermaid chart: an arrow for each pair of nodes, with the topics between them."""
    prefix, between = node.get_namespace().rstrip("/") + "/", defaultdict(set)
    for topic, _ in node.get_topic_names_and_types():
        name = topic.removeprefix(prefix)
        if not topic.startswith(prefix) or name in _HOUSEKEEPING or "/_action/" in name:
            continue
        writers, readers = (
            {each.node_name for each in ends} - {node.get_name()}
            for ends in (node.get_publishers_info_by_topic(topic), node.get_subscriptions_info_by_topic(topic))
        )
        for writer in writers:
            for reader in readers or ["you"]:
                between[writer, reader].add(name)
    if not between:
        raise InputError(f"no node is running in {prefix}, on this ROS_DOMAIN_ID")
    arrows = (f'  {a} -- "{"<br>".join(sorted(topics))}" --> {b}' for (a, b), topics in sorted(between.items()))
    return "\n".join(["flowchart TD", *arrows])
