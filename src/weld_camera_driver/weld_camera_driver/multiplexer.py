"""The IVPort V2 camera multiplexer."""

from contextlib import ExitStack

from gpiozero import OutputDevice
from smbus2 import SMBus

from weld_core.errors import InputError
from weld_core.rig_settings import CameraRig

ADDRESS = 0x70
#: Physical header pins: the dual's select pin by jumper, and the quad's pin 7, F1 and F2 by jumper.
_DUAL_PINS = (11, 12, 15, 16, 21, 22, 23, 24)
_QUAD_PINS = ((7, 11, 12), (7, 15, 16), (7, 21, 22), (7, 23, 24))
#: The pins' levels for cameras 1 (left) and 2 (right).
_LEVELS = {"dual": ((0,), (1,)), "quad": ((0, 0, 1), (1, 0, 1))}


class IvPort:
    def __init__(self, rig: CameraRig) -> None:
        if rig.multiplexer == "quad" and rig.jumper > len(_QUAD_PINS):
            raise InputError("a quad IVPort's jumper is 1 to 4")
        pins = (_DUAL_PINS[rig.jumper - 1],) if rig.multiplexer == "dual" else _QUAD_PINS[rig.jumper - 1]
        self._levels = _LEVELS[rig.multiplexer]
        with ExitStack() as opened:
            self._bus = opened.enter_context(SMBus(rig.multiplexer_bus))
            self._pins = [opened.enter_context(OutputDevice(f"BOARD{pin}")) for pin in pins]
            self.close = opened.pop_all().close

    def select(self, index: int) -> None:
        """The I2C channel goes first, then the CSI lanes."""
        self._bus.write_byte_data(ADDRESS, 0x00, 1 << index)
        for pin, level in zip(self._pins, self._levels[index], strict=True):
            pin.value = level
