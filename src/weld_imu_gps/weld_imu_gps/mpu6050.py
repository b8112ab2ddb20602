"""The MPU-6050 and its clones, over I2C."""

import math
import struct
import time
from collections import deque

import numpy as np
from smbus2 import SMBus

_SAMPLE_DIVIDER, _FILTER, _GYRO_RANGE, _ACCEL_RANGE, _DATA, _POWER, _WHO_AM_I = 0x19, 0x1A, 0x1B, 0x1C, 0x3B, 0x6B, 0x75
GENUINE = 0x68
#: ±250 °/s, and ±4 g so that knocks do not clip.
_RAD_S, _M_S2 = math.radians(1 / 131), 9.80665 / 8192
#: Filter setting 3 passes 42 Hz and delays by this much.
DELAY_NS = 4_800_000
#: The data sheet's noise densities over that band.
GYRO_VARIANCE, ACCEL_VARIANCE = 8.7e-5**2 * 42 * math.pi / 2, 3.9e-3**2 * 44 * math.pi / 2
_STUCK = 50


class Mpu6050:
    def __init__(self, bus: SMBus, address: int) -> None:
        self._bus, self._address = bus, address
        self.identity = bus.read_byte_data(address, _WHO_AM_I)
        bus.write_byte_data(address, _POWER, 0x80)
        time.sleep(0.1)
        for register, value in (
            (_POWER, 0x01),
            (_FILTER, 3),
            (_SAMPLE_DIVIDER, 0),
            (_GYRO_RANGE, 0),
            (_ACCEL_RANGE, 1 << 3),
        ):
            bus.write_byte_data(address, register, value)
        if self.identity != GENUINE:
            # The MPU-6500 and ICM-20689 filter their accelerometer by a register of its own.
            bus.write_byte_data(address, 0x1D, 3)
        time.sleep(0.05)
        self._last: list[int] = []
        self._repeats = 0

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """Angular velocity in rad/s and acceleration in m/s², of one instant."""
        burst = self._bus.read_i2c_block_data(self._address, _DATA, 14)
        self._repeats, self._last = (self._repeats + 1) * (burst == self._last), burst
        if self._repeats >= _STUCK:
            raise OSError("the readings no longer change; a dip in power puts the chip to sleep")
        values = np.array(struct.unpack(">7h", bytes(burst)), float)
        return values[4:] * _RAD_S, values[:3] * _M_S2


class RestBias:
    """The gyro's bias, taken the first time that the trolley is at rest.

    A steady turn looks like a bias to the gyro, but gravity then moves across the accelerometer.
    """

    def __init__(self, samples: int) -> None:
        self._window: deque[np.ndarray] = deque(maxlen=samples)
        self.bias: np.ndarray | None = None

    def add(self, gyro: np.ndarray, accel: np.ndarray) -> np.ndarray:
        """The rate less the bias, once that is known."""
        if self.bias is None:
            self._window.append(np.r_[gyro, accel])
            if len(self._window) == self._window.maxlen:
                window = np.array(self._window)
                first, second = (half.mean(0) for half in np.array_split(window[:, 3:], 2))
                if window[:, :3].std(0).max() < 0.006 and np.linalg.norm(first - second) < 0.05:
                    self.bias = window[:, :3].mean(0)
                self._window.clear()
        return gyro if self.bias is None else gyro - self.bias
