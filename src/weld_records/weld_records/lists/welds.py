"""What a contractor's weld list says of each joint, and which joint an input shows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from weld_core.errors import InputError
from weld_core.settings import Job
from weld_records.lists.names import full_name, joint_key, on_line, on_several_lines, weld_key, welders_in
from weld_verdict.joints.history import Listing
from weld_verdict.joints.identity import walls_differ
from weld_verdict.limits.limits_file import shipped_name, standard_of

#: What pages call each of a weld's fields.
FIELD_TITLES = {
    "line": "Line",
    "drawing": "Drawing",
    "chainage_m": "Chainage (m)",
    "welders": "Welder",
    "wps": "WPS",
    "welded": "Weld date",
    "heats": "Heat numbers",
    "material": "Material",
    "process": "Welding process",
    "wall_mm": "Wall (mm)",
    "diameter_mm": "Diameter (mm)",
    "standard": "Required standard",
    "tests": "Required tests",
    "recording": "Recording",
}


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
    #: The acceptance standard and the tests that it requires, as the list words them: "API 1104", "VT+RT".
    standard: str | None = None
    tests: str | None = None
    line: str | None = None
    drawing: str | None = None
    #: The welding procedure specification.
    wps: str | None = None
    #: The heat numbers of the two parts, and the day of welding, as the list words them.
    heats: tuple[str, ...] = ()
    welded: str | None = None
    #: The heading and the text of each further column.
    other: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        """JSON gives lists for tuples, and one cell may name several welders."""
        object.__setattr__(self, "welders", welders_in(self.welders))
        object.__setattr__(self, "heats", tuple(self.heats))
        object.__setattr__(self, "other", tuple((heading, text) for heading, text in self.other))

    @property
    def key(self) -> str:
        return joint_key(self.line, self.number)

    @property
    def name(self) -> str:
        return full_name(self.line, self.number)

    @property
    def listing(self) -> Listing:
        """What its inspections are held against."""
        name = shipped_name(self.standard or "")
        title = standard_of(Job(standard=name)).title if name else self.standard
        return Listing(self.wall_mm, self.diameter_mm, title, self.tests)

    @property
    def given(self) -> dict[str, Any]:
        """The fields that are not empty."""
        return {name: value for name, value in vars(self).items() if value not in (None, ())}

    def described(self) -> dict[str, str]:
        """All but its number, as titles and texts."""
        given = self.given
        texts = {title: _text(given[name]) for name, title in FIELD_TITLES.items() if name in given}
        return texts | {f"{title} (also)" if title in texts else title: text for title, text in self.other}

    def updated(self, newer: "Weld") -> "Weld":
        """What the newer entry leaves empty stays as it was."""
        headings = {weld_key(heading): heading for heading, _ in self.other}
        other = dict(self.other) | {headings.get(weld_key(heading), heading): text for heading, text in newer.other}
        return replace(replace(self, **newer.given), other=tuple(other.items()))


def _text(value: float | str | tuple[str, ...]) -> str:
    return ", ".join(value) if isinstance(value, tuple) else value if isinstance(value, str) else f"{value:.10g}"


def names_of(path: PurePath) -> list[str]:
    """The keys by which a weld list may name an input: its name, with and without its suffix, and its folder's."""
    return list(dict.fromkeys(_key_of(name) for name in (path.name, path.stem, path.parent.name) if name))


def _key_of(file_name: str) -> str:
    return weld_key(file_name.encode(errors="replace").decode())


