"""A joint is its line and number, and all that its list says goes with it."""

import csv
from datetime import datetime
from pathlib import Path

import cv2
import pytest
from openpyxl import Workbook

from commands import refusal, weld
from joints import TWO, decide, flaw, lap, signature
from radiographs import film
from weld_core.errors import InputError
from weld_core.settings import Job
from weld_records.lists.names import repaired_number, welders_in
from weld_records.lists.weld_list import read_weld_list
from weld_records.lists.welds import Weld, WeldList
from weld_records.pages.overview import repair_rates
from weld_records.pages.story import lapse_of
from weld_records.register import Register

TWO_LINES = [Weld("1", 8, line="A"), Weld("2", 8, line="A"), Weld("1", 6, line="B")]


@pytest.fixture
def register(tmp_path):
    with Register(tmp_path / "out") as register:
        yield register


def verdicts(register):
    return {(row["line"], row["weld"]): row["verdict"] for row in register.summaries()}


def test_every_column_reaches_the_export(tmp_path):
    book = Workbook()
    for row in (
        (
            "Line No.",
            "Weld no",
            "Iso dwg",
            "WPS no",
            "Heat 1",
            "Heat 2",
            "Weld date",
            "NDT",
            "Spool",
            "Fit-up",
            "verdict",
        ),
        ("A", 1, "D-1", "P-1", "H7", "H8", datetime(2026, 3, 4), "VT+RT", "S-1", datetime(2026, 3, 3), "ok"),
        ("A", 1, "D-1", "P-2", "H7", "H8", datetime(2026, 3, 4), "VT+RT", "S-1"),
        ("B", 1, "D-2"),
    ):
        book.active.append(row)
    book.active["C1"] = "Drawing"
    book.save(tmp_path / "list.xlsx")
    (tmp_path / "more.csv").write_text("Line,Weld,Coating,SPOOL\na,1,FBE,S-1\n")
    for name in ("list.xlsx", "more.csv"):
        assert weld("import", tmp_path / name, "--out", tmp_path)[0] == 0
    assert weld("export", tmp_path, tmp_path / "joints.csv")[0] == 0
    first, second = csv.DictReader((tmp_path / "joints.csv").read_text("utf-8-sig").splitlines())
    traced = {"drawing": "D-1", "wps": "P-1; P-2", "heats": "H7; H8", "welded": "2026-03-04", "required_tests": "VT+RT"}
    traced |= {"Spool": "S-1", "Fit-up": "2026-03-03", "Coating": "FBE", "verdict": "", "verdict (listed)": "ok"}
    assert "SPOOL" not in first
    assert traced.items() <= first.items()
    assert (second["line"], second["weld"], second["drawing"], second["Spool"]) == ("B", "1", "D-2", "")


def test_a_row_with_no_line_is_refused_where_a_line_has_its_number(tmp_path, register):
    for rows in ("A,1\n,1", "A,1\n,2\nB,1\n,2"):
        (tmp_path / "list.csv").write_text(f"Line,Weld\n{rows}\n")
        with pytest.raises(InputError, match=r"row 3: weld \d has no line"):
            read_weld_list(tmp_path / "list.csv")
    register.add_welds(TWO_LINES)
    with pytest.raises(InputError, match="lines A and B each have a weld 1"):
        register.add_welds([Weld("2", wps="P"), Weld("1", wps="P")])
    register.add_welds([Weld("2", wps="Q")])
    assert register.joint("a/2").listed == Weld("2", 8, line="A", wps="Q")


@pytest.mark.parametrize(
    ("given", "path", "named"),
    [
        ({"weld": "2"}, "x", ("A", "2", 8)),
        ({"weld": "1", "line": "b"}, "x", ("B", "1", 6)),
        ({"weld": "b/1"}, "x", ("B", "1", 6)),
        ({}, "B/1.mcap", ("B", "1", 6)),
        ({}, "A/1/films", ("A", "1", 8)),
        ({"line": "B"}, "1.mcap", ("B", "1", 6)),
        ({"weld": "2", "line": "B"}, "x", ("B", "2", None)),
        ({"weld": "1"}, "x", "give --line"),
        ({}, "1.mcap", "give --line"),
        ({"line": "A"}, "B/1.mcap", "folder of line B"),
        ({"weld": "A/2"}, "B/1.mcap", "it is weld B/1"),
    ],
)
def test_a_number_alone_names_a_joint_if_only_one_line_has_it(given, path, named):
    if isinstance(named, str):
        with pytest.raises(InputError, match=named):
            WeldList(TWO_LINES).complete(Job(**given), Path(path))
    else:
        job = WeldList(TWO_LINES).complete(Job(**given), Path(path))
        assert (job.line, job.weld, job.wall_mm) == named


@pytest.mark.parametrize("listed", [True, False])
def test_two_lines_welds_never_merge(register, listed):
    register.add_welds([Weld("1", line="A"), Weld("1", line="B")] * listed)
    decide(register, register.file(lap("a", flaw("crack", 50, voters=TWO), weld="1", line="A")), "repair")
    register.file(lap("b", weld="1", line="B"))
    live = register.file(lap("c", weld="1"))
    assert verdicts(register) == {("A", "1"): "incomplete", ("B", "1"): "accept", (None, "1"): "review"}
    with pytest.raises(InputError, match="each have a weld 1"):
        register.joint("1")
    with pytest.raises(InputError, match="give --line"):
        register.welds().complete(Job(weld="1"), Path("x"))
    assert register.join(live.joint, "A/1", "Inspector A").verdict == "accept"
    register.file(lap("d", flaw("crack", 50), weld="1"))
    assert verdicts(register) == {("A", "1"): "accept", ("B", "1"): "accept", (None, "1"): "review"}


