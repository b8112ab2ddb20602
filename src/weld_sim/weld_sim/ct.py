"""CT of a cased cylinder with a bore: each slice is projected, counted in photons, and reconstructed."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.compiled import compiled

#: Flaws are drawn this much finer than the slice.
_FINE = 4
#: The filling's attenuation across the whole picture, and its grey level above the air's.
_ATTENUATION, _FILLING_GREY, _AIR_GREY = 2.2, 16000, 6000


@dataclass(frozen=True)
class CtFlaw:
    """A line of points (x, y) with a thickness, which is longest in slice `middle` and ends `reach` slices from it."""

    kind: str
    line: np.ndarray
    thickness: float
    #: In units of the filling's.
    density: float
    middle: float
    reach: float
    open_to_bore: bool = False


@dataclass(frozen=True)
class Cut:
    """The truth of one flaw in one slice, in pixels."""

    flaw: int
    kind: str
    open_to_bore: bool
    box: list[float]
    length: float
    area: float


class CtScan:
    def __init__(self, seed: int, slices: int, side: int = 512, flaws: int = 5) -> None:
        self._seed, self.side, rng = seed, side, np.random.default_rng([seed, 3])
        self.centre, self.radius = side / 2 + rng.uniform(-0.03, 0.03, 2) * side, rng.uniform(0.38, 0.44) * side
        self._inner, self._casing = self.radius * rng.uniform(0.92, 0.96), rng.uniform(1.3, 2.2)
        self.bore_radius = self.radius * rng.uniform(0.15, 0.3)
        self.bore_centre = self.centre + rng.uniform(-0.17, 0.17, 2) * self.radius * (rng.random() < 0.7)
        self._photons, self._hardening = float(np.exp(rng.uniform(*np.log([3e4, 3e5])))), rng.uniform(0, 0.04)
        self._gains = rng.normal(0, 3e-4, side)
        turns = rng.uniform(0, 2 * np.pi) + 2 * np.pi * rng.permutation(flaws) / max(flaws, 1)
        self.flaws = [self._flaw(rng, index % 5, turn, slices) for index, turn in enumerate(turns)]

    def _flaw(self, rng: np.random.Generator, which: int, turn: float, slices: int) -> CtFlaw:
        way, size = np.array([np.cos(turn), np.sin(turn)]), self.side / 512
        span = (rng.uniform(0.3, 0.7) * (slices - 1), max(rng.uniform(0.2, 0.5) * slices, 1))
        mouth = self.bore_centre + way * self.bore_radius
        halfway = (mouth + self.centre + way * self._inner) / 2
        if which == 2:
            turns = turn + np.linspace(0, rng.uniform(0.2, 0.6), 40)
            gap = rng.uniform(2, 4)
            return CtFlaw(
                "debonding", self.centre + (self._inner - gap / 2) * np.c_[np.cos(turns), np.sin(turns)], gap, 0, *span
            )
        if which in (1, 4):
            line = halfway + np.outer(np.linspace(0, 1, 40), rng.normal(0, 5, 2)) * size
            kind, density = ("inclusion", rng.uniform(1.5, 3)) if which == 1 else ("porosity", 0)
            return CtFlaw(kind, line, rng.uniform(8, 18) * size, density, *span)
        headings = turn + rng.normal(0, 0.15 if which == 0 else 1) + np.cumsum(rng.normal(0, 0.06, 40))
        line = np.cumsum(np.c_[np.cos(headings), np.sin(headings)], 0) * rng.uniform(25, 60) * size / 40
        line += mouth - 3 * way if which == 0 else halfway - line.mean(0)
        return CtFlaw("crack", line, rng.uniform(1.5, 4), 0, *span, open_to_bore=which == 0)

    def slice(self, index: int) -> tuple[np.ndarray, list[Cut]]:
        """A 16-bit slice, and its flaws."""
        turns = np.linspace(0, np.pi, self.side, endpoint=False)
        ways, middle = np.c_[np.cos(turns), np.sin(turns)], self.side / 2
        cells = np.arange(self.side) + 0.5 - middle
        paths = np.zeros((len(turns), self.side))
        for centre, radius, density in (
            (self.centre, self.radius, self._casing),
            (self.centre, self._inner, 1 - self._casing),
            (self.bore_centre, self.bore_radius, -1),
        ):
            for part in (-1 / 3, 0, 1 / 3):  # A detector's cell has a width.
                offsets = cells + part - (ways @ (centre - middle))[:, None]
                paths += density * 2 / 3 * np.sqrt((radius**2 - offsets**2).clip(0))
        cuts = []
        for number, flaw in enumerate(self.flaws):
            if len(points := self._points(flaw, index)) > 3 * _FINE**2:
                _project(points - middle, ways, (flaw.density - 1) / _FINE**2, paths)
                length = max(cv2.minAreaRect(points.astype(np.float32))[1]) + 1 / _FINE
                box = np.r_[points.min(0) - 0.5 / _FINE, points.max(0) + 0.5 / _FINE].tolist()
                cuts.append(Cut(number, flaw.kind, flaw.open_to_bore, box, length, len(points) / _FINE**2))
        # Soft rays are lost first, so a long path seems less dense.
        paths *= _ATTENUATION / self.side
        expected = self._photons * np.exp(self._gains - paths + self._hardening * paths**2)
        counts = np.random.default_rng([self._seed, index]).poisson(expected).clip(1)
        image = _reconstruct(-np.log(counts / self._photons) * self.side / _ATTENUATION, ways)
        return (_AIR_GREY + _FILLING_GREY * image).clip(0, 65535).astype(np.uint16), cuts

    def _points(self, flaw: CtFlaw, index: int) -> np.ndarray:
        """The fine cells, as rows of x, y, that a flaw takes from the filling of this slice."""
        share = np.sqrt(max(1 - ((index - flaw.middle) / flaw.reach) ** 2, 0))
        if share < 0.4:
            return np.empty((0, 2))
        thickness = flaw.thickness * (share if flaw.kind in ("inclusion", "porosity") else 1)
        line = flaw.line[: int(share * len(flaw.line))]
        corner = np.floor(line.min(0) - thickness)
        mask = np.zeros(np.ceil((line.max(0) + thickness - corner) * _FINE).astype(int)[::-1], np.uint8)
        cv2.polylines(mask, [np.round((line - corner) * _FINE).astype(np.int32)], False, 1, round(thickness * _FINE))
        points = (np.argwhere(mask)[:, ::-1] + 0.5) / _FINE + corner
        from_centre, from_bore = (np.hypot(*(points - each).T) for each in (self.centre, self.bore_centre))
        return points[(from_centre < self._inner) & (from_bore > self.bore_radius)]


def _reconstruct(paths: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """Filtered back-projection, with Shepp and Logan's kernel."""
    side = paths.shape[1]
    steps = np.fft.fftfreq(2 * side, 1 / (2 * side))
    kernel = np.fft.rfft(2 / (np.pi**2 * (1 - 4 * steps**2)))
    filtered = np.fft.irfft(np.fft.rfft(paths, 2 * side) * kernel)[:, :side]
    image = np.zeros((side, side), np.float32)
    _smear(np.ascontiguousarray(filtered, np.float32), ways.astype(np.float32), image)
    return image * (np.pi / len(ways))


@compiled
def _project(points: np.ndarray, ways: np.ndarray, weight: float, paths: np.ndarray) -> None:
    for view in range(len(ways)):
        for point in range(len(points)):
            cell = int(points[point, 0] * ways[view, 0] + points[point, 1] * ways[view, 1] + paths.shape[1] / 2)
            paths[view, cell] += weight


@compiled(fastmath=True)
def _smear(filtered: np.ndarray, ways: np.ndarray, image: np.ndarray) -> None:
    """Only the circle that every view covers is reconstructed."""
    middle = (len(image) - 1) / 2
    for row in range(len(image)):
        half = np.sqrt(max((middle - 1) ** 2 - (row - middle) ** 2, 0.0))
        for view in range(len(ways)):
            start = middle + (row - middle) * ways[view, 1] - middle * ways[view, 0]
            for column in range(int(middle - half) + 1, int(middle + half)):
                place = start + column * ways[view, 0]
                cell = int(place)
                image[row, column] += filtered[view, cell] + (place - cell) * (
                    filtered[view, cell + 1] - filtered[view, cell]
                )
