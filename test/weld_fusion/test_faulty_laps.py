"""Rendered laps whose recording, IMU or calibration is at fault."""

import os
import shutil
from dataclasses import replace
from functools import cache

import pytest

from commands import json_lines
from laps import inspect_samples, kinds, scenario
from weld_core.samples import Camera, Frame, Imu, Loss, Mount
from weld_imu_gps.lap_angle import LapAngle
from weld_sim.lap import SimulatedLap
from weld_surface.ring import RingBuilder


@cache
def sound():
    """The samples of a sound joint; each frame is rendered once."""
    samples = SimulatedLap(scenario(fps=2.5)).samples()
    return [replace(each, decode=cache(each.decode)) if isinstance(each, Frame) else each for each in samples]


def test_a_flaw_before_the_cut_rejects(flawed_bag, tmp_path):
    file = shutil.copyfile(flawed_bag / "bag.mcap", tmp_path / "bag.mcap")
    os.truncate(file, int(0.85 * file.stat().st_size))
    (record,) = json_lines("inspect", file, "--wall", 8, "--out", tmp_path / "out")
    assert (record["verdict"], ("undercut", "reject") in kinds(record)) == ("reject", True)
    assert "bag.mcap was cut off" in record["notes"][-1]


def test_a_cut_recording_is_never_accepted_even_if_it_shows_the_whole_joint():
    record = inspect_samples([*sound(), Loss("lap.mcap was cut off")])
    assert (record["verdict"], record["coverage"] > 0.95) == ("incomplete", True)


def test_a_calibration_that_is_mislabelled_with_this_size_is_not_trusted():
    def of_smaller_images(camera):
        return replace(camera, k=camera.k * [[0.8], [0.8], [1]], p=camera.p * [[0.8], [0.8], [1]])

    record = inspect_samples(of_smaller_images(each) if isinstance(each, Camera) else each for each in sound())
    assert (record["verdict"], record["coverage"], record["findings"]) == ("incomplete", 0, [])
    assert "calibrate again" in str((record["unseen"], record["notes"]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda imu: replace(imu, frame_id="other"), "no mount for it"),
        (lambda imu: replace(imu, stamp_ns=0), "stamps are zero"),
        (lambda imu: replace(imu, gyro=-imu.gyro, accel=imu.accel * [1, -1, -1]), "may be upside down"),
    ],
)
def test_an_imu_that_cannot_show_the_top_is_named(change, cause):
    angles, ring = LapAngle(), RingBuilder()
    for sample in sound()[: len(sound()) // 3]:
        if isinstance(sample, Imu | Mount) and (
            angle := angles.add(change(sample) if isinstance(sample, Imu) else sample)
        ):
            ring.add(angle)
        if not isinstance(sample, Imu):
            ring.add(sample)
    ring.flush()
    survey = ring.finish()
    assert not survey.ring.layout.from_top
    assert cause in " ".join(survey.notes)
