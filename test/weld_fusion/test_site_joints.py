"""Laps of joints that meet fittings, or that are damaged beside the weld."""

import numpy as np
import pytest

from laps import apart, inspect, inspect_samples, scenario
from weld_core.settings import Topics
from weld_io.bags.reader import Bag
from weld_io.laps.lap_topics import LapTopics
from weld_sim.fittings import Fitting
from weld_sim.scenario import Flaw


def beyond_toe(mm):
    """As the `across` of a flaw beside a cap that is 14 mm wide."""
    return np.sign(mm) + mm / 7


def test_a_sound_joint_between_a_flange_and_a_coating_is_accepted():
    fittings = Fitting("coating", -1, land_mm=12, size_mm=0.6), Fitting("flange", 1, land_mm=4, size_mm=10, slope=0.4)
    record = inspect(scenario(diameter_mm=88.9, fittings=fittings, stamps=2, seam_deg=100))
    assert (record["verdict"], record["findings"]) == ("accept", [])
    assert record["band_mm"] == [pytest.approx(9.5, abs=2.5), 20]
    assert record["pipe"]["diameter_mm"] == pytest.approx(88.9, rel=0.005)
    assert np.median(record["profile"]["cap_height_mm"]) == pytest.approx(1.3, abs=0.1)


def test_damage_is_named_all_across_the_band():
    flaws = (
        Flaw("parent_crack", 30, 22, 0.3, beyond_toe(10)),
        Flaw("arc_strike", 100, 6, 4, beyond_toe(-14)),
        Flaw("gouge", 170, 25, 1.2, beyond_toe(16)),
        Flaw("dent", 310, 18, 1.5, beyond_toe(-11)),
    )
    reducer = Fitting("eccentric_reducer", 1, land_mm=5, size_mm=-12, slope=0.15)
    record = inspect(scenario(*flaws, fittings=(reducer,)))
    crack, strike, gouge, dent = record["findings"]
    assert [each["angle_deg"] for each in record["findings"]] == pytest.approx(
        [each.angle_deg for each in flaws], abs=3
    )
    assert [each["kind"] for each in (crack, strike, gouge, dent)] == ["crack", "arc_strike", "gouge", "dent"]
    assert [each["status"] for each in (crack, gouge, dent)] == ["reject", "review", "review"]
    assert (gouge["depth_mm"], dent["depth_mm"]) == (pytest.approx(1.2, abs=0.15), pytest.approx(1.5, abs=0.3))


def test_slag_on_the_cap_is_for_review():
    record = inspect(scenario(Flaw("slag", 240, 14, 6)))
    assert record["verdict"] == "review"
    assert all(apart(each["angle_deg"], 240) < 10 for each in record["findings"])


@pytest.mark.parametrize(
    ("name", "flaw", "angle_deg", "depth_mm"),
    [("flange-undercut", ("undercut", "reject"), 200.3, 1.0), ("gouged", ("gouge", "review"), 130.0, 1.6)],
)
def test_laps_from_an_independent_renderer(data, name, flaw, angle_deg, depth_mm):
    record = inspect_samples(LapTopics(Bag([data / "recordings" / name / "bag"]), Topics()).samples())
    (found,) = record["findings"]
    assert (record["verdict"], (found["kind"], found["status"]), record["coverage"]) == (flaw[1], flaw, 1)
    assert apart(found["angle_deg"], angle_deg) < 1
    assert found["depth_mm"] == pytest.approx(depth_mm, abs=0.1)
    assert record["pipe"]["diameter_mm"] == pytest.approx(114.3, rel=0.005)
