"""Training data from the simulator: views as the lap pipeline makes them, with exact labels."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import yaml
from tqdm import tqdm

from weld_core.detections import Detections
from weld_core.kinds import PHOTO_LABELS, POINT_CLASSES
from weld_core.samples import Frame
from weld_core.settings import Simulation
from weld_io.labels.yolo import write_boxes
from weld_sim.lap import SimulatedLap
from weld_sim.scenario import Scenario, draw_flaw, draw_scenario
from weld_sim.steel import bead
from weld_surface.view import CELL_MM, View
from weld_surface.views.pair_pose import UnusableError
from weld_surface.views.pairing import Keyframe
from weld_surface.views.surveyor import Surveyor

#: Training laps take their seeds from here up. Tests and evaluations stay below.
FIRST_SEED = 1_000_000

#: How often each kind is drawn, and what the image detectors and the forest should call it.
_KINDS = {
    "crack": (4, "crack", "crack"),
    "transverse_crack": (3, "crack", "crack"),
    "toe_crack": (2, "crack", "crack"),
    "ripple_crack": (1, "crack", "crack"),
    "parent_crack": (2, "crack", "crack"),
    "slag": (1, "bad_weld", "inclusion"),
    "gouge": (1.5, "", "sound"),
    "dent": (0.5, "", "sound"),
    "lack_of_fusion": (1, "crack", "crack"),
    "porosity": (6, "porosity", "porosity"),
    "bright_pore": (2, "porosity", "porosity"),
    "burn_through": (0.5, "porosity", "porosity"),
    "inclusion": (1, "bad_weld", "inclusion"),
    "arc_strike": (6, "bad_weld", "other"),
    "spatter": (0, "spatter", "spatter"),
    "undercut": (4, "", ""),
    "underfill": (1.5, "", ""),
    "excess": (1.5, "excess", ""),
}


def _crowded(seed: int) -> Scenario:
    """A small pipe full of flaws, seen by a rig that may be poor."""
    joint_kind, steel = ("plain", "hard")[seed % 2], ("plain", "any", "any")[seed % 3]
    scenario = draw_scenario(Simulation(seed=seed, diameter_mm=168.3, flaws="none", joint=joint_kind, steel=steel))
    rng = np.random.default_rng([seed, 9])
    odds = np.array([often for often, _, _ in _KINDS.values()])
    joint, flaws, s = scenario.joint, [], 0.0
    while s < np.pi * joint.diameter_mm - 50:
        flaw = draw_flaw(str(rng.choice(list(_KINDS), p=odds / odds.sum())), 0, joint, rng, slight=True)
        flaws.append(replace(flaw, angle_deg=(s + flaw.length_mm / 2) / np.pi / joint.diameter_mm * 360))
        s += flaw.length_mm * (0.6 if flaw.kind == "undercut" else 1) + rng.uniform(4, 26)
    rig = replace(
        scenario.rig,
        focal_px=scenario.rig.standoff_mm / rng.uniform(0.17, 0.29),
        defocus_px=rng.uniform(0.2, 0.9),
        motion_blur_px=rng.uniform(0, 2) ** 2,
    )
    joint = replace(joint, flaws=tuple(flaws), marks=min(3 * joint.marks, 30))
    drive = replace(scenario.drive, lag_s=0.0, stall_s=0.0, reverse_s=0.0)
    return Scenario(joint, replace(rig, readout_s=0.0), drive)


def render_views(folder: Path, laps: int) -> None:
    """Write a YOLO data set, and beside it `points/` for the forest. Laps that are there already are kept."""
    for part in ("images/train", "labels/train", "points", "done"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    (folder / "data.yaml").write_text(yaml.safe_dump({"names": list(PHOTO_LABELS)}))
    for seed in tqdm(range(FIRST_SEED, FIRST_SEED + laps), "Rendering laps", mininterval=10):
        if not (folder / "done" / str(seed)).exists():
            _render_lap(folder, SimulatedLap(_crowded(seed)))
            (folder / "done" / str(seed)).touch()


def _render_lap(folder: Path, lap: SimulatedLap) -> None:
    mount = lap.pair.mounts["left"].copy()
    mount[:3, 3] /= 1000
    surveyor = Surveyor(lap.pair.cameras["left"], lap.pair.cameras["right"], mount)
    for index, time_s in enumerate(np.arange(1, lap.motion.duration_s - 1, 0.8)):
        left, right = (Frame(0, side, partial(lap.picture, side, time_s, jpeg=True)) for side in ("left", "right"))
        try:
            view = surveyor.survey(Keyframe(left, right, None, None))
        except UnusableError:
            continue
        if view.weld is None:
            continue
        name, band = f"{lap.scenario.joint.seed}_{index}", view.band
        truth, classes = _labels(lap, view, time_s)
        cv2.imwrite(str(folder / "images/train" / f"{name}.png"), view.colour[:, band])
        write_boxes(folder / "labels/train" / f"{name}.txt", truth, PHOTO_LABELS)
        weld = np.array(view.weld) - band.start
        np.savez(folder / "points" / name, height=view.height[:, band].astype(np.float16), weld=weld, classes=classes)


def _labels(lap: SimulatedLap, view: View, time_s: float) -> tuple[Detections, np.ndarray]:
    """The band's true boxes in fractions of its size, and each cell's index in POINT_CLASSES."""
    skin, band = lap.skin, view.band
    x, y, z, _ = lap.motion.base(time_s) @ np.append(view.middle, 1)
    around = skin.bead.circumference
    rows, columns = view.height.shape
    corner = np.array(
        [y + (band.start - columns / 2) * CELL_MM, np.arctan2(x, z) / (2 * np.pi) * around - view.length / 2]
    )
    size = np.array([band.stop - band.start, rows]) * CELL_MM
    marks = list(skin.boxes)
    for flaw in lap.scenario.joint.flaws:
        if flaw.kind == "excess":
            middle = np.array([skin.bead.axial_of(flaw), flaw.angle_deg / 360 * around])
            half = np.array([lap.scenario.joint.cap_width_mm, flaw.length_mm]) / 2
            marks.append(("excess", np.r_[middle - half, middle + half]))
    boxes = []
    for kind, box in marks:
        box = box - np.tile(corner, 2)
        box[1::2] -= np.round((box[1] - size[1] / 2) / around) * around
        box = (box + np.array([-1, -1, 1, 1]) * CELL_MM).clip(0, np.tile(size, 2))
        if _KINDS[kind][1] and (box[2:] - box[:2]).min() > 2 * CELL_MM:
            boxes.append((box / np.tile(size, 2), 1.0, _KINDS[kind][1]))
    down = np.round((corner[1] + (np.arange(rows) + 0.5) * CELL_MM) / around * skin.bead.rows).astype(int)
    across = np.round(
        (corner[0] + (np.arange(band.stop - band.start) + 0.5) * CELL_MM + bead.HALF_BAND_MM) / bead.CELL_MM
    )
    owners = skin.owner[down % skin.bead.rows][:, across.astype(int).clip(0, skin.owner.shape[1] - 1)]
    classes = np.array([0] + [POINT_CLASSES.index(_KINDS[kind][2]) for kind, _ in skin.boxes], np.uint8)
    return Detections.of(boxes), classes[owners]
