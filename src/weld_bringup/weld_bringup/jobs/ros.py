"""The commands that do what `ros2` does, where there is rclpy but no `ros2`."""

import argparse
from pathlib import Path

from ament_index_python import get_package_share_directory, get_packages_with_prefixes

from weld_bringup.launch.graphs import graph
from weld_bringup.launch.supervisor import supervise
from weld_bringup.nodes.client_node import call, draw_graph
from weld_core.errors import InputError
from weld_core.settings import Job
from weld_ros.joint_messages import job_fields
from weld_ros.values import interface

_START, _TRIGGER = "weld_interfaces/srv/StartJoint", "std_srvs/srv/Trigger"


def launch(arguments: argparse.Namespace) -> int:
    if bare := [each for each in arguments.arguments if ":=" not in each]:
        raise InputError(f"a launch argument is NAME:=VALUE, not {bare[0]!r}")
    given = dict(each.split(":=", 1) for each in arguments.arguments)
    share = Path(get_package_share_directory("weld_bringup"))
    return supervise(graph(arguments.launch, given, share, has_rviz="rviz2" in get_packages_with_prefixes()))


def start(arguments: argparse.Namespace) -> int:
    fields, taken = job_fields(Job.of(vars(arguments))), interface(_START).Request.get_fields_and_field_types()
    return _call(arguments, _START, "joint/start", **{name: fields[name] for name in taken})


def stop(arguments: argparse.Namespace) -> int:
    return _call(arguments, _TRIGGER, "joint/stop")


def snapshot(arguments: argparse.Namespace) -> int:
    return _call(arguments, _TRIGGER, "cameras/snapshot")


def draw(arguments: argparse.Namespace) -> int:
    print(draw_graph(arguments.namespace))
    return 0


def _call(arguments: argparse.Namespace, kind: str, service: str, **request: object) -> int:
    print(call(arguments.namespace, kind, service, request))
    return 0
