from itertools import zip_longest

import numpy as np
import pytest

from commands import json_lines, refusal
from flights import flight, same
from weld_core.frames import pose_from
from weld_core.pipe_settings import PipeSearch
from weld_io.clouds.writer import write_ply
from weld_pipes.lidar.cylinders import find_pipes
from weld_pipes.lidar.finder import PipeFinder


def surface(section, centre, turn=(0.3, 1.2, 0.1), length=3.0, noise=0.003, count=4000):
    """Points on a prism, whose `section` gives x and y for a share of its perimeter; and its pose."""
    rng, pose = np.random.default_rng(count), pose_from(np.array(turn), centre)
    points = np.c_[section(rng.random(count)), rng.uniform(-0.5, 0.5, count) * length]
    return rng.normal(points @ pose[:3, :3].T + centre, noise), {"point": centre, "axis": pose[:3, 2]}


def circle(radius, arc=1.0):
    return lambda share: radius * np.c_[np.cos(2 * np.pi * arc * share), np.sin(2 * np.pi * arc * share)]


def square(side, arc=1.0):
    def section(share):
        ring = circle(1, arc)(share + 0.125 / arc)
        return side / 2 * ring / np.abs(ring).max(1, keepdims=True)

    return section


def save(path, points):
    write_ply(path, points, np.zeros(points.shape))
    return path


@pytest.mark.parametrize(
    ("radius", "arc", "centre", "noise"),
    [
        (0.2, 1, (3, 1, 0), 0.005),
        (0.05, 0.5, (1, 0, 0), 0.001),
        (0.6, 0.4, (0, 0.1, 0), 0.005),
        (2.0, 1, (0, 0, 0), 0.02),
    ],
)
def test_a_cylinder_is_measured_from_outside_or_inside(radius, arc, centre, noise):
    points, true = surface(circle(radius, arc), centre, length=8 * radius, noise=noise)
    (pipe,) = find_pipes(np.vstack([points, np.random.default_rng(1).uniform(-9, 9, (500, 3))]))
    assert same(pipe.plain(), true)
    assert pipe.radius == pytest.approx(radius, rel=0.01)
    assert pipe.length == pytest.approx(8 * radius, rel=0.1)
    assert pipe.inside == (centre[0] == 0)


@pytest.mark.parametrize(
    ("side", "arc", "centre"), [(0.3, 1, (3, 0, 0)), (0.1, 1, (2, 1, 0)), (0.4, 0.5, (3, 0, 0)), (2, 1, (0, 0, 0))]
)
@pytest.mark.parametrize("noise", [0.0, 0.008])
def test_a_square_beam_or_duct_is_no_pipe(side, arc, centre, noise):
    assert find_pipes(surface(square(side, arc), centre, length=5, noise=noise)[0]) == []


def test_a_ball_a_line_and_a_spot_are_no_pipes():
    ball = np.random.default_rng(0).normal(size=(3000, 3))
    for points in (ball / np.linalg.norm(ball, axis=1, keepdims=True) + 3, ball * [1, 0, 0], ball * 0 + 1, ball[:0]):
        assert find_pipes(points) == []


def test_a_radius_or_a_hint_chooses_among_pipes():
    points = np.vstack([surface(circle(0.3), (3, 0, 0))[0], surface(circle(0.1), (3, 2, 0), count=1500)[0]])

    def radii(**search):
        return [pipe.radius for pipe in find_pipes(points, PipeSearch(**search))]

    assert radii() == pytest.approx([0.3, 0.1], rel=0.02)
    assert radii(hint="3,2.2,0") == pytest.approx([0.1, 0.3], rel=0.02)
    assert (radii(radius=0.105), radii(radius=0.2)) == ([0.105], [])


def test_survey_coordinates_keep_their_precision():
    points, true = surface(circle(0.1), (5e5, 5.4e6, 300))
    (pipe,) = find_pipes(points)
    assert same(pipe.plain(), true) and pipe.radius == pytest.approx(0.1, rel=0.01)


def test_millimetres_must_be_stated(tmp_path):
    path = save(tmp_path / "mm.ply", 1000 * surface(circle(0.2), (3, 0, 0))[0])
    assert "--unit mm" in refusal("pipes", path)
    assert json_lines("pipes", path, "--unit", "mm")[0]["pipes"][0]["radius"] == pytest.approx(0.2, rel=0.01)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[: len(data) // 2], "cut off"),
        (lambda data: b"", "no PLY or PCD header"),
        (lambda data: data.replace(b"vertex 4000", b"vertex 4000000000"), "over the limit"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, damage, words):
    path = save(tmp_path / "a.ply", surface(circle(0.2), (3, 0, 0))[0])
    path.write_bytes(damage(path.read_bytes()))
    assert words in refusal("pipes", path)


def sightings(rendered, late=False):
    finder, scans = PipeFinder(), [rendered.scan(time) for time in rendered.scan_times]
    moves, samples = list(rendered.moves()), [scan for scan, *_ in scans]
    # Late poses come as to a node that is behind, which takes one message from each topic in turn.
    samples = [each for pair in zip_longest(moves, samples) for each in pair if each] if late else moves + samples
    found = [each for sample in (*rendered.mounts, *samples) for each in finder.add(sample)]
    return found + finder.finish(), [truth for *_, truth in scans]


@pytest.mark.parametrize("seed", range(6))
def test_a_site_without_pipes_gives_none(seed):
    assert not any(each.pipes for each in sightings(flight(seed, pipes=0, duration_s=0.5))[0])


def test_pipes_keep_their_ids_and_scans_wait_for_their_poses():
    rendered = flight(201, duration_s=0.6)
    (found, truths), (waited, _) = sightings(rendered), sightings(rendered, late=True)
    assert [each.plain() for each in found] == [each.plain() for each in waited]
    assert len({tuple(sorted(pipe.id for pipe in each.pipes)) for each in found}) == 1
    for each, truth in zip(found, truths, strict=True):
        true = next(true for true in truth if same(each.pipes[0].plain(), true))
        assert each.pipes[0].radius == pytest.approx(true["radius"], rel=0.01)


def test_no_wide_pipe_is_laid_through_parallel_beams():
    """A cylinder of 2.7 m radius fits this site's beams, with the true pipe inside it."""
    radii = [pipe.radius for each in sightings(flight(4102, duration_s=1.5))[0] for pipe in each.pipes]
    assert radii == pytest.approx([0.28] * 15, abs=0.02)
