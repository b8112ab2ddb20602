"""The output folder: one folder for each inspection, and an overview of them all."""

import itertools
import json
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from weld_core.errors import InputError
from weld_core.files import staged
from weld_core.ply import write_ply
from weld_fusion.grading import VERDICTS
from weld_records.band import Band
from weld_records.mesh import ring_mesh
from weld_records.record import Record
from weld_records.report import index_page, lap_page, pictures_page

_MESH_COLUMN_MM = 0.4


def save_lap(out: Path, record: Record, band: Band | None) -> Path:
    def write(folder: Path, named: Record) -> None:
        (folder / "report.html").write_text(lap_page(named, band), "utf-8")
        if band:
            mesh = ring_mesh(named, band, len(band.relief), round(2 * band.half_mm / _MESH_COLUMN_MM))
            write_ply(folder / "ring.ply", mesh.points, mesh.colours, mesh.faces, sector=mesh.sectors)

    return _save(out, record, write)


def save_pictures(out: Path, record: Record, images: Iterable[np.ndarray]) -> Path:
    """`images` are 8-bit BGR, in the order of `record["images"]`."""

    def write(folder: Path, named: Record) -> None:
        (folder / "report.html").write_text(pictures_page(named, images), "utf-8")

    return _save(out, record, write)


def read_record(folder: Path) -> Record:
    try:
        return json.loads((folder / "report.json").read_bytes())
    except ValueError as error:
        raise InputError(f"{folder / 'report.json'} is damaged ({error}); move its folder away") from None


def _save(out: Path, record: Record, write: Callable[[Path, Record], None]) -> Path:
    """The folder appears whole or not at all, and never takes the place of another recording's."""
    folder = out / record["id"]
    if folder.exists() and read_record(folder)["input"]["sha256"] != record["input"]["sha256"]:
        record = record | {"id": f"{record['id']}_{record['input']['sha256'][:8]}"}
        folder = out / record["id"]
    text = json.dumps(record, indent=1, allow_nan=False)
    with staged(folder) as partial:
        partial.mkdir()
        (partial / "report.json").write_text(text)
        write(partial, record)
        if folder.exists():
            _set_aside(folder, partial)
    return folder


def _set_aside(folder: Path, new: Path) -> None:
    """Keep an earlier report under `earlier/`, unless the new one says just the same."""
    kept = folder.parent / "earlier" / folder.name
    names = {path.name for path in folder.iterdir()}
    if read_record(folder) == read_record(new) and names <= {path.name for path in new.iterdir()}:
        folder.replace(new.with_name("same"))
    else:
        kept.mkdir(parents=True, exist_ok=True)
        folder.replace(next(kept / str(number) for number in itertools.count(1) if not (kept / str(number)).exists()))


def write_overview(out: Path) -> None:
    """`index.html` and `joints.geojson`, of every inspection in the folder, worst first."""
    records: list[Record] = [
        read_record(path.parent) | {"folder": path.parent.name, "profile": None}
        for path in sorted(out.glob("*/report.json"))
    ]
    records.sort(key=lambda record: VERDICTS.index(record["verdict"]))
    features = [
        {
            "type": "Feature",
            "geometry": (place := record["position"])
            and {"type": "Point", "coordinates": [place["longitude"], place["latitude"]]},
            "properties": {name: record[name] for name in ("id", "weld", "verdict", "coverage")}
            | {"findings": len(record["findings"]), "report": f"{record['folder']}/report.html"},
        }
        for record in records
    ]
    geojson = json.dumps({"type": "FeatureCollection", "features": features}, indent=1)
    for name, text in (("index.html", index_page(records)), ("joints.geojson", geojson)):
        with staged(out / name) as partial:
            partial.write_text(text, "utf-8")
