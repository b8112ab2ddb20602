"""Finding pipes in a camera's images alone."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_core.samples import Camera
from weld_io.onnx_model import OnnxModel, planes
from weld_pipes.camera.outline import pipe_between
from weld_pipes.pipe import Pipe

SHIPPED = Path(__file__).parents[1] / "models" / "segmenter.onnx"
#: Images are scaled to this longer side.
SIDE = 256


def shrunk(image: np.ndarray) -> np.ndarray:
    """As the network takes it, with both sides in steps of 32 px."""
    size = np.maximum(np.rint(np.array(image.shape[1::-1]) * SIDE / max(image.shape[:2]) / 32), 1).astype(int) * 32
    return cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA)


class Segmenter:
    def __init__(self, model: Path | str | None = None) -> None:
        self._model = OnnxModel(Path(model or SHIPPED))
        if self._model.metadata.get("task") != "pipe mask":
            raise InputError(f"{model}: not a model from `weld train segmenter`")

    def logits(self, image: np.ndarray) -> np.ndarray:
        """The log-odds that each pixel of the BGR image shows a pipe."""
        return cv2.resize(self._model.run(planes(shrunk(image)))[0][0, 0], image.shape[1::-1])

    def mask(self, image: np.ndarray) -> np.ndarray:
        """255 on pipes and 0 elsewhere."""
        return cv2.compare(self.logits(image), 0.0, cv2.CMP_GT)


def pipes_in_mask(mask: np.ndarray, camera: Camera, radius: float) -> list[Pipe]:
    """In the optical frame, largest first: a pipe of that radius for each region with two long, straight edges."""
    camera.check_size(mask)
    regions = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    large = sorted((each for each in regions if cv2.contourArea(each) > 0.003 * mask.size), key=cv2.contourArea)
    return [pipe for region in large[::-1] if (pipe := _pipe_of(region[:, 0], camera, radius))]


def _pipe_of(rim: np.ndarray, camera: Camera, radius: float) -> Pipe | None:
    middle = camera.rays(rim.mean(0))[0]
    rim = rim[((rim > 0) & (rim < (camera.width - 1, camera.height - 1))).all(1)][::2]
    if not len(rim):
        return None
    left = rays = camera.rays(rim)
    focal, sides, ends = camera.k[0, 0], [], []
    for _ in range(2):
        if len(left) < max(0.25 * len(rays), 20):
            return None
        tried = np.cross(*left[np.random.default_rng(0).integers(len(left), size=(2, 100))])
        near = np.abs(tried @ left.T) < np.linalg.norm(tried, axis=1, keepdims=True) / 200
        on_edge = near[near.sum(1).argmax()]
        if on_edge.sum() < 0.25 * len(rays):
            return None
        plane = np.linalg.svd(left[on_edge], full_matrices=False)[2][2]
        # The rim runs through the centres of the outermost pixels.
        plane = plane * np.sign(plane @ middle) + np.array([0, 0, 0.5 / focal])
        sides.append(plane / np.linalg.norm(plane))
        ends.append(left[on_edge])
        left = left[~on_edge]
    if sides[0] @ sides[1] > 0:
        return None
    pipe, edges = pipe_between(np.array(sides), radius), np.concatenate(ends)
    along = edges @ pipe.axis / (edges @ pipe.point) * (pipe.point @ pipe.point - radius**2)
    return replace(pipe, point=pipe.point + pipe.axis * (along.min() + along.max()) / 2, length=float(np.ptp(along)))
