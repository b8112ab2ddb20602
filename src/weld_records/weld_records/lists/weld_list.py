"""Reading a weld list as people save it. What could be read in two ways is refused."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, time
from pathlib import Path
from typing import Any

from weld_core.errors import InputError
from weld_core.settings import Job
from weld_records.lists.names import weld_key
from weld_records.lists.sheets import Sheet, read_sheets
from weld_records.lists.welds import Weld

_NO = "(no|nr|num|number|nummer|numero|id|n)?"
#: Each field's headings, as patterns on lower-case letters alone. Where two columns fit, the earlier pattern wins.
_HEADINGS = {
    "number": (f"weld{_NO}|(schweiss)?naht{_NO}|las{_NO}|n?o?soudure", f"(weld)?joint{_NO}", _NO.rstrip("?")),
    "wall_mm": ("(nominal|nom|pipe)?(wall(thickness|thk)?|wt|thickness|thk)|wand(dicke|starke|dikte)?|epaisseur", "t"),
    "diameter_mm": ("(pipe)?(od|(outer|outside)dia(m|meter)?)", "(pipe)?dia(m|meter|metre)?|(aussen)?durchmesser|ø"),
    "chainage_m": ("chainage|station(ing|ierung)?|kp|pk|ch|km",),
    "welders": (
        f"(root|hot|fill|cap)?(pass)?welders?{_NO}(name|stamp|root|fill|cap)?[0-9]?|schweisser|lasser|soudeur",
    ),
    "recording": ("recording|bag|file(name)?|folder",),
    "material": ("material(grade)?|grade|werkstoff",),
    "process": ("(welding|weld)?process",),
    "standard": ("acceptance(standard|criteria|code)", "standard"),
    "tests": (
        "(ndt|nde|tests?|testing)(required|req|reqd|requirements?)|required(ndt|nde|tests?)",
        "(ndt|nde)(methods?|scope)?|zfp",
    ),
    "line": (f"(pipe)?line{_NO}(name|tag)?|(rohr)?leitung{_NO}|ligne|leiding{_NO}",),
    "drawing": (f"(drawing|dwg|drg|iso|isometric|isodrawing|zeichnung|tekening){_NO}",),
    "wps": (f"wps{_NO}(ref)?", f"(weld|welding)?procedure{_NO}"),
    "heats": (f"(pipe)?[12ab]?(heats?|schmelze|coulee){_NO}s?[12ab]?(upstream|downstream|us|ds)?",),
    "welded": ("(weld|welding|welded)date|date(of)?(weld|welded|welding)|welded(on)?|schweissdatum", "date|datum"),
}
_ROW_COUNT = ("number", 2, "")
#: The fields that several columns add to.
_LISTS = ("welders", "heats")
#: The fields that only trace a weld, and decide nothing. They are kept as they are written.
_TRACES = ("drawing", "wps", "heats", "welded", "other")
_MM_PER = {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6, "ft": 304.8, "in": 25.4, "inch": 25.4, "inches": 25.4, '"': 25.4}
_UNIT = "|".join(_MM_PER)
#: Each measure's name in messages, its own unit, and its range in that unit.
_MEASURES = {
    "wall_mm": ("wall", "mm", (0.5, 150)),
    "diameter_mm": ("diameter", "mm", (20, 3000)),
    "chainage_m": ("chainage", "m", (-1e8, 1e8)),
}
_BLANK = re.compile(r"[-–—?]*|n/?a|n\.a\.?|tb[cd]", re.IGNORECASE)
_DITTO = re.compile(r"""[-– ]*(["”“„〃]+|''|,,|ditto|dito|idem)[-– ]*""", re.IGNORECASE)
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|totaal)( welds| joints)?\b[\W\d]*", re.IGNORECASE)
_PROSE = re.compile(r"[^\W\d]{4}.*\s|\s.*\s|^\W+$")
_HEADER_ROWS = 50


