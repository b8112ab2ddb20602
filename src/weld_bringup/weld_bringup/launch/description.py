"""A graph as `ros2 launch` takes it."""

from functools import partial
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from weld_bringup.launch.graphs import ARGUMENTS, LAUNCHES, RESTART_DELAY_S, Graph, Process, graph
from weld_core.errors import InputError


def describe(launch: str) -> LaunchDescription:
    def actions(context: Any) -> list[Any]:
        given = {name: context.launch_configurations[name] for name in LAUNCHES[launch]}
        share = Path(get_package_share_directory("weld_bringup"))
        chosen = graph(launch, given, share, has_rviz="rviz2" in get_packages_with_prefixes())
        return [
            Node(
                package=each.package,
                executable=each.executable,
                name=each.name or None,
                namespace=chosen.namespace or None,
                arguments=list(each.arguments),
                ros_arguments=chosen.ros_arguments(each),
                additional_env=chosen.environment,
                output="screen",
                respawn=chosen.after_exit(each, status=1) == "restart",
                respawn_delay=RESTART_DELAY_S,
                on_exit=partial(_on_exit, chosen, each),
            )
            for each in chosen.processes
        ]

    declared = [
        DeclareLaunchArgument(name, default_value=ARGUMENTS[name][0], description=ARGUMENTS[name][1])
        for name in LAUNCHES[launch]
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=actions)])


def _on_exit(chosen: Graph, process: Process, event: Any, context: Any) -> list[Shutdown]:
    if context.is_shutdown and process.name != "replay":
        return []
    sequel = chosen.after_exit(process, event.returncode)
    if sequel == "fail":  # Only an exception makes `ros2 launch` itself end with a failure.
        raise InputError(process.failure(event.returncode))
    return [Shutdown()] if sequel == "end" else []
