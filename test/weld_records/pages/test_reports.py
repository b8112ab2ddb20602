"""What reports and signed records say."""

import json
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup

from joints import TWO, decide, films, flaw, lap, photo, signature
from weld_core.errors import InputError
from weld_records.lists.welds import Weld
from weld_records.pages.report import with_page
from weld_verdict.joints.decisions import Decision


def text_of(page):
    soup = BeautifulSoup(page if isinstance(page, bytes) else page.read_bytes(), "html.parser")
    return " ".join(soup.body.get_text(" ").split())


def drawn(draft):
    return text_of(with_page(draft, None).files["report.html"])


def beside(finding, mm):
    return replace(finding, box=finding.box + np.array([mm, 0, mm, 0]))


@pytest.mark.parametrize(
    ("facing", "toes"),
    [
        ("downstream", ["at the downstream toe", "at the upstream toe"]),
        ("upstream", ["at the upstream toe", "at the downstream toe"]),
        (None, ["at the toe on the trolley's left", "at the toe on the trolley's right"]),
    ],
)
def test_a_lap_is_told_in_plain_words(facing, toes):
    steep = flaw("toe_angle", 100, voters=TWO, toe_angle_deg=100)
    flaws = beside(flaw("undercut", 350, 20, depth_mm=0.9), 7), beside(steep, -7)
    text = drawn(lap("a", *flaws, facing=facing, operator="王"))
    assert f"350 to 10 mm, across the datum, at 12:00 in sector 1, {toes[0]}" in text
    assert f"in sector 3, {toes[1]}" in text
    assert "at least 110°" in text
    assert "at least 0.5" not in text
    assert "Operator 王" in text


def test_inches_on_request():
    text = drawn(lap("a", flaw("undercut", 254, 25.4, depth_mm=0.762), report_units="inch"))
    assert "10.00 to 11.00 in" in text
    assert "1.00 in long, 0.030 in deep" in text
    assert "Wall 0.315 in" in text
    assert " mm" not in text.partition("Test record")[0].replace("0.3 mm wide", "")


@pytest.mark.parametrize("pictures", [photo, films])
def test_pictures_give_the_worst_first_with_a_close_up_of_each(pictures):
    draft = pictures("a", flaw("other", 50, voters=("neuro-fuzzy",)), flaw("crack", 150, 30, TWO), operator="Şahin")
    rows = BeautifulSoup(draft.files["report.html"], "html.parser").select(".card tbody tr")
    assert [(row.select_one(".tag").text, len(row.select("img"))) for row in rows] == [("reject", 1), ("review", 1)]
    text = text_of(draft.files["report.html"])
    assert ("ISO 17637" in text, "radiographic testing" in text) == (pictures is photo, pictures is films)
    assert "fuzzy" not in text
    assert "Operator Şahin" in text


@pytest.mark.parametrize("draft", [lap, photo, films])
def test_a_report_follows_a_corrected_list(register, draft):
    register.add_welds([Weld("W-1", 8, welders=("JK",))])
    report = register.file(draft("a")).folder / "report.html"
    for weld, said in ((Weld("W-1", welders=("MO",)), "Welder MO"), (Weld("W-1", 6), "the weld list says 6 mm")):
        register.add_welds([weld])
        register.publish()
        assert said in text_of(report)
        assert said in text_of(report.with_name("joint.html"))
    assert "<strong>review</strong>" in report.read_text()


@pytest.mark.parametrize("draft", [lap, photo, films])
@pytest.mark.parametrize(("action", "details"), [("kind", {"kind": "spatter"}), ("dismiss", {})])
def test_a_signed_record_says_that_a_crack_was_found(register, draft, action, details):
    filed = register.file(draft("a", flaw("crack", 50, voters=TWO)))
    decide(register, filed, action, **details)
    if draft is not lap:
        decide(register, filed, "clear", "all")
    folder = register.sign("W-1", signature())
    for page in folder.glob("*.html"):
        overruled = text_of(page).partition("Findings that a person overruled")[2].partition("Tester")[0]
        assert overruled.startswith(" Spatter (found as crack)" if details else " Crack")
    assert '"found_as": "crack"' in (folder / "record.json").read_text()


