"""Training and validation photos that share no scene."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GroupKFold

from weld_core.errors import InputError
from weld_io.images import read_image
from weld_io.labels.labelled import LabelledImage

_THUMBNAIL = 32
#: Two thumbnails whose detail correlates this well, under any flip or quarter turn, show one scene.
_ALIKE, _SAME_TINT = 0.8, 0.85
_VAL_SHARE = 0.2
#: Roboflow's copies of one photo, and the keyframes of one lap, say so in their names.
_FAMILY = re.compile(r"(.+)\.rf\.[0-9a-f]+|(?:left|right|band)_[\d.]+deg_(.+)_\d+")


@dataclass(frozen=True)
class Splits:
    train: list[LabelledImage]
    val: list[LabelledImage]
    #: Photos that were left out of training, each with the held-out photo that shows its scene.
    leaks: list[tuple[Path, Path]]


def split_by_scene(given: dict[str, list[LabelledImage]]) -> Splits:
    """A data set's own `val` is kept. Without one, a fifth of the scenes are held out. `test` is never learnt from."""
    train, val, test = given.get("train", []) + given.get("", []), given.get("val", []), given.get("test", [])
    scenes = scenes_of([item.path for item in train + val + test], 0 if val else len(train))
    held = dict(zip(scenes[len(train) :].tolist(), val + test, strict=True))
    pairs = list(zip(train, scenes.tolist(), strict=False))
    leaks = [(item.path, held[scene].path) for item, scene in pairs if scene in held]
    pairs = [(item, scene) for item, scene in pairs if scene not in held]
    chosen: set[int] = set()
    if not val:
        numbers, counts = np.unique([scene for _, scene in pairs], return_counts=True)
        # The largest scene always trains.
        order = np.random.default_rng(0).permutation(np.argsort(counts, kind="stable")[:-1])
        chosen = set(numbers[order[np.cumsum(counts[order]) - counts[order] < _VAL_SHARE * len(pairs)]].tolist())
        val = [item for item, scene in pairs if scene in chosen]
    train = [item for item, scene in pairs if scene not in chosen]
    if not train or not val:
        raise InputError("training needs photos of at least two scenes: one to learn from, and another to be scored on")
    return Splits(train, val, leaks)


def folds_by_scene(photos: list[LabelledImage], folds: int) -> list[tuple[list[LabelledImage], list[LabelledImage]]]:
    """For each fold, the photos to learn from and those to be scored on. Every photo is scored once."""
    scenes = scenes_of([item.path for item in photos], len(photos))
    if not 2 <= folds <= scenes.max() + 1:
        raise InputError(f"--folds must be from 2 to the number of scenes, which is {scenes.max() + 1}")
    return [
        ([photos[index] for index in rest], [photos[index] for index in held])
        for rest, held in GroupKFold(folds).split(photos, groups=scenes)
    ]


def scenes_of(paths: Sequence[Path], series: int) -> np.ndarray:
    """A number for each photo, which it shares with its near-duplicates. The first `series` may be frames in order."""
    seen = [_thumbnail(path) for path in paths]
    thumbnails = np.array([small for small, _ in seen], np.float32).reshape(-1, _THUMBNAIL, _THUMBNAIL)
    flat = thumbnails.reshape(len(paths), _THUMBNAIL**2)
    links = []
    for turns in range(8):
        turned = np.rot90(thumbnails[:, :: 1 if turns < 4 else -1], turns, (1, 2)).reshape(flat.shape)
        for start in range(0, len(paths), 1000):
            links += (np.argwhere(flat[start : start + 1000] @ turned.T > _ALIKE) + np.array([start, 0])).tolist()
    # Frames of a video follow each other by name, and drift too far to match so closely.
    tints = np.array([tint for _, tint in seen])
    links += [
        [index, index + 1]
        for index in np.flatnonzero((tints[1:] * tints[:-1]).sum(1)[: max(series - 1, 0)] > _SAME_TINT)
    ]
    firsts: dict[object, int] = {}
    for index, path in enumerate(paths):
        family = _FAMILY.fullmatch(path.stem)
        links.append([index, firsts.setdefault(family.groups() if family else path, index)])
    graph = coo_array((np.ones(len(links)), np.array(links, int).reshape(-1, 2).T), (len(paths),) * 2)
    return connected_components(graph, directed=False)[1]


def _thumbnail(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Its detail, less the broad light that all photos of a seam share, and the root of its colours' shares."""
    image = read_image(path)
    counts = cv2.calcHist([image], [0, 1, 2], None, [16] * 3, [0, 256] * 3).ravel()
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    small = cv2.resize(grey, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA).astype(np.float32)
    small -= small.mean(0) + small.mean(1)[:, None] - small.mean()
    small -= cv2.GaussianBlur(small, (0, 0), 3)
    return small / (np.linalg.norm(small) + 1e-3), np.sqrt(counts / counts.sum())
