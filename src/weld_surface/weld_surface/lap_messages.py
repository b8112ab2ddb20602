"""What the ring node publishes of a lap, as messages' fields."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from weld_core.frames import PIPE
from weld_io.conversion.messages import Fields, header_fields, pipe_pose, pose_fields
from weld_ros.values import fields_of
from weld_surface.progress import LapSoFar
from weld_surface.ring import Layout, Ring
from weld_surface.view import CELL_MM, View

VIEW, STRETCH, SURVEY = (f"weld_interfaces/msg/{name}" for name in ("View", "Stretch", "Survey"))


@dataclass(frozen=True)
class Stretch:
    """After so many `views`: the lap's layout so far, and the surface round the latest one."""

    stamp_ns: int
    joint_key: str
    views: int
    layout: Layout
    ring: Ring


def view_pose(view: View, layout: Layout) -> Fields:
    s, y = layout.on_ring(view.origin[0] + view.length / 2, view.origin[1])
    return pose_fields(pipe_pose(2 * s / layout.diameter, layout.diameter / 2000, y / 1000))


def view_fields(view: View, joint_key: str, pose: Any) -> Fields:
    header, fields = header_fields(view.stamp_ns, PIPE), fields_of(view.for_voters(), VIEW)
    fields["image"]["header"] = header
    return fields | {"header": header, "joint_key": joint_key, "pose": pose, "cell_mm": CELL_MM}


def progress_fields(lap: LapSoFar, joint_key: str, hindrance: str) -> Fields:
    in_view = np.zeros(360, bool)
    for arc in lap.sightings:
        in_view[np.arange(round(arc.start_deg), round(arc.stop_deg)) % 360] = True
    return {
        "header": header_fields(lap.sightings[-1].stamp_ns if lap.sightings else 0, PIPE),
        "joint_key": joint_key,
        "views": len(lap.sightings),
        "covered": float(in_view.mean()),
        "diameter": float(lap.diameter_mm or 0) / 1000,
        "closed": lap.closed,
        "hindrance": hindrance,
    }
