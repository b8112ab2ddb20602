"""The lap pipeline in one process: samples in, a result out."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from weld_core.findings import Ballot
from weld_core.kinds import VOTERS
from weld_core.samples import Imu, Mount, Sample
from weld_core.settings import Job, Voting
from weld_core.threads import cores
from weld_detectors.voters import Voter, ballots_on
from weld_fusion.judging import Judge, LapResult
from weld_imu_gps.lap_angle import LapAngle
from weld_surface.progress import LapSoFar
from weld_surface.ring import RingBuilder
from weld_surface.view import View

#: How many views may wait for the voters.
_BACKLOG = 6


def load_voters(settings: Voting) -> list[Voter]:
    """One thread each: they run beside the stereo stage, one view to a core."""
    return [Voter(name, settings, threads=1) for name in VOTERS]


class LapPipeline:
    def __init__(self, job: Job, settings: Voting, voters: list[Voter]) -> None:
        self._voters = voters
        self._angle, self._ring = LapAngle(), RingBuilder()
        self._judge = Judge(job, settings)
        # As many as there are cores: the stereo stage leaves its own idle whenever it waits for the voters.
        self._pool = ThreadPoolExecutor(cores())
        self._waiting: deque[Future[list[Ballot]]] = deque()

    def add(self, sample: Sample) -> None:
        if isinstance(sample, Imu | Mount) and (angle := self._angle.add(sample)):
            self._look_at(self._ring.add(angle))
        if not isinstance(sample, Imu):
            self._look_at(self._ring.add(sample))

    def so_far(self) -> LapSoFar:
        return LapSoFar.of(self._ring)

    def finish(self) -> LapResult:
        self._look_at(self._ring.flush())
        survey = self._ring.finish()
        self._collect(leave=0)
        self._pool.shutdown()
        return self._judge.finish(survey)

    def _look_at(self, views: list[View]) -> None:
        for view in views:
            self._waiting.append(self._pool.submit(ballots_on, view, self._voters))
            self._collect(leave=_BACKLOG)

    def _collect(self, leave: int) -> None:
        while len(self._waiting) > leave:
            for ballot in self._waiting.popleft().result():
                self._judge.add(ballot)
