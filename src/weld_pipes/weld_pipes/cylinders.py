"""Finding the pipes in one cloud."""

from collections.abc import Sequence

import numpy as np

from weld_core.pipe_settings import PipeSearch
from weld_pipes.evidence import Shape, shape_of, trim
from weld_pipes.fitting import FACING, HIGH, LOW, MODEL, MOST_NOISE, NOISE, RADIUS, band_of, gather, grow, refine
from weld_pipes.pipe import Pipe
from weld_pipes.poles import pole_along
from weld_pipes.seeds import RANK, SEED, STRIP, guesses

DEBUG = []
_RADII_M = (0.01, 10.0)
#: A pipe of a known radius may be fitted this share off it.
_RADIUS_TOLERANCE = 0.15
_POOL, _FEWEST_RETURNS, _ENOUGH_RETURNS = 6000, 50, 3000
#: Of more points, a random part is used.
_MOST_IN_SCAN, _MOST_IN_CLOUD = 40_000, 400_000


def find_pipes(points: np.ndarray, search: PipeSearch | None = None) -> list[Pipe]:
    """The pipes and poles in any cloud of [N, 3] finite points in metres, best first."""
    if len(points) < _FEWEST_RETURNS:
        return []
    settings = search or PipeSearch()
    points = _shuffled(points, _MOST_IN_CLOUD, 0)
    # Survey coordinates would lose their centimetres in float32.
    shift = np.eye(4)
    if np.abs(points[:_FEWEST_RETURNS]).max(1).min() > 1000:
        shift[:3, 3] = points[0]
    hint = None if settings.hint is None else np.array(settings.hinted()) - shift[:3, 3]
    work = _Search(points - shift[:3, 3], settings.radius, max(_POOL, len(points) // 5))
    work.add_poles(work.explore(hint, max(100, len(points) // 600)))
    return [pipe.moved(shift) for pipe in ranked(work.pipes, hint)]


def follow_pipes(
    points: np.ndarray, radius: float | None, expected: Sequence[Pipe], hint: np.ndarray | None, number: int
) -> list[Pipe]:
    """The pipes in the scan of that `number` in a series. The `expected` ones are looked for first.

    Each scan is searched from other points, so after the first a lighter search is enough.
    """
    if len(points) < _FEWEST_RETURNS:
        return []
    work = _Search(_shuffled(points, _MOST_IN_SCAN, number), radius, _POOL * 3 // 4 if number else _POOL)
    for pipe in expected:
        half = pipe.length / 2
        work.follow(np.array([*pipe.point, *pipe.axis, pipe.radius, 0.15 * pipe.radius, -half, half, 0]))
    work.explore(hint, 20 if number else 120)
    return ranked(work.pipes, hint)


def ranked(pipes: list[Pipe], hint: np.ndarray | None) -> list[Pipe]:
    """By their returns, but for the one nearest to the hint, which leads."""
    nearest = None if hint is None else min(pipes, key=lambda pipe: pipe.distance_to(hint), default=None)
    return sorted(pipes, key=lambda pipe: (pipe is not nearest, -pipe.returns))


def _shuffled(points: np.ndarray, most: int, seed: int) -> np.ndarray:
    return points.take(np.random.default_rng(seed).choice(len(points), min(len(points), most), replace=False), axis=0)


def _is_pipe(pipe: Pipe, shape: Shape, facing: float) -> bool:
    """Faces never fit a beam worse than a cylinder does, but by chance; so the cylinder must win by more than that."""
    if pipe.noise >= MOST_NOISE or pipe.axis_sd > 0.012 or pipe.length < 1.2 * pipe.radius or shape.arc < 1.2:
        return False
    return (
        (shape.roundness - 1) * shape.returns > 20
        and shape.roundness > 1.03
        and shape.warp
        < max(0.6 * shape.grain, min(0.06 * pipe.radius, 0.01), 0.03 * pipe.radius * (shape.roundness > 3))
        and pipe.radius_sd < 0.07 * pipe.radius
        # A cylinder can be laid through any few parallel lines, if it need not face the sensor.
        and (facing < 0 or (facing > 0 and pipe.inside) or shape.fill > 0.3)
    )


class _Search:
    """Guesses are grown on a pool, which is the first few of the shuffled points, and settled on all of them."""

    def __init__(self, points: np.ndarray, radius: float | None, pool: int) -> None:
        count = len(points)
        self._points, self._radius, self._pool = np.ascontiguousarray(points.T, np.float32), radius, min(count, pool)
        self._taken, self._tries = np.zeros(count, bool), np.zeros(count, np.uint8)
        self._tightest = np.full(self._pool, np.inf)
        self._flags, self._near, self._sums = np.empty(count, np.uint8), np.empty(count + 1, np.int32), np.empty((6, 6))
        self.pipes: list[Pipe] = []

    def explore(self, hint: np.ndarray | None, budget: int) -> np.ndarray:
        """Follow up to `budget` guesses, and return them all."""
        rows = guesses(self._points, self._pool, self._taken)
        if hint is not None:
            nearest = np.argsort(np.linalg.norm(rows[:, :3] - hint, axis=1))[:10]
            rows = np.concatenate([rows[nearest], rows])
        for row, seed in zip(rows, rows[:, SEED].astype(int).tolist(), strict=True):
            # A loose fit says nothing of the finer things within its band.
            spent = self._tries[seed] >= 2 and self._tightest[seed] < 4 * row[NOISE]
            if budget and not spent and not self._taken[seed]:
                self.follow(row[:MODEL].copy())
                budget -= 1
        return rows

    def add_poles(self, rows: np.ndarray) -> None:
        tried = self._taken.copy()
        for row in rows[(rows[:, RANK] > STRIP) & (rows[:, RADIUS] < 4 * MOST_NOISE)][:10]:
            guess = Pipe(row[:3], row[3:6], row[RADIUS], row[HIGH])
            if not tried[int(row[SEED])] and (found := pole_along(self._points[:, : 4 * self._pool], guess)):
                tried[found[1]] = True
                self._keep(found[0])

    def _keep(self, pipe: Pipe) -> None:
        if self._radius and abs(pipe.radius - self._radius) > _RADIUS_TOLERANCE * self._radius:
            return
        if not any(pipe.in_line_with(other) for other in self.pipes):
            self.pipes.append(pipe)

    def follow(self, model: np.ndarray) -> None:
        count, curved = grow(self._points, self._taken[: self._pool], model, self._flags, self._near, self._sums)
        if model[NOISE] < MOST_NOISE:
            near = self._near[:count]
            self._tries[near] += 1
            self._tightest[near] = np.minimum(self._tightest[near], model[NOISE])
        if curved and _RADII_M[0] <= model[RADIUS] <= _RADII_M[1]:
            self._settle(model, self._near[:count])

    def _gather(self, model: np.ndarray) -> np.ndarray:
        return self._near[: gather(self._points, self._taken, model, band_of(model), self._flags, self._near)]

    def _span(self, model: np.ndarray, near: np.ndarray) -> None:
        along = model[3:6] @ self._points.take(near, axis=1) - model[3:6] @ model[:3]
        model[LOW], model[HIGH] = along.min() - 1e-5, along.max() + 1e-5

    def _reach(self, model: np.ndarray) -> tuple[np.ndarray, float, tuple[float, float]]:
        """The returns on the whole stretch that a model fits, then what `trim` says of it."""
        model[LOW], model[HIGH] = -np.inf, np.inf
        passing, limits = trim(self._points, self._gather(model), model)
        return self._gather(model), passing, limits

    def _straighten(self, model: np.ndarray) -> Shape | None:
        """Fit a model well. Where it runs into a bend, which warps the fit, cut it back."""
        for _ in range(5):
            refine(self._points, self._gather(model)[:500], model, 4, False, self._sums)
            near = self._gather(model)
            if len(near) < _FEWEST_RETURNS:
                return None
            refine(self._points, near[:_ENOUGH_RETURNS], model, 2, False, self._sums)
            self._span(model, near)
            shape = shape_of(self._points, near[:_ENOUGH_RETURNS], model)
            length = model[HIGH] - model[LOW]
            if shape.warp < 0.35 * shape.grain or shape.roundness < 0.9 or length < 4 * model[RADIUS]:
                break
            model[HIGH if shape.worse_above else LOW] -= (1 if shape.worse_above else -1) * length / 8
        return shape

    def _settle(self, model: np.ndarray, near: np.ndarray) -> None:
        points = self._points
        if shape_of(points, near[:400], model).roundness < 0.5 or self._reach(model)[1] > 0.5:
            return
        if (shape := self._straighten(model)) is None:
            return
        near, passing, limits = self._reach(model)
        if len(near) < _FEWEST_RETURNS:
            return
        pipe = self._described(model, near, limits)
        ok = passing < 0.1 and _is_pipe(pipe, shape, model[FACING])
        DEBUG.append(
            (
                ok,
                pipe,
                dict(
                    passing=passing,
                    facing=model[FACING],
                    margin=(shape.roundness - 1) * shape.returns,
                    wg=shape.warp / (shape.grain + 1e-9),
                    round=shape.roundness,
                    arc=shape.arc,
                    fill=shape.fill,
                ),
            )
        )
        if not ok:
            return
        self._taken[near] = True
        if self._radius and abs(pipe.radius - self._radius) <= _RADIUS_TOLERANCE * self._radius:
            model[RADIUS] = self._radius
            refine(points, near, model, 5, True, self._sums)
            model[RADIUS] = self._radius
            pipe = self._described(model, near, limits)
        self._keep(pipe)

    def _described(self, model: np.ndarray, near: np.ndarray, limits: tuple[float, float]) -> Pipe:
        centre, axis = model[:3], model[3:6]
        along = axis @ self._points.take(near, axis=1) - axis @ centre
        low, high = float(along.min()), float(along.max())
        middle = (low + high) / 2
        upper = np.triu(self._sums[:5, :5])
        inverse = np.linalg.inv(upper)
        covariance = inverse * upper.diagonal() @ inverse.T * model[NOISE] ** 2
        variances = covariance.diagonal()
        shift = (
            variances[:2].sum() + 2 * middle * (covariance[0, 2] + covariance[1, 3]) + middle**2 * variances[2:4].sum()
        )
        slack = max(low - limits[0], 0.0), max(limits[1] - high, 0.0)
        sign = 1 if axis[np.argmax(np.abs(axis))] > 0 else -1
        return Pipe(
            centre + middle * axis,
            sign * axis,
            float(model[RADIUS]),
            high - low,
            slack if sign > 0 else slack[::-1],
            bool(centre @ centre - (centre @ axis) ** 2 < model[RADIUS] ** 2),
            len(near),
            float(model[NOISE]),
            *np.sqrt(np.abs([shift, variances[2:4].sum(), variances[4]])).tolist(),
        )
