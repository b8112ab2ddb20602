import pytest

from laps import scenario
from weld_sim.lap import SimulatedLap


def pytest_configure(config):
    config.addinivalue_line("markers", "real_time: the nodes must keep up with a lap as it is driven")


@pytest.fixture(scope="session")
def sound_bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound") / "lap"
    SimulatedLap(scenario(fps=4)).save(folder)
    return folder
