"""Which inputs need no more work: those whose content, settings, code and models have already given a report."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from weld_core.files import sha256_of
from weld_core.settings import Settings
from weld_io.inputs import Input
from weld_records.lists.welds import WeldList
from weld_records.register import Filed, Register
from weld_records.results.record import package_folders

#: These are text, whatever files they may happen to name.
_WORDS = ("weld", "line", "operator")
_FINISHED = """
    SELECT w.path, stamp, listed, revision, inspection, i.joint, sha256,
        json_extract(record, '$.weld') AS weld, json_extract(record, '$.line') AS line
    FROM work w JOIN revisions r ON r.id = revision JOIN inspections i ON i.id = inspection
    WHERE key = ? AND folder = inspection AND
"""


def _files_in(paths: Iterable[Path]) -> list[Path]:
    return [file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()]


def work_key(*settings: Settings) -> str:
    """A hash of the settings, the files that they name, the code, and the models and limits that come with it."""
    values = {name: value for each in settings for name, value in asdict(each).items()}
    texts = [value for name, value in values.items() if isinstance(value, str) and name not in _WORDS]
    named = [Path(part) for text in texts for part in dict.fromkeys([text, *text.split(",")]) if _names_a_file(part)]
    shipped = [
        path
        for folder in package_folders()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not {"__pycache__", "templates"} & {*path.relative_to(folder).parts}
    ]
    drivers = sorted(Path(__file__).parents[1].rglob("*.py"))
    return sha256((json.dumps(values) + sha256_of([*_files_in(named), *shipped, *drivers])).encode()).hexdigest()


def _names_a_file(text: str) -> bool:
    """A folder counts only if it holds calibrations: `--as photos` does not name the folder photos/."""
    return os.path.isfile(text) or os.path.isfile(f"{text}/left.yaml")  # noqa: PTH113 (any text, however long)


def stamp_of(source: Input) -> tuple[str, int]:
    """What changes whenever its files do, and their size."""
    stats = [(file.name, file.stat()) for file in _files_in(source.paths)]
    marks = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]
    return sha256(repr(marks).encode()).hexdigest(), sum(stat.st_size for _, stat in stats)


class Finished:
    def __init__(self, register: Register, key: str, welds: WeldList) -> None:
        self._register, self._store, self._key, self._welds = register, register.store, key, welds

    def find(self, source: Input, stamp: tuple[str, int]) -> Filed | None:
        """An input is read only if it was touched or moved, and is as large as one that is finished."""
        rows = self._store.run(_FINISHED + "path = ? AND stamp = ?", self._key, _path(source), stamp[0])
        if not rows and self._store.run(_FINISHED + "bytes = ? LIMIT 1", self._key, stamp[1]):
            rows = self._store.run(_FINISHED + "sha256 = ?", self._key, source.sha256())
        for row in rows:
            filed = Filed(self._register.out / row["inspection"], row["revision"], row["joint"])
            whole = all((filed.folder / name).exists() for name in ("report.json", "report.html"))
            if whole and row["listed"] == self._welds.bearing_on(row["line"], row["weld"], source.name):
                if (row["path"], row["stamp"]) != (_path(source), stamp[0]):
                    self.add(source, stamp, filed, row["line"], row["weld"])
                return filed
        return None

    def add(self, source: Input, stamp: tuple[str, int], filed: Filed, line: str | None, weld: str | None) -> None:
        listed = self._welds.bearing_on(line, weld, source.name)
        values = _path(source), *stamp, self._key, filed.revision, listed
        self._store.run(
            "REPLACE INTO work (path, stamp, bytes, key, revision, listed) VALUES (?, ?, ?, ?, ?, ?)", *values
        )

    def add_failure(self, source: Input, reason: str) -> None:
        text = reason.encode(errors="replace").decode()
        self._store.run("REPLACE INTO work (path, failure) VALUES (?, ?)", _path(source), text)

    def forget_failures_of_absent_inputs(self) -> None:
        for (path,) in self._store.run("SELECT path FROM work WHERE failure NOT NULL"):
            if not Path(os.fsdecode(path.partition(b"\0")[0])).exists():
                self._store.run("DELETE FROM work WHERE path = ?", path)


def _path(source: Input) -> bytes:
    """One folder may be several inputs, of different kinds."""
    return (
        os.fsencode(source.name.resolve()) + b"\0" + f"{source.kind} {source.paths[0].suffix}".encode(errors="replace")
    )
