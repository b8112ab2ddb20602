"""The three voters on a lap's views, and the measuring of what they see."""

from dataclasses import replace

import cv2
import numpy as np

from weld_core.detections import Detections
from weld_core.findings import Ballot, Sighting
from weld_core.kinds import SEAM_LABELS, SHAPE_KINDS
from weld_detectors.forest import PointForest
from weld_detectors.image_detector import ImageDetector
from weld_detectors.sizing import grow_region
from weld_surface.view import CELL_MM, View

_DARK_KINDS = ("crack", "porosity", "lack_of_fusion")


class Voter:
    def __init__(self, name: str, min_score: float, threads: int | None = None) -> None:
        self.name, self._min_score = name, min_score
        self._detector = PointForest(threads) if name == "surface" else ImageDetector(name, threads)
        self.sha256 = self._detector.model.sha256

    def add(self, view: View) -> Ballot:
        """The voter's calls on the view's weld band, placed on the lap's strip."""
        band = view.band
        colour = np.ascontiguousarray(view.colour[:, band])
        if view.weld is None:
            found = Detections.of([])
        elif isinstance(self._detector, PointForest):
            weld = view.weld[0] - band.start, view.weld[1] - band.start
            found = self._detector.detect(colour, np.ascontiguousarray(view.height[:, band]), weld, self._min_score)
        else:
            found = self._detector.detect(colour, self._min_score, rescale=False)
        corner = np.tile(view.origin[::-1], 2)
        sightings = (
            Sighting(label, score, box * CELL_MM + corner) for box, score, label in found.moved(band.start, 0).rows()
        )
        area = np.array([band.start * CELL_MM, 0, band.stop * CELL_MM, view.length]) + corner
        return Ballot(self.name, view.index, area, tuple(sightings), self.sha256)


def measure(ballot: Ballot, image: np.ndarray, corner: tuple[float, float] = (0, 0), scale: float = 1) -> Ballot:
    """Size each sighting on the BGR image whose first pixel lies at `corner` and whose pixels are `scale` long."""
    grey, shift = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.tile(corner, 2)
    sized = []
    for each in ballot.sightings:
        region = None
        if each.label not in SEAM_LABELS + SHAPE_KINDS:
            region = grow_region(grey, (each.box - shift) / scale, True if each.label in _DARK_KINDS else None)
        if region:
            each = replace(each, bounds=region.box * scale + shift, size=(region.length * scale, region.width * scale))
        sized.append(each)
    return replace(ballot, sightings=tuple(sized))


def measure_view(ballot: Ballot, view: View) -> Ballot:
    return measure(ballot, view.colour, (view.origin[1], view.origin[0]), CELL_MM)
