"""An inspection's folder in memory: made wherever the work is done, and filed by the register."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from weld_core.errors import InputError
from weld_io.clouds.writer import ply_bytes
from weld_records.lists.welds import Weld
from weld_records.pages.pictures import jpeg, shrunk
from weld_records.results.band import Band
from weld_records.results.mesh import ring_mesh
from weld_records.results.record import Record
from weld_surface.view import CELL_MM

#: The mesh is most of a joint's size on disk, and is for looking at. relief.png keeps every cell.
_MESH_COLUMN_MM = 0.8
_MOST_PIXELS = 6.5e6
#: relief.png counts micrometres from this level; 0 is a cell that was not measured.
_PARENT_LEVEL = 2**15


@dataclass(frozen=True)
class Draft:
    record: Record
    #: The content of each file but report.json, by name.
    files: dict[str, bytes]
    #: The weld list's entry that its report.html shows.
    listed: Weld | None = None

    @property
    def pictures(self) -> "Pictures":
        return Pictures(self.record, self.files.__getitem__)


@dataclass(frozen=True)
class Pictures:
    """The pictures that are kept with a record, so that it can be reviewed and drawn again without its input."""

    record: Record
    read: Callable[[str], bytes]

    @classmethod
    def in_folder(cls, record: Record, folder: Path) -> "Pictures":
        return cls(record, lambda name: (folder / name).read_bytes())

    def band(self) -> Band | None:
        if "circumference_mm" not in self.record["pipe"]:
            return None
        colour, levels = self._decoded("band.jpg"), self._decoded("relief.png").astype(np.float32)
        return Band(
            colour, np.where(levels > 0, (levels - _PARENT_LEVEL) / 1000, np.nan), colour.shape[1] * CELL_MM / 2
        )

    def picture(self, index: int) -> np.ndarray:
        return self._decoded(picture_name(index))

    def _decoded(self, name: str) -> np.ndarray:
        content = np.frombuffer(self.read(name), np.uint8)
        if not content.size or (image := cv2.imdecode(content, cv2.IMREAD_UNCHANGED)) is None:
            raise InputError(f"{self.record['id']}/{name} is damaged; delete it and inspect the input again")
        return image


def picture_name(index: int) -> str:
    return f"picture-{index + 1}.jpg"


def lap_draft(record: Record, band: Band | None) -> Draft:
    if band is None:
        return Draft(record, {})
    mesh = ring_mesh(record, band, len(band.relief), round(2 * band.half_mm / _MESH_COLUMN_MM))
    ply = ply_bytes(mesh.points, mesh.colours, mesh.faces, sector=mesh.sectors)
    return Draft(record, {"ring.ply": ply} | band_files(band))


def band_files(band: Band) -> dict[str, bytes]:
    levels = np.nan_to_num(np.clip(np.round(band.relief * 1000) + _PARENT_LEVEL, 1, 2**16 - 1)).astype(np.uint16)
    return {"band.jpg": jpeg(band.colour), "relief.png": cv2.imencode(".png", levels)[1].tobytes()}


def pictures_draft(record: Record, images: Iterable[np.ndarray]) -> Draft:
    """`images` are 8-bit BGR, in the order of `record["images"]`."""
    entries, files = [], {}
    for index, (entry, image) in enumerate(zip(record["images"], images, strict=True)):
        entries.append(entry | {"width": image.shape[1], "height": image.shape[0]})
        files[picture_name(index)] = jpeg(shrunk(image, _MOST_PIXELS), 92)
    return Draft(record | {"images": entries}, files)
