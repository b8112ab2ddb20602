"""A rig's ROS parameter file, read without ROS."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from weld_core.errors import InputError
from weld_core.rig_settings import CameraRig, GpsRig, ImuRig, OtherDrivers, PanelRig, Recording
from weld_core.samples import Mount
from weld_core.yaml_files import read_yaml
from weld_io.conversion.scans import taped_mount

#: Another driver hangs its camera's frames from this one. A rig that has it needs no others.
DRIVERS_FRAME = "camera_link"
#: The frames that each vehicle must have, and those that it may.
FRAMES = {
    "trolley": (("left_camera_optical_frame", "imu_link"), ("right_camera_optical_frame", "gps_link", DRIVERS_FRAME)),
    "uav": (("left_camera_optical_frame",), ("velodyne", "imu_link", "gps_link", DRIVERS_FRAME)),
}
_ABOVE = Path(__file__).resolve().parents
#: Where the shipped rigs lie in a clone, and under the prefix that pip or colcon has installed to.
_SHIPPED = (_ABOVE[4] / "launch/rigs", _ABOVE[4].parent / "share/weld_bringup/launch/rigs")


@dataclass(frozen=True)
class RigFile:
    cameras: CameraRig
    imu: ImuRig
    gps: GpsRig
    panel: PanelRig
    recording: Recording
    #: The parameters of the `mounts` node, for `rig_mounts`.
    mounts: Mapping[str, Any]
    drivers: OtherDrivers

    def remappings(self) -> tuple[str, ...]:
        """The ROS arguments that make weld's nodes listen to the other drivers."""
        topics = {"imu/data_raw": self.drivers.imu_topic}
        left = "camera" if self.cameras.layout == "single" else "stereo/left"
        for folder, images in ((left, self.drivers.left_topic), ("stereo/right", self.drivers.right_topic)):
            if images:
                topics[f"{folder}/image_raw"] = images
                topics[f"{folder}/image_raw/compressed"] = f"{images}/compressed"
                topics[f"{folder}/camera_info"] = str(PurePosixPath(images).with_name("camera_info"))
        return tuple(word for ours, theirs in topics.items() if theirs for word in ("-r", f"{ours}:={theirs}"))


def find_rig(name: str, folders: tuple[Path, ...] = _SHIPPED) -> Path:
    """A shipped rig by its name, or the user's own file."""
    for path in (*(folder / f"{name}.yaml" for folder in folders), Path(name).expanduser()):
        if path.is_file():
            read_yaml(path)  # ROS itself would take the last of two values in silence.
            return path.resolve()
    shipped = sorted({path.stem for folder in folders for path in folder.glob("*.yaml")})
    raise InputError(f"rig {name} is not one of {', '.join(shipped)}, nor a file")


def read_rig(path: Path) -> RigFile:
    try:
        content = read_yaml(path)

        def parameters(node: str) -> dict[str, Any]:
            sections = (content.get(key, {}) for key in ("/**", f"/**/{node}", f"/{node}", node))
            return {name: value for each in sections for name, value in each.get("ros__parameters", {}).items()}

        devices = CameraRig.of(parameters("cameras")), ImuRig.of(parameters("imu")), GpsRig.of(parameters("gps"))
        panel, recording = PanelRig.of(parameters("crew")), Recording.of(parameters("recorder"))
        return RigFile(*devices, panel, recording, parameters("mounts"), OtherDrivers.of(parameters("drivers")))
    except AttributeError:
        raise InputError(
            f"{path}: not a ROS parameter file, which has ros__parameters under each node's name"
        ) from None


def rig_mounts(vehicle: str, given: Mapping[str, Any]) -> list[Mount]:
    needed, optional = FRAMES[vehicle]
    mounts = []
    for frame in needed + optional:
        values = given.get(frame)
        if values is None and (frame in optional or given.get(DRIVERS_FRAME)):
            continue
        try:
            x, y, z, roll, pitch, yaw = map(float, values or ())
        except (TypeError, ValueError):
            raise InputError(
                f"the rig's file must give {frame} as x, y, z in mm and roll, pitch, yaw in degrees"
            ) from None
        mounts.append(taped_mount(frame, (x, y, z, roll, pitch, yaw)))
    return mounts
