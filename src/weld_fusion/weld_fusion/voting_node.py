"""Votes and grades: provisional markers during a lap, and its result at the end."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2

from weld_core.errors import InputError
from weld_core.findings import Ballot, Finding
from weld_core.joints import JointState
from weld_core.settings import Job, Voting
from weld_detectors.nodes.measure_node import BALLOT
from weld_fusion.judging import Judge, LapResult
from weld_fusion.markers import marker_fields
from weld_ros.base_node import ERROR, VIEW_DEPTH, WeldNode
from weld_ros.values import value_of
from weld_surface.lap_messages import STRETCH, SURVEY, Stretch
from weld_surface.profile import gauge
from weld_surface.ring import Survey
from weld_verdict.limits.limits_file import standard_of

#: How long an ended lap waits for the next of its missing ballots, and how many views a voter may be behind.
_PATIENCE_S, _BEHIND = 5.0, 6
_MOST_LAPS = 4


@dataclass
class _Lap:
    """What has come of one joint, in whatever order."""

    joint: JointState | None = None
    judge: Judge | None = None
    error: str = ""
    ballots: list[Ballot] = field(default_factory=list)
    stretches: list[Stretch] = field(default_factory=list)
    latest: Stretch | None = None
    #: Once it has ended, it has a survey or an error.
    ended: bool = False
    survey: Survey | None = None
    active_at: float = 0.0
    done: bool = False


class VotingNode(WeldNode):
    """A subclass does more with the findings, by extending `show` and `conclude`."""

    def __init__(self) -> None:
        super().__init__("voting")
        cv2.setNumThreads(1)
        self.voting, self._job = self.settings(Voting), self.settings(Job)
        standard_of(self._job)  # Refuse a bad one now.
        self._laps: dict[str, _Lap] = {}
        self._markers = self.outlet("visualization_msgs/msg/MarkerArray", "lap/markers", 1, latched=True)
        self.follow_joints(self._on_joint)
        self.inlet(BALLOT, "lap/ballots", self._on_ballot, 3 * VIEW_DEPTH)
        self.inlet(STRETCH, "lap/stretch", self._on_stretch, VIEW_DEPTH)
        self.inlet(SURVEY, "lap/survey", self._on_survey, 2)
        self.every(0.04, self._advance)

    @property
    def watched(self) -> bool:
        """Whether anybody listens for provisional findings."""
        return self._markers.wanted

    def show(self, joint: JointState, findings: Sequence[Finding], latest: Stretch | None) -> None:
        """The provisional findings, as of the `latest` stretch. There are none before the first."""
        title = "driving" if latest or joint.last_ns is None else "waiting"
        self._markers.send(marker_fields(findings, [], latest.layout if latest else None, title))

    def conclude(self, joint: JointState, job: Job, result: LapResult | None, error: str) -> None:
        """A lap's result, or why it has none."""
        if result:
            layout = result.ring.layout if result.ring else None
            self._markers.send(marker_fields(result.findings, result.coverage.unseen, layout, result.verdict))
        else:
            self._markers.send(marker_fields([], [], None, "error"))

    def _lap(self, key: str) -> _Lap:
        lap = self._laps.setdefault(key, _Lap())
        lap.active_at = time.monotonic()
        if len(self._laps) > _MOST_LAPS:
            del self._laps[next(iter(self._laps))]
        return lap

    def _on_joint(self, joint: JointState) -> None:
        lap = self._lap(joint.key)
        if lap.joint is None:
            lap.joint = joint
            try:
                lap.judge = Judge(self._job.over(joint.job), self.voting)
            except (InputError, OSError) as error:
                lap.error = str(error)
            self.trouble("job", lap.error, ERROR)
            self.show(joint, [], None)

    def _on_ballot(self, message: Any) -> None:
        if not (lap := self._lap(message.joint_key)).done:
            lap.ballots.append(value_of(Ballot, message))

    def _on_stretch(self, message: Any) -> None:
        lap = self._lap(message.joint_key)
        if not (lap.done or lap.error):
            lap.stretches.append(value_of(Stretch, message))

    def _on_survey(self, message: Any) -> None:
        lap = self._lap(message.joint_key)
        lap.ended, lap.error = True, lap.error or message.error
        lap.survey = None if message.error else value_of(Survey, message)

    def _advance(self) -> None:
        for key, lap in self._laps.items():
            if lap.joint is None or lap.done:
                continue
            if lap.judge and (lap.ballots or lap.stretches):
                self._take_news(lap, lap.joint, lap.judge)
            ring = lap.survey.ring if lap.survey else None
            missing = lap.judge.missing(len(ring.spans)) if ring and lap.judge else []
            if lap.ended and (not missing or time.monotonic() - lap.active_at > _PATIENCE_S):
                self._tell_missing(missing)
                self._finish(lap, lap.joint)
                self._laps[key] = _Lap(lap.joint, done=True)

    def _take_news(self, lap: _Lap, joint: JointState, judge: Judge) -> None:
        for ballot in lap.ballots:
            judge.add(ballot)
        for stretch in lap.stretches:
            judge.add_stretch(stretch.ring.layout.start, gauge(stretch.ring))
            lap.latest = stretch
        lap.ballots, lap.stretches = [], []
        if lap.latest:
            if not joint.replay_of:  # A replay waits for its voters.
                self._tell_missing(judge.missing(lap.latest.views - _BEHIND))
            if self.watched:
                self.show(joint, judge.provisional(lap.latest.layout), lap.latest)

    def _tell_missing(self, missing: list[str]) -> None:
        self.trouble("voters", "; ".join(f"the {voter} voter is down or has dropped views" for voter in missing), ERROR)

    def _finish(self, lap: _Lap, joint: JointState) -> None:
        result, error = None, lap.error
        try:
            if lap.judge and lap.survey:
                result = lap.judge.finish(lap.survey)
        except InputError as problem:
            error = str(problem)
        self.conclude(joint, lap.judge.job if lap.judge else self._job, result, error)
