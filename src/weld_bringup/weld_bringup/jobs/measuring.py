"""`weld measure`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from weld_core.errors import InputError
from weld_core.settings import Scale
from weld_detectors.sizing import grow_region
from weld_radiography.ct_part import find_part
from weld_radiography.outlines import shipped_outliner
from weld_radiography.reading import read_picture


def measure(
    image: Path, boxes: Sequence[Sequence[float]], mm_per_px: float | None = None
) -> list[dict[str, float | None]]:
    """For each box x0, y0, x1, y1: length, width and area in `_px` and, with a scale, `_mm`; None if it is empty."""
    picture = read_picture(image)
    scale = Scale(mm_per_px).mm_per_px or picture.mm_per_px
    width, height = np.array(picture.pixels.shape[::-1]) / picture.stretch
    within = np.reshape(boxes, (-1, 4)).clip(0, [width, height] * 2) * np.tile(picture.stretch, 2)
    for given, box in zip(boxes, within, strict=True):
        if (box[2:] <= box[:2]).any():
            text = ",".join(f"{side:g}" for side in given)
            raise InputError(f"--box {text} lies outside the image, which is {width:.0f}×{height:.0f}")
    part, measured = find_part(picture.pixels), []
    for box in within:
        # In the slice of a round part, the bore is closed first: a crack that opens on it would leak.
        if part and part.outline and part.surrounds(box):
            region = grow_region(part.excess, box)
        else:
            region = shipped_outliner().region(picture.pixels, box)
        measured.append(
            {
                f"{name}_{unit}": round(getattr(region, name) * factor**power, 3) if region else None
                for unit, factor in {"px": 1.0, "mm": scale}.items()
                if factor
                for name, power in (("length", 1), ("width", 1), ("area", 2))
            }
        )
    return measured


def run(arguments: argparse.Namespace) -> int:
    for sizes in measure(arguments.image, arguments.box, arguments.mm_per_px):
        plain = ", ".join(f"{name} {value}" for name, value in sizes.items() if value is not None)
        print(json.dumps(sizes) if arguments.json else plain or "nothing stands out")
    return 0
