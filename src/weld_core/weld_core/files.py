"""Hashes of files, and writes that leave a whole result or none."""

import hashlib
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def sha256_of(paths: Iterable[Path]) -> str:
    """The SHA-256 of the files' contents, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A hidden path beside `target` to write a file or folder to. It becomes `target` only if all goes well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    folder = target.with_name(f".{uuid.uuid4().hex}.partial")
    folder.mkdir()
    try:
        yield folder / target.name
        (folder / target.name).replace(target)
    finally:
        shutil.rmtree(folder)
