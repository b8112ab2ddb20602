"""Results made to order, graded as the product grades, so that tests of the register need no model."""

import hashlib
from dataclasses import asdict, replace
from datetime import date

import numpy as np

from weld_core.findings import Finding
from weld_core.radiograph_settings import Radiography
from weld_core.settings import Job, Voting
from weld_records.joints.signature import Signature
from weld_records.pages.report import with_page
from weld_records.results.band import Band
from weld_records.results.draft import lap_draft, pictures_draft
from weld_records.results.radiograph_record import radiograph_record, standard_for
from weld_records.results.record import Provenance, common_record, finding_record, on_lap
from weld_verdict.assessment import assess_fresh
from weld_verdict.evidence import Arc, Evidence, Sensitivity
from weld_verdict.joints.decisions import Decision
from weld_verdict.limits.limits_file import standard_of
from weld_verdict.space import lap_space, picture_space

AROUND = 360.0
PROVEN = Sensitivity(30, 29)
TWO = ("photo", "contour")
HOSTILE = ("=1+1", "<b>x</b>", "../x", "@A1", "-2")


def flaw(kind, at, length=3.0, voters=("photo",), **sizes):
    """One voter leaves it for review; the gauge or two voters confirm it."""
    sizes = {"length_mm": length} | sizes
    gauged = "depth_mm" in sizes
    box = np.array([-1.0, at, 1.0, at + length])
    votes, extent = dict.fromkeys(("surface",) if gauged else voters, 0.9), (at, at + length) if gauged else None
    return Finding(kind, votes, gauged or len(voters) > 1, box, sizes, dict.fromkeys(sizes, 0.1), extent=extent)


def _record(source, recording, findings, unseen, model, job, sensitivity=None):
    job = Job(**{"wall_mm": 8.0, "weld": "W-1"} | job)
    evidence = Evidence(
        source,
        standard_of(job),
        lap_space(AROUND) if source == "lap" else picture_space(),
        measured=findings,
        unseen=tuple(Arc(start, stop, "glare") for start, stop in unseen),
        whole=True,
        sensitivity=sensitivity,
    )
    standing = assess_fresh(evidence)
    provenance = Provenance(recording, hashlib.sha256(recording.encode()).hexdigest(), job, Voting())
    return common_record(source, standing.verdict, evidence.standard, {"photo": model}, provenance), standing.findings


def lap(
    recording, *findings, unseen=(), model="first", position=None, fitted=AROUND / np.pi, sensitivity=PROVEN, **job
):
    record, findings = _record("lap", recording, findings, unseen, model, job, sensitivity)
    record["sensitivity"] = sensitivity and asdict(sensitivity)
    record["pipe"] |= {"diameter_mm": fitted, "diameter_uncertainty_mm": 0.5, "circumference_mm": AROUND}
    record["profile"] |= {"cap_limit_mm": []}
    record |= {
        "datum": "top",
        "position": position and dict(zip(("latitude", "longitude"), position, strict=True)),
        "coverage": 1 - sum((end - start) % AROUND for start, end in unseen) / AROUND,
        "calibration": {"date": None, "last_check": None},
        "smallest_flaw": {"crack_width_mm": None},
        "findings": [finding_record(each) | on_lap(each, AROUND, "lap") for each in findings],
        "unseen": [{"start_mm": a, "end_mm": b, "start_deg": a, "end_deg": b, "reason": "glare"} for a, b in unseen],
    }
    colour = np.full((1800, 100, 3), 170, np.uint8)
    for each in findings:
        x0, y0, x1, y1 = np.round(each.box * 5).astype(int)
        colour[np.arange(y0, y1) % 1800, 50 + x0 : 50 + x1] = 20
    draft = lap_draft(record, Band(colour, np.zeros((360, 100), np.float32), 10.0))
    return replace(draft, files=draft.files | {"report.html": b""})  # Drawing its ring is slow.


def photo(recording, *findings, **job):
    """A finding's box is moved to the middle of a picture of 200 × 400 pixels."""
    record, findings = _record("photos", recording, findings, (), "first", job)
    boxes = [{"image": "a.png", "box": (each.box + np.array([95, 0, 105, 0])).tolist()} for each in findings]
    record |= {"findings": [finding_record(each) | box for each, box in zip(findings, boxes, strict=True)]}
    record["images"] = [{"image": "a.png", "seams": []}]
    return with_page(pictures_draft(record, [np.full((400, 200, 3), 150, np.uint8)]), None)


def films(recording, *findings, count=1, **job):
    """Radiographs of 400 × 200 pixels. A finding lies along the last, from its `at` in pixels."""
    job = Job(**{"wall_mm": 8.0, "weld": "W-1"} | job)
    provenance = Provenance(recording, hashlib.sha256(recording.encode()).hexdigest(), job, Voting())
    images = [{"image": f"{chr(ord('a') + index)}.png", "mm_per_px": 0.1} for index in range(count)]
    graded = assess_fresh(Evidence("films", standard_for("films", job), measured=findings)).findings
    placed = [
        (replace(each, box=each.box[[1, 0, 3, 2]] + [0, 95, 0, 105]), {"image": images[-1]["image"]}) for each in graded
    ]
    record = radiograph_record("films", placed, images, count, [], {}, provenance, Radiography())
    return with_page(pictures_draft(record, [np.full((200, 400, 3), 150, np.uint8)] * count), None)


def signature(name="Inspector A", certificate="ISO 9712 VT2 0001", **fields):
    return Signature(name, certificate, **{"date": date.today().isoformat()} | fields)


def decide(register, filed, action, target="1-1", **details):
    """The joint's verdict after it."""
    return register.decide(Decision(filed.folder.name, action, target, "Inspector A", details)).verdict
