"""Finding the pipes in one cloud."""

from collections.abc import Sequence

import numpy as np

from weld_core.pipe_settings import PipeSearch
from weld_pipes.lidar.search import FEWEST_RETURNS, Search
from weld_pipes.pipe import Pipe

#: Of more points, a random part is used; and guesses come from the first few of those.
_MOST_IN_SCAN, _MOST_IN_CLOUD, _POOL = 40_000, 400_000, 6000
#: A cylinder that is not this many times as wide as the pipe in it may be its lagging or a flange.
_HIDING_RADII = 3
#: A pipe at over 30° to it may be a branch on both of its sides.
_ALONG_COSINE = 0.87


def find_pipes(points: np.ndarray, search: PipeSearch | None = None) -> list[Pipe]:
    """The pipes and poles in any cloud of [N, 3] finite points in metres, best first."""
    if len(points) < FEWEST_RETURNS:
        return []
    settings = search or PipeSearch()
    points = _shuffled(points, _MOST_IN_CLOUD, 0)
    # Survey coordinates would lose their centimetres in float32.
    shift = np.eye(4)
    if np.abs(points[:FEWEST_RETURNS]).max(1).min() > 1000:
        shift[:3, 3] = points[0]
    hint = None if settings.hint is None else np.array(settings.hinted()) - shift[:3, 3]
    work = Search(points - shift[:3, 3], settings.radius, max(_POOL, len(points) // 5))
    work.add_poles(work.explore(hint, 300))
    if not any(pipe.proven and pipe.inside for pipe in work.pipes):
        work.add_bore()
    return [pipe.moved(shift) for pipe in _ranked(work.pipes, hint) if pipe.proven]


def follow_pipes(
    points: np.ndarray, radius: float | None, expected: Sequence[Pipe], hint: np.ndarray | None, number: int
) -> list[Pipe]:
    """The pipes, proven or not, in the scan of that `number` in a series. The `expected` ones are looked for first.

    Each scan is searched from other points, so after the first a lighter search is enough.
    """
    if len(points) < FEWEST_RETURNS:
        return []
    work = Search(_shuffled(points, _MOST_IN_SCAN, number), radius, _POOL * 2 // 3 if number else _POOL)
    for pipe in sorted(expected, key=lambda pipe: (not pipe.proven, -pipe.returns)):
        work.expect(pipe)
    work.explore(hint, 16 if number else 120)
    if not any(pipe.proven for pipe in work.pipes):
        work.add_bore()
    proven = [pipe for pipe in work.pipes if pipe.proven]
    return _ranked([pipe for pipe in work.pipes if not any(_would_hide(pipe, other) for other in proven)], hint)


def _would_hide(pipe: Pipe, other: Pipe) -> bool:
    """A wide cylinder can be laid through several parallel beams. It is false if a pipe is seen along its inside."""
    if pipe.inside or pipe.radius < _HIDING_RADII * other.radius:
        return False
    along, out = pipe.locate(other.point)
    return bool(abs(pipe.axis @ other.axis) > _ALONG_COSINE and abs(along) < pipe.length / 2 and out < pipe.radius)


def _ranked(pipes: list[Pipe], hint: np.ndarray | None) -> list[Pipe]:
    """By their returns, but for the proven one nearest to the hint, which leads."""
    proven = [pipe for pipe in pipes if pipe.proven]
    nearest = None if hint is None else min(proven, key=lambda pipe: pipe.distance_to(hint), default=None)
    return sorted(pipes, key=lambda pipe: (pipe is not nearest, -pipe.returns))


def _shuffled(points: np.ndarray, most: int, seed: int) -> np.ndarray:
    return points.take(np.random.default_rng(seed).choice(len(points), min(len(points), most), replace=False), axis=0)
