"""`weld merge`: a trolley's register and bags into the office's."""

import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from commands import refusal, weld
from joints import decide, films, flaw, lap, signature
from weld_records.lists.welds import Weld
from weld_records.merging.joints import MergingRegister
from weld_records.register import Register

CRACK, PORE, STRIKE = flaw("crack", 50), flaw("porosity", 150), flaw("arc_strike", 250)
NOTHING_NEW = "New: 0 listed welds, 0 results, 0 decisions, 0 signatures\n"


@pytest.fixture
def trolley(tmp_path):
    with Register(tmp_path / "trolley") as register:
        yield register


@pytest.fixture
def office(tmp_path):
    with Register(tmp_path / "office") as register:
        yield register


def merge(trolley, office):
    return weld("merge", trolley.out, "--out", office.out)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows(register):
    return [row | {"joint": None} for row in register.summaries()]


def states(register, number="W-1"):
    return sorted((item.subject["kind"], item.state) for item in register.joint(number).items if item.is_finding)


def add_bag(register, name, **files):
    (bag := register.out / "bags" / name).mkdir(parents=True, exist_ok=True)
    for part, content in files.items():
        (bag / f"{part}.mcap").write_bytes(content)
    names = sorted(path.name for path in bag.glob("*.mcap"))
    (bag / "metadata.yaml").write_text(f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}")


def test_a_days_work_comes_over_whole_and_a_second_merge_changes_nothing(trolley, office):
    trolley.add_welds([Weld("W-1", 8), Weld("W-2", 8), Weld("W-3", 8)])
    first = trolley.file(lap("a", CRACK, PORE))
    decide(trolley, first, "reject")
    decide(trolley, first, "add", kind="undercut", start_mm=200, end_mm=220, axial_mm=5, depth_mm=0.9)
    decide(trolley, first, "dismiss", "added-2")
    trolley.file(lap("b", unseen=[(10, 60)], weld="W-2"))
    finished = lap("b, finished", weld="W-2")
    finished.record["input"]["continues"] = lap("b").record["input"]["sha256"]
    trolley.file(finished)
    trolley.sign("W-2", signature())
    trolley.file(lap("c", weld=None))
    add_bag(trolley, "a", a=b"first")
    before = contents(trolley.out)

    status, out, _ = merge(trolley, office)
    assert (status, out.splitlines()[0]) == (0, "New: 3 listed welds, 4 results, 3 decisions, 1 signatures")
    assert [row | {"signed_record": None} for row in rows(office)] == [
        row | {"signed_record": None} for row in rows(trolley)
    ]
    assert states(office) == states(trolley) == [("crack", "reject"), ("porosity", "review"), ("undercut", "dismissed")]
    assert (office.out / office.joint("W-2").signature["folder"] / "record.json").is_file()
    assert len(list(office.out.glob("earlier/*/1/report.json"))) == 1
    assert contents(office.out / "bags") == contents(trolley.out / "bags")

    merged = contents(office.out)
    assert merge(trolley, office)[:2] == (0, NOTHING_NEW + "Bags: 0 copied, 1 there already, 0 failed\n")
    assert {path for path, content in contents(office.out).items() if content != merged.get(path)} <= {
        (office.out / "register.sqlite").relative_to(office.out)
    }
    assert contents(trolley.out) == before


