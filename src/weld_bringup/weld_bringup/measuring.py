"""`weld measure`."""

import argparse
import json

import cv2
import numpy as np

from weld_bringup.options import chosen
from weld_core.errors import InputError
from weld_core.images import read_image
from weld_core.settings import Scale
from weld_detectors.sizing import grow_region


def run(arguments: argparse.Namespace) -> int:
    scale = chosen(Scale, arguments).mm_per_px
    grey = cv2.cvtColor(read_image(arguments.image), cv2.COLOR_BGR2GRAY)
    boxes = np.array(arguments.box).clip(0, np.tile(grey.shape[::-1], 2))
    for given, box in zip(arguments.box, boxes, strict=True):
        if (box[2:] <= box[:2]).any():
            text = ",".join(f"{side:g}" for side in given)
            raise InputError(f"--box {text} lies outside the image, which is {grey.shape[1]}×{grey.shape[0]}")
    for box in boxes:
        region = grow_region(grey, box)
        sizes = {}
        for unit, factor in {"px": 1.0, "mm": scale}.items():
            for name, power in (("length", 1), ("width", 1), ("area", 2)) if factor else ():
                sizes[f"{name}_{unit}"] = region and round(getattr(region, name) * (factor or 0) ** power, 3)
        plain = ", ".join(f"{name} {value}" for name, value in sizes.items()) if region else "nothing stands out"
        print(json.dumps(sizes) if arguments.json else plain)
    return 0
