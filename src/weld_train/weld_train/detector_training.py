"""Training the photo or the contour detector: on real photos, then with rendered views, then on its own false calls."""

from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from weld_core.errors import InputError
from weld_core.images import read_image
from weld_core.kinds import PHOTO_LABELS
from weld_core.threads import cores
from weld_core.yolo_labels import LabelledImage, read_split
from weld_detectors.image_detector import ImageDetector
from weld_train.augment import photo_crop, view_crop
from weld_train.export import save_network
from weld_train.fitting import fit
from weld_train.loss import detection_loss
from weld_train.network import Detector

#: Photos are scaled to this longer side when the model is run.
PHOTO_SIDE = 416
BATCH = 12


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
    model = _stage(model, real, [], steps, 1.5e-3, work / f"{voter}-photos.pt")
    # Some views are held back, so that the last stage can learn from mistakes on laps that are new to the model.
    model = _stage(
        model, real, rendered[: len(rendered) * 5 // 9], steps, 1.2e-3, work / f"{voter}-mixed.pt", BATCH // 3
    )
    export(model, work / f"{voter}-mixed.onnx")
    detector = ImageDetector(str(work / f"{voter}-mixed.onnx"))
    mistaken = [item for item in tqdm(rendered, "Finding mistakes", mininterval=10) if _calls_falsely(detector, item)]
    repeats = len(rendered) // max(len(mistaken), 1)
    export(
        _stage(
            model, real, rendered + repeats * mistaken, -(-steps // 5), 4e-4, work / f"{voter}-mended.pt", BATCH // 2
        ),
        path,
    )


def _calls_falsely(detector: ImageDetector, item: LabelledImage) -> bool:
    image = read_image(item.path)
    found, truth = detector.detect(image, 0.25, rescale=False), item.truth.boxes * np.tile(image.shape[1::-1], 2)
    boxes = found.boxes[np.isin(found.labels, ("crack", "porosity", "bad_weld"))][:, None]
    touching = ((boxes[..., :2] < truth[:, 2:]) & (boxes[..., 2:] > truth[:, :2])).all(-1)
    return not touching.any(1).all()


def export(model: Detector, path: Path) -> None:
    save_network(model, path, {"names": repr(dict(enumerate(PHOTO_LABELS))), "photo_side": str(PHOTO_SIDE)})


def _stage(
    model: Detector,
    photos: list[LabelledImage],
    views: list[LabelledImage],
    steps: int,
    rate: float,
    checkpoint: Path,
    rendered: int = 0,
) -> Detector:
    def loss_at(model: Detector, step: int) -> torch.Tensor:
        rng = np.random.default_rng([step, rendered])
        crops = [photo_crop(photos[i], rng) for i in rng.integers(len(photos), size=BATCH - rendered)]
        crops += [view_crop([views[i] for i in rng.integers(len(views), size=2)], rng) for _ in range(rendered)]
        images = torch.from_numpy(np.stack([crop[0][..., ::-1] for crop in crops])).permute(0, 3, 1, 2) / 255
        truths = [torch.from_numpy(crop[1]).float() for crop in crops]
        return detection_loss(*model.predict(images), truths, torch.from_numpy(np.stack([crop[2] for crop in crops])))

    return fit(model, loss_at, steps, rate, checkpoint)
