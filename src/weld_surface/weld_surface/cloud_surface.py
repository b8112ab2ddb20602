"""A scanned cloud of a butt weld, whether ring, arc or flat plate, as the ring and views that a lap gives."""

from dataclasses import dataclass, replace

import numpy as np

from weld_core.errors import InputError
from weld_core.filters import blur, fill_gaps
from weld_io.clouds.reader import normals_of
from weld_surface.canvas import Canvas
from weld_surface.ring import Layout, Ring
from weld_surface.scans.faces import fit_plane, frame_about
from weld_surface.scans.reflections import reflections
from weld_surface.scans.relief import cell_quantiles, gridded
from weld_surface.view import CELL_MM, COLUMNS, STATION, View
from weld_surface.views.cylinder import fit_cylinder, trust
from weld_surface.views.weld_finder import find_weld

_SAMPLE = 20_000
#: A plate's slope is read from this much of its rim.
_RIM_MM = 8
_GREY = 150
_VIEW_ROWS, _VIEW_STEP = 300, 150
#: An open scan is closed into a ring by this much blank surface.
_GAP_MM = 60
NO_BUTT_WELD = (
    "no weld was found: the scan shows a plate or a pipe, and a butt weld across it needs 10 mm of metal beside it"
)


@dataclass(frozen=True)
class Scan:
    ring: Ring
    views: tuple[View, ...]
    #: None for a flat plate.
    diameter: float | None


