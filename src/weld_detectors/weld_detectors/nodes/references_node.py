"""Hands the lap's views to the detectors and, among them, copies with reference cracks.

To a detector a copy is one more view, so a detector of anyone's making takes the lap's sensitivity test.
"""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from weld_detectors.references import with_reference_cracks
from weld_io.conversion import messages
from weld_ros.base_node import VIEW_DEPTH, WeldNode
from weld_ros.values import value_of
from weld_surface.lap_messages import VIEW, view_fields
from weld_surface.view import View

#: The detectors' input: whole views, and their images alone.
VIEWS_TOPIC, IMAGES_TOPIC = "detections/views", "detections/views/image"
#: How many views and copies may wait for a detector.
QUESTION_DEPTH = 2 * VIEW_DEPTH
#: A stamp is not used again until the answers to it are long forgotten.
_STAMPS_KEPT = 1000


class ReferencesNode(WeldNode):
    def __init__(self) -> None:
        super().__init__("references")
        self._stamps: deque[int] = deque(maxlen=_STAMPS_KEPT)
        self._views = self.outlet(VIEW, VIEWS_TOPIC, QUESTION_DEPTH)
        self._images = self.outlet(messages.IMAGE, IMAGES_TOPIC, QUESTION_DEPTH)
        self.inlet(VIEW, "lap/views", self._on_view, VIEW_DEPTH)

    def _on_view(self, message: Any) -> None:
        """The copy goes first, so that whoever gets a view knows whether it has one."""
        view = value_of(View, message)
        copy, cracks = with_reference_cracks(view)
        view = self._stamped_apart(view)
        if cracks:
            self._send(self._stamped_apart(copy), cracks, message)
        self._send(view, [], message)

    def _stamped_apart(self, view: View) -> View:
        """A detector's answer names its view by the stamp alone."""
        stamp_ns = view.stamp_ns
        while stamp_ns in self._stamps:
            stamp_ns += 1
        self._stamps.append(stamp_ns)
        return replace(view, stamp_ns=stamp_ns)

    def _send(self, view: View, cracks: list[np.ndarray], original: Any) -> None:
        fields = view_fields(view, original.joint_key, original.pose)
        self._views.send(fields | {"reference_cracks_mm": np.ravel(cracks)})
        if self._images.wanted:
            self._images.send(fields["image"])
