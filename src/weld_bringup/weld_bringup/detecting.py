"""`weld detect`."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

from weld_bringup.options import chosen, complain
from weld_core.detections import Detections
from weld_core.errors import InputError
from weld_core.images import read_image
from weld_core.inputs import pictures_in
from weld_core.settings import Detecting
from weld_detectors.image_detector import ImageDetector


def _reader(settings: Detecting) -> Callable[[Path, float], Detections]:
    if settings.model == "radiograph":
        from weld_radiography.films import detect_file

        return detect_file
    detector = ImageDetector(settings.model, settings)
    return lambda path, min_score: detector.detect(read_image(path), min_score)


def run(arguments: argparse.Namespace) -> int:
    settings = chosen(Detecting, arguments)
    detect = _reader(settings)
    failed = False
    for path in (each for given in arguments.images for each in (given.is_dir() and pictures_in(given)) or [given]):
        try:
            found = detect(path, settings.min_score)
        except (InputError, OSError) as error:
            complain(error, path)
            failed = True
            continue
        if arguments.json:
            print(json.dumps({"image": str(path), "detections": found.plain()}))
        else:
            print(f"{path}: {len(found)} found")
            for box, score, label in found.rows():
                print(f"  {label:<10} {score:.2f}  {','.join(f'{side:.0f}' for side in box)}")
    return int(failed)
