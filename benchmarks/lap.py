"""Time and peak memory of `weld inspect` as a whole process, on rendered laps."""

import argparse
import json
import statistics
from pathlib import Path

from process import WELD, whole_process

LAPS = {
    "Ø 273 mm, 15 fps": ("--diameter", "273", "--fps", "15"),
    "Ø 273 mm, 15 fps, three laps": ("--diameter", "273", "--fps", "15", "--lap", "1100"),
    "Ø 273 mm, multiplexed, 3 fps": ("--diameter", "273", "--fps", "3", "--lag", "0.15"),
    "Ø 1,420 mm, 5 fps": ("--diameter", "1420", "--fps", "5"),
}


def rendered(work, number):
    folder = work / f"lap{number}"
    if not folder.exists():
        options = list(LAPS.values())[number]
        whole_process(WELD, "simulate", "lap", "--out", folder, "--seed", "11", *options)
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="where the rendered laps are kept")
    work = parser.parse_args().work
    print("| Lap | Recording s | Inspection s | × real time | Peak MB |\n|---|---|---|---|---|")
    for number, name in enumerate(LAPS):
        folder = rendered(work, number)
        duration = json.loads((folder / "truth.json").read_text())["duration_s"]
        command = WELD, "inspect", folder / "bag", "--wall", 8, "--out", "OUT"
        seconds, megabytes = zip(*[whole_process(*command) for _ in range(4)][1:], strict=True)
        took = statistics.median(seconds)
        print(f"| {name} | {duration:.1f} | {took:.1f} | {duration / took:.1f} | {max(megabytes):.0f} |", flush=True)
