"""A scan without its stray points, and an even sample of its surface."""

from dataclasses import dataclass

import numpy as np

from weld_core.errors import InputError
from weld_io.clouds.reader import extent_of, neighbours_of

_FEWEST_POINTS, _COARSEST_MM = 1000, 1.0
_EXTENTS_MM = (12.0, 10_000.0)
_VOXEL_MM = 1.0
#: A voxel is of the surface if so many others lie within this distance.
_COMPANY, _COMPANY_MM = 6, 3.5
#: A normal is that of so many voxels, which span several scan lines.
_NORMAL_VOXELS, _SAMPLE = 24, 30_000
#: The surface is flat where those voxels' thickness is under this share of their breadth.
_FLAT = 0.2


@dataclass(frozen=True)
class Cloud:
    """Its points are measured from `origin`, since map coordinates are too large to fit surfaces in."""

    points: np.ndarray
    #: Their indices among those that were given.
    kept: np.ndarray
    colours: np.ndarray | None
    origin: np.ndarray
    spacing_mm: float
    #: Points spread evenly over where the surface is flat, their normals, and the area that each stands for.
    sample: np.ndarray
    normals: np.ndarray
    sample_mm2: float


def cleaned(points: np.ndarray, colours: np.ndarray | None) -> Cloud:
    """Scanners write a point that they did not measure as (0, 0, 0). Such points go, as do those that float alone."""
    kept = np.flatnonzero(points.any(1))
    if len(kept) < _FEWEST_POINTS:
        raise InputError(f"{len(kept)} points are too few to gauge a weld")
    origin, extent = np.median(points[kept], axis=0), extent_of(points)
    if not _EXTENTS_MM[0] < extent < _EXTENTS_MM[1]:
        raise InputError(f"a weld's scan is {_EXTENTS_MM[0]:g} mm to {_EXTENTS_MM[1] / 1000:g} m across")
    reach = 4 * extent
    kept = kept[(np.abs(points[kept] - origin) < reach).all(1)]
    points = points[kept] - origin
    keys = np.ravel_multi_index(((points + reach) / _VOXEL_MM).astype(int).T, (int(2 * reach / _VOXEL_MM) + 1,) * 3)
    _, voxel_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
    voxels = np.column_stack([np.bincount(voxel_of, axis) / counts for axis in points.T])

    rng = np.random.default_rng(0)
    near, distances = neighbours_of(voxels, voxels[rng.choice(voxel_of, 500)], _NORMAL_VOXELS)
    spacing = float(np.median(np.sqrt(np.pi * distances[:, -1] ** 2 / counts[near].sum(1))))
    if spacing > _COARSEST_MM:
        raise InputError(f"the points are {spacing:.1f} mm apart; gauging a weld needs {_COARSEST_MM:g} mm or less")
    in_company = neighbours_of(voxels, voxels, _COMPANY + 1)[1][:, -1] < _COMPANY_MM
    voxels, counts, of_surface = voxels[in_company], counts[in_company], in_company[voxel_of]
    if len(voxels) < 4 * _NORMAL_VOXELS:
        raise InputError("the points form no surface")

    sample = voxels[rng.permutation(len(voxels))[:_SAMPLE]]
    near, distances = neighbours_of(voxels, sample, _NORMAL_VOXELS)
    weights = (counts[near] / counts[near].sum(1, keepdims=True))[..., None]
    offsets = voxels[near] - (voxels[near] * weights).sum(1, keepdims=True)
    variances, axes = np.linalg.eigh((offsets * weights).transpose(0, 2, 1) @ offsets)
    flat = variances[:, 0] < _FLAT**2 * variances[:, 1]
    voxel_mm2 = np.pi * np.median(distances[:, -1]) ** 2 / _NORMAL_VOXELS
    kept, sample_mm2 = kept[of_surface], voxel_mm2 * len(voxels) / len(sample)
    colours = None if colours is None else colours[kept]
    return Cloud(points[of_surface], kept, colours, origin, spacing, sample[flat], axes[flat, :, 0], sample_mm2)
