"""A user's labelled clouds, as the views that the forest learns from."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from weld_core.errors import InputError
from weld_core.kinds import POINT_CLASSES
from weld_detectors.point_features import band_maps
from weld_io.clouds.reader import read_cloud, read_labels
from weld_surface.cloud_surface import scan_of
from weld_surface.scans.cleaning import cleaned

#: A weld band's colours, heights, the weld's first and last column, and each cell's index in POINT_CLASSES.
PointView = tuple[np.ndarray, np.ndarray, tuple[int, int], np.ndarray]


def cloud_views(path: Path) -> Iterator[PointView]:
    (points, colours), labels = read_cloud(path), read_labels(path)
    if not np.isin(labels, range(len(POINT_CLASSES))).all():
        legend = ", ".join(f"{index} {name}" for index, name in enumerate(POINT_CLASSES))
        raise InputError(f"{path}: a point's label must be {legend}")
    cloud = cleaned(points, colours)
    # Painted as colours, three classes at a time, the labels land on the same cells as the points.
    paints = np.eye(len(POINT_CLASSES))[labels[cloud.kept].astype(int)] * 255
    scans = [scan_of(cloud.points, each).views for each in (cloud.colours, paints[:, :3], paints[:, 3:])]
    for view, *painted in zip(*scans, strict=True):
        if view.weld:
            classes = np.dstack([each.colour for each in painted]).argmax(2).astype(np.uint8)
            yield *band_maps(view), np.ascontiguousarray(classes[:, view.band])
