"""What a contractor's weld list says of each joint, and which joint an input shows."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from weld_core.errors import InputError
from weld_core.settings import Job

#: Walls this near are one wall, rounded differently.
_SAME_WALL_MM = 0.055


@dataclass(frozen=True)
class Weld:
    number: str
    wall_mm: float | None = None
    diameter_mm: float | None = None
    chainage_m: float | None = None
    welders: tuple[str, ...] = ()
    #: The name of the file or folder that shows it.
    recording: str | None = None
    material: str | None = None
    process: str | None = None

    def contradicts(self, wall_mm: float | None) -> bool:
        return bool(wall_mm and self.wall_mm and abs(wall_mm - self.wall_mm) > _SAME_WALL_MM)


def weld_key(number: str) -> str:
    """Numbers that differ only in letter case or spacing are one joint's."""
    return " ".join(unicodedata.normalize("NFC", number).casefold().split())


class WeldList:
    def __init__(self, welds: Iterable[Weld] = ()) -> None:
        self._welds = {weld_key(weld.number): weld for weld in welds}
        self._names = self._welds | {weld_key(each.recording): each for each in self._welds.values() if each.recording}

    def find(self, number: str | None, path: Path) -> Weld | None:
        """The entry of this number or, if none is given, of the name of the input or of the folder that it is in."""
        if number:
            return self._welds.get(weld_key(number))
        path = path.absolute()
        names = (weld_key(name) for name in (path.name, path.stem, path.parent.name))
        return next((self._names[name] for name in names if name in self._names), None)

    def complete(self, job: Job, path: Path) -> Job:
        """The job, with what it leaves open taken from the list."""
        weld = self.find(job.weld, path)
        if weld is None:
            return job
        if weld.contradicts(job.wall_mm):
            raise InputError(f"the wall is given as {job.wall_mm:g} mm, but the weld list says {weld.wall_mm:g} mm")
        wall, diameter = job.wall_mm or weld.wall_mm, job.diameter_mm or weld.diameter_mm
        return replace(job, weld=weld.number, wall_mm=wall, diameter_mm=diameter)

    def bearing_on(self, number: str | None, path: Path) -> str:
        """All that the list adds to the job of an input whose report has this weld number."""
        welds = self.find(number, path), self.find(None, path)
        return repr([weld and (weld.number, weld.wall_mm, weld.diameter_mm) for weld in welds])
