"""The `InspectJoint` action, which the recorder serves: it opens a joint, and follows it to its result."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future

from weld_bringup.crew.joint_bag import JointBag
from weld_bringup.crew.recorder import Recorder
from weld_core.errors import InputError
from weld_core.kinds import VOTERS
from weld_ros.base_node import WeldNode
from weld_ros.joint_messages import JOINT_RESULT, PROGRESS
from weld_ros.values import interface

#: How long a closed joint waits for a workstation that says nothing more of it.
_PATIENCE_S = 120.0


@dataclass
class _Goal:
    handle: Any
    bag: JointBag
    #: The workstation's result, or None if the goal ends without it.
    outcome: Future = field(default_factory=Future)
    active_at: float = field(default_factory=time.monotonic)


class InspectAction:
    """A goal that cannot succeed is accepted and aborted at once, since a rejection cannot say why."""

    def __init__(self, node: WeldNode, recorder: Recorder, open_joint: Callable[[Any], JointBag]) -> None:
        self._node, self._recorder, self._open_joint = node, recorder, open_joint
        self._kind = interface("weld_interfaces/action/InspectJoint")
        #: By joint. The next may be opened while the last is still being judged.
        self._goals: dict[str, _Goal] = {}
        node.inlet(PROGRESS, "lap/progress", self._on_progress)
        node.inlet(JOINT_RESULT, "joint/result", self._on_result, latched=True)
        node.every(0.2, self._watch)
        self._server = ActionServer(
            node, self._kind, "joint/inspect", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    async def _execute(self, handle: Any) -> Any:
        answer = self._kind.Result()
        try:
            self._check_workstation()
            bag = self._open_joint(handle.request)
        except (InputError, OSError) as error:
            answer.result.error = str(error)
            handle.abort()
            return answer
        goal = self._goals[bag.joint.key] = _Goal(handle, bag)
        result = await goal.outcome
        answer.bag = str(bag.path)
        if result:
            answer.result = result
        else:
            answer.result.joint_key = bag.joint.key
            cause = "it was cancelled" if handle.is_cancel_requested else "the workstation gave no result"
            answer.result.error = f"{cause}; `weld inspect` can inspect its bag"
        if handle.is_cancel_requested:
            handle.canceled()
        elif answer.result.error:
            handle.abort()
        else:
            handle.succeed()
        return answer

    def _check_workstation(self) -> None:
        def published(topic: str) -> bool:
            return bool(self._node.count_publishers(self._node.resolve_topic_name(topic)))

        if not (published("joint/result") and published("lap/progress")):
            raise InputError("no workstation is running to give a result; joint/start records without one")
        if down := [voter for voter in VOTERS if not published(f"detections/{voter}")]:
            raise InputError(f"the {' and the '.join(down)} voter is down, so the lap would be incomplete")

    def _on_progress(self, progress: Any) -> None:
        if goal := self._goals.get(progress.joint_key):
            goal.active_at = time.monotonic()
            goal.handle.publish_feedback(self._kind.Feedback(progress=progress))

    def _on_result(self, result: Any) -> None:
        if goal := self._goals.pop(result.joint_key, None):
            goal.outcome.set_result(result)

    def _watch(self) -> None:
        for key, goal in list(self._goals.items()):
            with self._recorder.lock:
                if self._recorder.bag is goal.bag:
                    goal.active_at = time.monotonic()
                    if goal.handle.is_cancel_requested:
                        self._recorder.stop()
            if goal.handle.is_cancel_requested or time.monotonic() - goal.active_at > _PATIENCE_S:
                self._goals.pop(key).outcome.set_result(None)
