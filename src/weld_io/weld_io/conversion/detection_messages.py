"""Labelled boxes as `vision_msgs/Detection2DArray`, and back."""

from typing import Any

import numpy as np

from weld_core.detections import Detections
from weld_core.errors import InputError
from weld_core.kinds import kind_of
from weld_io.conversion.messages import Fields

DETECTIONS, VISION_INFO = "vision_msgs/msg/Detection2DArray", "vision_msgs/msg/VisionInfo"


def detections_fields(header: Fields, found: Detections) -> Fields:
    detections = []
    for box, score, label in found.rows():
        x0, y0, x1, y1 = box.tolist()
        middle = {"x": (x0 + x1) / 2, "y": (y0 + y1) / 2}
        bbox = {"center": {"position": middle}, "size_x": x1 - x0, "size_y": y1 - y0}
        results = [{"hypothesis": {"class_id": label, "score": score}}]
        detections.append({"header": header, "bbox": bbox, "results": results})
    return {"header": header, "detections": detections}


def detections_of(message: Any) -> Detections:
    """One row for each hypothesis, labelled by the kind that its class names. A turned box gives the one round it."""
    rows = []
    for each in message.detections:
        centre, sides = each.bbox.center, np.array([each.bbox.size_x, each.bbox.size_y])
        middle = np.array([centre.position.x, centre.position.y])
        if not (np.isfinite([*middle, *sides, centre.theta]).all() and sides.min() >= 0):
            raise InputError("a box's size is negative, or its place is not finite")
        if not each.results or not all(0 <= result.hypothesis.score <= 1 for result in each.results):
            raise InputError("a box needs a hypothesis, with a score from 0 to 1")
        cosine, sine = abs(np.cos(centre.theta)), abs(np.sin(centre.theta))
        half = (cosine * sides + sine * sides[::-1]) / 2
        box = np.r_[middle - half, middle + half]
        rows += [(box, result.hypothesis.score, kind_of(result.hypothesis.class_id)) for result in each.results]
    return Detections.of(rows)
