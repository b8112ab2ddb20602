"""Loops that Numba compiles once for each user, wherever and however often weld is installed."""

import hashlib
import inspect
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numba.extending
import numpy as np
from numba.core.caching import FunctionCache


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit`, cached and without the GIL. Division by zero gives infinity or NaN, as in NumPy.

    A change to the function's module, or to a module whose compiled code it imports, compiles it anew.
    """
    if function is None:
        return partial(compiled, **options)
    defaults = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    others = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{_BySource.__name__}"
    try:
        loop = numba.njit(**defaults | options)(function)
        if cache_folder() and numba.extending.is_jitted(loop):
            loop._cache = (FunctionCache if options.get("_nrt", True) else _BareCache)(function)
        return loop
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = others


class _BareCache(FunctionCache):
    """Numba sets up its whole compiler, and imports much of SciPy, even to load from its cache, which takes 0.3 s.

    A loop that makes no arrays of its own (`_nrt=False`) needs none of that.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return self._load_overload(sig, target_context)


@cache
def cache_folder() -> Path | None:
    """The first that can be written to. Numba runs what it finds there, so the folder must be this user's own."""
    home = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for place in (lambda: Path(home, "weld"), lambda: Path(tempfile.gettempdir(), f"weld-cache-{os.getuid()}")):
        with suppress(OSError):
            if (folder := place()).is_absolute():
                folder.mkdir(0o700, parents=True, exist_ok=True)
                if folder.lstat().st_uid == os.getuid() and os.access(folder, os.W_OK):
                    return folder
    return None


def _sources(names: dict[str, Any]) -> list[str]:
    """A module's file, those of the compiled functions that it imports, and those of the siblings it imports whole."""
    files = [names["__file__"]]
    for value in names.values():
        if numba.extending.is_jitted(value) and value.py_func.__globals__ is not names:
            files += _sources(value.py_func.__globals__)
        elif inspect.ismodule(value) and value.__package__ == names["__package__"]:
            files.append(inspect.getfile(value))
    return list(dict.fromkeys(files))


class _BySource:
    """A Numba cache locator that goes by a module's name and text. Numba's own go by its path."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file, self._line = file, function.__code__.co_firstlineno
        text = b"".join(Path(each).read_bytes() for each in (__file__, *_sources(function.__globals__)))
        text += f"{numba.__version__} {np.__version__}".encode()
        self._name = f"{function.__module__}-{hashlib.sha256(text).hexdigest()[:16]}"

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_BySource":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return f"{cache_folder()}/{self._name}"

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return self._name

    def get_disambiguator(self) -> str:
        return str(self._line)
