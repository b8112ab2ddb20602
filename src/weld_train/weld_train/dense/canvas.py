"""A piece of a ground, turned and scaled at random, on which marks can be stamped."""

import cv2
import numpy as np

from weld_core.kinds import DENSE_LABELS
from weld_sim.steel import marks
from weld_sim.steel.photo import GAMMA
from weld_surface.view import CELL_MM
from weld_train.dense.grounds import Ground, Known

ROWS, COLUMNS = 128, 96
#: This share of a seam's crops have their middle on the parent metal, up to so far beyond a toe.
_BESIDE_THE_WELD, _BAND_MM = 0.2, 14.0
_LINEAR = (np.arange(256, dtype=np.float32) / 255) ** GAMMA


class Canvas:
    """`linear` is BGR reflectance. `flawed` and `unknown` hold a mask for each of DENSE_LABELS."""

    def __init__(self, ground: Ground, rng: np.random.Generator) -> None:
        self.rng = rng
        fine = ground.px_per_cell > 1.5 and rng.random() < 0.12
        self.cell_mm = CELL_MM / 2 if fine else CELL_MM
        #: Whether it has heights, as a view has and a photo has not.
        self.measured = rng.random() < (0.85 if ground.seam else 0.5)
        self.flawed, self.unknown = np.zeros((2, len(DENSE_LABELS), ROWS, COLUMNS), bool)
        self.rise_mm = np.zeros((ROWS, COLUMNS), np.float32)
        self.drawn_cracks = np.zeros((ROWS, COLUMNS), bool)
        self._cut(ground, ground.px_per_cell * self.cell_mm / CELL_MM)

    def _cut(self, ground: Ground, px_per_cell: float) -> None:
        rng, seam = self.rng, ground.seam
        zoom = px_per_cell * np.exp(rng.normal(0, 0.15 if ground.known is None else 0.3) + rng.normal(0, 0.1, 2))
        if seam and rng.random() < 0.25:  # A faster arc draws its ripples out.
            zoom *= [rng.uniform(1, 1.4), 1 / rng.uniform(1, 2.2)]
        turn = rng.uniform(0, 2 * np.pi)
        if seam:
            sideways = seam.direction[::-1] * [1, -1]
            middle = seam.start + seam.direction * seam.length * rng.uniform(0.05, 0.95)
            off_px = rng.normal(0, 0.3) * seam.width + rng.normal(0, 12) * px_per_cell
            if rng.random() < _BESIDE_THE_WELD:
                off_px = rng.choice([-1, 1]) * (seam.width / 2 + rng.uniform(0, _BAND_MM / CELL_MM) * px_per_cell)
            if rng.random() < 0.85:
                turn = np.arctan2(*sideways[::-1]) + rng.normal(0, 0.04) + np.pi * rng.integers(2)
            centre = middle + sideways * off_px
        else:
            assert ground.places is not None
            middle = centre = ground.places[rng.integers(len(ground.places))] + rng.normal(0, 22, 2) * px_per_cell
        axes = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * zoom * [1, rng.choice([-1, 1])]
        corner = centre - axes @ [COLUMNS / 2, ROWS / 2]
        #: A point of the weld's centre line, and the vectors to its toe and along it, in cells.
        self.weld = np.linalg.solve(axes, middle - corner)
        self.to_toe = np.linalg.solve(axes, sideways * seam.width / 2) if seam else np.array([COLUMNS / 2, 0.0])
        self.along = self.to_toe[::-1] * [1, -1] / np.hypot(*self.to_toe)
        self.has_seam = seam is not None

        def warped(image: np.ndarray, how: int) -> np.ndarray:
            size, flags = (2 * COLUMNS, 2 * ROWS), how | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(image, np.c_[axes / 2, corner], size, flags=flags, borderMode=cv2.BORDER_REFLECT)

        picture = cv2.resize(warped(ground.image, cv2.INTER_LINEAR), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
        # Where a weld was restarted, its ripples meet.
        mirror = rng.integers(8, ROWS - 8) if seam and rng.random() < 0.12 else ROWS
        rows = np.abs(mirror - np.abs(mirror - np.arange(ROWS)))
        picture = picture[rows]
        if rng.random() < 0.55:  # Harsh light and a camera's sharpening both deepen the steel's own lines.
            gain = rng.uniform(0.3, 1.5 if ground.known is None else 2.2)
            picture = cv2.addWeighted(picture, 1 + gain, cv2.blur(picture, (rng.integers(3, 9),) * 2), -gain, 0)
        linear = cv2.LUT(picture, _LINEAR) + np.float32(rng.uniform(0.001, 0.012))
        self.linear = linear * np.float32(np.clip(0.25 / linear[::4, ::4].mean(), 0.6, 4))
        if ground.known is not None:
            known = warped(ground.known, cv2.INTER_NEAREST)
            known = (known[::2, ::2] | known[1::2, 1::2])[rows]
            self.flawed[0], self.flawed[1] = known & Known.CRACK > 0, known & Known.PORE > 0
            self.unknown[0] = known & Known.MAYBE_CRACK > 0
            self.unknown[1] = self.unknown[DENSE_LABELS.index("inclusion")] = known & Known.MAYBE_PORE > 0

    def place(self, nearest: float, furthest: float) -> np.ndarray:
        """A column and row, this many half-widths of the cap from its centre line, in the crop if a few tries allow."""
        for _ in range(8):
            across = self.rng.uniform(nearest, furthest) * self.rng.choice([-1, 1])
            place = self.weld + self.to_toe * across + self.along * self.rng.uniform(-0.5, 0.5) * ROWS
            if 0 <= place[0] < COLUMNS and 0 <= place[1] < ROWS:
                break
        return place

    def stamp(self, mark: marks.Mark, place: np.ndarray, label: str = "", solid: bool = True) -> None:
        """A mark that is not `solid` has no height, as in a photo."""
        rng = self.rng
        first = np.round(place[::-1]).astype(int) - np.array(mark.body.shape) // 2
        low, high = first.clip(0), np.minimum(first + mark.body.shape, (ROWS, COLUMNS))
        if (high - low).min() < 1:
            return
        at, own = (np.s_[a[0] : b[0], a[1] : b[1]] for a, b in ((low, high), (low - first, high - first)))
        kept, paint = mark.kept, mark.paint
        if rng.random() < 0.25:
            softness = rng.uniform(0.4, 0.9)
            kept, paint = (cv2.GaussianBlur(each, (5, 5), softness) for each in (kept, paint))
        self.linear[at] = self.linear[at] * kept[own][..., None] + paint[own]
        if solid:
            self.rise_mm[at] += mark.rise_mm[own] * rng.uniform(0.2, 1)
            if rng.random() < 0.6:
                down, across = np.gradient(mark.rise_mm, np.float32(self.cell_mm))
                x, y = rng.normal(0, 0.25, 2).tolist()
                lit = (1 + x * across + y * down) / (1 + across**2 + down**2) ** 0.3
                self.linear[at] *= lit[own].clip(0.3, 1.6)[..., None]
        body = mark.body[own] > min(0.35, 0.45 * mark.body.max())
        # What covers a flaw hides it.
        self.unknown[:, *at] |= self.flawed[:, *at] & body
        self.flawed[:, *at] &= ~body
        if label == "crack":
            self.drawn_cracks[at] |= body
        if label:
            sure = label != "spatter" or self.measured
            (self.flawed if sure else self.unknown)[DENSE_LABELS.index(label), *at] |= body

    def some(self, chance: float, most: int = 1) -> range:
        """With this chance, from one to `most` turns of a loop."""
        return range(self.rng.integers(1, most + 1) if self.rng.random() < chance else 0)

    def size(self, least: float, most: float) -> float:
        """Drawn evenly on a logarithmic scale."""
        return float(np.exp(self.rng.uniform(np.log(least), np.log(most))))
