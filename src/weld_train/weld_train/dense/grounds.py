"""The pictures that training crops are cut from: rendered swatches, and real photos with what is known of them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntFlag
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_core.kinds import kind_of
from weld_io.images import read_image
from weld_io.labels.data_sets import read_data_set
from weld_io.labels.labelled import LabelledImage
from weld_sim.seams import Seam, find_seam
from weld_train.dense.tracing import traced_crack, traced_pores
from weld_train.photos.splitting import split_by_scene
from weld_train.starting import photos_in

#: A photo's seam is taken to be this many cells wide: 15 mm.
_USUAL_CAP_CELLS = 75
#: Photos are kept with at most this many pixels to a cell.
_FINEST = 2.0
#: A photo that shows no seam is taken to be this many cells across.
_USUAL_PHOTO_CELLS = 430
_UNLABELLED_SIDE_PX = 1280


class Known(IntFlag):
    """What one pixel of a photo shows. With no flag, it is sound."""

    CRACK = 1
    PORE = 2
    MAYBE_CRACK = 4
    MAYBE_PORE = 8


@dataclass(frozen=True)
class Ground:
    image: np.ndarray
    px_per_cell: float
    #: Crops lie along the seam or, without one, about these places, as rows of x and y.
    seam: Seam | None = None
    places: np.ndarray | None = None
    known: np.ndarray | None = None

    @cached_property
    def busyness(self) -> float:
        """How deep the thin dark lines of its own steel are, in grey levels."""
        grey = cv2.resize(self.image[..., 1], None, fx=1 / self.px_per_cell, fy=1 / self.px_per_cell)
        return float(np.percentile(cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((4, 4), np.uint8))[::2], 97))


@dataclass(frozen=True)
class Photos:
    """Real photos to learn from: those with boxes, and those of seams that have no crack."""

    labelled: list[LabelledImage]
    sound: list[Path]

    @classmethod
    def read(cls, data: Path | None, match: str | None, sound: str | None) -> "Photos":
        """Of `data`, only the photos for training."""
        labelled = split_by_scene(read_data_set(data, match)).train if data else []
        return cls(labelled, photos_in(sound, "--sound"))


@dataclass(frozen=True)
class Grounds:
    rendered: list[Ground]
    seams: list[Ground]
    cracked: list[Ground]
    porous: list[Ground]
    #: Whole photos, with their clutter.
    scenes: list[Ground]

    @classmethod
    def of(cls, swatches: list[tuple[Path, float]], photos: Photos) -> "Grounds":
        grounds = cls([_rendered(*each) for each in swatches], [], [], [], [])
        for photo in photos.labelled:
            grounds._add_labelled(photo)
        for path in photos.sound:
            image = read_image(path)
            grounds.seams.extend(_along_seam(_scaled(image, _UNLABELLED_SIDE_PX / max(image.shape)), None))
        return grounds

    def _add_labelled(self, photo: LabelledImage) -> None:
        image = read_image(photo.path)
        image = _scaled(image, _FINEST * _USUAL_PHOTO_CELLS / max(image.shape))
        truth = photo.truth.scaled(*image.shape[1::-1])
        boxes = [(kind_of(label), np.round(box).astype(int)) for box, _, label in truth.rows()]
        known = _known(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), boxes)
        scale = max(image.shape) / _USUAL_PHOTO_CELLS
        for flag, group in ((Known.CRACK, self.cracked), (Known.PORE, self.porous)):
            if (known & flag).any():
                group.append(Ground(image, scale, places=np.argwhere(known & flag)[:, ::-1], known=known))
        anywhere = np.mgrid[0.1:0.9:9j, 0.1:0.9:9j].reshape(2, -1).T * image.shape[1::-1]
        self.scenes.append(Ground(image, scale, places=anywhere, known=known))
        for kind, box in boxes:
            if kind == "good_weld":
                margin = (box[2:] - box[:2]).min() // 2
                (x0, y0), (x1, y1) = (box[:2] - margin).clip(0), box[2:] + margin
                self.seams.extend(_along_seam(image[y0:y1, x0:x1], known[y0:y1, x0:x1]))


def _rendered(path: Path, cap_px: float) -> Ground:
    image = read_image(path)
    rows, columns = image.shape[:2]
    return Ground(image, _FINEST, Seam((columns / 2, 0.15 * rows), (columns / 2, 0.85 * rows), cap_px))


def _scaled(image: np.ndarray, scale: float, how: int = cv2.INTER_AREA) -> np.ndarray:
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=how) if scale < 1 else image


def _along_seam(image: np.ndarray, known: np.ndarray | None) -> Iterator[Ground]:
    """One ground, or none if no seam shows."""
    with suppress(InputError):
        seam = find_seam(image)
        px_per_cell = max(seam.width / _USUAL_CAP_CELLS, 0.6)
        scale = min(_FINEST / px_per_cell, 1)
        (x0, y0), (x1, y1) = np.multiply([seam.start, seam.end], scale)
        known = None if known is None else _scaled(known, scale, cv2.INTER_NEAREST)
        seam = Seam((x0, y0), (x1, y1), seam.width * scale)
        yield Ground(_scaled(image, scale), px_per_cell * scale, seam, known=known)


def _known(grey: np.ndarray, boxes: list[tuple[str, np.ndarray]]) -> np.ndarray:
    """Labels are partial: beside a boxed flaw lie others of its kind, and a bad weld may hold any."""
    known, kinds = np.zeros(grey.shape, np.uint8), {kind for kind, _ in boxes}
    if "crack" in kinds:
        known |= np.uint8(Known.MAYBE_PORE)
    for kind, (x0, y0, x1, y1) in boxes:
        margin = {"crack": 30, "porosity": 40}.get(kind, 0)
        around = np.s_[max(y0 - margin, 0) : y1 + margin, max(x0 - margin, 0) : x1 + margin]
        if kind == "crack":
            known[around] |= np.uint8(Known.MAYBE_CRACK)
        elif kind not in ("good_weld", "spatter"):
            known[around] |= np.uint8(Known.MAYBE_PORE)
        if kind not in ("good_weld", "spatter", "excess"):
            known[y0:y1, x0:x1] |= np.uint8(Known.MAYBE_CRACK)
    tracers = {"crack": (traced_crack, Known.CRACK), "porosity": (traced_pores, Known.PORE)}
    for kind, (x0, y0, x1, y1) in boxes:
        if kind in tracers and min(x1 - x0, y1 - y0) > 5:
            trace, flag = tracers[kind]
            if (mask := trace(grey[y0:y1, x0:x1])) is not None:
                known[y0:y1, x0:x1][mask] |= np.uint8(flag)
    return known
