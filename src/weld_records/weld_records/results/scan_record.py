"""The record and the files of a scan. docs/scans.md describes what a fillet's record adds."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from weld_core.settings import MM_PER_UNIT
from weld_fusion.clouds import CloudResult
from weld_fusion.fillet_joints import FilletResult
from weld_records.results.band import Band
from weld_records.results.draft import Draft, band_files, lap_draft
from weld_records.results.record import Provenance, Record, common_record, finding_record, lap_record, on_lap
from weld_surface.scans.fillets import Fillet
from weld_surface.scans.relief import shaded
from weld_surface.view import CELL_MM


def scan_draft(result: CloudResult, provenance: Provenance) -> Draft:
    welds = result.welds
    if isinstance(welds, FilletResult):
        band = Band(welds.picture, welds.relief, welds.relief.shape[1] * CELL_MM / 2)
        return Draft(_fillet_record(welds, result, provenance), band_files(band))
    butt = Band.of(welds)
    if butt and not result.coloured:
        butt = replace(butt, colour=shaded(cv2.resize(butt.relief, butt.colour.shape[1::-1])))
    return lap_draft(lap_record(welds, provenance) | {"shaded": not result.coloured}, butt)


def _fillet_record(result: FilletResult, cloud: CloudResult, provenance: Provenance) -> Record:
    source = "cloud" if result.is_ring else "plate"
    record = common_record(source, result.verdict, result.standard, {}, provenance)
    welds = [_weld(*each, cloud) for each in zip(result.fillets, result.starts, strict=True)]
    diameter = welds[0]["diameter_mm"] if result.is_ring else None
    return record | {
        "datum": "cloud's +z" if result.is_ring else "scan's start",
        "pipe": record["pipe"] | {"diameter_mm": diameter, "circumference_mm": round(result.tape_mm, 2)},
        "findings": [finding_record(each) | on_lap(each, result.tape_mm, source) for each in result.findings],
        "notes": list(result.notes),
        "shaded": True,
        "profile": _profile(result),
        "fillet": {"design_throat_mm": result.standard.throat, "welds": welds},
    }


def _sizes(fillet: Fillet) -> dict[str, np.ndarray]:
    sections = fillet.sections
    return {
        "first_leg_mm": sections.legs[0],
        "second_leg_mm": sections.legs[1],
        "throat_mm": sections.throat,
        "root_to_face_mm": sections.root_to_face,
        "convexity_mm": sections.convexity,
        "concavity_mm": sections.concavity,
        "width_mm": sections.width,
        "undercut_mm": fillet.undercut[0].max(0),
        "toe_angle_deg": sections.toe_angle.min(0),
    }


def _profile(result: FilletResult) -> Record:
    """At each station, and null at each weld's end. As on a plate, the whole tape counts as 360°."""
    welds = zip(result.fillets, result.starts, strict=True)
    tape = np.concatenate([start + np.append(fillet.stations, fillet.length) for fillet, start in welds])
    sizes = [_sizes(fillet) for fillet in result.fillets]
    columns = {"angle_deg": tape / result.tape_mm * 360, "tape_mm": tape, "cap_height_mm": tape * np.nan}
    columns |= {name: np.concatenate([np.append(each[name], np.nan) for each in sizes]) for name in sizes[0]}
    return {name: _listed(values) for name, values in columns.items()}


def _weld(fillet: Fillet, start: float, cloud: CloudResult) -> Record:
    sections, radius = fillet.sections, fillet.corner.second.radius
    roots = (fillet.roots + cloud.origin) / MM_PER_UNIT[cloud.unit]
    changes = np.flatnonzero(np.r_[True, sections.reasons[1:] != sections.reasons[:-1], True])
    ends, thinnest = _listed(start + changes * sections.station_mm), int(np.nanargmin(sections.throat))
    surface, toes = fillet.section(thinnest)
    return {
        "joint": fillet.corner.joint,
        "name": fillet.name,
        "angle_deg": round(float(np.degrees(fillet.angles.mean())), 1),
        "diameter_mm": radius and round(2 * radius, 2),
        "start_mm": ends[0],
        "end_mm": ends[-1],
        "root": roots[[0, len(roots) // 2, -1]].round(6).tolist(),
        **{name: _listed(np.nanmedian(values)) for name, values in _sizes(fillet).items()},
        "least": {name: _listed(np.nanmin(values)) for name, values in _sizes(fillet).items()},
        "most": {name: _listed(np.nanmax(values)) for name, values in _sizes(fillet).items()},
        "uncertainty": {"leg_mm": _listed(sections.leg_uncertainty), "throat_mm": _listed(sections.throat_uncertainty)},
        "not_gauged": [
            {"start_mm": ends[index], "end_mm": ends[index + 1], "reason": str(sections.reasons[first])}
            for index, first in enumerate(changes[:-1])
            if sections.reasons[first]
        ],
        "section": {
            "tape_mm": _listed(start + fillet.stations[thinnest]),
            "surface": _listed(np.c_[surface.real, surface.imag]),
            "toes": _listed(np.c_[toes.real, toes.imag]),
        },
    }


def _listed(values: np.ndarray | float) -> Any:
    """To a hundredth, with null for NaN."""
    return np.where(np.isnan(values), np.array(None), np.round(values, 2) + 0.0).tolist()
