"""`weld detect`."""

import argparse
import json

from weld_bringup.options import chosen, complain
from weld_core.errors import InputError
from weld_core.images import images_in, read_image
from weld_core.settings import Detecting
from weld_detectors.image_detector import ImageDetector


def run(arguments: argparse.Namespace) -> int:
    settings = chosen(Detecting, arguments)
    detector = ImageDetector(settings.model)
    failed = False
    for path in (each for given in arguments.images for each in (given.is_dir() and images_in(given)) or [given]):
        try:
            found = detector.detect(read_image(path), settings.min_score)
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
