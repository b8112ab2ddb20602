"""One shipped voter: a view in, its boxes out."""

from typing import Any

import cv2

from weld_core.frames import PIPE
from weld_core.rig_settings import VoterChoice
from weld_core.settings import Voting
from weld_detectors.nodes.references_node import QUESTION_DEPTH, VIEWS_TOPIC
from weld_detectors.voters import Voter
from weld_io.conversion.detection_messages import DETECTIONS, VISION_INFO, detections_fields
from weld_io.conversion.messages import header_fields
from weld_ros.base_node import WeldNode
from weld_ros.values import value_of
from weld_surface.lap_messages import VIEW
from weld_surface.view import View


class DetectorNode(WeldNode):
    def __init__(self, voter: str = "") -> None:
        super().__init__(voter or "detector")
        cv2.setNumThreads(1)
        self._voter = Voter(voter or self.settings(VoterChoice).voter, self.settings(Voting), threads=1)
        topic = f"detections/{self._voter.name}"
        self.outlet(VISION_INFO, f"{topic}/info", 1, latched=True).send({"method": self._voter.sha256})
        self._detections = self.outlet(DETECTIONS, topic, QUESTION_DEPTH)
        self.inlet(VIEW, VIEWS_TOPIC, self._on_view, QUESTION_DEPTH)

    def _on_view(self, message: Any) -> None:
        view = value_of(View, message)
        found = self._voter.calls(view, faint=bool(message.reference_cracks_mm))
        self._detections.send(detections_fields(header_fields(view.stamp_ns, PIPE), found))
