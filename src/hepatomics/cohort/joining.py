"""Which row of a further sheet belongs to each case."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hepatomics.causes import Cause
from hepatomics.cohort import hints
from hepatomics.cohort.categories import key
from hepatomics.cohort.identifiers import CASE_COLUMNS, PATIENT_COLUMNS, is_unnamed
from hepatomics.cohort.identity import patients_in
from hepatomics.cohort.key_columns import loosely, named, rows_named
from hepatomics.cohort.sheet import folded
from hepatomics.cohort.table import Cohort, Unmatched
from hepatomics.errors import InputError, note
from hepatomics.study.cohort import CohortSettings
from hepatomics.wording import abridged, counted

Key = tuple[str, ...]
"""The patient, and perhaps the case's own name."""
_LISTED = 10


def patient_column_of(table: Cohort, cohort: Cohort) -> str:
    patient = str(cohort.patient_column)
    # A further sheet's unnamed column may only number its rows.
    usual = (*PATIENT_COLUMNS, "id", patient) if is_unnamed(patient) else (patient, *PATIENT_COLUMNS, "id")
    known = {name for name in (*cohort.patients, *cohort.text(patient)) if not name.isdecimal()}
    candidates = [table.column(name) for name in usual if table.has(name)]
    # Plain numbers could match any column by chance.
    if known and not any(known.intersection(table.text(name)) for name in candidates):
        for sheet in table.sheets:
            for name, cells in zip(sheet.columns, sheet.cells.T, strict=True):
                if len(known.intersection(cells)) > min(len(set(cohort.patients)), len(set(cells))) / 2:
                    return name
    if not candidates:
        hint = hints.hint(patient, hints.IDENTIFIERS, table.samples())
        remedy = f"{hint} Name it with `rename: {{ITS NAME: {patient}}}` under `cohort`."
        raise InputError(f"There is no column '{patient}' to join by.", remedy, Cause.UNKNOWN_COLUMN, table.path)
    if folded(candidates[0]) == "id" != folded(patient):
        _refuse_better_key(table, candidates[0], cohort)
    return candidates[0]


def _refuse_better_key(table: Cohort, column: str, cohort: Cohort) -> None:
    """A column `id` may only count the rows, and then matches numbered patients by chance."""
    wanted = set(cohort.text(str(cohort.patient_column)))
    matched = len(wanted.intersection(table.text(column)))
    for sheet in table.sheets:
        for name, cells in zip(sheet.columns, sheet.cells.T, strict=True):
            is_key = not is_unnamed(name) and len(set(cells)) == len(cells)
            if is_key and (better := len(wanted.intersection(cells))) > matched:
                raise InputError(
                    f"Its column '{column}' holds {matched:,} of the cohort's patients, and '{name}' holds {better:,}.",
                    f"Say which one names them, with `rename: {{{name}: {cohort.patient_column}}}` under `cohort`.",
                    Cause.PATIENT_NOT_MATCHED,
                )


def joined(
    cohort: Cohort, table: Cohort, settings: CohortSettings, *, by_patient: bool = False, is_sample: bool = False
) -> Cohort:
    """With `by_patient`, a row holds for all of a patient's cases. A sample is meant to lack most cases."""
    column = patient_column_of(table, cohort)
    own, theirs, key_columns = _keys(cohort, table, column, settings, by_patient)
    own = list(map(_as_typed, own))
    rows = _rows_by_key(table, list(map(_as_typed, theirs)))
    if is_sample:
        _require_one_case_each(own, rows)
    absent = [name for name in dict.fromkeys(own) if name not in rows]
    wanted = set(own)
    spare = [name for name in rows if name not in wanted]
    _refuse_near_misses(absent, spare, len(wanted), column)

    here = _title(table)
    unmatched = [] if is_sample else [Unmatched(_shown(name), "the cohort", here) for name in absent]
    unit = "case" if len(own[0]) > 1 else "patient"
    if unmatched:
        listed = abridged(list(map(_shown, absent)), _LISTED)
        note(f"{here} has no row for {counted(len(absent), unit)}: {listed}.", Cause.PATIENT_NOT_MATCHED)
    if spare:
        # Notes reach the report, and these people are not in the study.
        note(f"{here} has {counted(len(spare), unit)} that the cohort sheet lacks.", Cause.PATIENT_NOT_MATCHED)
    unmatched += [Unmatched(_shown(name), here, "the cohort") for name in spare]

    chosen = [rows.get(name, -1) for name in own]
    lines = np.hstack([table.lines, np.full((len(table.sheets), 1), -1)])[:, chosen]
    repeated = [name for name in key_columns if cohort.has(name)]
    return replace(
        cohort,
        sheets=(*cohort.sheets, *(sheet.without(repeated) for sheet in table.sheets)),
        lines=np.vstack([cohort.lines, lines]),
        unmatched=(*cohort.unmatched, *unmatched),
    )


