"""The trolley's angle round the pipe, from its IMU."""

import math

from weld_core.frames import Mounts
from weld_core.samples import Angle, Imu, Mount

_GRAVITY = 9.80665
#: With less of gravity across the pipe than this (a slope over 70°), it does not show the top.
_LEAST_PULL = 0.34 * _GRAVITY
_SHAKE = 0.6  # m/s²
_GYRO_NOISE = 0.003  # rad/√s, with room for an error of scale
_BIAS_WALK = 0.002  # rad/s/√s
_FIRST_BIAS = 0.2  # rad/s
#: On a steep pipe, the trolley is taken to rest for this long at first.
_REST_S = 0.3


class LapAngle:
    """A Kalman filter on angle and gyro bias: the gyro carries the angle through vibration, and gravity holds it."""

    def __init__(self) -> None:
        self._mounts = Mounts()
        self.restart()

    def knows(self, frame_id: str) -> bool:
        return self._mounts.in_base(frame_id) is not None

    def restart(self) -> None:
        """Forget all but the mounts, as for a new joint."""
        self._first_ns: int | None = None
        self._last_ns = 0
        self._angle = self._bias = self._pull = 0.0
        self._count = 0
        #: Variance of the angle, its covariance with the bias, and variance of the bias.
        self._spread = (math.pi**2, 0.0, _FIRST_BIAS**2)

    def add(self, sample: Imu | Mount) -> Angle | None:
        if isinstance(sample, Mount):
            self._mounts.add(sample)
            return None
        mount = self._mounts.in_base(sample.frame_id)
        if mount is None or (self._first_ns is not None and sample.stamp_ns <= self._last_ns):
            return None
        rate = float(mount[1, :3] @ sample.gyro)
        forward, _, up = (mount[:3, :3] @ sample.accel).tolist()
        if not math.isfinite(rate + forward + up):
            return None
        if self._first_ns is None:
            self._first_ns = self._last_ns = sample.stamp_ns
        self._predict(rate, (sample.stamp_ns - self._last_ns) / 1e9)
        self._last_ns = sample.stamp_ns
        self._count += 1
        self._pull += (math.hypot(forward, up) - self._pull) / min(self._count, 200)
        from_top = self._pull > _LEAST_PULL
        if from_top:
            self._correct(math.atan2(-forward, up), _SHAKE / self._pull)
        elif sample.stamp_ns - self._first_ns < _REST_S * 1e9:
            self._bias += (rate - self._bias) / self._count
        return Angle(sample.stamp_ns, self._angle, rate - self._bias, from_top)

    def _predict(self, rate: float, dt: float) -> None:
        self._angle += (rate - self._bias) * dt
        aa, ab, bb = self._spread
        # Across a gap in the stream, the trolley may have changed its speed.
        guess = (0.3 * dt) ** 2 if dt > 0.2 else 0.0
        self._spread = (
            aa - 2 * dt * ab + dt * dt * bb + _GYRO_NOISE**2 * dt + guess,
            ab - dt * bb,
            bb + _BIAS_WALK**2 * dt,
        )

    def _correct(self, measured: float, noise: float) -> None:
        aa, ab, bb = self._spread
        miss = math.remainder(measured - self._angle, math.tau)
        total = aa + max(noise**2, miss**2 / 9 - aa)  # A knock counts for less.
        self._angle += aa / total * miss
        self._bias += ab / total * miss
        self._spread = (aa - aa * aa / total, ab - aa * ab / total, bb - ab * ab / total)
