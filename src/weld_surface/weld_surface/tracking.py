"""Laying views along the lap's strip, and closing the strip on itself.

Views that are joined by their pictures make up a piece. Where the pictures do not join, a new piece begins, placed by
the IMU alone. It is drawn on a stretch of the strip of its own, so that it can still be moved into its exact place when
a later view shows steel of both pieces.
"""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from weld_core.errors import InputError
from weld_core.samples import Angle
from weld_surface.registration import grain_of, register
from weld_surface.view import View

#: How far the lap's length may be from what the views' curvature foretells.
_CLOSING_SLACK = 0.07
#: A place that has this many anchors within a sixth of a view's length needs no more, which bounds memory.
_ENOUGH_ANCHORS = 2
_MOST_CONFLICTS = 5
_FEWEST_STEPS = 6
#: How far apart the pieces are drawn on the strip, in millimetres: many laps of the largest pipe.
PIECE_STRIDE = 65536.0
#: After a pause as long as this, the trolley may have been put down anywhere.
_PAUSE_NS = 3_000_000_000


@dataclass
class Anchor:
    """What is kept of a view: its grain and its middle on the strip."""

    grain: np.ndarray
    s: float
    y: float
    length: float
    radius: float
    angle: Angle | None
    piece: int = 0

    def put_on(self, other: "Anchor", s: float, y: float) -> None:
        """Lie with the origin `s` and `y` from the other's."""
        self.s, self.y, self.piece = other.s + s + (self.length - other.length) / 2, other.y + y, other.piece


def _imu_denies(first: Anchor, second: Anchor, lap: float) -> bool:
    """Whether gravity says that two views do not lie as they are placed."""
    if not (first.angle and second.angle and first.angle.from_top):
        return False
    miss = first.angle.angle - second.angle.angle - (first.s - second.s) / lap * 2 * np.pi
    return bool(np.cos(miss) < np.cos(np.radians(7)))


@dataclass(frozen=True)
class Closure:
    """One turn moves a view by `length` along the strip and by `drift` across it."""

    length: float
    drift: float
    #: The share of their length that the two views which closed the lap have in common.
    overlap: float


@dataclass
class Piece:
    #: The earliest piece that it is tied to, or its own number; and how far it has been moved since it was drawn.
    tied_to: int
    s: float = 0.0
    y: float = 0.0


@dataclass(frozen=True)
class Break:
    """Where on the strip one piece was left, and the next begun."""

    s: float
    before: int
    after: int


@dataclass(frozen=True)
class Glimpse:
    """What a progress display needs of a view."""

    stamp_ns: int
    piece: int
    #: The share of its band that would show a crack.
    usable: float


