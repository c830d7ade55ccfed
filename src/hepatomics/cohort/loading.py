"""Sheets to a `Cohort`: read, stack, spread, identify, join."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hepatomics.causes import Cause
from hepatomics.cohort import hints
from hepatomics.cohort.case_names import CaseNames
from hepatomics.cohort.files import read_rows
from hepatomics.cohort.identifiers import CASE_COLUMNS, PATIENT_COLUMNS
from hepatomics.cohort.identity import confirms_one_row_each, identified
from hepatomics.cohort.joining import joined, patient_column_of
from hepatomics.cohort.key_columns import filled, named
from hepatomics.cohort.parts import SheetPart
from hepatomics.cohort.renaming import renamed, require_renamable
from hepatomics.cohort.sheet import sheet_from
from hepatomics.cohort.spreading import spread
from hepatomics.cohort.stacking import of_centre, stacked
from hepatomics.cohort.table import Cohort
from hepatomics.errors import InputError, blaming, note
from hepatomics.study.cohort import CENTRE, ByCentre, CohortSettings, Files, files_in

Sheets = list[tuple[str | None, SheetPart]]
"""One table's files, each with its centre."""


def read_cohort(sheet: Any, **keys: Any) -> Cohort:
    """Read CSV or spreadsheet files. `sheet` and the keywords are those of a study's `cohort`, such as `patient`."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(entry) for name, entry in value.items()}
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return str(value) if isinstance(value, Path) else value

    return open_sheets(CohortSettings.parse(plain({"sheet": sheet, **keys})))


def separate_tables(settings: CohortSettings) -> list[Cohort]:
    """Read, renamed and stacked, but not yet spread or joined. The cohort sheet's comes first."""
    return _stacks([_read(table, settings) for table in settings.tables], settings)


def open_sheets(settings: CohortSettings) -> Cohort:
    rows, *others = separate_tables(settings)
    if settings.spread:
        _require_phases(settings.spread, [rows, *others])
    with blaming(rows.path):
        rows = _spread(rows, settings) if any(map(rows.has, settings.spread)) else rows
        cohort = identified(rows, settings, others)
    reread = cohort
    first_reread = len(others) - len(settings.second_reading)
    for number, table in enumerate(others):
        with blaming(table.path):
            if any(map(table.has, settings.spread)):
                table = _spread(table, settings, patient_column_of(table, cohort))
            if number < first_reread:
                cohort = joined(cohort, table, settings, by_patient=number == 0 and bool(settings.clinical_sheet))
            else:
                reread = joined(reread, table, settings, is_sample=True)
    cohort = _with_own_cells(cohort, settings.cells)
    if not settings.second_reading:
        return cohort
    own = len(rows.sheets)
    second = Cohort(reread.sheets[own:], reread.lines[own:], cohort.patients, cohort.cases)
    return replace(cohort, second_reading=second, unmatched=cohort.unmatched + reread.unmatched)


def _with_own_cells(cohort: Cohort, cells: Mapping[str, Mapping[str, str]]) -> Cohort:
    if not cells:
        return cohort
    names = CaseNames(cohort)
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for name in sorted(cells, key=lambda name: -len(names.rows(name))):
        if not (rows := names.rows(name)):
            note(f"'{name}' has cells of its own in the study, but is not in the sheet.", Cause.UNUSED_SETTINGS)
        for column, cell in cells[name].items():
            columns[column] |= dict.fromkeys(rows, cell.strip())
    for column, by_row in columns.items():
        lines = np.full(len(cohort), -1)
        lines[list(by_row)] = np.arange(len(by_row))
        block = np.array([*by_row.values(), ""], dtype=object).reshape(-1, 1)
        numbers = (*(cohort.rows[row] for row in by_row), 0)
        part = SheetPart(cohort.path, (column,), block, numbers, root=cohort.sheets[0].root, overrides=True)
        cohort = replace(cohort, sheets=(*cohort.sheets, part), lines=np.vstack([cohort.lines, lines]))
    return cohort


def _read(table: Files, settings: CohortSettings) -> Sheets:
    sheets = []
    for centre, name in files_in(table):
        root = _for_centre(settings.root, centre)
        if root and not Path(root).is_dir():
            raise InputError("There is no such folder.", "Check `root` under `cohort`.", Cause.MISSING_FILE, root)
        with blaming(path := Path(name)):
            sheet = sheet_from(read_rows(path, _for_centre(settings.encoding, centre)), path)
        sheets.append((centre, SheetPart.of(sheet, Path(root) if root else None)))
    return sheets


def _for_centre(setting: ByCentre, centre: str | None) -> str | None:
    return setting.get(centre or "") if isinstance(setting, dict) else setting


def _stacks(tables: Sequence[Sheets], settings: CohortSettings) -> list[Cohort]:
    require_renamable([sheet for table in tables for _, sheet in table], settings.rename)
    tables = [[(centre, renamed(sheet, settings.rename)) for centre, sheet in table] for table in tables]
    # The files' names fill the study's centre column, unless that is another one, such as the scanner.
    column = settings.centre or CENTRE
    if any(sheet.find(column) is not None for table in tables for _, sheet in table):
        column = CENTRE
    return [
        stacked([of_centre(sheet, column, centre) if centre else sheet for centre, sheet in table], settings.patient)
        for table in tables
    ]


def _require_phases(columns: Sequence[str], tables: Sequence[Cohort]) -> None:
    for column in columns:
        if not any(table.has(column) for table in tables):
            tables[0].column(column, hints.CLASSES)


def _spread(rows: Cohort, settings: CohortSettings, patient: str | None = None) -> Cohort:
    declared = None if confirms_one_row_each(settings.patient, rows) else settings.patient
    patient = patient or named(rows, declared, (*PATIENT_COLUMNS, "id")) or rows.column("patient", hints.IDENTIFIERS)
    filled(rows, patient)
    case = named(rows, None, [*filter(None, [settings.case]), *CASE_COLUMNS])
    has_own_numbers = isinstance(settings.sheet, dict) or settings.identifiers == "by centre"
    centre = named(rows, None, [str(settings.centre), CENTRE]) if has_own_numbers else None
    by = [rows.column(name) for name in settings.spread if rows.has(name)]
    return spread(rows, by, list(filter(None, (patient, case, centre))))
