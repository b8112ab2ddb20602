"""PLY and PCD files."""

import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from weld_core.errors import InputError
from weld_core.settings import MM_PER_UNIT
from weld_io.conversion.scans import check_point_count

#: No weld is shorter than this many millimetres or longer than as many metres, which tells the two units apart.
_UNIT_DIVIDE = 8.0
_EXTENT_POINTS = 50_000
_PLY_BITS = {b"char": 8, b"short": 16, b"int": 32, b"float": 32, b"double": 64}


def _open3d() -> Any:
    """It takes a second to load, so a file's header is checked first."""
    try:
        import open3d
    except ModuleNotFoundError:
        raise
    except ImportError as error:
        raise InputError(f"Open3D cannot load ({error}): apt install libegl1 libgl1 libidn2-0 libusb-1.0-0") from None
    return open3d


def checked_header(path: Path) -> bytes:
    """Open3D believes a header, and fills what a short file lacks with whatever was in memory."""
    with path.open("rb") as file:
        head = file.read(1 << 16)
    end = re.search(rb"^(end_header|DATA +\w+)[ \t]*\r?\n", head, re.MULTILINE)
    stated = end and re.search(rb"^(?:element +vertex|POINTS) +(\d+)", head[: end.end()], re.MULTILINE)
    if not end or not stated:
        raise InputError(f"{path}: not a readable point cloud: it has no PLY or PCD header")
    header, count = head[: end.end()], int(stated[1])
    check_point_count(count, path)
    cut = InputError(f"{path}: not a readable point cloud: it is cut off before its {count} points end")
    if re.search(rb"^(format|DATA) +ascii", header, re.MULTILINE):
        if _count_text_points(path, header, count) < count:
            raise cut
    elif b"compressed" not in end[0] and path.stat().st_size - len(header) < count * _point_bytes(header):
        raise cut
    return header


def _count_text_points(path: Path, header: bytes, stated: int) -> int:
    """Open3D stops at the first value that is no number, and says nothing."""
    fields = re.search(rb"^FIELDS +(.*)", header, re.MULTILINE)
    columns = max(len(fields[1].split() if fields else _vertex_properties(header)), 3)
    count = 0
    with path.open("rb") as file:
        file.seek(len(header))
        lines = islice(filter(bytes.strip, file), stated)
        while block := list(islice(lines, 100_000)):
            try:
                count += len(np.loadtxt(block, np.float32, usecols=range(columns), ndmin=2, comments=None))
            except ValueError:
                if example := next((line for line in block if b"," in line), None):
                    shown = example.decode(errors="replace").strip()[:60]
                    raise InputError(f"{path}: {shown!r} has commas; export it with decimal points") from None
                raise InputError(
                    f"{path}: not a readable point cloud: a point is cut off or not {columns} numbers"
                ) from None
    return count


def _vertex_properties(header: bytes) -> list[bytes]:
    """Their types, in a PLY header."""
    return re.findall(rb"property +(\w+)", re.split(rb"element +vertex", header)[-1].partition(b"\nelement")[0])


def _point_bytes(header: bytes) -> int:
    if sizes := re.search(rb"^SIZE +(.*)", header, re.MULTILINE):
        return sum(map(int, re.findall(rb"\d+", sizes[1])))
    kinds = _vertex_properties(header)
    return sum(int(re.sub(rb"\D", b"", kind) or _PLY_BITS.get(kind.lstrip(b"u"), 0)) // 8 for kind in kinds)


def read_points(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """The finite points in the file's own unit, and their BGR colours if it has any."""
    has_doubles = re.search(rb"^SIZE +8 ", checked_header(path), re.MULTILINE)
    open3d, file = _open3d(), (str(path), path.suffix[1:].lower())
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        # The older reader gives zeros for a PCD's doubles; the newer one rounds a text's digits to their stated type.
        cloud = open3d.t.io.read_point_cloud(*file).to_legacy() if has_doubles else open3d.io.read_point_cloud(*file)
    points = np.asarray(cloud.remove_non_finite_points().points)
    if not len(points):
        raise InputError(f"{path}: not a readable point cloud, or an empty one")
    colours = (np.asarray(cloud.colors)[:, ::-1] * 255).round().astype(np.uint8) if cloud.has_colors() else None
    return points, colours


def extent_of(points: np.ndarray) -> float:
    """About the longest side of a cloud, whatever its stray points and those at (0, 0, 0)."""
    some = points[:: len(points) // _EXTENT_POINTS + 1]
    some = some[some.any(1)]
    return float(np.ptp(np.percentile(some, [5, 95], axis=0), axis=0).max() / 0.9) if len(some) else 0.0


def unit_of(points: np.ndarray) -> str:
    """A weld's likelier unit, of m and mm."""
    return "m" if extent_of(points) < _UNIT_DIVIDE else "mm"


def read_cloud(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """A weld's points in millimetres, and their colours."""
    points, colours = read_points(path)
    return points * MM_PER_UNIT[unit_of(points)], colours


def neighbours_of(points: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each query's nearest points, and their distances, nearest first."""
    core = _open3d().core
    search = core.nns.NearestNeighborSearch(core.Tensor(points))
    search.knn_index()
    indices, squares = search.knn_search(core.Tensor(queries), count)
    return indices.numpy(), np.sqrt(squares.numpy())


def normals_of(points: np.ndarray) -> np.ndarray:
    """Unit normals, which may point either way."""
    open3d = _open3d()
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(30))
    return np.asarray(cloud.normals)


def read_labels(path: Path) -> np.ndarray:
    """One number for each point of `read_points`, from a property named label, class or classification."""
    checked_header(path)
    open3d = _open3d()
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        cloud = open3d.t.io.read_point_cloud(str(path), path.suffix[1:].lower())
    for name, values in cloud.point.items():
        if name.lower().removeprefix("scalar_") in ("label", "class", "classification"):
            return values.numpy()[np.isfinite(cloud.point.positions.numpy()).all(1), 0]
    raise InputError(f"{path}: its points have no property named label, class or classification")
