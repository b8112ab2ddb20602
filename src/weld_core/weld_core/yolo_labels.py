"""Data sets in the YOLO layout: `data.yaml`, `images/<split>/` and `labels/<split>/`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from weld_core.detections import Detections
from weld_core.errors import InputError
from weld_core.images import images_in
from weld_core.kinds import SEAM_LABELS


@dataclass(frozen=True)
class LabelledImage:
    """An image file and its true boxes, in fractions of the image's size."""

    path: Path
    truth: Detections

    def labelled_for(self, label: str) -> bool:
        """Photo sets are labelled in part: a photo with no seam box, or no spatter box, may still show them."""
        for group in (SEAM_LABELS, ("spatter",)):
            if label in group:
                return bool(np.isin(self.truth.labels, group).any())
        return True


def read_split(root: Path, split: str) -> list[LabelledImage]:
    try:
        names = yaml.safe_load((root / "data.yaml").read_bytes())["names"]
    except (yaml.YAMLError, KeyError, TypeError):
        raise InputError(f"{root / 'data.yaml'}: expected YAML with a list of class `names`") from None
    paths = images_in(root / "images" / split)
    if not paths:
        raise InputError(f"{root / 'images' / split}: no images")
    return [LabelledImage(path, _read_boxes(root / "labels" / split / f"{path.stem}.txt", names)) for path in paths]


def _read_boxes(path: Path, names: Sequence[str]) -> Detections:
    rows = []
    lines = path.read_text("utf-8-sig", errors="replace").splitlines() if path.exists() else []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            index, x, y, w, h = map(float, line.split())
            if index < 0 or not all(0 <= value <= 1.01 for value in (x, y, w, h)):
                raise ValueError
            rows.append(((x - w / 2, y - h / 2, x + w / 2, y + h / 2), 1.0, names[int(index)]))
        except (ValueError, LookupError):
            raise InputError(f"{path}:{number}: expected a known class and four fractions, not {line!r}") from None
    return Detections.of(rows)


def write_boxes(path: Path, truth: Detections, names: Sequence[str]) -> None:
    """Write one image's label file; boxes are in fractions of the image's size."""
    lines = []
    for box, _, label in truth.rows():
        numbers = np.concatenate([(box[:2] + box[2:]) / 2, box[2:] - box[:2]])
        lines.append(f"{names.index(label)} " + " ".join(f"{value:.5f}" for value in numbers) + "\n")
    path.write_text("".join(lines))
