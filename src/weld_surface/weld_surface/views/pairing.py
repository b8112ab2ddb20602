"""Pairing left frames with right frames and angles, by their stamps."""

from collections import deque
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from weld_core.samples import Angle, Frame

#: The longest that a multiplexer may take to switch, with some slack.
LONGEST_LAG_NS = 1_100_000_000
#: How long a stream is waited for: one that has not begun, and one that has fallen behind, as after an outage.
_FIRST_PATIENCE_NS, _PATIENCE_NS = 1_500_000_000, 8_000_000_000
_ANGLE_GAP_NS = 250_000_000


@dataclass(frozen=True)
class Keyframe:
    """`turn` is how far the trolley turned from the left frame to the right one. Both are None without an IMU."""

    left: Frame
    right: Frame
    angle: Angle | None
    turn: float | None


class Pairing:
    """For stamps of one clock. The pairs depend on them alone, not on the order in which the three streams arrive."""

    def __init__(self) -> None:
        self._frames: dict[str, deque[Frame]] = {"left": deque(), "right": deque()}
        self._angles: deque[Angle] = deque(maxlen=4000)
        self._first_ns: int | None = None
        self._newest_ns = 0

    def add(self, sample: Frame | Angle) -> None:
        stream: deque = self._angles if isinstance(sample, Angle) else self._frames[sample.side]
        if stream and sample.stamp_ns <= stream[-1].stamp_ns:
            stream.pop()  # Its stamp had strayed ahead.
        stream.append(sample)
        if isinstance(sample, Angle):
            return
        self._first_ns = self._first_ns or sample.stamp_ns
        self._newest_ns = max(each[-1].stamp_ns for each in self._frames.values() if each)
        rights = self._frames["right"]
        while len(rights) > 1 and rights[0].stamp_ns < self._newest_ns - _PATIENCE_NS - 2 * LONGEST_LAG_NS:
            rights.popleft()

    @property
    def waiting(self) -> int:
        return len(self._frames["left"])

    def next(self, ended: bool) -> Keyframe | None:
        """The next pair, if one is settled. Once the streams have `ended`, nothing is waited for."""
        lefts = self._frames["left"]
        while lefts and (ended or self._settled(lefts[0].stamp_ns)):
            if pair := self._pair(lefts.popleft()):
                return pair
        return None

    def _settled(self, stamp_ns: int) -> bool:
        """Whether the right frames and the angles have passed a left frame, or been given up on."""
        rights = self._frames["right"]
        partner_ns = next((each.stamp_ns for each in rights if each.stamp_ns >= stamp_ns), None)
        if partner_ns is None and not self._given_up(rights):
            return False
        return bool(self._angles and self._angles[-1].stamp_ns >= (partner_ns or stamp_ns)) or self._given_up(
            self._angles
        )

    def _given_up(self, stream: deque[Frame] | deque[Angle]) -> bool:
        if stream:
            return self._newest_ns - stream[-1].stamp_ns > _PATIENCE_NS
        return self._newest_ns - (self._first_ns or 0) > _FIRST_PATIENCE_NS

    def _pair(self, left: Frame) -> Keyframe | None:
        """Of the right frames just before and after, the one with the least travel between, or else the least time."""
        rights = self._frames["right"]
        while len(rights) > 1 and rights[1].stamp_ns <= left.stamp_ns:
            rights.popleft()
        near = [each for each in islice(rights, 2) if abs(each.stamp_ns - left.stamp_ns) <= LONGEST_LAG_NS]
        if not near:
            return None
        while len(self._angles) > 1 and self._angles[1].stamp_ns <= min(near[0].stamp_ns, left.stamp_ns):
            self._angles.popleft()
        near = near[:1] if near[0].stamp_ns >= left.stamp_ns else near
        pairs = [Keyframe(left, right, *self._motion(left.stamp_ns, right.stamp_ns)) for right in near]
        by_turn = all(pair.turn is not None for pair in pairs)
        return min(
            pairs, key=lambda pair: by_turn * abs(pair.turn or 0) + 2e-11 * abs(pair.right.stamp_ns - left.stamp_ns)
        )

    def _motion(self, left_ns: int, right_ns: int) -> tuple[Angle | None, float | None]:
        first, last = sorted((left_ns, right_ns))
        span: list[Angle] = []
        for each in self._angles:
            span = [*span, each] if each.stamp_ns > first else [each]
            if each.stamp_ns >= last:
                break
        times = np.array([each.stamp_ns - left_ns for each in span])
        instants = sorted([first, last, *(each.stamp_ns for each in span)])
        if not span or max(later - earlier for earlier, later in pairwise(instants)) > _ANGLE_GAP_NS:
            return None, None
        rates = [each.rate for each in span]
        angle = float(np.interp(0, times, [each.angle for each in span]))
        if not times[0] <= 0 <= times[-1]:  # Just off an end of the stream.
            nearest = int(np.abs(times).argmin())
            angle -= rates[nearest] * float(times[nearest]) / 1e9
        lag_ns = right_ns - left_ns
        turn = lag_ns and np.interp(np.linspace(0, lag_ns, 32), times, rates).mean() * lag_ns / 1e9
        return Angle(left_ns, angle, float(np.interp(0, times, rates)), span[0].from_top), float(turn)