def _on_plate(points: np.ndarray, sample: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Place along and across the weld, and height. The weld is what stands out of the plate, and its side is up."""
    middle, axes = fit_plane(sample, (5.0, 1.0, 0.3, 0.3))
    tilts = normals @ axes[:2].T * np.sign(normals @ axes[2])[:, None]
    across = np.linalg.eigh(np.cov(tilts.T))[1][:, -1] @ axes[:2]
    height = _levelled((points - middle) @ across, (points - middle) @ axes[2])
    raised = _standing_out(height)
    along = np.linalg.eigh(np.cov(((points[raised] - middle) @ axes[:2].T).T))[1][:, -1] @ axes[:2]
    along *= np.sign(along[np.abs(along).argmax()])
    side = 1 if np.median(height[raised]) > np.median(height) else -1
    return np.column_stack([(points - middle) @ np.array([along, np.cross(side * axes[2], along)]).T, side * height])


def _levelled(y: np.ndarray, height: np.ndarray) -> np.ndarray:
    """With each side's slope taken out: plates fold about their weld as it cools, and a step tilts a plane."""
    first, last = np.percentile(y, [1, 99])
    inside = np.flatnonzero((y >= first) & (y <= last))[:: len(y) // _SAMPLE + 1]
    profile = cell_quantiles((y[inside] - first).astype(int), height[inside], (1, int(last - first) + 1)).ravel()
    known = np.isfinite(profile)
    places, profile = first + 0.5 + np.flatnonzero(known), profile[known]
    if len(profile) < 3 * _RIM_MM:
        return height
    left, right = (np.polyfit(places[side], profile[side], 1) for side in (np.s_[:_RIM_MM], np.s_[-_RIM_MM:]))
    off = np.abs([profile - np.polyval(line, places) for line in (left, right)]).min(0)
    weld = np.average(places, weights=off**2 + 1e-12)
    return height - np.polyval((left + right) / 2, weld) - np.where(y < weld, left[0], right[0]) * (y - weld)


def _standing_out(height: np.ndarray) -> np.ndarray:
    """Which points lie furthest over or under the metal on both sides, which may differ in height."""
    low, high = np.percentile(height, [25, 75])
    beyond = np.maximum(height - high, low - height)
    return (beyond >= np.percentile(beyond, 94)) & (beyond <= np.percentile(beyond, 98))


def _misfit(height: np.ndarray) -> float:
    """How far points usually lie off the nearer of the two sides' heights."""
    return float(np.median(np.abs(height[:, None] - np.percentile(height, [25, 75])).min(1)))


def _on_pipe(points: np.ndarray, sample: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Arc length from the cloud's own +z, place along the axis and height; and the radius."""
    weight = np.ones(len(sample))
    for tolerance in (0.3, 0.1, 0.03):
        axis = np.linalg.eigh(normals.T * weight @ normals)[1][:, 0]
        weight = trust(normals @ axis, tolerance)
    axis *= np.sign(axis[np.abs(axis).argmax()])
    frame = frame_about(axis)
    x, y, z = ((sample - sample.mean(0)) @ frame).T
    a, b, c = np.linalg.lstsq(np.column_stack([x, z, np.ones_like(x)]), x * x + z * z, rcond=None)[0]
    start = np.array([a / 2, b / 2, np.sqrt(c + (a * a + b * b) / 4)])
    pipe = fit_cylinder(np.column_stack([x, y, z]), start)
    if pipe is None:
        return None
    x, y, z = pipe.local((points - sample.mean(0)) @ frame).T
    return np.column_stack([np.arctan2(x, z) % (2 * np.pi) * pipe.radius, y, np.hypot(x, z) - pipe.radius]), pipe.radius


def scan_of(points: np.ndarray, colours: np.ndarray | None) -> Scan:
    """`points` are in millimetres, and `cleaned`."""
    sample = points[np.random.default_rng(0).permutation(len(points))[:_SAMPLE]]
    normals = normals_of(sample)
    flat, radius = _on_plate(points, sample, normals), None
    pipe = _on_pipe(points, sample, normals)
    if pipe and _misfit(pipe[0][:, 2]) < 0.6 * _misfit(flat[:, 2]):
        flat, radius = pipe
    near = np.abs(flat[:, 2]) < 15
    flat, colours = flat[near], None if colours is None else colours[near]
    if len(flat) < 0.5 * len(points):
        raise InputError("the cloud is neither a pipe nor a flat plate: crop it to the weld and the metal beside it")
    s, y, height = flat.T
    first, length = s.min(), np.ptp(s) + _GAP_MM
    if radius:
        first, length = 0.0, 2 * np.pi * radius
    spacing = float(np.sqrt(4 * len(np.unique(np.floor(s / 2) * 1e6 + np.floor(y / 2))) / len(flat)))
    middle = np.median(y[_standing_out(height)])
    values = np.column_stack([height, np.full((len(s), 3), _GREY) if colours is None else colours])
    places = np.column_stack([s - first, y - middle + COLUMNS * CELL_MM / 2])
    real = np.flatnonzero((places[:, 1] >= 0) & (places[:, 1] < COLUMNS * CELL_MM))
    real = real[~reflections(s[real], y[real], height[real])]
    values, places = values[real], places[real]
    canvas = Canvas()
    views: list[View] = []
    for row in range(-_VIEW_STEP, round(length / CELL_MM), _VIEW_STEP):
        shifted = np.column_stack([(places[:, 0] - row * CELL_MM) % length, places[:, 1]])
        chosen = shifted[:, 0] < _VIEW_ROWS * CELL_MM
        if chosen.sum() > 100:
            maps = gridded(shifted[chosen], values[chosen], (_VIEW_ROWS, COLUMNS), spacing)
            views.append(_view(maps, colours is not None, row * CELL_MM, len(views), radius or np.inf))
            plain = replace(views[-1], colour=np.full_like(views[-1].colour, _GREY))
            canvas.add(plain if colours is None else views[-1])
    if not any(view.weld for view in views):
        raise InputError(NO_BUTT_WELD)
    stations = round(length)
    layout = Layout(0.0, length, 0.0, length / np.pi, False)
    spans = np.array([(view.origin[0], view.origin[0] + view.length) for view in views])
    ring = Ring(layout, canvas.fold(0, length, stations, 0), np.zeros(stations, bool), 0.0, 0.005, None, (), spans)
    return Scan(ring, tuple(views), radius and 2 * radius)


def _view(maps: np.ndarray, coloured: bool, start: float, index: int, radius: float) -> View:
    height = np.ascontiguousarray(maps[..., 0])
    known, filled = np.isfinite(height), fill_gaps(height)
    colour = np.dstack([fill_gaps(np.ascontiguousarray(maps[..., channel])) for channel in (1, 2, 3)])
    if not coloured:  # For the voter, a hollow is drawn dark, as it would look.
        hollow = blur(filled, (25, 1)) - filled
        colour *= np.exp(-2.5 * (hollow - 0.08).clip(0))[..., None]
    shown = known.any(1)
    weld = find_weld(height[shown][::2, ::2].copy()) if shown.sum() >= 60 else None
    unknown = np.full((len(height) // STATION, COLUMNS // STATION), np.inf, np.float32)
    layers = colour.astype(np.uint8), height, filled, known * np.float32(100), unknown
    return View(0, None, radius, np.zeros(3), *layers, weld, (start, 0.0), index)
