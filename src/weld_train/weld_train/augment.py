"""Random training crops from labelled images."""

from collections.abc import Sequence

import cv2
import numpy as np

from weld_core.images import read_image
from weld_core.kinds import PHOTO_LABELS
from weld_core.yolo_labels import LabelledImage

CROP = 320

#: An image, its boxes as rows of x0, y0, x1, y1, class, and which classes it was labelled for.
Crop = tuple[np.ndarray, np.ndarray, np.ndarray]


def photo_crop(item: LabelledImage, rng: np.random.Generator) -> Crop:
    image = read_image(item.path)
    small = len(item.truth) and np.median(np.diff(item.truth.boxes.reshape(-1, 2, 2), axis=1)) < 0.08
    side = np.exp(rng.uniform(*np.log((380, 640) if small else (256, 520))))
    image, rows = _place(image, item, side / max(image.shape), (CROP, CROP), rng)
    known = np.array([item.labelled_for(label) for label in PHOTO_LABELS], np.float32)
    return *_turn(_relight(image, rng), rows, rng), known


def view_crop(items: Sequence[LabelledImage], rng: np.random.Generator) -> Crop:
    """Rendered weld bands are narrow, so several stand side by side. They teach flaws, and a sound seam is not bad."""
    strips, rows = [], []
    width = CROP // len(items)
    for index, item in enumerate(items):
        strip, boxes = _place(read_image(item.path), item, np.exp(rng.uniform(-0.2, 0.35)), (width, CROP), rng)
        strips.append(_relight(strip, rng))
        rows.append(boxes + np.array([1, 0, 1, 0, 0]) * index * width)
    known = np.array([label != "good_weld" for label in PHOTO_LABELS], np.float32)
    return *_turn(np.hstack(strips), np.vstack(rows), rng), known


def _place(
    image: np.ndarray, item: LabelledImage, scale: float, size: tuple[int, int], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Scale and stretch the image, and cut a window of `size` from it."""
    stretch = np.exp(rng.uniform(-0.15, 0.15))
    shape = np.maximum(np.array(image.shape[1::-1]) * scale * [stretch, 1 / stretch], 8).astype(int)
    image = cv2.resize(image, tuple(shape), interpolation=cv2.INTER_AREA if scale < 0.7 else cv2.INTER_LINEAR)
    shift = np.round((np.array(size) - shape) * rng.uniform(-0.05, 1.05, 2))
    image = cv2.warpAffine(image, np.c_[np.eye(2), shift], size, flags=cv2.INTER_NEAREST, borderValue=(114,) * 3)
    whole = item.truth.boxes * np.tile(shape, 2) + np.tile(shift, 2)
    boxes = whole.clip(0, np.tile(size, 2))
    sides = boxes[:, 2:] - boxes[:, :2]
    keep = (sides.min(1) >= 2) & (sides.prod(1) > 0.2 * (whole[:, 2:] - whole[:, :2]).prod(1))
    classes = [PHOTO_LABELS.index(label) for label in item.truth.labels]
    return image, np.c_[boxes, classes][keep]


def _turn(image: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One of the square's eight symmetries."""
    for _ in range(2):
        if rng.random() < 0.5:
            image, rows = image[:, ::-1], np.c_[CROP - rows[:, 2], rows[:, 1], CROP - rows[:, 0], rows[:, 3:]]
        image, rows = image.transpose(1, 0, 2), rows[:, [1, 0, 3, 2, 4]]
    if rng.random() < 0.5:
        image, rows = image.transpose(1, 0, 2), rows[:, [1, 0, 3, 2, 4]]
    return image, rows


def _relight(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.15:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.0))
    saturation = 0.0 if rng.random() < 0.1 else rng.uniform(0.5, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    image = cv2.transform(image, mix * rng.uniform(0.9, 1.1, (3, 1)) * np.exp(rng.uniform(-0.4, 0.3)))
    return cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.3, 0.3))).astype(np.uint8))
