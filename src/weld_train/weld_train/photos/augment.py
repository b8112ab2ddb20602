"""Random training pictures from labelled images. Each is a square of a given side."""

from collections.abc import Sequence

import cv2
import numpy as np

from weld_core.detections import Detections
from weld_io.images import read_image
from weld_io.labels.labelled import LabelledImage

#: An image, and its true boxes in pixels.
Picture = tuple[np.ndarray, Detections]
_PADDING = (114,) * 3


def plain_view(item: LabelledImage, side: int) -> Picture:
    """The photo as it is, stretched square."""
    return cv2.resize(read_image(item.path), (side, side), interpolation=cv2.INTER_AREA), item.truth.scaled(side, side)


def photo_view(item: LabelledImage, side: int, rng: np.random.Generator) -> Picture:
    """About the whole photo, or a closer look round one of its boxes."""
    image = read_image(item.path)
    zoom, focus = _between(rng, 0.65, 1.35), None
    if len(item.truth) and rng.random() < 0.35:
        zoom, focus = _between(rng, 1.0, 2.2), _focus(item, rng)
    return turn(*_piece(image, item.truth, side * zoom, side, rng, focus), rng)


def mosaic(items: Sequence[LabelledImage], side: int, rng: np.random.Generator) -> Picture:
    """Pieces of four photos, two by two."""
    half, pieces, truths = side // 2, [], []
    for index, item in enumerate(items):
        focus = _focus(item, rng) if len(item.truth) else None
        piece = _piece(read_image(item.path), item.truth, side * _between(rng, 0.45, 1.1), half, rng, focus)
        image, truth = turn(*piece, rng)
        pieces.append(image)
        truths.append(truth.moved(index % 2 * half, index // 2 * half))
    return np.vstack([np.hstack(pieces[:2]), np.hstack(pieces[2:])]), Detections.joined(truths)


def band_view(items: Sequence[LabelledImage], side: int, rng: np.random.Generator) -> Picture:
    """Rendered weld bands are narrow, so several stand side by side, each at about its own scale."""
    strips, truths = [], []
    width = side // len(items)
    for index, item in enumerate(items):
        image = read_image(item.path)
        shape = np.array(image.shape[1::-1]) * np.exp(rng.uniform(-0.2, 0.35))
        strip, truth = _place(image, item.truth, shape, (width, side), rng)
        strips.append(_relight(strip, rng))
        truths.append(truth.moved(index * width, 0))
    return turn(np.hstack(strips), Detections.joined(truths), rng)


def _focus(item: LabelledImage, rng: np.random.Generator) -> np.ndarray:
    """The middle of one box. Each class is as likely as the next, or spatter would take every picture."""
    labels = item.truth.labels
    return rng.choice(item.truth.boxes[labels == rng.choice(np.unique(labels))]).reshape(2, 2).mean(0)


def _piece(
    image: np.ndarray, truth: Detections, length: float, side: int, rng: np.random.Generator, focus: np.ndarray | None
) -> Picture:
    """A relit square of `side`, cut from the image when its longer side is scaled to `length`."""
    shape = np.array(image.shape[1::-1]) * length / max(image.shape)
    image, truth = _place(image, truth, shape, (side, side), rng, focus)
    return _relight(image, rng), truth


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _place(
    image: np.ndarray,
    truth: Detections,
    shape: np.ndarray,
    size: tuple[int, int],
    rng: np.random.Generator,
    focus: np.ndarray | None = None,
) -> Picture:
    """Scale the image to about `shape`, and cut a window of `size` from it, near `focus` if there is one."""
    stretch = np.exp(rng.uniform(-0.2, 0.2))
    shape = np.maximum(shape * [stretch, 1 / stretch], 8).astype(int)
    shrinks = shape[0] < 0.7 * image.shape[1]
    image = cv2.resize(image, tuple(shape), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    spare = np.array(size) - shape
    shift = spare * rng.uniform(-0.05, 1.05, 2)
    if focus is not None:
        shift = np.array(size) * (0.5 + rng.uniform(-0.3, 0.3, 2)) - focus * shape
        shift = shift.clip(np.minimum(spare, 0), np.maximum(spare, 0))
    shift = np.round(shift)
    image = cv2.warpAffine(image, np.c_[np.eye(2), shift], size, flags=cv2.INTER_NEAREST, borderValue=_PADDING)
    whole = truth.scaled(*shape).moved(*shift)
    cut = whole.clipped(*size)
    return image, cut[(cut.sides.min(1) >= 2) & (cut.sides.prod(1) > 0.2 * whole.sides.prod(1))]


def turn(image: np.ndarray, truth: Detections, rng: np.random.Generator) -> Picture:
    """One of the square's eight symmetries."""
    boxes, side = truth.boxes, len(image)
    for _ in range(rng.integers(4)):
        image, boxes = np.rot90(image), np.c_[boxes[:, 1], side - boxes[:, 2], boxes[:, 3], side - boxes[:, 0]]
    if rng.random() < 0.5:
        image, boxes = image.transpose(1, 0, 2), boxes[:, [1, 0, 3, 2]]
    return image, Detections(boxes, truth.scores, truth.labels)


def _relight(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.15:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.0))
    saturation = 0.0 if rng.random() < 0.15 else rng.uniform(0.5, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    image = cv2.transform(image, mix * rng.uniform(0.9, 1.1, (3, 1)) * np.exp(rng.uniform(-0.4, 0.3)))
    return cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.3, 0.3))).astype(np.uint8))
