import numpy as np
import pytest

from laps import apart, scenario
from weld_core.errors import InputError
from weld_core.samples import Fix, Imu, Mount
from weld_imu_gps.lap_angle import LapAngle
from weld_imu_gps.place import Place
from weld_sim.motion import Motion


def follow(**changes):
    motion = Motion(scenario(diameter_mm=273.0, **changes))
    tracker = LapAngle()
    tracker.add(Mount("base_link", "imu", motion.imu_mount))
    times = np.arange(0, motion.duration_s, 0.01)
    angles = [tracker.add(Imu(round(time * 1e9), "imu", *motion.imu(time))) for time in times]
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