@dataclass(frozen=True)
class ReadList:
    welds: list[Weld]
    #: Which column was read as what, and the rows that were passed over.
    remarks: list[str]


def read_weld_list(path: Path) -> ReadList:
    sheets = read_sheets(path)
    tables = [table for table in map(_Table, sheets) if table.columns]
    if not tables and sheets and all(sheet.fault for sheet in sheets):
        raise InputError(sheets[0].fault)
    if not tables:
        raise InputError(f'{path}: no header row with a weld number column, such as "Weld no", was found')
    if tables[0].sheet.separator:
        tables = [max(tables, key=lambda table: len(table.columns))]
    rows = [row for table in tables for row in table.welds()]
    _refuse_missing_lines(rows)
    welds: dict[str, tuple[Weld, str]] = {}
    for weld, place in rows:
        first, there = welds.get(weld.key, (weld, place))
        if _deciding(first) != _deciding(weld):
            raise InputError(f"{place}: weld {weld.name} is listed with other values than at {there}")
        welds[weld.key] = _with_traces_of(first, weld), there
    if not welds:
        raise InputError(f"{path}: no welds under the header row")
    return ReadList([weld for weld, _ in welds.values()], [remark for table in tables for remark in table.remarks])


def _refuse_missing_lines(rows: list[tuple[Weld, str]]) -> None:
    """Some lists give a line only in its first row. Two lines' welds of one number would then be read as one."""
    counts = Counter(weld_key(weld.number) for weld, _ in rows)
    for weld, place in rows if any(weld.line for weld, _ in rows) else ():
        if not weld.line and counts[weld_key(weld.number)] > 1:
            raise InputError(f"{place}: weld {weld.number} has no line, and another row has that number too")


def _deciding(weld: Weld) -> dict[str, Any]:
    return {name: value for name, value in vars(weld).items() if name not in ("number", "line", *_TRACES)}


def _with_traces_of(weld: Weld, again: Weld) -> Weld:
    """A weld may have several rows, such as one for each pass. What they trace is all kept."""
    if again is weld:
        return weld

    def both(first: str | None, second: str | None) -> str:
        return "; ".join(dict.fromkeys(filter(None, [*(first or "").split("; "), second])))

    ours, theirs = dict(weld.other), dict(again.other)
    return replace(
        weld,
        drawing=both(weld.drawing, again.drawing) or None,
        wps=both(weld.wps, again.wps) or None,
        welded=both(weld.welded, again.welded) or None,
        heats=tuple(dict.fromkeys(weld.heats + again.heats)),
        other=tuple((heading, both(ours.get(heading), theirs.get(heading))) for heading in ours | theirs),
    )


def _as_given(cell: Any) -> str:
    """A spreadsheet's date has a time, which is midnight if none was entered."""
    is_day = isinstance(cell, datetime) and cell.time() == time()
    return " ".join(str(cell.date() if is_day else cell).split())


def _heading(cell: Any) -> tuple[str, int, str] | None:
    """The field that a cell heads, how weakly, and its unit."""
    text = unicodedata.normalize("NFKD", str(cell).casefold().replace("#", " no "))
    words = re.findall(r'[a-zø0-9]+|"', re.sub(r"[\u0300-\u036f]", "", text))
    unit = words[-1] if words and words[-1] in _MM_PER else ""
    for kept in (words, words[:-1], words[:-2] if words[-2:-1] == ["in"] else [])[: 3 if unit else 1]:
        for field, patterns in _HEADINGS.items():
            for rank, pattern in enumerate(patterns):
                if kept and re.fullmatch(pattern, "".join(kept)):
                    return field, rank, unit or ("km" if kept[0] in ("kp", "pk") else "")
    return None


def _readings(text: str) -> dict[str, float]:
    """The number's value by each decimal mark that it can be read with."""
    text, values = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}\b)", "", text), {}
    for mark, group in (".,", ",."):
        if re.fullmatch(rf"[-+]?(?=.*\d)(\d*|[1-9]\d?\d?([{group}]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d\d?)?", text):
            values[mark] = float(text.replace(group, "").replace(mark, "."))
    return values


