"""What a person has entered of a film: how it was made, and where its markers lie along the weld."""

import math
from collections.abc import Sequence

from weld_core.errors import InputError
from weld_records.results.record import Record
from weld_verdict.joints.decisions import Decision

#: The texts that a `describe` decision may hold, and their titles. An IQI is an image quality indicator.
FILM_FIELDS = {
    "technique": "Technique",
    "radiation": "Source or voltage",
    "distance": "Source-to-film distance",
    "detector": "Film or detector",
    "iqi": "IQI type and side",
    "iqi_required": "IQI wire required",
    "iqi_seen": "IQI wire seen",
    "density": "Density or SNR",
}
TARGET_PREFIX = "film:"
_CLOSEST_MARKERS_PX = 20
_LONGEST_WELD_MM = 100_000
#: Markers on the source's side are magnified, so their spacing may differ from the film's scale by this factor.
_MOST_MAGNIFICATION = 1.5


def films_of(decisions: Sequence[Decision]) -> dict[str, Record]:
    """The last description of each picture, by its name."""
    return {each.target.removeprefix(TARGET_PREFIX): each.details for each in decisions if each.action == "describe"}


def along_weld(box: Sequence[float], markers: Sequence[Sequence[float]], around: float | None) -> list[float]:
    """The tape readings of a box's ends. Each of the two markers is x and y in pixels, and its reading."""
    first, second = markers
    axis = _weld_axis(markers)
    mm_per_px = (second[2] - first[2]) / (second[axis] - first[axis])
    ends = sorted(first[2] + (edge - first[axis]) * mm_per_px for edge in (box[axis], box[axis + 2]))
    return [round(end % around if around else end, 1) for end in ends]


def _weld_axis(markers: Sequence[Sequence[float]]) -> int:
    (x0, y0, _), (x1, y1, _) = markers
    return 0 if abs(x1 - x0) >= abs(y1 - y0) else 1


def check_description(decision: Decision, record: Record) -> None:
    films = record["images"] if record["source"] == "films" else []
    entry = next((each for each in films if TARGET_PREFIX + each["image"] == decision.target), None)
    if entry is None:
        raise InputError(f"the inspection {record['id']} has no film {decision.target.removeprefix(TARGET_PREFIX)!r}")
    if unknown := decision.details.keys() - {*FILM_FIELDS, "markers"}:
        raise InputError(f"a film has no {min(unknown)}; it has markers, {', '.join(FILM_FIELDS)}")
    if "markers" in decision.details:
        _check_markers(decision.details["markers"], entry)


def _check_markers(markers: Sequence[Sequence[float]], entry: Record) -> None:
    try:
        first, second = markers
        on_film = all(
            0 <= x <= entry["width"] and 0 <= y <= entry["height"] and abs(mm) < _LONGEST_WELD_MM
            for x, y, mm in markers
        )
    except (TypeError, ValueError):
        on_film = False
    if not on_film:
        raise InputError("give two markers, each with its x and y on the film and its reading along the weld")
    axis = _weld_axis(markers)
    apart_px, apart_mm = abs(second[axis] - first[axis]), abs(second[2] - first[2])
    if apart_px < _CLOSEST_MARKERS_PX or not apart_mm:
        raise InputError("the two markers must lie well apart, and have different readings")
    scale = entry["mm_per_px"]
    if scale and abs(math.log(apart_mm / (apart_px * scale))) > math.log(_MOST_MAGNIFICATION):
        raise InputError(
            f"the markers read {apart_mm:.0f} mm apart, but lie {apart_px * scale:.0f} mm apart on the film; "
            "if the datum lies between them, add the circumference to the lower reading"
        )
