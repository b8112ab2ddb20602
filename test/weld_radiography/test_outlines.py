import json

import cv2
import numpy as np
import pytest

from commands import json_lines
from radiographs import saved
from weld_core.files import sha256_of
from weld_radiography.outlines import shipped_outliner
from weld_sim.film_flaws import Seam
from weld_sim.films import render_film


def pore(middle, radius):
    """A ball's shadow on a weld's flank."""
    y, x = np.indices((120, 160)) + 0.5
    chord = np.sqrt((1 - ((x - middle[0]) ** 2 + (y - middle[1]) ** 2) / radius**2).clip(0))
    shadow = cv2.GaussianBlur(12 * chord, (0, 0), 0.8)
    return (100 + 20 * np.tanh((y - 50) / 30) - shadow + np.random.default_rng(0).normal(0, 1, y.shape)).astype("f4")


@pytest.mark.parametrize("margin", [2, 8, 16])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_size_depends_neither_on_the_box_nor_on_which_way_voids_point(margin, sign):
    region = shipped_outliner().region(
        sign * pore((80, 60), 12), np.array([68, 48, 92, 72]) + margin * np.r_[-1, -1, 1, 1]
    )
    assert (region.length, region.width) == pytest.approx((24, 24), rel=0.1)
    assert region.box == pytest.approx([68, 48, 92, 72], abs=1.6)


def test_a_flaw_at_the_pictures_edge_is_sized_and_an_empty_box_is_not():
    image = pore((13, 13), 12)
    assert shipped_outliner().region(image, np.array([0, 0, 31, 31])).length == pytest.approx(24, rel=0.1)
    assert shipped_outliner().region(image, np.array([100, 80, 130, 110])) is None


def test_the_outline_beats_both_baselines_on_films_unlike_its_training_patches(tmp_path):
    film = render_film(np.random.default_rng(2), Seam((300, 1500), np.array([750, 150]), 0.01, 170), 70, 0)
    mask = np.zeros(film.image.shape, np.uint8)
    for flaw in film.flaws:
        mask[flaw.window] |= flaw.mask
    for folder, picture in (("images", film.image), ("masks", mask)):
        (tmp_path / folder).mkdir()
        saved(tmp_path / folder / "film.png", picture)
    (scores,) = json_lines("eval", "films", tmp_path)
    baselines = scores["median_length_error_by_growing"], scores["median_length_error_by_plane_fit"]
    assert scores["flaws"] >= 10 and scores["median_length_error"] < min(0.1, *baselines)


def test_the_card_is_that_of_the_shipped_network():
    path = shipped_outliner().model.path
    assert json.loads(path.with_suffix(".json").read_text())["sha256"] == sha256_of([path])
