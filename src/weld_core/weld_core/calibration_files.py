"""Camera calibrations in the YAML that ROS uses."""

from pathlib import Path

import numpy as np
import yaml

from weld_core.errors import InputError
from weld_core.files import staged
from weld_core.samples import Camera

_MATRICES = {"camera_matrix": (3, 3), "rectification_matrix": (3, 3), "projection_matrix": (3, 4)}


def read_camera(path: Path, side: str) -> Camera:
    try:
        content = yaml.safe_load(path.read_bytes())
        k, r, p = (np.array(content[name]["data"], float).reshape(shape) for name, shape in _MATRICES.items())
        d = np.array(content["distortion_coefficients"]["data"], float)
        size = int(content["image_width"]), int(content["image_height"])
    except KeyError as error:
        raise InputError(f"{path}: not a ROS camera calibration: it has no {error}") from None
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a ROS camera calibration: {' '.join(str(error).split())}") from None
    model = content.get("distortion_model", "plumb_bob")
    return Camera(side, f"{side}_camera_optical_frame", *size, model, d, k, r, p)


def read_pair(paths: list[Path]) -> tuple[Camera, Camera]:
    """From two files, left first, or from a folder that holds left.yaml and right.yaml."""
    if len(paths) == 1 and paths[0].is_dir():
        paths = [paths[0] / "left.yaml", paths[0] / "right.yaml"]
    if len(paths) != 2:
        raise InputError("a pair's calibration is two files, left first, or a folder with left.yaml and right.yaml")
    return read_camera(paths[0], "left"), read_camera(paths[1], "right")


def write_camera(path: Path, camera: Camera, **more: object) -> None:
    """`more` are further keys, which other ROS tools pass over."""
    matrices = dict(zip(_MATRICES, (camera.k, camera.r, camera.p), strict=True))
    content = {"image_width": camera.width, "image_height": camera.height, "camera_name": camera.side}
    content |= {"distortion_model": camera.distortion_model}
    for name, matrix in (matrices | {"distortion_coefficients": camera.d.reshape(1, -1)}).items():
        content[name] = {"rows": matrix.shape[0], "cols": matrix.shape[1], "data": matrix.ravel().tolist()}
    with staged(path) as partial:
        partial.write_text(yaml.safe_dump(content | more, sort_keys=False, default_flow_style=None))