def _keys(
    cohort: Cohort, table: Cohort, column: str, settings: CohortSettings, by_patient: bool
) -> tuple[list[Key], list[Key], list[str]]:
    """The cohort's, the table's, and the table's columns that they come from."""
    patients = patients_in(table, column, settings, None)
    if settings.patient_pattern:
        with suppress(InputError):
            cut = patients_in(table, column, settings, settings.patient_pattern)
            if len(set(cut) & set(cohort.patients)) > len(set(patients) & set(cohort.patients)):
                whole = patients_in(cohort, str(cohort.patient_column), settings, None)
                if not named(table, None, [*filter(None, [cohort.case_column])]):
                    return [(name,) for name in whole], [(name,) for name in patients], [column]
                patients = cut
    case = cohort.case_column or named(cohort, None, CASE_COLUMNS)
    their_case = case and named(table, None, [case])
    if case and not their_case and len(set(patients)) < len(patients):
        their_case = named(table, None, CASE_COLUMNS)
    has_several = len(set(patients)) < len(patients) or len(set(cohort.patients)) < len(cohort)
    if case and their_case and their_case != column and has_several and not by_patient:
        own = list(zip(cohort.patients, map(key, cohort.text(case)), strict=True))
        return list(own), list(zip(patients, map(key, table.text(their_case)), strict=True)), [column, their_case]
    return [(name,) for name in cohort.patients], [(name,) for name in patients], [column]


def _as_typed(name: Key) -> Key:
    """pandas writes the number 2 as 2.0 in a column that has blanks."""
    return tuple(re.sub(r"^(\d+)[.,]0$", r"\1", part) for part in name)


def _require_one_case_each(cases: Sequence[Key], rows: Mapping[Key, int]) -> None:
    for name, count in Counter(cases).items():
        if count > 1 and name in rows:
            raise InputError(
                f"Patient '{_shown(name)}' has {count} cases, and this sheet does not say which one was read again.",
                "Give both sheets the column that names the lesions.",
                Cause.PATIENT_NOT_MATCHED,
            )


def _rows_by_key(table: Cohort, keys: Sequence[Key]) -> dict[Key, int]:
    rows: dict[Key, int] = {}
    for row, name in enumerate(keys):
        if (earlier := rows.setdefault(name, row)) != row:
            raise InputError(
                f"{rows_named(table, earlier, row)} are both for patient '{_shown(name)}'.",
                "A joined sheet has one row for each patient or, under `join`, for each case that the cohort sheet "
                "names in the same column. For a row for each phase, set `spread`.",
                Cause.REPEATED_ROW,
                table.homes[row].path,
            )
    return rows


def _refuse_near_misses(absent: Sequence[Key], spare: Sequence[Key], count: int, column: str) -> None:
    by_looks = {tuple(map(loosely, name)): name for name in spare}
    for name in absent:
        if twin := by_looks.get(tuple(map(loosely, name))):
            raise InputError(
                f"The cohort's patient '{_shown(name)}' is not in this sheet, but '{_shown(twin)}' is.",
                "Spell identifiers alike in both sheets; formatting the column as text keeps leading zeros.",
                Cause.PATIENT_NOT_MATCHED,
            )
    if len(absent) == count:
        raise InputError(
            f"None of the cohort's patients, such as '{_shown(absent[0])}', is in column '{column}', "
            f"which holds '{_shown(spare[0])}'.",
            "Use the same identifiers in both sheets. `patient_pattern` takes the patient from a longer identifier.",
            Cause.PATIENT_NOT_MATCHED,
        )


def _title(table: Cohort) -> str:
    return abridged(list(dict.fromkeys(sheet.path.name for sheet in table.sheets)), 3, " + ")


def _shown(name: Key) -> str:
    return "_".join(name)
