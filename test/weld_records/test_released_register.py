"""A register that release 0.1.0 wrote, with what that release said of each joint."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from commands import weld
from joints import lap
from weld_records.lists.welds import Weld
from weld_records.pages.story import lapse_of
from weld_records.register import Register
from weld_verdict.joints.decisions import Decision

KEPT = ("sound", "uninspected", "settled", "repaired", "photos", "no wall")
TAKEN_AWAY = {
    "overruled": ("reject", "Inspector A judged it beyond limits"),
    "regauged": ("incomplete", "not inspected since"),
    "backdated": ("incomplete", "not inspected since"),
    "loosened": ("reject", "5011, 5012 undercut"),
    "moved": ("incomplete", "77,836 m away"),
    "blind": ("review", "--seen was raised from 0.35 to 1"),
}


@pytest.fixture
def out(tmp_path):
    with tarfile.open(Path(__file__).parent / "released" / "register.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "reports"


@pytest.fixture
def said(out):
    return json.loads((out.parent / "said.json").read_text())


def history(out):
    queries = (
        "SELECT * FROM revisions",
        "SELECT * FROM signatures",
        "SELECT id, inspection, action, target, name, details, note, at FROM decisions",
    )
    with closing(sqlite3.connect(out / "register.sqlite")) as database:
        return [database.execute(query).fetchall() for query in queries]


def kept_files(out):
    kept = [*out.glob("signed/*/*/*"), *out.glob("earlier/*/*/*"), *out.glob("*/report.json")]
    return {path: path.read_bytes() for path in kept}


def test_it_opens_whole_and_keeps_every_record_decision_and_signed_byte(out, said, tmp_path):
    before = history(out), kept_files(out)
    assert set(said) == {*KEPT, *TAKEN_AWAY}
    assert len(list(out.glob("signed/*/*/record.json"))) == 4
    assert weld("export", out, tmp_path / "joints.csv")[0] == 0
    assert (history(out), kept_files(out)) == before
    with Register(out) as register:
        for name in KEPT:
            joint = register.joint(name)
            assert joint.summary() | {"joint": joint.id} == said[name]["summary"]
            assert [[item.subject["key"], item.state] for item in joint.items] == said[name]["items"]
            assert joint.former_verdict is None
        page = (out / register.joint("settled").inspections[0].id / "report.html").read_text()
    assert "This record has no test with reference cracks" in page


def test_a_joint_that_loses_its_accept_says_why(out, said):
    with Register(out) as register:
        register.publish()
        verdicts = {row["weld"]: row["verdict"] for row in register.summaries()}
        for name, (verdict, reason) in TAKEN_AWAY.items():
            joint = register.joint(name)
            assert (said[name]["summary"]["verdict"], joint.former_verdict) == ("accept", "accept")
            assert (verdicts[name], joint.signature) == (verdict, None)
            page = (out / joint.inspections[-1].id / "report.html").read_text()
            assert reason in page
            assert "An earlier version of weld gave this joint" in page


def test_work_goes_on_in_it(out):
    with Register(out) as register:
        assert register.verdict(register.file(lap("after the upgrade", weld="regauged")).joint) == "accept"
        (item,) = register.joint("overruled").items
        assert register.decide(Decision(item.inspection.id, "reopen", item.subject["key"], "B")).verdict == "accept"


def test_a_register_from_before_lines_opens_whole(tmp_path):
    with tarfile.open(Path(__file__).parent / "released" / "extended.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    out, said = tmp_path / "reports", json.loads((tmp_path / "said.json").read_text())
    before = history(out), kept_files(out)
    assert weld("export", out, tmp_path / "joints.zip")[0] == 0
    assert (history(out), kept_files(out)) == before
    said["two welders"]["welders"] = ["JK", "AB"]
    said["listed anew"] |= dict.fromkeys(("signed_by", "signed", "signed_record"))
    with Register(out) as register:
        assert {row["weld"]: {name: row[name] for name in said["sound"]} for row in register.summaries()} == said
        assert "Welder from JK, AB to MO" in lapse_of(register.joint("listed anew"))
        assert register.joint("overruled").former_verdict == "accept"
        register.add_welds([Weld("sound", line="A")])
        assert (register.joint("sound").name, register.joint("A/sound").verdict) == ("A/sound", "accept")
