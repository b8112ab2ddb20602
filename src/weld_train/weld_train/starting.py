"""What a training run starts from: a model, and folders of photos that have no labels."""

from collections.abc import Collection
from pathlib import Path

from weld_core.errors import InputError
from weld_detectors.shipped import model_files
from weld_io.inputs import pictures_in
from weld_io.onnx_model import OnnxModel


def starting_model(given: str | None, shipped: str, result: Path, made_by: Collection[str]) -> Path | None:
    """None for `--from scratch`. It must be one of the networks `made_by`, and not the file that the run will write."""
    if given == "scratch":
        return None
    start = model_files(given or shipped)[0]
    if result.resolve() == start.resolve():
        raise InputError(f"{result} is the starting model, and is kept: give another --out")
    if OnnxModel(start).metadata.get("network") not in made_by:
        raise InputError(f"--from {start} is not a model that `weld train {result.stem}` made")
    return start


def photos_in(folder: str | None, option: str) -> list[Path]:
    """Those of the folder that this option gave; none if it was not given."""
    photos = pictures_in(Path(folder)) if folder and Path(folder).is_dir() else []
    if folder and not photos:
        raise InputError(f"{option} {folder} is not a folder of photos")
    return photos
