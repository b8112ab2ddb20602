"""The report's pictures, as data URLs with their extents."""

import base64
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from weld_core.findings import STATUSES
from weld_core.kinds import COLOURS
from weld_records.results.band import Band
from weld_records.results.record import Record, length_of

#: The relief pictures run from blue at this far under the parent surface, through white, to brown as far above it.
RELIEF_MM = 2.5
_STRIP_MM = 300
_PHOTO_PIXELS, _RADIOGRAPH_PIXELS = 640 * 640, 3000 * 750
#: A close-up of a finding in a picture is this wide, and shows at least so many of its pixels.
_CLOSE_UP_PX, _LEAST_SHOWN_PX = 192, 40
_RELIEF_COLOURS = np.array([(110, 40, 10), (225, 150, 60), (248, 248, 248), (110, 190, 235), (20, 70, 130)])


@dataclass(frozen=True)
class ShownPicture:
    #: Its own in the record's `images`.
    entry: Record
    url: str
    #: Those worth showing, the worst first, and a close-up of each.
    findings: list[Record]
    close_ups: list[str]
    spatter: list[Record]


def is_worth_showing(finding: Record) -> bool:
    """Allowed spatter would bury what the crew must grind, unless a person has decided on it."""
    return (finding["kind"], finding["status"]) != ("spatter", "within_limits") or bool(finding.get("decided"))


def worst_first(findings: Iterable[Record]) -> list[Record]:
    return sorted(findings, key=lambda finding: -STATUSES.index(finding["status"]))


def pictures_worst_first(record: Record) -> list[tuple[int, list[Record]]]:
    """Each picture's index in the record's `images`, and its findings, the worst first."""
    by_name = defaultdict(list)
    for finding in worst_first(record["findings"]):
        by_name[finding["image"]].append(finding)
    pictures = [(index, by_name[entry["image"]]) for index, entry in enumerate(record["images"])]
    return sorted(pictures, key=lambda pair: -STATUSES.index(pair[1][0]["status"]) if pair[1] else 1)


def jpeg(image: np.ndarray, quality: int = 95) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def data_url(image: np.ndarray, quality: int = 85) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(image, quality)).decode()


def cut(values: np.ndarray, start: float, stop: float, around: float) -> np.ndarray:
    """A stretch of a map as one sees it from outside the pipe: the lap runs to the right, and +y is up."""
    rows = np.arange(round(start / around * len(values)), round(stop / around * len(values)))
    return cv2.rotate(values.take(rows, axis=0, mode="wrap"), cv2.ROTATE_90_COUNTERCLOCKWISE)


def _shaded(relief: np.ndarray) -> np.ndarray:
    levels = np.linspace(-RELIEF_MM, RELIEF_MM, len(_RELIEF_COLOURS))
    channels = [np.interp(relief, levels, channel) for channel in _RELIEF_COLOURS.T]
    return np.nan_to_num(np.dstack(channels), nan=150).astype(np.uint8)


def strip_ends(last: float, first: float = 0) -> list[tuple[float, float]]:
    """A stretch of the tape, in lengths that fit a page."""
    return list(pairwise(np.linspace(first, last, int(np.ceil((last - first) / _STRIP_MM)) + 1).tolist()))


def strips(band: Band, around: float, first: float = 0, last: float | None = None) -> list[dict[str, Any]]:
    return [
        {"start": start, "length": stop - start, "url": data_url(cut(band.colour, start, stop, around))}
        for start, stop in strip_ends(last or around, first)
    ]


def close_up(band: Band, finding: Record, around: float) -> dict[str, Any]:
    """A finding's or an arc's photo and relief, and the weld's cross-section through its middle."""
    length = length_of(finding, around)
    middle = finding["start_mm"] + length / 2
    shown = min(max(length + 16, 3.2 * band.half_mm), 6 * band.half_mm)
    start, stop = middle - shown / 2, middle + shown / 2
    section = np.nan_to_num(cut(band.relief, middle - 1.5, middle + 1.5, around)).mean(1)[::-1]
    y = np.linspace(-band.half_mm, band.half_mm, len(section))
    return {
        "shown": shown,
        "half": band.half_mm,
        "relief_mm": RELIEF_MM,
        "length": length,
        "photo": data_url(cut(band.colour, start, stop, around), 92),
        "relief": data_url(_shaded(cut(band.relief, start, stop, around))),
        "section": " ".join(f"{a:.1f},{-2 * h:.2f}" for a, h in zip(y[::2], section[::2], strict=True)),
    }


def shrunk(image: np.ndarray, pixels: float) -> np.ndarray:
    """The image, with at most so many pixels."""
    height, width = image.shape[:2]
    scale = min(pixels / (height * width), 1) ** 0.5
    return cv2.resize(
        image, (max(round(width * scale), 1), max(round(height * scale), 1)), interpolation=cv2.INTER_AREA
    )


def shown_pictures(record: Record, picture: Callable[[int], np.ndarray]) -> list[ShownPicture]:
    """The worst first. `picture` gives one by its index in the record's `images`."""
    pixels, shown = _PHOTO_PIXELS if record["source"] == "photos" else _RADIOGRAPH_PIXELS, []
    for index, findings in pictures_worst_first(record):
        image, entry = picture(index), record["images"][index]
        listed = [each for each in findings if is_worth_showing(each)]
        close_ups = [data_url(picture_close_up(image, entry, each), 80) for each in listed]
        spatter = [each for each in findings if not is_worth_showing(each)]
        shown.append(ShownPicture(entry, data_url(shrunk(image, pixels), 80), listed, close_ups, spatter))
    return shown


def picture_close_up(image: np.ndarray, entry: Record, finding: Record) -> np.ndarray:
    """A square round the finding, with its box. The kept `image` may be smaller than the one that was inspected."""
    box = np.reshape(finding["box"], (2, 2)) * image.shape[1] / entry["width"]
    side = max(1.6 * (box[1] - box[0]).max(), _LEAST_SHOWN_PX)
    corner = np.round(box.mean(0) - side / 2).astype(int)
    (left, top), (right, bottom) = corner.clip(0), (corner + round(side)).clip(1)
    part = image[min(top, len(image) - 1) : bottom, min(left, image.shape[1] - 1) : right]
    scale = _CLOSE_UP_PX / side
    size = np.maximum(np.round(np.array(part.shape[1::-1]) * scale), 1).astype(int)
    part = cv2.resize(part, tuple(size), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    if "seams" not in entry:  # A radiograph's flaws are faint, so its close-ups span all the greys.
        part = cv2.normalize(part, part, 0, 255, cv2.NORM_MINMAX)
    return boxed(part, [((box - [left, top]) * scale, finding["status"])])


def boxed(image: np.ndarray, boxes: Iterable[tuple[np.ndarray, str]]) -> np.ndarray:
    """A copy in colour, with each box drawn a little outside its corners, in the colour of its status."""
    image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()
    for box, status in boxes:
        first, second = np.round(np.reshape(box, (2, 2)) + np.array([[-3], [3]])).astype(int).tolist()
        cv2.rectangle(image, first, second, COLOURS[status][::-1], 2)
    return image
