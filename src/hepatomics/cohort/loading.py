"""Sheets to a `Cohort`: who is the patient, what is the case, and which clinical row belongs to it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hepatomics.causes import Cause
from hepatomics.cohort.files import read_rows
from hepatomics.cohort.identifiers import is_unnamed
from hepatomics.cohort.sheet import Spreadsheet, sheet_from, unknown_column
from hepatomics.cohort.table import Cohort, Identity
from hepatomics.errors import InputError, blaming, note
from hepatomics.wording import abridged

NO_PATIENT_COLUMN = "none"
PATIENT_COLUMNS = ("patient", "patient_id", "patientid")
_MOSTLY_SINGLE = 0.8
CASE_COLUMNS = ("case", "case_id", "lesion", "lesion_id")


def read_cohort(
    sheet: Path | str,
    *,
    patient: str | None = None,
    case: str | None = None,
    clinical_sheet: Path | str | None = None,
) -> Cohort:
    """Read a CSV or spreadsheet file. `patient` and `case` name columns that do not have the usual names.

    `patient="none"` confirms that each row is another patient.
    """
    clinical = None if clinical_sheet is None else _read_sheet(Path(clinical_sheet))
    return cohort_of_sheets(_read_sheet(Path(sheet)), patient, case, clinical)


def _read_sheet(path: Path) -> Spreadsheet:
    with blaming(path):
        return sheet_from(read_rows(path), path)


def cohort_of_sheets(sheet: Spreadsheet, patient: str | None, case: str | None, clinical: Spreadsheet | None) -> Cohort:
    with blaming(sheet.path):
        patient, identity = _patient_column(sheet, patient, case, clinical)
        if patient is None:
            patients = tuple(f"row{number}" for number in sheet.rows)
        else:
            patients = _identifiers(sheet, patient)
            _note_lookalikes(patients)
        if patient is not None or any(sheet.find(name) is not None for name in ("image", "mask")):
            _refuse_repeats(sheet, patient)
        cases, case = _cases(sheet, patients, case, patient)
    lines = [np.arange(len(patients))]
    if clinical is None or patient is None:
        return Cohort((sheet,), np.array(lines), patients, cases, patient, case, identity)
    with blaming(clinical.path):
        lines.append(np.array(_joined(patients, clinical, patient)))
    return Cohort((sheet, clinical), np.array(lines), patients, cases, patient, case, identity)


def _patient_column(
    sheet: Spreadsheet, declared: str | None, case: str | None, clinical: Spreadsheet | None
) -> tuple[str | None, Identity]:
    if confirms_one_row_each(declared, sheet):
        return _row_names(sheet, case, clinical), "confirmed"
    named = _named(sheet, declared, PATIENT_COLUMNS)
    column = named or _stand_in(sheet)
    if column is None and clinical is not None:
        raise unknown_column("patient", sheet.columns, sheet.path)
    if column is None:
        note("The sheet has no patient column, so each row counts as a patient.", Cause.NO_PATIENT_COLUMN)
        return None, "assumed"
    if _all_differ(sheet, column):
        return column, "named" if named else "assumed"
    # A few repeats may be slips in a column that names lesions.
    patients = set(map(_loosely, sheet.cells[:, sheet.position(column)]))
    is_spelt_alike = len(patients) == len(set(sheet.cells[:, sheet.position(column)]))
    return column, "grouped" if is_spelt_alike and len(patients) < _MOSTLY_SINGLE * len(sheet.rows) else "named"


def confirms_one_row_each(patient: str | None, sheet: Spreadsheet) -> bool:
    """`none` does, unless the sheet has a column of that name which could name patients."""
    if patient is None or patient.strip().casefold() != NO_PATIENT_COLUMN:
        return False
    if (position := sheet.find(NO_PATIENT_COLUMN)) is None:
        return True
    values = set(sheet.cells[:, position])
    return "" in values or len(values) <= 2


def _row_names(sheet: Spreadsheet, case: str | None, clinical: Spreadsheet | None) -> str | None:
    """Where each row is another patient, an identifier still names them, and joins the clinical sheet."""
    usual = _named(sheet, None, PATIENT_COLUMNS)
    if usual is not None:
        repeated, count = Counter(_identifiers(sheet, usual)).most_common(1)[0]
        if count > 1:
            raise InputError(
                f"Each row is said to be another patient, but '{repeated}' is in {count} rows of column '{usual}'.",
                "Make that column the patient column. If these are different people, give each their own identifier.",
                Cause.REPEATED_ROW,
            )
    candidates = [usual, case and _named(sheet, case, ()), _named(sheet, None, ["id"])]
    if clinical is not None:
        candidates += [name for name in sheet.columns if clinical.find(name) is not None and not is_unnamed(name)]
    column = next((name for name in candidates if name and _all_differ(sheet, name)), None)
    if column is None and clinical is not None:
        raise InputError(
            "The clinical sheet cannot be joined, because no column names each row in both sheets.",
            "Give both sheets a column 'patient', with the same identifiers.",
            Cause.PATIENT_NOT_MATCHED,
        )
    return column


def _all_differ(sheet: Spreadsheet, column: str) -> bool:
    return len(set(sheet.cells[:, sheet.position(column)]) - {""}) == len(sheet.rows)


def _named(sheet: Spreadsheet, name: str | None, usual: Sequence[str]) -> str | None:
    if name is not None:
        return sheet.columns[sheet.position(name)]
    return next((sheet.columns[found] for candidate in usual if (found := sheet.find(candidate)) is not None), None)


def _stand_in(sheet: Spreadsheet) -> str | None:
    """A column `id` may number rows or patients. Keeping its repeats together is safe either way."""
    if (position := sheet.find("id")) is None or not all(cells := sheet.cells[:, position].tolist()):
        return None
    name = sheet.columns[position]
    unit = f"each row counts as a patient, named by '{name}'" if len(set(cells)) == len(cells) else f"'{name}' is used"
    note(f"The sheet has no patient column, so {unit}.", Cause.NO_PATIENT_COLUMN)
    return name


def _identifiers(sheet: Spreadsheet, column: str) -> tuple[str, ...]:
    cells = tuple(sheet.cells[:, sheet.position(column)])
    if "" in cells:
        raise InputError(
            f"Row {sheet.rows[cells.index('')]} has nothing in column '{column}'.",
            "Fill it in on every row, also where cells are merged, or delete the row.",
            Cause.MISSING_IDENTIFIER,
        )
    return cells


def _loosely(identifier: str) -> str:
    return identifier.casefold().lstrip("0")


def _note_lookalikes(patients: Sequence[str]) -> None:
    first: dict[str, str] = {}
    for patient in patients:
        if (other := first.setdefault(_loosely(patient), patient)) != patient:
            note(f"'{other}' and '{patient}' count as two patients.", Cause.SIMILAR_IDENTIFIERS)


def _refuse_repeats(sheet: Spreadsheet, patient: str | None) -> None:
    """A copy of a row has another number in an unnamed column."""
    compared = [name == patient or not name.startswith("unnamed_") for name in sheet.columns]
    first: dict[tuple[str, ...], int] = {}
    for number, cells in zip(sheet.rows, sheet.cells[:, compared], strict=True):
        if (earlier := first.setdefault(tuple(cells), number)) != number:
            raise InputError(f"Row {number} repeats row {earlier}.", "Delete one of them.", Cause.REPEATED_ROW)


def _cases(
    sheet: Spreadsheet, patients: tuple[str, ...], case: str | None, patient: str | None
) -> tuple[tuple[str, ...], str | None]:
    column = _named(sheet, case, CASE_COLUMNS)
    if case is None and patient is not None and len(set(patients)) == len(patients):
        return patients, None
    if column is not None:
        own = _identifiers(sheet, column) if case else tuple(sheet.cells[:, sheet.position(column)])
        paired = tuple(f"{person}_{name}" for person, name in zip(patients, own, strict=True))
        namings = [own, paired] if case or column.casefold().startswith("case") else [paired]
        for names in namings:
            if all(own) and len(set(names)) == len(names):
                return names, column
        if case is not None:
            repeated = Counter(paired).most_common(1)[0][0]
            rows = [str(number) for number, name in zip(sheet.rows, paired, strict=True) if name == repeated]
            raise InputError(
                f"Rows {' and '.join(rows[:2])} have the same patient and the same '{column}'.",
                "Give each case its own name.",
                Cause.REPEATED_ROW,
            )
    if patient is None:
        return patients, None
    seen: Counter[str] = Counter()
    numbered = []
    for person in patients:
        seen[person] += 1
        numbered.append(f"{person}_{seen[person]}")
    return tuple(numbered), None


def _holding(patients: Sequence[str], clinical: Spreadsheet) -> str | None:
    """The column with most of the patients' identifiers. Plain numbers could match any column by chance."""
    known = {person for person in patients if not person.isdecimal()}
    columns = zip(clinical.columns, clinical.cells.T, strict=True)
    return next((name for name, cells in columns if len(known.intersection(cells)) > len(set(patients)) / 2), None)


