"""The gauge on rings that are drawn as heights, with no cameras in between."""

import numpy as np
import pytest

from weld_core.settings import Job
from weld_fusion.shape_flaws import ShapeGauge
from weld_surface.canvas import Sheet
from weld_surface.gauging.maps import Y
from weld_surface.profile import gauge
from weld_surface.ring import Layout, Ring
from weld_surface.view import CELL_MM, STATION
from weld_surface.views.weld_finder import bare_steel, find_weld, usual_section
from weld_verdict.limits.limits_file import standard_of

STATIONS, CAP_MM = 360, 1.5
S = np.arange(STATIONS)[:, None] + 0.5
COSINE = np.cos(S / STATIONS * 2 * np.pi)
#: Beyond the +y toe, and beyond the −y toe.
OUT, OTHER = Y - 43.0, 29.0 - Y
CAP = CAP_MM * (1 - ((Y - 36) / 7) ** 2).clip(0)
FITTINGS = {
    "plain": 0 * OUT,
    "hub": 0.27 * (OUT - 6).clip(0),
    "steep hub near the toe": 0.58 * (OUT - 2).clip(0),
    "gentle cone": 0.08 * (OUT - 6).clip(0),
    "cone from the toe": -0.2 * OUT.clip(0),
    "thicker wall": 0.4 * (OUT - 1).clip(0, 6),
    "elbow": COSINE * ((OUT.clip(0) + 7) ** 2 - 49) / 300,
    "eccentric reducer": -0.15 * (1 + COSINE) * (OUT - 8).clip(0),
    "tee": ((1 + COSINE) / 2) ** 8 * (OUT - 10).clip(0) ** 2 / 40,
    "two hubs": 0.2 * (OUT - 4).clip(0) + 0.4 * (OTHER - 9).clip(0),
}


def hollow(depth_mm, out_mm, width_mm, length_mm, middle=0.0):
    along = np.abs((S - middle + STATIONS / 2) % STATIONS - STATIONS / 2)
    return (
        -depth_mm * ((length_mm / 2 - along) / 4 + 0.5).clip(0, 1) * (1 - (2 * (OUT - out_mm) / width_mm) ** 2).clip(0)
    )


def profile_of(extra, hidden=False):
    height = (
        CAP
        + extra
        + 0.3 * COSINE * ((Y - 36) / 7).clip(-1, 1)
        + np.random.default_rng(0).normal(0, 0.1, (STATIONS, len(Y)))
    )
    shown = ~np.broadcast_to(hidden, height.shape)
    sheet = Sheet.blank(STATIONS)
    sheet.smoothed[:] = sheet.evidence[:] = np.dstack([shown, shown * height]) * 50
    sheet.weld[:] = 1, 29 / CELL_MM, 43 / CELL_MM
    sheet.finest_crack[:] = np.where(shown[:, STATION // 2 :: STATION], 0.2, np.inf)
    layout = Layout(0, STATIONS, 0, STATIONS / np.pi, from_top=True)
    return gauge(Ring(layout, sheet, np.zeros(STATIONS, bool), 0, 0, None, (), np.empty((0, 2))))


def flaws_of(extra):
    found = ShapeGauge(profile_of(extra), standard_of(Job(wall_mm=8))).findings()
    return [(each.kind, each.sizes["depth_mm"]) for each in found]


def near(kind, depth_mm, within=0.1):
    return kind, pytest.approx(depth_mm, abs=within)


@pytest.mark.parametrize("name", FITTINGS)
def test_a_fitting_changes_no_reading(name):
    profile = profile_of(FITTINGS[name])
    assert np.abs(profile.cap_height - CAP_MM).max() < 0.1
    assert np.abs(profile.high_low - 0.6 * COSINE[:, 0]).max() < 0.2
    assert flaws_of(FITTINGS[name]) == []


@pytest.mark.parametrize("name", FITTINGS)
def test_the_weld_is_found_beside_a_fitting(name):
    coarse = np.broadcast_to(CAP + FITTINGS[name], (STATIONS, len(Y)))[:60, ::2].astype(np.float32)
    weld = find_weld(coarse)
    assert np.array(weld) * CELL_MM == pytest.approx([29, 43], abs=0.8)
    assert bare_steel(usual_section(coarse), weld) == (0, len(Y))


@pytest.mark.parametrize("name", FITTINGS)
def test_an_undercut_and_a_gouge_are_gauged_on_any_fitting(name):
    found = flaws_of(FITTINGS[name] + hollow(0.9, 1, 2.6, 30, middle=90) + hollow(1.2, 11, 5, 30))
    assert found == [near("undercut", 0.9, 0.15), near("gouge", 1.2, 0.15)]


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        (hollow(1.6, 4.5, 5, 30), [near("gouge", 1.6, 0.15)]),
        (hollow(1.0, 9, 12, 45), [near("dent", 1.0, 0.2)]),
        (hollow(1.0, 10, 16, 6), [near("gouge", 1.0, 0.2)]),
        (hollow(0.8, 12, 5, 1000), [near("gouge", 0.8)]),
        (hollow(0.8, 1, 2.6, 1000), [near("undercut", 0.8)]),
        (hollow(1.5, 1.8, 5, 1000), [near("undercut", 1.5)]),
        (hollow(1.2, 1, 2.6, 30) + hollow(0.7, 5, 4, 30), [near("undercut", 1.2), near("gouge", 0.7, 0.15)]),
        (hollow(0.3, 10, 0.8, 8), []),
    ],
    ids=["by the toe", "dent", "across", "all round", "undercut all round", "wide groove all round", "both", "stamp"],
)
def test_each_hollow_is_named_once(extra, expected):
    assert flaws_of(extra) == expected


