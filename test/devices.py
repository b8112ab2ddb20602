"""Stand-ins for hardware that no test machine has, each behaving as its data sheet says."""

import struct

import numpy as np


class Mpu6050Bus:
    """An I2C bus with an MPU-6050 on it, which reads what `motion` gives in °/s and g."""

    def __init__(self, motion, identity=0x68):
        self.motion, self.registers = iter(motion), {0x75: identity, 0x6B: 0x40}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def read_byte_data(self, address, register):
        if address != 0x68:
            raise OSError(121, "Remote I/O error")
        return self.registers.get(register, 0)

    def write_byte_data(self, _, register, value):
        reset = register == 0x6B and value & 0x80
        self.registers = {0x75: self.registers[0x75], 0x6B: 0x40} if reset else self.registers | {register: value}

    def read_i2c_block_data(self, _, register, count):
        assert (register, count) == (0x3B, 14)
        if self.registers[0x6B] & 0x40:
            return [0] * 14
        gyro, accel = next(self.motion)
        per_degree, per_g = (
            131 / 2 ** (self.registers.get(0x1B, 0) >> 3),
            16384 / 2 ** (self.registers.get(0x1C, 0) >> 3),
        )
        return list(
            struct.pack(">7h", *np.round([*np.multiply(accel, per_g), 0, *np.multiply(gyro, per_degree)]).astype(int))
        )
