"""A radiograph's detail in units of its own noise, which is what carries over between kinds of equipment."""

import cv2
import numpy as np

#: Brings what the blurs in `noise_of` leave of white noise back to about its size.
_GAIN = 8.23
_BLOCK, _LEVELS = 16, 12


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur whose cost does not grow with its width."""
    shrink = int(sigma / 2.5)
    if shrink < 2:
        return cv2.GaussianBlur(image, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)
    size = -(-image.shape[1] // shrink), -(-image.shape[0] // shrink)
    small = blurred(cv2.resize(image, size, interpolation=cv2.INTER_AREA), sigma / shrink)
    return cv2.resize(small, image.shape[::-1], interpolation=cv2.INTER_CUBIC)


def noise_of(image: np.ndarray) -> np.ndarray:
    """At each pixel, the white noise that would hide a small pore as well as the picture's grain does.

    Grain changes with brightness, so it is the typical grain of blocks that are as bright. Flaws and edges are too few
    to change that, and saturated blocks are left out.
    """
    fine = blurred(image, 1.0)
    # Taking the blur away twice leaves nothing of the weld's own curve.
    detail = fine - blurred(image, 2.0)
    detail = np.abs(detail - blurred(detail, 2.5)) * _GAIN
    size = max(image.shape[1] // _BLOCK, 1), max(image.shape[0] // _BLOCK, 1)
    grain, level = (cv2.resize(each, size, interpolation=cv2.INTER_AREA).ravel() for each in (detail, fine))
    least = max(float(np.ptp(level)), 1e-3) / 1500
    at_an_end = np.minimum(level - level.min(), level.max() - level) < 0.02 * np.ptp(level)
    live = grain > np.where(at_an_end, max(least, 0.3 * np.quantile(grain, 0.9)), least / 3)
    if live.sum() < _LEVELS:
        return np.full_like(image, max(least, float(np.median(grain))))
    groups = np.array_split(
        np.flatnonzero(live)[np.argsort(level[live], kind="stable")], min(_LEVELS, live.sum() // 12)
    )
    grains = np.array([np.quantile(grain[group], 0.35) for group in groups])
    typical = np.median(grains)
    grains = grains.clip(max(0.6 * typical, least), max(2.5 * typical, least))
    coarse = np.interp(fine[::4, ::4], [level[group].mean() for group in groups], grains).astype(np.float32)
    return cv2.resize(blurred(coarse, 2.0), image.shape[::-1])


def channels(image: np.ndarray) -> np.ndarray:
    """What the network sees, [3, H, W]: fine and coarse detail over the noise, and the weld's own shape."""
    noise, smooth = noise_of(image), blurred(image, 1.5)
    fine, coarse = (image - blurred(image, 4.0)) / noise, (smooth - blurred(image, 13.0)) / (2 * noise)
    shape = smooth - blurred(image, 60.0)
    shape /= np.quantile(np.abs(shape[::4, ::4]), 0.97) + noise.mean()
    return np.stack([*(each / np.sqrt(4 + 2 * np.abs(each)) for each in (fine, coarse)), 1.5 * shape]).clip(-7.9, 7.9)
