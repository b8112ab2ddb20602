"""Where the weld lies across an unrolled piece of surface, and how far the bare steel reaches beside it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from weld_core.compiled import compiled
from weld_core.filters import blur, fill_gaps, shrink
from weld_surface.gauging.maps import quantile
from weld_surface.view import CELL_MM, NARROWEST_BAND_MM

#: The maps here hold every second cell of a view.
_STEP_MM = 2 * CELL_MM
_NARROWEST, _WIDEST = round(4 / _STEP_MM), round(36 / _STEP_MM)
_LEAST_BAND = round(NARROWEST_BAND_MM / _STEP_MM)
#: The slope's change at a toe is taken over this many steps each way.
_KINK_SPAN = 4
#: A cap that is lower than this, or whose sharper toe has less of a kink, cannot be told from the pipe.
_LEAST_CAP_MM, _LEAST_KINK = 0.25, 0.06
#: Beyond this height and kink, a bump is no more like a weld. At a step between the pipes, one toe may have no kink.
_FULL_CAP_MM, _FULL_KINK, _NO_KINK = 2.5, 0.4, 0.01
#: A hollow is a sunken cap only where nothing is more like a raised one.
_SUNKEN_SHARE = 0.2
#: The trolley is set over the weld: a bump counts by half this far from the map's middle.
_OFF_CENTRE_MM = 12.0
#: Heights within this of the line that the surface outside follows are not yet weld.
_FLAT_MM = 0.06
#: A clamp or a flange's face rises more steeply than this.
_WALL_SLOPE = 0.8
#: A coating is at least this thick, and reaches its full thickness within so many steps.
_LEDGE_MM, _LEDGE_STEPS = 0.3, round(4 / _STEP_MM)
#: A column is hidden if under this share of it was measured.
_LEAST_KNOWN = 0.15


def find_weld(coarse: np.ndarray) -> tuple[int, int] | None:
    """The first and last column of the weld: a rounded bump between two kinks, all along the map.

    A hub, a cone or a step in the wall slopes too, but is straight between its kinks.
    """
    strips = blur(shrink(fill_gaps(coarse), max(len(coarse) // 9, 1), 1), (1, 3))
    sections = np.array([np.median(third, axis=0) for third in np.array_split(strips, 3)], float)
    span, kinks = _KINK_SPAN, np.zeros_like(sections)
    kinks[:, span:-span] = sections[:, 2 * span :] - 2 * sections[:, span:-span] + sections[:, : -2 * span]
    first, last = _likeliest_bump(sections, kinks / (span * _STEP_MM), np.isfinite(coarse).mean(0) > 0.5)
    if last == first:
        return None
    section = np.median(sections, axis=0)
    first, last = _tightened(section, first, 1), _tightened(section, last, -1)
    return (2 * first, 2 * last + 1) if last - first >= _NARROWEST else None


@compiled(_nrt=False)
def _likeliest_bump(sections: np.ndarray, kinks: np.ndarray, known: np.ndarray) -> tuple[int, int]:
    """Its two ends, which are equal if there is none."""
    count, span = sections.shape[1], _KINK_SPAN
    best, ends = 0.0, (0, 0)
    for first in range(2 * span, count - 2 * span):
        for last in range(first + _NARROWEST, min(first + _WIDEST, count - 2 * span)):
            if not (known[first - span] and known[last + span]):
                continue
            # Roots favour what all thirds show. Shine can dig a false valley into one of them.
            roots = 0.0
            for row in range(len(sections)):
                roots += np.sqrt(_likeness(sections[row], first, last, kinks[row, first], kinks[row, last]))
            score = roots**2 / (1 + ((first + last - count) / 2 * _STEP_MM / _OFF_CENTRE_MM) ** 2)
            if score > best:
                best, ends = score, (first, last)
    return ends


@compiled(fastmath=True, _nrt=False)
def _likeness(section: np.ndarray, first: int, last: int, first_kink: float, last_kink: float) -> float:
    """How like a cap the section is between two columns: by its height over their chord, its shape and its toes."""
    if max(abs(first_kink), abs(last_kink)) < _LEAST_KINK:
        return 0.0
    along = square = 0.0
    width, start, climb = last - first, section[first], section[last] - section[first]
    for step in range(width):
        share = step / width
        bump = section[first + step] - start - share * climb
        along += bump * 4 * share * (1 - share)
        square += bump * bump
    height = along / (width * 8 / 15)  # That of the parabola which fits best.
    way = 1.0 if height > 0 else -1.0
    if abs(height) < _LEAST_CAP_MM or max(way * first_kink, way * last_kink) < _LEAST_KINK:
        return 0.0
    kink = min(max(min(way * first_kink, way * last_kink), _NO_KINK), _FULL_KINK)
    explained = height * along / square
    return min(abs(height), _FULL_CAP_MM) * explained**4 * np.sqrt(kink) * (1.0 if height > 0 else _SUNKEN_SHARE)


def _tightened(section: np.ndarray, end: int, inwards: int) -> int:
    """An end that has no kink may lie out on the pipe, even as far as the kink of a coating."""
    level = np.ptp(sliding_window_view(section[end + inwards * 2 :: inwards], 2 * _KINK_SPAN), axis=1) < 2 * _FLAT_MM
    end += inwards * int(level.argmin())
    slope = (section[end] - section[end - inwards * 2 * _KINK_SPAN]) / (2 * _KINK_SPAN)
    inside = section[end::inwards]
    on_pipe = np.abs(inside - inside[0] - slope * np.arange(len(inside))) < _FLAT_MM
    return end + inwards * max(int(on_pipe.argmin()) - 2, 0)


def usual_section(coarse: np.ndarray) -> np.ndarray:
    """Each column's upper quartile, which neither a long hollow nor a long seam moves. NaN where it is hidden."""
    return np.where(np.isfinite(coarse).mean(0) > _LEAST_KNOWN, quantile(coarse[::4].T, 0.75), np.nan)


