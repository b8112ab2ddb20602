"""Saving rendered films, castings and CT slices, with their truth."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_core.files import staged
from weld_core.radiograph_settings import Exposures
from weld_sim.ct import CtScan
from weld_sim.film_flaws import Seam, spread
from weld_sim.films import render_casting, render_film

#: Films are rendered at half their size, so that their grain is coarser than a pixel, as a scanned film's is.
_FILM_SHAPE, _FILM_ZOOM, _CASTING_SHAPE = (300, 1000), 2, (512, 640)


def save_exposures(kind: str, settings: Exposures, out: Path) -> None:
    """`images/`, `truth.json`, and for films and castings `masks/`."""
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty")
    truth: dict[str, list[dict[str, Any]]] = {}
    scan = CtScan(settings.seed, settings.count) if kind == "ct" else None
    with staged(out) as folder:
        for index in range(settings.count):
            name = f"{kind}-{index + 1:04d}.png"
            if scan:
                image, cuts = scan.slice(index)
                pictures, truth[name] = {"images": image}, [asdict(cut) for cut in cuts]
            else:
                pictures, truth[name] = _exposure(kind, np.random.default_rng([settings.seed, index]))
            for part, picture in pictures.items():
                (folder / part).mkdir(parents=True, exist_ok=True)
                cv2.imencode(".png", picture)[1].tofile(folder / part / name)
        (folder / "truth.json").write_text(json.dumps(truth, indent=1))


def _exposure(kind: str, rng: np.random.Generator) -> tuple[dict[str, np.ndarray], list[dict[str, Any]]]:
    if kind == "films":
        seam = Seam(_FILM_SHAPE, np.array(_FILM_SHAPE[::-1]) / 2, rng.normal(0, 0.015), spread(rng, 70, 170))
        film, zoom = render_film(rng, seam, 8, 3), _FILM_ZOOM
    else:
        film, zoom = render_casting(rng, _CASTING_SHAPE, 6), 1
    mask = np.zeros(film.image.shape, np.uint8)
    for flaw in film.flaws:
        mask[flaw.window][flaw.mask] = 255
    pictures = {
        "images": cv2.resize(film.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC),
        "masks": cv2.resize(mask, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST),
    }
    return pictures, [
        {"kind": each.kind, "box": (each.box * zoom).tolist(), "salience": round(each.salience, 2)}
        for each in film.flaws
    ]
