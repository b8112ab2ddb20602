"""The drivers as real nodes, on a video file and a pseudo-terminal."""

import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

from commands import json_lines
from laps import scenario
from weld_core.clock import stamp_now
from weld_io.calibration_files import write_camera
from weld_io.conversion import messages
from weld_sim.lap import SimulatedLap

pytest.importorskip("rclpy", reason="ROS is not set up here: run `make test-ros`")
from probe import Probe

FIX = b"$GPGGA,015540.000,3150.68378,N,11711.93139,E,1,17,0.6,0051.6,M,0.0,M,,*58\r\n"
NO_FIX = b"$GPGGA,,,,,,0,,,,,,,,*66\r\n"


def test_the_gps_reconnects_and_says_so(tmp_path):
    with Probe() as probe:
        fixes = probe.listen("sensor_msgs/NavSatFix", "gps/fix")
        probe.run("weld_imu_gps", "gps", port=tmp_path / "tty")
        for sentence, status, words in ((NO_FIX, -1, "has no fix"), (FIX, 0, "OK")):
            probe.until(lambda: probe.said["gps"] and "reconnecting" in probe.said["gps"][-1])
            master, slave = os.openpty()
            (tmp_path / "tty").symlink_to(os.ttyname(slave))
            probe.until(lambda: os.write(master, sentence) and fixes and fixes[-1].status.status == status)  # noqa: B023
            probe.until(lambda: probe.has_said("gps", words))  # noqa: B023
            (tmp_path / "tty").unlink()
            os.close(master)
            os.close(slave)
    assert (fixes[-1].latitude, fixes[-1].position_covariance[0]) == pytest.approx((31.84472967, 2.4**2))
    assert abs(messages.stamp_of(fixes[-1]) - stamp_now()) < 30e9


def test_the_imu_publishes_si_units_less_its_bias():
    script = """if True:
        import sys, numpy as np, smbus2
        sys.path.insert(0, sys.argv[1])
        from devices import Mpu6050Bus
        noise = np.random.default_rng(0).normal
        smbus2.SMBus = lambda _: Mpu6050Bus(iter(lambda: (noise([4, 0, 1], 0.05), noise([0, 0, 1], 0.002)), None))
        from weld_imu_gps.imu_node import ImuNode
        ImuNode.main()"""
    with Probe() as probe:
        samples = probe.listen("sensor_msgs/Imu", "imu/data_raw")
        probe.start(sys.executable, "-c", script, Path(__file__).parents[1])
        probe.until(lambda: len(samples) > 250)
    last = messages.imu_of(samples[-1])
    assert [*last.gyro, *last.accel] == pytest.approx([0, 0, 0, 0, 0, 9.81], abs=0.1)
    assert np.abs(last.gyro).max() < 0.005
    assert (samples[-1].orientation_covariance[0], samples[-1].angular_velocity_covariance[0] > 0) == (-1, True)


def test_the_trolley_on_a_side_by_side_video(tmp_path):
    lap = SimulatedLap(scenario(wobble=0))
    writer = cv2.VideoWriter(str(tmp_path / "pair.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (1280, 480))
    frame = np.hstack([lap.picture(side, 0, jpeg=False) for side in ("left", "right")])
    for _ in range(40):
        writer.write(frame)
    writer.release()
    for side, camera in lap.pair.cameras.items():
        write_camera(tmp_path / f"{side}.yaml", camera, date="2027-01-01")
    rig = {
        "cameras": {
            "layout": "side_by_side",
            "left": str(tmp_path / "pair.avi"),
            "calibration": str(tmp_path),
            "snapshots": str(tmp_path),
        },
        "imu": {"bus": 99},
        "gps": {"port": str(tmp_path / "tty")},
        "mounts": {"left_camera_optical_frame": [0.0, 15.0, 120.0, 180.0, 0.0, -90.0], "imu_link": [0.0] * 6},
    }
    (tmp_path / "rig.yaml").write_text(
        yaml.dump({f"/**/{node}": {"ros__parameters": each} for node, each in rig.items()})
    )
    with Probe() as probe:
        mounts, clouds = (
            probe.listen("tf2_msgs/TFMessage", "tf_static", latched=True),
            probe.listen("sensor_msgs/PointCloud2", "stereo/points2"),
        )
        probe.launch("trolley", rig=tmp_path / "rig.yaml", bags=tmp_path / "bags")
        probe.run("weld_stereo", "stereo", use_sim_time="true")
        probe.until(
            lambda: (
                clouds and mounts and probe.has_said("imu", "/dev/i2c-99") and probe.has_said("cameras", "has ended")
            )
        )
        assert not probe.call("weld_interfaces/srv/StartJoint", "joint/start", wall_mm=-1.0).success
        started = probe.command("weld", "start", "--weld", "../=W 7", "--wall", 8, "--operator", "AB")
        assert "is still open" in probe.call("weld_interfaces/srv/StartJoint", "joint/start").message, started.stderr
        doctor = probe.command("weld", "doctor")
        assert probe.command("weld", "stop").stdout == started.stdout
        assert probe.command("weld", "snapshot").stdout == f"{tmp_path}\n"
    np.testing.assert_allclose(
        messages.mounts_of(mounts[0])[0].pose[:3], [[0, -1, 0, 0], [-1, 0, 0, 0.015], [0, 0, -1, 0.12]], atol=1e-6
    )
    assert np.percentile(np.frombuffer(clouds[0].data, np.float32)[2::4], 5) == pytest.approx(0.12, abs=0.001)
    assert "ok    left camera" in doctor.stdout
    assert "FAIL  IMU: /imu/data_raw is silent" in doctor.stdout
    assert len(list(tmp_path.glob("*[0-9].png"))) == 2
    (record,) = json_lines("inspect", tmp_path / "bags", "--out", tmp_path / "out")
    assert (record["weld"], record["operator"], record["verdict"]) == ("../=W 7", "AB", "incomplete")
    assert record["calibration"]["date"] == "2027-01-01"


def test_the_drivers_load_nothing_heavy():
    nodes = (
        "weld_camera_driver.camera_node, weld_imu_gps.imu_node, weld_imu_gps.gps_node, weld_bringup.nodes.recorder_node"
    )
    command = [sys.executable, "-c", f"import sys, {nodes}, weld_bringup.nodes.mounts_node; print(*sys.modules)"]
    assert not {"numba", "onnxruntime", "open3d"} & set(
        subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    )
