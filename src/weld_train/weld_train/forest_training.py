"""Training the point forest on rendered views."""

from pathlib import Path

import cv2
import numpy as np
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from tqdm import tqdm

from weld_core.images import read_image
from weld_core.kinds import POINT_CLASSES
from weld_core.threads import cores
from weld_detectors.point_features import point_features
from weld_train.export import save_checked

#: Points that one view gives of each class: of the sound ones at first, of those then got wrong, and of a flaw's.
_SOUND, _MISTAKEN, _FLAWED = 50, 120, 25


def _points(
    folder: Path, rng: np.random.Generator, first: RandomForestClassifier | None
) -> tuple[np.ndarray, np.ndarray]:
    rows, targets = [], []
    for path in tqdm(sorted((folder / "points").glob("*.npz")), "Reading points", mininterval=10):
        saved, colour = np.load(path), read_image(folder / "images" / "train" / f"{path.stem}.png")
        chosen, features = point_features(colour, saved["height"].astype(np.float32), tuple(saved["weld"]))
        classes = saved["classes"][chosen]
        # A flaw's blurred rim is neither sound nor flawed.
        rim = cv2.dilate(saved["classes"], np.ones((5, 5), np.uint8))[chosen] > classes
        sound = np.flatnonzero((classes == 0) & ~rim)
        picks = [rng.permutation(sound)[:_SOUND]]
        picks += [rng.permutation(np.flatnonzero(classes == index))[:_FLAWED] for index in range(1, len(POINT_CLASSES))]
        if first and sound.size:
            picks.append(rng.permutation(sound[first.predict_proba(features[sound])[:, 0] < 0.65])[:_MISTAKEN])
        rows.append(features[np.concatenate(picks)])
        targets.append(classes[np.concatenate(picks)])
    return np.concatenate(rows), np.concatenate(targets)


def train_forest(views: Path, path: Path) -> None:
    """Two rounds: the second also learns from the sound points that a small first forest called flawed."""
    rng, forest = np.random.default_rng(0), None
    for trees, leaves in ((6, 1000), (14, 2500)):
        features, classes = _points(views, rng, forest)
        forest = RandomForestClassifier(
            trees, max_leaf_nodes=leaves, min_samples_leaf=4, n_jobs=cores(), random_state=0
        )
        forest.fit(features, classes).set_params(n_jobs=1)
    assert forest
    model = to_onnx(forest, features[:1], options={"zipmap": False}, target_opset={"": 17, "ai.onnx.ml": 3})
    names = dict(enumerate(POINT_CLASSES[index] for index in forest.classes_))
    save_checked(model, path, {"names": repr(names)}, features[:200], forest.predict_proba(features[:200]))
