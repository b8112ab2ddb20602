"""Scoring the film network and the sizing on labelled radiographs."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from weld_core.detections import Detections
from weld_detectors.sizing import Region, grow_region
from weld_io.labels.yolo import LabelledImage
from weld_radiography.films import Film, FilmDetector
from weld_radiography.outlines import Outliner
from weld_radiography.reading import read_picture
from weld_train.films.film_sets import MarkedFilm
from weld_train.photos.scoring import average_precision

#: Marked flaws that are shorter than this many pixels need not be found.
SMALLEST = 10
#: A loose box stands off each side of a marked flaw by a share of it, and by at least this many pixels.
_LEAST_MARGIN = 4
#: The plane fit's threshold, as a share of the peak.
_PLANE_LEVEL = 0.2


def boxes_found(detector: FilmDetector, items: Sequence[LabelledImage]) -> list[Detections]:
    """In fractions of each picture."""
    pictures = (read_picture(item.path).pixels for item in items)
    return [detector.detect_pixels(each, 0.0).scaled(*1 / np.array(each.shape[::-1])) for each in pictures]


def film_precision(items: Sequence[LabelledImage], found: Sequence[Detections]) -> dict[str, float]:
    """AP@0.5 for porosity, and for all other flaws as one class."""

    def in_two(each: Detections) -> Detections:
        return replace(each, labels=np.where(each.labels == "porosity", "porosity", "other"))

    scores = average_precision([replace(item, truth=in_two(item.truth)) for item in items], list(map(in_two, found)))
    return {f"ap50_{label}": value for label, value in scores.items()}


def marked_scores(detector: FilmDetector, films: Sequence[MarkedFilm], min_score: float) -> dict[str, float]:
    """A call is a pore's box or another flaw's outline. It is right, and finds a flaw, if it covers a marked pixel."""
    found, right = [], []
    for marked in films:
        pixels = read_picture(marked.path).pixels
        flaws, film = marked.flaws(pixels.shape), Film.of(pixels)
        calls, covered = detector.detect(film, min_score), set()
        for box, outline in zip(calls.found.boxes, calls.outlines, strict=True):
            corners = box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2) if outline is None else outline
            points = (corners + film.cleaned.origin).astype(np.int32)
            x, y, across, down = cv2.boundingRect(points)
            under = flaws[y : y + down, x : x + across]
            mask = cv2.fillPoly(np.zeros(under.shape, np.uint8), [points], 1, offset=(-x, -y))
            touched = set(under[mask > 0].tolist()) - {0}
            right.append(bool(touched))
            covered |= touched
        found += [number in covered for number in _flaws(flaws)]
    return {
        "flaws": len(found),
        "found": float(np.mean(found or 0)),
        "calls": len(right),
        "right": float(np.mean(right or 0)),
    }


def _flaws(flaws: np.ndarray) -> dict[int, np.ndarray]:
    """The pixels, as rows of x, y, of each that is large enough."""
    points = np.argwhere(flaws)[:, ::-1].astype(np.int32)
    numbers = flaws[flaws > 0]
    each = {number: points[numbers == number] for number in np.unique(numbers).tolist()}
    return {number: mine for number, mine in each.items() if np.ptp(mine, axis=0).max() + 1 >= SMALLEST}


def sizing_scores(outliner: Outliner, films: Sequence[MarkedFilm], looseness: float) -> dict[str, float]:
    """Each marked flaw is sized in a box that is loose by this share of it on each side."""
    errors = []
    for marked in films:
        pixels = read_picture(marked.path).pixels
        for points in _flaws(marked.flaws(pixels.shape)).values():
            low, high = points.min(0), points.max(0) + 1
            margin = np.maximum((high - low) * looseness, _LEAST_MARGIN)
            box = np.r_[low - margin, high + margin].clip(0, np.tile(pixels.shape[::-1], 2))
            mask = np.zeros((high - low)[::-1], bool)
            mask[*(points - low).T[::-1]] = True
            errors.append(length_errors(outliner, pixels, box, mask))
    return median_errors(errors)


def length_errors(outliner: Outliner, pixels: np.ndarray, box: np.ndarray, mask: np.ndarray) -> dict[str, float]:
    """Each method's error, as a share of the length of the flaw in `mask`. Nothing found counts as 1."""
    length = Region.of(mask, np.zeros(2), 1).length
    regions = {
        "": outliner.region(pixels, box),
        "_by_growing": grow_region(pixels, box, shadow=True),
        "_by_plane_fit": _below_plane(pixels, box),
    }
    return {method: abs(region.length / length - 1) if region else 1.0 for method, region in regions.items()}


def median_errors(errors: Sequence[dict[str, float]]) -> dict[str, float]:
    methods = errors[0] if errors else ()
    return {f"median_length_error{method}": float(np.median([each[method] for each in errors])) for method in methods}


def _below_plane(pixels: np.ndarray, box: np.ndarray) -> Region | None:
    """The plain baseline: less a plane through the box's rim, the flaw is the largest part over a threshold."""
    x0, y0, x1, y1 = np.round(box).astype(int)
    patch = cv2.GaussianBlur(pixels[y0:y1, x0:x1].astype(np.float32), (0, 0), 1)
    rim = np.ones(patch.shape, bool)
    rim[2:-2, 2:-2] = False
    terms = np.dstack([*np.indices(patch.shape), np.ones(patch.shape)])
    contrast = patch - terms @ np.linalg.lstsq(terms[rim], patch[rim], rcond=None)[0]
    contrast *= np.sign(contrast.mean())
    count, parts, stats, _ = cv2.connectedComponentsWithStats((contrast > _PLANE_LEVEL * contrast.max()).view(np.uint8))
    return Region.of(parts == 1 + stats[1:, cv2.CC_STAT_AREA].argmax(), np.array([x0, y0]), 1) if count > 1 else None
