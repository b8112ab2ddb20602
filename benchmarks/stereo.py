"""Our matcher beside OpenCV's, on one thread. OpenCV is given the right range by hand; ours finds it."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from stereo_pairs import SEEDS, independent_pair, rendered_pair

from weld_stereo.matching import match

BLOCKS = 11, 15, 21, 27
BEST = "StereoBM, each pair's best block"
#: Folder, left, right, truth and the truth's grey levels per pixel of disparity.
MIDDLEBURY = [
    ("v2/cones", "imL.png", "imR.png", "groundtruth.png", 4),
    ("v2/venus", "imL.png", "imR.png", "groundtruth.png", 8),
    ("v2/tsukuba", "imL.png", "imR.png", "groundtruth.png", 16),
    ("2005_2006/Cloth3", "view1.png", "view5.png", "disp1.png", 2),
    ("2014Q/ArtL", "im0.png", "im1.png", "disp0GT.pfm", 255),
    ("2014Q/Motorcycle", "im0.png", "im1.png", "disp0GT.pfm", 255),
]


def opencv(matcher):
    def run(left, right):
        return matcher.compute(left, right)

    def to_float(fixed):
        return np.where(fixed < matcher.getMinDisparity() * 16, np.nan, fixed / 16)

    return run, to_float


def sgbm(low, count, block, mode):
    return opencv(cv2.StereoSGBM_create(low, count, block, 8 * block**2, 32 * block**2, mode=mode))


def block_matcher(low, count, block):
    matcher = cv2.StereoBM_create(count, block)
    matcher.setMinDisparity(low)
    return opencv(matcher)


def race(matchers, left, right, rounds):
    """Each matcher's disparity and median milliseconds of CPU, taking turns so that all meet the same machine."""
    results = {name: to_float(run(left, right)) for name, (run, to_float) in matchers.items()}
    times = {name: [] for name in matchers}
    for _ in range(rounds):
        for name, (run, _) in matchers.items():
            run(left, right)
            start = time.process_time()
            run(left, right)
            times[name].append(time.process_time() - start)
    return {name: (results[name], 1000 * np.median(times[name])) for name in matchers}


def score(pair, rounds):
    """Each matcher's milliseconds, RMS errors in mm over the weld band and the pipe, and share of the band matched.

    A matcher's errors count only where it gives a depth, which flatters those that give few.
    """
    disparities = pair.product / pair.depth_mm[pair.pipe]
    low = int(disparities.min()) - 1
    count = -(-(int(disparities.max()) + 2 - low) // 16) * 16
    matchers = {"weld": (match, lambda disparity: disparity)}
    matchers |= {f"StereoBM, block {block}": block_matcher(low, count, block) for block in BLOCKS}
    matchers["SGBM 3-way, block 11"] = sgbm(low, count, 11, cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    scores = {}
    for name, (disparity, ms) in race(matchers, pair.left, pair.right, rounds).items():
        error = pair.product / disparity - pair.depth_mm
        band_rms, pipe_rms = (np.sqrt(np.nanmean(error[part] ** 2)) for part in (pair.band, pair.pipe))
        scores[name] = ms, band_rms, pipe_rms, np.isfinite(error[pair.band]).mean()
    blocks = [each for name, each in scores.items() if name.startswith("StereoBM")]
    return scores | {BEST: min(blocks, key=lambda each: each[1])}


def trolley(title, pairs, rounds):
    scores = [score(pair, rounds) for pair in pairs]
    print(f"\n{title}; medians over the pairs\n")
    print(
        "| Matcher | ms | RMS mm, weld band | Worst pair | RMS mm, whole pipe | Band covered | Pairs that weld wins |"
    )
    print("|---|---|---|---|---|---|---|")
    table = {name: np.array([each[name] for each in scores]).T for name in scores[0]}
    for name, (ms, band, pipe, covered) in table.items():
        wins = "" if name == "weld" else f"{np.sum(table['weld'][1] < band)} of {len(band)}"
        errors = f"{np.median(band):.3f} | {band.max():.3f} | {np.median(pipe):.3f}"
        print(f"| {name} | {np.median(ms):.2f} | {errors} | {covered.mean():.2%} | {wins} |")
    faster = table[BEST][0] / table["weld"][0]
    print(f"\nweld is {np.median(faster):.2f} times as fast as the best block, and at least {faster.min():.2f} times")


def middlebury(folder):
    print("\nPixels wrong by over 2, or unknown\n")
    print("| Pair | weld | ms | Best SGBM | ms | Fastest SGBM | ms |\n|---|---|---|---|---|---|---|")
    for name, left_name, right_name, truth_name, scale in MIDDLEBURY:
        left, right = (cv2.imread(str(folder / name / each), cv2.IMREAD_GRAYSCALE) for each in (left_name, right_name))
        truth = cv2.imread(str(folder / name / truth_name), cv2.IMREAD_ANYDEPTH) / scale
        known = np.isfinite(truth) & (truth > 0)
        count = -(-int(truth[known].max() + 1) // 16) * 16
        modes = (cv2.STEREO_SGBM_MODE_SGBM, cv2.STEREO_SGBM_MODE_HH, cv2.STEREO_SGBM_MODE_SGBM_3WAY)
        matchers = {(block, mode): sgbm(0, count, block, mode) for block in (3, 5, 7) for mode in modes}
        results = race(matchers | {"weld": (match, lambda disparity: disparity)}, left, right, 3)
        wrong = {key: (1 - np.mean(np.abs(got[known] - truth[known]) <= 2), ms) for key, (got, ms) in results.items()}
        ours = wrong.pop("weld")
        shown = ours, min(wrong.values()), min(wrong.values(), key=lambda each: each[1])
        print(f"| {name.split('/')[1]} | " + " | ".join(f"{bad:.1%} | {ms:.1f}" for bad, ms in shown) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds recordings/ and middlebury/")
    parser.add_argument("work", type=Path, help="where the rendered pairs are kept")
    parser.add_argument("--pairs", choices=SEEDS, default="unseen", help="choose settings only on `tuning`")
    chosen = parser.parse_args()
    cv2.setNumThreads(1)
    rendered = (rendered_pair(seed, chosen.work) for seed in SEEDS[chosen.pairs])
    trolley(f"Rendered pairs, {chosen.pairs}", rendered, 3)
    trolley("The independent renderer's pair", [independent_pair(chosen.data / "recordings" / "trolley")], 20)
    middlebury(chosen.data / "middlebury")
