import cv2
import numpy as np
import pytest

from commands import json_lines, refusal
from radiographs import saved, write_dicom
from weld_radiography.ct import read_slice
from weld_radiography.ct_part import dixon_mean
from weld_sim.ct import CtScan

SLICES = 9


@pytest.fixture(scope="module")
def scan():
    scan = CtScan(10, SLICES, side=384)
    return scan, *zip(*map(scan.slice, range(SLICES)), strict=True)


def test_dixon_drops_only_a_reading_that_stands_apart():
    assert dixon_mean(np.array([50, 51, 90, 49])) == 50
    assert dixon_mean(np.array([50, 51, 12, 49])) == 50
    assert dixon_mean(np.array([50, 52, 56, 50])) == 52


def test_simulated_flaws_are_found_named_and_sized():
    (scores,) = json_lines("eval", "ct", "--seed", 100, "--count", 3)
    assert (scores["found"], scores["named_rightly"], scores["false_calls"]) == (15, 15, 0)
    assert max(value for name, value in scores.items() if name.startswith("mean_error")) < 0.05


@pytest.mark.parametrize("inverted", [False, True])
def test_an_off_centre_bore_is_closed(scan, inverted):
    truth, images, _ = scan
    assert np.hypot(*(truth.bore_centre - truth.centre)) > 10
    bore = read_slice(65535 - images[4] if inverted else images[4]).bore
    assert [*bore.centre + 0.5, bore.radius] == pytest.approx([*truth.bore_centre, truth.bore_radius], abs=0.4)


def test_measure_does_not_leak_into_the_bore(scan, tmp_path):
    _, images, cuts = scan
    (crack,) = (cut for cut in cuts[4] if cut.open_to_bore)
    box = ",".join(map(str, np.array(crack.box) + np.array([-8, -8, 8, 8])))
    (sizes,) = json_lines("measure", saved(tmp_path / "slice.png", images[4]), "--box", box)
    assert sizes["length_px"] == pytest.approx(crack.length, rel=0.05)


def test_slices_are_joined_into_flaws_with_a_volume(scan, tmp_path):
    truth, images, cuts = scan
    cv2.imwritemulti(str(tmp_path / "stack.tif"), images)
    (tmp_path / "series").mkdir()
    for number, index in enumerate(np.random.default_rng(0).permutation(SLICES)):
        tags = {"Modality": "CT", "PixelSpacing": [0.5, 0.5], "ImagePositionPatient": [0, 0, 0.5 * index]}
        write_dicom(tmp_path / "series" / f"{number}.dcm", images[index], **tags)
    for given in ((tmp_path / "stack.tif", "--as", "ct", "--mm-per-px", 0.5), (tmp_path / "series",)):
        (record,) = json_lines("inspect", *given, "--out", tmp_path / "out")
        assert (record["source"], record["verdict"]) == ("ct", "review")
        found = sorted((each["kind"], *each["slices"], each["volume_mm"]) for each in record["findings"])
        expected = []
        for number, flaw in enumerate(truth.flaws):
            areas = {index: cut.area for index, each in enumerate(cuts, 1) for cut in each if cut.flaw == number}
            expected.append((flaw.kind, min(areas), max(areas), sum(areas.values()) / 8))
        assert found == [(*each[:3], pytest.approx(each[3], rel=0.15)) for each in sorted(expected)]
    (tmp_path / "cut.tif").write_bytes((tmp_path / "stack.tif").read_bytes()[:-400_000])
    assert "cut off" in refusal("inspect", tmp_path / "cut.tif", "--as", "ct", "--out", tmp_path / "out")
    (tmp_path / "series" / "0.dcm").unlink()
    assert "unevenly spaced" in refusal("inspect", tmp_path / "series", "--out", tmp_path / "out")


def test_air_alone_is_refused(tmp_path):
    air = np.random.default_rng(0).normal(900, 30, (200, 200)).astype(np.uint16)
    assert "no slice shows a part" in refusal(
        "inspect", saved(tmp_path / "a.png", air), "--as", "ct", "--out", tmp_path / "o"
    )


def test_real_slices_raise_no_alarm_and_say_what_they_hide(data, tmp_path):
    for record in json_lines("inspect", *sorted(data.glob("ct/data/*.tif")), "--as", "ct", "--out", tmp_path):
        assert record["findings"] == []
        assert any("cannot be seen" in note for note in record["notes"])


def test_a_void_in_a_solid_bar_is_not_closed_as_a_bore():
    image = cv2.circle(np.full((300, 300), 20, np.uint8), (150, 150), 130, 150, -1)
    cut = read_slice(cv2.GaussianBlur(cv2.circle(image, (220, 170), 14, 20, -1), (0, 0), 0.8))
    assert cut.bore is None
    assert [(each.kind, each.region.length) for each in cut.sections] == [("porosity", pytest.approx(28.5, abs=1.4))]