def bare_steel(section: np.ndarray, weld: tuple[int, int]) -> tuple[int, int]:
    """The view's columns, from and to, between the nearest covers or ends of the picture on either side."""
    first, last = weld[0] // 2, weld[1] // 2
    return 2 * (first + 1 - _bare_steps(section[first::-1])), 2 * (last + _bare_steps(section[last:]))


def _bare_steps(outwards: np.ndarray) -> int:
    """How much of a section that runs outwards from a toe is bare steel."""
    least, shown = _LEAST_BAND + _KINK_SPAN, np.flatnonzero(np.isfinite(outwards))
    if len(shown) <= least:
        return min(least, len(outwards))
    heights = np.interp(np.arange(shown[-1] + 1), shown, outwards[shown])
    # A cover stands over all the steel by the toe, which the outer wall of a gouge does not.
    rise = heights - heights[_KINK_SPAN:_LEAST_BAND].max()
    return max(min(_foot_of_wall(rise), _foot_of_ledge(rise)), least)


def _foot_of_wall(rise: np.ndarray) -> int:
    """Where a section first climbs more steeply than any hub, or its length if it never does."""
    span = _KINK_SPAN
    steep = rise[span:] - rise[:-span] > _WALL_SLOPE * span * _STEP_MM
    walls = (steep & (rise[span:] > _LEDGE_MM))[_LEAST_BAND:]
    return _LEAST_BAND + int(walls.argmax()) if walls.any() else len(rise)


def _foot_of_ledge(rise: np.ndarray) -> int:
    """Where a section steps up from level steel to a higher level, or its length if it never does."""
    span, raised = _KINK_SPAN, np.flatnonzero(rise > _LEDGE_MM)
    if not raised.size or raised[0] < _LEAST_BAND + 2 * span:
        return len(rise)
    edge = int(raised[0])
    before, top = rise[edge - 4 * span : edge - 2 * span], rise[edge + _LEDGE_STEPS :][: 2 * span]
    if len(top) <= span:
        return len(rise)
    # A gentle cone climbs as much before and after as it does at the edge.
    step = rise[edge + span] - rise[edge - span]
    is_ledge = max(np.ptp(before), np.ptp(top)) < min(step / 3, _LEDGE_MM) and top.min() > _LEDGE_MM
    return edge - span if is_ledge else len(rise)