def test_shine_in_a_third_of_a_view_does_not_split_the_cap():
    coarse = np.tile(CAP, (60, 1))
    coarse[20:40] -= 2.5 * np.exp(-((Y - 34) ** 2))
    assert np.array(find_weld(coarse[:, ::2].astype(np.float32))) * CELL_MM == pytest.approx([29, 43], abs=0.8)


def test_a_pit_widens_the_depth_of_the_undercut_that_holds_it():
    profile = profile_of(hollow(0.8, 1, 2.6, 40) + hollow(1.0, 1, 2.6, 6))
    (found,) = ShapeGauge(profile, standard_of(Job(wall_mm=8))).findings()
    depth, uncertainty = found.sizes["depth_mm"], found.uncertainties["depth_mm"]
    assert 0.5 < depth - uncertainty < 0.8 < 1.6 < depth + uncertainty


def test_a_limit_on_gouges_has_shallower_ones_called(tmp_path):
    limits = tmp_path / "limits.yaml"
    limits.write_text("title: Site\nrules: [{kind: gouge, rule: Gouges, measure: depth_mm, limit: {fixed: 0.25}}]")
    profile = profile_of(hollow(0.33, 10, 6, 30))
    shipped, own = (standard_of(Job(wall_mm=8, standard=name)) for name in (None, str(limits)))
    assert [[flaw.kind for flaw in ShapeGauge(profile, each).findings()] for each in (shipped, own)] == [[], ["gouge"]]


def test_only_what_is_hidden_all_round_narrows_the_band():
    def band(hidden):
        return [side.band_mm for side in profile_of(0, hidden).beside]

    assert band(12 + COSINE < OUT) == [20, pytest.approx(10, abs=1)]
    assert band(OTHER > 5.5) == [5, 20]
    assert band((OUT > 12) & (S < 200)) == [20, 20]


@pytest.mark.parametrize(
    "cover", [3 * ((OUT > 10) & (OUT < 22)), (0.4 * (OUT - 10)).clip(0, 0.6)], ids=["clamp", "coating"]
)
def test_bare_steel_ends_at_a_cover(cover):
    coarse = np.tile(CAP + cover, (60, 1))[:, ::2].astype(np.float32)
    first, stop = bare_steel(usual_section(coarse), find_weld(coarse))
    assert (first, stop * CELL_MM) == (0, pytest.approx(52, abs=1))
