from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

from weld_core import messages
from weld_core.bag_writer import build
from weld_core.errors import InputError
from weld_core.frames import Mounts, pose_from
from weld_core.samples import Fix, Mount

STORE = get_typestore(Stores.ROS2_JAZZY)
BGR = np.full((6, 8, 3), (30, 120, 220), np.uint8)


def image(encoding, pixels, padding=0, big=False):
    rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    fields = {"encoding": encoding, "height": 6, "width": 8, "step": rows.shape[1], "data": rows.ravel()}
    return build(STORE, messages.IMAGE, fields | {"is_bigendian": int(big)})


def mosaic(pattern):
    return np.tile(np.array([BGR[0, 0, "bgr".index(colour)] for colour in pattern]).reshape(2, 2), (3, 4))


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "pixels", "big"),
    [
        ("bgr8", BGR, False),
        ("rgb8", BGR[..., ::-1].copy(), False),
        ("rgba8", cv2.cvtColor(BGR, cv2.COLOR_BGR2RGBA), False),
        ("bgr16", (BGR.astype(int) * 256 + 7).astype("<u2"), False),
        ("bgr16", (BGR.astype(int) * 256 + 7).astype(">u2"), True),
        *((f"bayer_{pattern}8", mosaic(pattern), False) for pattern in ("rggb", "bggr", "gbrg", "grbg")),
    ],
)
def test_every_layout_gives_the_same_pixels(encoding, pixels, big, padding):
    np.testing.assert_array_equal(messages.image_of(image(encoding, pixels, padding, big)), BGR)


def test_short_or_unknown_images_are_refused():
    with pytest.raises(InputError, match="do not fit"):
        messages.image_of(image("bgr8", BGR[..., 0].copy()))
    with pytest.raises(InputError, match="'32FC4' is not supported"):
        messages.image_of(image("32FC4", BGR))


@settings(derandomize=True, deadline=None)
@given(st.tuples(*[st.floats(-3, 3)] * 3), st.tuples(*[st.floats(-1, 1)] * 3))
def test_a_mount_survives_its_message(turn, shift):
    pose = pose_from(np.array(turn), shift)
    (mount,) = messages.mounts_of(build(STORE, messages.TF, messages.mount_fields(0, [Mount("a", "b", pose)])))
    np.testing.assert_allclose(mount.pose, pose, atol=1e-4)


def test_mounts_chain_through_any_root():
    mounts = Mounts()
    mounts.add(Mount("footprint", "base_link", pose_from(np.zeros(3), (0, 0, 1))))
    mounts.add(Mount("footprint", "head", pose_from(np.array([0, 0, np.pi / 2]), (0, 0, 3))))
    mounts.add(Mount("head", "camera", pose_from(np.zeros(3), (1, 0, 0))))
    np.testing.assert_allclose(mounts.in_base("camera")[:3, 3], [0, 1, 2], atol=1e-9)
    assert mounts.in_base("elsewhere") is None


@pytest.mark.parametrize(
    ("latitude", "longitude", "status", "valid"),
    [(52, 5, 0, True), (52, 5, -1, False), (52, 5, -2, False), (0, 0, 0, False), (np.nan, 5, 0, False)],
)
def test_only_a_real_fix_is_valid(latitude, longitude, status, valid):
    message = build(STORE, messages.FIX, messages.fix_fields(Fix(0, latitude, longitude, True)))
    message.status = SimpleNamespace(status=status)
    assert messages.fix_of(message).valid is valid
