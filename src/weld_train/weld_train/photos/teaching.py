"""Distillation: a slow and better model, the teacher, labels photos for a small one to learn from."""

import json
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from weld_core.detections import Detections
from weld_core.files import sha256_of, staged
from weld_detectors.image_detector import ImageDetector
from weld_io.images import read_image
from weld_io.labels.labelled import LabelledImage

#: The teacher's boxes count by their scores, down to this one.
_FAINTEST = 0.08


def taught(teacher: ImageDetector, photos: Sequence[Path], folder: Path) -> list[LabelledImage]:
    """Each photo with the teacher's boxes, labelled by kind. They are kept in `folder`, so that a run resumes."""
    items = []
    for photo in tqdm(photos, "Labelling", mininterval=10):
        path = folder / teacher.sha256[:12] / f"{sha256_of([photo])[:24]}.json"
        if not path.exists():
            image = read_image(photo)
            found = teacher.as_kinds(teacher.detect(image, _FAINTEST)).scaled(1 / image.shape[1], 1 / image.shape[0])
            with staged(path) as partial:
                partial.write_text(json.dumps([(box.tolist(), score, label) for box, score, label in found.rows()]))
        items.append(LabelledImage(photo, Detections.of(json.loads(path.read_bytes()))))
    return items