def test_the_signed_folder_of_a_repaired_joint_tells_one_story(register):
    first = register.file(lap("a", flaw("crack", 50, voters=TWO), unseen=[(350, 10)]))
    decide(register, first, "clear", "arc-350-10")
    register.file(lap("a", flaw("crack", 50, voters=TWO), model="second"))
    decide(register, first, "repair", label="R1", welder="MO")
    register.file(lap("b"))
    folder = register.sign("W-1", signature())
    page = folder / f"{first.folder.name}.html"
    assert "The joint stands at accept" in text_of(page).partition("reject")[0]
    assert "needs repair" not in text_of(page)
    assert (folder / BeautifulSoup(page.read_bytes(), "html.parser").select_one("#joint a")["href"]).exists()
    story = text_of(folder / "index.html").partition("History")[2]
    told = ["found REJECT", "Cleared by eye arc 350 to 10 mm, across the datum", "Rerun", "repair R1", "found ACCEPT"]
    assert sorted(told, key=story.index) == told


@pytest.mark.parametrize(
    ("found", "reading", "over"),
    [
        (flaw("undercut", 50, depth_mm=0.55), {"depth_mm": 0.5}, {"depth_mm": 0.51}),
        (flaw("porosity", 50, 1.6), {"length_mm": 1.6}, {"length_mm": 1.61}),
        (flaw("toe_angle", 50, toe_angle_deg=110), {"toe_angle_deg": 110}, {"toe_angle_deg": 109.9}),
        (flaw("excess", 50, height_mm=3), {"height_mm": 3.1, "cap_width_mm": 14}, {"height_mm": 3.11}),
        (flaw("underfill", 50, 25, depth_mm=0.5), {"length_mm": 25, "depth_mm": 0.8}, {"length_mm": 25.1}),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_a_reading_exactly_at_the_limit_is_within_it(register, found, reading, over):
    filed = register.file(lap("a", found))
    assert (decide(register, filed, "gauge", **reading), decide(register, filed, "gauge", **over)) == (
        "accept",
        "reject",
    )


@pytest.mark.parametrize(
    ("markers", "along"),
    [
        ([[0, 10, 200], [400, 20, 240]], [210, 212]),
        ([[0, 10, 240], [400, 20, 200]], [228, 230]),
        ([[0, 10, 348], [400, 20, 388]], [358, 0.9]),
    ],
)
def test_a_films_markers_place_its_findings(register, markers, along):
    register.add_welds([Weld("W-1", diameter_mm=114.3)])
    filed = register.file(films("a", flaw("crack", 100, 20, TWO)))
    decide(register, filed, "describe", "film:a.png", markers=markers, technique="DWSI", iqi_seen="W13")
    decide(register, filed, "clear", "all")
    folder = register.sign("W-1", signature())
    assert json.loads((folder / "record.json").read_text())["inspections"][0]["findings"][0]["along_mm"] == along
    assert "a.png: Technique: DWSI; IQI wire seen: W13" in text_of(folder / "index.html")


@pytest.mark.parametrize(
    ("target", "details", "reason"),
    [
        ("film:b.png", {}, "no film"),
        ("film:a.png", {"colour": "red"}, "has no colour"),
        ("film:a.png", {"markers": [[0, 0, 0]]}, "two markers"),
        ("film:a.png", {"markers": [[0, 0, 0], [500, 0, 50]]}, "two markers"),
        ("film:a.png", {"markers": [[0, 0, 0], [400, 0, float("nan")]]}, "two markers"),
        ("film:a.png", {"markers": [[0, 0, 0], [5, 0, 50]]}, "well apart"),
        ("film:a.png", {"markers": [[0, 0, 340], [400, 0, 20]]}, "add the circumference"),
    ],
)
def test_markers_that_cannot_be_are_refused(register, target, details, reason):
    filed = register.file(films("a"))
    with pytest.raises(InputError, match=reason):
        register.decide(Decision(filed.folder.name, "describe", target, "A", details))
    assert not register.decided()