class _Table:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.remarks: list[str] = []
        self.columns: dict[int, tuple[str, int, str]] = {}
        #: The heading of each column that is kept as it is given.
        self._other: dict[int, str] = {}
        self._header = 0
        for index, row in enumerate(sheet.rows[:_HEADER_ROWS]):
            found = {column: heading for column, cell in enumerate(row) if (heading := _heading(cell))}
            if len(found) > len(self.columns) and any(field == "number" for field, _, _ in found.values()):
                self._header, self.columns = index, found

    def welds(self) -> list[tuple[Weld, str]]:
        """Each with the place where it stands."""
        if self.sheet.fault:
            raise InputError(self.sheet.fault)
        header = self.sheet.rows[self._header]
        self._choose_columns(header)
        rows = [
            (f"{self.sheet.name}, row {number}", row + [""] * (len(header) - len(row)))
            for number, row in enumerate(self.sheet.rows[self._header + 1 :], self._header + 2)
            if row != header and any(cell != "" for cell in row)
        ]
        if rows and self._takes_units(rows[0][1]):
            del rows[0]
        rows = [(place, row) for place, row in rows if not self._is_remark(place, row)]
        measures = [column for column, (field, _, _) in self.columns.items() if field in _MEASURES]
        readings = (_readings(row[column]) for _, row in rows for column in measures if isinstance(row[column], str))
        marks = {mark for each in readings if len(each) == 1 for mark in each}
        welds = []
        for place, row in rows:
            try:
                if any(cell != "" for cell in row[len(header) :]):
                    raise InputError("more cells than the header has; put a value that holds a separator in quotes")
                welds.append((self._weld(row, marks), place))
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
        return welds

    def _choose_columns(self, header: list[Any]) -> None:
        for name in _HEADINGS.keys() - _LISTS:
            ranked = sorted((rank, column) for column, (field, rank, _) in self.columns.items() if field == name)
            if len(ranked) > 1 and ranked[0][0] == ranked[1][0] and name not in _TRACES:
                first, second = (header[column] for _, column in ranked[:2])
                raise InputError(f"{self.sheet.name}: the columns {first!r} and {second!r} say the same; rename one")
            for _, column in ranked[1:]:
                del self.columns[column]
        read = ", ".join(f"{header[column]!r} as {field.split('_')[0]}" for column, (field, *_) in self.columns.items())
        for column, heading in enumerate(map(_as_given, header)):
            # A bare "No." beside the weld number counts the rows, and says nothing of a weld.
            if heading and column not in self.columns and _heading(heading) != _ROW_COUNT:
                self._other[column] = f"{heading} ({column + 1})" if heading in self._other.values() else heading
        kept = ", ".join(map(repr, self._other.values()))
        self.remarks.append(f"{self.sheet.name}: read {read}" + (kept and f"; kept {kept} as given"))

    def _takes_units(self, row: list[Any]) -> bool:
        """Whether the row under the header only gives units."""
        header = self.sheet.rows[self._header]
        units = {each: str(row[each]).strip("()[] ").lower() for each in self.columns if row[each] != header[each]}
        if not any(units.values()) or not all(unit in _MM_PER or _BLANK.fullmatch(unit) for unit in units.values()):
            return False
        for column, unit in units.items():
            self.columns[column] = (*self.columns[column][:2], unit) if unit in _MM_PER else self.columns[column]
        return True

    def _is_remark(self, place: str, row: list[Any]) -> bool:
        """A total, a section's title or a footnote."""
        filled = [str(cell) for cell in row if cell != ""]
        alone = len(filled) == 1 and len(self.columns) > 1
        number = next(row[column] for column, (field, _, _) in self.columns.items() if field == "number")
        if alone and self.sheet.separator and re.search(r"[,;\t|]\d.*[,;\t|]|[;\t|]\d", filled[0]):
            raise InputError(f"{place}: its cells are not separated by {self.sheet.separator!r}, as the header's are")
        if _TOTAL.fullmatch(filled[0]) or (alone and (number == "" or _PROSE.search(filled[0]))):
            self.remarks.append(f"{place}: passed over {filled[0]!r}")
            return True
        return False

    def _weld(self, row: list[Any], marks: set[str]) -> Weld:
        values: dict[str, Any] = dict.fromkeys(_LISTS, ())
        values["other"] = [(name, text) for column, name in self._other.items() if (text := _as_given(row[column]))]
        for column, (field, _, unit) in self.columns.items():
            cell = row[column]
            if field not in _TRACES and not isinstance(cell, str | int | float):
                raise InputError(f"the spreadsheet has turned a value into the date {cell}; enter it again as text")
            if _BLANK.fullmatch(text := _as_given(cell)):
                continue
            if "\n" in str(cell) and self.sheet.separator and self.sheet.separator in text:
                raise InputError("a quotation mark is not closed")
            if _DITTO.fullmatch(text):
                raise InputError(f"{text} is a ditto mark; write the value out")
            if field in _MEASURES:
                values[field] = _measure(field, cell, unit, marks or ({"."} if self.sheet.separator == "," else set()))
            else:
                values[field] = tuple(dict.fromkeys((*values[field], text))) if field in _LISTS else text
        if "number" not in values:
            raise InputError("no weld number")
        weld = Weld(**values)
        Job(wall_mm=weld.wall_mm, diameter_mm=weld.diameter_mm)  # It refuses a wall that the pipe cannot have.
        return weld


