"""`weld train`, for the three voters."""

import argparse
import json
from pathlib import Path

from weld_bringup.commands.options import chosen
from weld_core.settings import BoxLessons, DenseTraining, ForestTraining, SceneViews, Training


def network(arguments: argparse.Namespace) -> int:
    from weld_train.photos.voter_training import train_network

    name, settings = arguments.network, chosen(Training, arguments)
    own = chosen(SceneViews, arguments) if name == "scene" else chosen(BoxLessons, arguments)
    return _tell(train_network(name, arguments.data, arguments.out, settings, own))


def dense(arguments: argparse.Namespace) -> int:
    from weld_train.dense.training import train_dense

    return _tell(train_dense(arguments.network, arguments.data, arguments.out, chosen(DenseTraining, arguments)))


def forest(arguments: argparse.Namespace) -> int:
    from weld_train.dense.grounds import Photos
    from weld_train.laps.forest_training import train_forest

    settings = chosen(ForestTraining, arguments)
    photos = Photos.read(Path(settings.photos) if settings.photos else None, settings.match, settings.sound)
    return _tell(train_forest(arguments.clouds, photos, settings.laps, arguments.out))


def _tell(model: Path) -> int:
    card = model.with_suffix(".json")
    print(f"{model}\n{card}\nOn held-out data: {json.dumps(json.loads(card.read_bytes())['val'])}")
    return 0
