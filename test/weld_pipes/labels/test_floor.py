import numpy as np
import pytest

from weld_pipes.labels.floor import find_floor
from weld_pipes.pipe import Pipe

UP = np.array([0.0, 0.0, 1.0])


def test_only_the_end_that_runs_into_the_floor_is_stopped():
    rng = np.random.default_rng(0)
    ground, wall = rng.uniform((-8, -8, -2.02), (8, 8, -1.98), (500, 3)), rng.uniform((8, -8, -2), (8, 8, 2), (2000, 3))
    floor = find_floor(np.vstack([ground, wall]), UP)
    assert floor.height == pytest.approx(-2, abs=0.03)
    standing, hanging = (Pipe(np.array([4.0, 0, 0]), UP, 0.2, length) for length in (4.0, 2.0))
    lying = Pipe(np.array([4.0, 0, -1.8]), np.array([0.0, 1, 0]), 0.2, 4.0)
    assert floor.stops(standing, -1)
    assert not (floor.stops(standing, 1) or floor.stops(hanging, -1) or floor.stops(lying, -1))
    assert find_floor(wall, UP) is None and find_floor(wall[:0], UP) is None
