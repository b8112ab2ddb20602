"""All of the workstation's nodes in one process, which loads each library only once."""

from collections.abc import Iterator

from weld_core.rig_settings import OwnVoters
from weld_detectors.nodes.detector_node import DetectorNode
from weld_detectors.nodes.measure_node import MeasureNode
from weld_detectors.nodes.references_node import ReferencesNode
from weld_imu_gps.angle_node import AngleNode
from weld_records.report_node import ReportNode
from weld_ros.base_node import WeldNode, run
from weld_surface.ring_node import RingNode


def _nodes() -> Iterator[WeldNode]:
    yield (voting := ReportNode())
    yield MeasureNode()
    yield from map(DetectorNode, voting.settings(OwnVoters).shipped)
    yield from (ReferencesNode(), RingNode(), AngleNode())


def main() -> int:
    return run(_nodes)
