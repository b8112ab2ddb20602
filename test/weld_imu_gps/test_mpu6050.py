from itertools import repeat

import numpy as np
import pytest

from devices import Mpu6050Bus
from weld_imu_gps.mpu6050 import Mpu6050, RestBias


@pytest.mark.parametrize("identity", [0x68, 0x70, 0x98])
def test_readings_are_in_si_units_on_clones_too(identity):
    gyro, accel = Mpu6050(Mpu6050Bus([((90, -45, 0), (0, -0.5, 1))], identity), 0x68).read()
    np.testing.assert_allclose(gyro, [np.pi / 2, -np.pi / 4, 0], atol=1e-3)
    np.testing.assert_allclose(accel, [0, -4.903, 9.807], atol=2e-3)


def test_a_chip_that_fell_asleep_is_a_fault():
    bus = Mpu6050Bus(repeat(((0, 0, 0), (0, 0, 1))))
    chip = Mpu6050(bus, 0x68)
    bus.write_byte_data(0x68, 0x6B, 0x80)
    with pytest.raises(OSError, match="no longer change"):
        for _ in range(100):
            chip.read()


def test_a_slow_steady_turn_is_not_taken_for_bias():
    rest = RestBias(100)
    for angle in np.arange(500) * 0.0004:
        rest.add(np.array([0, 0.04, 0]), 9.81 * np.array([-np.sin(angle), 0, np.cos(angle)]))
    assert rest.bias is None


def test_the_bias_of_a_real_chip_at_rest(data):
    logs = [data / "mpu6050" / f"unmoved-with-x-pointing-forward.{each}.csv" for each in ("gyroscope", "accelerometer")]
    gyro, accel = (np.loadtxt(log, delimiter=",", skiprows=1)[:1000, 1:] for log in logs)
    chip, rest = Mpu6050(Mpu6050Bus(zip(gyro, accel, strict=True)), 0x68), RestBias(100)
    rates = [rest.add(*chip.read()) for _ in gyro]
    assert np.degrees(rest.bias) == pytest.approx([4.5, 0, 1.1], abs=0.4)
    assert np.abs(np.degrees(np.mean(rates[500:], axis=0))).max() < 0.1
