import numpy as np
import pytest

from weld_sim.scans.fillet import Fillet


@pytest.mark.parametrize(
    ("legs", "bulge", "angle_deg", "throat", "convexity"),
    [((6, 6), 0, 90, 4.243, 0), ((6, 9), 1, 90, 4.243, 1), ((6, 6), -0.5, 90, 3.743, 0), ((6, 6), 0, 120, 3, 0)],
)
def test_the_truth_is_that_of_plane_geometry(legs, bulge, angle_deg, throat, convexity):
    truth = Fillet(50, legs, bulge, angle_deg, waver=0, ripple=0).truth(np.arange(50.0))
    assert truth["throat"] == pytest.approx(throat, abs=0.03)
    assert truth["convexity"] == pytest.approx(convexity, abs=0.03)
