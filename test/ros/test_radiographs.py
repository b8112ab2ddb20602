"""The radiograph node, for real."""

from pathlib import Path

import numpy as np
import pytest

from radiographs import film
from weld_io.conversion import messages

pytest.importorskip("rclpy", reason="ROS is not set up here: run `make test-ros`")
from probe import Probe

from weld_ros.values import filled, interface


def test_a_16_bit_film_on_a_topic_gets_a_report(tmp_path):
    pixels = film([(300, 200, 15)], shape=(400, 600)).astype(np.uint16) + 200
    fields = {"header": messages.header_fields(5, "panel"), "height": 400, "width": 600, "step": 1200}
    with Probe() as probe:
        results = probe.listen("weld_interfaces/JointResult", "radiograph/result", latched=True)
        outlet = probe.node.create_publisher(interface(messages.IMAGE), "radiograph/image", 5)
        probe.run("weld_bringup", "radiographs", out=tmp_path, wall_mm=8.0, mm_per_px=0.12)
        probe.until(outlet.get_subscription_count)
        probe.until(lambda: probe.said["radiographs"])
        for data in (pixels[:7], pixels):
            outlet.publish(filled(outlet.msg_type(), fields | {"encoding": "mono16", "data": data.tobytes()}))
        probe.until(lambda: len(results) == 2)
    broken, result = results
    assert "do not fit" in broken.error
    assert (result.verdict, result.header.frame_id) == ("reject", "panel")
    assert [(each.kind, each.length) for each in result.defects] == [("porosity", pytest.approx(0.0036, rel=0.1))]
    sizes = {each.name: (each.value, each.unit) for each in result.defects[0].sizes}
    assert sizes["length"] == (result.defects[0].length, "m")
    assert sizes["area"] == (pytest.approx(np.pi * 0.0018**2, rel=0.25), "m2")
    assert np.isnan(result.defects[0].pose.position.x)
    assert Path(result.report).is_file()