def _joined(patients: Sequence[str], clinical: Spreadsheet, patient: str) -> list[int]:
    # The clinical sheet's unnamed column may only number its rows.
    usual = (*PATIENT_COLUMNS, "id", patient) if is_unnamed(patient) else (patient, *PATIENT_COLUMNS, "id")
    column = _named(clinical, None, usual) or _holding(patients, clinical) or patient
    lines: dict[str, int] = {}
    for line, person in enumerate(_identifiers(clinical, column)):
        if (earlier := lines.setdefault(person, line)) != line:
            raise InputError(
                f"Rows {clinical.rows[earlier]} and {clinical.rows[line]} are both for patient '{person}'.",
                "A clinical sheet has one row for each patient.",
                Cause.REPEATED_ROW,
            )
    absent = [person for person in dict.fromkeys(patients) if person not in lines]
    spare = {_loosely(person): person for person in lines.keys() - set(patients)}
    for person in absent:
        if _loosely(person) in spare:
            raise InputError(
                f"The cohort's patient '{person}' is not in this sheet, but '{spare[_loosely(person)]}' is.",
                "Spell identifiers alike in both sheets; formatting the column as text keeps leading zeros.",
                Cause.PATIENT_NOT_MATCHED,
            )
    if len(absent) == len(set(patients)):
        raise InputError(
            f"None of the cohort's patients, such as '{absent[0]}', is in column '{column}'.",
            "Use the same identifiers in both sheets.",
            Cause.PATIENT_NOT_MATCHED,
        )
    if absent:
        shown = abridged(absent, 10)
        note(f"The clinical sheet has no row for {len(absent)} of the patients: {shown}.", Cause.PATIENT_NOT_MATCHED)
    return [lines.get(person, -1) for person in patients]
