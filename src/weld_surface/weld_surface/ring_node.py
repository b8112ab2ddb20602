"""Matches each joint's pictures into views, publishes those as they are placed, and builds its ring from them."""

from typing import Any

import cv2

from weld_core.errors import InputError
from weld_core.frames import BASE, PIPE
from weld_core.joints import JointGate, JointState
from weld_core.samples import Camera, Loss, Mount
from weld_core.settings import json_object
from weld_io.conversion import messages
from weld_ros.base_node import ERROR, IMU_DEPTH, VIEW_DEPTH, WeldNode
from weld_ros.joint_messages import PROGRESS
from weld_ros.stereo_inlets_node import StereoInlets
from weld_ros.values import fields_of
from weld_stereo.stereo_node import PairPreview
from weld_surface.lap_messages import STRETCH, SURVEY, VIEW, Stretch, progress_fields, view_fields, view_pose
from weld_surface.progress import GrowingCloud, LapSoFar
from weld_surface.ring import RingBuilder
from weld_surface.view import View
from weld_surface.views.surveyor import warm_up

#: A closed joint waits so many ticks for the last of a stream. Ticks stop while the node is busy; a clock would not.
_TICK_S, _PATIENCE_TICKS = 0.5, 10
_TF_PERIOD_NS = 50_000_000


class RingNode(WeldNode):
    def __init__(self) -> None:
        super().__init__("ring")
        cv2.setNumThreads(1)
        warm_up()
        self._gate, self._builder, self._cloud = JointGate(), RingBuilder(), GrowingCloud()
        self._statics: dict[str, Camera | Mount] = {}
        self._error, self._idle_ticks = "", 0
        self._radius_m, self._tf_ns, self._hindrance = 0.0, 0, ""
        self._preview = PairPreview(self)
        self._views = self.outlet(VIEW, "lap/views", VIEW_DEPTH)
        self._stretches = self.outlet(STRETCH, "lap/stretch", VIEW_DEPTH)
        self._progress = self.outlet(PROGRESS, "lap/progress", VIEW_DEPTH)
        self._surveys = self.outlet(SURVEY, "lap/survey", 2)
        self._tf = self.outlet(messages.TF, "tf", 100)
        self._diameter = self.outlet("std_msgs/msg/Float64", "lap/diameter", 1, latched=True)
        self._points = self.outlet(messages.CLOUD, "lap/ring", 1)
        self.follow_joints(self._on_joint)
        self.inlet(messages.TF, "tf_static", self._on_mounts, 100, latched=True)
        self.inlet(messages.ANGLE, "lap/angle", self._on_angle, IMU_DEPTH)
        self.inlet(messages.FIX, "gps/fix", lambda message: self._add("gps", messages.fix_of(message)), 100)
        self.inlet(
            messages.TIME, "gps/time_reference", lambda message: self._add("time", messages.true_time_of(message)), 100
        )
        StereoInlets(self, self._on_camera)
        self.every(_TICK_S, self._tick)

    def _tick(self) -> None:
        self._idle_ticks += 1
        self._advance()

    def _on_joint(self, joint: JointState) -> None:
        self._gate.announce(joint)
        self._idle_ticks = 0
        self._advance()

    def _on_mounts(self, message: Any) -> None:
        for mount in messages.mounts_of(message):
            self._statics[mount.child] = mount
            self._feed(mount)

    def _on_angle(self, message: Any) -> None:
        angle = messages.angle_of(message)
        self._add("imu", angle)
        if abs(angle.stamp_ns - self._tf_ns) >= _TF_PERIOD_NS:
            self._tf_ns = angle.stamp_ns
            trolley = Mount(PIPE, BASE, messages.pipe_pose(angle.angle, self._radius_m))
            self._tf.send(messages.mount_fields(angle.stamp_ns, [trolley]))

    def _on_camera(self, side: str, msgtype: str, message: Any) -> None:
        self._preview.take(side, msgtype, message)
        if msgtype == messages.CAMERA_INFO:
            self._statics[side] = messages.camera_of(message, side)
            self._feed(self._statics[side])
        else:
            self._add(side, messages.frame_of(message, side))

    def _add(self, stream: str, sample: Any) -> None:
        self._gate.add(stream, sample)
        self._advance()

    def _advance(self) -> None:
        if joint := self._gate.open_next():
            self._builder, self._cloud, self._error = RingBuilder(), GrowingCloud(), ""
            self._radius_m = (json_object(joint.job).get("diameter_mm") or 0) / 2000
            for each in (*self._statics.values(), Loss(joint.loss)):
                self._feed(each)
        for sample in self._gate.take():
            self._feed(sample)
            self._idle_ticks = 0
        awaited = self._gate.awaited()
        if self._gate.joint and awaited is not None and (not awaited or self._idle_ticks > _PATIENCE_TICKS):
            self.trouble(
                "streams", f"the last joint's {', '.join(awaited)} messages did not all arrive" * bool(awaited)
            )
            self._finish(self._gate.joint)

    def _feed(self, sample: Any) -> None:
        if self._gate.joint and not self._error:
            views = []
            try:
                views = self._builder.add(sample)
                self._publish(views, self._gate.joint)
            except InputError as error:
                self._error = str(error)
            hindrance = self._error or self._builder.hindrance
            if views or hindrance != self._hindrance:
                self._progress.send(progress_fields(LapSoFar.of(self._builder), self._gate.joint.key, hindrance))
                self._hindrance = hindrance
            self.trouble("lap", hindrance, ERROR)

    def _finish(self, joint: JointState) -> None:
        fields: messages.Fields = {"joint_key": joint.key, "error": self._error}
        try:
            if not self._error:
                self._publish(self._builder.flush(), joint)
                fields |= fields_of(self._builder.finish(), SURVEY)
        except InputError as error:
            fields["error"] = str(error)
        self._surveys.send(fields)
        self._gate.close()
        self._builder = RingBuilder()

    def _publish(self, views: list[View], joint: JointState) -> None:
        if not views or (layout := self._builder.layout()) is None:
            return
        for view in views:
            self._views.send(view_fields(view, joint.key, view_pose(view, layout)))
            self._cloud.add(view)
        surface = self._builder.stretch(view.origin[0] + view.length / 2)
        stretch = Stretch(view.stamp_ns, joint.key, view.index + 1, layout, surface)
        self._stretches.send(fields_of(stretch, STRETCH))
        self._radius_m = layout.diameter / 2000
        self._diameter.send({"data": layout.diameter / 1000})
        if self._points.wanted:
            self._points.send(
                messages.cloud_fields(messages.header_fields(view.stamp_ns, PIPE), *self._cloud.points(layout))
            )
