"""Labelling a flight's images from its LiDAR."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_core.frames import pose_from
from weld_core.pipe_settings import Curation, PipeSearch
from weld_core.samples import Frame
from weld_io.conversion.scans import Scan
from weld_pipes.camera.lens import Lens
from weld_pipes.camera.outline import foot_of
from weld_pipes.flights.flight import Flight, untimed_note
from weld_pipes.labels.drawing import Drawing, draw_pipes
from weld_pipes.labels.floor import find_floor
from weld_pipes.labels.mount_error import SHIFT, TURN, estimate_error, true_time_ns
from weld_pipes.labels.quality import NO_EDGES
from weld_pipes.labels.second_opinion import DISTRUSTED_NOTE, agreement_on, opinion_of
from weld_pipes.labels.site_map import SiteMap
from weld_pipes.lidar.finder import PipeFinder
from weld_pipes.pipe import Pipe

#: The camera's error is estimated from one frame for every five scans, but from this fewest and this most.
_CALIBRATION_FRAMES = 8, 32
#: The share of a mask that may belong to pipes whose edges the image does not show.
_MOST_WITHOUT_EDGES = 0.2
#: A scan shows what hides the pipes in a frame if its middle is this near in time; it is de-skewed if its start is.
_SCAN_NEAR_NS, _SCAN_START_NS = 300_000_000, 400_000_000
#: The camera's rates of turning and moving are taken over this time on each side of a frame.
_RATE_STEP_NS = 50_000_000
#: A pipe has edges only for a camera that is this many radii from its axis.
_OUTSIDE_RADII = 1.05
THINNED = "nearly the same view as the last frame kept"


@dataclass(frozen=True)
class Label:
    """One frame's label, or why it has none. A frame of too low a quality has both."""

    frame: Frame
    image: np.ndarray | None
    rejected: str = ""
    drawing: Drawing | None = None


