"""Time and peak memory of `weld inspect` as a whole process, on rendered laps."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

WELD = str(Path(sys.executable).with_name("weld"))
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
        subprocess.run(
            [WELD, "simulate", "lap", "--out", folder, "--seed", "11", *options], check=True, stdout=subprocess.DEVNULL
        )
    return folder


def inspect(folder):
    """Seconds and megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [WELD, "inspect", folder / "bag", "--wall", "8", "--out", folder / "out"], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="where the rendered laps are kept")
    work = parser.parse_args().work
    print("| Lap | Recording s | Inspection s | × real time | Peak MB |\n|---|---|---|---|---|")
    for number, name in enumerate(LAPS):
        folder = rendered(work, number)
        duration = json.loads((folder / "truth.json").read_text())["duration_s"]
        seconds, megabytes = zip(*[inspect(folder) for _ in range(4)][1:], strict=True)
        took = statistics.median(seconds)
        print(f"| {name} | {duration:.1f} | {took:.1f} | {duration / took:.1f} | {max(megabytes):.0f} |", flush=True)
