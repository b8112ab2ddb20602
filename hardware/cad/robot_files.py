"""The rig file and the URDF, from the trolley's dimensions."""

import math
from collections.abc import Iterable
from itertools import product
from xml.etree import ElementTree

from hardware.cad.dimensions import Trolley

_RIG = """\
# The reference trolley of hardware/: two synchronised cameras on a Raspberry Pi 5.
# `python -m hardware.cad` writes this file. For another trolley, copy it and measure your own mounts.
/**/cameras:
  ros__parameters:
    layout: pair
    left: "libcamera:0"
    right: "libcamera:1"
    calibration: ~/weld/calibration

/**/crew:
  ros__parameters:
    panel: true

/**/mounts:
  ros__parameters:
    # x, y, z in millimetres and roll, pitch, yaw in degrees, in base_link. Each number needs a decimal point.
"""
_COLOURS = {"shade": "0.6 0.6 0.65 0.25", "cover": "0.9 0.6 0.1 1", "camera": "0.1 0.5 0.2 1", "steel": "0.5 0.5 0.5 1"}


def rig_yaml(trolley: Trolley) -> str:
    rows = [f"    {frame}: {[round(float(value), 2) for value in pose]}\n" for frame, pose in trolley.mounts().items()]
    return _RIG + "".join(rows)


def urdf(trolley: Trolley) -> str:
    """It is drawn with boxes and cylinders, so that a viewer needs no other file."""
    robot = ElementTree.Element("robot", name="weld_trolley")
    _draw_body(trolley, ElementTree.SubElement(robot, "link", name="base_link"))
    for frame, pose in trolley.mounts().items():
        ElementTree.SubElement(robot, "link", name=frame)
        joint = ElementTree.SubElement(robot, "joint", name=f"{frame}_mount", type="fixed")
        ElementTree.SubElement(joint, "parent", link="base_link")
        ElementTree.SubElement(joint, "child", link=frame)
        ElementTree.SubElement(joint, "origin", xyz=_metres(pose[:3]), rpy=_numbers(map(math.radians, pose[3:])))
    ElementTree.indent(robot)
    return ElementTree.tostring(robot, "unicode", xml_declaration=True) + "\n"


def _draw_body(trolley: Trolley, link: ElementTree.Element) -> None:
    """The shade is half clear, to show the cameras and the weld under it."""

    def draw(shape: str, sizes_mm: dict[str, Iterable[float]], middle_mm: Iterable[float], colour: str) -> None:
        visual = ElementTree.SubElement(link, "visual")
        roll = math.pi / 2 if shape == "cylinder" else 0  # Every cylinder is a wheel, whose axis is y.
        ElementTree.SubElement(visual, "origin", xyz=_metres(middle_mm), rpy=_numbers((roll, 0, 0)))
        sizes = {name: _metres(values) for name, values in sizes_mm.items()}
        ElementTree.SubElement(ElementTree.SubElement(visual, "geometry"), shape, sizes)
        ElementTree.SubElement(ElementTree.SubElement(visual, "material", name=colour), "color", rgba=_COLOURS[colour])

    def block(sides: tuple[float, float], y: float, bottom: float, top: float, colour: str) -> None:
        draw("box", {"size": (*sides, top - bottom)}, (0, y, (bottom + top) / 2), colour)

    block(trolley.outside, 0, trolley.shade_bottom, trolley.deck_height, "shade")
    block(trolley.outside, 0, trolley.deck_height, trolley.deck_top + trolley.cover_height, "cover")
    for _, y, z in trolley.lenses.values():
        block(trolley.camera.board, y, z, trolley.deck_height, "camera")
    wheel = trolley.wheel
    track = trolley.outside[1] + 2 * trolley.axle_boss + wheel.width
    for end, side in product((-1, 1), repeat=2):
        middle = end * trolley.wheelbase / 2, side * track / 2, trolley.axle_height
        draw("cylinder", {"radius": [wheel.diameter / 2], "length": [wheel.width]}, middle, "steel")


def _metres(millimetres: Iterable[float]) -> str:
    return _numbers(value / 1000 for value in millimetres)


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.7g}" for value in values)
