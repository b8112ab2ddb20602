"""Average precision of an image detector, by pycocotools."""

import contextlib
import io
from collections.abc import Sequence

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from weld_core.detections import Detections
from weld_core.yolo_labels import LabelledImage


def average_precision(items: Sequence[LabelledImage], found: Sequence[Detections]) -> dict[str, float]:
    """AP at an IoU of 0.5 for each class that has a true box. All boxes are in fractions of their image.

    A class is scored only on the images that were labelled for it.
    """
    labels = sorted({label for item in items for label in item.truth.labels.tolist()})

    def as_coco(boxes: Sequence[Detections]) -> COCO:
        rows = [
            {"image_id": index, "category_id": labels.index(label), "score": score, "iscrowd": 0, "area": 1}
            | {"bbox": np.r_[box[:2], box[2:] - box[:2]].tolist()}
            for index, (item, each) in enumerate(zip(items, boxes, strict=True))
            for box, score, label in each.rows()
            if label in labels and item.labelled_for(label)
        ]
        coco = COCO()
        coco.dataset = {
            "images": [{"id": index} for index in range(len(items))],
            "categories": [{"id": index} for index in range(len(labels))],
            "annotations": [row | {"id": number} for number, row in enumerate(rows, 1)],
        }
        coco.createIndex()
        return coco

    with contextlib.redirect_stdout(io.StringIO()):
        scorer = COCOeval(as_coco([item.truth for item in items]), as_coco(found), "bbox")
        scorer.params.iouThrs, scorer.params.maxDets, scorer.params.areaRng = np.array([0.5]), [300], [[0, 2]]
        scorer.evaluate()
        scorer.accumulate()
    return dict(zip(labels, scorer.eval["precision"][0, :, :, 0, 0].mean(0).tolist(), strict=True))
