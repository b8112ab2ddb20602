"""Joints per hour on one core and on two, how fast a large register's pages open, and what its hand-over costs."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import numpy as np
from process import WELD, whole_process

from weld_records.lists.welds import Weld
from weld_records.pages.review_app import review_server
from weld_records.register import Register, read_record


def rendered(work, count):
    """The smallest laps that the simulator draws."""

    def render(seed):
        if not (folder := work / f"W-{seed:03d}").exists():
            options = f"--seed {seed} --diameter 100 --fps 3 --flaws crack,undercut".split()
            subprocess.run([WELD, "simulate", "lap", "--out", folder, *options], check=True, stdout=subprocess.DEVNULL)
        return folder

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(render, range(count)))


def inspect(laps, out, cores):
    """The seconds at which each report was told, and at which the process ended."""
    start = time.perf_counter()
    command = [
        "taskset",
        "-c",
        ",".join(map(str, cores)),
        WELD,
        "inspect",
        *laps,
        "--wall",
        "8",
        "--out",
        out,
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        told = [time.perf_counter() - start for _ in process.stdout]
    assert (process.returncode, len(told)) == (0, len(laps))
    return told, time.perf_counter() - start


def scaling(work, scratch, count=16):
    laps, cores = rendered(work, count), sorted(os.sched_getaffinity(0))
    inspect(laps[:1], scratch / "warm", cores)
    print(f"| Cores | {count} joints, whole process s | Joints an hour, once started | Speed-up | Rerun s |")
    print("|---|---|---|---|---|")
    rates = []
    for used in (1, 2):
        told, whole = inspect(laps, scratch / str(used), cores[:used])
        rates.append(3600 * (count - 2) / (told[-1] - told[1]))
        again = inspect(laps, scratch / str(used), cores[:used])[1]
        print(f"| {used} | {whole:.1f} | {rates[-1]:.0f} | {rates[-1] / rates[0]:.2f} | {again:.2f} |", flush=True)


def large_register(model, out, count, with_pictures=False):
    """Copies of one report along a winding line. One in ten is to repair, and two in ten are to review."""
    record, rng = read_record(model) | {"unseen": [], "coverage": 1.0}, np.random.default_rng(0)
    record["profile"] = record["profile"] if with_pictures else None
    heading = np.cumsum(rng.normal(0, 0.02, count))
    places = np.cumsum(np.c_[np.cos(heading), 1.6 * np.sin(heading)], axis=0) * 12 / 111_320 + [52, 5]
    for number, (latitude, longitude) in enumerate(places.tolist()):
        verdict = str(rng.choice(["reject", "review", "accept"], p=[0.1, 0.2, 0.7]))
        digest = sha256(str(number).encode()).hexdigest()
        findings = [each | {"status": verdict} for each in record["findings"][:2] if verdict != "accept"]
        copy = record | {"id": digest[:16], "weld": f"W-{number}", "verdict": verdict, "findings": findings}
        copy |= {
            "input": {"name": "copy", "sha256": digest},
            "position": {"latitude": latitude, "longitude": longitude},
        }
        (out / copy["id"]).mkdir(parents=True)
        (out / copy["id"] / "report.json").write_text(json.dumps(copy))
        for name in ("band.jpg", "relief.png") * with_pictures:
            shutil.copy(model / name, out / copy["id"])
    with Register(out) as register:
        diameter = round(record["pipe"]["diameter_mm"], 1)
        register.add_welds(Weld(f"W-{n}", 8, diameter, 12.0 * n, (f"Welder {n % 23}",)) for n in range(count))
        register.publish()


def pages(work, scratch, count=10_000):
    from playwright.sync_api import sync_playwright

    inspect(rendered(work, 1), scratch / "one", os.sched_getaffinity(0))
    large_register(next(scratch.glob("one/*/report.json")).parent, out := scratch / "large", count)
    with Register(out) as register:
        start = time.perf_counter()
        register.publish()
    print(
        f"| With {count:,} joints | Seconds |\n|---|---|\n| Writing the overview | {time.perf_counter() - start:.2f} |"
    )
    with review_server(out, 0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, url in (("overview", (out / "index.html").as_uri()), ("queue", f"http://127.0.0.1:{server.port}/")):
            seconds = []
            for _ in range(3):
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                start = time.perf_counter()
                page.goto(url)
                page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
                seconds.append(time.perf_counter() - start)
                page.screenshot(path=work / f"{name}.png")
                page.close()
            print(f"| Opening the {name}, slowest of 3 | {max(seconds):.2f} |", flush=True)
        server.shutdown()


def hand_over(work, scratch, counts=(100, 1000)):
    """Each joint has one lap of the demo's 219 mm pipe."""
    if not (lap := work / "219").exists():
        options = ["--seed", "7", "--steel", "stick", "--diameter", "219.1", "--flaws", "crack,undercut"]
        subprocess.run([WELD, "simulate", "lap", "--out", lap, *options], check=True, stdout=subprocess.DEVNULL)
    inspect([lap], scratch / "one", os.sched_getaffinity(0))
    print("| Joints | File | Seconds | Peak memory, MB | Size, MB |\n|---|---|---|---|---|")
    for count in counts:
        large_register(next(scratch.glob("one/*/report.json")).parent, out := scratch / str(count), count, True)
        for path in (work / "handover.zip", work / "handover.pdf"):
            seconds, peak_mb = whole_process(WELD, "export", out, path)
            print(
                f"| {count} | {path.suffix} | {seconds:.0f} | {peak_mb:.0f} | {path.stat().st_size / 1e6:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("scaling", "pages", "hand-over"))
    parser.add_argument("work", type=Path, help="where the rendered laps and the screenshots are kept")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        {"scaling": scaling, "pages": pages, "hand-over": hand_over}[arguments.what](arguments.work, Path(folder))
