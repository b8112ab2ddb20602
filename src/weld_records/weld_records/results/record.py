"""`report.json`: all that an inspection found, as plain data. docs/record.md describes it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from weld_core import __version__
from weld_core.files import sha256_of
from weld_core.findings import Check, Finding
from weld_core.kinds import ISO6520, VOTERS
from weld_core.settings import Job, Voting
from weld_verdict.limits.standard import Standard

if TYPE_CHECKING:
    from weld_fusion.judging import LapResult
    from weld_fusion.photos import PhotosResult
    from weld_surface.profile import Profile
    from weld_surface.ring import Ring

FORMAT = 1
SECTORS = 8
#: The packages whose code decides a result.
_PACKAGES = ("core", "verdict", "io", "imu_gps", "stereo", "surface", "detectors", "fusion", "radiography", "records")

Record = dict[str, Any]


@dataclass(frozen=True)
class Provenance:
    """What was inspected, and with what."""

    input_name: str
    input_sha256: str
    job: Job
    voting: Voting
    #: When the cameras were calibrated and last checked, as the trolley told it.
    calibration: dict[str, Any] = field(default_factory=dict)
    #: The workstation's time, if the lap was inspected as it was driven.
    live_at_ns: int | None = None


def clock_of(angle_deg: float) -> str:
    hours, minutes = divmod(round(angle_deg * 2) % 720, 60)
    return f"{hours or 12}:{minutes:02d}"


def lap_record(result: LapResult, provenance: Provenance) -> Record:
    ring, profile, coverage, where = result.ring, result.profile, result.coverage, result.where
    time = None if where.first_stamp_ns is None else datetime.fromtimestamp(where.first_stamp_ns / 1e9, UTC)
    record = common_record(result.source, result.verdict, result.standard, result.models, provenance)
    if where.position:
        latitude, longitude = where.position
        record["position"] = {"latitude": round(latitude, 7), "longitude": round(longitude, 7)}
        if time:
            place = f"{abs(latitude):.5f}{'NS'[latitude < 0]}_{abs(longitude):.5f}{'EW'[longitude < 0]}"
            record["id"] = f"{place}_{time:%Y%m%dT%H%M%SZ}"
    record |= {
        "recorded": _recorded(where.utc_ns, provenance.live_at_ns, where.first_stamp_ns),
        "calibration": {name: provenance.calibration.get(name) for name in ("date", "last_check")},
        "coverage": np.floor(coverage.share * 1e4) / 1e4 if result.source == "lap" else None,
        "notes": list(result.notes),
        "camera_delay_ms": round(1000 * ring.camera_delay_s, 1) if ring and result.source == "lap" else None,
        "sensitivity": result.sensitivity and asdict(result.sensitivity),
        "changed_thresholds": [asdict(each) for each in result.changed_thresholds],
        "smallest_flaw": _rounded(
            {"crack_width_mm": coverage.finest_crack_mm, "undercut_depth_mm": coverage.shallowest_undercut_mm}
        ),
    }
    if ring is None or profile is None:
        return record
    around = ring.layout.circumference
    record["pipe"] |= _rounded(
        {
            "diameter_mm": ring.layout.diameter,
            "diameter_uncertainty_mm": ring.layout.diameter * ring.diameter_uncertainty,
            "circumference_mm": around,
            "ovality_percent": ring.ovality and 100 * ring.ovality[0],
            "ovality_uncertainty_percent": ring.ovality and 100 * ring.ovality[1],
        }
    )
    datums = {"lap": "top" if ring.layout.from_top else "start mark", "cloud": "cloud's +z", "plate": "scan's start"}
    record |= {
        "datum": datums[result.source],
        "band_mm": [round(side.band_mm, 1) for side in profile.beside] if result.source == "lap" else None,
        "profile": _profile(ring, profile, result.standard),
        "findings": [finding_record(each) | on_lap(each, around, result.source) for each in result.findings],
        "unseen": [_span(arc.start, arc.stop, around) | {"reason": arc.reason} for arc in coverage.unseen],
    }
    if result.source == "plate":  # Its tape readings hold, but it has no diameter.
        record["pipe"] |= {"diameter_mm": None, "diameter_uncertainty_mm": None}
    return record


def _recorded(gps_ns: int | None, workstation_ns: int | None, trolley_ns: int | None) -> Record | None:
    """By the best clock that there is. A Raspberry Pi boots with the wrong date."""
    for clock, time_ns in {"gps": gps_ns, "workstation": workstation_ns, "trolley": trolley_ns}.items():
        if time_ns is not None:
            utc = f"{datetime.fromtimestamp(time_ns / 1e9, UTC):%Y-%m-%dT%H:%M:%SZ}"
            return {"utc": utc, "clock": clock, "verified": clock != "trolley"}
    return None


def photos_record(result: PhotosResult, paths: tuple[Path, ...], provenance: Provenance) -> Record:
    findings = [
        finding_record(each) | {"image": paths[each.picture or 0].name, "box": each.box.round(1).tolist()}
        for each in result.findings
    ]
    images = [{"image": path.name, "seams": seams.plain()} for path, seams in zip(paths, result.seams, strict=True)]
    notes = ["Photos show no depth and may not show the whole joint, so only a person can accept it"]
    if provenance.job.mm_per_px is None:
        notes.append("No scale was given, so sizes are in pixels and nothing is graded by size: give --mm-per-px")
    record = common_record("photos", result.verdict, result.standard, result.models, provenance)
    changed = [asdict(each) for each in result.changed_thresholds]
    return record | {"findings": findings, "images": images, "notes": notes, "changed_thresholds": changed}


def common_record(
    source: str, verdict: str, standard: Standard, models: dict[str, str], provenance: Provenance
) -> Record:
    job = provenance.job
    return {
        "format": FORMAT,
        "id": provenance.input_sha256[:16],
        "verdict": verdict,
        "weld": job.weld,
        "line": job.line,
        "source": source,
        "recorded": None,
        "coverage": None,
        "position": None,
        "datum": None,
        "facing": job.facing or "unknown",
        "operator": job.operator,
        "pipe": {"diameter_mm": job.diameter_mm, "wall_mm": job.wall_mm},
        "standard": json.loads(json.dumps(asdict(standard)), parse_constant=str),  # JSON has no infinity.
        "findings": [],
        "unseen": [],
        "notes": [],
        "sensitivity": None,
        "changed_thresholds": [],
        "profile": {"angle_deg": [], "cap_height_mm": [], "width_mm": []},
        "settings": asdict(job) | asdict(provenance.voting),
        "input": {"name": provenance.input_name, "sha256": provenance.input_sha256},
        "code": {"version": __version__, "sha256": _code_hash()},
        "models": models,
    }


def package_folders() -> list[Path]:
    return [Path(import_module(f"weld_{name}").__path__[0]) for name in _PACKAGES]


@cache
def _code_hash() -> str:
    return sha256_of(file for folder in package_folders() for file in sorted(folder.rglob("*.py")))


def _rounded(values: dict[str, Any], digits: int = 2) -> dict[str, Any]:
    return {
        name: round(float(value), digits) if isinstance(value, float | np.floating) else value
        for name, value in values.items()
    }


def finding_record(finding: Finding, inside: bool = False) -> Record:
    """A pore `inside` the weld has another number than one on its surface."""
    # A hundredth of a square or cubic millimetre is too coarse for a small pore.
    fine = {name: float(f"{size:.4g}") for name, size in finding.sizes.items() if name in ("area_mm", "volume_mm")}
    return {
        "kind": finding.kind,
        "iso6520": "2011" if inside and finding.kind == "porosity" else ISO6520[finding.kind],
        "status": finding.status,
        "votes": [voter for voter in dict.fromkeys((*VOTERS, *sorted(finding.votes))) if voter in finding.votes],
        "scores": _rounded(dict(sorted(finding.votes.items()))),
        "confirmed": finding.confirmed,
        "description": finding.description,
        "also": list(finding.also),
        "overlaps": list(finding.overlaps),
        **dict.fromkeys(("angle_deg", "axial_mm", "length_mm", "depth_mm", "height_mm")),
        **_rounded(finding.sizes) | fine,
        "uncertainty": _rounded(finding.uncertainties),
        "limits": [_rounded(asdict(check)) for check in finding.checks],
        "extent": finding.extent and [round(float(end), 2) for end in finding.extent],
    }


def finding_of(finding: Record, around: float | None) -> Finding:
    """What `finding_record` was made from. Older records have no `description` or `overlaps`."""
    if "box" in finding:
        box = finding["box"]
    else:
        start, middle, half = finding["start_mm"], finding["axial_mm"], finding["axial_span_mm"] / 2
        box = [middle - half, start, middle + half, start + length_of(finding, around or np.inf)]
    return Finding(
        finding["kind"],
        finding["scores"],
        finding["confirmed"],
        np.array(box, float),
        {name: finding[name] for name in finding["uncertainty"]},
        dict(finding["uncertainty"]),
        tuple(finding["also"]),
        finding["extent"] and tuple(finding["extent"]),
        status=finding["status"],
        checks=tuple(Check(**each) for each in finding["limits"]),
        description=finding.get("description", ""),
        overlaps=tuple(finding.get("overlaps", ())),
    )


def _span(start: float, stop: float, around: float) -> Record:
    """Tape readings from the datum. One that crosses the datum ends at less than it starts."""
    if stop - start >= around - 0.5:
        start, stop = 0.0, around
    else:
        start, stop = start % around, stop % around
    degrees = {"start_deg": start / around * 360, "end_deg": stop / around * 360}
    return _rounded({"start_mm": start, "end_mm": stop} | degrees, 1)


def length_of(span: Record, around: float) -> float:
    """Along the tape, of a finding or an arc."""
    return (span["end_mm"] - span["start_mm"]) % around or around


def on_lap(finding: Finding, around: float, source: str) -> Record:
    y0, s0, y1, s1 = finding.box.tolist()
    angle = round((s0 + s1) / 2 / around * 360, 2) % 360
    place = {"angle_deg": angle, "axial_mm": (y0 + y1) / 2, "axial_span_mm": y1 - y0}
    place |= {"length_mm": finding.sizes.get("length_mm", max(s1 - s0, y1 - y0))}
    place = _rounded(place) | _span(s0, s1, around)
    if source == "plate":
        return place | dict.fromkeys(("angle_deg", "start_deg", "end_deg", "clock", "sector"))
    return place | {"clock": clock_of(angle), "sector": int(angle * SECTORS / 360) + 1}


def _profile(ring: Ring, profile: Profile, standard: Standard) -> Record:
    """At every whole degree, and finer on a large pipe; null where no weld was found."""
    count = 360 * max(ring.stations // 1440, 1)
    places = np.arange(count) / count * ring.stations - 0.5

    def sampled(series: np.ndarray) -> np.ndarray:
        return np.interp(places, np.arange(ring.stations), series, period=ring.stations)

    found = sampled(profile.found * 1.0) == 1
    width = sampled(profile.width)
    columns = {
        "cap_limit_mm": [standard.limit_on("excess", each) for each in width.tolist()],
    }
    for name, unit, values, uncertainties in (
        ("cap_height", "mm", profile.cap_height, profile.cap_uncertainty),
        ("width", "mm", profile.width, profile.width_uncertainty),
        ("high_low", "mm", profile.high_low, profile.high_low_uncertainty),
        ("toe_angle", "deg", profile.toe_angle.min(0), profile.toe_angle_uncertainty),
    ):
        columns |= {
            f"{name}_{unit}": sampled(values).tolist(),
            f"{name}_uncertainty_{unit}": sampled(uncertainties).tolist(),
        }
    return {"angle_deg": (np.arange(count) * 360 / count).round(3).tolist()} | {
        name: [
            round(value, 3) if known and value is not None else None for value, known in zip(values, found, strict=True)
        ]
        for name, values in columns.items()
    }
