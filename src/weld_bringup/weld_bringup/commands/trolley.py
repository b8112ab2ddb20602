"""The trolley: its cameras, its nodes and its simulator."""

import argparse
from pathlib import Path

from weld_bringup.commands.options import Commands, add_json, add_options
from weld_bringup.launch.graphs import LAUNCHES
from weld_core.rig_settings import Serving
from weld_core.settings import Calibrating, Job, Simulation, Voting

#: The settings of a job that joint/start takes.
_STARTING = ("weld", "line", "wall_mm", "diameter_mm", "standard", "facing", "operator")


def _add_namespace(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--namespace", default="", help="The graph's namespace")
    return parser


def add(commands: Commands) -> None:
    sub = commands.add("crew", "crew.run", "Run the trolley from a phone or its button, without ROS")
    source = sub.add_mutually_exclusive_group(required=True)
    source.add_argument("--rig", metavar="RIG", help="pair, side_by_side, ivport, or your own rig's file")
    source.add_argument(
        "--bag",
        nargs="+",
        type=Path,
        help="Play this recording at each start, in place of the devices; several in turn",
    )
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="The folder for the register and the bags")
    sub.add_argument("--weld-list", type=Path, metavar="FILE", help="Import this CSV or XLSX weld list first")
    add_options(sub, Serving, Job, Voting)

    sub = commands.add("merge", "merging.run", "Bring a trolley's register and bags into the office's")
    sub.add_argument("source", type=Path, metavar="TROLLEY", help="The trolley's --out folder; it is only read")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="The office's folder")

    sub = commands.add("stereo", "stereo.run", "Match a stereo pair")
    sub.add_argument("left", type=Path, metavar="LEFT", help="The left image")
    sub.add_argument("right", type=Path, metavar="RIGHT", help="The right image")
    sub.add_argument(
        "--calibration",
        nargs="+",
        type=Path,
        metavar="YAML",
        help="Two ROS files, left first, a Kalibr file, or their folder",
    )
    sub.add_argument("--disparity", type=Path, metavar="D.npy", help="Write float disparities, NaN where unknown")
    sub.add_argument("--cloud", type=Path, metavar="C.ply", help="Write points in metres, in the left optical frame")
    add_json(sub)

    sub = commands.add("simulate lap", "simulating.run", "Render a lap as a bag, with its exact truth")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="A new folder for bag/ and truth.json")
    add_options(sub, Simulation)

    sub = commands.add("calibrate", "calibrating.run", "Calibrate one camera or a pair from chessboard pictures")
    sub.add_argument(
        "pictures", nargs="?", type=Path, metavar="DIR", help="Pictures; a pair's are named left… and right…"
    )
    what = sub.add_mutually_exclusive_group()
    what.add_argument("--out", type=Path, metavar="DIR", help="Write left.yaml and right.yaml here")
    what.add_argument(
        "--check", type=Path, metavar="DIR", help="Measure the board with this calibration, and note the result"
    )
    what.add_argument("--board", type=Path, metavar="FILE.svg", help="Write a board to print")
    add_options(sub, Calibrating)

    sub = commands.add(
        "doctor", "doctor.run", "Check a running graph or, with --rig, the devices; say how to mend each fault"
    )
    sub.add_argument("--rig", type=Path, metavar="FILE", help="The rig's parameter file; stop weld's drivers first")
    _add_namespace(sub)

    sub = _add_namespace(commands.add("start", "ros.start", "Open a joint on a running trolley, as joint/start does"))
    for name, _, spec in Job.specs():
        if name in _STARTING:
            sub.add_argument(spec.option, dest=name, type=spec.type, metavar=spec.option[2:].upper(), help=spec.help)
    _add_namespace(commands.add("stop", "ros.stop", "Close the open joint, as joint/stop does"))
    _add_namespace(commands.add("snapshot", "ros.snapshot", "Have the running cameras save a pair for calibration"))
    _add_namespace(commands.add("graph", "ros.draw", "Print the running nodes and their topics as a Mermaid chart"))

    sub = commands.add("launch", "ros.launch", "Run a launch file's nodes without `ros2 launch`")
    sub.add_argument("launch", choices=LAUNCHES, help="Which launch file")
    sub.add_argument("arguments", nargs="*", metavar="NAME:=VALUE", help="Its arguments")
