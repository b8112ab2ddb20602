"""The `weld` command. Nothing heavy is imported until a job runs."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path

from weld_bringup.graphs import LAUNCHES
from weld_bringup.options import add_options, complain
from weld_core import __version__
from weld_core.errors import InputError
from weld_core.settings import Calibrating, Detecting, Job, Scale, Simulation, Topics, Training, Trial, Voting

#: The extra that brings each optional library.
_EXTRAS = {
    "open3d": "clouds",
    "pycocotools": "eval",
    **dict.fromkeys(("serial", "smbus2", "pynmeagps", "gpiozero"), "robot"),
    **dict.fromkeys(("torch", "timm", "onnx", "sklearn", "skl2onnx"), "train"),
}


def _box(text: str) -> tuple[float, ...]:
    try:
        x0, y0, x1, y1 = map(float, text.split(","))
        if -1e9 < x0 < x1 < 1e9 and -1e9 < y0 < y1 < 1e9:
            return x0, y0, x1, y1
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not x0,y0,x1,y1 with x0 < x1 and y0 < y1")


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser("weld", description="Inspect welds and pipes.")
    root.add_argument("--version", action="version", version=f"weld {__version__}")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        name: str, job: str, about: str, parent: argparse._SubParsersAction = commands
    ) -> argparse.ArgumentParser:
        sub = parent.add_parser(name, help=about, description=about)
        sub.set_defaults(job=job)
        return sub

    def as_json(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--json", action="store_true", help="Print JSON Lines, in input order")

    sub = command("inspect", "inspecting.run", "Grade joints from recordings, clouds or photos, and write reports")
    sub.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="A bag, an image, a cloud, or a folder to search"
    )
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="Where the reports go")
    add_options(sub, Job, Voting, Topics)
    as_json(sub)

    sub = command("detect", "images.detect", "Find flaws in images with one model")
    sub.add_argument("images", nargs="+", type=Path, metavar="IMAGE", help="An image, or a folder of them")
    add_options(sub, Detecting)
    as_json(sub)

    sub = command("measure", "images.measure", "Size what stands out in boxes of an image")
    sub.add_argument("image", type=Path, metavar="IMAGE", help="The image")
    sub.add_argument("--box", type=_box, action="append", required=True, help="x0,y0,x1,y1 in pixels; may be repeated")
    add_options(sub, Scale)
    as_json(sub)

    sub = command("stereo", "stereo.run", "Match a stereo pair")
    sub.add_argument("left", type=Path, metavar="LEFT", help="The left image")
    sub.add_argument("right", type=Path, metavar="RIGHT", help="The right image")
    sub.add_argument(
        "--calibration", nargs="+", type=Path, metavar="YAML", help="Two ROS files, left first, or their folder"
    )
    sub.add_argument("--disparity", type=Path, metavar="D.npy", help="Write float disparities, NaN where unknown")
    sub.add_argument("--cloud", type=Path, metavar="C.ply", help="Write points in metres, in the left optical frame")
    as_json(sub)

    sub = command("simulate", "simulating.run", "Render a lap as a bag, with its exact truth")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="A new folder for bag/ and truth.json")
    add_options(sub, Simulation)

    sub = command("train", "training.train", "Train the voters' models")
    sub.add_argument("voter", choices=("photo", "contour", "surface", "all"), help="Which model")
    sub.add_argument("--photos", type=Path, metavar="DIR", help="A YOLO data set; only its train split is read")
    sub.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="For models, checkpoints and rendered views"
    )
    add_options(sub, Training)

    scorers = commands.add_parser("eval", help="Score a detector or the whole inspection").add_subparsers(
        metavar="WHAT", required=True
    )
    sub = command("photos", "training.evaluate", "Score an image detector on a YOLO data set", scorers)
    sub.add_argument("photos", type=Path, metavar="DIR", help="The data set")
    sub.add_argument("--split", default="val", help="Which split (default: val)")
    sub.add_argument("--model", default="photo", help="photo, contour or an ONNX file (default: photo)")
    as_json(sub)

    sub = command("pod", "training.detection_curves", "Probability of detection, false calls and sizing error", scorers)
    sub.add_argument(
        "specimens", nargs="*", type=Path, metavar="DIR", help="Folders with a bag and its truth.json; or render laps"
    )
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="For each joint's result, and the summary")
    add_options(sub, Trial)
    as_json(sub)

    sub = command("calibrate", "calibrating.run", "Calibrate one camera or a pair from chessboard pictures")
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

    sub = command(
        "doctor", "doctor.run", "Check a running graph or, with --rig, the devices; say how to mend each fault"
    )
    sub.add_argument("--rig", type=Path, metavar="FILE", help="The rig's parameter file; stop the drivers first")
    sub.add_argument("--namespace", default="", help="The graph's namespace")

    sub = command("launch", "launching.run", "Run a launch file's nodes without `ros2 launch`")
    sub.add_argument("launch", choices=LAUNCHES, help="Which launch file")
    sub.add_argument("arguments", nargs="*", metavar="NAME:=VALUE", help="Its arguments")
    return root


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    module, function = arguments.job.split(".")
    try:
        return getattr(importlib.import_module(f"weld_bringup.{module}"), function)(arguments)
    except BrokenPipeError:
        sys.stdout = None  # The reader has gone: nothing is left to flush.
    except (InputError, OSError) as error:
        complain(error)
    except ModuleNotFoundError as error:
        if error.name == "ament_index_python":
            complain(InputError("this needs ROS: in the repository, run `make ros`, then `. ros/env.sh`"))
            return 1
        if error.name not in _EXTRAS:
            raise
        complain(InputError(f'this needs {error.name}: in the repository, run pip install ".[{_EXTRAS[error.name]}]"'))
    except KeyboardInterrupt:
        return 130
    return 1
