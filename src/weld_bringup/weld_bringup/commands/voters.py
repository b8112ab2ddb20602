"""Running, training and scoring the three voters."""

import argparse
from pathlib import Path

from weld_bringup.commands.options import Commands, add_json, add_options
from weld_core import settings

_OUT = "For the model, its card and its checkpoints"


def _add_data(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("data", type=Path, metavar="DATA", help="A folder of photos with YOLO, COCO or Pascal VOC boxes")


def add(commands: Commands) -> None:
    sub = commands.add("detect", "detecting.run", "Find flaws in images with one model")
    sub.add_argument("images", nargs="+", type=Path, metavar="IMAGE", help="An image, or a folder of them")
    add_options(sub, settings.Detecting)
    add_json(sub)

    sub = commands.add("keyframes", "keyframes.run", "Export a lap's keyframes for labelling")
    sub.add_argument("bag", type=Path, metavar="BAG", help="The recording")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="Where the pictures go")
    add_options(sub, settings.Topics)

    for name, about, extra in (
        ("photo", "the photo voter's small box detector", settings.BoxLessons),
        ("scene", "the photo voter's large box detector, for photos", settings.SceneViews),
        ("contour", "the contour voter's box detector", settings.BoxLessons),
    ):
        sub = commands.add(f"train {name}", "training.network", f"Train {about}")
        sub.set_defaults(network=name)
        _add_data(sub)
        sub.add_argument("--out", type=Path, required=True, metavar="DIR", help=_OUT)
        add_options(sub, settings.Training, extra)

    for name, about in (("dense", "the photo voter"), ("dense-contour", "the contour voter")):
        sub = commands.add(f"train {name}", "training.dense", f"Train {about}'s dense network, for laps and photos")
        sub.set_defaults(network=name)
        _add_data(sub)
        sub.add_argument("--out", type=Path, required=True, metavar="DIR", help=_OUT)
        add_options(sub, settings.DenseTraining)

    sub = commands.add("train surface", "training.forest", "Train the surface voter's forest")
    sub.add_argument("clouds", nargs="*", type=Path, metavar="CLOUD", help="A PLY or PCD file with labelled points")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help=_OUT)
    add_options(sub, settings.ForestTraining)

    for name, about, group in (
        ("photos", "an image detector", settings.ModelChoice),
        ("vote", "each image voter alone, and their vote,", settings.Voting),
    ):
        sub = commands.add(f"eval {name}", f"evaluating.{name}", f"Score {about} on labelled photos")
        _add_data(sub)
        sub.add_argument(
            "--split", choices=("train", "val", "test"), help="By default val, or all if there are no splits"
        )
        if name == "photos":
            sub.add_argument("--out", type=Path, metavar="DIR", help="For eval.html: curves and the worst mistakes")
        add_options(sub, group, settings.Selection)
        add_json(sub)

    sub = commands.add("eval pod", "evaluating.pod", "Probability of detection, false calls and sizing error")
    sub.add_argument(
        "specimens", nargs="*", type=Path, metavar="DIR", help="Folders with a bag and its truth.json; or render laps"
    )
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="For each joint's result, and the summary")
    add_options(sub, settings.Trial)
    add_json(sub)
