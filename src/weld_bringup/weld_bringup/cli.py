"""The `weld` command. Nothing heavy is imported until a job runs."""

import atexit
import gc
import importlib
import io
import sys
from collections.abc import Sequence

from weld_bringup.commands import joints, pipes, radiographs, trolley, voters
from weld_bringup.commands.options import Commands, complain
from weld_core.errors import InputError

#: The extra that brings each optional library.
_EXTRAS = {
    "open3d": "clouds",
    "distributed": "cluster",
    "av": "formats",
    **dict.fromkeys(("typst", "pikepdf", "pyhanko", "noto_cjk_sans_jp_regular"), "pdf"),
    **dict.fromkeys(("pycocotools", "scipy", "sklearn"), "eval"),
    **dict.fromkeys(("serial", "smbus2", "pynmeagps", "gpiozero"), "robot"),
    **dict.fromkeys(("torch", "timm", "onnx", "skl2onnx"), "train"),
}


def all_commands() -> Commands:
    commands = Commands()
    for subject in (joints, voters, radiographs, pipes, trolley):
        subject.add(commands)
    return commands


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(100_000)  # With Numba loaded, each full collection takes 70 ms.
    atexit.register(gc.freeze)  # Or the interpreter makes several on its way out.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be valid text.
    arguments = all_commands().root.parse_args(argv)
    module, function = arguments.job.split(".")
    try:
        return getattr(importlib.import_module(f"weld_bringup.jobs.{module}"), function)(arguments)
    except BrokenPipeError:
        sys.stdout = None  # The reader has gone: nothing is left to flush.
    except (InputError, OSError) as error:
        complain(error)
    except ModuleNotFoundError as error:
        if error.name == "ament_index_python":
            complain(InputError("this needs ROS: in the repository, run `make ros`, then `. ros/env.sh`"))
            return 1
        if error.name not in _EXTRAS:
            raise
        complain(InputError(f'this needs {error.name}: in the repository, run pip install ".[{_EXTRAS[error.name]}]"'))
    except KeyboardInterrupt:
        return 130
    return 1
