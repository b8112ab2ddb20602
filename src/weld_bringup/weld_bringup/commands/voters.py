"""Running, training and scoring the three voters."""

from pathlib import Path

from weld_bringup.options import Commands, add_json, add_options
from weld_core.settings import Detecting, Training, Trial


def add(commands: Commands) -> None:
    sub = commands.add("detect", "detecting.run", "Find flaws in images with one model")
    sub.add_argument("images", nargs="+", type=Path, metavar="IMAGE", help="An image, or a folder of them")
    add_options(sub, Detecting)
    add_json(sub)

    sub = commands.add("train voters", "training.train", "Train the voters' models")
    sub.add_argument("voter", choices=("photo", "contour", "surface", "all"), help="Which model")
    sub.add_argument("--photos", type=Path, metavar="DIR", help="A YOLO data set; only its train split is read")
    sub.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="For models, checkpoints and rendered views"
    )
    add_options(sub, Training)

    sub = commands.add("eval photos", "training.evaluate", "Score an image detector on a YOLO data set")
    sub.add_argument("photos", type=Path, metavar="DIR", help="The data set")
    sub.add_argument("--split", default="val", help="Which split (default: val)")
    sub.add_argument("--model", default="photo", help="photo, contour or an ONNX file (default: photo)")
    add_json(sub)

    sub = commands.add(
        "eval pod", "training.detection_curves", "Probability of detection, false calls and sizing error"
    )
    sub.add_argument(
        "specimens", nargs="*", type=Path, metavar="DIR", help="Folders with a bag and its truth.json; or render laps"
    )
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="For each joint's result, and the summary")
    add_options(sub, Trial)
    add_json(sub)
