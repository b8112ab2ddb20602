"""Stray points near a weld: shiny steel mirrors the laser, which adds sheets of points before and behind it."""

import numpy as np

from weld_core.filters import fill_gaps
from weld_io.clouds.reader import neighbours_of
from weld_surface.scans.relief import cell_quantiles

#: The usual section of a weld is a median over cells of this length and breadth.
_USUAL_CELL_MM = (10.0, 0.5)
#: A point is suspect if it departs this far from that, and is then compared with so many neighbours.
_SUSPECT_MM, _NEIGHBOURS = 0.3, 28
#: No surface is steeper than this slope. A point is outvoted if so many neighbours would make it so.
_STEEPEST, _OUTVOTED = 1.5, 4
#: A neighbour is of the usual surface if it departs by under this share of what the suspect does.
_USUAL_SHARE = 0.35
#: Neighbours surround a point if their directions' mean is this short, and they spread this much on both axes.
_LOPSIDED, _LEAST_SPREAD = 0.75, 0.1
#: A point joins the surface across at most so many gaps between scan lines.
_LONGEST_STEP = 1.5
#: A true hump or hollow has at least so many points.
_FEWEST_ALIKE = 3
_PROBES = 400


def reflections(along: np.ndarray, across: np.ndarray, height: np.ndarray) -> np.ndarray:
    """Which points hover over or under a surface that was also measured at their place.

    Of two layers, the true one is that which is more like the weld just before and after. A false point lies too near
    true ones for any slope to join them, or between scan lines that show no sign of it, or adrift in a hole.
    """
    false = np.zeros(len(height), bool)
    if len(height) <= _NEIGHBOURS:
        return false
    places = np.column_stack([along - along.min(), across - across.min()])
    departure = height - _usual(places, height)
    suspects = np.flatnonzero(np.abs(departure) > _SUSPECT_MM)
    probes = places[:: len(places) // _PROBES + 1]
    probes = probes + np.random.default_rng(0).uniform(-1, 1, probes.shape)
    near, distances = neighbours_of(places, np.r_[places[suspects], probes], _NEIGHBOURS)
    # Seven in ten of all places lie within 0.35 of the gap between scan lines from one of them.
    line_gap = np.percentile(distances[len(suspects) :, 0], 70) / 0.35
    near, distances, own = near[: len(suspects)], distances[: len(suspects)], departure[suspects, None]

    too_steep = np.abs(departure[near] - own) > _SUSPECT_MM + _STEEPEST * distances
    outvoted = (too_steep & (np.abs(departure[near]) < np.abs(own))).sum(1) >= _OUTVOTED
    usual = (np.abs(departure[near]) < _USUAL_SHARE * np.abs(own)) & (distances < 0.85 * line_gap)
    ways = usual[..., None] * (places[near] - places[suspects, None]) / distances[..., None].clip(1e-9)
    count = usual.sum(1)
    spread = np.linalg.eigvalsh(ways.transpose(0, 2, 1) @ ways)[:, 0]
    surrounded = (np.linalg.norm(ways.sum(1), axis=1) < _LOPSIDED * count) & (spread > _LEAST_SPREAD * count)
    contradicted = outvoted | (surrounded & (count >= _OUTVOTED))

    false[suspects] = contradicted
    alike = ~false[near] & (np.abs(departure[near] - own) < np.abs(own) / 2) & (distances < _LONGEST_STEP * line_gap)
    contradicted |= alike.sum(1) < _FEWEST_ALIKE

    # The true surface spreads from the usual one, by steps that are short and not too steep.
    false[suspects] = True
    steps = ~(too_steep | contradicted[:, None]) & (distances < _LONGEST_STEP * line_gap)
    while (joined := (steps & ~false[near]).any(1)).any():
        false[suspects[joined]] = False
        suspects, near, steps = suspects[~joined], near[~joined], steps[~joined]
    return false


def _usual(places: np.ndarray, height: np.ndarray) -> np.ndarray:
    row, column = (places / _USUAL_CELL_MM).T
    shape = int(row.max()) + 1, int(column.max()) + 1
    (medians,) = cell_quantiles(row.astype(int) * shape[1] + column.astype(int), height, shape)
    medians = np.pad(fill_gaps(medians.astype(np.float32)), 1, "reflect")
    usual = np.median([medians[:-2], medians[1:-1], medians[2:]], axis=0)
    left, share = np.divmod(column + 0.5, 1)
    row, left = row.astype(int), left.astype(int)
    return usual[row, left] * (1 - share) + usual[row, left + 1] * share
