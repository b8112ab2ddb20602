"""Whether an inspection is of the joint that it is filed under: by the weld list, and by the other inspections."""

import math
from collections.abc import Iterator

from weld_verdict.evidence import Pipe
from weld_verdict.joints.history import Inspection, Listing

#: Walls this near are one wall, rounded differently.
_SAME_WALL_MM = 0.055
#: A pipe's diameter may be this share from its nominal one.
DIAMETER_TOLERANCE = 0.02
#: Two plain GPS fixes of one place may lie this far apart.
_SAME_PLACE_M = 50.0
_EARTH_RADIUS_M = 6_371_000.0


def walls_differ(first_mm: float | None, second_mm: float | None) -> bool:
    return bool(first_mm and second_mm and abs(first_mm - second_mm) > _SAME_WALL_MM)


def against_list(inspection: Inspection, listing: Listing) -> Iterator[str]:
    """Each way in which the weld list contradicts it."""
    standard, pipe = inspection.latest.standard, inspection.latest.pipe
    if walls_differ(standard.wall, listing.wall_mm):
        yield f"it was graded for a wall of {standard.wall:g} mm, but the weld list says {listing.wall_mm:g} mm"
    if _diameters_differ(pipe, Pipe(listing.diameter_mm)):
        yield f"its diameter is {pipe.diameter_mm:.0f} mm, but the weld list says {listing.diameter_mm:g} mm"
    if listing.standard and standard.rules and standard.title != listing.standard:
        yield f"it was graded to {standard.title}, but the weld list says {listing.standard}"
    if listing.other_recording:
        yield f"the weld list says that this joint's recording is {listing.other_recording}"
    if inspection.listed_for:
        yield f"the weld list says that this recording is of weld {inspection.listed_for}"
    if inspection.ambiguity:
        yield f"it was given no line, and {inspection.ambiguity}"


def against_other(later: Inspection, earlier: Inspection) -> str | None:
    """Why the two may not be of one joint, or were not graded alike; None if they agree."""
    ours, theirs = later.latest, earlier.latest
    differences = []
    if _diameters_differ(ours.pipe, theirs.pipe):
        differences.append(f"its diameter is {ours.pipe.diameter_mm:.0f} mm, not {theirs.pipe.diameter_mm:.0f} mm")
    if (apart_m := _distance_m(ours.pipe, theirs.pipe)) > _SAME_PLACE_M:
        differences.append(f"it lies {apart_m:,.0f} m away")
    if earlier.id in later.unlike:
        differences.append("its steel has another grain")
    if walls_differ(ours.standard.wall, theirs.standard.wall):
        differences.append(f"its wall is {ours.standard.wall:g} mm, not {theirs.standard.wall:g} mm")
    if ours.standard.rules and theirs.standard.rules and ours.standard.title != theirs.standard.title:
        differences.append(f"it was graded to {ours.standard.title}, not {theirs.standard.title}")
    return f"it disagrees with inspection {earlier.id}: {'; '.join(differences)}" if differences else None


def _diameters_differ(first: Pipe, second: Pipe) -> bool:
    if not (first.diameter_mm and second.diameter_mm):
        return False
    uncertainty = math.hypot(first.diameter_uncertainty_mm, second.diameter_uncertainty_mm)
    return abs(first.diameter_mm - second.diameter_mm) > max(DIAMETER_TOLERANCE * second.diameter_mm, uncertainty)


def _distance_m(first: Pipe, second: Pipe) -> float:
    """Along a great circle; 0 if either has no position."""
    if not (first.position and second.position):
        return 0.0
    latitude, longitude, other_latitude, other_longitude = map(math.radians, (*first.position, *second.position))
    north = math.sin((latitude - other_latitude) / 2) ** 2
    east = math.cos(latitude) * math.cos(other_latitude) * math.sin((longitude - other_longitude) / 2) ** 2
    return 2 * _EARTH_RADIUS_M * math.asin(min(math.sqrt(north + east), 1))