def _measure(field: str, cell: str | float, unit: str, marks: set[str]) -> float:
    """In the field's own unit. `marks` are the decimal marks that the file's other numbers have."""
    word, own, (low, high) = _MEASURES[field]
    readings = {".": cell} if not isinstance(cell, str) else {}
    if isinstance(cell, str):
        parts = re.fullmatch(rf"(?:(kp|pk|km)|ch\.?|ø)?\s*(.*?)\s*({_UNIT})?", cell.lower(), re.DOTALL)
        assert parts
        text, unit = parts[2], parts[3] or ("km" if parts[1] else unit)
        if station := field == "chainage_m" and re.fullmatch(r"(-?\d+)\s*\+\s*(\d{2,3})([.,]\d+)?", text):
            if (len(station[2]) == 2) != (unit == "ft"):
                raise InputError(f"the chainage {cell!r} is not km+metres; for stations in feet, head the column (ft)")
            text, unit = "".join(station.groups("")).replace(",", "."), "ft" if unit == "ft" else "m"
        readings = {".": float(text)} if station else _readings(text)
    if not readings:
        raise InputError(f"the {word} {cell!r} is not a number")
    values = {mark: round(value * _MM_PER[unit or own] / _MM_PER[own], 4) for mark, value in readings.items()}
    values = {mark: value for mark, value in values.items() if low <= value <= high}
    if len(set(values.values())) > 1 and len(marks) == 1:
        values = {mark: values[mark] for mark in marks}
    if len(set(values.values())) > 1:
        raise InputError(f"the {word} {cell!r} may have a decimal or a thousands mark; write it with neither")
    if not values:
        raise InputError(f"the {word} {cell!r} is outside {low:g} to {high:g} {own}; put its unit in the header")
    (value,) = set(values.values())
    if not unit and {"wall_mm": value < 1.5, "diameter_mm": value <= 60 and value.is_integer()}.get(field):
        raise InputError(f"the {word} {cell!r} may be in inches or millimetres; put the unit in the header")
    if field == "diameter_mm" and _MM_PER.get(unit) == 25.4 and value < 350 and round(value / 25.4, 3).is_integer():
        raise InputError(f"the diameter {cell!r} is a nominal pipe size; give the outer diameter")
    return value
