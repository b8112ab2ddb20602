"""Cracks, slag, voids and debonding in CT slices, joined from slice to slice into flaws with a volume."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from weld_core.findings import Finding
from weld_detectors.sizing import Region
from weld_radiography.ct_part import Circle, Part, find_part
from weld_radiography.sizes import sizes_of

#: A flaw departs from the sound part by this many times its spread, and by this share of the material's level.
_SURE_SPREADS, _SURE_LEVEL = 6.0, 0.08
_FEWEST_PIXELS, _PAD = 4, 5
_SLENDER = 3.0


@dataclass(frozen=True)
class Section:
    """A flaw as one slice cuts it. `pixels` are the flat indices of what it covers; `score` runs from 0.5 to 1."""

    kind: str
    region: Region
    pixels: np.ndarray
    score: float


@dataclass(frozen=True)
class Slice:
    """`faintest` is the least change, as a share of the material's level, that would be called; None with no part."""

    faintest: float | None
    bore: Circle | None
    sections: list[Section]


def read_slice(pixels: np.ndarray) -> Slice:
    if (part := find_part(pixels)) is None:
        return Slice(None, None, [])
    least = np.maximum(_SURE_SPREADS * part.noise, _SURE_LEVEL)
    plainness = part.sure / least
    sections = [section for sign in (-1, 1) for section in _sections(part, sign * plainness, sign)]
    return Slice(float(np.median(least[::16, ::16])), part.bore, sections)


def _sections(part: Part, plainness: np.ndarray, sign: int) -> list[Section]:
    if plainness.max() < 1:
        return []
    # Pieces of a crack that fades in places are one flaw.
    near = cv2.dilate((plainness > 0.55).view(np.uint8), np.ones((3, 3), np.uint8))
    _, patches, stats, _ = cv2.connectedComponentsWithStats(near)
    sections = []
    for number in np.flatnonzero(np.bincount(patches[plainness >= 1]) >= _FEWEST_PIXELS):
        x, y, across, down, _ = stats[number]
        corner = np.maximum([x - _PAD, y - _PAD], 0)
        window = np.s_[corner[1] : y + down + _PAD, corner[0] : x + across + _PAD]
        mine = patches[window] == number
        contrast = sign * part.excess[window] * cv2.dilate(mine.view(np.uint8), np.ones((9, 9), np.uint8))
        zoom = float(np.clip(200 // np.sqrt(mine.size), 1, 4))
        mask = _above_half(contrast, mine & (plainness[window] > 0.55), zoom)
        if mask.any():
            region, (rows, columns) = Region.of(mask, corner, zoom), np.nonzero(mine)
            points = np.c_[columns, rows] + corner
            kind = "inclusion" if sign > 0 else _void_kind(part, region, points)
            score = 1 - 0.5 / float(plainness[window][mine].max())
            sections.append(Section(kind, region, points @ [1, plainness.shape[1]], score))
    return sections


def _above_half(contrast: np.ndarray, seeds: np.ndarray, zoom: float) -> np.ndarray:
    """What grows from the seeds down to half the contrast nearby, so that a crack's faint end counts too."""
    top = cv2.dilate(contrast * seeds, np.ones((9, 9), np.uint8))
    typical = np.quantile(contrast[seeds], 0.8)
    over = cv2.resize(contrast - 0.5 * top.clip(0.5 * typical, 1.3 * typical), None, fx=zoom, fy=zoom)
    parts = cv2.connectedComponents((over > 0).view(np.uint8))[1]
    seeded = np.zeros(parts.max() + 1, bool)
    seeded[parts[int(zoom) // 2 :: int(zoom), int(zoom) // 2 :: int(zoom)][seeds]] = True
    seeded[0] = False
    return seeded[parts]


def _void_kind(part: Part, region: Region, points: np.ndarray) -> str:
    thickness = region.area / region.length
    if region.length < _SLENDER * thickness:
        return "porosity"
    if part.outline:
        radii = np.hypot(*(points - part.outline.centre).T)
        follows = np.ptp(radii) < thickness + 6 + 0.05 * region.length
        if follows and np.abs(part.interfaces - np.median(radii)).min() < thickness + 3:
            return "debonding"
    return "crack"


@dataclass
class Body:
    """A flaw through the slices, which are counted from 0. `largest` is its longest section, in slice `shown`."""

    first: int
    last: int
    shown: int
    largest: Section
    #: Its sections' areas in pixels, added up for each kind that they were taken for.
    areas: dict[str, float] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        """A crack's short first and last sections look like pores."""
        return max(self.areas, key=lambda kind: self.areas[kind] * (0.5 if kind == "porosity" else 1))

    def finding(self, step: float, slices: int) -> Finding:
        """`step` is from one slice to the next, in pixels. A flaw's length may lie along the stack."""
        sizes, doubts = sizes_of(self.largest.region, 1.0, 0.05)
        if slices > 1:
            height, volume = (self.last - self.first + 1) * step, sum(self.areas.values()) * step
            if height > sizes["length_px"]:
                sizes |= {"length_px": height, "width_px": sizes["length_px"]}
                doubts["length_px"] = step
            doubts |= {"height_px": step, "volume_px": volume * doubts["area_px"] / sizes["area_px"]}
            sizes |= {"height_px": height, "volume_px": volume}
        return Finding(self.kind, {"ct": self.largest.score}, False, self.largest.region.box, sizes, doubts)

    def absorb(self, other: "Body") -> None:
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.areas = {kind: self.areas.get(kind, 0) + other.areas.get(kind, 0) for kind in self.areas | other.areas}
        if other.largest.region.length > self.largest.region.length:
            self.shown, self.largest = other.shown, other.largest


class Stack:
    """Joins sections that overlap, over a gap of one slice too. Of earlier slices it keeps only flaws' sizes."""

    def __init__(self) -> None:
        self.count = 0
        self._open: list[tuple[Body, np.ndarray]] = []
        self._closed: list[Body] = []

    def add(self, cut: Slice) -> None:
        reached: dict[int, list[np.ndarray]] = {}
        for section in cut.sections:
            body = Body(self.count, self.count, self.count, section, {section.kind: section.region.area})
            before, now, others = [], [section.pixels], []
            for other, pixels in self._open:
                alike = (other.largest.kind == "inclusion") == (section.kind == "inclusion")
                if alike and np.isin(section.pixels, pixels).any():
                    body.absorb(other)
                    before.append(pixels)
                    now += reached.pop(id(other), [])
                else:
                    others.append((other, pixels))
            self._open = [*others, (body, np.concatenate([np.empty(0, int), *before]))]
            reached[id(body)] = now
        self._closed += [body for body, _ in self._open if body.last < self.count - 1]
        self._open = [
            (body, np.concatenate(reached.get(id(body), [pixels])))
            for body, pixels in self._open
            if body.last >= self.count - 1
        ]
        self.count += 1

    def finish(self) -> list[Body]:
        bodies = self._closed + [body for body, _ in self._open]
        return sorted(bodies, key=lambda body: (body.first, *body.largest.region.box))
