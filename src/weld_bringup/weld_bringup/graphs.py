"""What each launch file starts, as plain data that `ros2 launch` and `weld launch` both run."""

import os
import random
from dataclasses import dataclass, field
from pathlib import Path

from weld_core.errors import InputError
from weld_core.kinds import VOTERS

#: Each launch argument's default and description. Empty ones leave the node's own default alone.
ARGUMENTS = {
    "namespace": ("", "The namespace of every node and topic, tf included"),
    "use_sim_time": ("false", "Follow /clock"),
    "rig": ("ivport", "ivport, pair, side_by_side, or the path of your own parameter file"),
    "peer": ("", "The other machine's address"),
    "bags": ("", "Where the joints' bags go"),
    "out": ("", "Where the reports go"),
    "rviz": ("true", "Open RViz"),
    "bag": ("", "The recording to play"),
    "laps": ("", "How many laps the simulator drives"),
    "seed": ("", "Which joint the simulator renders"),
    "reliable": ("true", "Whether the simulator publishes reliably or best-effort"),
    "wall": ("", "The wall in millimetres, over what the joint states"),
    "diameter": ("", "The diameter in millimetres, over what the joint states"),
    "standard": ("", "The standard, over what the joint states"),
    "weld": ("", "The weld number, over what the joint states"),
}
_COMMON = ("namespace", "use_sim_time")
_WORKSTATION = ("out", "rviz", "wall", "diameter", "standard")
#: Each launch file's arguments.
LAUNCHES = {
    "trolley": (*_COMMON, "rig", "peer", "bags"),
    "workstation": (*_COMMON, "peer", *_WORKSTATION),
    "live": (*_COMMON, "rig", "bags", *_WORKSTATION),
    "replay": ("namespace", "bag", "weld", *_WORKSTATION),
    "simulator": ("namespace", "peer", "bag", "laps", "seed", "reliable", "bags", *_WORKSTATION),
}


@dataclass(frozen=True)
class Process:
    package: str
    executable: str
    name: str
    parameters: dict[str, str | bool] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()

    @property
    def restarts(self) -> bool:
        return self.name not in ("rviz", "simulator")


@dataclass(frozen=True)
class Graph:
    processes: tuple[Process, ...]
    namespace: str
    #: The rig's parameter file, which every node reads.
    rig: Path | None
    environment: dict[str, str]
    #: The node whose end ends them all. Without one, nodes that die are started again.
    leader: str | None


def graph(launch: str, given: dict[str, str], share: Path) -> Graph:
    """`share` is the folder that holds launch/ and rviz/."""
    if unknown := given.keys() - set(LAUNCHES[launch]):
        raise InputError(f"{launch} has no argument {min(unknown)}; it has {', '.join(LAUNCHES[launch])}")
    values = {name: default for name, (default, _) in ARGUMENTS.items()} | given
    replay = launch == "replay"

    def switch(name: str) -> bool:
        if values[name].lower() not in ("true", "false"):
            raise InputError(f"{name} must be true or false, not {values[name]!r}")
        return values[name].lower() == "true"

    def process(package: str, executable: str, name: str = "", **parameters: str | bool) -> Process:
        stated = {key: value for key, value in parameters.items() if value != ""}
        timed = {"use_sim_time": replay or switch("use_sim_time")}
        return Process(f"weld_{package}", executable, name or executable, stated | timed)

    drivers = [process("camera_driver", "cameras"), process("imu_gps", "imu"), process("imu_gps", "gps")]
    drivers.append(process("bringup", "mounts"))
    recorder = [process("bringup", "recorder", bags=values["bags"])]
    job = {
        "wall_mm": values["wall"],
        "diameter_mm": values["diameter"],
        "standard": values["standard"],
        "weld": values["weld"],
    }
    workstation = [
        process("imu_gps", "angle"),
        process("stereo", "stereo"),
        process("surface", "ring"),
        *(process("detectors", "detector", voter, voter=voter) for voter in VOTERS),
        process("detectors", "measure"),
        process("fusion", "voting", **job),
        process("records", "report", out=values["out"]),
    ]
    if switch("rviz"):
        remaps = ("--ros-args", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static", "--")
        timed = process("", "").parameters
        workstation.append(Process("rviz2", "rviz2", "rviz", timed, ("-d", str(share / "rviz" / "weld.rviz"), *remaps)))
    playing = {name: values[name] for name in ("bag", "laps", "seed")}
    processes = {
        "trolley": drivers + recorder,
        "workstation": workstation,
        "live": drivers + recorder + workstation,
        "replay": [process("bringup", "replay", bag=values["bag"]), *workstation],
        "simulator": [process("bringup", "simulator", **playing, reliable=switch("reliable")), *recorder, *workstation],
    }[launch]
    rig = _rig(values["rig"], share) if "rig" in LAUNCHES[launch] else None
    # With RViz open, a replay stays up to be looked at.
    leader = "rviz" if replay and switch("rviz") else "replay" if replay else None
    return Graph(tuple(processes), values["namespace"], rig, _environment(values["peer"], replay, share), leader)


def _rig(name: str, share: Path) -> Path:
    for path in (share / "launch" / "rigs" / f"{name}.yaml", Path(name).expanduser()):
        if path.is_file():
            return path.resolve()
    raise InputError(f"rig {name} is not ivport, pair or side_by_side, nor a file")


def _environment(peer: str, replay: bool, share: Path) -> dict[str, str]:
    """Traffic stays on this machine unless a peer is named. Whatever the user has set is kept."""
    wanted = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "OPENBLAS_NUM_THREADS": "1"}
    if "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:
        wanted["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(share / "launch" / "fastdds.xml")
    if replay:  # A domain of its own, so that it mixes with no live trolley.
        wanted["ROS_DOMAIN_ID"] = str(random.randint(20, 100))
    environment = {name: value for name, value in wanted.items() if name not in os.environ}
    if peer:
        environment["ROS_STATIC_PEERS"] = ";".join(filter(None, (os.environ.get("ROS_STATIC_PEERS"), peer)))
    return environment
