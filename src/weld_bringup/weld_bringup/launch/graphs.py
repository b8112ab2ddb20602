"""What each launch file starts, as plain data that `ros2 launch` and `weld launch` both run."""

import json
import os
import random
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from weld_core.errors import InputError
from weld_core.kinds import VOTERS
from weld_core.rig_settings import ROS_NAME, OtherDrivers, OwnVoters
from weld_ros.environment import REFUSED_STATUS, discovery_environment

RESTART_DELAY_S = 2.0

#: Each launch argument's default and description. Empty ones leave the node's own default alone.
ARGUMENTS = {
    "namespace": ("", "The namespace of every node and topic, tf included"),
    "use_sim_time": ("false", "Follow /clock"),
    "rig": ("", "A name from launch/rigs, or the path of your own file; by default pair, or uav"),
    "cameras": ("true", "Start the rig's cameras; false if another driver, such as camera_ros, publishes them"),
    "peer": ("", "The other machine's address"),
    "discovery": ("", "subnet announces the nodes to the whole subnet; by default WELD_DISCOVERY, or localhost"),
    "one_process": ("false", "Run all processing in one process, which takes far less memory"),
    "own_voters": ("", "The voters, with commas between them, that you run as nodes of your own"),
    "bags": ("", "Where the bags go"),
    "page": ("", "Serve the crew's page, with its register and the bags in this folder"),
    "listen": ("", "The address that the page is served on"),
    "port": ("", "The page's port"),
    "out": ("", "Where the reports go"),
    "rviz": ("auto", "Open RViz: true, false, or auto if it is installed and there is a display"),
    "bag": ("", "The recording to play"),
    "laps": ("", "How many joints the simulator starts by itself; it drives any that you start, too"),
    "seed": ("", "Which joint the simulator renders"),
    "reliable": ("true", "Whether the simulator publishes reliably or best-effort"),
    "wall": ("", "The wall in millimetres, over what the joint states"),
    "diameter": ("", "The diameter in millimetres, over what the joint states"),
    "standard": ("", "The standard, over what the joint states"),
    "weld": ("", "The weld number, over what the joint states"),
    "line": ("", "The line, over what the joint states"),
    **{f"{voter}_model": ("", f"An ONNX file for the {voter} voter") for voter in VOTERS},
    "lidar": ("velodyne", "velodyne starts its driver, other listens to `points`, and none leaves only the camera"),
    "points": ("", "The LiDAR's PointCloud2 topic"),
    "odom": ("", "The UAV's Odometry topic, such as /mavros/local_position/odom"),
    "pose": ("", "The UAV's PoseStamped topic, if it has no Odometry"),
    "radius": ("", "The pipe's radius in metres, if known"),
    "hint": ("", "x,y,z in metres, near the pipe at the first scan"),
    "segmenter_model": ("", "An ONNX file from `weld train segmenter`"),
}
_ALL = ("namespace", "discovery")
_COMMON = (*_ALL, "use_sim_time")
_MODELS = tuple(f"{voter}_model" for voter in VOTERS)
_WORKSTATION = ("out", "rviz", "wall", "diameter", "standard", "one_process", "own_voters", *_MODELS)
_PAGE = ("page", "listen", "port")
_PIPES = ("rviz", "radius", "hint", "segmenter_model")
#: Each launch file's arguments.
LAUNCHES = {
    "trolley": (*_COMMON, "rig", "cameras", "peer", "bags", *_PAGE),
    "workstation": (*_COMMON, "rig", "peer", *_WORKSTATION),
    "live": (*_COMMON, "rig", "cameras", "bags", *_PAGE, *_WORKSTATION),
    "replay": (*_ALL, "bag", "weld", "line", *_WORKSTATION),
    "simulator": (*_ALL, "peer", "bag", "laps", "seed", "reliable", "bags", *_WORKSTATION),
    "uav": (*_COMMON, "rig", "peer", "bags", "lidar", "points", "odom", "pose", *_PIPES),
    "flight": (*_ALL, "bag", *_PIPES),
}


