"""Turns each detector's boxes into a ballot: placed on the lap, sized by region growing, and with its test's result."""

from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import cv2
import numpy as np

from weld_core.detections import Detections
from weld_core.errors import InputError
from weld_core.frames import PIPE
from weld_core.kinds import VOTERS
from weld_core.settings import Voting
from weld_detectors.nodes.references_node import QUESTION_DEPTH, VIEWS_TOPIC
from weld_detectors.voters import FAINT_SHARE, ballot_of, measure_view
from weld_io.conversion import messages
from weld_io.conversion.detection_messages import DETECTIONS, VISION_INFO, detections_of
from weld_ros.base_node import ERROR, VIEW_DEPTH, WeldNode
from weld_ros.values import fields_of, value_of
from weld_surface.lap_messages import VIEW
from weld_surface.view import View

BALLOT = "weld_interfaces/msg/Ballot"
_YELLOW = (0, 220, 255)
#: A view waits for as long as it may lie in a detector's queue. It may have a copy, and so two answers.
_KEPT_ANSWERS = 2 * QUESTION_DEPTH
#: A view that every voter has answered is let go after this many more, to save memory.
_KEPT_ANSWERED = 4

T = TypeVar("T")


@dataclass(frozen=True)
class _Copy:
    """Of the view with that index, with reference cracks at these boxes."""

    joint_key: str
    index: int
    stamp_ns: int
    cracks: list[np.ndarray]


@dataclass(frozen=True)
class _Question:
    joint_key: str
    view: View
    copy: _Copy | None

    @property
    def stamps(self) -> list[int]:
        return [self.view.stamp_ns, *([self.copy.stamp_ns] if self.copy else [])]


class MeasureNode(WeldNode):
    """A voter has a ballot once it has answered a view and its copy. Without one, it counts as having been down."""

    def __init__(self) -> None:
        super().__init__("measure")
        cv2.setNumThreads(1)
        #: A call under this score counts for nothing, not even as having seen a reference crack.
        self._faintest = FAINT_SHARE * self.settings(Voting).seen
        self._copy: _Copy | None = None
        #: Both by stamp.
        self._questions: dict[int, _Question] = {}
        self._answers: dict[str, dict[int, Detections]] = {voter: {} for voter in VOTERS}
        self._models = dict.fromkeys(VOTERS, "unnamed node")
        self._ballots = self.outlet(BALLOT, "lap/ballots", len(VOTERS) * VIEW_DEPTH)
        self._pictures = {voter: self.outlet(messages.IMAGE, f"detections/{voter}/image", 2) for voter in VOTERS}
        self.inlet(VIEW, VIEWS_TOPIC, self._on_view, QUESTION_DEPTH)
        for voter in VOTERS:
            self.inlet(VISION_INFO, f"detections/{voter}/info", partial(self._on_info, voter), latched=True)
            self.inlet(DETECTIONS, f"detections/{voter}", partial(self._on_answer, voter), _KEPT_ANSWERS)

    def _on_info(self, voter: str, info: Any) -> None:
        self._models[voter] = info.method

    def _on_view(self, message: Any) -> None:
        if message.reference_cracks_mm:
            cracks = list(np.reshape(message.reference_cracks_mm, (-1, 4)))
            self._copy = _Copy(message.joint_key, message.index, messages.stamp_of(message), cracks)
            return
        copy, view = self._copy, value_of(View, message)
        is_its_copy = copy is not None and (copy.joint_key, copy.index) == (message.joint_key, view.index)
        question = _Question(message.joint_key, view, copy if is_its_copy else None)
        for old in list(self._questions.values())[:-_KEPT_ANSWERED]:
            if all(self._has_answered(voter, old) for voter in VOTERS):
                del self._questions[old.view.stamp_ns]
        _keep(self._questions, view.stamp_ns, question, QUESTION_DEPTH)
        for voter in VOTERS:
            self._vote(voter, question)

    def _on_answer(self, voter: str, message: Any) -> None:
        """A further answer to one view adds to the first, so that no node can talk another's flaw away."""
        stamp_ns, answers = messages.stamp_of(message), self._answers[voter]
        try:
            found = detections_of(message)
        except InputError as error:
            self.trouble(voter, f"an answer of the {voter} voter is refused: {error}", ERROR)
            return
        found = found[found.scores >= self._faintest]
        earlier = answers.get(stamp_ns, Detections.of([]))
        _keep(answers, stamp_ns, Detections.joined([earlier, found]), _KEPT_ANSWERS)
        for question in self._questions.values():
            if stamp_ns in question.stamps:
                self._vote(voter, question)

    def _has_answered(self, voter: str, question: _Question) -> bool:
        return all(stamp_ns in self._answers[voter] for stamp_ns in question.stamps)

    def _vote(self, voter: str, question: _Question) -> None:
        view, copy, answers = question.view, question.copy, self._answers[voter]
        if not self._has_answered(voter, question):
            return
        calls, size = answers[view.stamp_ns], view.colour.shape[1::-1]
        if (calls.boxes[:, :2] > size).any() or (calls.boxes[:, 2:] < 0).any():
            self.trouble(voter, f"an answer of the {voter} voter is refused: a box lies outside the image", ERROR)
            return
        self.trouble(voter, "")
        calls = calls.clipped(*size)
        cracks, on_copy = (copy.cracks, answers[copy.stamp_ns]) if copy else ([], Detections.of([]))
        ballot = measure_view(ballot_of(voter, self._models[voter], view, calls, cracks, on_copy), view)
        self._ballots.send(fields_of(ballot, BALLOT) | {"joint_key": question.joint_key})
        if self._pictures[voter].wanted:
            header = messages.header_fields(view.stamp_ns, PIPE)
            self._pictures[voter].send(messages.image_fields(header, _drawn(view, calls)))


def _keep(latest: dict[int, T], stamp_ns: int, value: T, most: int) -> None:
    latest[stamp_ns] = value
    if len(latest) > most:
        del latest[next(iter(latest))]


def _drawn(view: View, calls: Detections) -> np.ndarray:
    image = view.colour.copy()
    for box, score, label in calls.rows():
        x0, y0, x1, y1 = np.round(box).astype(int).tolist()
        cv2.rectangle(image, (x0 - 2, y0 - 2), (x1 + 1, y1 + 1), _YELLOW)
        cv2.putText(image, f"{label} {score:.2f}", (x1 + 5, y0 + 12), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _YELLOW)
    return image
