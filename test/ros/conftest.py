import pytest

from laps import scenario
from weld_sim.lap import SimulatedLap


@pytest.fixture(scope="session")
def sound_bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound") / "lap"
    SimulatedLap(scenario(fps=4)).save(folder)
    return folder
