import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from weld_core.filters import fill_gaps, ring_median, ring_runs


@settings(derandomize=True, deadline=None)
@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_runs_cover_each_true_once_and_join_across_the_end(flags):
    flags = np.array(flags)
    runs = ring_runs(flags)
    assert sorted(index % len(flags) for run in runs for index in run) == np.flatnonzero(flags).tolist()
    assert len(runs) == (1 if flags.all() else (flags & ~np.roll(flags, 1)).sum())


def test_the_median_wraps():
    assert ring_median(np.array([9, 0, 0, 0, 9]), 3).tolist() == [9, 0, 0, 0, 9]


def test_gaps_take_the_nearest_value():
    assert fill_gaps(np.array([[1, np.nan, np.nan, 4]], np.float32)).tolist() == [[1, 1, 4, 4]]
