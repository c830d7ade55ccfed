"""A column whose header states a unit, as `Albumin (g/dL)` does, stands in for `albumin` in the variable's unit."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.clinical.known import MeasuredColumn, measured_columns
from hepatomics.cohort import Cohort
from hepatomics.cohort.numbers import CellError, is_missing, match_number, parse_numbers
from hepatomics.cohort.sheet import Spreadsheet, folded
from hepatomics.errors import InputError, collecting_notes, note
from hepatomics.study.clinical import Variable
from hepatomics.study.units import name_and_unit

Sheet = TypeVar("Sheet", bound=Spreadsheet)


def in_declared_units(
    cohort: Cohort, variables: Iterable[Variable], named: Collection[str] = ()
) -> tuple[Cohort, list[InputError]]:
    """The errors are for columns that cannot be converted. One that is `named` for another use also stays as it is."""
    wanted = [measured for variable in variables for measured in measured_columns(variable)]
    kept = {folded(name) for name in (*named, *(measured.column for measured in wanted))}
    errors = []
    for measured in {folded(one.column): one for one in reversed(wanted) if one.unit}.values():
        try:
            cohort = _with_column(cohort, measured, kept)
        except InputError as error:
            errors.append(error)
    return cohort, errors


def _with_column(cohort: Cohort, measured: MeasuredColumn, kept: Collection[str]) -> Cohort:
    """Stacked files may each have their own unit. A column is passed over if a case has its value from another."""
    sheets = list(cohort.sheets)
    is_given = np.zeros(len(cohort), np.bool_)
    for sheet, lines in zip(sheets, cohort.lines, strict=True):
        if (position := sheet.find(measured.column)) is not None:
            is_given |= _has_value(sheet, position, lines)
    for part, lines in enumerate(cohort.lines):
        for header, unit in _stand_ins(sheets[part], measured):
            sheet = sheets[part]
            position = sheet.columns.index(header)
            has_value = _has_value(sheet, position, lines)
            if (has_value & is_given).any():
                continue
            is_given |= has_value
            cells = _converted(sheet, position, unit, measured)
            sheets[part] = _with_cells(sheet, measured.column, cells, None if folded(header) in kept else position)
    return replace(cohort, sheets=tuple(sheets))


def _stand_ins(sheet: Spreadsheet, measured: MeasuredColumn) -> list[tuple[str, str]]:
    """Headers and their units; first those that need no conversion, and last those that have none."""
    name = folded(name_and_unit(measured.column)[0])
    alike = (header for header in sheet.columns if header[:1].casefold() == name[:1])
    found = []
    for header in alike:
        own_name, unit = name_and_unit(header)
        if unit and folded(own_name) == name and folded(header) != folded(measured.column):
            found.append((header, unit))
    return sorted(found, key=lambda one: (measured.factor_from(one[1]) is None, measured.factor_from(one[1]) != 1))


def _has_value(sheet: Spreadsheet, position: int, lines: NDArray[np.intp]) -> NDArray[np.bool_]:
    return np.array([*(not is_missing(cell) for cell in sheet.cells[:, position]), False])[lines]


def _converted(sheet: Spreadsheet, position: int, unit: str, measured: MeasuredColumn) -> list[str]:
    header = sheet.columns[position]
    cells: list[str] = sheet.cells[:, position].tolist()
    if (factor := measured.factor_from(unit)) is None:
        problem = f"The column '{header}' cannot be converted to {measured.unit}, the unit of '{measured.column}'."
        remedy = f"Give the values in {measured.unit}, in a column '{measured.column}'."
        raise InputError(problem, remedy, Cause.MIXED_UNITS, sheet.path)
    if factor == 1:
        return cells
    try:
        with collecting_notes():
            values = parse_numbers(cells, header, lambda: sheet.decimal_marks) * factor
    except CellError as error:
        problem = f"Row {sheet.rows[error.index]}, column '{header}': {cells[error.index]!r:.60} {error.problem}."
        raise InputError(problem, error.remedy, Cause.UNREADABLE_CELL, sheet.path) from None
    note(f"The column '{header}' was converted to {measured.unit}.", Cause.UNIT_CONVERTED)
    mark = "," if sheet.decimal_marks == {","} else "."
    return [_written(value, cell, mark) for value, cell in zip(values, cells, strict=True)]


def _written(value: float, cell: str, mark: str) -> str:
    """With the cell's < or >, and with an exponent, so that no decimal mark can pass for a thousands separator."""
    if np.isnan(value) or (match := match_number(cell)) is None:
        return ""
    return f"{match['limit'] or ''}{value:.11e}".replace(".", mark)


def _with_cells(sheet: Sheet, column: str, cells: list[str], in_place_of: int | None) -> Sheet:
    own = sheet.find(column)
    if own is not None:
        cells = [new if is_missing(old) else old for new, old in zip(cells, sheet.cells[:, own], strict=True)]
    others = [position for position in range(len(sheet.columns)) if position not in (own, in_place_of)]
    block = np.column_stack([sheet.cells[:, others], np.array(cells, dtype=object)])
    return replace(sheet, columns=(*(sheet.columns[position] for position in others), column), cells=block)
