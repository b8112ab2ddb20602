"""Running an ONNX image detector."""

from pathlib import Path

import cv2
import numpy as np

from weld_core.detections import Detections
from weld_core.errors import InputError
from weld_core.onnx_model import OnnxModel

MODELS = Path(__file__).parent / "models"
SHIPPED = ("photo", "contour")
_STRIDE = 32
_PADDING = (114, 114, 114)
_MOST_CANDIDATES, _MOST_BOXES = 3000, 300
_SAME_BOX_IOU = 0.5


class ImageDetector:
    """For models with the output [1, 4 + classes, candidates]: box centre and size in pixels, then scores."""

    def __init__(self, model: str, threads: int | None = None) -> None:
        path = MODELS / f"{model}.onnx" if model in SHIPPED else Path(model)
        if not path.is_file():
            raise InputError(f"--model {model} is neither {' nor '.join(SHIPPED)}, nor an ONNX file")
        self._name = model
        self.model = OnnxModel(path, threads)
        height, width = ([0, 0, *self.model.input_shape])[-2:]
        self._fixed = (width, height) if isinstance(width, int) and isinstance(height, int) else None
        self._side = int(self.model.metadata.get("photo_side", 640))

    def detect(self, image: np.ndarray, min_score: float, rescale: bool = True) -> Detections:
        """Boxes in the BGR image's own pixels, best first. Without `rescale`, it is taken at the scale it has."""
        size = np.array(image.shape[1::-1])
        scale = min(np.array(self._fixed or self._side) / size) if rescale or self._fixed else 1.0
        scaled = np.maximum(np.round(size * scale), 1).astype(int)
        if scale != 1:
            image = cv2.resize(image, tuple(scaled), interpolation=cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR)
        spare = np.array(self._fixed) - scaled if self._fixed else -scaled % _STRIDE
        (left, top), (right, bottom) = spare // 2, spare - spare // 2
        image = cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_CONSTANT, value=_PADDING)
        batch = np.multiply(image.transpose(2, 0, 1)[None, ::-1], np.float32(1 / 255), order="C")
        found = self._decode(self.model.run(batch)[0], min_score).moved(-left, -top)
        boxes = (found.boxes * np.tile(size / scaled, 2)).clip(0, np.tile(size, 2))
        return Detections(boxes, found.scores, found.labels)[(boxes[:, 2:] > boxes[:, :2]).all(1)]

    def _decode(self, output: np.ndarray, min_score: float) -> Detections:
        names = self.model.names
        if output.ndim != 3 or output.shape[1] != 4 + len(names):
            raise InputError(f"{self._name}: the output {list(output.shape)} is not [1, 4 + {len(names)} classes, N]")
        classes, cells = np.nonzero(output[0, 4:] > min_score)
        best = np.argsort(-output[0, 4 + classes, cells], kind="stable")[:_MOST_CANDIDATES]
        classes, cells = classes[best], cells[best]
        scores, centres, sizes = output[0, 4 + classes, cells], output[0, :2, cells], output[0, 2:4, cells]
        corners = centres - sizes / 2
        kept = cv2.dnn.NMSBoxesBatched(
            np.c_[corners, sizes].tolist(), scores.tolist(), classes.tolist(), 0, _SAME_BOX_IOU
        )
        kept = np.array(kept, int)[:_MOST_BOXES]
        return Detections(np.c_[corners, corners + sizes].astype(float), scores.astype(float), names[classes])[kept]