def test_lines_that_only_the_inspections_give_keep_joints_apart(register):
    register.add_welds([Weld("1", 8)])
    for line in "AB":
        register.file(lap(line, weld="1", line=line))
    assert verdicts(register) == {("A", "1"): "accept", ("B", "1"): "accept"}
    with pytest.raises(InputError, match="give --line"):
        register.welds().complete(Job(weld="1"), Path("x"))


@pytest.mark.parametrize("lists", [[TWO_LINES], [TWO_LINES[:2], TWO_LINES[2:]]], ids=["together", "in turn"])
def test_a_lap_with_no_line_waits_once_two_lines_have_its_number(register, lists):
    register.add_welds([Weld("1", 8), Weld("2", 8)])
    for number in "12":
        register.file(lap(number, weld=number))
    for welds in lists:
        register.add_welds(welds)
    assert sorted(filter(None, verdicts(register).values())) == ["accept", "review"]
    assert all(line or verdict for (line, _), verdict in verdicts(register).items())
    assert verdicts(register)["A", "2"] == "accept"


@pytest.mark.parametrize(
    ("cells", "welders"),
    [
        (["JK/AB", "JK, MO", "jk"], ("JK", "AB", "MO")),
        (["w12 + W13; w12", "JK & ab", "JK and MO", "JK,AB,MO/"], ("W12", "W13", "JK", "AB", "MO")),
        (["Şahin / Иванов / 王", "ŞAHIN"], ("Şahin", "Иванов", "王")),
        (["Smith, John", "Li, Wei", "A. Şahin, B. Li"], ("Smith, John", "Li, Wei", "A. Şahin", "B. Li")),
    ],
)
def test_a_cell_may_name_several_welders(cells, welders):
    assert welders_in(cells) == welders


def test_a_welder_has_one_rate(register):
    register.add_welds(Weld(str(n), welders=(cell,)) for n, cell in enumerate(["JK/Şahin", "JK, MO", "jk", "şahin"]))
    for number in range(4):
        register.file(lap(str(number), *[flaw("crack", 50, voters=TWO)] * (number == 0), weld=str(number)))
    rates = repair_rates(register.summaries())["Welder"]
    assert [(rate.name, rate.failed, rate.joints) for rate in rates] == [("Şahin", 1, 2), ("JK", 1, 3), ("MO", 0, 1)]


@pytest.mark.parametrize("number", ["W-001R1", "W-001 R2", "W-001-r", "W-001/RR", "W-001RW", "W-001C1"])
def test_a_repairs_number_gives_its_welds(number):
    assert (repaired_number(number), repaired_number("R1"), repaired_number("W-001")) == ("W-001", None, None)


def test_an_unlisted_number_is_said_to_be_so_and_a_repair_is_offered(register, tmp_path):
    register.add_welds([Weld("W-001", 8)])
    decide(register, register.file(lap("a", flaw("crack", 50, voters=TWO), weld="W-001")), "repair")
    cv2.imwrite(str(tmp_path / "a.png"), film(shape=(300, 500)))
    printed = weld("inspect", tmp_path / "a.png", "--as", "films", "--weld", "W-9", "--out", register.out)[1]
    assert "W-9 is not in the weld list" in printed
    again = register.file(lap("b", weld="W-001R1"))
    assert register.row(again.joint)["remark"] == "W-001R1 is not in the weld list, and it may be a repair of W-001"
    assert register.joint("W-001").verdict == "incomplete"
    assert [row["weld"] for row in register.summaries(waiting=True)] == ["W-001R1", "W-9"]
    with pytest.raises(InputError, match="not numbered as a repair"):
        register.join("W-001R1", "W-9", "Inspector A")
    assert register.join("W-001R1", "W-001", "Inspector A").verdict == "accept"
    register.file(lap("b", flaw("crack", 9), weld="W-001R1", model="second"))
    assert verdicts(register) == {(None, "W-001"): "review", (None, "W-9"): "review"}


@pytest.mark.parametrize(
    "change", [{"welders": ("MO",)}, {"wall_mm": 6}, {"tests": "RT"}, {"other": (("Spool", "2"),)}]
)
def test_an_import_after_signing_unsigns_and_says_why(register, change):
    register.add_welds([Weld("W-1", 8, welders=("JK",))])
    register.file(lap("a"))
    register.sign("W-1", signature())
    assert register.add_welds([Weld("w-1", 8, welders=("jk",)), Weld("W-2")]) == []
    assert register.add_welds([Weld("W-1", **change)]) == ["W-1"]
    assert register.summaries()[0]["signed_by"] is None
    assert "The weld list was changed" in lapse_of(register.joint("W-1"))


def test_export_refuses_before_it_writes(register, tmp_path):
    assert "must end in" in refusal("export", register.out, tmp_path / "a.csv", tmp_path / "b.doc")
    assert not (tmp_path / "a.csv").exists()
