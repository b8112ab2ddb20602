import numpy as np

from weld_core.samples import Angle, Frame
from weld_surface.keyframes import Keyframes


def streams(lag_ns=0):
    frames = [Frame(n * 10**8 + lag, side, None) for n in range(60) for side, lag in (("left", 0), ("right", lag_ns))]
    return frames + [Angle(n * 10**7, n * 0.005, 0.5, True) for n in range(620)]


def chosen(samples):
    keyframes, found = Keyframes(), []
    keyframes.spacing = 0.17
    for sample in samples:
        keyframes.add(sample)
        found += iter(keyframes.next, None)
    return found + list(iter(lambda: keyframes.next(ended=True), None))


def test_keyframes_are_never_further_apart_than_the_spacing():
    gaps = np.diff([each.angle.angle for each in chosen(sorted(streams(), key=lambda sample: sample.stamp_ns))])
    assert gaps.max() <= 0.17
    assert np.median(gaps) > 0.14


def test_the_order_of_arrival_changes_nothing():
    def stamps(delay_of):
        samples = sorted(streams(), key=lambda sample: sample.stamp_ns + delay_of(getattr(sample, "side", "imu")))
        return [(each.left.stamp_ns, each.right.stamp_ns, each.angle) for each in chosen(samples)]

    assert (
        stamps(lambda _: 0)
        == stamps({"left": 0, "right": 4e8, "imu": 9e8}.get)
        == stamps({"left": 9e8, "right": 0, "imu": 0}.get)
    )


def test_a_late_right_frame_comes_with_the_turn_between_the_two():
    first = chosen(sorted(streams(lag_ns=3 * 10**7), key=lambda sample: sample.stamp_ns))[1]
    assert first.right.stamp_ns - first.left.stamp_ns == 3 * 10**7
    assert abs(first.turn - 0.015) < 1e-6
