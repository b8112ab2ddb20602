"""`weld measure`."""

import argparse
import json

import numpy as np

from weld_bringup.options import chosen
from weld_core.errors import InputError
from weld_core.settings import Scale
from weld_detectors.sizing import grow_region
from weld_radiography.ct_part import find_part
from weld_radiography.reading import read_picture


def run(arguments: argparse.Namespace) -> int:
    picture = read_picture(arguments.image)
    scale = chosen(Scale, arguments).mm_per_px or picture.mm_per_px
    width, height = np.array(picture.pixels.shape[::-1]) / picture.stretch
    boxes = np.array(arguments.box).clip(0, [width, height] * 2) * np.tile(picture.stretch, 2)
    for given, box in zip(arguments.box, boxes, strict=True):
        if (box[2:] <= box[:2]).any():
            text = ",".join(f"{side:g}" for side in given)
            raise InputError(f"--box {text} lies outside the image, which is {width:.0f}×{height:.0f}")
    part = find_part(picture.pixels)
    for box in boxes:
        # In the slice of a round part, the bore is closed first: a crack that opens on it would leak.
        if part and part.outline and part.surrounds(box):
            region = grow_region(part.excess, box)
        else:
            region = grow_region(picture.pixels, box, shadow=True)
        sizes = {}
        for unit, factor in {"px": 1.0, "mm": scale}.items():
            for name, power in (("length", 1), ("width", 1), ("area", 2)) if factor else ():
                sizes[f"{name}_{unit}"] = region and round(getattr(region, name) * (factor or 0) ** power, 3)
        plain = ", ".join(f"{name} {value}" for name, value in sizes.items()) if region else "nothing stands out"
        print(json.dumps(sizes) if arguments.json else plain)
    return 0
