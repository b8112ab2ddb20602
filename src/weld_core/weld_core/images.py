"""Image files."""

from pathlib import Path

import cv2
import numpy as np

from weld_core.errors import InputError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")


def decode_image(data: np.ndarray, name: str) -> np.ndarray:
    """Decode a compressed image to 8-bit BGR, upright by its EXIF tag."""
    try:
        image = cv2.imdecode(data, cv2.IMREAD_COLOR)
    except cv2.error:
        image = None
    if image is None:
        raise InputError(f"{name}: not a readable image")
    return image


def read_image(path: Path) -> np.ndarray:
    return decode_image(np.fromfile(path, np.uint8), str(path))


def images_in(folder: Path) -> list[Path]:
    """The image files directly in `folder`, by name, without hidden ones."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and path.is_file()
    )
