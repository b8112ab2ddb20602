import numpy as np
import pytest

from flights import flight
from weld_pipes.camera.lens import Lens
from weld_pipes.labels import second_opinion
from weld_pipes.labels.masks import draw, plain_outline
from weld_pipes.labels.second_opinion import agreement_on, missed_area
from weld_pipes.pipe import Pipe

LENS = Lens(flight(0).camera)
PIPE = Pipe(np.array([0.0, 0.0, 4.0]), np.array([1.0, 0.0, 0.0]), 0.25, 20.0)
MASK = draw([plain_outline(PIPE)], LENS) > 0


def with_post(width_px):
    """A sure opinion that sees the level pipe, and an upright thing across it."""
    seen = MASK.copy()
    seen[:, 100 : 100 + width_px] = True
    return np.where(seen, 8, -8).astype(np.float32)


def test_only_what_the_lidar_could_have_missed_counts():
    nowhere, post = np.zeros_like(MASK), (with_post(16) > 0) & ~MASK
    assert missed_area(with_post(16), MASK, nowhere, LENS) == pytest.approx(post.sum(), rel=0.15)
    assert missed_area(with_post(120), MASK, nowhere, LENS) == 0
    in_front = MASK & post.any(0)
    assert missed_area(with_post(16), MASK & ~in_front, in_front, LENS) == 0


@pytest.mark.parametrize(
    ("opinion", "duration_s", "trusted"),
    [
        pytest.param(with_post(0), 60, True, id="agrees"),
        pytest.param(with_post(16), 3, True, id="objects briefly"),
        pytest.param(with_post(16), 60, False, id="objects throughout"),
        pytest.param(-np.abs(with_post(0)), 3, False, id="sees nothing"),
        pytest.param(np.abs(with_post(0)), 3, False, id="sees pipes everywhere"),
    ],
)
def test_a_segmenter_that_is_lost_on_a_site_is_not_trusted(monkeypatch, opinion, duration_s, trusted):
    monkeypatch.setattr(second_opinion, "opinion_of", lambda image: opinion)
    image = np.zeros((*MASK.shape, 3), np.uint8)
    views = [(second * 10**9, image, [PIPE]) for second in (0, 1, duration_s)]
    assert agreement_on(views, LENS).trusted == trusted
