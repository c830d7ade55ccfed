"""The columns that identify rows, and how a message names those rows."""

from collections.abc import Sequence

from hepatomics.causes import Cause
from hepatomics.cohort import hints
from hepatomics.cohort.table import Cohort
from hepatomics.errors import InputError


def named(rows: Cohort, name: str | None, usual: Sequence[str]) -> str | None:
    if name is not None:
        return rows.column(name, hints.IDENTIFIERS)
    return next((rows.column(candidate) for candidate in usual if rows.has(candidate)), None)


def filled(rows: Cohort, column: str, cells: tuple[str, ...] | None = None) -> tuple[str, ...]:
    cells = cells or rows.text(column)
    if "" in cells:
        row = cells.index("")
        raise InputError(
            f"Row {rows.rows[row]} has nothing in column '{column}'.",
            "Fill it in on every row, also where cells are merged, or delete the row.",
            Cause.MISSING_IDENTIFIER,
            rows.homes[row].path,
        )
    return cells


def rows_named(rows: Cohort, first: int, second: int) -> str:
    files = [rows.homes[row].path for row in (first, second)]
    if files[0] == files[1]:
        return f"Rows {rows.rows[first]} and {rows.rows[second]}"
    return f"Row {rows.rows[first]} of {files[0].name} and row {rows.rows[second]} of {files[1].name}"


def loosely(identifier: str) -> str:
    return identifier.casefold().lstrip("0")
