"""What the shipped segmenter, which sees only the image, says of the LiDAR's masks.

It knows only rendered sites, so it must first agree with the LiDAR on the flight at hand. It never adds a pixel to a
mask. Its `opinion` of an image is the log-odds that each pixel shows a pipe.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from weld_pipes.camera.lens import Lens
from weld_pipes.camera.segmenter import Segmenter
from weld_pipes.labels import masks
from weld_pipes.labels.edges import tolerance_px_of
from weld_pipes.pipe import Pipe

# These limits were chosen on 200 rendered flights (from `--seed 4000`).
#: Regions are compared in cells of this angle. One that is under three cells wide is only a rim round a mask.
_CELL = np.radians(0.4)
#: A wider thing is crossed by so many of the LiDAR's rings that it would have been found, were it a pipe.
_WIDEST_MISSED = np.radians(12)
#: The segmenter takes a beam in front of a pipe for a part of it. Such a region has this share among the hidden pixels.
_LEAST_HIDDEN_SHARE = 0.03
#: The share of what lies round the pipes that the segmenter may take for pipes too.
_MOST_BACKGROUND = 1 / 3
#: The share of the LiDAR's pipes that the segmenter must find, in the median frame, to be trusted.
_LEAST_RECALL = 1 / 3
#: The IoU of the two from which the camera is taken to be matched to the LiDAR, even where edges are too faint to tell.
_MATCHING_IOU = 0.8
#: Pipes that only the segmenter sees would cost most frames of a flight if their median area, as a share of the mask's,
#: passed the first limit. Where that goes on for longer than the second, the segmenter is taken to be at fault.
_MOST_MISSED, _LONGEST_DISPUTE_S = 0.15, 10.0

DISTRUSTED_NOTE = (
    "the shipped segmenter does not agree with the LiDAR on this flight, so it has not checked the masks: "
    "they may lack a thin pipe, or take in a shadow"
)


@cache
def _segmenter() -> Segmenter:
    return Segmenter()


def opinion_of(image: np.ndarray) -> np.ndarray:
    return _segmenter().logits(image)


def is_blind(opinion: np.ndarray, background: np.ndarray) -> bool:
    """In a black image the segmenter sees pipes everywhere, and so would confirm any mask."""
    return bool(np.count_nonzero((opinion > 0) & background) > _MOST_BACKGROUND * np.count_nonzero(background))


def missed_area(opinion: np.ndarray, mask: np.ndarray, hidden: np.ndarray, lens: Lens) -> float:
    """In pixels: the pipes of the opinion that the mask lacks, and that the LiDAR could have missed.

    Each pixel counts by how sure the segmenter is of it. `hidden` is where the LiDAR shows something in front of the
    mask's pipes.
    """
    cell_px = _CELL * lens.focal

    def in_cells(pixels: np.ndarray) -> np.ndarray:
        return cv2.resize(pixels, None, fx=1 / cell_px, fy=1 / cell_px, interpolation=cv2.INTER_NEAREST)

    logits = in_cells(opinion)
    extra = (logits > 0) & (in_cells(mask.view(np.uint8)) == 0)
    extra = cv2.morphologyEx(extra.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    count, regions = cv2.connectedComponents(extra)
    areas = np.bincount(regions[extra > 0], minlength=count)
    in_front = np.bincount(regions[in_cells(hidden.view(np.uint8)) > 0], minlength=count) > _LEAST_HIDDEN_SHARE * areas
    widths = 2 * _CELL * cv2.distanceTransform(extra, cv2.DIST_L2, 3)
    too_wide = np.bincount(regions[widths > _WIDEST_MISSED], minlength=count) > 0
    missed = (extra > 0) & ~(in_front | too_wide)[regions]
    certainty = np.tanh(logits[missed] / 2)  # From 0 at even odds to 1.
    return float(certainty.sum() * cell_px**2)


@dataclass(frozen=True)
class Agreement:
    """Between the segmenter and the LiDAR, on one flight."""

    #: Whether the segmenter may check this flight's masks.
    trusted: bool
    #: Whether both put the pipes in so nearly the same pixels that the camera's correction must be right.
    camera_matched: bool


def agreement_on(views: Sequence[tuple[int, np.ndarray, list[Pipe]]], lens: Lens) -> Agreement:
    """From a few stamped images, spread over the flight, each with the LiDAR's pipes in its optical frame."""
    scores = []
    for _, image, pipes in views:
        outlines = [
            masks.run_on(masks.plain_outline(pipe), pipes, image, lens, tolerance_px_of(lens)) for pipe in pipes
        ]
        mask = masks.draw(outlines, lens) > 0
        if area := np.count_nonzero(mask):
            opinion = opinion_of(image)
            if is_blind(opinion, ~mask):
                scores.append((0.0, 0.0, 0.0))
                continue
            both, either = np.count_nonzero((opinion > 0) & mask), np.count_nonzero((opinion > 0) | mask)
            scores.append((both / area, both / either, missed_area(opinion, mask, np.zeros_like(mask), lens) / area))
    if not scores:
        return Agreement(trusted=False, camera_matched=False)
    recall, iou, missed = np.median(scores, axis=0).tolist()
    duration_s = (views[-1][0] - views[0][0]) / 1e9
    disputes_all = missed > _MOST_MISSED and duration_s > _LONGEST_DISPUTE_S
    return Agreement(trusted=recall > _LEAST_RECALL and not disputes_all, camera_matched=iou > _MATCHING_IOU)
