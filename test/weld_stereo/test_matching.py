import cv2
import numpy as np
import pytest

from laps import scenario
from weld_core.errors import InputError
from weld_sim.lap import SimulatedLap
from weld_sim.noise import tile_noise
from weld_stereo.matching import match
from weld_stereo.rectification import Rectifier
from weld_stereo.windows import heading_of, windows_for


def texture(seed, shape=(241, 333)):
    return (
        (128 + 35 * tile_noise(np.random.default_rng(seed), 512, 0.9, 2))
        .clip(0, 255)
        .astype(np.uint8)[: shape[0], : shape[1]]
    )


def shifted(image, disparity):
    return cv2.warpAffine(image, np.array([[1.0, 0, -disparity], [0, 1, 0]]), image.shape[::-1], flags=cv2.INTER_CUBIC)


@pytest.mark.parametrize("disparity", [0.0, 3.25, 140.5])
def test_any_range_is_found_to_a_fraction_of_a_pixel(disparity):
    found = match(texture(0), shifted(texture(0), disparity))
    shared = found[10:-10, int(disparity) + 12 : -10]
    assert np.isfinite(shared).mean() > 0.99
    assert np.nanmean(np.abs(shared - disparity)) < 0.05
    assert np.isfinite(found[:, : max(int(disparity) - 3, 0)]).sum() <= 0.05 * found.size


def test_a_thing_in_front_of_a_wall_keeps_its_edges():
    left, right = texture(1).copy(), shifted(texture(1), 6)
    left[60:180, 140:260] = right[60:180, 100:220] = texture(2, (120, 120))
    truth = np.full(left.shape, 6.0)
    truth[60:180, 140:260] = 40
    assert np.mean(np.abs(match(left, right) - truth)[:, 12:] < 1) > 0.96


def test_blank_images_match_nowhere():
    blank = np.full((100, 120), 90, np.uint8)
    assert np.isnan(match(blank, blank)).all()


def test_images_of_two_sizes_are_refused():
    with pytest.raises(InputError, match="differ in size"):
        match(texture(0), texture(0)[:-1])


@pytest.mark.parametrize("heading_deg", [0, 35, 90])
def test_a_weld_runs_the_way_that_the_pipe_curves(heading_deg):
    y, x = np.mgrid[-60:60, -80:80]
    along = y * np.cos(np.radians(heading_deg)) + x * np.sin(np.radians(heading_deg))
    assert windows_for(heading_of(33 - along**2 / 1000)) is windows_for(np.radians(heading_deg))


def test_a_spot_of_shine_does_not_pull_a_faint_cap_away():
    y, x = np.mgrid[:480, :640]
    steel = 100 + 4 * tile_noise(np.random.default_rng(0), 1024, 0.9, 2)[:480, :640]
    left, right = (
        (shifted(steel, disparity) + 15 * np.exp(-(((x - spot) / 12) ** 2) - ((y - 240) / 15) ** 2)).astype(np.uint8)
        for disparity, spot in ((0, 320), (20, 306))
    )
    assert np.abs(match(left, right) - 20)[200:280, 290:350].max() < 0.2


def test_depth_of_a_rendered_pipe():
    lap = SimulatedLap(scenario(diameter_mm=219.1))
    rectifier = Rectifier.as_calibrated(*lap.pair.cameras.values())
    shots = [lap.pair.shoot(side, lap.motion.base(2.0)) for side in ("left", "right")]
    greys = [rectifier.rectify(index, cv2.cvtColor(shot[0], cv2.COLOR_BGR2GRAY)) for index, shot in enumerate(shots)]
    depth = (rectifier.points(match(*greys)) @ rectifier.turns[0])[..., 2] * 1000
    error = (depth - rectifier.rectify(0, shots[0][1]))[40:-40, 180:-20]
    assert np.isfinite(error).mean() > 0.99
    assert np.sqrt(np.nanmean(error**2)) < 0.1


@pytest.mark.parametrize(("name", "scale", "count"), [("cones", 4, 64), ("venus", 8, 32), ("tsukuba", 16, 16)])
def test_fewer_wrong_pixels_than_sgbm_on_real_pairs(data, name, scale, count):
    left, right, truth = (
        cv2.imread(str(data / "middlebury/v2" / name / f"{each}.png"), 0) for each in ("imL", "imR", "groundtruth")
    )
    theirs = cv2.StereoSGBM_create(0, count, 5, 200, 800).compute(left, right) / 16
    right_share = [np.mean(np.abs(each - truth / scale)[truth > 0] <= 2) for each in (match(left, right), theirs)]
    assert right_share[0] > right_share[1]
