import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weld_core.frames import on_pipe, pose_from
from weld_surface.views.pipe_fit import fit_pipe

EYE = np.array([0, 0, 120.0])


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(
    st.floats(50, 1400),
    st.floats(-0.05, 0.05),
    st.floats(-0.05, 0.05),
    st.floats(-5, 5),
    st.sampled_from([0, 0.3, -0.2]),
)
def test_a_pipe_is_fitted_at_any_size_and_skew_beside_any_cone(diameter, roll, yaw, ahead, slope):
    s, y = np.random.default_rng(0).uniform([[-15], [-40]], [[15], [40]], (2, 1500))
    pose = pose_from(np.array([roll, 0, yaw]), (ahead, 0, -diameter / 2))
    height = 2.0 * (np.abs(y) < 5) + slope * (y - 16).clip(0)
    points = on_pipe(diameter, s, y, height) * 1000 @ pose[:3, :3].T + pose[:3, 3]
    pipe = fit_pipe(points, (-7 - roll * diameter / 2, 7 - roll * diameter / 2), EYE)
    assert pipe.radius == pytest.approx(diameter / 2, rel=0.005)
    np.testing.assert_allclose(pipe.pose[:3, 1], pose[:3, 1], atol=1e-3)


def test_a_flat_plate_is_no_pipe():
    points = np.random.default_rng(0).normal(0, [20, 20, 0.02], (1500, 3))
    assert fit_pipe(points, None, EYE) is None
