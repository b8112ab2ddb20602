"""Rendered flights, and judging the pipes found in them."""

import json

import cv2
import numpy as np

from weld_core.pipe_settings import FlightSimulation
from weld_sim.flight import SimulatedFlight


def flight(seed, **settings):
    return SimulatedFlight(FlightSimulation(seed=seed, **{"duration_s": 1.0, "fps": 8, "width": 320} | settings))


def same(pipe, true):
    """Within 3° and 0.15 m."""
    apart = np.linalg.norm(np.cross(np.subtract(pipe["point"], true["point"]), true["axis"]))
    return abs(np.dot(pipe["axis"], true["axis"])) > np.cos(np.radians(3)) and apart < 0.15


def score(lines, folder):
    """The radius error of each true pipe with 500 returns, NaN if it was missed; and the number of false pipes."""
    truth = json.loads((folder / "truth.json").read_text())["scans"]
    assert [line["stamp_ns"] for line in lines] == [scan["stamp_ns"] for scan in truth]
    errors, false = [], 0
    for line, scan in zip(lines, truth, strict=True):
        false += sum(not any(same(pipe, true) for true in scan["pipes"]) for pipe in line["pipes"])
        errors += [
            next((abs(pipe["radius"] / true["radius"] - 1) for pipe in line["pipes"] if same(pipe, true)), np.nan)
            for true in scan["pipes"]
            if true["returns"] >= 500
        ]
    return np.array(errors), false


def overlaps(dataset, folder):
    """The IoU of each mask of a labelled set with the flight's true one."""
    pairs = [
        (cv2.imread(str(path), 0) > 0, cv2.imread(str(folder / "masks" / path.name.rpartition("_")[2]), 0) > 0)
        for path in sorted(dataset.glob("masks/*/*.png"))
    ]
    return np.array([(mask & true).sum() / (mask | true).sum() for mask, true in pairs])