@dataclass
class Track:
    anchors: list[Anchor] = field(default_factory=list)
    #: Where each view starts and stops on the strip, by its index.
    spans: list[tuple[float, float]] = field(default_factory=list)
    closure: Closure | None = None
    glimpses: list[Glimpse] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=lambda: [Piece(0)])
    _breaks: list[Break] = field(default_factory=list)
    _stamp_ns: int = 0
    _last: Anchor | None = None
    _orphan: tuple[Anchor, View] | None = None
    _conflicts: int = 0

    @property
    def lost(self) -> bool:
        """Whether the last view joined no other."""
        return self._orphan is not None

    @property
    def breaks(self) -> list[float]:
        """Places on the strip where the pictures still do not join, and the IMU alone bridges them."""
        return [each.s for each in self._breaks if self.pieces[each.before].tied_to != self.pieces[each.after].tied_to]

    def curvature_lap(self) -> float:
        """The circumference that the views' curvature gives. Curvature is averaged, which is exact for an oval."""
        curvatures = 1 / np.array([each.radius for each in self.anchors])
        low, high = np.percentile(curvatures, [5, 95])
        return float(2 * np.pi / curvatures.clip(low, high).mean())

    def gravity_lap(self) -> float | None:
        """The circumference that travel and the IMU's turn give, if gravity shows that turn and they keep in step."""
        steps = np.array(
            [
                abs((second.angle.angle - first.angle.angle) / (second.s - first.s))
                for first, second in pairwise(self.anchors)
                if first.angle and second.angle and second.angle.from_top and first.piece == second.piece
                if abs(second.s - first.s) > second.length / 6
            ]
        )
        if len(steps) < _FEWEST_STEPS:
            return None
        low, middle, high = np.percentile(steps, [25, 50, 75])
        return float(2 * np.pi / middle) if high - low < 0.1 * middle else None

    def add(self, view: View) -> list[View]:
        """The views that this one lets be placed, with their origins. One that joins nothing waits for the next."""
        anchor = Anchor(grain_of(view), 0.0, 0.0, view.length, view.radius, view.angle)
        paused, self._stamp_ns = abs(view.stamp_ns - self._stamp_ns) > _PAUSE_NS, view.stamp_ns
        if self._last is None:
            return self._keep(anchor, view)
        orphan, self._orphan = self._orphan, None
        if self._join(anchor, [self._last]) or self._join(anchor, self._likely(anchor, self._last, paused)):
            return self._keep(anchor, view)
        if orphan and register(orphan[0].grain, anchor.grain):
            placed = self._break_to(*orphan)
            self._join(anchor, [orphan[0]])
            return placed + self._keep(anchor, view)
        self._orphan = anchor, view
        return []

    def _break_to(self, anchor: Anchor, view: View) -> list[View]:
        assert self._last
        anchor.s, anchor.y = self._predicted(anchor, self._last), self._last.y
        anchor.piece = len(self.pieces)
        self.pieces.append(Piece(anchor.piece))
        middle = (anchor.s + self._last.s) / 2
        self._breaks.append(Break(middle + self._last.piece * PIECE_STRIDE, self._last.piece, anchor.piece))
        return self._keep(anchor, view)

    def _predicted(self, anchor: Anchor, last: Anchor) -> float:
        if anchor.angle and last.angle:
            turn = np.angle(np.exp(1j * (anchor.angle.angle - last.angle.angle)))
            return last.s + float(turn) * self.curvature_lap() / (2 * np.pi)
        return last.s + float(np.copysign(anchor.length, last.s))

    def _likely(self, anchor: Anchor, last: Anchor, paused: bool) -> list[Anchor]:
        """The anchors that a view may lie on. After a pause, only gravity can narrow them down."""
        others = self._nearest(self._predicted(anchor, last), [each for each in self.anchors if each is not last])
        anywhere = paused and not (anchor.angle and anchor.angle.from_top)
        return [each for _, each in (others if anywhere else others[:4])]

    def lap(self) -> float:
        """One turn's length on the strip, as well as it is known by now."""
        return self.closure.length if self.closure else self.curvature_lap()

    def _nearest(self, s: float, anchors: list[Anchor]) -> list[tuple[float, Anchor]]:
        """With their distances from `s`, the shorter way round the pipe."""
        lap = self.lap()
        distances = [abs(math.remainder(each.s - s, lap)) for each in anchors]
        return sorted(zip(distances, anchors, strict=True), key=lambda pair: pair[0])

    @staticmethod
    def _join(anchor: Anchor, others: list[Anchor]) -> bool:
        for other in others:
            if overlap := register(other.grain, anchor.grain):
                anchor.put_on(other, overlap.s, overlap.y)
                return True
        return False

    def _keep(self, anchor: Anchor, view: View) -> list[View]:
        if self.anchors:
            self._compare(anchor)
        self._last = anchor
        own = (each for each in self.anchors if each.piece == anchor.piece)
        if sum(abs(each.s - anchor.s) < anchor.length / 6 for each in own) < _ENOUGH_ANCHORS:
            self.anchors.append(anchor)
        # Every view goes on to the voters: a later one may show what lay under dirt or glare in the earlier ones.
        start = anchor.s - anchor.length / 2 + anchor.piece * PIECE_STRIDE
        self.spans.append((start, start + anchor.length))
        self.glimpses.append(Glimpse(view.stamp_ns, anchor.piece, float(view.usable.mean())))
        return [replace(view, origin=(start, anchor.y), index=len(self.spans) - 1)]

    def _compare(self, anchor: Anchor) -> None:
        """Check a view against the earlier ones of its place. A piece must agree with the others, not only itself."""
        with_others = self._tie_pieces(anchor)
        with_itself = None if with_others is False else self._revisit(anchor)
        if with_others or with_itself:
            self._conflicts = 0
        elif False in (with_others, with_itself):
            self._conflicts += 1
        if self._conflicts >= _MOST_CONFLICTS:
            raise InputError("one place on the pipe shows two different surfaces, so this is more than one joint")

    def _tie_pieces(self, anchor: Anchor) -> bool | None:
        """Whether a view shows the steel of another piece, which ties the two; None if it lies on no other."""
        if len(self.pieces) == 1:
            return None
        foreign = self._nearest(anchor.s, [each for each in self.anchors if each.piece != anchor.piece])
        reach = anchor.length + _CLOSING_SLACK * self.lap()
        twin = replace(anchor)
        if not self._join(twin, [each for distance, each in foreign[:3] if distance < reach]):
            return False if foreign and foreign[0][0] < anchor.length / 4 else None
        moved, fixed = (anchor, twin) if anchor.piece > twin.piece else (twin, anchor)
        self._move_piece(moved.piece, fixed.piece, fixed.s - moved.s, fixed.y - moved.y)
        anchor.s, anchor.y, anchor.piece = fixed.s, fixed.y, fixed.piece
        return True

    def _move_piece(self, number: int, onto: int, s: float, y: float) -> None:
        for anchor in self.anchors:
            if anchor.piece == number:
                anchor.s, anchor.y, anchor.piece = anchor.s + s, anchor.y + y, onto
        for piece in self.pieces:
            if piece.tied_to == number:
                piece.s, piece.y, piece.tied_to = piece.s + s, piece.y + y, onto

    def _revisit(self, anchor: Anchor) -> bool | None:
        """Whether a view shows the steel that its own piece has at its place; None if that place is new.

        The trolley may have come back, or gone right round, which closes the lap.
        """
        lap = self.lap()
        slack = 0 if self.closure else _CLOSING_SLACK * lap
        met = tied = False
        pool = [each for each in self.anchors if each.piece == anchor.piece]
        if not pool:
            return None
        for turns in (0, 1, -1):
            near = sorted(pool, key=lambda each: abs(anchor.s - turns * lap - each.s))
            gaps = np.abs([anchor.s - turns * lap - each.s for each in near])
            if turns == 0 and (near[0] is self._last or gaps[0] > anchor.length / 4):
                continue
            met |= bool(gaps[0] < anchor.length / 4)
            twin = replace(anchor)
            if not self._join(
                twin, [each for each, gap in zip(near[:3], gaps, strict=False) if gap < anchor.length + slack]
            ):
                continue
            length = (anchor.s - twin.s) * turns
            closest = min(near, key=lambda each: abs(each.s - twin.s))
            # A pattern that repeats could close the lap early, so an unlikely length needs the IMU's assent.
            doubted = abs(length - lap) > 0.02 * lap and _imu_denies(twin, closest, lap)
            if turns and (abs(length - lap) > _CLOSING_SLACK * lap or doubted):
                continue
            tied = True
            apart = abs(closest.s - twin.s) / anchor.length
            if turns and (self.closure is None or self.closure.overlap < min(1 - apart, 0.75)):
                self.closure = Closure(length, (anchor.y - twin.y) * turns, 1 - apart)
            if apart < 0.25:
                anchor.s, anchor.y, anchor.piece = twin.s, twin.y, twin.piece
                break
        return tied if tied or met else None
