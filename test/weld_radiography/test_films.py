import cv2
import numpy as np
import pytest

from commands import json_lines, refusal
from radiographs import film, lettered, saved, write_dicom
from weld_radiography.cleaning import clean, for_display
from weld_radiography.films import Film, shipped_detector

PORES = ((200, 180, 6), (420, 230, 14))
FLAWED = film(PORES, crack=(650, 1050))


def inspected(path, *options):
    return json_lines("inspect", path, "--out", path.parent / "out", *options)[0]


def middles(findings):
    boxes = np.array([each["box"] for each in findings])
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def test_flaws_are_found_sized_and_graded(tmp_path):
    record = inspected(saved(tmp_path / "w.png", FLAWED), "--as", "films", "--wall", 8, "--mm-per-px", 0.12)
    small, large, crack = record["findings"]
    assert [(each["kind"], each["status"]) for each in record["findings"]] == [
        ("porosity", "within_limits"),
        ("porosity", "reject"),
        ("crack", "reject"),
    ]
    assert (small["length_mm"], large["length_mm"], crack["length_mm"]) == pytest.approx((1.44, 3.36, 48), rel=0.12)
    assert (record["verdict"], record["source"], large["iso6520"]) == ("reject", "films", "2011")
    assert large["votes"] == ["network", "neuro-fuzzy"]
    page = (tmp_path / "out" / record["id"] / "report.html").read_text()
    assert "2011 gas pore" in page
    assert "The inside of the weld" in page


def test_a_straight_line_is_never_within_limits(tmp_path):
    line = cv2.GaussianBlur(cv2.line(np.zeros((400, 1200), np.uint8), (500, 200), (700, 200), 25, 5), (0, 0), 1.5)
    options = ("--as", "films", "--wall", 8, "--mm-per-px", 0.05, "--standard", "api1104")
    findings = inspected(saved(tmp_path / "w.png", film() - line), *options)["findings"]
    longest = max(findings, key=lambda each: each["length_mm"])
    assert longest["length_mm"] == pytest.approx(10, rel=0.1)
    assert (longest["also"], longest["status"]) == (["crack"], "review")


def test_a_sound_film_still_needs_a_person(tmp_path):
    record = inspected(saved(tmp_path / "w.png", film()), "--as", "films", "--wall", 8, "--mm-per-px", 0.1)
    assert (record["verdict"], record["findings"]) == ("review", [])


def test_with_no_scale_nothing_is_graded_by_size(tmp_path):
    record = inspected(saved(tmp_path / "w.png", film(PORES)), "--as", "films", "--wall", 8)
    assert [(each["status"], each["length_mm"]) for each in record["findings"]] == [("review", None)] * 2
    assert record["findings"][1]["length_px"] == pytest.approx(28, rel=0.1)


def test_every_form_of_a_film_gives_the_same_findings(tmp_path):
    deep = FLAWED.astype(np.uint16)
    paths = [
        saved(tmp_path / "8.png", FLAWED),
        saved(tmp_path / "16.tif", deep * 257),
        saved(tmp_path / "inverted.png", 255 - FLAWED),
        saved(tmp_path / "colour.png", cv2.cvtColor(FLAWED, cv2.COLOR_GRAY2BGRA)),
    ]
    first, *others = (inspected(path, "--as", "films", "--mm-per-px", 0.1, "--wall", 8) for path in paths)
    diconde = write_dicom(tmp_path / "IM0001", lettered(deep + 200, 65535), ImagerPixelSpacing=[0.1, 0.1])
    for record in (*others, inspected(diconde, "--wall", 8)):
        for ours, theirs in zip(record["findings"], first["findings"], strict=True):
            assert (ours["kind"], ours["status"]) == (theirs["kind"], theirs["status"])
            assert ours["box"] == pytest.approx(theirs["box"], abs=1)
            assert ours["length_mm"] == pytest.approx(theirs["length_mm"], rel=0.02)


