"""Why a study's sheets cannot be put together, in the app's words, and the fields that mend it."""

from dataclasses import dataclass, replace
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.cohort.identifiers import NO_PATIENT_COLUMN, PATIENT_COLUMNS
from hepatomics.errors import InputError
from hepatomics.web.workspace.sheets import SheetsForm

_PATIENT = "cohort.patient"
_CASE = "cohort.case"
# A remedy, and the names of its fields.
_CHOOSE_THE_PATIENT = ("Choose the cohort sheet's columns for ‘Patient’ and ‘Lesion or case’.", _PATIENT, _CASE)
_CHOOSE_THE_FOLDER = ("Choose the ‘Pictures' folder’ again, or empty that field.", "root")
_REMEDIES = {
    Cause.PATIENT_IN_TWO_CENTRES: (
        "Answer ‘Is one identifier one patient?’. For ‘No’, also name each file's centre.",
        "identifiers",
    ),
    Cause.UNKNOWN_COLUMN: (
        "If a sheet calls that column otherwise, give both names under ‘Other column names’. "
        "Also check the ‘Column to spread’.",
        "rename",
        "spread",
    ),
    Cause.REPEATED_ROW: (
        "If these rows are phases, give the ‘Column to spread’. If they are lesions, choose their column for "
        "‘Lesion or case’, and make that file the cohort sheet. If one is a copy, delete it from the file.",
        "spread",
        _CASE,
    ),
    Cause.PATIENT_NOT_MATCHED: (
        "Check the column for ‘Patient’, and that all sheets spell identifiers alike, leading zeros too. "
        "A ‘Patient pattern’ takes the patient from a longer identifier. "
        "If each centre numbers its own patients, a joined sheet needs a centre column, or a file for each centre.",
        _PATIENT,
        "patient_pattern",
    ),
    Cause.CENTRE: ("To take the centres from that column, empty each file's centre.", "own centre", "stacked"),
    Cause.ENCODING: ("Give its ‘Encoding’, or save it as CSV (UTF-8) or xlsx.", "encoding"),
}


@dataclass(frozen=True)
class SheetFault:
    text: str
    fields: tuple[str, ...]


def fault_of(form: SheetsForm) -> SheetFault | None:
    if (error := form.fault) is None:
        return None
    remedy, *fields = _remedy(form, error)
    return SheetFault(form.place.folders.worded(replace(error, remedy=remedy)), tuple(fields))


def _remedy(form: SheetsForm, error: InputError) -> tuple[str, ...]:
    settings = form.study.cohort
    if error.cause is Cause.UNKNOWN_COLUMN and (rows := form.rows) is not None:
        named = [name for name in (settings.patient, settings.case) if name and name != NO_PATIENT_COLUMN]
        has_patients = settings.patient or any(map(rows.has, (*PATIENT_COLUMNS, "id")))
        if not (has_patients and all(map(rows.has, named))):
            return _CHOOSE_THE_PATIENT
    if error.cause in _REMEDIES:
        return _REMEDIES[error.cause]
    if error.cause is Cause.MISSING_IDENTIFIER:
        return error.remedy, _PATIENT
    if error.cause is Cause.REPEATED_COLUMN and settings.rename:
        return error.remedy, "rename"
    if error.cause is Cause.OVER_A_LIMIT and settings.spread:
        return error.remedy, "spread"
    file = form.place.shown(str(Path(error.file))) if error.file else None
    holders = [question.name for question in form.questions if file in question.held]
    if holders == ["root"] and error.cause is Cause.MISSING_FILE:
        return _CHOOSE_THE_FOLDER
    return error.remedy, *holders
