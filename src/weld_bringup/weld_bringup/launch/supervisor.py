"""Runs a graph's processes, as `ros2 launch` would."""

import os
import signal
import subprocess
import time

from ament_index_python import PackageNotFoundError, get_package_prefix

from weld_bringup.launch.graphs import RESTART_DELAY_S, Graph, Process
from weld_core.errors import InputError

_POLL_S, _STOP_PATIENCE_S = 0.1, 10.0


def supervise(graph: Graph) -> int:
    """The exit status. No process outlives this call."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    running: dict[Process, subprocess.Popen[bytes]] = {}
    due_at = dict.fromkeys(graph.processes, 0.0)
    try:
        while True:
            for each in [each for each, at in due_at.items() if at <= time.monotonic()]:
                running[each] = _start(each, graph)
                del due_at[each]
            time.sleep(_POLL_S)
            for each in [each for each, process in running.items() if process.poll() is not None]:
                status = running.pop(each).returncode
                match graph.after_exit(each, status):
                    case "fail":
                        raise InputError(each.failure(status))
                    case "end":
                        return int(any(other.name == "replay" for other in running))
                    case "restart":
                        due_at[each] = time.monotonic() + RESTART_DELAY_S
    except PackageNotFoundError as error:
        raise InputError(f"a ROS package is not installed: {error}") from None
    finally:
        _stop(list(running.values()))


def _start(each: Process, graph: Graph) -> subprocess.Popen[bytes]:
    command = [f"{get_package_prefix(each.package)}/lib/{each.package}/{each.executable}", *each.arguments]
    command += ["--ros-args", *graph.ros_arguments(each), "-r", f"__ns:=/{graph.namespace}"]
    command += ["-r", f"__node:={each.name}"] if each.name else []
    return subprocess.Popen(command, env=os.environ | graph.environment)


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(_STOP_PATIENCE_S)
        except subprocess.TimeoutExpired:
            process.kill()
