"""Training the photo or the contour detector: first on real photos, then on photos and rendered views together."""

import io
import warnings
from pathlib import Path

import onnx
import torch

from weld_core.errors import InputError
from weld_core.kinds import PHOTO_LABELS
from weld_core.threads import cores
from weld_core.yolo_labels import LabelledImage, read_split
from weld_train.export import save_checked
from weld_train.fitting import fit
from weld_train.network import Detector

#: Photos are scaled to this longer side when the model is run.
PHOTO_SIDE = 448


def read_photos(root: Path) -> list[LabelledImage]:
    photos = read_split(root, "train")
    if unknown := {label for item in photos for label in item.truth.labels.tolist()} - set(PHOTO_LABELS):
        raise InputError(f"{root}: the class {min(unknown)!r} is not one of {', '.join(PHOTO_LABELS)}")
    return photos


def train_detector(
    voter: str, real: list[LabelledImage], rendered: list[LabelledImage], steps: int, path: Path
) -> None:
    """Each of the two stages takes `steps`, and resumes from its checkpoint beside `path`."""
    work = path.parent
    torch.set_num_threads(cores())
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    model = Detector(voter, len(PHOTO_LABELS), pretrained=True)
    model = fit(model, real, [], steps, 1.5e-3, work / f"{voter}-photos.pt")
    export(fit(model, real, rendered, steps, 1.2e-3, work / f"{voter}-mixed.pt"), path)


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
