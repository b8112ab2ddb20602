import struct

import cv2
import numpy as np
import pytest

from commands import json_lines
from laps import PORE, scenario
from weld_core.detections import Detections
from weld_detectors.merging import stitched, tiles, unnested
from weld_sim.lap import SimulatedLap


@pytest.fixture(scope="module")
def pitted():
    """A rendered picture, and the middle of its pore."""
    image = SimulatedLap(scenario(PORE, start_deg=200, wobble=0)).picture("left", 0.1, jpeg=False)[120:360, 200:560]
    darkest = cv2.minMaxLoc(cv2.GaussianBlur(image[60:180, 120:240, 1], (0, 0), 4))[2]
    return image, np.add(darkest, (120, 60))


def pores(path, *options):
    (line,) = json_lines("detect", path, "--model", "fast", *options)
    return [np.reshape(each["box"], (2, 2)).mean(0) for each in line["detections"] if each["label"] == "porosity"]


def test_a_small_pore_in_a_large_photo_is_found_once(pitted, tmp_path):
    image, middle = pitted
    cv2.imwrite(str(tmp_path / "large.png"), cv2.copyMakeBorder(image, 430, 100, 1700, 500, cv2.BORDER_REPLICATE))
    assert pores(tmp_path / "large.png") == [pytest.approx(np.add(middle, (1700, 430)), abs=3)]
    assert not pores(tmp_path / "large.png", "--tiles", "off")


def test_boxes_are_of_the_upright_photo(pitted, tmp_path):
    image, middle = pitted
    jpeg = cv2.imencode(".jpg", np.rot90(image))[1].tobytes()
    turn_clockwise = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    segment = b"\xff\xe1" + struct.pack(">H", len(turn_clockwise) + 2) + turn_clockwise
    (tmp_path / "phone.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
    assert pores(tmp_path / "phone.jpg") == [pytest.approx(middle, abs=3)]


def test_a_long_photo_is_judged_in_pieces_and_a_blank_one_shows_nothing(pitted, tmp_path):
    image, middle = pitted
    cv2.imwrite(str(tmp_path / "long.png"), cv2.copyMakeBorder(image, 0, 0, 400, 0, cv2.BORDER_REPLICATE))
    cv2.imwrite(str(tmp_path / "blank.png"), np.full((60, 40, 3), 128, np.uint8))
    assert pores(tmp_path / "long.png", "--model", "photo") == [pytest.approx(np.add(middle, (400, 0)), abs=4)]
    assert json_lines("detect", tmp_path / "blank.png")[0]["detections"] == []


def test_a_piece_of_a_crack_is_not_a_second_crack_but_a_pore_in_it_stays():
    piece, whole, beside = (10, 2, 30, 8), (0, 0, 100, 10), (95, 0, 150, 10)
    rows = [(piece, 0.6, "crack"), (whole, 0.8, "crack"), (beside, 0.5, "crack"), (piece, 0.4, "porosity")]
    assert unnested(Detections.of(rows)).scores == pytest.approx([0.8, 0.5, 0.4, 0.12])


def test_tiles_cover_the_image_and_overlap():
    windows = np.array(list(tiles(2000, 500, 640)))
    assert (windows[0, 0], windows[-1, 2], {*windows[:, 3]}) == (0, 2000, {500})
    assert (windows[:-1, 2] - windows[1:, 0] >= 128).all()


def test_a_crack_across_tiles_is_one_and_pores_stay_apart():
    left = Detections.of([((100, 50, 640, 70), 0.7, "crack"), ((550, 200, 560, 210), 0.6, "porosity")])
    right = Detections.of(
        [
            ((500, 55, 900, 80), 0.5, "crack"),
            ((551, 200, 561, 210), 0.8, "porosity"),
            ((562, 200, 572, 210), 0.4, "porosity"),
        ]
    )
    found = stitched(Detections.of([]), [((0, 0, 640, 640), left), ((500, 0, 1140, 640), right)])
    assert [each["box"] for each in found.plain()] == [[551, 200, 561, 210], [100, 50, 900, 80], [562, 200, 572, 210]]