class Labeller:
    """Finds the pipes of the whole flight, and the error of the camera's mount and clock, when it is made."""

    def __init__(self, flight: Flight, search: PipeSearch | None = None, curation: Curation | None = None) -> None:
        if lack := flight.lacks_for_labels():
            raise InputError(lack)
        self._flight, self._lens, self._curation = flight, Lens(flight.camera), curation or Curation()
        #: The stamps of all frames.
        self.stamps = [frame.stamp_ns for frame in flight.frames()]
        finder, sightings, untimed = PipeFinder(search, flight.motion), [], 0
        for scan in flight.scans():
            sightings.append(finder.sight(scan))
            untimed += scan.lacks_times
        for sensor, stamps in (("LiDAR", [each.stamp_ns for each in sightings]), ("camera", self.stamps)):
            if clocks := flight.other_clock(sensor, stamps):
                raise InputError(clocks)
        #: What the recording lacks, though it can be labelled.
        self.notes = [untimed_note(untimed, len(sightings))] if untimed else []
        self._map = SiteMap(sightings)
        images = self._calibration_images(len(sightings))
        error, on_edges = estimate_error(images, self._view, self._lens)
        agreement = agreement_on([(stamp, image, self._view(stamp, error)[0]) for stamp, image in images], self._lens)
        self._matched, self._segmenter_trusted = on_edges or agreement.camera_matched, agreement.trusted
        #: See `mount_error`.
        self.error = error if self._matched else np.zeros(7)
        if images and self._matched and not agreement.trusted:
            self.notes.append(DISTRUSTED_NOTE)

    def _calibration_images(self, scans: int) -> list[tuple[int, np.ndarray]]:
        """Stamped images that are spread evenly over the times when pipes were seen."""
        useful = [stamp for stamp in self.stamps if self._map.at(stamp)]
        count = min(len(useful), int(np.clip(scans // 5, *_CALIBRATION_FRAMES)))
        chosen = {useful[n] for n in np.linspace(0, len(useful) - 1, count).astype(int)}
        images = [(frame.stamp_ns, self._image(frame)) for frame in self._flight.frames() if frame.stamp_ns in chosen]
        return [(stamp, image) for stamp, image in images if image is not None]

    def _image(self, frame: Frame) -> np.ndarray | None:
        try:
            image = frame.decode()
        except InputError:
            return None
        self._lens.camera.check_size(image)
        return image if image.ndim == 3 else None

    def _from_odom(self, stamp_ns: int, error: np.ndarray) -> np.ndarray | None:
        stated = self._flight.motion.pose(self._lens.camera.frame_id, true_time_ns(stamp_ns, error))
        return None if stated is None else np.linalg.inv(stated @ pose_from(error[TURN], error[SHIFT]))

    def _view(self, stamp_ns: int, error: np.ndarray) -> tuple[list[Pipe], np.ndarray]:
        before, now, after = (self._from_odom(stamp_ns + sign * _RATE_STEP_NS, error) for sign in (-1, 0, 1))
        if before is None or now is None or after is None:
            return [], np.zeros(6)
        change = before @ np.linalg.inv(after)
        rates = np.r_[cv2.Rodrigues(change[:3, :3])[0].ravel(), change[:3, 3]] / (2 * _RATE_STEP_NS / 1e9)
        return [pipe for pipe in self._seen(stamp_ns, error, now) if pipe.proven], rates

    def _seen(self, stamp_ns: int, error: np.ndarray, from_odom: np.ndarray) -> list[Pipe]:
        """Those that can have edges, since the camera is not in them."""
        pipes = [pipe.moved(from_odom) for pipe in self._map.at(true_time_ns(stamp_ns, error)) or []]
        return [pipe for pipe in pipes if np.linalg.norm(foot_of(pipe)) > _OUTSIDE_RADII * pipe.radius]

    def labels(self, done: Mapping[int, bool] | None = None) -> Iterator[Label]:
        """One for each stamp but those that are `done`, which says for each whether its frame was kept."""
        scans, kept = self._flight.scans(), dict(done or {})
        near: deque[tuple[int, np.ndarray]] = deque(maxlen=2)
        last_kept_ns = None
        for frame in self._flight.frames():
            if frame.stamp_ns not in kept:
                if self._too_alike(frame.stamp_ns, last_kept_ns):
                    label = Label(frame, None, THINNED)
                else:
                    label = self._label(frame, self._scans_near(true_time_ns(frame.stamp_ns, self.error), scans, near))
                kept[frame.stamp_ns] = not label.rejected
                yield label
            if kept[frame.stamp_ns]:
                last_kept_ns = frame.stamp_ns

    def _too_alike(self, stamp_ns: int, earlier_ns: int | None) -> bool:
        """A view changes by the camera's turn, and by its travel as the nearest pipe sees it."""
        if not self._curation.thin_deg or earlier_ns is None:
            return False
        now, earlier = self._from_odom(stamp_ns, self.error), self._from_odom(earlier_ns, self.error)
        if now is None or earlier is None or not (pipes := self._seen(stamp_ns, self.error, now)):
            return False
        change = now @ np.linalg.inv(earlier)
        turn = np.linalg.norm(cv2.Rodrigues(change[:3, :3])[0])
        parallax = np.linalg.norm(change[:3, 3]) / min(pipe.distance_to(np.zeros(3)) for pipe in pipes)
        return bool(np.degrees(turn + parallax) < self._curation.thin_deg)

    def _scans_near(self, time_ns: int, scans: Iterator[Scan], near: deque[tuple[int, np.ndarray]]) -> list[np.ndarray]:
        """The points of the scans before and after a time, in the odometry's frame. `near` keeps the latest read."""
        while (not near or near[-1][0] < time_ns) and (scan := next(scans, None)):
            if time_ns - scan.stamp_ns < _SCAN_START_NS:
                points, pose = self._flight.motion.deskew(scan)
                if pose is not None:
                    near.append((sum(scan.sweep_ns()) // 2, _moved(points, pose)))
        return [points for middle_ns, points in near if abs(middle_ns - time_ns) < _SCAN_NEAR_NS]

    def _label(self, frame: Frame, scans: list[np.ndarray]) -> Label:
        image, from_odom = self._image(frame), self._from_odom(frame.stamp_ns, self.error)
        if image is None:
            return Label(frame, None, "the image is unreadable")
        if from_odom is None:
            return Label(frame, image, "no odometry at this time")
        if not scans:
            return Label(frame, image, "no scan at this time")
        if not self._matched:
            return Label(frame, image, "the camera cannot be matched to the LiDAR")
        sighted = self._seen(frame.stamp_ns, self.error, from_odom)
        opinion = opinion_of(image) if self._segmenter_trusted else None
        returns = _moved(np.concatenate(scans), from_odom)
        floor = find_floor(returns, up=from_odom[:3, 2])
        drawing = draw_pipes(sighted, image, returns, self._lens, floor, opinion)
        if drawing is None:
            return Label(frame, image, "no pipe in view")
        if drawing.risks.without_edges > _MOST_WITHOUT_EDGES:
            return Label(frame, image, NO_EDGES)
        poor = drawing.risks.quality < self._curation.min_quality
        return Label(frame, image, drawing.risks.worst if poor else "", drawing)


def _moved(points: np.ndarray, pose: np.ndarray) -> np.ndarray:
    return cv2.transform(points.reshape(-1, 1, 3), pose[:3]).reshape(-1, 3) if len(points) else points