@dataclass(frozen=True, eq=False)
class Process:
    package: str
    executable: str
    #: The node's name. It is empty for a process of several nodes, which name themselves.
    name: str
    parameters: dict[str, str | bool] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()

    def failure(self, status: int) -> str:
        ending = "refused its settings" if status == REFUSED_STATUS else f"ended with status {status}"
        return f"the {self.name or self.executable} node {ending}"


@dataclass(frozen=True)
class Graph:
    processes: tuple[Process, ...]
    namespace: str
    #: The ROS arguments that give every node the rig's parameter file and its remappings.
    rig_arguments: tuple[str, ...]
    environment: dict[str, str]

    def ros_arguments(self, process: Process) -> list[str]:
        """Texts are quoted, since ROS reads more plain words as numbers than PyYAML does: 0419 would be 419.0."""
        quoted = (f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in process.parameters.items())
        return [*self.rig_arguments, *(word for each in quoted for word in ("-p", each))]

    def after_exit(self, process: Process, status: int) -> Literal["restart", "go on", "end", "fail"]:
        """A live graph starts a node again. A replay fails with any node, and with RViz stays up to be looked at."""
        names = {each.name for each in self.processes}
        if "replay" in names:
            if status or process.name not in ("replay", "rviz"):
                return "fail"
            return "go on" if process.name == "replay" and "rviz" in names else "end"
        if status == REFUSED_STATUS or (status and process.name == "simulator"):
            return "fail"
        return "go on" if process.name in ("rviz", "simulator") else "restart"


