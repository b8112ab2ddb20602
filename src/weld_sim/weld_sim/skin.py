"""How a joint looks: the steel, the bead's colours, harmless marks, and flaws that show as marks."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from weld_sim.bead import CELL_MM, HALF_BAND_MM, Bead, Truth
from weld_sim.noise import band_noise, ring_noise, smoothstep, tile_noise
from weld_sim.scenario import Flaw, Joint

TILE = 1024
REPORTED_AS = {"transverse_crack": "crack", "toe_crack": "crack", "arc_strike": "other", "burn_through": "other"}
_REACH = 260  # Half the rows that one mark may touch.


class Skin:
    """`steel` is a BGR tile for the parent metal. Over the band, `paint` covers it by the share `cover`."""

    def __init__(self, joint: Joint) -> None:
        self._rng = rng = np.random.default_rng([joint.seed, 1])
        self.bead = bead = Bead(joint, rng)
        self.height = bead.height
        self.truth: list[Truth] = list(bead.truth)
        #: For each mark, its kind and its box as y0, s0, y1, s1 in millimetres.
        self.boxes: list[tuple[str, np.ndarray]] = []
        #: For each cell, 1 + the index in `boxes` of the mark that covers it, or 0.
        self.owner = np.zeros(self.height.shape, np.uint16)
        self.steel = self._steel()
        self.paint = np.zeros((*self.height.shape, 3), np.float32)
        self.cover = np.zeros_like(self.height)
        self.gloss = joint.gloss * (0.4 + 0.6 * bead.on_cap)
        if joint.cap_width_mm:
            self._paint_bead()
        if joint.seam_deg is not None:
            self._long_seam(joint.seam_deg)
        for _ in range(joint.marks):
            self._harmless_mark()
        for _ in range(joint.spatter):
            across = float(rng.choice([-1, 1])) * (1 + rng.uniform(1, 14) * 2 / max(joint.cap_width_mm, 4))
            size = rng.uniform(0.8, 2.8)
            self._blob(Flaw("spatter", rng.uniform(0, 360), size, size, across))
        for flaw in joint.flaws:
            if flaw.kind in ("crack", "transverse_crack", "toe_crack", "lack_of_fusion"):
                self._crack(flaw)
            elif flaw.kind in ("porosity", "inclusion", "arc_strike", "burn_through"):
                self._blob(flaw)

    def _steel(self) -> np.ndarray:
        rng = self._rng
        grey = rng.uniform(0.12, 0.4) * (1 + rng.uniform(-0.02, 0.25) * np.array([-1, 0, 1]))
        rust = smoothstep(
            (tile_noise(rng, TILE, rng.uniform(1.2, 1.7), 4) - rng.uniform(-0.3, 3)) / rng.uniform(0.3, 2)
        )
        scale = smoothstep((tile_noise(rng, TILE, 1.6, 5) - rng.uniform(0.8, 3.5)) * 5)
        colour = grey + rust[..., None] * (np.array([0.06, 0.13, 0.27]) * rng.uniform(0.6, 1.4) - grey)
        grain = tile_noise(rng, TILE, rng.uniform(0.7, 1.15), rng.uniform(1.5, 4), np.exp(rng.normal(0, 0.3)))
        return (colour * (np.exp(grain * rng.uniform(0.12, 0.32)) * (1 - 0.4 * scale))[..., None]).astype(np.float32)

    def _lay(self, rows: slice | np.ndarray, share: np.ndarray, colour: np.ndarray) -> None:
        self.paint[rows] += share[..., None] * (np.float32(1) * colour - self.paint[rows])
        self.cover[rows] += share * (1 - self.cover[rows])

    def _paint_bead(self) -> None:
        rng, bead, shape, everywhere = self._rng, self.bead, self.height.shape, slice(None)
        outside = (np.abs(bead.across) - 1) * bead.width / 2
        tint = np.array([[0.3, 0.14, 0.12], [0.08, 0.18, 0.28], [0.05, 0.05, 0.06], [0.4, 0.4, 0.4]], np.float32)
        for _ in range(rng.integers(0, 3)):
            band = np.exp(-(((outside - rng.uniform(0, 7)) / rng.uniform(1, 3.5)) ** 2))
            self._lay(everywhere, band * rng.uniform(0.2, 0.65), tint[rng.integers(4)])
        grain = sum(band_noise(rng, shape, size) * rng.uniform(0.04, 0.13) for size in (rng.uniform(2.5, 5), 9, 30))
        ripples = bead.ripple * rng.uniform(0, 0.15) - bead.ripple.clip(0) ** 6 * rng.uniform(-0.3, 0.4)
        metal = (rng.uniform(0.15, 0.55) * (1 + rng.normal(0, 0.045, 3))).astype(np.float32)
        self._lay(everywhere, bead.on_cap, np.exp(grain + ripples)[..., None] * metal)
        # Toes and grooves catch less light, and toes hold a trace of flux: neither is a crack.
        toe = np.exp(-((outside / rng.uniform(0.25, 0.7)) ** 2)) * max(rng.uniform(-0.3, 0.4), 0)
        toe = toe * (1 + 0.35 * ring_noise(rng, bead.rows, 100)[:, None])
        shade = toe + bead.grooves * rng.uniform(0, 0.45)
        self._lay(everywhere, shade.clip(0, 0.65), np.full(3, 0.02, np.float32))

    @contextmanager
    def _window(self, angle_deg: float, kind: str | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows round an angle and a blank mask over them. What is drawn on the mask is noted as a `kind`."""
        middle = self.bead.row_of(angle_deg)
        rows = np.arange(middle - _REACH, middle + _REACH) % self.bead.rows
        mask = np.zeros((2 * _REACH, self.height.shape[1]), np.float32)
        yield rows, mask
        down, across = np.nonzero(mask > 0.4)
        if kind and down.size:
            box = np.array([across.min() - 0.5, down.min() - 0.5, across.max() + 0.5, down.max() + 0.5])
            origin = np.array([-HALF_BAND_MM, middle * self.bead.circumference / self.bead.rows - _REACH * CELL_MM])
            self.boxes.append((kind, box * CELL_MM + np.tile(origin, 2)))
            self.owner[rows[down], across] = len(self.boxes)

    def _note(self, flaw: Flaw) -> None:
        y0, s0, y1, s1 = self.boxes[-1][1].tolist()
        self.truth.append(
            {
                "kind": REPORTED_AS.get(flaw.kind, flaw.kind),
                "angle_deg": (s0 + s1) / 2 / self.bead.circumference * 360 % 360,
                "axial_mm": (y0 + y1) / 2,
                "length_mm": flaw.length_mm,
                "width_mm": flaw.size_mm,
            }
        )

    def _crack(self, flaw: Flaw) -> None:
        rng, bead = self._rng, self.bead
        along = np.linspace(-0.5, 0.5, round(flaw.length_mm / CELL_MM * 2))
        rough = 0.15 if flaw.kind == "lack_of_fusion" else 1.0
        wander = sum(
            ring_noise(rng, along.size * 2, period)[: along.size] * size for period, size in ((200, 4), (30, 1))
        )
        wander = wander * rng.uniform(0.2, 1.3) * rough * min(flaw.length_mm / 15, 1)
        turn = {"crack": rng.normal(0, 0.15), "transverse_crack": np.pi / 2 + rng.normal(0, 0.4)}.get(flaw.kind, 0.0)
        line = along * flaw.length_mm / CELL_MM
        down = _REACH + line * np.cos(turn) - wander * np.sin(turn)
        with self._window(flaw.angle_deg, flaw.kind) as (rows, mask):
            at = rows[down.astype(int)]
            y = bead.centre[at, 0] + flaw.across * bead.width[at, 0] / 2
            across = (y + HALF_BAND_MM) / CELL_MM + line * np.sin(turn) + wander * np.cos(turn)
            # Drawn as discs on a grid four times finer, so that the width is exact.
            fine = np.zeros((mask.shape[0] * 4, mask.shape[1] * 4), np.uint8)
            radii = (flaw.size_mm / CELL_MM * 2 - 0.5) * (1 - (2 * along) ** 8 * rng.uniform(0, 0.6))
            for x, row, radius in zip(across * 4 + 1.5, down * 4 + 1.5, radii, strict=True):
                cv2.circle(fine, (round(x * 8), round(row * 8)), round(radius * 8), 255, -1, shift=3)
            mask += cv2.resize(fine, mask.shape[::-1], interpolation=cv2.INTER_AREA) / 255
            self._sink(rows, mask, mask * rng.uniform(0, 0.4), rng.uniform(0.72, 0.98))
        self._note(flaw)

    def _blob(self, flaw: Flaw) -> None:
        rng = self._rng
        with self._window(flaw.angle_deg, flaw.kind) as (rows, mask):
            s = (np.arange(-_REACH, _REACH)[:, None] * CELL_MM) / (flaw.length_mm / 2)
            y = (self.bead.y - self.bead.axial_of(flaw)) / (flaw.size_mm * rng.uniform(0.85, 1) / 2)
            ragged = {"porosity": 0.03, "spatter": 0.03}.get(flaw.kind, 0.13) * rng.random()
            radius = np.hypot(s, y) * (1 + ragged * band_noise(rng, mask.shape, flaw.size_mm * 3))
            mask += ((1 - radius) * flaw.size_mm / 2 / CELL_MM / rng.uniform(1, 2.5) + 0.5).clip(0, 1)
            dome = np.sqrt((1 - radius**2).clip(0)) * flaw.size_mm / 2
            if flaw.kind in ("porosity", "burn_through"):
                self._sink(rows, mask, dome * rng.uniform(0.1, 0.8), rng.uniform(0.68, 0.98))
            elif flaw.kind == "inclusion":
                self.height[rows] -= dome * rng.uniform(0, 0.25)
                self._lay(rows, mask * 0.9, np.array([0.03, 0.05, 0.08]) * rng.uniform(0.5, 1.5))
            else:
                pitted = band_noise(rng, mask.shape, 6) * (flaw.kind == "arc_strike")
                self.height[rows] += dome * rng.uniform(0.5, 0.9) if flaw.kind == "spatter" else mask * pitted * 0.15
                if flaw.kind == "arc_strike":
                    self._lay(rows, np.exp(-(((radius - 1.1) * 4) ** 2)) * 0.7, np.array([0.08, 0.04, 0.04]))
                self._lay(rows, mask, np.exp(pitted * 0.45)[..., None] * np.full(3, rng.uniform(0.2, 0.6)))
                self.gloss[rows] += mask * 0.3
        if mask.max() > 0.4:
            self._note(flaw)

    def _sink(self, rows: np.ndarray, mask: np.ndarray, depth: np.ndarray, darkness: float) -> None:
        self.height[rows] -= depth
        self._lay(rows, mask * darkness, np.full(3, 0.004))
        self.gloss[rows] *= 1 - mask

    def _long_seam(self, angle_deg: float) -> None:
        rng = self._rng
        with self._window(angle_deg, None) as (rows, _):
            crown = (1 - (np.arange(-_REACH, _REACH)[:, None] * CELL_MM / rng.uniform(4, 7)) ** 2).clip(0)
            beyond = smoothstep((self.bead.across[rows] - 0.6) * 2)
            seam = self.bead.step[rows] / 2 + crown * rng.uniform(0.6, 1.3)
            self.height[rows] += (seam - self.height[rows]).clip(0) * beyond * (crown > 0)
            self._lay(rows, smoothstep(crown * 5) * beyond * 0.4, np.full(3, rng.uniform(0.2, 0.45)))

    def _harmless_mark(self) -> None:
        """A scratch, a stain or a marker's writing."""
        rng = self._rng
        with self._window(rng.uniform(0, 360), None) as (rows, mask):
            canvas = np.zeros(mask.shape, np.uint8)
            start = rng.integers((40, 130), (mask.shape[1] - 40, 2 * _REACH - 130))
            choice = rng.random()
            if choice < 0.45:
                end = start + rng.integers(-120, 120, 2)
                cv2.line(canvas, start.tolist(), end.tolist(), 255, int(rng.integers(1, 4)), cv2.LINE_AA)
                share, colour = canvas / 255 * rng.uniform(0.25, 0.6), np.full(3, rng.uniform(0.4, 0.8))
            elif choice < 0.7:
                cv2.circle(canvas, start.tolist(), int(rng.integers(12, 50)), 255, -1)
                share = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(7, 18)) / 255 * rng.uniform(0.25, 0.5)
                colour = np.array([0.03, 0.07, 0.14]) * rng.uniform(0.5, 2)
            else:
                text = "".join(rng.choice(list("W0123456789-KX"), 3))
                cv2.putText(canvas, text, (int(start[0]) - 100, int(start[1])), 0, 4, 255, int(rng.integers(9, 16)))
                beside = smoothstep((np.abs(self.bead.across[rows]) - 1) * self.bead.width[rows] / 2 - 3)
                share = cv2.GaussianBlur(canvas, (0, 0), 1.5) / 255 * beside * 0.8
                colour = np.array([[0.8, 0.8, 0.8], [0.1, 0.65, 0.75], [0.04, 0.04, 0.5], [0.04] * 3])[rng.integers(4)]
            self._lay(rows, share, colour)
