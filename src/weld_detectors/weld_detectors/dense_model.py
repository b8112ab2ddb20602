"""A dense model: a network that marks flaws cell by cell, and the calls that its marks add up to."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from weld_core.detections import Detections
from weld_detectors.scores import Calibration, kinds_of, logit, sigmoid
from weld_io.onnx_model import OnnxModel, planes
from weld_surface.view import CELL_MM, View

#: The network takes sides in steps of this many pixels, and marks one cell for every STRIDE each way.
_SIDE_STEP, STRIDE = 16, 2
#: A cell is marked from this logit. Little on sound steel looks like an arc strike, so even a faint one counts.
_MARKED = {"crack": -1.0, "porosity": -1.0, "spatter": -1.0, "inclusion": -1.0, "arc_strike": -3.5}
#: A pore that shows plainly reaches this logit.
_PLAIN_PORE = 3.0
#: A toe reaches from and to so far beyond the weld's edge, and a pore there must be plainer by this logit.
_TOE_MM, _TOE_LOGIT = (-2.5, 1.0), 2.2
#: A call is scored by this many of its best cells, so a smaller mark scores less.
_BEST_CELLS = {"crack": 16, "porosity": 3, "spatter": 4, "inclusion": 12, "arc_strike": 12}
#: A crack fades in places: its marks are joined over gaps of this many cells.
_CRACK_GAP = 4
#: A photo has no scale. It is looked at with as many pixels as a square of this side, and with half that side.
_PHOTO_SIDE = 576
#: What can be told in a photo, which has no heights and need not show a seam.
_IN_PHOTOS = ("crack", "porosity")


def network_input(colour: np.ndarray, relief: np.ndarray) -> np.ndarray:
    return np.concatenate([planes(colour), relief[None, None]], axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Marks:
    """A map of logits for each label, stretched over a picture of this width and height."""

    logits: dict[str, np.ndarray]
    size: tuple[int, int]
    calibration: Calibration

    def calls(self, min_score: float) -> Detections:
        found = Detections.joined(_calls(logits, label) for label, logits in self.logits.items())
        return self.calibration.applied(found.scaled(*self._cell).clipped(*self.size), min_score)

    def checking_pores(self, found: Detections) -> Detections:
        """Another model's calls. A pore's odds fall by as much as its best cell falls short of a plain pore's."""
        scores = found.scores.copy()
        for index in np.flatnonzero(found.labels == "porosity"):
            x0, y0, x1, y1 = (found.boxes[index] / np.tile(self._cell, 2)).astype(int)
            best = self.logits["porosity"][y0 : y1 + 1, x0 : x1 + 1].max(initial=_MARKED["porosity"])
            scores[index] = sigmoid(logit(scores[index]) + min(best - _PLAIN_PORE, 0))
        return replace(found, scores=scores)

    @property
    def _cell(self) -> np.ndarray:
        return np.divide(self.size, self.logits["crack"].shape[::-1])


class DenseModel:
    def __init__(self, model: OnnxModel) -> None:
        self.model = model
        self.names: list[str] = model.names.tolist()
        self.kinds = kinds_of(model, self.names)
        self._on_laps, self._on_photos = Calibration(model), Calibration(model, "photo_calibration")

    def in_view(self, view: View, min_score: float) -> Detections:
        """Boxes in the cells of the view's band. Where it has finer detail, cracks are sought in that too."""
        marks = self.on_steel(view.colour[:, view.band], view.relief)
        marks.logits["porosity"] -= _against_pores(view)
        found = marks.calls(min_score)
        if view.detail is None:
            return found
        fine = self.on_steel(view.detail, cv2.resize(view.relief, None, fx=2, fy=2)).calls(min_score)
        return Detections.joined([found, fine[fine.labels == "crack"].scaled(0.5, 0.5)])

    def on_steel(self, colour: np.ndarray, relief: np.ndarray) -> Marks:
        """On unrolled steel, at its own scale. `relief` is in millimetres."""
        return Marks(self._logits(colour, relief), colour.shape[1::-1], self._on_laps)

    def on_photo(self, image: np.ndarray) -> Marks:
        """The mean of two scales: a flaw shows at both, and a ripple looks like one at most at one."""
        height, width = image.shape[:2]
        scale = _PHOTO_SIDE / np.sqrt(width * height)
        size = [max(round(side * scale / (2 * STRIDE)), 1) * 2 * STRIDE for side in (width, height)]
        large = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        small = cv2.resize(large, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        fine, coarse = (self._logits(each, np.zeros(each.shape[:2], np.float32)) for each in (large, small))
        logits = {label: (fine[label] + cv2.resize(coarse[label], None, fx=2, fy=2)) / 2 for label in _IN_PHOTOS}
        return Marks(logits, (width, height), self._on_photos)

    def _logits(self, colour: np.ndarray, relief: np.ndarray) -> dict[str, np.ndarray]:
        height, width = relief.shape
        spare = 0, -height % _SIDE_STEP, 0, -width % _SIDE_STEP
        padded = (cv2.copyMakeBorder(each, *spare, cv2.BORDER_REPLICATE) for each in (colour, relief))
        maps = self.model.run(network_input(*padded))[0][0, :, : -(-height // STRIDE), : -(-width // STRIDE)]
        return dict(zip(self.names, maps, strict=True))


def _against_pores(view: View) -> np.ndarray:
    """What each column's place takes from a pore's logit.

    Where no metal has melted, a dark spot is a shadow or a pit. At a toe it is often the shadow of spatter.
    """
    columns = np.arange(view.band.start, view.band.stop, STRIDE)
    first, last = view.weld or (view.band.start, view.band.stop)
    beyond_toe_mm = np.maximum(first - columns, columns - last) * CELL_MM
    return np.select([beyond_toe_mm > _TOE_MM[1], beyond_toe_mm > _TOE_MM[0]], [np.inf, _TOE_LOGIT])


def _calls(logits: np.ndarray, label: str) -> Detections:
    """One for each patch of marked cells. Boxes are in cells, with half a cell to spare."""
    marked = (logits > _MARKED[label]).view(np.uint8)
    if not marked.any():
        return Detections.of([])
    joined = cv2.dilate(marked, np.ones((_CRACK_GAP + 1,) * 2, np.uint8)) if label == "crack" else marked
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(joined)
    enough, rows = _BEST_CELLS[label], []
    for index, (x, y, across, down) in enumerate(boxes[1:, :4].tolist(), 1):
        window = np.s_[y : y + down, x : x + across]
        own = (patches[window] == index) * marked[window]
        best = np.sort(logits[window][own > 0])[-enough:]
        score = sigmoid((best.sum() + _MARKED[label] * (enough - len(best))) / enough)
        left, top, across, down = cv2.boundingRect(own)
        box = np.array([left - 0.5, top - 0.5, left + across + 0.5, top + down + 0.5]) + np.tile([x, y], 2)
        rows.append((box, float(score), label))
    return Detections.of(rows)
