"""A document as a list of blocks, and setting it as a PDF with Typst."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import noto_cjk_sans_jp_regular
import numpy as np
import pikepdf
import typst

from weld_core.kinds import COLOURS
from weld_records.pages.charts import SIDE, Chart
from weld_records.pages.pictures import jpeg
from weld_records.pages.report import written_at

#: Its `type` tells templates/handover.typ how to set it.
Block = dict[str, Any]
#: Each tick's share of the way along, and its label.
Ticks = Sequence[tuple[float, str]]
#: A number on a picture: its share of the way to the right and down, its text, and the status that colours it.
Badge = tuple[float, float, str, str]

_TEMPLATE = Path(__file__).parents[1] / "templates" / "handover.typ"
_INKS = COLOURS | {"accept": COLOURS["within_limits"], "incomplete": COLOURS["unseen"]}
#: A row is kept on one page unless its table has a cell of this many characters, which might not fit on any.
_LONG_CELL = 500
#: Typst holds all that it sets at once, so a document with more table rows than this is set in parts.
_ROWS_A_PART = 150


@dataclass
class Document:
    #: Every page is headed by it.
    title: str
    landscape: bool = False
    blocks: list[Block] = field(default_factory=list)
    #: The pictures, and the `attachment` that is embedded in the PDF, by name.
    files: dict[str, bytes] = field(default_factory=dict)
    attachment: str | None = None

    def heading(self, text: str, level: int = 2) -> None:
        self.blocks.append({"type": "heading", "text": text, "level": level})

    def text(self, text: str) -> None:
        self.blocks.append({"type": "text", "text": text})

    def banner(self, status: str, text: str) -> None:
        self.blocks.append({"type": "banner", "status": status, "word": status.upper(), "text": text})

    def form(self, pairs: Sequence[tuple[str, str]], wide: Iterable[tuple[str, str]] = ()) -> None:
        """Titles and texts: `pairs` two to a row, and then `wide` ones."""
        last = len(pairs) - 1
        cells = [(*pair, 3 if index == last and index % 2 == 0 else 1) for index, pair in enumerate(pairs)]
        self.blocks.append({"type": "form", "cells": cells + [(*pair, 3) for pair in wide]})

    def table(self, widths: dict[str, float], rows: Iterable[Sequence[object]], if_empty: str = "") -> None:
        """`widths` are by each column's heading, in any unit."""
        texts = [["" if cell is None else str(cell) for cell in row] for row in rows]
        if texts:
            breakable = any(len(cell) > _LONG_CELL for row in texts for cell in row)
            table = {"headings": list(widths), "widths": list(widths.values()), "rows": texts, "breakable": breakable}
            self.blocks.append({"type": "table"} | table)
        elif if_empty:
            self.text(if_empty)

    def grid(self, columns: int, parts: Sequence[Block]) -> None:
        if parts:
            self.blocks.append({"type": "grid", "columns": columns, "parts": parts})

    def picture(
        self, image: np.ndarray, caption: str = "", width: float = 1, ticks: Ticks = (), badges: Sequence[Badge] = ()
    ) -> Block:
        """For `grid`. `width` is a share of its column."""
        name = f"{len(self.files)}.jpg"
        self.files[name] = jpeg(image, 80)
        place = {"width": width, "aspect": image.shape[0] / image.shape[1], "ticks": ticks, "badges": badges}
        return {"type": "picture", "file": name, "caption": caption} | place


def chart_block(chart: Chart, tape: Ticks) -> Block:
    return {"type": "chart", "side": SIDE, "tape": tape} | vars(chart)


class Typesetter:
    """A letter that neither Typst's own fonts nor Noto Sans CJK has is taken from the machine's fonts."""

    def __init__(self, scratch: Path, project: str) -> None:
        self._scratch, self._project = scratch, project
        fonts = [noto_cjk_sans_jp_regular.__path__[0]]
        self._compiler = typst.Compiler(shutil.copy(_TEMPLATE, scratch), root=scratch, font_paths=list(fonts))

    def write(self, document: Document, path: Path) -> None:
        for name, content in document.files.items():
            (self._scratch / name).write_bytes(content)
        common: dict[str, Any] = {"title": document.title, "landscape": document.landscape, "project": self._project}
        common |= {"written": written_at(), "colours": {name: "#" + bytes(rgb).hex() for name, rgb in _INKS.items()}}
        parts = list(_parts(document.blocks))
        if len(parts) == 1:
            self._set(common | {"blocks": document.blocks, "attachment": document.attachment, "first_page": None}, path)
            return
        files, pages = [self._scratch / f"part-{number}.pdf" for number in range(len(parts))], 0
        for blocks, file in zip(parts, files, strict=True):
            attachment = None if pages else document.attachment
            self._set(common | {"blocks": blocks, "attachment": attachment, "first_page": pages + 1}, file)
            pages += page_count(file)
        concatenate(files, path)

    def _set(self, described: dict[str, Any], path: Path) -> None:
        text = json.dumps(described, ensure_ascii=False).encode(errors="replace").decode()
        self._compiler.compile(output=path, format="pdf", sys_inputs={"document": text}, pdf_tags=False)


def _parts(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """A part ends only inside a table, so no heading is left without what it heads."""
    part: list[Block] = []
    room = _ROWS_A_PART
    for block in blocks:
        rows = block.get("rows", [])
        while len(rows) > room:
            yield [*part, block | {"rows": rows[:room]}]
            part, rows, room = [], rows[room:], _ROWS_A_PART
        part.append(block | {"rows": rows} if rows else block)
        room = max(room - len(rows), 1)
    yield part


def page_count(pdf: Path) -> int:
    with pikepdf.open(pdf) as opened:
        return len(opened.pages)


def concatenate(pdfs: Sequence[Path], path: Path) -> None:
    """With the first one's title and attachment. A qpdf job copies pictures from file to file, without holding them."""
    pages = [{"file": str(each.absolute())} for each in pdfs]
    pikepdf.Job({"inputFile": pages[0]["file"], "pages": pages, "outputFile": str(path.absolute())}).run()
