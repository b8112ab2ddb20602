"""Timing a command as a whole process."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

WELD = str(Path(sys.executable).with_name("weld"))
#: Through a small process, since a child's peak memory starts from its parent's.
_PEAK = """import resource, subprocess, sys
subprocess.check_call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def whole_process(*command):
    """Seconds and peak megabytes. `OUT` stands for a new folder, so that no finished work is passed over."""
    with tempfile.TemporaryDirectory() as out:
        words = [str(word) for word in command]
        words = [word.removesuffix("OUT") + f"{out}/new" if word.endswith("OUT") else word for word in words]
        start = time.perf_counter()
        peak = int(subprocess.check_output([sys.executable, "-S", "-c", _PEAK, *words]))
        return time.perf_counter() - start, peak * 1024 / 1e6
