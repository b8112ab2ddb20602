"""Reference cracks are as wide and as dark as the report says, and leave the view itself alone."""

import numpy as np
import pytest

from weld_detectors.references import with_reference_cracks
from weld_surface.view import CELL_MM, COLUMNS, STATION, View

ROWS = 280


def view(index=0, finest_mm=0.2):
    colour, height = np.full((ROWS, COLUMNS, 3), 200, np.uint8), np.zeros((ROWS, COLUMNS), np.float32)
    finest = np.full((ROWS // STATION, COLUMNS // STATION), finest_mm, np.float32)
    return View(0, None, 57.0, np.zeros(3), colour, height, height, height, finest, (145, 215), (100.0, 2.0), index)


def test_each_takes_the_light_of_a_crack_of_its_width():
    sound = view()
    cracked, boxes = with_reference_cracks(sound)
    lost_mm2 = (1 - (cracked.colour[..., 1] / 200) ** 2.2).sum() * CELL_MM**2
    assert lost_mm2 / len(boxes) == pytest.approx(0.3 * 15 * 0.92, rel=0.07)
    assert (sound.colour == 200).all()
    assert all(99 < box[1] < box[3] < 101 + sound.length for box in boxes)


def test_they_run_every_way_on_the_cap_and_at_both_toes():
    boxes = np.array([box for index in range(9) for box in with_reference_cracks(view(index))[1]])
    across, along = (boxes[:, 2:] - boxes[:, :2]).T
    assert min((across > 2 * along).sum(), (along > 2 * across).sum()) >= 2
    middles = (boxes[:, 0] + boxes[:, 2]) / 2 - 2
    assert all(np.abs(middles - column * CELL_MM).min() < 1 for column in (145, 180, 215))


def test_some_lie_far_out_on_either_side():
    boxes = np.array([box for index in range(90) for box in with_reference_cracks(view(index))[1]])
    from_centre = (boxes[:, 0] + boxes[:, 2]) / 2 - 2 - 180 * CELL_MM
    assert from_centre.min() < -17 < 17 < from_centre.max()


def test_none_is_drawn_where_the_view_is_blind():
    assert with_reference_cracks(view(finest_mm=np.inf))[1] == []
