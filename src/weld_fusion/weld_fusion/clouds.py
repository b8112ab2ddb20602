"""Inspecting a cloud file: the gauge and at most one voter, so never `accept`."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from weld_core.errors import InputError
from weld_core.findings import Ballot, Sighting
from weld_core.settings import MM_PER_UNIT, Job, Voting
from weld_detectors.voters import Voter, measure_view
from weld_fusion.fillet_joints import FilletResult, judge_fillets
from weld_fusion.judging import Judge, LapResult
from weld_imu_gps.place import Whereabouts
from weld_io.clouds.reader import extent_of, read_points, unit_of
from weld_surface.cloud_surface import NO_BUTT_WELD, scan_of
from weld_surface.ring import Survey
from weld_surface.scans.cleaning import Cloud, cleaned
from weld_surface.scans.corners import shape_of
from weld_surface.scans.faces import faces_of
from weld_surface.scans.fillets import fillets_of
from weld_surface.view import CELL_MM, View

_COARSEST_STEP_MM = 0.15
#: A cap is never higher than this share of its width. What is, is an open groove seen from below, or a rib.
_STEEPEST_CAP = 0.43
#: The shortest butt weld that is graded.
_SHORTEST_MM = 15
#: With no colour, a crack or a pore must be measured this deep over this area, and this many times the roughness.
_HOLLOW_MM, _HOLLOW_MM2, _OVER_ROUGHNESS = 0.6, 0.6, 8
#: It must lie this far from any hole, since a stray point there has nothing to outvote it.
_CLEAR_MM = 1.0


@dataclass(frozen=True)
class CloudResult:
    welds: LapResult | FilletResult
    coloured: bool
    #: The file's unit, and the place in millimetres from which the welds' points are measured.
    unit: str
    origin: np.ndarray


def inspect_cloud(path: Path, job: Job, settings: Voting) -> CloudResult:
    points, colours = read_points(path)
    unit = job.cloud_unit or unit_of(points)
    _check_precision(points, MM_PER_UNIT[unit])
    points = points * MM_PER_UNIT[unit]
    # Some programs paint a cloud that has no colour in a single one.
    colours = colours if colours is not None and np.ptp(colours, axis=0).any() else None
    scale = f"Read in {unit}, the scan is about {float(f'{extent_of(points):.3g}'):,g} mm across"
    try:
        cloud = cleaned(points, colours)
        welds = _welds_in(cloud, job, settings)
    except InputError as error:
        raise InputError(f"{error}. {scale}; if that is wrong, give --unit") from None
    notes = (f"{scale}, with points {cloud.spacing_mm:.2f} mm apart", *welds.notes)
    return CloudResult(replace(welds, notes=notes), colours is not None, unit, cloud.origin)


def _check_precision(points: np.ndarray, mm_per_unit: float) -> None:
    some = points[:: len(points) // 1000 + 1]
    step_mm = float(np.spacing(np.float32(np.median(np.abs(some), axis=0).max()))) * mm_per_unit
    if step_mm > _COARSEST_STEP_MM and (some.astype(np.float32) == some).all():
        raise InputError(
            f"its coordinates are 32-bit numbers so far from the origin that they step by {round(step_mm, 1):g} mm:"
            " export it in doubles, or about an origin near the weld"
        )


def _welds_in(cloud: Cloud, job: Job, settings: Voting) -> LapResult | FilletResult:
    faces = faces_of(cloud)
    if fillets := fillets_of(cloud, faces):
        return judge_fillets(fillets, cloud.spacing_mm, job)
    if shape := shape_of(faces, cloud):
        raise InputError(
            f"no weld was found that can be gauged: the scan shows {shape}. Crop it to a butt weld in plate"
            " or round a pipe, or to a fillet in a corner of 55° to 125°, on a lap or round a stub on a plate"
        )
    return _butt_weld(cloud, job, settings)


def _butt_weld(cloud: Cloud, job: Job, settings: Voting) -> LapResult:
    scan = scan_of(cloud.points, cloud.colours)
    judge, voter = Judge(job, settings), Voter("surface", settings, on_clouds=True)
    for view in scan.views:
        ballot = voter.add(view)
        judge.add(measure_view(ballot if cloud.colours is not None else _only_hollows(ballot, view), view))
    notes = (
        f"It shows a butt weld in {'a pipe' if scan.diameter else 'a flat plate'}",
        "A cloud has one voter and may not show the whole joint, so only a person can accept it",
    )
    survey = Survey(scan.ring, notes, Whereabouts(None, None, None))
    result = judge.finish(survey, "cloud" if scan.diameter else "plate")
    profile = result.profile
    if profile is None or profile.found.sum() * profile.station_mm < _SHORTEST_MM:
        raise InputError(NO_BUTT_WELD)
    if np.median(np.abs(profile.cap_height[profile.found]) / profile.width[profile.found]) > _STEEPEST_CAP:
        raise InputError("no weld was found: the scan shows an open groove or a rib")
    return result


def _only_hollows(ballot: Ballot, view: View) -> Ballot:
    """Without colour the voter reads shading, in which holes and scan lines look like pores and cracks."""
    if not ballot.sightings:
        return ballot
    measured = np.isfinite(view.height[:, view.band])
    depth = np.where(measured, -view.relief, 0)
    least = max(_HOLLOW_MM, _OVER_ROUGHNESS * np.median(np.abs(depth[measured])))
    corner = np.array([view.origin[1] + view.band.start * CELL_MM, view.origin[0]] * 2)

    def is_real(sighting: Sighting) -> bool:
        x0, y0, x1, y1 = (
            np.round((sighting.box - corner + _CLEAR_MM * np.array([-1, -1, 1, 1])) / CELL_MM).astype(int).clip(0)
        )
        box = np.s_[y0:y1, x0:x1]
        return bool(measured[box].all() and (depth[box] > least).sum() * CELL_MM**2 >= _HOLLOW_MM2)

    return replace(ballot, sightings=tuple(filter(is_real, ballot.sightings)))
