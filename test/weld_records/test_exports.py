import csv
import json

import cv2
import numpy as np
import openpyxl
import pytest

from commands import refusal, weld
from joints import HOSTILE, decide, flaw, lap, photo, signature
from weld_io.labels.yolo import read_split
from weld_records.lists.weld_list import read_weld_list
from weld_records.lists.welds import Weld
from weld_records.register import Register
from weld_records.results.draft import pictures_draft


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Of five joints, the first has a crack and the second had a pore repaired. The last is not inspected."""
    with Register(tmp_path_factory.mktemp("line") / "out") as register:
        register.add_welds(Weld(name, 8, 114.3, 12.0 * n, (HOSTILE[n % 2],)) for n, name in enumerate(HOSTILE))
        flaws = [flaw("crack", 355, 10), flaw("porosity", 50), flaw("crack", 50), flaw("crack", 50)]
        for index, action in enumerate(("confirm", "repair", "dismiss", None)):
            filed = register.file(lap(str(index), flaws[index], weld=HOSTILE[index], position=(52 + index / 1e4, 5)))
            if action:
                decide(register, filed, action)
        register.sign("../x", signature("=A", "<i>"))
    return register.out


def test_tables_keep_users_text_as_text(out, tmp_path):
    assert weld("export", out, *(tmp_path / f"joints.{suffix}" for suffix in ("csv", "xlsx")))[0] == 0
    rows = list(csv.DictReader((tmp_path / "joints.csv").read_text("utf-8-sig").splitlines()))
    assert [row["weld"] for row in rows] == ["'=1+1", "<b>x</b>", "../x", "'@A1", "'-2"]
    assert [row["verdict"] for row in rows] == ["reject", "incomplete", "accept", "review", ""]
    assert (rows[2]["decided_by"], rows[2]["signed_by"]) == ("Inspector A", "'=A")
    book = openpyxl.load_workbook(tmp_path / "joints.xlsx")
    assert [(cell.value, cell.data_type) for cell in book["Joints"]["A"][1:]] == [(name, "s") for name in HOSTILE]
    assert list(book["By welder"].values)[1:] == [("<b>x</b>", 2, 1, 50), ("=1+1", 2, 1, 50)]
    assert list(book["By kind"].values)[1:] == [("crack", 4, 1, 25), ("porosity", 4, 1, 25)]
    for name in ("joints.csv", "joints.xlsx"):
        assert [each.number for each in read_weld_list(tmp_path / name).welds] == list(HOSTILE)
    assert "must end in" in refusal("export", out, tmp_path / "joints.doc")
    assert "no reports" in refusal("export", tmp_path / "absent", tmp_path / "joints.csv")


def test_pages_and_file_names_keep_it_as_text(out, tmp_path):
    assert weld("export", out, tmp_path / "joints.geojson")[0] == 0
    features = json.loads((out / "joints.geojson").read_text())["features"]
    assert [each["properties"]["weld"] for each in features] == list(HOSTILE[:4])
    assert features[1]["geometry"] == {"type": "Point", "coordinates": [5, 52.0001]}
    assert not any(text in page.read_text() for page in out.rglob("*.html") for text in ("<b>x</b>", "certificate><i>"))
    assert "&lt;b&gt;x&lt;/b&gt;" in (out / "index.html").read_text()
    assert [path.name for path in out.parent.iterdir()] == ["out"]
    assert (out / features[2]["properties"]["signed_record"]).is_file()


def test_decisions_become_boxes_on_the_flaws(out, tmp_path):
    assert weld("export", out, "--data-set", tmp_path / "set")[0] == 0
    items = {tuple(item.truth.labels): item for item in read_split(tmp_path / "set", "train")}
    assert set(items) == {("crack",), ("porosity",), ()}
    for item in (items["crack",], items["porosity",]):
        dark = cv2.imread(str(item.path), cv2.IMREAD_GRAYSCALE) < 90
        x, y, width, height = cv2.boundingRect(dark.astype(np.uint8))
        assert item.truth.boxes[0] * np.tile(dark.shape[::-1], 2) == pytest.approx(
            [x, y, x + width, y + height], abs=1.5
        )
    assert "not empty" in refusal("export", out, "--data-set", tmp_path / "set")


def test_a_picture_with_an_open_finding_is_no_training_data(tmp_path):
    with Register(tmp_path / "out") as register:
        filed = register.file(photo("a", flaw("crack", 40, 20), flaw("crack", 200)))
        decide(register, filed, "confirm")
        assert "decided on in full" in refusal("export", register.out, "--data-set", tmp_path / "set")
        decide(register, filed, "dismiss", "1-2")
    assert weld("export", register.out, "--data-set", tmp_path / "set")[0] == 0
    (item,) = read_split(tmp_path / "set", "train")
    assert item.truth.boxes.tolist() == [pytest.approx([0.47, 0.1, 0.53, 0.15])]


def test_an_exported_data_set_trains_a_voter(tmp_path):
    pytest.importorskip("timm", reason="the train extra is not installed")
    with Register(tmp_path / "out") as register:
        for seed, action in enumerate(("confirm", "dismiss", "confirm")):
            grain = np.random.default_rng(seed).integers(0, 60 + 60 * seed, (20, 10, 3), np.uint8)
            draft = photo(str(seed), flaw("crack", 50, 60), weld=str(seed))
            decide(register, register.file(pictures_draft(draft.record, [cv2.resize(grain, (200, 400))])), action)
    assert weld("export", register.out, "--data-set", tmp_path / "set")[0] == 0
    status, _, error = weld("train", "photo", tmp_path / "set", "--out", tmp_path / "models", "--steps", 1, "--laps", 0)
    assert status == 0, error
    card = json.loads((tmp_path / "models" / "photo.json").read_text())
    assert (card["data"]["train"] + card["data"]["val"], card["classes"]["crack"]) == (3, "crack")
