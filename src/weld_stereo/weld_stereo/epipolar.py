"""Matches between two unrectified images, and the relative pose that they bear out."""

from collections.abc import Callable

import cv2
import numpy as np

from weld_core.samples import Camera
from weld_stereo.matching import detail

_COARSE_WIDTH = 160
_PATCH = 7
FEWEST_TRACKS = 30


def track(cameras: tuple[Camera, Camera], left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rays [N, 3] of points that both grey images show, found with no guess of where they lie."""
    scale = left.shape[1] / _COARSE_WIDTH
    small = [
        detail(cv2.resize(each, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA), 7)
        for each in (left, right)
    ]
    height, width = small[0].shape
    seeds = []
    for y in np.linspace(0.12 * height, 0.88 * height, 5).astype(int):
        for x in np.linspace(0.12 * width, 0.88 * width, 7).astype(int):
            patch = small[0][y - _PATCH : y + _PATCH + 1, x - _PATCH : x + _PATCH + 1]
            _, score, _, (u, v) = cv2.minMaxLoc(cv2.matchTemplate(small[1], patch, cv2.TM_CCOEFF_NORMED))
            if score > 0.5 and patch.std() > 1:
                seeds += [(x + dx, y + dy, u + _PATCH + dx, v + _PATCH + dy) for dx in (-5, 0, 5) for dy in (-5, 0, 5)]
    if not seeds:
        return np.empty((0, 3)), np.empty((0, 3))
    points = ((np.array(seeds) + 0.5) * scale - 0.5).astype(np.float32)
    window = round(5 * scale) | 1
    fine = [detail(each, window) for each in (left, right)]
    starts = points[:, :2].copy()
    ends, found, error = cv2.calcOpticalFlowPyrLK(
        *fine, starts, points[:, 2:].copy(), winSize=(window, window), maxLevel=1, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    keep = found.ravel() > 0
    if keep.sum() < FEWEST_TRACKS:
        return np.empty((0, 3)), np.empty((0, 3))
    keep &= error.ravel() < 1.6 * np.median(error[keep])
    return cameras[0].rays(starts[keep]), cameras[1].rays(ends[keep])


def misses(rays: tuple[np.ndarray, np.ndarray], between: np.ndarray) -> np.ndarray:
    """Each right ray's signed angle from the plane that its left ray and the baseline span."""
    normals = np.cross(between[:3, 3], rays[0] @ between[:3, :3].T)
    return (normals * rays[1]).sum(1) / np.hypot(normals[:, 0], normals[:, 1])


def depths(rays: tuple[np.ndarray, np.ndarray], between: np.ndarray) -> np.ndarray:
    """Each point's depth in the left camera; negative if its rays part."""
    spread = np.cross(rays[0] @ between[:3, :3].T, rays[1])
    return -(np.cross(between[:3, 3], rays[1]) * spread).sum(1) / ((spread * spread).sum(1) + 1e-12)


def fit_pose(
    rays: tuple[np.ndarray, np.ndarray], model: Callable[[np.ndarray], np.ndarray], spread: np.ndarray, focal: float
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