@pytest.mark.parametrize("ink", [0, 255])
def test_text_wires_letters_and_borders_are_no_flaws(ink):
    image = film(PORES).astype(np.float32)
    extra = np.zeros(image.shape, np.uint8)
    for wire in range(5):
        cv2.line(extra, (600 + 60 * wire, 40), (604 + 60 * wire, 360), 22 - 4 * wire, 3)
    cv2.putText(extra, "10FE", (950, 365), cv2.FONT_HERSHEY_SIMPLEX, 2, 60, 6)
    image = lettered((image + cv2.GaussianBlur(extra, (0, 0), 1.2)).astype(np.uint8), ink, (850, 170))
    found = shipped_detector().detect_pixels(np.pad(image, 40, constant_values=255 - ink), 0.25)
    places = sorted(((found.boxes[:, :2] + found.boxes[:, 2:]) / 2).tolist())
    assert np.array(places) == pytest.approx(np.array(PORES)[:, :2] + 40, abs=3)


def test_a_crack_that_is_pure_black_is_not_taken_for_text():
    image = film()
    for start in (100, 400, 700):
        cv2.polylines(image, [np.array([[start, 190], [start + 60, 215], [start + 150, 195]])], False, 0, 7)
    assert clean(cv2.GaussianBlur(image, (0, 0), 1.2)).hidden is None


def test_text_at_the_top_of_the_scale_leaves_the_contrast():
    shown = for_display(lettered(FLAWED.astype(np.uint16) + 200, 65535))
    assert int(shown[200, 50, 0]) - int(shown[390, 50, 0]) > 150


@pytest.mark.parametrize("turn", [0, 35, 90])
def test_the_band_is_found_at_any_angle_and_in_either_polarity(turn):
    image = cv2.warpAffine(film(shape=(900, 900)), cv2.getRotationMatrix2D((450, 450), -turn, 1), (900, 900))[
        140:760, 140:760
    ]
    for inverted in (False, True):
        found = Film.of(255 - image if inverted else image)
        assert found.inverted == inverted
        assert abs(np.sin(found.band.angle - np.radians(turn))) < 0.03
        assert found.band.width == pytest.approx(175, rel=0.15)


def test_a_flaw_through_many_tiles_is_one_flaw():
    found = shipped_detector().detect_pixels(film(crack=(900, 3900), shape=(320, 4200)), 0.25)
    assert found.boxes[:, ::2].tolist() == [pytest.approx([900, 3900], abs=15)]


def test_gathered_pores_are_a_cluster(tmp_path):
    pores = [(500 + 24 * column, 170 + 24 * row, 6) for column in range(7) for row in range(3)]
    path = saved(tmp_path / "w.png", film(pores))
    record = inspected(path, "--as", "films", "--wall", 12, "--mm-per-px", 0.1, "--standard", "api1104")
    (cluster,) = (each for each in record["findings"] if each["kind"] == "cluster")
    assert (cluster["status"], cluster["length_mm"]) == ("reject", pytest.approx(16.4, rel=0.06))


def test_oblong_pixels_are_measured_in_millimetres(tmp_path):
    squeezed = cv2.resize(FLAWED, None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA)
    path = write_dicom(tmp_path / "w.dcm", squeezed, PixelSpacing=[0.2, 0.1])
    (sizes,) = json_lines("measure", path, "--box", "395,103,445,127")
    assert (sizes["length_mm"], sizes["width_mm"]) == pytest.approx((2.8, 2.8), rel=0.1)
    assert middles(inspected(path)["findings"])[1] == pytest.approx([420, 115], abs=3)


def test_what_is_no_radiograph_is_refused(tmp_path):
    whole = write_dicom(tmp_path / "whole.dcm", FLAWED).read_bytes()
    (tmp_path / "cut.dcm").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text.dcm").write_text("not DICOM")
    write_dicom(tmp_path / "echo.dcm", FLAWED, Modality="US")
    out = ("--out", tmp_path / "out")
    assert "pixels cannot be read" in refusal("inspect", tmp_path / "cut.dcm", *out)
    assert "not a readable DICOM" in refusal("inspect", tmp_path / "text.dcm", *out)
    assert "no radiograph" in refusal("inspect", tmp_path / "echo.dcm", *out)
    assert "blank" in refusal("inspect", saved(tmp_path / "blank.png", 0 * FLAWED), "--as", "films", *out)
    assert "too small" in refusal("inspect", saved(tmp_path / "tiny.png", FLAWED[:9]), "--as", "films", *out)


def test_real_radiographs_of_unseen_clips(data):
    pytest.importorskip("pycocotools")
    (scores,) = json_lines("eval", "films", data / "weld-radiographs")
    assert scores["ap50_porosity"] > 0.85
    assert scores["ap50_other"] > 0.55
