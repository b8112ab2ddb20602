"""The register's joints as CSV, XLSX or GeoJSON. Users' text never becomes a formula."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from weld_core.errors import InputError
from weld_core.files import staged
from weld_records.pages.overview import flat, geojson, repair_rates
from weld_records.results.record import Record


def _rows(joints: list[Record]) -> list[list[Any]]:
    rows = [flat(joint) for joint in joints]
    headings = list({heading: None for row in rows for heading in row})
    return [headings] * bool(rows) + [[row.get(heading) for heading in headings] for row in rows]


def _csv(joints: list[Record]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [re.sub(r"^(?=\s*'*[=+\-@])", "'", cell) if isinstance(cell, str) else cell for cell in row]
        for row in _rows(joints)
    )
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark.


def _xlsx(joints: list[Record]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    def text(sheet: Any, value: str) -> Any:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        if cell.data_type != "s" or value[:1] in "+-@":
            cell.data_type, cell.quotePrefix = "s", True
        return cell

    tables = {"Joints": _rows(joints)}
    for by, rates in repair_rates(joints).items():
        rows = [[rate.name, rate.joints, rate.failed, rate.percent] for rate in rates]
        tables[f"By {by.lower()}"] = [[by.lower(), "inspected", "failed", "repair_rate_percent"], *rows]
    book = Workbook(write_only=True)
    for title, rows in tables.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes, sheet.sheet_format.defaultColWidth = "B2", 16
        for row in rows:
            sheet.append([text(sheet, cell) if cell and isinstance(cell, str) else cell for cell in row])
    book.save(data := io.BytesIO())
    return data.getvalue()


FORMATS: dict[str, Callable[[list[Record]], bytes]] = {".csv": _csv, ".xlsx": _xlsx, ".geojson": geojson}


def export_joints(joints: list[Record], path: Path) -> None:
    """`joints` are the register's summaries. The format is the one that the name ends in."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: the name must end in {', '.join(FORMATS)}")
    with staged(path) as partial:
        partial.write_bytes(FORMATS[path.suffix.lower()](joints))