class WeldList:
    def __init__(
        self, welds: Iterable[Weld] = (), standards: Mapping[str, str] | None = None, unlisted: Iterable[Weld] = ()
    ) -> None:
        """`standards` are those that joints were last graded to, by joint key and by each recording's SHA-256.

        `unlisted` are the register's other joints, each with only its line and number.
        """
        self._welds = {weld.key: weld for weld in welds}
        self._standards = dict(standards or {})
        self._lines = {weld_key(weld.line) for weld in self._welds.values() if weld.line}
        self._by_file_name: defaultdict[str, list[Weld]] = defaultdict(list)
        self._by_number: defaultdict[str, list[Weld]] = defaultdict(list)
        for weld in self._welds.values():
            for name in {weld_key(each) for each in (weld.number, weld.recording) if each}:
                self._by_file_name[name].append(weld)
        for weld in (*self._welds.values(), *unlisted):
            for name in {weld_key(weld.number), weld_key(weld.name)}:
                self._by_number[name].append(weld)

    def entry(self, line: str | None, number: str | None) -> Weld | None:
        """What the list says of the joint that a record names."""
        meant = self._meant(line, number)
        return self._welds.get(meant[0].key) if len(meant) == 1 else None

    def has(self, line: str | None, number: str) -> bool:
        """Whether any entry may be meant."""
        return any(weld.key in self._welds for weld in self._meant(line, number))

    def lacks(self, job: Job) -> bool:
        """Whether there is a list, and the job's weld is not in it."""
        return bool(self._welds and job.weld and not self.has(job.line, job.weld))

    def find(self, number: str | None, path: Path, line: str | None = None) -> Weld | None:
        """The joint of this number or, if none is given, of the name of the input or of the folder that it is in.

        Names that point to different joints are refused, unless the number is that of one of them.
        """
        named, meant = self._named_by(path, line), self._meant(line, number)
        names = " and ".join(weld.name for weld in named)
        if number and named:
            meant = [weld for weld in meant if weld in named]
            if not meant:
                given = full_name(line, number)
                raise InputError(f"it is given as weld {given}, but by its name and the weld list it is weld {names}")
        found = meant if number else named
        if len(found) > 1 and len({weld_key(weld.number) for weld in found}) == 1:
            raise InputError(f"{on_several_lines(found[0].number, found)}: give --line")
        if len(found) > 1:
            raise InputError(f"its name and its folder's fit the welds {names} of the weld list: give --weld")
        return found[0] if found else None

    def complete(self, job: Job, path: Path, sha256: Callable[[], str] | None = None) -> Job:
        """The job, with what it leaves open taken from the list, and then from the joint's earlier inspections.

        `sha256` gives the input's hash, by which a rerun with no weld number is known.
        """
        if line := self._line_of(path):
            if job.line and weld_key(job.line) != weld_key(line):
                raise InputError(f"it is given as of line {job.line}, but it lies in the folder of line {line}")
            job = replace(job, line=job.line or line)
        if weld := self.find(job.weld, path, job.line):
            if walls_differ(job.wall_mm, weld.wall_mm):
                raise InputError(f"the wall is given as {job.wall_mm:g} mm, but the weld list says {weld.wall_mm:g} mm")
            job = replace(
                job,
                weld=weld.number,
                line=weld.line or job.line,
                wall_mm=job.wall_mm or weld.wall_mm,
                diameter_mm=job.diameter_mm or weld.diameter_mm,
                standard=job.standard or shipped_name(weld.standard or ""),
            )
        return job if job.standard else self._with_earlier_standard(job, weld, sha256)

    def bearing_on(self, line: str | None, number: str | None, path: Path) -> str:
        """All that the list adds to the job of an input whose report names this joint."""
        welds = self.entry(line, number), *self._named_by(path, line)
        return repr([weld and (weld.name, weld.wall_mm, weld.diameter_mm, weld.standard) for weld in welds])

    def _meant(self, line: str | None, number: str | None) -> list[Weld]:
        return on_line(self._by_number.get(weld_key(number or ""), []), line)

    def _line_of(self, path: Path) -> str | None:
        """The listed line that the input's folder, or the one above that, is named after: A/7.mcap or A/7/films."""
        path = path.absolute()
        for folder, inside in ((path.parent, path), (path.parent.parent, path.parent)):
            is_line = _key_of(folder.name) in self._lines
            if is_line and any(_key_of(name) in self._by_file_name for name in (inside.name, inside.stem)):
                return folder.name
        return None

    def _named_by(self, path: Path, line: str | None) -> list[Weld]:
        """A weld's recording names it whatever line is given, so that a conflict shows."""
        names = names_of(path.absolute())
        if line and len(names) > 1 and names[-1] == weld_key(line):
            names.pop()  # The folder is the line's, even if a weld has that number too.
        named: list[Weld] = []
        for name in names:
            welds = self._by_file_name.get(name, [])
            named += [weld for weld in welds if weld_key(weld.recording or "") == name]
            named += on_line([weld for weld in welds if weld_key(weld.number) == name], line)
        return list(dict.fromkeys(named))

    def _with_earlier_standard(self, job: Job, weld: Weld | None, sha256: Callable[[], str] | None) -> Job:
        if not self._standards:
            return job
        earlier = (weld and self._standards.get(weld.key)) or (sha256 and self._standards.get(sha256()))
        job = replace(job, standard=earlier or None)
        try:
            standard_of(job)
        except InputError:
            raise InputError(f"the joint was graded to {earlier}, which cannot be read now: give --standard") from None
        return job
