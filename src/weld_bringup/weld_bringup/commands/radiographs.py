"""Films, castings and CT, and sizing in images."""

import argparse
from pathlib import Path

from weld_bringup.commands.options import Commands, add_json, add_options
from weld_core.radiograph_settings import Exposures, FilmScoring, FilmTraining, FuzzyTraining, OutlineTraining
from weld_core.settings import Scale

_MARKED = "A YOLO data set, folders `images` and `masks`, or GDXray's Welding or Castings"


def _box(text: str) -> tuple[float, ...]:
    try:
        x0, y0, x1, y1 = map(float, text.split(","))
        if -1e9 < x0 < x1 < 1e9 and -1e9 < y0 < y1 < 1e9:
            return x0, y0, x1, y1
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not x0,y0,x1,y1 with x0 < x1 and y0 < y1")


def add(commands: Commands) -> None:
    sub = commands.add("measure", "measuring.run", "Size what stands out in boxes of an image")
    sub.add_argument("image", type=Path, metavar="IMAGE", help="The image, radiograph or CT slice")
    sub.add_argument("--box", type=_box, action="append", required=True, help="x0,y0,x1,y1 in pixels; may be repeated")
    add_options(sub, Scale)
    add_json(sub)

    for name, what in (("films", "weld radiographs"), ("castings", "radiographs of castings"), ("ct", "a CT scan")):
        sub = commands.add(f"simulate {name}", "radiograph_training.simulate", f"Render {what}")
        sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="A new folder")
        add_options(sub, Exposures)

    sub = commands.add("train films", "radiograph_training.train_films", "Train the film network")
    sub.add_argument("films", type=Path, metavar="DIR", help="A YOLO data set; only its train split is read")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="For the model and its checkpoints")
    add_options(sub, FilmTraining)

    sub = commands.add("train outline", "radiograph_training.train_outline", "Train the network that outlines flaws")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="For the model and its checkpoint")
    add_options(sub, OutlineTraining)

    sub = commands.add("eval films", "radiograph_training.evaluate_films", "Score the film network and the sizing")
    sub.add_argument("films", type=Path, metavar="DIR", help=_MARKED)
    sub.add_argument("--split", default="val", help="Which split of a YOLO data set (default: val)")
    sub.add_argument("--model", type=Path, metavar="FILE", help="Your own network, from `weld train films`")
    add_options(sub, FilmScoring)
    add_json(sub)

    sub = commands.add("train fuzzy", "radiograph_training.train_fuzzy", "Learn fuzzy rules from a few dozen flaws")
    sub.add_argument("films", type=Path, metavar="DIR", help=_MARKED)
    sub.add_argument("--out", type=Path, required=True, metavar="FILE", help="Where the rules go, as JSON")
    add_options(sub, FuzzyTraining)

    sub = commands.add("eval fuzzy", "radiograph_training.evaluate_fuzzy", "Cross-validate fuzzy rules and a forest")
    sub.add_argument("films", type=Path, metavar="DIR", help=_MARKED)
    add_options(sub, FuzzyTraining)
    add_json(sub)

    sub = commands.add("eval ct", "radiograph_training.evaluate_ct", "Score CT inspection on simulated slices")
    add_options(sub, Exposures)
    add_json(sub)
