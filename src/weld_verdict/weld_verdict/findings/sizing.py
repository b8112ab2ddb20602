"""A flaw's box and size, from all its sightings.

A flaw is as large as its largest measurement: a view may show a part of a flaw, but not more than there is.
So a further sighting never makes it smaller.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weld_core.findings import Sighting
from weld_verdict.space import Space

#: The share of a size that scale and threshold may take or add, and of a length that blur hides at tapered ends.
_SCALE_SHARE, _TAPER_SHARE = 0.04, 0.07
#: Blur widens a flaw of under so many times the resolution, by up to this share of what it falls short of that.
_BLURRED_UNDER, _BLUR_SHARE = 8, 0.6
#: Views lie a little apart, which adds to the span of their sightings. From so many times the slack, that is nothing.
_LONG = 25
#: A round flaw has no tapered ends, and an arc strike's scorched rim has no sharp edge at all.
_END_SHARES = {"porosity": 0.0, "spatter": 0.0, "arc_strike": 0.2}


@dataclass(frozen=True)
class Size:
    box: np.ndarray
    #: As in `Finding`; both are empty if no sighting was measured.
    sizes: dict[str, float]
    uncertainties: dict[str, float]


def measured(sightings: Sequence[Sighting], space: Space) -> Size:
    """The sightings have one label, and lie next to each other."""
    box = _union([each.box if each.bounds is None else each.bounds for each in sightings])
    sized = [each for each in sightings if each.size]
    if not sized:
        return Size(box, {}, {})
    length, width = np.max([each.size or (0, 0) for each in sized], axis=0).tolist()
    length = max(length, _pieced_length(sized, space))
    uncertainty = _length_uncertainty(length, space, _END_SHARES.get(sightings[0].label, _TAPER_SHARE))
    # Where a sighting could not be measured, the flaw may be as long as its box.
    unmeasured = [_longer_side(each.box) for each in sightings if not each.size]
    least, most = length - uncertainty, max([length + uncertainty, *unmeasured])
    length_name, width_name = f"length_{space.unit}", f"width_{space.unit}"
    return Size(
        box,
        {length_name: (least + most) / 2, width_name: width},
        {length_name: (most - least) / 2, width_name: space.resolution + _SCALE_SHARE * width},
    )


def _pieced_length(sightings: Sequence[Sighting], space: Space) -> float:
    """A flaw that runs out of a view is as long as all its pieces span."""
    span = _longer_side(_union([each.box if each.bounds is None else each.bounds for each in sightings]))
    span = min(span, space.around or span)
    return span if span > _LONG * space.slack else span - 2 * space.slack


def _length_uncertainty(length: float, space: Space, end_share: float) -> float:
    of_edges = space.resolution + _SCALE_SHARE * length
    of_blur = _BLUR_SHARE * max(_BLURRED_UNDER * space.resolution - length, 0)
    return float(np.hypot(of_edges, of_blur + end_share * length))


def _union(boxes: Sequence[np.ndarray]) -> np.ndarray:
    corners = np.array(boxes, float)
    return np.r_[corners[:, :2].min(0), corners[:, 2:].max(0)]


def _longer_side(box: np.ndarray) -> float:
    return float((box[2:] - box[:2]).max())
