"""How far two cameras were out of step, beyond what their stamps say, from the pictures of a whole lap.

Each view's pair was already measured with the travel that its own pictures show. That travel, over the speed at which
the views follow each other along the strip, is the delay.
"""

from dataclasses import dataclass, replace

import numpy as np

from weld_surface.tracking import Track
from weld_surface.views.surveyor import Surveyor

#: The trolley stands if it is slower than this share of its usual speed.
_STANDING = 0.12
_LONGEST_DELAY_S = 0.2
#: It drives steadily if its speeds before and after a view differ by under this share.
_STEADY = 0.25
_FEWEST_VIEWS, _FEWEST_ANGLES = 3, 8


@dataclass(frozen=True)
class Delay:
    #: How long after the left picture the right one was taken, beyond their stamps; negative if before, 0 if in step.
    seconds: float = 0.0
    #: Pictures that show travel while the trolley stands come from a bad calibration.
    travels_at_rest: bool = False

    def notes(self) -> list[str]:
        if not self.seconds:
            return []
        late = "right" if self.seconds > 0 else "left"
        return [
            f"The cameras were out of step: by their pictures, the {late} one was {abs(self.seconds) * 1000:.0f} ms "
            "later than the stamps say. This was corrected"
        ]

    def faults(self) -> list[str]:
        return ["the two pictures show travel while the trolley stands; calibrate again"] * self.travels_at_rest


def measure_delay(track: Track, surveyor: Surveyor | None) -> Delay:
    if surveyor is None or len(track.glimpses) < 2 or not any(surveyor.hidden_travel_mm.values()):
        return Delay()
    travel = np.array([surveyor.hidden_travel_mm[each.stamp_ns] for each in track.glimpses])
    steps_s = np.diff([each.stamp_ns for each in track.glimpses]) / 1e9
    speeds = np.diff(np.mean(track.spans, axis=1)) / np.where(steps_s > 0, steps_s, np.nan)
    before, after = np.r_[speeds[0], speeds], np.r_[speeds, speeds[-1]]
    usual = np.nanpercentile(np.abs(speeds), 75)
    steady = (np.abs(after - before) < _STEADY * np.abs(after)) & (np.abs(after) > usual / 2)
    fastest = np.nan_to_num(np.maximum(np.abs(before), np.abs(after)), nan=np.inf)
    slowest = int(fastest.argmin())
    at_rest = float(travel[slowest]) if fastest[slowest] < _STANDING * usual else 0.0
    if abs(at_rest) > surveyor.harmless_travel_mm + fastest[slowest] * _LONGEST_DELAY_S:
        return Delay(travels_at_rest=True)
    out_of_step = steady & (travel != 0)
    if out_of_step.sum() <= max(steady.sum() / 2, _FEWEST_VIEWS):
        return Delay()
    return Delay(float(np.median((travel[out_of_step] - at_rest) / (before + after)[out_of_step] * 2)))


def retime_angles(track: Track, delay: Delay) -> None:
    """Only one of the two cameras is on the IMU's clock. If that is the right one, put the views' angles right.

    Read at the wrong time, the IMU's angle runs ahead of the pictures by as much as the trolley is fast.
    """
    anchors = [(each, each.angle) for each in track.anchors if each.angle and each.angle.from_top and not each.piece]
    if not delay.seconds or len(anchors) < _FEWEST_ANGLES:
        return
    places, angles, rates = np.array([(each.s, angle.angle, angle.rate) for each, angle in anchors]).T
    leads = np.unwrap(angles - places / track.lap() * 2 * np.pi)
    # An accelerometer's bias adds one wave a turn, and an error in the lap's length a slope.
    others = np.c_[np.ones_like(rates), np.cos(angles), np.sin(angles), places * (track.closure is None)]
    lead_s = np.linalg.lstsq(np.c_[rates, others], leads, rcond=None)[0][0]
    if lead_s / delay.seconds > 0.5:
        for each in track.anchors:
            each.angle = each.angle and replace(each.angle, angle=each.angle.angle - each.angle.rate * delay.seconds)
