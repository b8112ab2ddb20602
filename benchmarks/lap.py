"""Time and peak memory of `weld inspect` as a whole process, on rendered laps."""

import argparse
import json
import statistics
from dataclasses import replace
from pathlib import Path

from process import WELD, whole_process

from weld_core.settings import Simulation
from weld_sim.lap import SimulatedLap
from weld_sim.scenario import draw_scenario

#: Each lap's settings, and how many times 640×480 its pictures are in each direction, for the same field of view.
LAPS = {
    "Ø 273 mm, 15 fps": (Simulation(seed=11, diameter_mm=273, fps=15), 1),
    "Ø 273 mm, 15 fps, three laps": (Simulation(seed=11, diameter_mm=273, fps=15, lap_deg=1100), 1),
    "Ø 273 mm, multiplexed, 3 fps": (Simulation(seed=11, diameter_mm=273, fps=3, lag_s=0.15), 1),
    "Ø 1,420 mm, 5 fps": (Simulation(seed=11, diameter_mm=1420, fps=5), 1),
    "Ø 273 mm, 15 fps, 1280×960": (Simulation(seed=11, diameter_mm=273, fps=15), 2),
}


def rendered(work, number):
    folder = work / f"lap{number}"
    if not folder.exists():
        settings, scale = list(LAPS.values())[number]
        case = draw_scenario(settings)
        width, height = case.rig.size
        rig = replace(case.rig, size=(width * scale, height * scale), focal_px=case.rig.focal_px * scale)
        SimulatedLap(replace(case, rig=rig)).save(folder)
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="where the rendered laps are kept")
    parser.add_argument("--laps", type=int, nargs="+", default=range(len(LAPS)), help="which laps, counted from 0")
    chosen = parser.parse_args()
    print("| Lap | Recording s | Inspection s | × real time | Peak MB |\n|---|---|---|---|---|")
    for number in chosen.laps:
        name, folder = list(LAPS)[number], rendered(chosen.work, number)
        duration = json.loads((folder / "truth.json").read_text())["duration_s"]
        command = WELD, "inspect", folder / "bag", "--wall", 8, "--out", "OUT"
        seconds, megabytes = zip(*[whole_process(*command) for _ in range(4)][1:], strict=True)
        took = statistics.median(seconds)
        print(f"| {name} | {duration:.1f} | {took:.1f} | {duration / took:.1f} | {max(megabytes):.0f} |", flush=True)
