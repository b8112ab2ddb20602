"""The weld's shape along the joint, as charts for pages and PDFs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from weld_records.joints.stored import standard_in
from weld_records.pages.wording import Wording

#: Each chart's column in the record's profile, and its title.
_CHARTS = {
    "throat_mm": "Throat",
    "first_leg_mm": "First leg",
    "second_leg_mm": "Second leg",
    "convexity_mm": "Convexity",
    "undercut_mm": "Undercut",
    "cap_height_mm": "Cap height",
    "width_mm": "Cap width",
    "high_low_mm": "High-low",
    "toe_angle_deg": "Toe angle",
}
_STEPS_UP = 4
#: A chart spans at least so many millimetres or degrees, so that noise does not look like a flaw.
_LEAST_SPAN = {"mm": 2.0, "deg": 20.0}
#: A line's coordinates run from 0 to this, to the right and down.
SIDE = 1000
#: A line as its unbroken runs of points.
Runs = list[list[tuple[int, int]]]


@dataclass(frozen=True)
class Chart:
    title: str
    trace: Runs
    limit: Runs
    #: Each tick's share of the way down, and its label.
    ticks: list[tuple[float, str]]


def charts_of(say: Wording) -> list[Chart]:
    profile, standard = say.record["profile"], standard_in(say.record)
    angles = profile["angle_deg"]
    limits = {
        "cap_height_mm": profile.get("cap_limit_mm", []),
        "throat_mm": [standard.throat] * len(angles),
        "undercut_mm": [standard.limit_on("undercut")] * len(angles),
        "high_low_mm": [standard.limit_on("misalignment")] * len(angles),
        "toe_angle_deg": [standard.limit_on("toe_angle")] * len(angles),
    }
    charts = []
    for name, title in _CHARTS.items():
        values, limit = profile.get(name, []), limits.get(name, [])
        if not any(value is not None for value in values):
            continue
        if name == "high_low_mm":
            values = [value and abs(value) for value in values]
        is_angle = name.endswith("deg")
        per_unit = 1.0 if is_angle else say.mm_per_unit
        known = [value for value in (*values, *limit) if value is not None]
        low = min(known) if name.endswith(("width_mm", "leg_mm", "throat_mm", "deg")) else min(*known, 0)
        high = max(*known, low + _LEAST_SPAN[name.rsplit("_", 1)[1]])
        ticks = ticks_over(low / per_unit, high / per_unit, _STEPS_UP)
        ends = ticks[0] * per_unit, ticks[-1] * per_unit
        has_limit = any(value is not None for value in limit)
        bound = f"; dashed: {'at least' if is_angle or name == 'throat_mm' else 'at most'}" * has_limit
        charts.append(
            Chart(
                f"{title} ({'°' if is_angle else say.unit}){bound}",
                _runs(angles, values, *ends),
                _runs(angles, limit, *ends),
                [(1 - index / (len(ticks) - 1), f"{tick:g}") for index, tick in enumerate(ticks)],
            )
        )
    return charts


def ticks_over(low: float, high: float, steps: int) -> list[float]:
    """Round values from `low` or under to `high` or over, about so many steps apart."""
    least = (high - low) / steps
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return [round(count * step, 6) for count in range(math.floor(low / step), math.ceil(high / step) + 1)]


def tape_ticks(start_mm: float, length_mm: float, say: Wording, steps: int = 8) -> list[tuple[float, str]]:
    """Each round tape reading's share of the way along a stretch, and its label."""
    start, length = start_mm / say.mm_per_unit, length_mm / say.mm_per_unit
    ticks = (((tick - start) / length, f"{tick:g}") for tick in ticks_over(start, start + length, steps))
    return [(share, label) for share, label in ticks if 0 <= share < 0.97]


def svg_path(runs: Runs) -> str:
    return "".join("M" + " ".join(f"{x},{y}" for x, y in run) for run in runs)


def _runs(angles: Sequence[float], values: Sequence[float | None], low: float, high: float) -> Runs:
    """Broken where a value is missing."""
    points = (
        None if value is None else (round(angle / 360 * SIDE), round((high - value) / (high - low) * SIDE))
        for angle, value in zip(angles, values, strict=False)
    )
    return [list(filter(None, run)) for is_known, run in groupby(points, bool) if is_known]
