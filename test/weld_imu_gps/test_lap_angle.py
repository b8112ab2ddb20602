from dataclasses import replace

import numpy as np
import pytest

from laps import apart, scenario
from weld_core.errors import InputError
from weld_core.frames import pose_from
from weld_core.samples import Fix, Imu, Mount
from weld_imu_gps.lap_angle import LapAngle
from weld_imu_gps.place import Place
from weld_sim.motion import Motion


def follow(edit=lambda imu: imu, **changes):
    motion = Motion(scenario(**{"diameter_mm": 273.0} | changes))
    tracker = LapAngle()
    tracker.add(Mount("base_link", "imu", motion.imu_mount))
    told = {
        time: angle
        for time in np.arange(0, min(motion.duration_s, 20), 0.01)
        if (angle := tracker.add(edit(Imu(round((100 + time) * 1e9), "imu", *motion.imu(time)))))
    }
    times, angles = list(told), list(told.values())
    return angles, np.degrees([each.angle for each in angles]), np.degrees([motion.angle(time) for time in times])


@pytest.mark.parametrize("imu_turn", [(0, 0, 0), (np.pi, 0, 0), (1.0, -2.0, 0.4)])
@pytest.mark.parametrize("lap_deg", [375, -375])
def test_the_angle_holds_through_bias_and_vibration_on_any_mount(imu_turn, lap_deg):
    angles, got, true = follow(imu_turn=imu_turn, lap_deg=lap_deg, gyro_bias_dps=20, slope_deg=30)
    assert angles[-1].from_top
    assert apart(got, true)[150:].max() < 1.5
    assert got[-1] - got[150] == pytest.approx(true[-1] - true[150], abs=2)


def test_on_a_vertical_pipe_the_angle_runs_from_the_start():
    angles, got, true = follow(slope_deg=88, gyro_bias_dps=20)
    assert not any(each.from_top for each in angles)
    assert np.abs(got - (true - true[0])).max() < 3


def in_degrees(imu):
    return replace(imu, gyro=np.degrees(imu.gyro))


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        (in_degrees, {}),
        (in_degrees, {"diameter_mm": 1420, "speed_mm_s": 20, "gyro_bias_dps": 0}),
        (lambda imu: replace(in_degrees(imu), accel=imu.accel / 9.81), {"slope_deg": 30}),
        (lambda imu: replace(imu, stamp_ns=imu.stamp_ns // 10**8 * 10**8 + imu.stamp_ns % 10**8 // 100), {}),
        (lambda imu: replace(imu, stamp_ns=imu.stamp_ns // (4 * 10**7) * 4 * 10**7), {}),
        (lambda imu: replace(imu, stamp_ns=imu.stamp_ns - 50 * 10**9 * (imu.stamp_ns > 104e9)), {}),
        (lambda imu: replace(imu, stamp_ns=imu.stamp_ns * (imu.stamp_ns % 10**9 > 0)), {}),
    ],
    ids=["degrees", "degrees, slowly", "degrees and g", "bursts", "repeats", "set back", "zeros"],
)
def test_the_angle_holds_in_other_units_and_through_bad_stamps(edit, changes):
    angles, got, true = follow(edit, **changes)
    assert angles[-1].from_top and len(angles) > 400
    assert apart(got, true)[len(got) // 8 :].max() < 2


def test_degrees_on_a_vertical_pipe():
    _, got, true = follow(in_degrees, slope_deg=88)
    assert got[-1] - got[300] == pytest.approx(true[-1] - true[300], abs=3)


def test_a_real_chip_in_degrees_and_g_upside_down_with_bursty_stamps(data):
    accel, gyro = (
        np.loadtxt(data / f"mpu6050/rotate-ccw-around-y-pointing-left.{name}.csv", delimiter=",", skiprows=1)
        for name in ("accelerometer", "gyroscope")
    )
    # The log's z axis is mirrored, which no mount can say. Undo that, and turn the chip over.
    accel, gyro = accel * [1, 1, -1, 1], gyro * [1, -1, -1, 1]
    tracker = LapAngle()
    tracker.add(Mount("base_link", "imu", pose_from(np.array([np.pi, 0, 0]))))
    angles = [tracker.add(Imu(round(a[0] * 1e9), "imu", g[1:], a[1:])) for a, g in zip(accel, gyro, strict=True)]
    got = np.degrees([each.angle for each in angles if each])
    assert (apart(got[20], 0) < 15, abs(got[-1] - got[20])) == (True, pytest.approx(720, abs=15))


def place_of(*fixes):
    place = Place()
    for latitude, longitude, valid in fixes:
        place.add(Fix(0, latitude, longitude, valid))
    return place.finish().position


def test_the_place_ignores_wild_and_invalid_fixes():
    assert place_of((0, 0, False), (52, 5, True), (53, 9, True), (52, 5, True)) == (52, 5)
    assert place_of((52, 5, False)) is None


def test_fixes_at_two_places_are_two_joints():
    with pytest.raises(InputError, match="more than one joint"):
        place_of(*[(52, 5, True)] * 10, *[(52.001, 5, True)] * 10)
