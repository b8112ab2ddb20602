"""Taking from a radiograph what is not radiograph: borders, and text that was burned into its pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

#: Nothing that X-rays made lies further than this many times the picture's range outside it.
_FENCE = 6.0
_FILL_SHRINK = 4


@dataclass(frozen=True)
class Cleaned:
    """`image` is about 0 to 1, and begins at `origin` (x, y) of the picture. `hidden` marks where text was."""

    image: np.ndarray
    origin: tuple[int, int]
    hidden: np.ndarray | None


def window_of(pixels: np.ndarray) -> tuple[float, float]:
    """The range of the signal, whatever lies at the very ends of the scale."""
    step = max(int(np.sqrt(pixels.size) / 250), 1)
    sample = pixels[::step, ::step].ravel()
    inner = sample[(sample > sample.min()) & (sample < sample.max())]
    low, high = np.quantile(inner if len(inner) > len(sample) / 50 else sample, [0.02, 0.98]).tolist()
    return low, high if high > low else low + 1


def clean(pixels: np.ndarray) -> Cleaned:
    rows, columns = pixels.shape
    low, high = window_of(pixels[rows // 8 : rows - rows // 8, columns // 8 : columns - columns // 8])
    left, right, top, bottom = (_border(side, low, high) for side in (pixels.T, pixels.T[::-1], pixels, pixels[::-1]))
    pixels = np.ascontiguousarray(pixels[top : rows - bottom, left : columns - right])
    low, high = window_of(pixels)
    image = np.subtract(pixels, low, dtype=np.float32)
    image *= 1 / (high - low)
    hidden = _text(image)
    if hidden is not None:
        image = np.where(hidden, _filled(image, hidden), image)
    return Cleaned(image, (left, top), hidden)


def _border(pixels: np.ndarray, low: float, high: float) -> int:
    """How many of the first rows are border: they end in a step that is sharper and straighter than any weld's toe."""
    reach = len(pixels) // 4
    if reach < 8:
        return 0
    strip = (pixels[: reach + 12, :: max(pixels.shape[1] // 48, 1)].astype(np.float32) - low) / (high - low)
    strip, rows = np.pad(strip, ((12, 0), (0, 0)), "edge"), np.arange(1, reach)
    outer, inner = strip[rows + 9], strip[rows + 14]
    step, wide = np.median(np.abs(outer - inner), 1), np.median(np.abs(strip[rows] - strip[rows + 23]), 1)
    # A faint step counts only beside rows that were painted in.
    painted = ((outer == outer[:, :1]).mean(1) > 0.8) & ((inner == outer).mean(1) < 0.1)
    beyond = (np.abs(np.median(outer, 1) - 0.5) > 0.45) & (np.quantile(np.abs(outer - inner), 0.2, 1) > 0.2)
    steps = rows[(step > 0.02) & (step > 0.7 * wide) & (painted | beyond)]
    return int(steps[-1]) + 3 if len(steps) else 0


def _text(image: np.ndarray) -> np.ndarray | None:
    """Pixels far outside the signal, and letters drawn in the lightest or darkest value."""
    least, most = cv2.minMaxLoc(image)[:2]
    marks = [(image < -_FENCE) | (image > 1 + _FENCE)] if least < -_FENCE or most > 1 + _FENCE else []
    for end in (least, most):
        if abs(end - 0.5) <= _FENCE + 0.5 and (letters := _letters(image, end)) is not None:
            marks.append(letters)
    return cv2.dilate(np.any(marks, 0).view(np.uint8), np.ones((7, 7))).view(bool) if marks else None


def _letters(image: np.ndarray, value: float) -> np.ndarray | None:
    """Letters have hard edges, are not convex, and stand in a line. A deep pore or crack has not all three."""
    drawn = (image == value).view(np.uint8)
    if cv2.countNonZero(drawn) < 20:
        return None
    outlines = cv2.findContours(drawn, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    glyphs = []
    for outline in outlines:
        x, y, across, down = cv2.boundingRect(outline)
        if min(across, down) < 4 or max(across, down) > 12 * min(across, down) or across * down > image.size / 20:
            continue
        if drawn[y : y + down, x : x + across].sum() < 0.85 * cv2.contourArea(cv2.convexHull(outline)):
            around = np.s_[max(y - 6, 0) : y + down + 6, max(x - 6, 0) : x + across + 6]
            distance = cv2.distanceTransform(1 - drawn[around], cv2.DIST_C, 3)
            rings = [np.abs(image[around][distance == ring] - value) for ring in (2, 5)]
            if len(rings[1]) and np.quantile(rings[0], 0.3) > max(0.08, 0.85 * np.quantile(rings[1], 0.3)):
                glyphs.append((x, y, across, down))
    spans = np.array(glyphs[:2000]).reshape(-1, 4)
    level = np.abs(spans[:, None] - spans) <= 2
    in_line = ((level[..., 1] & level[..., 3]) | (level[..., 0] & level[..., 2])).sum(1) > 1
    if not in_line.any():
        return None
    near = np.zeros_like(drawn)
    for x, y, across, down in glyphs:
        reach = min(across, down)
        cv2.rectangle(near, (x - 3 * reach, y - reach), (x + across + 3 * reach, y + down + reach), 1, -1)
    return (near & drawn).view(bool)


def _filled(image: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    size = -(-image.shape[1] // _FILL_SHRINK), -(-image.shape[0] // _FILL_SHRINK)
    seen = (~hidden).astype(np.float32)
    weight, total = (cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (seen, image * seen))
    small = cv2.inpaint(total / np.maximum(weight, 0.2), (weight < 0.2).view(np.uint8), 2, cv2.INPAINT_NS)
    return cv2.resize(cv2.blur(small, (3, 3)), image.shape[::-1])


def for_display(pixels: np.ndarray) -> np.ndarray:
    """8-bit BGR in the picture's own polarity, with the signal spread over the greys whatever text there is."""
    low, high = window_of(pixels)
    gain = 210 / (high - low)
    grey = cv2.addWeighted(pixels, gain, pixels, 0, 20 - low * gain, dtype=cv2.CV_8U)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
