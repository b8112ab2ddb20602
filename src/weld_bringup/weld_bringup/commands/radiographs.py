"""Films, castings and CT, and sizing in images."""

import argparse
from pathlib import Path

from weld_bringup.options import Commands, add_json, add_options
from weld_core.settings import Scale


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
    sub.add_argument("image", type=Path, metavar="IMAGE", help="The image")
    sub.add_argument("--box", type=_box, action="append", required=True, help="x0,y0,x1,y1 in pixels; may be repeated")
    add_options(sub, Scale)
    add_json(sub)
