"""The names of joints and welders, as people write them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

#: A repair's number is its weld's with a suffix: R1, R2, RR, or RW, CO or C1 for a weld that was cut out and made anew.
_REPAIR_NUMBER = re.compile(r"(.*\d[a-z]??)[-_ /.]?(?:(?:r+|rw|rep|co)[-_ ]?\d?|c\d)", re.IGNORECASE)
_BETWEEN_WELDERS = re.compile(r"\s*(?:[/;+&\\|]|\band\b)\s*")
_WELDER = re.compile(r"\w[\w .,'\u2019#()-]*")
_LONGEST_STAMP_LETTERS = 4


class OnLine(Protocol):
    @property
    def line(self) -> str | None: ...


T = TypeVar("T", bound=OnLine)


def weld_key(text: str) -> str:
    """Names that differ only in letter case or spacing are one name."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def joint_key(line: str | None, number: str) -> str:
    """What tells one joint from all others. No key holds a line break, so no two pairs give the same."""
    return f"{weld_key(line)}\n{weld_key(number)}" if line else weld_key(number)


def full_name(line: str | None, number: str) -> str:
    return f"{line}/{number}" if line else number


def on_line(namesakes: Sequence[T], line: str | None) -> list[T]:
    """Which of the joints that have one number may be meant. One with no line is meant only while no other has one."""
    with_line = [each for each in namesakes if each.line]
    if not with_line:
        return list(namesakes)
    return [each for each in with_line if not line or weld_key(each.line or "") == weld_key(line)]


def on_several_lines(number: str, namesakes: Iterable[OnLine]) -> str:
    return f"the lines {' and '.join(str(each.line) for each in namesakes)} each have a weld {number}"


def repaired_number(number: str) -> str | None:
    """W-001 for W-001R1; None for a number that has no such suffix."""
    found = _REPAIR_NUMBER.fullmatch(number.strip())
    return found[1] if found else None


def welders_in(cells: Iterable[str]) -> tuple[str, ...]:
    """Each welder once, from cells such as "JK/AB", "JK, MO" or "jk"."""
    welders: dict[str, str] = {}
    for cell in cells:
        parts = [part for part in _BETWEEN_WELDERS.split(cell) if part]
        if not all(_WELDER.fullmatch(part) for part in parts):
            welders.setdefault(weld_key(cell), cell)
            continue
        for name in (name for part in parts for name in _split_at_commas(part)):
            welders.setdefault(weld_key(name), name.upper() if _is_stamp(name) else name)
    return tuple(welders.values())


def _is_stamp(name: str) -> bool:
    """Initials or a number, and no surname such as Li."""
    is_short = len(name) <= _LONGEST_STAMP_LETTERS and name.isalpha() and not (len(name) > 1 and name.istitle())
    return is_short or bool(re.fullmatch(r"\S*\d\S*", name))


def _split_at_commas(text: str) -> list[str]:
    """The comma of "Smith, John" lies inside one name."""
    parts = [part.strip() for part in text.split(",") if part.strip()]
    is_one_name = len(parts) == 2 and not _is_stamp(parts[0]) and " " not in parts[0]
    return [text] if is_one_name else parts
