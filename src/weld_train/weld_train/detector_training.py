"""Training the photo or the contour detector: on real photos, then with rendered views, then on its own false calls."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from tqdm import tqdm

from weld_core.errors import InputError
from weld_core.images import read_image
from weld_core.kinds import PHOTO_LABELS
from weld_core.threads import cores
from weld_core.yolo_labels import LabelledImage, read_split
from weld_detectors.image_detector import ImageDetector
from weld_train.export import save_checked
from weld_train.fitting import BATCH, fit
from weld_train.network import Detector

#: Photos are scaled to this longer side when the model is run.
PHOTO_SIDE = 416


def read_photos(root: Path) -> list[LabelledImage]:
    photos = read_split(root, "train")
    if unknown := {label for item in photos for label in item.truth.labels.tolist()} - set(PHOTO_LABELS):
        raise InputError(f"{root}: the class {min(unknown)!r} is not one of {', '.join(PHOTO_LABELS)}")
    return photos


def train_detector(
    voter: str, real: list[LabelledImage], rendered: list[LabelledImage], steps: int, path: Path
) -> None:
    """The first two stages take `steps` each, and the last a fifth as many. Each resumes from beside `path`."""
    work = path.parent
    torch.set_num_threads(cores())
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    model = Detector(voter, len(PHOTO_LABELS), pretrained=True)
    model = fit(model, real, [], steps, 1.5e-3, work / f"{voter}-photos.pt")
    # Some views are held back, so that the last stage can learn from mistakes on laps that are new to the model.
    model = fit(model, real, rendered[: len(rendered) * 5 // 9], steps, 1.2e-3, work / f"{voter}-mixed.pt", BATCH // 3)
    export(model, work / f"{voter}-mixed.onnx")
    detector = ImageDetector(str(work / f"{voter}-mixed.onnx"))
    mistaken = [item for item in tqdm(rendered, "Finding mistakes", mininterval=10) if _calls_falsely(detector, item)]
    repeats = len(rendered) // max(len(mistaken), 1)
    export(
        fit(model, real, rendered + repeats * mistaken, -(-steps // 5), 4e-4, work / f"{voter}-mended.pt", BATCH // 2),
        path,
    )


def _calls_falsely(detector: ImageDetector, item: LabelledImage) -> bool:
    image = read_image(item.path)
    found, truth = detector.detect(image, 0.25, rescale=False), item.truth.boxes * np.tile(image.shape[1::-1], 2)
    boxes = found.boxes[np.isin(found.labels, ("crack", "porosity", "bad_weld"))][:, None]
    touching = ((boxes[..., :2] < truth[:, 2:]) & (boxes[..., 2:] > truth[:, :2])).all(-1)
    return not touching.any(1).all()


def export(model: Detector, path: Path) -> None:
    model = model.eval().to(memory_format=torch.contiguous_format)
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (torch.zeros(1, 3, 320, 320),),
            buffer,
            input_names=["images"],
            output_names=["output0"],
            dynamic_axes={"images": {2: "height", 3: "width"}, "output0": {2: "candidates"}},
            opset_version=17,
            dynamo=False,
        )
    probe = torch.rand(1, 3, 96, 160)
    with torch.no_grad():
        expected = model(probe).numpy()
    metadata = {"names": repr(dict(enumerate(PHOTO_LABELS))), "photo_side": str(PHOTO_SIDE)}
    save_checked(onnx.load_from_string(buffer.getvalue()), path, metadata, probe.numpy(), expected)
