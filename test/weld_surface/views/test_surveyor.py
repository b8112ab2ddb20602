"""One rendered keyframe, from cameras that are not quite as they should be."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from laps import scenario
from weld_core.errors import InputError
from weld_core.samples import FISHEYE, Frame
from weld_sim.lap import SimulatedLap
from weld_surface.views.pair_pose import UnusableError
from weld_surface.views.pairing import Keyframe
from weld_surface.views.surveyor import Surveyor

RADIUS = 114.3 / 2


@cache
def lap(roll_deg=0):
    return SimulatedLap(scenario(roll_deg=roll_deg))


def shots(lag_s=0.0, roll_deg=0):
    return [lap(roll_deg).picture(side, 2 + lag, jpeg=False) for side, lag in (("left", 0), ("right", lag_s))]


def radius_from(images, lag_s=0.0, roll_deg=0, gyro=True, cameras=None):
    rig = lap(roll_deg)
    mount = rig.pair.mounts["left"].copy()
    mount[:3, 3] /= 1000
    turn = rig.motion.angle(2 + lag_s) - rig.motion.angle(2) if gyro else None
    frames = Frame(0, "left", images[0].copy), Frame(round(lag_s * 1e9), "right", images[1].copy)
    return Surveyor(*(cameras or rig.pair.cameras.values()), mount).survey(Keyframe(*frames, None, turn)).radius


@pytest.mark.parametrize("gyro", [True, False])
@pytest.mark.parametrize(("lag_s", "roll_deg"), [(0.003, 0), (-0.008, 0), (0.003, 90)])
def test_cameras_a_few_milliseconds_apart(lag_s, roll_deg, gyro):
    assert radius_from(shots(lag_s, roll_deg), lag_s, roll_deg, gyro) == pytest.approx(RADIUS, rel=0.02)


def test_a_long_lag_along_the_baseline_measures_nothing_without_a_gyro():
    with pytest.raises(UnusableError, match=r"not known well enough|no motion"):
        radius_from(shots(0.1, 90), 0.1, 90, gyro=False)


@pytest.mark.parametrize("lag_s", [0, 0.004, 0.2])
def test_swapped_cameras_are_named(lag_s):
    with pytest.raises((InputError, UnusableError), match="swapped"):
        radius_from(shots(lag_s)[::-1], -lag_s)


def test_a_mount_that_is_not_of_the_optical_frame_is_named():
    with pytest.raises(InputError, match="optical frame"):
        Surveyor(*lap().pair.cameras.values(), np.eye(4))


def test_fisheye_lenses():
    cameras, images = [], []
    for camera, image in zip(lap().pair.cameras.values(), shots(), strict=True):
        cameras.append(replace(camera, distortion_model=FISHEYE, d=np.array([0.02, -0.01, 0, 0])))
        places = camera.pixels(cameras[-1].rays(np.dstack(np.meshgrid(np.arange(640), np.arange(480)))))
        images.append(cv2.remap(image, places.reshape(480, 640, 2).astype(np.float32), None, cv2.INTER_CUBIC))
    assert radius_from(images, cameras=cameras) == pytest.approx(RADIUS, rel=0.015)
