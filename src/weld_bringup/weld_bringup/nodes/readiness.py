"""Whether a joint that is opened now could be inspected, so that nobody drives one in vain."""

import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from weld_bringup.crew.message import Message
from weld_core.errors import InputError
from weld_core.frames import BASE, Mounts
from weld_core.samples import Mount
from weld_core.settings import Job
from weld_io.conversion import messages
from weld_io.laps.lap_topics import SIDES
from weld_verdict.limits.limits_file import standard_of

#: Longer than a multiplexer takes for a pair.
_STALE_S = 3.0
_ROOM_FOR_A_LAP_MB = 300


class Readiness:
    """The IMU and the GPS are not asked for: without them, a lap lacks only its clock positions and its place."""

    def __init__(self) -> None:
        self._infos: dict[str, Message] = {}
        self._pictured_at: dict[str, float] = {}

    def hear(self, message: Message) -> None:
        if message.is_picture:
            self._pictured_at[message.side] = time.monotonic()
        elif message.side:
            self._infos[message.side] = message

    def check(self, job: Job, mounts: Iterable[Mount], bags: Path) -> None:
        """Raises `InputError` with all that is lacking."""
        if reasons := list(filter(None, (_of_job(job), self._of_cameras(mounts), _of_disk(bags)))):
            raise InputError("; ".join(reasons))

    def _of_cameras(self, mounts: Iterable[Mount]) -> str:
        now = time.monotonic()
        if silent := [side for side in SIDES if now - self._pictured_at.get(side, -_STALE_S) > _STALE_S]:
            return f"no picture comes from the {' or the '.join(silent)} camera"
        cameras = {side: messages.camera_of(info.decoded(), side) for side, info in self._infos.items()}
        if raw := [side for side in SIDES if side not in cameras or not cameras[side].k[0, 0]]:
            return f"no calibration comes from the {' or the '.join(raw)} camera"
        tree = Mounts()
        for mount in mounts:
            tree.add(mount)
        if tree.in_base(cameras["left"].frame_id) is None:
            return f"tf_static has no mount that joins {cameras['left'].frame_id!r} to {BASE}"
        return ""


def _of_job(job: Job) -> str:
    try:
        standard_of(job)
    except (InputError, OSError) as error:
        return str(error)
    return ""


def _of_disk(bags: Path) -> str:
    existing = next(each for each in (bags, *bags.absolute().parents) if each.exists())
    if shutil.disk_usage(existing).free < _ROOM_FOR_A_LAP_MB * 2**20:
        return f"{bags} has under {_ROOM_FOR_A_LAP_MB} MB free"
    return ""
