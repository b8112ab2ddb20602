"""The whole joint as one unrolled map."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from weld_core.errors import InputError
from weld_core.filters import ring_mean
from weld_core.frames import BASE, Mounts
from weld_core.samples import Angle, Camera, Fix, Frame, Loss, Mount, TrueTime
from weld_imu_gps.place import Place, Whereabouts
from weld_surface.canvas import STATION_MM, Canvas, Sheet
from weld_surface.delay import Delay, measure_delay, retime_angles
from weld_surface.tracking import PIECE_STRIDE, Track
from weld_surface.view import View
from weld_surface.views.clarity import toe_noise
from weld_surface.views.keyframes import Keyframes
from weld_surface.views.pair_pose import UnusableError
from weld_surface.views.surveyor import Surveyor

#: Keyframes lie this share of a view apart, so that each place is in three of them.
_SPACING = 0.3
#: Where heights are noisier than this, keyframes come up to three times as often, and their noise averages out.
_CALM_MM = 0.125
#: The error of a lap's length from scale, and of a view's sagitta in millimetres.
_SCALE_ERROR, _SAGITTA_ERROR = 0.005, 0.015
#: A small pipe's flanks turn steeply from the cameras, which puts its radius out by about this much.
_RADIUS_ERROR_MM = 0.15
#: The most by which the IMU may misjudge a lap's length.
_GRAVITY_ERROR = 0.07
_MOST_WAITING = 60
_IMU_TOLERANCE = np.radians(4)

Length = TypeVar("Length", float, np.ndarray)


@dataclass(frozen=True)
class Layout:
    """How places on the strip map to the ring. All in millimetres."""

    #: Where the datum lies on the strip, one turn's length on it, and how far it drifts across in that turn.
    start: float
    length: float
    drift: float
    diameter: float
    from_top: bool
    #: How far each piece of the strip lies from where it was drawn, along and across. Empty if there is only one.
    shifts: tuple[tuple[float, float], ...] = ()

    @property
    def circumference(self) -> float:
        return float(np.pi * self.diameter)

    def on_ring(self, s: Length, y: Length) -> tuple[Length, Length]:
        """Distance from the datum, not wrapped, and from the map's first column."""
        if self.shifts:
            piece = np.clip(np.rint(s / PIECE_STRIDE), 0, len(self.shifts) - 1).astype(int)
            along, across = np.array(self.shifts).T
            s, y = s - piece * PIECE_STRIDE + along[piece], y + across[piece]
        turns = (s - self.start) / self.length
        return turns * self.circumference, y - turns * self.drift


@dataclass(frozen=True)
class Ring:
    """One row for each station of about a millimetre, from the datum; columns of CELL_MM along +y."""

    layout: Layout
    sheet: Sheet
    #: Stations at which the pictures do not join up, so that something may lie between them unseen.
    torn: np.ndarray
    #: By what share the lap's length and the pipe's curvature disagree; lengths and heights are unsure by as much.
    scale_uncertainty: float
    #: The diameter's 95 % uncertainty, as a share of it.
    diameter_uncertainty: float
    #: (largest − smallest) ÷ mean diameter and its uncertainty, where the lap is whole.
    ovality: tuple[float, float] | None
    #: Reasons not to trust the lap's measurements at all.
    faults: tuple[str, ...]
    #: Where each view starts and stops on the strip, by its index.
    spans: np.ndarray
    #: The least that a height's noise may be taken for: depth that comes in steps looks smoother than it is true.
    least_noise: float = 0.0
    #: How long after the left camera the right one was found to expose, beyond what their stamps say.
    camera_delay_s: float = 0.0

    @property
    def stations(self) -> int:
        return len(self.torn)

    @property
    def station_mm(self) -> float:
        return self.layout.circumference / self.stations

    @property
    def colour(self) -> np.ndarray:
        return self.sheet.colour.reshape(-1, *self.sheet.colour.shape[2:])


@dataclass(frozen=True)
class Survey:
    """All that a lap's sensors gave. There is no ring if no pair showed a pipe."""

    ring: Ring | None
    notes: tuple[str, ...]
    where: Whereabouts