def test_a_released_register_is_merged_whole_and_left_as_it_was(office, tmp_path):
    with tarfile.open(Path(__file__).parent / "released" / "register.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    before = contents(old := tmp_path / "reports")
    assert (weld("merge", old, "--out", office.out)[0], contents(old)) == (0, before)
    with Register(old) as upgraded:
        for ours, theirs in zip(rows(office), rows(upgraded), strict=True):
            assert ours | {"signed_record": None} == theirs | {"signed_record": None}


def test_decisions_follow_their_flaw_when_the_office_has_numbered_things_otherwise(trolley, office):
    here = office.file(lap("a", STRIKE, PORE, model="the office's"))
    decide(office, here, "add", kind="inclusion", start_mm=300, end_mm=305, axial_mm=0)
    there = trolley.file(lap("a", PORE, CRACK))
    decide(trolley, there, "add", kind="undercut", start_mm=200, end_mm=220, axial_mm=5, depth_mm=0.9)
    decide(trolley, there, "dismiss", "added-1")
    decide(trolley, there, "dismiss", "1-1")
    decide(trolley, there, "reject", "1-2")
    assert merge(trolley, office)[0] == 0
    found = dict(states(office))
    assert [found[kind] for kind in ("porosity", "crack", "undercut")] == ["dismissed", "reject", "dismissed"]
    assert (found["arc_strike"], found["inclusion"] != "dismissed") == ("review", True)
    assert merge(trolley, office)[1].startswith(NOTHING_NEW)


@pytest.mark.parametrize(
    ("here", "there", "words"),
    [
        (["reject"], ["dismiss"], ""),
        (["dismiss"], ["reject"], "is stricter"),
        (["confirm"], ["dismiss"], "is left out"),
        (["reject"], ["confirm", "reopen", "dismiss"], "is left out"),
        (["reject"], ["repair"], "is left out"),
    ],
)
def test_where_both_sides_decided_the_stricter_stands(trolley, office, here, there, words):
    filed = trolley.file(lap("a", CRACK))
    merge(trolley, office)
    for register, actions in ((office, here), (trolley, there)):
        for action in actions:
            decide(register, filed, action)
    assert words in merge(trolley, office)[2]
    assert office.joint("W-1").verdict == "reject"
    assert merge(trolley, office)[1].startswith(NOTHING_NEW)


def test_a_later_merge_undoes_nothing_that_the_office_has_done(trolley, office):
    trolley.add_welds([Weld("W-1", 8, chainage_m=10)])
    filed = trolley.file(lap("a", CRACK))
    decide(trolley, filed, "reject")
    trolley.sign("W-1", signature("On site"))
    merge(trolley, office)
    office.add_welds([Weld("W-1", chainage_m=12)])
    decide(office, filed, "reopen")
    decide(office, filed, "dismiss")
    office.sign("W-1", signature("In the office"))
    trolley.sign("W-1", signature("On site again"))
    merge(trolley, office)
    (row,) = office.summaries()
    assert (row["verdict"], row["chainage_m"], row["signed_by"]) == ("accept", 12, "In the office")
    assert len(office.joint("W-1").signatures) == 3


def test_a_lap_from_before_a_repair_does_not_close_it_by_being_merged_later(trolley, office):
    trolley.file(lap("before"))
    filed = office.file(lap("a", CRACK))
    decide(office, filed, "repair")
    merge(trolley, office)
    assert office.joint("W-1").verdict == "incomplete"


def test_an_interrupted_merge_leaves_no_half_joint_and_resumes(trolley, office, monkeypatch):
    trolley.file(lap("first", weld="W-0"))
    trolley.file(lap("sound"))
    decide(trolley, trolley.file(lap("cracked", CRACK)), "reject")
    take, calls = MergingRegister._take_revision, iter([True, True, False])

    def interrupted(*arguments):
        if not next(calls):
            raise KeyboardInterrupt
        take(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(MergingRegister, "_take_revision", interrupted)
        assert merge(trolley, office)[0] == 130
    assert [row["weld"] for row in office.summaries()] == ["W-0"]
    assert merge(trolley, office)[0] == 0
    assert rows(office) == rows(trolley)


def test_a_bag_may_grow_but_is_never_replaced_by_another_or_by_less(trolley, office):
    add_bag(trolley, "lap", lap=b"half")
    merge(trolley, office)
    stale = shutil.copytree(trolley.out, trolley.out.with_name("stale"))
    add_bag(trolley, "lap", lap=b"half, and the rest", lap_1=b"finished")
    (office.out / "bags" / "lap" / ".lap_1.mcap.partial").write_bytes(b"left by a kill")
    assert merge(trolley, office)[0] == weld("merge", stale, "--out", office.out)[0] == 0
    assert contents(office.out / "bags") == (whole := contents(trolley.out / "bags"))
    add_bag(trolley, "lap", lap=b"something else altogether")
    status, _, error = merge(trolley, office)
    assert (status, "holds another recording" in error, contents(office.out / "bags")) == (1, True, whole)


def test_a_damaged_joint_fails_alone_and_bad_folders_are_refused(trolley, office, tmp_path):
    damaged, escaping = trolley.file(lap("a", CRACK)), trolley.file(lap("b", weld="W-2"))
    trolley.file(lap("c", weld="W-3"))
    (damaged.folder / "report.json").write_text("{}")
    with closing(sqlite3.connect(trolley.out / "register.sqlite")) as tables, tables:
        tables.execute("UPDATE revisions SET folder = '..' WHERE id = ?", [escaping.revision])
    status, _, error = merge(trolley, office)
    assert (status, [row["weld"] for row in office.summaries()]) == (1, ["W-3"])
    assert "W-1 was not merged" in error
    assert "W-2 was not merged: its register names a folder outside" in error
    assert "into itself" in refusal("merge", office.out, "--out", office.out)
    assert "no register.sqlite" in refusal("merge", tmp_path, "--out", tmp_path / "new")
    (tmp_path / "register.sqlite").write_text("not a database, whatever its name says")
    assert "not a database" in refusal("merge", tmp_path, "--out", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_lines_films_and_repairs_come_over_and_another_list_unsigns(trolley, office):
    trolley.add_welds([Weld("1", line="A"), Weld("1", line="B", welders=("JK",))])
    office.add_welds([Weld("1", line="B", welders=("MO",))])
    decide(trolley, trolley.file(lap("a", CRACK, weld="1", line="A")), "repair", label="R1", welder="AB")
    trolley.file(lap("b", weld="1", line="A"))
    film = trolley.file(films("c", weld="1", line="B"))
    decide(trolley, film, "describe", "film:a.png", technique="DWSI")
    decide(trolley, film, "clear", "all")
    trolley.add_welds([Weld("1", line="A", wps="P-1")])
    for name in ("A/1", "B/1"):
        trolley.sign(name, signature())
    assert merge(trolley, office)[0] == 0
    assert [(row["line"], row["verdict"], bool(row["signed"])) for row in office.summaries()] == [
        ("A", "accept", True),
        ("B", "accept", False),
    ]
    assert office.joint("B/1").inspections[0].films == {"a.png": {"technique": "DWSI"}}
    assert merge(trolley, office)[1].startswith(NOTHING_NEW)
