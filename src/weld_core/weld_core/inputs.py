"""Sorting the paths that a user gives into inspections."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from weld_core.errors import InputError
from weld_core.files import sha256_of
from weld_core.images import IMAGE_SUFFIXES, images_in

BAG_SUFFIXES = (".mcap", ".db3", ".bag")
CLOUD_SUFFIXES = (".ply", ".pcd")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov")


@dataclass(frozen=True)
class Input:
    """One inspection: `name` is what to call it in messages."""

    name: Path
    paths: tuple[Path, ...]
    #: bag, images, cloud or videos.
    kind: str

    @property
    def label(self) -> str:
        """Its name for a report, which shows no more of the user's folders than it must."""
        return "/".join(self.name.resolve().parts[1:][-2:])

    def sha256(self) -> str:
        """Of its files in order; of a bag, only those that hold messages."""
        files = [file for path in self.paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
        return sha256_of(file for file in files if self.kind != "bag" or {*BAG_SUFFIXES} & {*file.suffixes})


def find_inputs(paths: Iterable[Path], skip: Path) -> Iterator[Input | InputError]:
    """In the order given, with an error in place of each path that holds nothing. The folder `skip` is not searched."""
    paths = list(dict.fromkeys(paths))
    bags = {each.name: each for each in _bags([path for path in paths if path.is_file()])}
    for path in paths:
        if path.is_dir():
            found = list(_search(path, skip.resolve()))
            yield from found
            if not found:
                yield InputError(f"{path}: no bags, images, clouds or left and right videos in this folder")
        elif not path.exists():
            yield InputError(f"{path}: no such file or folder")
        elif path.name == "metadata.yaml":
            yield Input(path.parent, (path.parent,), "bag")
        elif path.suffix.lower() in IMAGE_SUFFIXES:
            yield Input(path, (path,), "images")
        elif path.suffix.lower() in CLOUD_SUFFIXES:
            yield Input(path, (path,), "cloud")
        elif path.suffix not in BAG_SUFFIXES:
            yield InputError(f"{path}: neither a bag ({', '.join(BAG_SUFFIXES)}), an image nor a cloud (.ply, .pcd)")
        elif path in bags:
            yield bags[path]


def _search(folder: Path, skip: Path) -> Iterator[Input]:
    if (folder / "metadata.yaml").is_file():
        yield Input(folder, (folder,), "bag")
        return
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    yield from _bags([path for path in entries if path.is_file()])
    videos = [
        path
        for side in ("left", "right")
        for path in entries
        if path.stem == side and path.suffix.lower() in VIDEO_SUFFIXES
    ]
    if [path.stem for path in videos] == ["left", "right"]:
        extras = [path for path in entries if path.name in ("left.yaml", "right.yaml", "imu.csv")]
        yield Input(folder, (*videos, *extras), "videos")
    if not (folder / "report.json").exists():  # A report's own mesh is no input.
        yield from (Input(path, (path,), "cloud") for path in entries if path.suffix.lower() in CLOUD_SUFFIXES)
    if images := images_in(folder):
        yield Input(folder, tuple(images), "images")
    for path in entries:
        if path.is_dir() and path.resolve() != skip and not folder.resolve().is_relative_to(path.resolve()):
            yield from _search(path, skip)


def _bags(files: list[Path]) -> Iterator[Input]:
    """`name_0.mcap`, `name_1.mcap` and so on are one bag. Without a part 0, numbered files are separate bags."""
    parts: dict[Path, list[tuple[int, Path]]] = {}
    for file in files:
        if file.suffix in BAG_SUFFIXES:
            match = re.fullmatch(r"(.*)_(0|[1-9]\d*)", file.stem)
            split = match and file.with_stem(f"{match[1]}_0") in files
            first, number = (file.with_stem(f"{match[1]}_0"), int(match[2])) if match and split else (file, 0)
            parts.setdefault(first, []).append((number, file))
    for first, numbered in parts.items():
        yield Input(first, tuple(file for _, file in sorted(numbered)), "bag")