class RingBuilder:
    """Frames, angles, calibrations and mounts in; views out as they are placed, and the ring at the end."""

    def __init__(self) -> None:
        self._mounts = Mounts()
        self._cameras: dict[str, Camera] = {}
        self._keyframes = Keyframes()
        self._surveyor: Surveyor | None = None
        self._track, self._place = Track(), Place()
        #: One for each piece of the strip.
        self._canvases: defaultdict[int, Canvas] = defaultdict(Canvas)
        self._unusable: Counter[str] = Counter()
        self._loss, self._has_imu = "", False
        #: Why the latest keyframe was of no use, if it was not.
        self.hindrance = ""

    def add(self, sample: Frame | Angle | Camera | Mount | Fix | TrueTime | Loss) -> list[View]:
        if isinstance(sample, Loss):
            self._loss = sample.cause
        self._has_imu |= isinstance(sample, Angle)
        if isinstance(sample, Mount):
            self._mounts.add(sample)
        if isinstance(sample, Camera):
            self._cameras[sample.side] = sample
        if isinstance(sample, Frame | Fix | TrueTime):
            self._place.add(sample)
        if isinstance(sample, Frame | Angle):
            self._keyframes.add(sample)
        return self._advance(ended=False)

    def flush(self) -> list[View]:
        """The lap has ended: the views of the frames that were still waiting."""
        return self._advance(ended=True)

    def _advance(self, ended: bool) -> list[View]:
        placed: list[View] = []
        lack = "" if self._surveyor else self._start_surveyor()
        if lack and ended and self._keyframes.waiting:
            raise InputError(lack)
        if lack and self._keyframes.waiting < _MOST_WAITING:  # Live, a frame may overtake its calibration.
            return placed
        while keyframe := self._keyframes.next(ended):
            try:
                if self._surveyor is None:
                    raise UnusableError(lack)
                view = self._surveyor.survey(keyframe)
            except UnusableError as error:
                self.hindrance = str(error)
                self._unusable[self.hindrance] += 1
                self._keyframes.retry()
                continue
            self.hindrance = ""
            closer = max((_CALM_MM / max(toe_noise(view), _CALM_MM)) ** 3, 1 / 3)
            self._keyframes.spacing = _SPACING * closer * view.length / view.radius
            for each in self._track.add(view):
                self._canvas_at(each.origin[0]).add(each)
                placed.append(each)
            if self._track.lost:
                self._keyframes.retry()
        return placed

    def _canvas_at(self, s: float) -> Canvas:
        return self._canvases[min(max(round(s / PIECE_STRIDE), 0), len(self._track.pieces) - 1)]

    @property
    def track(self) -> Track:
        return self._track

    def _start_surveyor(self) -> str:
        """What is still lacking, if anything."""
        if len(self._cameras) < 2:
            return "no camera_info came from one camera or both"
        left, right = self._cameras["left"], self._cameras["right"]
        mount = self._mounts.in_base(left.frame_id)
        if mount is None:
            return f"/tf_static has no mount that joins {left.frame_id or 'the left camera'!r} to {BASE}"
        self._surveyor = Surveyor(left, right, mount, self._mounts.in_base(right.frame_id))
        return ""

    def layout(self) -> Layout | None:
        """As far as it is known by now."""
        track = self._track
        if not track.anchors:
            return None
        length = lap = track.curvature_lap()
        if track.closure:
            length = track.closure.length
            trust = self._curvature_error() ** -2 / (self._curvature_error() ** -2 + _SCALE_ERROR**-2)
            lap = length + trust * (lap - length)
        start = self._top(length)
        drift = track.closure.drift if track.closure else 0.0
        shifts = tuple((piece.s, piece.y) for piece in track.pieces) if len(track.pieces) > 1 else ()
        datum = track.anchors[0].s if start is None else start
        return Layout(datum, length, drift, lap / np.pi, start is not None, shifts)

    def _curvature_error(self) -> float:
        first = self._track.anchors[0]
        sagitta = first.length**2 / 8 / first.radius
        return float(np.hypot(_SAGITTA_ERROR / sagitta, _RADIUS_ERROR_MM / first.radius))

    def _fewest_angles(self) -> float:
        return max(len(self._track.anchors) / 5, min(len(self._track.anchors), 2))

    def _top(self, length: float) -> float | None:
        """Where the top of the pipe lies on the strip, if gravity shows it and the IMU agrees with the pictures."""
        from_top = [(each.angle.angle, each.s) for each in self._track.anchors if each.angle and each.angle.from_top]
        if len(from_top) < self._fewest_angles():
            return None
        angles, places = np.array(from_top).T
        offsets = np.exp(1j * (places / length * 2 * np.pi - angles))
        spread = np.angle(offsets / offsets.mean())
        if np.percentile(np.abs(spread), 75) > _IMU_TOLERANCE:
            return None
        offset = np.angle(offsets.mean()) + spread.clip(*np.percentile(spread, [10, 90])).mean()
        return float(offset / (2 * np.pi) * length)

    def stretch(self, s: float) -> Ring:
        """A short piece of the strip about `s`, as a ring that can be gauged before the lap is over."""
        start, sheet = self._canvas_at(s).around(s)
        length = len(sheet.weld) * STATION_MM
        layout = Layout(start, length, 0.0, length / np.pi, False)
        return Ring(layout, sheet, np.zeros(len(sheet.weld), bool), 0.0, 0.0, None, (), np.empty((0, 2)))

    def finish(self) -> Survey:
        delay = measure_delay(self._track, self._surveyor)
        retime_angles(self._track, delay)
        ring = self._ring(delay)
        if ring is None and self._surveyor and self._surveyor.unreadable:
            raise self._surveyor.unreadable
        notes = [f"{count} keyframes were not used: {reason}" for reason, count in self._unusable.most_common()]
        if self._surveyor and self._surveyor.drift_deg:
            notes.append(f"The calibration had drifted by {self._surveyor.drift_deg:.2f}° and was corrected")
        if ring and not ring.layout.from_top:
            notes.append(f"Angles run from the start mark: {self._why_no_top()}")
        if not (ring or notes):
            notes.append("No left frame had a right frame within a second of it")
        notes += delay.notes() + self._keyframes.notes()
        if self._loss:
            notes.append(f"The recording is not whole, so it cannot be accepted: {self._loss}")
        return Survey(ring, tuple(notes), self._place.finish())

    def _why_no_top(self) -> str:
        angles = [each.angle for each in self._track.anchors if each.angle]
        if not self._has_imu:
            return "there is no IMU, or /tf_static has no mount for it"
        if len(angles) < self._fewest_angles():
            return "the IMU's stamps are zero, repeated or not on the cameras' clock"
        if sum(each.from_top for each in angles) < self._fewest_angles():
            return "the pipe is too steep for gravity to show the top"
        return "the IMU disagrees with the pictures; it may be upside down, or otherwise not as /tf_static says"

    def _ring(self, delay: Delay) -> Ring | None:
        layout, track = self.layout(), self._track
        if layout is None:
            return None
        stations = round(layout.circumference / STATION_MM)
        sheet = self._folded(layout, stations)
        places = [each.s for each in track.anchors]
        tears = track.breaks + ([] if track.closure else [(max(places) + min(places) + layout.length) / 2])
        if self._loss and not tears:
            tears = places[-1:]
        torn = np.zeros(stations, bool)
        torn[[int(layout.on_ring(s, 0)[0] / layout.circumference * stations) % stations for s in tears]] = True
        disagreement = abs(layout.length / track.curvature_lap() - 1)
        if not track.closure:  # A bad calibration keeps a lap from closing; then only gravity can give it away.
            by_gravity = abs((track.gravity_lap() or layout.length) / layout.length - 1)
            disagreement = by_gravity if by_gravity > _GRAVITY_ERROR else disagreement
        spans = np.array(track.spans)
        least_noise = self._surveyor.depth_step_mm / 7 if self._surveyor else 0.0
        faults = delay.faults()
        if disagreement > 0.025 + 3 * self._curvature_error():
            faults.append(f"the lap's length and the pipe's curvature disagree by {disagreement:.1%}; calibrate again")
        disagreement = max(disagreement - self._curvature_error(), 0)
        torn = ring_mean(torn * 1.0, 11) > 0
        errors = self._curvature_error(), _SCALE_ERROR if track.closure else np.inf
        diameter_uncertainty = float(np.hypot(2 / np.hypot(*np.reciprocal(errors)), disagreement / 2))
        return Ring(
            layout,
            sheet,
            torn,
            disagreement,
            diameter_uncertainty,
            self._ovality(layout),
            tuple(faults),
            spans,
            least_noise,
            delay.seconds,
        )

    def _folded(self, layout: Layout, stations: int) -> Sheet:
        """Every piece in its place on one ring."""
        ring = None
        for number, canvas in self._canvases.items():
            piece = self._track.pieces[number]
            start = layout.start + number * PIECE_STRIDE - piece.s
            sheet = canvas.fold(start, layout.length, stations, layout.drift, piece.y)
            if ring is None:
                ring = sheet
            else:
                ring.absorb(sheet, 0)
        assert ring is not None
        return ring

    def _ovality(self, layout: Layout) -> tuple[float, float] | None:
        """A radius R(1 + e cos 2θ) has a curvature that swings by 3e, and diameters that differ by 2e."""
        if self._track.closure is None:
            return None
        turn = np.array([4 * np.pi * each.s / layout.length for each in self._track.anchors])
        curvature = np.array([layout.diameter / 2 / each.radius for each in self._track.anchors])
        terms = np.c_[np.cos(turn), np.sin(turn), np.ones_like(turn)]
        swing = np.linalg.lstsq(terms, curvature, rcond=None)[0]
        ovality, error = (
            2 / 3 * np.hypot(*swing[:2]),
            2 / 3 * np.std(curvature - terms @ swing) * np.sqrt(2 / len(turn)),
        )
        return float(ovality), float(np.sqrt((2.9 * error) ** 2 + (0.1 * ovality) ** 2 + 0.0005**2))
