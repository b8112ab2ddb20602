import numpy as np
import pytest

from laps import CRACK, scenario
from weld_core.errors import InputError
from weld_core.settings import Simulation
from weld_sim.fittings import Fitting
from weld_sim.lap import SimulatedLap
from weld_sim.scenario import Flaw, draw_scenario
from weld_sim.steel.bead import CELL_MM
from weld_sim.steel.skin import Skin


def test_a_seed_gives_the_same_lap_and_another_seed_another():
    def picture(seed):
        return SimulatedLap(draw_scenario(Simulation(seed=seed, diameter_mm=114.3))).picture("left", 1.0, jpeg=False)

    first = picture(1)
    assert np.array_equal(first, picture(1))
    assert np.abs(first - picture(2).astype(int)).mean() > 5


def test_true_depth_lies_on_the_pipe():
    lap = SimulatedLap(scenario(cap_width_mm=0, wobble=0))
    assert np.nanmin(lap.pair.shoot("left", lap.motion.base(0))[1]) == pytest.approx(120, abs=0.6)


@pytest.mark.parametrize(
    ("kind", "size_mm", "rise_mm"), [("wall_step", 3, 3), ("reducer", -4, -4), ("eccentric_reducer", 2, 4)]
)
def test_a_fitting_lies_at_its_true_depth(kind, size_mm, rise_mm):
    def depth_beside_weld(*fittings):
        lap = SimulatedLap(scenario(fittings=fittings, wobble=0, start_deg=0))
        return np.nanmin(lap.pair.shoot("left", lap.motion.base(0))[1][:, 150])

    lifted = depth_beside_weld() - depth_beside_weld(Fitting(kind, 1, land_mm=2, size_mm=size_mm, slope=0.4))
    assert lifted == pytest.approx(rise_mm, abs=0.05)


def test_flaws_have_their_stated_sizes():
    skin = Skin(scenario(CRACK, Flaw("undercut", 200, 30, 0.9, 1)).joint)
    assert (skin.owner == 1).sum() * CELL_MM**2 == pytest.approx(14 * 0.3, rel=0.25)
    depths = -skin.layers.height.min(1)
    assert depths.max() == pytest.approx(0.9, abs=0.02)
    assert (depths > 0.45).sum() * CELL_MM == pytest.approx(30, abs=0.5)


def test_an_unknown_flaw_is_named():
    with pytest.raises(InputError, match="'rust' is not one of"):
        draw_scenario(Simulation(flaws="crack,rust"))
