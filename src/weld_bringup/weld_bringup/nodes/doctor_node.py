"""The checks of a running graph: topics, QoS, stamps and each node's own diagnostics."""

import time
from collections import defaultdict
from functools import partial
from typing import Any

import rclpy
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible, qos_profile_sensor_data

from weld_bringup.jobs.doctor import Check
from weld_bringup.nodes.client_node import DISCOVERY_S, client_node
from weld_core.errors import InputError
from weld_io.conversion import messages
from weld_io.laps.lap_topics import CAMERA_TOPICS, SIDES
from weld_ros.base_node import OK
from weld_ros.values import interface

_CLOCKS_APART_S = 2.0
_START_THE_TROLLEY = (
    "start the trolley's launch file; on two machines, give each the other as peer:=, and one ROS_DOMAIN_ID"
)


def _say(problem: str, otherwise: str) -> str:
    if problem:
        raise InputError(problem)
    return otherwise


def graph_checks(namespace: str, ros_arguments: tuple[str, ...] = ()) -> list[Check]:
    with client_node("doctor", namespace, ros_arguments) as node:
        return _checks(node)


def _checks(node: Node) -> list[Check]:
    inputs = {"IMU": {"imu/data_raw": messages.IMU}, "GPS": {"gps/fix": messages.FIX}}
    for side in SIDES:
        topics = {f"stereo/{side}/{name}": msgtype for msgtype, name in CAMERA_TOPICS.items()}
        inputs[f"{side} camera"] = {topic: kind for topic, kind in topics.items() if kind != messages.CAMERA_INFO}
        inputs[f"{side} calibration"] = {topic: kind for topic, kind in topics.items() if kind == messages.CAMERA_INFO}
    heard: defaultdict[str, list[Any]] = defaultdict(list)
    statuses: dict[str, Any] = {}
    node.create_subscription(
        interface("diagnostic_msgs/msg/DiagnosticArray"),
        "/diagnostics",
        lambda message: statuses.update({each.name: each for each in message.status}),
        50,
    )
    waiting, deadline = dict(inputs), time.monotonic() + DISCOVERY_S
    while time.monotonic() < deadline:
        for name, topics in list(waiting.items()):
            # The first that is offered: raw images are not pulled over Wi-Fi where there are compressed ones.
            if topic := next((each for each in topics if node.count_publishers(node.resolve_topic_name(each))), None):
                node.create_subscription(
                    interface(waiting.pop(name)[topic]), topic, heard[name].append, qos_profile_sensor_data
                )
        rclpy.spin_once(node, timeout_sec=0.1)

    if waiting == inputs:  # The nodes that miss them would only say the same.
        return [("sensors", partial(_say, "nobody publishes any camera, IMU or GPS", ""), _START_THE_TROLLEY)]
    checks: list[Check] = []
    for name, topics in inputs.items():
        topic = node.resolve_topic_name(next(iter(topics)))
        problem = f"nobody publishes {topic}" if name in waiting else "" if heard[name] else f"{topic} is silent"
        if heard[name] and "calibration" in name and not heard[name][-1].k[0]:
            problem = f"{topic} says that the camera is not calibrated"
        remedy = _START_THE_TROLLEY if name in waiting else "see what its driver says below, or stop it and give --rig"
        checks.append((name, partial(_say, problem, f"{len(heard[name])} messages in {DISCOVERY_S:g} s"), remedy))
    newest = [messages.stamp_of(each[-1]) / 1e9 for each in heard.values() if each]
    apart = max(newest) - min(newest) if newest else 0
    problem = f"the sensors' stamps are {apart:.1f} s apart" * (apart > _CLOCKS_APART_S)
    checks.append(("stamps", partial(_say, problem, "on one clock"), "stamp every sensor by one clock, at capture"))
    checks.append(
        (
            "QoS",
            partial(_say, _mismatches(node), "all match"),
            "give the subscriber the publisher's reliability and durability",
        )
    )
    for name, status in sorted(statuses.items()):
        if status.hardware_id == "weld":
            problem = status.message * (status.level != bytes([OK]))
            checks.append(
                (
                    name,
                    partial(_say, problem, "OK"),
                    "see to what the node names; `weld doctor --rig FILE` checks devices",
                )
            )
    return checks


def _mismatches(node: Node) -> str:
    return "; ".join(
        f"{reader.node_name} hears nothing from {writer.node_name} on {topic}"
        for topic, _ in node.get_topic_names_and_types()
        for writer in node.get_publishers_info_by_topic(topic)
        for reader in node.get_subscriptions_info_by_topic(topic)
        if qos_check_compatible(writer.qos_profile, reader.qos_profile)[0] == QoSCompatibility.ERROR
    )
