"""Matches between two unrectified images, and the relative pose that they bear out."""

from collections.abc import Callable

import cv2
import numpy as np

from weld_stereo.detail import detail, halve

#: [N, 2] pixels or [N, 3] rays of the same points in the left and in the right image.
Matches = tuple[np.ndarray, np.ndarray]

#: Points are sought on images of the first width, and tracked on ones under twice the second.
_COARSE_WIDTH, _FINE_WIDTH = 160, 640
#: Tracking compares what is finer than this many pixels.
_DETAIL = 15
_PATCH = 7
#: How much better a patch must fit its place than any other: on a pipe's outline, it fits all along.
_CLEARLY = 0.08
FEWEST_TRACKS = 30


def search(left: np.ndarray, right: np.ndarray) -> Matches:
    """Roughly which pixels of two grey images show the same points, with no guess of where they lie."""
    scale = left.shape[1] / _COARSE_WIDTH
    small = [
        detail(cv2.resize(each, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA), 7)
        for each in (left, right)
    ]
    height, width = small[0].shape
    seeds = []
    for y in np.linspace(0.12 * height, 0.88 * height, 5).astype(int).clip(_PATCH):
        for x in np.linspace(0.12 * width, 0.88 * width, 7).astype(int):
            patch = small[0][y - _PATCH : y + _PATCH + 1, x - _PATCH : x + _PATCH + 1]
            scores = cv2.matchTemplate(small[1], patch, cv2.TM_CCOEFF_NORMED)
            _, score, _, (u, v) = cv2.minMaxLoc(scores)
            scores[max(v - 3, 0) : v + 4, max(u - 3, 0) : u + 4] = 0
            if score > max(0.5, scores.max() + _CLEARLY) and patch.std() > 1:
                seeds += [(x + dx, y + dy, u + _PATCH + dx, v + _PATCH + dy) for dx in (-5, 0, 5) for dy in (-5, 0, 5)]
    points = (np.reshape(seeds, (-1, 4)) + 0.5) * scale - 0.5
    return points[:, :2], points[:, 2:]


def track(left: np.ndarray, right: np.ndarray, guesses: Matches) -> Matches | None:
    """Those `guesses` that the grey images bear out, to a fraction of a pixel; None if they are too few."""
    starts, ends = (np.ascontiguousarray(each, np.float32) for each in guesses)
    if len(starts) < FEWEST_TRACKS:
        return None
    if left.shape[1] >= 2 * _FINE_WIDTH:
        halved = track(halve(left), halve(right), ((starts - 0.5) / 2, (ends - 0.5) / 2))
        return halved and (2 * halved[0] + 0.5, 2 * halved[1] + 0.5)
    window = round(5 * left.shape[1] / _COARSE_WIDTH) | 1
    fine = [detail(each, _DETAIL) for each in (left, right)]
    ends, found, error = cv2.calcOpticalFlowPyrLK(
        *fine, starts, ends, winSize=(window, window), maxLevel=1, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    keep = found.ravel() > 0
    if keep.any():
        keep &= error.ravel() < 1.6 * np.median(error[keep])
    return (starts[keep], ends[keep]) if keep.sum() >= FEWEST_TRACKS else None


def _crossing(vector: np.ndarray) -> np.ndarray:
    """The matrix that takes rows to `vector` × row; far quicker than np.cross."""
    x, y, z = vector.tolist()
    return np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])


def misses(rays: Matches, between: np.ndarray) -> np.ndarray:
    """Each right ray's signed angle from the plane that its left ray and the baseline span."""
    a, b, c = (between[:3, :3].T @ _crossing(between[:3, 3])).T @ rays[0].T
    return (a * rays[1][:, 0] + b * rays[1][:, 1] + c) / np.sqrt(a * a + b * b)


def depths(rays: Matches, between: np.ndarray) -> np.ndarray:
    """Each point's depth in the left camera; negative if its rays part."""
    left, right, shift = between[:3, :3] @ rays[0].T, rays[1].T, between[:3, 3]
    ll, lr, rr = (left * left).sum(0), (left * right).sum(0), (right * right).sum(0)
    return (shift @ right * lr - shift @ left * rr) / (ll * rr - lr * lr + 1e-12)


def fit_pose(
    rays: Matches, model: Callable[[np.ndarray], np.ndarray], spread: np.ndarray, focal: float
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest parameters of `model`, each held near 0 by its `spread`, and their covariance."""
    state = np.zeros(len(spread))
    for tolerance_px in (30, 10, 3, 1, 0.5, 0.3):
        miss = misses(rays, model(state)) * focal
        if tolerance_px in (30, 3):  # The slopes hardly change between rounds, and cost most.
            slopes = (
                np.array([misses(rays, model(state + step)) * focal - miss for step in 1e-6 * np.eye(len(state))])
                / 1e-6
            )
        weighted = slopes / (tolerance_px**2 + miss**2) ** 2 * tolerance_px**2
        covariance = np.linalg.inv(weighted @ slopes.T + np.diag(spread**-2.0))
        state -= covariance @ (weighted @ miss + state / spread**2)
    return state, covariance
