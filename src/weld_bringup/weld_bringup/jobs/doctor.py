"""`weld doctor`: what is wrong with a rig, and how to mend it."""

import argparse
import importlib.util
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import date
from functools import partial
from itertools import pairwise

import numpy as np
import serial
from smbus2 import SMBus

from weld_bringup.launch.rig_file import RigFile, find_rig, read_rig
from weld_camera_driver.layouts import pictures
from weld_camera_driver.pace import Pace
from weld_camera_driver.stored_calibration import StoredCalibration
from weld_core.errors import InputError
from weld_core.rig_settings import CameraRig, GpsRig, ImuRig
from weld_imu_gps.mpu6050 import GENUINE, Mpu6050
from weld_imu_gps.nmea import NmeaStream, Position
from weld_imu_gps.readings import gps_port
from weld_stereo.rectification import right_from_left

#: What is checked, the check (it returns what it saw, or raises), and how to mend a failure.
Check = tuple[str, Callable[[], str], str]
#: A clock that reads earlier than this has not been set.
_WRITTEN = date(2026, 1, 1)
#: How to get each library that a device needs and pip does not bring.
_INSTALL = dict.fromkeys(
    ("picamera2", "libcamera"),
    "on Raspberry Pi OS, install python3-picamera2 and make the venv with --system-site-packages; "
    "on Ubuntu, which lacks it, use rig:=camera_ros",
)


def run(arguments: argparse.Namespace) -> int:
    checks: list[Check] = [
        ("clock", _clock, "set the date; until then, records take theirs from the GPS or the workstation")
    ]
    rig = arguments.rig and read_rig(find_rig(str(arguments.rig)))
    remappings = rig.remappings() if rig else ()
    if rig and not remappings:
        checks += _devices(rig)
    elif importlib.util.find_spec("rclpy"):
        from weld_bringup.nodes.doctor_node import graph_checks

        checks += graph_checks(arguments.namespace, remappings)
    else:
        checks.append(
            ("ROS", _no_ros, "run `make ros` and `. ros/env.sh` to check topics, or give --rig to check devices")
        )
    failed = False
    for name, check, remedy in checks:
        try:
            print(f"ok    {name}: {check()}")
        except Exception as error:  # Whatever a device's library raises is the finding.
            if isinstance(error, ImportError):
                remedy = _INSTALL.get(error.name or "", f"install the Python library {error.name}")
            print(f"FAIL  {name}: {error}\n      Mend: {remedy}")
            failed = True
    return int(failed)


def _no_ros() -> str:
    raise InputError("rclpy is not installed here")


def _devices(rig: RigFile) -> Iterator[Check]:
    cameras, imu, gps = rig.cameras, rig.imu, rig.gps
    yield "calibration", partial(_calibration, cameras), "take snapshots of the board and run `weld calibrate`"
    yield (
        "cameras",
        partial(_cameras, cameras),
        "stop the drivers; check cables, jumper and light; `rpicam-hello --list-cameras`",
    )
    yield (
        "IMU",
        partial(_imu, imu),
        f"enable I2C, join the group i2c, and look for {imu.address:x} in `i2cdetect -y {imu.bus}`",
    )
    yield (
        "GPS",
        partial(_gps, gps),
        "turn the serial console off, join the group dialout, check the baud rate, go outdoors",
    )


def _clock() -> str:
    if date.today() < _WRITTEN:
        raise InputError(f"the date is {date.today()}, which is before this software was written")
    return str(date.today())


def _calibration(rig: CameraRig) -> str:
    stored = StoredCalibration.of(rig)
    if len(stored.cameras) == 2:
        right_from_left(stored.cameras["left"], stored.cameras["right"])
    if "FAILED" in (stored.dates["last_check"] or ""):
        raise InputError(f"its last check: {stored.dates['last_check']}")
    return f"made {stored.dates['date'] or 'on an unknown date'}; last check: {stored.dates['last_check'] or 'none'}"


def _cameras(rig: CameraRig) -> str:
    with closing(pictures(rig)) as stream:
        shots = [next(stream) for _ in range(6)]
    for side, _, image in shots:
        if image.shape[:2] != (rig.height, rig.width):
            raise InputError(f"the {side} camera gives {image.shape[1]}×{image.shape[0]}, not {rig.width}×{rig.height}")
        if not 25 < np.median(image) < 230:
            raise InputError(
                f"the {side} picture is nearly {'black' if np.median(image) < 128 else 'white'}; change the gain"
            )
    pace = Pace(rig)
    for side, taken_ns, _ in shots:
        if side == "left":
            pace.add(taken_ns)
    lag_ms = min(abs(later[1] - earlier[1]) for earlier, later in pairwise(shots)) / 1e6
    timing = f"{lag_ms:.0f} ms between pictures, top speed {int(pace.top_speed_mm_s)} mm/s"
    return f"{rig.layout}, {rig.width}×{rig.height}, {timing}"


def _imu(rig: ImuRig) -> str:
    with SMBus(rig.bus) as bus:
        chip = Mpu6050(bus, rig.address)
        pull = np.linalg.norm(chip.read()[1])
    if abs(pull - 9.81) > 1.5:
        raise InputError(f"it reads {pull:.1f} m/s² at rest")
    return f"{'an MPU-6050' if chip.identity == GENUINE else f'a clone ({chip.identity:#x})'}, {pull:.2f} m/s²"


def _gps(rig: GpsRig) -> str:
    stream, heard, deadline = NmeaStream(), False, time.monotonic() + 3
    with serial.Serial(gps_port(rig), rig.baud, timeout=0.2) as port:
        while time.monotonic() < deadline:
            for each in stream.add(port.read(512)):
                heard = True
                if isinstance(each, Position) and each.status >= 0:
                    return f"{each.latitude:.5f}, {each.longitude:.5f}"
    raise InputError("it speaks NMEA but has no fix" if heard else f"no NMEA on {gps_port(rig)} at {rig.baud} baud")
