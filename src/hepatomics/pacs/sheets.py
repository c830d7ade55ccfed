"""Reading the user's sheet, and our own tables after a spreadsheet has saved them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.cohort.files import cell_text, read_rows
from hepatomics.cohort.numbers import CellError, parse_numbers
from hepatomics.cohort.sheet import Spreadsheet, sheet_from
from hepatomics.cohort.writing import write_table
from hepatomics.errors import InputError, blaming, collecting_notes, nearest_match
from hepatomics.pacs.records import Cells
from hepatomics.runtime.files import replacing

_WITH_A_MARK = re.compile(r"-?\d+([.,]\d+)+")


def read_sheet(path: Path) -> Spreadsheet:
    with blaming(path):
        return sheet_from(read_rows(path), path)


def position_of(sheet: Spreadsheet, column: str) -> int:
    if (position := sheet.find(column)) is None:
        problem = f"There is no column '{column}'."
        raise InputError(problem, nearest_match(column, sheet.columns), Cause.UNKNOWN_COLUMN, sheet.path)
    return position


def cells_of(sheet: Spreadsheet, column: str) -> list[str]:
    return list(sheet.cells[:, position_of(sheet, column)])


def with_decimal_points(sheet: Spreadsheet, column: str) -> list[str]:
    """What a comma means shows only in its own file, and the cells go into one that has points."""
    cells = cells_of(sheet, column)
    marked = [row for row, cell in enumerate(cells) if _WITH_A_MARK.fullmatch(cell)]
    if marked and (sheet.may_group_by_points or any("," in cells[row] for row in marked)):
        with suppress(CellError), collecting_notes():
            values = parse_numbers([cells[row] for row in marked], column, lambda: sheet.decimal_marks)
            for row, value in zip(marked, values.tolist(), strict=True):
                cells[row] = cell_text(value)
    return cells


def read_own(path: Path, needed: Sequence[str]) -> list[Cells]:
    """No rows if the file is gone or has only its header. The `needed` columns get our spelling."""
    with blaming(path):
        if not path.is_file() or len(rows := read_rows(path)) < 2:
            return []
        sheet = sheet_from(rows, path)
        names = list(sheet.columns)
        for name in needed:
            names[position_of(sheet, name)] = name
    columns = [with_decimal_points(sheet, name) for name in sheet.columns]
    return [dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]


def write_own(path: Path, rows: Sequence[Cells], columns: Sequence[str]) -> None:
    """Columns that the user added come last."""
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    with replacing(path) as draft:
        is_plain = all(text.isascii() for row in rows for pair in row.items() for text in pair)
        write_table(rows, draft, names, for_excel=not is_plain)