class _Arguments(dict[str, str]):
    """Every launch argument's value, and the processes that they set up."""

    def switch(self, name: str) -> bool:
        if self[name].lower() not in ("true", "false"):
            raise InputError(f"{name} must be true or false, not {self[name]!r}")
        return self[name].lower() == "true"

    def some(self, *names: str) -> dict[str, str]:
        return {name: self[name] for name in names}

    def process(self, package: str, executable: str, name: str = "", /, **parameters: str | bool) -> Process:
        stated = {key: value for key, value in parameters.items() if value != ""}
        timed = {"use_sim_time": self.switch("use_sim_time")}
        return Process(f"weld_{package}", executable, name or executable, stated | timed)

    def drivers(self, vehicle: str, others: OtherDrivers) -> list[Process]:
        devices = [("camera_driver", "cameras")] if self.switch("cameras") and not others.left_topic else []
        devices += [("imu_gps", "gps")] if others.imu_topic else [("imu_gps", "imu"), ("imu_gps", "gps")]
        return [*(self.process(*each) for each in devices), self.process("bringup", "mounts", vehicle=vehicle)]

    def opens_rviz(self, installed: bool) -> bool:
        if self["rviz"].lower() == "auto":
            return installed and bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
        if self.switch("rviz") and not installed:
            raise InputError("rviz2 is not installed: install it, or leave rviz:=true out")
        return self.switch("rviz")

    def rviz(self, view: Path) -> Process:
        remaps = ("--ros-args", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static", "--")
        return Process(
            "rviz2", "rviz2", "rviz", {"use_sim_time": self.switch("use_sim_time")}, ("-d", str(view), *remaps)
        )


def graph(launch: str, given: dict[str, str], share: Path, has_rviz: bool = False) -> Graph:
    """`share` is the folder that holds launch/ and rviz/."""
    from weld_bringup.launch.rig_file import find_rig, read_rig  # `weld --help` must not wait for its NumPy.

    if unknown := given.keys() - set(LAUNCHES[launch]):
        raise InputError(f"{launch} has no argument {min(unknown)}; it has {', '.join(LAUNCHES[launch])}")
    values = _Arguments({name: default for name, (default, _) in ARGUMENTS.items()} | given)
    flying, replay = launch in ("uav", "flight"), launch in ("replay", "flight")
    namespace = values["namespace"].strip("/")
    if namespace and not ROS_NAME.fullmatch(namespace):
        raise InputError(f"namespace {namespace!r} must be words of letters, digits and _, with / between them")
    if launch == "replay":
        values["use_sim_time"] = "true"
    rig_arguments: tuple[str, ...] = ()
    others = OtherDrivers()
    if "rig" in LAUNCHES[launch]:
        path = find_rig(values["rig"] or ("uav" if flying else "pair"), (share / "launch" / "rigs",))
        rig = read_rig(path)
        rig_arguments, others = ("--params-file", str(path), *rig.remappings()), rig.drivers
    processes = (_flying if flying else _inspecting)(launch, values, others)
    if "rviz" in LAUNCHES[launch] and values.opens_rviz(has_rviz):
        processes.append(values.rviz(share / "rviz" / ("uav.rviz" if flying else "weld.rviz")))
    return Graph(tuple(processes), namespace, rig_arguments, _environment(values, replay, share))


def _inspecting(launch: str, values: _Arguments, others: OtherDrivers) -> list[Process]:
    process, models = values.process, values.some(*_MODELS)
    recorder = process("bringup", "recorder", bags=values["bags"])
    if values["page"]:
        recorder = process("bringup", "crew", "recorder", **values.some(*_PAGE, "rig"), **models)
    job = {"wall_mm": values["wall"], "diameter_mm": values["diameter"]} | values.some("standard", "weld", "line")
    own, judging = values.some("own_voters"), job | models | values.some("out")
    workstation = [
        process("imu_gps", "angle"),
        process("surface", "ring"),
        process("detectors", "references"),
        *(process("detectors", "detector", voter, voter=voter, **models) for voter in OwnVoters.of(own).shipped),
        process("detectors", "measure"),
        process("records", "report", "voting", **judging),
    ]
    if values.switch("one_process"):
        workstation = [replace(process("bringup", "workstation", **judging, **own), name="")]
    simulator = process(
        "bringup", "simulator", **values.some("bag", "laps", "seed"), **own, reliable=values.switch("reliable")
    )
    trolley = [*values.drivers("trolley", others), recorder]
    return {
        "trolley": trolley,
        "workstation": workstation,
        "live": [*trolley, *workstation],
        "replay": [process("bringup", "replay", bag=values["bag"], **job, **own), *workstation],
        "simulator": [simulator, recorder, *workstation],
    }[launch]


def _flying(launch: str, values: _Arguments, others: OtherDrivers) -> list[Process]:
    process, topics = values.process, values.some("points", "odom", "pose")
    pipes = process("pipes", "pipes", **topics, **values.some("radius", "hint"))
    segmenter = process("pipes", "segmenter", radius=values["radius"], model=values["segmenter_model"])
    if launch == "flight":
        return [process("bringup", "flight_replay", "replay", bag=values["bag"]), pipes, segmenter]
    finders = {"velodyne": [process("pipes", "lidar"), pipes], "other": [pipes], "none": [segmenter]}
    if values["lidar"] not in finders:
        raise InputError(f"lidar must be one of {', '.join(finders)}, not {values['lidar']!r}")
    recorder = process("bringup", "flight_recorder", bags=values["bags"], **topics)
    return [*values.drivers("uav", others), recorder, *finders[values["lidar"]]]


def _environment(values: _Arguments, replay: bool, share: Path) -> dict[str, str]:
    """Traffic stays on this machine unless the user names a peer or the subnet. The user's other variables are kept."""
    wanted = {"OPENBLAS_NUM_THREADS": "1"}
    if values.switch("one_process"):  # By default, glibc keeps each thread's freed memory for that thread alone.
        wanted["MALLOC_ARENA_MAX"] = "1"
    if "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:
        wanted["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(share / "launch" / "fastdds.xml")
    if replay:  # A domain of its own, so that it mixes with no live trolley.
        wanted["ROS_DOMAIN_ID"] = str(random.randint(20, 100))
    environment = {name: value for name, value in wanted.items() if name not in os.environ}
    if peer := values["peer"]:
        environment["ROS_STATIC_PEERS"] = ";".join(filter(None, (os.environ.get("ROS_STATIC_PEERS"), peer)))
    return environment | discovery_environment(values["discovery"])
