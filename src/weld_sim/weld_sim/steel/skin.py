"""How a joint looks: the steel, the bead's colours, harmless marks, and flaws that show as marks."""

import cv2
import numpy as np

from weld_core.kinds import DAMAGE_KINDS
from weld_sim.fittings import COVERS
from weld_sim.noise import band_noise, ring_noise, smoothstep, tile_noise
from weld_sim.scenario import CRACK_KINDS, Flaw, Joint
from weld_sim.steel import beside, cracks, marks
from weld_sim.steel.bead import CELL_MM, HALF_BAND_MM, Bead, Truth
from weld_sim.steel.layers import Layers
from weld_sim.steel.photo import wrapped
from weld_sim.steel.processes import PROCESSES
from weld_sim.steel.welded import WeldedLook

TILE = 1024
REPORTED_AS = dict.fromkeys(("transverse_crack", "toe_crack", "ripple_crack", "parent_crack"), "crack") | {
    "bright_pore": "porosity",
    "burn_through": "other",
    "slag": "inclusion",
}
_BLOBS = {
    "porosity": marks.pore,
    "burn_through": marks.pore,
    "bright_pore": marks.bright_pore,
    "inclusion": marks.slag,
    "slag": marks.slag_crust,
    "arc_strike": marks.arc_strike,
}
#: Half the rows that a long seam, a scratch or a piece of writing may touch.
_REACH = 260
#: A cell belongs to a mark that covers this share of it.
_OWNED = 0.4
#: From rim to rim, where a flaw does not say.
_HOLLOW_WIDTH_MM = {"gouge": 5.0, "dent": 18.0}


