"""Starts and stops joints on the trolley, and records each into a bag of its own."""

from functools import partial
from typing import Any

from weld_bringup.crew.joint_bag import JointBag
from weld_bringup.crew.message import TOPICS, Message
from weld_bringup.crew.recorder import Recorder
from weld_bringup.nodes.inspect_action_node import InspectAction
from weld_bringup.nodes.readiness import Readiness
from weld_core.clock import stamp_now
from weld_core.errors import InputError
from weld_core.rig_settings import Recording
from weld_io.conversion import messages
from weld_io.laps.lap_topics import CALIBRATION_TOPIC
from weld_ros.base_node import ERROR, IMU_DEPTH, WeldNode
from weld_ros.joint_messages import JOINT_STATE, job_of, joint_fields
from weld_ros.stereo_inlets_node import StereoInlets
from weld_ros.values import interface


class RecorderNode(WeldNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        self.recorder = recorder = Recorder(self.settings(Recording), self._now_ns)
        recorder.observers.append(self)
        self._readiness = Readiness()
        self._state = self.outlet(JOINT_STATE, "joint/state", 1, latched=True)
        self.inlet(messages.TF, "tf_static", lambda tf: recorder.add_mounts(messages.mounts_of(tf)), 100, latched=True)
        self.inlet(
            messages.TEXT, CALIBRATION_TOPIC, lambda text: setattr(recorder, "calibration", text.data), latched=True
        )
        for msgtype, depth in ((messages.IMU, IMU_DEPTH), (messages.FIX, 100), (messages.TIME, 100)):
            self.inlet(msgtype, TOPICS[msgtype], partial(self._hear, "", msgtype), depth, raw=True)
        StereoInlets(self, self._hear, raw=True)
        self.create_service(interface("weld_interfaces/srv/StartJoint"), "joint/start", self._start)
        self.create_service(interface("std_srvs/srv/Trigger"), "joint/stop", self._stop)
        InspectAction(self, recorder, self._open_joint)

    def _now_ns(self) -> int:
        return self.get_clock().now().nanoseconds if self.get_parameter("use_sim_time").value else stamp_now()

    def _hear(self, side: str, msgtype: str, cdr: bytes) -> None:
        self.recorder.hear(Message(msgtype, cdr, side))

    def _open_joint(self, request: Any) -> JointBag:
        job = job_of(request)
        self._readiness.check(job, self.recorder.mounts.values(), self.recorder.folder)
        return self.recorder.start(job)

    def _start(self, request: Any, response: Any) -> Any:
        try:
            bag = self._open_joint(request)
            response.success, response.message = True, str(bag.path)
        except (InputError, OSError) as error:
            response.message = str(error)
        return response

    def _stop(self, _: Any, response: Any) -> Any:
        bag = self.recorder.stop()
        response.success, response.message = bool(bag), str(bag.path) if bag else "no joint is open"
        return response

    def stop(self) -> None:
        self.recorder.stop()

    def opened(self, bag: JointBag) -> None:
        self.trouble("bag", "")
        self._announce(bag)

    def heard(self, message: Message, recorded: bool) -> None:
        self._readiness.hear(message)

    def closed(self, bag: JointBag) -> None:
        if bag.fault:
            self.trouble("bag", f"the joint was closed early: {bag.fault}", ERROR)
        self._announce(bag)

    def _announce(self, bag: JointBag) -> None:
        """A drive that only finishes a lap would look like a short lap of its own to the workstation."""
        if not bag.heading.continues:
            self._state.send(joint_fields(bag.joint))
