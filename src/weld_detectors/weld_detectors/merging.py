"""Making one box of several: from neighbouring cells, from overlapping tiles, and from different models."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from weld_core.detections import Detections, iou, shared_area

_MOST_CANDIDATES, _MOST_BOXES = 3000, 300
_TILE_OVERLAP, _CUT_PX = 0.2, 3
#: The share of its score that a nested box keeps.
_AGAIN = 0.2


def suppressed(found: Detections, same_box: float, averaged: bool) -> Detections:
    """The best of each group of boxes. `averaged` moves it to the group's mean, which steadies a long seam's ends."""
    found = found.best_first()[:_MOST_CANDIDATES]
    classes = np.unique(found.labels, return_inverse=True)[1]
    rectangles = np.c_[found.boxes[:, :2], found.sides].tolist()
    chosen = cv2.dnn.NMSBoxesBatched(rectangles, found.scores.tolist(), classes.tolist(), 0, same_box)
    chosen = np.array(chosen, int)[:_MOST_BOXES]
    kept = found[chosen]
    if not averaged:
        return kept
    weights = (iou(kept, found) > same_box) * (classes[chosen, None] == classes) * found.scores**2
    weights[np.arange(len(chosen)), chosen] = kept.scores**2
    return Detections(weights @ found.boxes / weights.sum(1, keepdims=True), kept.scores, kept.labels)


def unnested(found: Detections) -> Detections:
    """Best first. A box that lies in a better one of its class, or round it, is mostly the same thing seen again."""
    found = found.best_first()
    areas = found.sides.prod(1)
    nested = shared_area(found.boxes, found.boxes) > 0.5 * np.minimum(areas[:, None], areas)
    again = np.triu(nested & (found.labels[:, None] == found.labels), 1).any(0)
    return replace(found, scores=np.where(again, _AGAIN, 1) * found.scores).best_first()


def tiles(width: int, height: int, side: int) -> Iterator[tuple[int, int, int, int]]:
    """Overlapping windows that cover the image."""

    def starts(length: int) -> list[int]:
        spare = max(length - side, 0)
        return np.linspace(0, spare, int(np.ceil(spare / side / (1 - _TILE_OVERLAP))) + 1).astype(int).tolist()

    for y in starts(height):
        for x in starts(width):
            yield x, y, min(x + side, width), min(y + side, height)


def stitched(whole: Detections, parts: Sequence[tuple[Sequence[int], Detections]]) -> Detections:
    """What the whole image and its tiles show, once each. A flaw that runs out of a tile is pieced together."""
    found = Detections.joined([whole, *(each for _, each in parts)])
    counts = [len(each) for _, each in parts]
    source = np.repeat(np.arange(len(parts) + 1), [len(whole), *counts])
    windows = np.repeat([window for window, _ in parts], counts, axis=0)
    cut = np.r_[np.zeros(len(whole), bool), (np.abs(found.boxes[len(whole) :] - windows) < _CUT_PX).any(1)]
    boxes, free, kept = found.boxes.copy(), np.ones(len(found), bool), []
    areas = found.sides.prod(1)
    for seed in np.argsort(-found.scores, kind="stable"):
        if not free[seed]:
            continue
        members, free[seed] = [seed], False
        for member in members:
            shared = shared_area(found.boxes[[member]], found.boxes)[0]
            alike = free & (found.labels == found.labels[seed]) & (source != source[member])
            same = shared > 0.4 * np.maximum(areas, areas[member])
            piece = (cut & (shared > 0.5 * areas)) | (cut[member] & (shared > 0.5 * areas[member]))
            joined = np.flatnonzero(alike & (same | piece | (cut & cut[member] & (shared > 0))))
            free[joined] = False
            members += [each for each in joined if cut[member] or cut[each]]
        if cut[seed]:
            boxes[seed] = np.r_[found.boxes[members, :2].min(0), found.boxes[members, 2:].max(0)]
        kept.append(seed)
    return Detections(boxes, found.scores, found.labels)[np.array(kept, int)]