class Skin:
    """`steel` is a BGR tile for the parent metal, which `layers` cover over the band."""

    def __init__(self, joint: Joint, tile: int = TILE) -> None:
        self._rng = rng = np.random.default_rng([joint.seed, 1])
        self.bead = bead = Bead(joint, rng)
        self.truth: list[Truth] = list(bead.truth)
        #: For each mark, its kind and its box as y0, s0, y1, s1 in millimetres.
        self.boxes: list[tuple[str, np.ndarray]] = []
        #: For each cell, 1 + the index in `boxes` of the mark that covers it, or 0.
        self.owner = np.zeros(bead.height.shape, np.uint16)
        self.steel = self._steel(tile)
        self.layers = Layers(bead.height, joint.gloss * (0.4 + 0.6 * bead.on_cap))
        if joint.photo:
            self.layers.lay(np.ones_like(bead.height), wrapped(joint.photo, bead, rng))
        elif joint.cap_width_mm and joint.steel == "plain":
            self._paint_plainly()
        elif joint.cap_width_mm:
            WeldedLook(bead, self.layers, PROCESSES[joint.steel], rng).paint()
        if joint.seam_deg is not None:
            self._long_seam(joint.seam_deg)
        for _ in range(joint.marks):
            self._harmless_mark()
        for _ in range(joint.spatter):
            across = float(rng.choice([-1, 1])) * (1 + rng.uniform(1, 14) * 2 / max(joint.cap_width_mm, 4))
            size = rng.uniform(0.8, 2.8)
            self._place(marks.spatter(size, CELL_MM, rng), Flaw("spatter", rng.uniform(0, 360), size, size, across))
        for _ in range(joint.stamps):
            row, side = int(rng.integers(bead.rows)), rng.choice([-1, 1])
            across = side * (1 + rng.uniform(8, 15) * 2 / max(joint.cap_width_mm, 4))
            self.layers.stamp(beside.die_stamp(CELL_MM, rng), row, bead.column_of(row, across))
        for fitting in (each for each in joint.fittings if each.kind in COVERS):
            beside.cover(fitting, bead, self.layers, rng)
        for flaw in joint.flaws:
            if flaw.kind in CRACK_KINDS:
                self._place(self._crack(flaw), flaw)
            elif flaw.kind in _BLOBS:
                self._place(_BLOBS[flaw.kind](flaw.length_mm, flaw.size_mm * rng.uniform(0.85, 1), CELL_MM, rng), flaw)
            elif flaw.kind in DAMAGE_KINDS:
                self._place(self._hollow(flaw), flaw)

    def _hollow(self, flaw: Flaw) -> marks.Mark:
        sizes = flaw.length_mm, flaw.groove_mm or _HOLLOW_WIDTH_MM[flaw.kind], flaw.size_mm
        if flaw.kind == "dent":
            return beside.dent(*sizes, CELL_MM)
        return beside.gouge(*sizes, flaw.turn_deg, CELL_MM, self._rng)

    def _steel(self, tile: int) -> np.ndarray:
        rng = self._rng
        grey = rng.uniform(0.12, 0.4) * (1 + rng.uniform(-0.02, 0.25) * np.array([-1, 0, 1]))
        rust = smoothstep(
            (tile_noise(rng, tile, rng.uniform(1.2, 1.7), 4) - rng.uniform(-0.3, 3)) / rng.uniform(0.3, 2)
        )
        scale = smoothstep((tile_noise(rng, tile, 1.6, 5) - rng.uniform(0.8, 3.5)) * 5)
        colour = grey + rust[..., None] * (np.array([0.06, 0.13, 0.27]) * rng.uniform(0.6, 1.4) - grey)
        grain = tile_noise(rng, tile, rng.uniform(0.7, 1.15), rng.uniform(1.5, 4), np.exp(rng.normal(0, 0.3)))
        return (colour * (np.exp(grain * rng.uniform(0.12, 0.32)) * (1 - 0.4 * scale))[..., None]).astype(np.float32)

    def _paint_plainly(self) -> None:
        rng, bead, layers = self._rng, self.bead, self.layers
        outside = (np.abs(bead.across) - 1) * bead.width / 2
        tint = np.array([[0.3, 0.14, 0.12], [0.08, 0.18, 0.28], [0.05, 0.05, 0.06], [0.4, 0.4, 0.4]], np.float32)
        for _ in range(rng.integers(0, 3)):
            band = np.exp(-(((outside - rng.uniform(0, 7)) / rng.uniform(1, 3.5)) ** 2))
            layers.lay(band * rng.uniform(0.2, 0.65), tint[rng.integers(4)])
        sizes = rng.uniform(2.5, 5), 9, 30
        grain = sum(band_noise(rng, bead.height.shape, size) * rng.uniform(0.04, 0.13) for size in sizes)
        ripples = bead.ripple * rng.uniform(0, 0.15) - bead.ripple.clip(0) ** 6 * rng.uniform(-0.3, 0.4)
        metal = (rng.uniform(0.15, 0.55) * (1 + rng.normal(0, 0.045, 3))).astype(np.float32)
        layers.lay(bead.on_cap, np.exp(grain + ripples)[..., None] * metal)
        # Toes and grooves catch less light, and toes hold a trace of flux: neither is a crack.
        toe = np.exp(-((outside / rng.uniform(0.25, 0.7)) ** 2)) * max(rng.uniform(-0.3, 0.4), 0)
        toe = toe * (1 + 0.35 * ring_noise(rng, bead.rows, 100)[:, None])
        shade = toe + bead.grooves * rng.uniform(0, 0.45)
        layers.lay(shade.clip(0, 0.65), np.full(3, 0.02))

    def _place(self, mark: marks.Mark, flaw: Flaw) -> None:
        """Stamp a flaw's mark, and note where it truly lies."""
        bead = self.bead
        row = bead.row_of(flaw.angle_deg)
        column = bead.column_of(row, flaw.across)
        self.layers.stamp(mark, row, column)
        owned = mark.body > min(_OWNED, mark.body.max() / 2)
        down, across = np.nonzero(owned) - np.array(owned.shape)[:, None] // 2
        first = np.array([column * CELL_MM - HALF_BAND_MM, row * bead.circumference / bead.rows])
        box = np.array([across.min() - 0.5, down.min() - 0.5, across.max() + 0.5, down.max() + 0.5])
        y0, s0, y1, s1 = box = box * CELL_MM + np.tile(first, 2)
        self.boxes.append((flaw.kind, box))
        cells = self.layers.window(mark, row, column)
        self.owner[cells] = np.where(owned, len(self.boxes), self.owner[cells])
        self.truth.append(
            {
                "kind": REPORTED_AS.get(flaw.kind, flaw.kind),
                "angle_deg": float((s0 + s1) / 2 / bead.circumference * 360 % 360),
                "axial_mm": float((y0 + y1) / 2),
                "length_mm": flaw.length_mm,
                "depth_mm" if flaw.kind in DAMAGE_KINDS else "width_mm": flaw.size_mm,
            }
        )

    def _crack(self, flaw: Flaw) -> marks.Mark:
        rng, bead = self._rng, self.bead
        middle = bead.row_of(flaw.angle_deg)
        along = np.linspace(-0.5, 0.5, 40) * flaw.length_mm / CELL_MM
        if flaw.kind == "ripple_crack":
            columns, rows = along, along**2 / np.ptp(along) * rng.choice([-1, 1]) * rng.uniform(0.5, 1.2)
        else:
            turns = {"crack": rng.normal(0, 0.15), "transverse_crack": np.pi / 2 + rng.normal(0, 0.4)}
            turns["parent_crack"] = turns["crack"]
            turn = turns.get(flaw.kind, 0.0)
            columns, rows = along * np.sin(turn), along * np.cos(turn)
        # It keeps its place across the cap as the weld wanders.
        lanes = [bead.column_of((middle + round(row)) % bead.rows, flaw.across) for row in rows]
        columns = columns + np.array(lanes) - bead.column_of(middle, flaw.across)
        jagged = 0.15 if flaw.kind == "lack_of_fusion" else rng.uniform(0.4, 1.3)
        points = cracks.course(np.c_[columns, rows], CELL_MM, jagged, rng)
        half = np.ceil(np.abs(points).max(0) + 0.3 * np.ptp(along) + flaw.size_mm / CELL_MM).astype(int)
        darkness = flaw.darkness or rng.uniform(0.72, 0.98)
        shape = tuple(2 * half[::-1] + 1)
        return cracks.crack(points + half, flaw.size_mm, darkness, flaw.branches, shape, CELL_MM, rng)

    def _rows_about(self, angle_deg: float) -> np.ndarray:
        return (self.bead.row_of(angle_deg) + np.arange(-_REACH, _REACH)) % self.bead.rows

    def _long_seam(self, angle_deg: float) -> None:
        rng, rows, height = self._rng, self._rows_about(angle_deg), self.layers.height
        crown = (1 - (np.arange(-_REACH, _REACH)[:, None] * CELL_MM / rng.uniform(4, 7)) ** 2).clip(0)
        beyond = smoothstep((self.bead.across[rows] - 0.6) * 2)
        seam = self.bead.step[rows] / 2 + crown * rng.uniform(0.6, 1.3)
        height[rows] += (seam - height[rows]).clip(0) * beyond * (crown > 0)
        self.layers.lay(smoothstep(crown * 5) * beyond * 0.4, np.full(3, rng.uniform(0.2, 0.45)), rows)

    def _harmless_mark(self) -> None:
        """A scratch, a stain or a marker's writing."""
        rng = self._rng
        rows = self._rows_about(rng.uniform(0, 360))
        canvas = np.zeros((len(rows), len(self.bead.y)), np.uint8)
        start = rng.integers((40, 130), (canvas.shape[1] - 40, 2 * _REACH - 130))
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
        self.layers.lay(share.astype(np.float32), colour, rows)
