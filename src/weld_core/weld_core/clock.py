"""The one clock that every driver stamps with."""

import os
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def _offset_ns() -> int:
    """The date less the uptime, as the first driver since this boot saw it. A later step changes nothing."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    path = Path(tempfile.gettempdir(), f"weld-clock-{os.getuid()}-{boot}")
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as mine, suppress(FileExistsError):
        print(time.time_ns() - time.monotonic_ns(), file=mine, flush=True)
        os.link(mine.name, path)
    return int(path.read_text())


def stamp_at(monotonic_ns: int) -> int:
    return monotonic_ns + _offset_ns()


def stamp_now() -> int:
    return stamp_at(time.monotonic_ns())
