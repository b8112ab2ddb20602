"""A simulated lap, as samples or as a bag with its truth."""

import heapq
import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from weld_core.errors import InputError
from weld_core.files import staged
from weld_core.frames import BASE
from weld_core.samples import Fix, Frame, Imu, Mount, Sample
from weld_io.bags.writer import Entry, write_bag
from weld_io.conversion import messages
from weld_sim.cameras import StereoPair
from weld_sim.motion import FIRST_FRAME_S, Motion
from weld_sim.scenario import Scenario
from weld_sim.steel.bead import Truth
from weld_sim.steel.skin import Skin

START_NS = 1_800_000_000 * 10**9
IMU_HZ = 100


class SimulatedLap:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.skin = Skin(scenario.joint)
        self.pair = StereoPair(scenario, self.skin)
        self.motion = Motion(scenario)
        self.start_ns = START_NS + scenario.joint.seed % 10**5 * 1000 * 10**9
        self.frame_times = np.arange(FIRST_FRAME_S, self.motion.duration_s, 1 / scenario.drive.fps)

    def truth(self) -> Truth:
        joint, drive = self.scenario.joint, self.scenario.drive
        return {
            "pipe_diameter_mm": joint.diameter_mm,
            "wall_mm": joint.wall_mm,
            "ovality_percent": 200 * joint.ovality,
            "duration_s": self.motion.duration_s,
            "flaws": sorted(self.skin.truth, key=lambda flaw: flaw["angle_deg"]),
            "profile_per_degree": self.skin.bead.profile(),
            "fittings": [asdict(each) for each in joint.fittings],
            "rig": asdict(self.scenario.rig),
            "drive": asdict(drive),
        }

    def samples(self) -> Iterator[Sample]:
        """The lap as a bag would give it. A frame is rendered only if it is decoded."""
        yield from self._mounts()
        yield from self.pair.cameras.values()
        yield from self._stamped(jpeg=True)

    def save(self, folder: Path, storage: str = "mcap", images: str = "jpeg") -> None:
        """Write `bag/` and `truth.json` into a new folder."""
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty")
        with staged(folder) as partial_folder:
            partial_folder.mkdir()
            write_bag(partial_folder / "bag", self._entries(images), storage)
            (partial_folder / "truth.json").write_text(json.dumps(self.truth(), default=float))

    def _mounts(self) -> list[Mount]:
        poses = {camera.frame_id: self.pair.mounts[side] for side, camera in self.pair.cameras.items()}
        poses["imu_link"] = self.motion.imu_mount
        return [Mount(BASE, name, np.c_[pose[:, :3], pose[:, 3] / [1e3, 1e3, 1e3, 1]]) for name, pose in poses.items()]

    def _stamp(self, time_s: float) -> int:
        return self.start_ns + round(time_s * 1e9)

    def picture(self, side: str, time_s: float, jpeg: bool) -> np.ndarray:
        rolling = self.motion.angle(time_s + self.scenario.rig.readout_s) - self.motion.angle(time_s)
        image = self.pair.shoot(side, self.motion.base(time_s), rolling)[0]
        if not jpeg:
            return image
        return cv2.imdecode(messages.jpeg_fields({}, image, self.scenario.rig.jpeg_quality)["data"], cv2.IMREAD_COLOR)

    def _stamped(self, jpeg: bool) -> Iterator[Frame | Imu | Fix]:
        drive, end = self.scenario.drive, self.motion.duration_s + self.scenario.drive.lag_s
        rng = np.random.default_rng([self.scenario.joint.seed, 4])
        imu = (Imu(self._stamp(time), "imu_link", *self.motion.imu(time)) for time in np.arange(0, end, 1 / IMU_HZ))
        latitude, longitude = drive.place or (0, 0)
        fixes = (
            Fix(self._stamp(time), rng.normal(latitude, 2e-5), rng.normal(longitude, 2e-5), drive.place is not None)
            for time in np.arange(0.5, end)
        )
        left, right = (
            [Frame(self._stamp(time), side, partial(self.picture, side, time, jpeg)) for time in self.frame_times + lag]
            for side, lag in (("left", 0.0), ("right", drive.lag_s))
        )
        streams: list[Iterator[Frame | Imu | Fix]] = [imu, iter(left), iter(right), fixes]
        return heapq.merge(*streams, key=lambda sample: sample.stamp_ns)

    def _entries(self, images: str) -> Iterator[Entry]:
        yield self.start_ns, "/tf_static", messages.TF, messages.mount_fields(self.start_ns, self._mounts())
        with tqdm(desc="Rendering", total=2 * len(self.frame_times), unit=" frames", delay=1, disable=None) as bar:
            for sample in self._stamped(jpeg=False):
                stamp = sample.stamp_ns
                if isinstance(sample, Imu):
                    yield stamp, "/imu/data_raw", messages.IMU, messages.imu_fields(sample)
                elif isinstance(sample, Fix):
                    yield stamp, "/gps/fix", messages.FIX, messages.fix_fields(sample)
                else:
                    camera, topic = self.pair.cameras[sample.side], f"/stereo/{sample.side}"
                    header = messages.header_fields(stamp, camera.frame_id)
                    if images == "raw":
                        yield (
                            stamp,
                            f"{topic}/image_raw",
                            messages.IMAGE,
                            messages.image_fields(header, sample.decode()),
                        )
                    else:
                        fields = messages.jpeg_fields(header, sample.decode(), self.scenario.rig.jpeg_quality)
                        yield stamp, f"{topic}/image_raw/compressed", messages.COMPRESSED, fields
                    yield stamp, f"{topic}/camera_info", messages.CAMERA_INFO, messages.camera_fields(stamp, camera)
                    bar.update()
