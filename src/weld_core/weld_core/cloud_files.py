"""PLY and PCD files."""

from pathlib import Path

import numpy as np

from weld_core.errors import InputError

try:
    import open3d
except ImportError as error:
    if isinstance(error, ModuleNotFoundError):
        raise
    raise InputError(f"Open3D cannot load ({error}): apt install libegl1 libgl1 libidn2-0 libusb-1.0-0") from None

#: No weld is shorter than this many millimetres or longer than as many metres, which tells the two units apart.
_UNIT_DIVIDE = 8.0


def read_cloud(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Points in millimetres, and their BGR colours if the file has any."""
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        cloud = open3d.io.read_point_cloud(
            str(path), path.suffix[1:].lower(), remove_nan_points=True, remove_infinite_points=True
        )
    points = np.asarray(cloud.points)
    if not len(points):
        raise InputError(f"{path}: not a readable point cloud, or an empty one")
    extent = np.ptp(np.percentile(points, [1, 99], axis=0), axis=0).max()
    colours = (np.asarray(cloud.colors)[:, ::-1] * 255).round().astype(np.uint8) if cloud.has_colors() else None
    return points * (1000 if extent < _UNIT_DIVIDE else 1), colours


def normals_of(points: np.ndarray) -> np.ndarray:
    """Unit normals, which may point either way."""
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(30))
    return np.asarray(cloud.normals)
