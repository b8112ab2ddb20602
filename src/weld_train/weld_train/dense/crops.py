"""One training crop: a piece of a ground, with flaws and their look-alikes drawn on, as a camera would give it."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.filters import blur
from weld_sim.noise import band_noise
from weld_surface.view import CELL_MM
from weld_train.dense.canvas import COLUMNS, ROWS, Canvas
from weld_train.dense.drawing import add_flaws, add_look_alikes
from weld_train.dense.grounds import Ground, Grounds

#: How many crops in sixteen come from each group of grounds, and how many flaws are drawn on them.
_BATCH = {"rendered": (5, 1.0), "seams": (6, 1.0), "cracked": (1, 0.2), "porous": (1, 0.2), "scenes": (3, 0.7)}
#: A drawn crack that darkens the finished picture by less than this share, or this many times its noise, may be missed.
_FAINTEST, _FAINTEST_IN_NOISE = 0.07, 2.5
#: Stereo averages heights over this many rows and columns.
_STEREO_WINDOW = (21, 5)


@dataclass(frozen=True)
class Crop:
    #: BGR, and the height in millimetres over what is usual at that place across the weld.
    colour: np.ndarray
    relief: np.ndarray
    #: For each of DENSE_LABELS: the cells that show it, and those of which that is not known.
    flawed: np.ndarray
    unknown: np.ndarray
    #: The columns of the toes, if the weld runs down the crop at a view's scale.
    weld: tuple[int, int] | None


def batch_at(grounds: Grounds, number: int, seed: int, size: int = 16) -> list[Crop]:
    """About `size` crops. A group with no photos gives way to the rendered one."""
    rng, crops = np.random.default_rng([seed, number]), []
    for name, (share, flaws) in _BATCH.items():
        count = max(round(share * size / sum(each for each, _ in _BATCH.values())), 1)
        group = getattr(grounds, name) or grounds.rendered
        for pair in rng.integers(len(group), size=(count, 2)):
            # Of two sound grounds, the busier has more to teach.
            rivals = pair if name in ("rendered", "seams") and rng.random() < 0.8 else pair[:1]
            crops.append(crop_of(max((group[index] for index in rivals), key=lambda each: each.busyness), rng, flaws))
    return crops


def crop_of(ground: Ground, rng: np.random.Generator, flaws: float = 1.0) -> Crop:
    """`flaws` scales how many are drawn."""
    canvas = Canvas(ground, rng)
    add_look_alikes(canvas)
    sound = canvas.linear.copy()
    add_flaws(canvas, flaws)
    return _photographed(canvas, sound)


def _photographed(canvas: Canvas, sound: np.ndarray) -> Crop:
    """`sound` is the canvas before its flaws were drawn."""
    rng = canvas.rng
    sigma_x, sigma_y = canvas.size(0.45, 1.0) * np.exp(rng.normal(0, 0.15, 2))
    gamma, noise = rng.uniform(1.4, 2.5), canvas.size(0.4, 3.5)
    saturation = 0 if rng.random() < 0.08 else rng.uniform(0.6, 1.3)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * np.exp(rng.normal(0, 0.1, (3, 1)) * (saturation > 0))
    exposure = canvas.size(0.25, 1.3) / np.percentile(sound[::6, ::6, 1], 95)
    light = np.exp(band_noise(rng, (ROWS, COLUMNS), rng.uniform(25, 90)) * rng.uniform(0, 0.35))[..., None]

    def developed(linear: np.ndarray) -> np.ndarray:
        blurred = cv2.GaussianBlur(linear, (5, 5), sigma_x, sigmaY=sigma_y)
        return cv2.pow(blurred.clip(1e-5, 1), 1 / gamma) * np.float32(255)

    picture = developed(cv2.transform(canvas.linear * light, mixing * exposure))
    if canvas.drawn_cracks.any():
        before, after = (
            developed(each[..., 1] * light[..., 0] * np.float32(exposure)) for each in (sound, canvas.linear)
        )
        darkening = cv2.dilate(before - after, np.ones((3, 3), np.uint8))
        faint = canvas.drawn_cracks & (darkening < np.maximum(_FAINTEST * before, _FAINTEST_IN_NOISE * noise))
        canvas.flawed[0] &= ~faint
        canvas.unknown[0] |= faint
    grain = band_noise(rng, (ROWS, COLUMNS), rng.uniform(1, 1.6))[..., None] * np.float32(noise)
    colour = (picture + grain).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 97))]
        colour = cv2.imdecode(cv2.imencode(".jpg", colour, quality)[1], cv2.IMREAD_COLOR)
    middle, half_width = round(canvas.weld[0]), round(abs(canvas.to_toe[0]))
    as_in_a_view = canvas.has_seam and abs(canvas.along[1]) > 0.99 and canvas.cell_mm == CELL_MM
    weld = (middle - half_width, middle + half_width) if as_in_a_view else None
    return Crop(colour, _relief(canvas), canvas.flawed, canvas.unknown, weld)


def _relief(canvas: Canvas) -> np.ndarray:
    """As stereo measures it: smeared along the weld, in streaks of noise."""
    rng = canvas.rng
    if not canvas.measured:
        return np.zeros_like(canvas.rise_mm)
    patchy = np.exp(band_noise(rng, (ROWS, COLUMNS), 20) * rng.uniform(0, 0.7))
    noise = band_noise(rng, (ROWS, COLUMNS), rng.uniform(2, 4)) * patchy * canvas.size(0.03, 0.35)
    swell = cv2.resize(band_noise(rng, (ROWS // 4, COLUMNS), canvas.size(6, 30)), (COLUMNS, ROWS))
    relief = blur(canvas.rise_mm + noise, _STEREO_WINDOW) + swell * np.float32(canvas.size(0.01, 0.25))
    for _ in canvas.some(0.45, 2):  # A shape flaw, or a patch that stereo got wrong, is the gauge's business.
        half_sides = canvas.size(3, 45), canvas.size(10, 90)
        column, row = canvas.place(0, 2)
        outline = np.hypot(
            (np.arange(COLUMNS) - column) / half_sides[0], (np.arange(ROWS)[:, None] - row) / half_sides[1]
        )
        level = rng.uniform(-1.5, 1) + blur(band_noise(rng, (ROWS, COLUMNS), 4), _STEREO_WINDOW) * canvas.size(0.1, 2)
        relief += ((1 - outline) * rng.uniform(1, 4)).clip(0, 1).astype(np.float32) * level
    return relief
