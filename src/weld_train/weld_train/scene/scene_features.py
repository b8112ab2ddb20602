"""What the frozen backbone sees in each training view, computed once and kept on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
from tqdm import tqdm

from weld_core.detections import Detections
from weld_core.files import sha256_of, staged
from weld_io.labels.labelled import LabelledImage
from weld_io.onnx_model import OnnxModel, planes
from weld_train.photos.augment import photo_view, plain_view
from weld_train.scene.backbone import SIDE


@dataclass(frozen=True)
class SeenView:
    item: LabelledImage
    truth: Detections
    #: Holds [rows, columns, channels].
    features: Path


def seen_views(items: Sequence[LabelledImage], views: int, backbone: Path, folder: Path) -> list[SeenView]:
    model, seen = OnnxModel(backbone), []
    for number, item in tqdm([(number, item) for number in range(views) for item in items], "Features", mininterval=10):
        digest = sha256_of([item.path])
        rng = np.random.default_rng([int(digest[:8], 16), number])
        image, truth = photo_view(item, SIDE, rng) if number else plain_view(item, SIDE)
        # A view's framing depends on the labels, so the picture itself names the file.
        path = folder / f"{sha256(image.tobytes()).hexdigest()[:24]}.npy"
        if not path.exists():
            with staged(path) as partial:
                np.save(partial, model.run(planes(image))[0][0].transpose(1, 2, 0).astype(np.float16, order="C"))
        seen.append(SeenView(item, truth, path))
    return seen
