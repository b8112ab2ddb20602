"""`weld inspect` on rendered scans with no colour, and with holes, reflections, scan lines and points at the origin."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from commands import refusal, weld
from laps import kinds
from scans import FAULTY, MAP_ORIGIN_M, fillet_scan, inspected, on_the_map, sheet_scan
from weld_bringup.api import Decision, Register
from weld_sim.scans.fillet import Fillet, Undercut
from weld_sim.scans.parts import Seam
from weld_sim.scans.scanner import save_scan, sweep

SOUND = Fillet(80, (7, 7), waver=0.15)
BARE = Fillet(90, (0.01, 0.01), 0, waver=0, ripple=0)
SIZED = "--wall", 8, "--throat", 4.5


def cap(s, y):
    return (2 + 0.1 * np.sin(2 * s)) * (1 - (y / 7) ** 2).clip(0)


def undercut_cap(s, y):
    return cap(s, y) - 0.8 * np.exp(-(((y - 7.8) / 0.8) ** 2)) * (np.abs(s - 50) < 15)


def test_a_sound_fillet_on_the_map_is_for_review_with_its_sizes_and_a_relief(tmp_path):
    scan = fillet_scan("corner", SOUND)
    record = inspected(tmp_path, on_the_map(scan.points), *SIZED)
    assert (record["verdict"], record["findings"]) == ("review", [])
    (gauged,) = record["fillet"]["welds"]
    assert (gauged["first_leg_mm"], gauged["second_leg_mm"], gauged["throat_mm"]) == pytest.approx((7, 7, 4.9), abs=0.2)
    assert gauged["root"][1] - MAP_ORIGIN_M == pytest.approx(scan.truth[0]["root"][40] / 1000, abs=0.003)
    assert sum(each is not None for each in record["profile"]["throat_mm"]) > 25
    page = Path(record["report"])
    assert all(text in page.read_text() for text in ("<title>REVIEW: bracket 7.ply", "Fillet weld", "Shaded relief"))
    assert cv2.imread(str(page.with_name("band.jpg")))[:400, :, 0].std() > 10


@pytest.mark.parametrize(
    ("flawed", "options", "expected"),
    [
        (replace(SOUND, undercut=Undercut(1, 40, 25, 1.0)), SIZED, {("undercut", "reject")}),
        (replace(SOUND, legs=(4.5, 4.5)), SIZED, {("insufficient_throat", "reject")}),
        (replace(SOUND, legs=(4.5, 4.5)), ("--wall", 8), set()),
        (replace(SOUND, legs=(10.5, 10.5)), SIZED, {("excess_throat", "reject")}),
        (replace(SOUND, legs=(7, 11)), SIZED, {("asymmetry", "reject")}),
        (replace(SOUND, legs=(7, 11)), ("--wall", 8), {("asymmetry", "review")}),
        (replace(SOUND, legs=(14, 14), bulge=3.9), ("--standard", "iso5817-b"), {("convexity", "reject")}),
        (replace(SOUND, legs=(10, 10), bulge=2.2), ("--standard", "api1104"), {("convexity", "review")}),
    ],
)
def test_a_fillet_is_graded_by_its_own_rules_and_no_design_size_is_assumed(tmp_path, flawed, options, expected):
    record = inspected(tmp_path, fillet_scan("corner", flawed, replace(FAULTY, ghosts=0)).points, *options)
    assert {each for each in kinds(record) if each[0] != "toe_angle"} == expected


def test_a_pore_and_a_stretch_with_no_weld_are_for_review(tmp_path):
    welded, bare = (sweep(np.random.default_rng(0), Seam(each), FAULTY) for each in (SOUND, replace(BARE, length=80)))
    rim = np.linalg.norm(welded - welded[np.linalg.norm(welded - [20, 3.8, 3.8], axis=1).argmin()], axis=1)
    welded -= np.outer(np.sqrt((1.3**2 - rim**2).clip(0)), [0, 0.707, 0.707])
    points = np.r_[welded[np.abs(welded[:, 0] - 50) > 8], bare[np.abs(bare[:, 0] - 50) <= 8]]
    pit, gap = inspected(tmp_path, points + 100, "--wall", 8)["findings"]
    assert (pit["description"][:8], pit["start_mm"]) == ("a pit 1.", pytest.approx(18.7, abs=1))
    assert (gap["description"], gap["length_mm"]) == ("the corner has no weld", pytest.approx(16, abs=4))
    assert pit["status"] == gap["status"] == "review"


def test_a_stub_has_clock_positions_and_goes_through_review_and_hand_over(tmp_path):
    stub = Fillet(np.pi * 42.4, undercut=Undercut(0, 60, 25, 1.0))
    record = inspected(tmp_path, fillet_scan("stub", stub).points / 1000, *SIZED)
    assert record["pipe"]["diameter_mm"] == pytest.approx(42.4, abs=0.2)
    (cut,) = (each for each in record["findings"] if each["status"] == "reject")
    assert (cut["kind"], cut["depth_mm"], bool(cut["clock"])) == ("undercut", pytest.approx(1, abs=0.15), True)
    key = f"1-{record['findings'].index(cut) + 1}"
    with Register(tmp_path / "out") as register:
        assert register.decide(Decision(record["id"], "gauge", key, "Tester", {"depth_mm": 0.3})).verdict == "review"
    assert weld("export", tmp_path / "out", tmp_path / "all.pdf")[0] == 0


@pytest.mark.parametrize("diameter", [None, 168.3])
def test_a_butt_weld_on_the_map_shows_its_undercut_and_nothing_else(tmp_path, diameter):
    record = inspected(tmp_path, on_the_map(sheet_scan(undercut_cap, diameter)), "--wall", 8)
    assert set(kinds(record)) == {("undercut", "reject")}  # A hole may cut it in two.
    assert record["findings"][0]["depth_mm"] == pytest.approx(0.8, abs=0.1)
    assert (record["pipe"]["diameter_mm"], record["shaded"]) == (diameter and pytest.approx(diameter, rel=0.005), True)


@pytest.mark.parametrize(
    ("height_at", "expected"),
    [
        (lambda s, y: cap(s, y) + 0.07 * np.abs(y), []),
        (lambda s, y: cap(s, y) + 3.5 * (y / 14 + 0.5).clip(0, 1), [("misalignment", "reject")]),
        (lambda s, y: cap(s, y) - np.sqrt((1.5**2 - (s - 30) ** 2 - y**2).clip(0)), [("porosity", "review")]),
    ],
    ids=["folded plates", "a step that is no lap", "a true pore"],
)
def test_a_butt_weld_with_no_colour(tmp_path, height_at, expected):
    assert (
        kinds(inspected(tmp_path, sheet_scan(height_at, scanner=replace(FAULTY, line_mm=0.4)), "--wall", 8)) == expected
    )


REFUSED = {
    "a plate or a pipe": lambda: sheet_scan(lambda s, y: 0 * s),
    "plates 90° out of line": lambda: fillet_scan("corner", BARE).points,
    "a stub on a plate": lambda: fillet_scan("stub", BARE).points,
    "a corner or an edge": lambda: sheet_scan(
        lambda s, y: np.maximum(abs(y), (abs(y) < 5) * (10 - abs(50 - y * y) ** 0.5))
    ),
    "an open groove": lambda: sheet_scan(lambda s, y: (np.abs(y) - 5).clip(None, 0)),
    "a free-form surface": lambda: sheet_scan(lambda s, y: 8 * np.sin(s / 9) * np.cos(y / 11)),
    "32-bit numbers": lambda: on_the_map(fillet_scan("corner", SOUND).points).astype(np.float32),
    "0 points are too few": lambda: np.zeros((5000, 3)),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_shows_no_weld_is_refused_by_name(tmp_path, name):
    assert name in refusal("inspect", save_scan(tmp_path / "scan.ply", REFUSED[name]()), "--out", tmp_path / "out")


@pytest.mark.parametrize(("unit", "mm"), [("inch", 25.4), ("cm", 10), ("um", 0.001)])
def test_an_implausible_scale_names_the_unit_option(tmp_path, unit, mm):
    points = fillet_scan("corner", SOUND).points / mm
    assert "give --unit" in refusal("inspect", save_scan(tmp_path / "scan.ply", points), "--out", tmp_path / "out")
    assert inspected(tmp_path, points, "--unit", unit)["fillet"]["welds"][0]["throat_mm"] == pytest.approx(4.9, abs=0.2)
