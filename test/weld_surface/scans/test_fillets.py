"""The fillet gauge, against the exact truth of rendered scans."""

from dataclasses import replace

import numpy as np
import pytest

from scans import FAULTY, fillet_scan
from weld_sim.scans.fillet import Fillet, Undercut
from weld_surface.scans.cleaning import cleaned
from weld_surface.scans.faces import faces_of
from weld_surface.scans.fillets import fillets_of

CASES = {
    "square": ("corner", Fillet(70, (6, 8)), FAULTY),
    "acute and concave": ("corner", Fillet(70, (8, 8), -0.5, angle_deg=65), FAULTY),
    "obtuse, with lines along the weld": (
        "corner",
        Fillet(70, angle_deg=118),
        replace(FAULTY, skew_deg=90, line_mm=0.6),
    ),
    "both sides of a web": ("tee", Fillet(70, angle_deg=80), replace(FAULTY, skew_deg=30, thinning=0.5)),
    "three welds that meet": ("junction", Fillet(70), FAULTY),
    "a lap with a bare edge": ("lap", Fillet(70, (6, 5), -0.3, step=8), FAULTY),
    "a lap that is all weld": ("lap", Fillet(70, (7, 6.5), step=6), FAULTY),
    "a stub": ("stub", Fillet(np.pi * 34, (5, 6)), FAULTY),
}


def gauged(scan):
    cloud = cleaned(scan.points, None)
    return fillets_of(cloud, faces_of(cloud)), cloud.origin


@pytest.mark.parametrize("case", CASES)
def test_legs_and_throat_are_within_a_fifth_of_a_millimetre(case):
    scan = fillet_scan(*CASES[case])
    fillets, origin = gauged(scan)
    assert len(fillets) == len(scan.truth)
    for truth in scan.truth:
        middle = truth["root"][len(truth["root"]) // 2]
        sections = min(fillets, key=lambda each: np.linalg.norm(each.roots + origin - middle, axis=1).min()).sections
        assert sections.gauged.mean() > 0.6
        assert sorted(np.nanmean(sections.legs, 1)) == pytest.approx(sorted(truth["legs"].mean(1)), abs=0.2)
        for size in ("throat", "convexity"):
            assert np.nanmean(getattr(sections, size)) == pytest.approx(truth[size].mean(), abs=0.2)


@pytest.mark.parametrize("side", [0, 1])
def test_an_undercut_is_gauged_on_either_plate(side):
    scan = fillet_scan("corner", Fillet(70, undercut=Undercut(side, 35, 20, 0.9, 1.6)), replace(FAULTY, holes=0))
    (fillet,), _ = gauged(scan)
    assert sorted(np.nanmax(fillet.undercut[0], axis=1)) == pytest.approx([0, 0.9], abs=0.15)


def test_a_junction_is_named_and_not_gauged():
    fillets, _ = gauged(fillet_scan("junction", Fillet(70), replace(FAULTY, holes=0, ghosts=0)))
    for fillet in fillets:
        assert "another weld" in " ".join(fillet.sections.reasons[[0, -1]])
        assert np.nanmax(fillet.sections.legs) < 8
