"""The fillet gauge on rendered scans, with all the faults of real ones, against their exact truth."""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from weld_core.errors import InputError
from weld_core.settings import Job, Voting
from weld_fusion.clouds import inspect_cloud
from weld_fusion.fillet_joints import FilletResult
from weld_sim.scans.parts import SHAPES, random_part
from weld_sim.scans.scanner import Scanner, save_scan, scan_part

TARGET_MM = 0.2
#: Undercuts from this depth are beyond ISO 5817's level C on 8 mm plate.
LIMIT_MM = 0.5


def compare(fillet, origin, truths, errors, counts):
    """Adds the errors of one gauged weld, against the true weld whose root is nearest."""
    sections = fillet.sections
    distances = [np.linalg.norm((fillet.roots + origin)[:, None] - each["root"], axis=2) for each in truths]
    nearest = np.argmin([each.min(1).mean() for each in distances])
    truth, at = truths[nearest], distances[nearest].argmin(1)
    # The gauge calls the larger plate the first, and the simulator does not.
    legs = min((sections.legs[::way] - truth["legs"][:, at] for way in (1, -1)), key=lambda each: np.nanmean(abs(each)))
    for name, error, uncertainty in (
        *(("Leg", each, sections.leg_uncertainty) for each in legs),
        ("Throat", sections.throat - truth["throat"][at], sections.throat_uncertainty),
        ("Convexity", sections.convexity - truth["convexity"][at], sections.throat_uncertainty),
    ):
        errors[f"{name}, a weld's median"].append((np.nanmedian(error), uncertainty))
        errors[f"{name}, at each station"] += [(each, uncertainty) for each in error[sections.gauged]]
    counts["mm gauged"] += round(sections.gauged.sum() * sections.station_mm)
    counts["welds read from the wrong side"] += int(distances[nearest].min(1).mean() > 3)
    return truth


def score(seed, folder, errors, counts):
    rng = np.random.default_rng(seed)
    scan = scan_part(rng, random_part(rng, SHAPES[seed % len(SHAPES)]), Scanner.random(rng))
    path = save_scan(folder / "scan.ply", scan.points / rng.choice([1, 1000]))
    counts.update({"welds": len(scan.truth), "mm of weld": sum(len(each["root"]) for each in scan.truth)})
    counts["undercuts beyond the limit"] += int(scan.truth[0]["undercut"].max() > LIMIT_MM)
    start = time.process_time()
    try:
        cloud = inspect_cloud(path, Job(wall_mm=8), Voting())
    except InputError as error:
        return print(f"Seed {seed}: {error}")
    counts.update({"ms of CPU": round(1000 * (time.process_time() - start)), "points": len(scan.points)})
    if not isinstance(result := cloud.welds, FilletResult):
        return print(f"Seed {seed}: read as a butt weld")
    counts["welds found"] += len(result.fillets)
    for fillet, start in zip(result.fillets, result.starts, strict=True):
        depth = compare(fillet, cloud.origin, scan.truth, errors, counts)["undercut"].max()
        own = [each for each in result.findings if start <= each.box[1] < start + fillet.length]
        cuts = [each for each in own if each.kind == "undercut"]
        counts["false pits and bare stretches"] += sum(each.kind == "other" for each in own)
        if depth == 0:
            counts.update(f"false undercuts, {each.status}" for each in cuts)
        elif cuts:
            deepest = max(cuts, key=lambda each: (each.confirmed, each.sizes["depth_mm"]))
            errors["Undercut"].append((deepest.sizes["depth_mm"] - depth, deepest.uncertainties["depth_mm"]))
            counts[f"undercuts beyond the limit, {max(cuts, key=lambda each: each.severity).status}"] += int(
                depth > LIMIT_MM
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=5000, help="The first scan's; those under 1000 chose the settings")
    parser.add_argument("--count", type=int, default=100)
    arguments, errors, counts = parser.parse_args(), defaultdict(list), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.seed, arguments.seed + arguments.count):
            score(seed, Path(folder), errors, counts)
    print(f"| Size | Count | RMS error, mm | Worst, mm | Within {TARGET_MM} mm | Within its interval |\n{'|---' * 6}|")
    for name, pairs in errors.items():
        error, uncertainty = np.abs(pairs).T
        shares = f"{np.mean(error <= TARGET_MM):.1%} | {np.mean(error <= uncertainty):.1%}"
        print(f"| {name} | {len(error)} | {np.sqrt(np.mean(error**2)):.3f} | {error.max():.2f} | {shares} |")
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")
