"""`weld simulate`, `train` and `eval` for films, castings and CT."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from weld_bringup.commands.options import chosen
from weld_core.radiograph_settings import Exposures, FilmScoring, FilmTraining, FuzzyTraining, OutlineTraining
from weld_core.settings import Detecting


def _print(scores: dict[str, float], as_json: bool) -> int:
    scores = {name: round(value, 4) for name, value in scores.items()}
    print(json.dumps(scores) if as_json else "\n".join(f"{name:<32} {value}" for name, value in scores.items()))
    return 0


def simulate(arguments: argparse.Namespace) -> int:
    from weld_sim.exposures import save_exposures

    settings = chosen(Exposures, arguments)
    save_exposures(arguments.command.split()[1], settings, arguments.out)
    print(f"Rendered {settings.count} pictures and their truth\n  {arguments.out / 'images'}")
    return 0


def train_films(arguments: argparse.Namespace) -> int:
    from weld_train.films import film_training
    from weld_train.films.film_sets import read_films

    settings, items = chosen(FilmTraining, arguments), read_films(arguments.films, "train")
    if settings.folds:
        return _print(film_training.cross_validate(items, settings.folds, settings.steps, arguments.out), False)
    film_training.train_films(items, settings.steps, arguments.out / "radiograph.onnx")
    print(arguments.out / "radiograph.onnx")
    return 0


def train_outline(arguments: argparse.Namespace) -> int:
    from weld_train.films import outline_training

    path = arguments.out / "outline.onnx"
    _print(outline_training.train_outline(chosen(OutlineTraining, arguments).steps, path), False)
    print(path)
    return 0


def evaluate_films(arguments: argparse.Namespace) -> int:
    from weld_radiography.films import FilmDetector, shipped_detector
    from weld_radiography.outlines import Outliner, shipped_outliner
    from weld_train.films.film_scoring import boxes_found, film_precision, marked_scores, sizing_scores
    from weld_train.films.film_sets import read_films, read_marked

    detector = FilmDetector(arguments.model) if arguments.model else shipped_detector()
    if (arguments.films / "data.yaml").is_file():
        items = read_films(arguments.films, arguments.split)
        return _print({"images": len(items)} | film_precision(items, boxes_found(detector, items)), arguments.json)
    settings, films = chosen(FilmScoring, arguments), read_marked(arguments.films)
    outliner = Outliner(Path(settings.outline)) if settings.outline else shipped_outliner()
    scores = marked_scores(detector, films, Detecting().min_score) | sizing_scores(outliner, films, settings.looseness)
    return _print(scores, arguments.json)


def _marked(root: Path) -> Iterator[tuple[np.ndarray, np.ndarray, str]]:
    from weld_radiography.reading import read_picture
    from weld_train.films.film_sets import read_marked

    for film in tqdm(read_marked(root), "Finding candidates", delay=1, disable=None):
        pixels = read_picture(film.path).pixels
        yield pixels, film.flaws(pixels.shape), film.group


def train_fuzzy(arguments: argparse.Namespace) -> int:
    from weld_train.films.fuzzy_training import examples_of, train_rules

    settings = chosen(FuzzyTraining, arguments)
    examples = examples_of(_marked(arguments.films), settings)
    rules = train_rules(examples.values, examples.is_flaw, settings)
    rules.save(arguments.out)
    learnt = f"Learnt from {examples.is_flaw.sum()} flaws; no candidate lay on {examples.missed} more"
    print(f"{rules.text()}\n{learnt}\n  {arguments.out}")
    return 0


def evaluate_fuzzy(arguments: argparse.Namespace) -> int:
    from weld_train.films.fuzzy_training import cross_validate, examples_of

    settings = chosen(FuzzyTraining, arguments)
    return _print(cross_validate(examples_of(_marked(arguments.films), settings), settings), arguments.json)


def evaluate_ct(arguments: argparse.Namespace) -> int:
    from weld_train.films.ct_scoring import ct_scores

    settings = chosen(Exposures, arguments)
    return _print(ct_scores(settings.seed, settings.count), arguments.json)
