import os
import subprocess
import sys

LOOP = """
from weld_core.compiled import compiled
from .parts import step

@compiled
def twice(x):
    return step(step(x))
"""
PARTS = "from weld_core.compiled import compiled\n\n@compiled\ndef step(x):\n    return x + {}\n"
RUN = "from probe.loop import twice; print(twice(1), sum(twice.stats.cache_misses.values()))"


def test_another_install_compiles_only_what_changed_even_with_no_home(tmp_path):
    (tmp_path / "not a folder").touch()
    ours = {name: value for name, value in os.environ.items() if name not in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
    ours |= {"HOME": str(tmp_path / "not a folder"), "TMPDIR": str(tmp_path)}

    def result_and_compiles(install, step):
        package = tmp_path / install / "probe"
        package.mkdir(parents=True)
        (package / "loop.py").write_text(LOOP)
        (package / "parts.py").write_text(PARTS.format(step))
        (package / "__pycache__").touch()  # Not even root can write into that.
        return subprocess.check_output([sys.executable, "-c", RUN], cwd=package.parent, env=ours, text=True).split()

    assert result_and_compiles("first", 1) == ["3", "1"]
    assert result_and_compiles("second", 1) == ["3", "0"]
    assert result_and_compiles("newer", 2) == ["5", "1"]
