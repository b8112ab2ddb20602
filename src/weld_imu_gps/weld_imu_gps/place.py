"""Where on the map a lap was driven, and when."""

from dataclasses import dataclass

import numpy as np

from weld_core.errors import InputError
from weld_core.samples import Fix, Frame, TrueTime

_METRES_PER_DEGREE = 111_320
#: Fixes that stay this far apart are of two joints, not of a wandering receiver.
_APART_M = 40.0
_MOST_FIXES = 4096


@dataclass(frozen=True)
class Whereabouts:
    first_stamp_ns: int | None
    #: Latitude and longitude.
    position: tuple[float, float] | None
    #: The true time of the first stamp, if the GPS told it.
    utc_ns: int | None


class Place:
    def __init__(self) -> None:
        self._fixes: list[tuple[float, float]] = []
        self._first_stamp_ns: int | None = None
        self._time: TrueTime | None = None

    def add(self, sample: Fix | TrueTime | Frame) -> None:
        if isinstance(sample, TrueTime):
            self._time = self._time if self._time and self._time.stamp_ns else sample
        elif isinstance(sample, Frame):
            if sample.side == "left" and not self._first_stamp_ns:
                self._first_stamp_ns = sample.stamp_ns
        elif sample.valid:
            self._fixes.append((sample.latitude, sample.longitude))
        if len(self._fixes) > _MOST_FIXES:
            del self._fixes[::2]

    def finish(self) -> Whereabouts:
        first, time = self._first_stamp_ns, self._time
        utc_ns = first + time.utc_ns - time.stamp_ns if time and time.stamp_ns and first else None
        return Whereabouts(first, self._position(), utc_ns)

    def _position(self) -> tuple[float, float] | None:
        """The median latitude and longitude, or None without a fix."""
        if not self._fixes:
            return None
        fixes = np.array(self._fixes)
        fixes[:, 1] = np.unwrap(fixes[:, 1], period=360)
        latitude, longitude = np.median(fixes, axis=0).tolist()
        third = len(fixes) // 3
        if third >= 3:
            moved = np.median(fixes[-third:], axis=0) - np.median(fixes[:third], axis=0)
            metres = np.hypot(moved[0], moved[1] * np.cos(np.radians(latitude))) * _METRES_PER_DEGREE
            if metres > _APART_M:
                raise InputError(
                    f"the GPS moves {metres:.0f} m, so this is more than one joint: record one bag for each"
                )
        return latitude, (longitude + 180) % 360 - 180
