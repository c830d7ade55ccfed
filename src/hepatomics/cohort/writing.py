"""The one CSV writer."""

import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_MARKED_AS_TEXT = re.compile(r"'\d[\d_.eE+-]*")
_HARMLESS = re.compile(r"[+-](\d+\.?\d*([eE][+-]?\d+)?%?)?")


def write_table(
    rows: Iterable[Any], target: Path | str | TextIO, columns: Sequence[str] | None = None, *, for_excel: bool = False
) -> None:
    """Write rows that are mappings, or rows that are sequences under `columns`.

    Numbers keep full precision, and missing ones are blank. Text that a spreadsheet would run as a formula gets a
    leading apostrophe, which `read_cohort` removes. Given `columns`, rows are written as they come. `for_excel`
    starts a file with the mark that Excel needs to show accents and Chinese.

    >>> import sys
    >>> write_table([{"patient": "=1+1", "size": 0.1 + 0.2}, {"patient": "007", "size": None}], sys.stdout)
    patient,size
    '=1+1,0.30000000000000004
    007,
    """
    if not isinstance(target, Path | str):
        target.writelines(_lines(rows, columns))
        return
    with Path(target).open("w", encoding="utf-8-sig" if for_excel else "utf-8", errors="replace", newline="") as file:
        file.writelines(_lines(rows, columns))


class Numbers(str):
    """Several cells of a row, written already."""


def as_cells(rows: Iterable[Any]) -> list[Numbers]:
    """Each array of floats as one value for `write_table`. Finding the digits is most of the work of a wide table."""
    return [Numbers(",".join(map(float.__repr__, row.tolist())).replace("nan", "")) for row in rows]


def _lines(rows: Iterable[Any], columns: Sequence[str] | None) -> Iterator[str]:
    if columns is None:
        rows = list(rows)
        columns = list(dict.fromkeys(name for row in rows for name in row))
    yield _line(columns)
    for row in rows:
        yield _line([row.get(name) for name in columns] if isinstance(row, Mapping) else row)


def _line(values: Iterable[Any]) -> str:
    return (",".join(map(_cell, values)) or '""') + "\n"


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else float.__repr__(value)
    if isinstance(value, Numbers):
        return value
    if value is None:
        return ""
    if isinstance(value, numbers.Real):
        return str(value) if isinstance(value, numbers.Integral) else _cell(float(value))
    text = str(value)
    if _FORMULA.match(text) and not _HARMLESS.fullmatch(text):
        text = f"'{text}"
    # Where the list separator is the semicolon, a spreadsheet would start a new cell after a bare one.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def marked_as_text(names: Sequence[str]) -> Sequence[str]:
    """A column of names that would pass for numbers gets a spreadsheet's mark for text."""
    marked = [f"'{name}" for name in names]
    return marked if all(map(_MARKED_AS_TEXT.fullmatch, marked)) else names


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and (_FORMULA.match(text) or _MARKED_AS_TEXT.fullmatch(text)) else text
