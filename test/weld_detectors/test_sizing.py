import cv2
import numpy as np
import pytest

from weld_detectors.sizing import grow_region

BOX = np.array([30.0, 30, 90, 90])


def scene(length, width, turn, contrast):
    """An ellipse on a noisy slope."""
    mask = cv2.ellipse(np.zeros((960, 960), np.uint8), ((480, 480), (length * 8, width * 8), turn), 255, -1)
    mask = cv2.GaussianBlur(cv2.resize(mask, (120, 120), interpolation=cv2.INTER_AREA) / 255, (0, 0), 0.7)
    return np.linspace(90, 160, 120) + mask * contrast + np.random.default_rng(0).normal(0, 2, (120, 120))


@pytest.mark.parametrize("contrast", [-60, 45])
@pytest.mark.parametrize(("length", "width", "turn"), [(14, 14, 0), (40, 8, 30), (44, 20, 100)])
def test_dark_and_bright_flaws_are_sized_in_a_loose_box(length, width, turn, contrast):
    region = grow_region(scene(length, width, turn, contrast), BOX)
    assert region.length == pytest.approx(length, rel=0.07)
    assert region.width == pytest.approx(width, abs=1)
    assert region.area == pytest.approx(np.pi * length * width / 4, rel=0.12)


def test_an_empty_box_holds_nothing():
    assert grow_region(scene(10, 10, 0, 0), BOX) is None
    assert grow_region(np.zeros((120, 120)), BOX) is None


@pytest.mark.parametrize("radius", [5, 12, 22])
def test_the_shadow_of_a_pore_is_sized_to_its_thin_edge(radius):
    y, x = np.indices((120, 120)) - 59.5
    pore = np.sqrt((1 - (x * x + y * y) / radius**2).clip(0))
    neighbour = np.sqrt((1 - ((x - radius - 9) ** 2 + (y - radius - 2) ** 2) / 25).clip(0))
    image = 150 - y * y / 60 - 30 * cv2.GaussianBlur(pore + neighbour, (0, 0), 0.7)
    box = 60 + np.array([-1, -1, 1, 1]) * (radius + 7.0)
    region = grow_region(image + np.random.default_rng(0).normal(0, 1, image.shape), box, shadow=True)
    assert region.length == pytest.approx(2 * radius, rel=0.08)
