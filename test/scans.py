"""Rendered scans, with the faults of real ones."""

import numpy as np

from commands import json_lines
from weld_core.frames import on_pipe, pose_from
from weld_sim.scans.parts import part_of
from weld_sim.scans.scanner import Scanner, save_scan, scan_part, spoilt

FAULTY = Scanner(line_mm=0.8, point_mm=0.2, noise_mm=0.04, holes=3, ghosts=2, strays=0.02, zeros=0.005, bow_mm=0.3)
MAP_ORIGIN_M = np.array([500_000, 5_400_000, 120])


def fillet_scan(shape, fillet, scanner=FAULTY, seed=0):
    return scan_part(np.random.default_rng(seed), part_of(shape, fillet, beside=15), scanner)


def sheet_scan(height_at, diameter=None, scanner=FAULTY):
    """A plate or an arc of pipe, 100 mm long, whose height is a function of s and y."""
    rng = np.random.default_rng(1)
    s, y = np.meshgrid(np.arange(0, 100, scanner.line_mm), np.arange(-28, 28, scanner.point_mm), indexing="ij")
    height = height_at(s, y) + rng.normal(0, scanner.noise_mm, s.shape) + rng.normal(0, 0.03, (len(s), 1))
    points = 1000 * on_pipe(diameter, s, y, height) if diameter else np.dstack([s, y, height])
    points = points @ pose_from(np.array([0.7, -1.9, 0.4]))[:3, :3] + 300
    return spoilt(rng, points.reshape(-1, 3), points[:, s.shape[1] // 2], scanner)


def on_the_map(points):
    """In metres, far from the origin, but for the points that the scanner wrote as zeros."""
    return np.where(points.any(1, keepdims=True), points / 1000 + MAP_ORIGIN_M, 0)


def inspected(folder, points, *options):
    (record,) = json_lines("inspect", save_scan(folder / "bracket 7.ply", points), "--out", folder / "out", *options)
    return record
