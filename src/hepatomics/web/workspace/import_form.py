"""The questions before an import, and the faults in their answers that can be told before the long work."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.cohort.sheet import Spreadsheet
from hepatomics.commands.import_scans import SheetOptions
from hepatomics.errors import InputError, collecting_notes
from hepatomics.pacs.folder import ImportFolder, check_places
from hepatomics.pacs.kept_columns import kept_column
from hepatomics.pacs.sheets import read_sheet
from hepatomics.readers.formats import is_dicomdir
from hepatomics.web.workspace.folders import Folders
from hepatomics.web.workspace.imports import IMPORTS, KEYS, AppImport, ImportRequest
from hepatomics.web.workspace.studies import DELETED, SCORED, UPLOADS, all_studies

LABELS = {
    "match": "Hospital or accession number",
    "date": "Date",
    "within": "Days before that date",
    "keep": "Columns to copy",
    "sheet": "List of patients",
}
_APP_WORDS = {f"--{name}": f"‘{label}’" for name, label in LABELS.items()} | {
    "folder for the results": "imported folder",
    "the same command goes on": "the import can go on",
    ", or give 'encoding' under 'cohort'": "",
    "import into a new folder": "start a new import",
    "Import into a new folder with the same key": "Start a new import",
}
_PASSED_ON = (IMPORTS, UPLOADS, SCORED, DELETED, "runs", "results")
_MOST_COLUMNS = 1000
_SHOWN = 3


@dataclass(frozen=True)
class OfferedColumn:
    """One with a `refusal` cannot be copied. `copied_as` is its name in the imported sheet."""

    name: str
    preview: str
    copied_as: str = ""
    refusal: str = ""


@dataclass(frozen=True)
class OfferedSheet:
    rows: int
    columns: list[OfferedColumn]
    notes: list[str]


def in_form_words(text: str) -> str:
    """
    >>> in_form_words("Leave it out of --keep.")
    'Leave it out of ‘Columns to copy’.'
    """
    for theirs, ours in _APP_WORDS.items():
        text = text.replace(theirs, ours)
    return text


def reworded(error: InputError) -> InputError:
    return replace(error, problem=in_form_words(error.problem), remedy=in_form_words(error.remedy))


def export_of(folders: Folders, request: ImportRequest) -> Path:
    if not request.export:
        raise InputError("No export is chosen.", "Choose the folder, or the zip, that the PACS wrote.")
    export = folders.readable(request.export)
    if is_dicomdir(export) and export.is_file():
        export = folders.readable(export.parent)
    if (folders.home / IMPORTS).is_relative_to(export.resolve()):
        problem = "The export cannot be the app's own folder, or one that holds it."
        raise InputError(problem, "Give the export a folder of its own, and choose that.", Cause.INVALID_SETTING)
    return export.resolve()


def sheet_of(folders: Folders, request: ImportRequest) -> SheetOptions:
    if not request.sheet:
        return SheetOptions()
    within = None
    if request.date and request.within:
        if not request.within.isdecimal() or len(request.within) > 5:
            problem = f"‘{LABELS['within']}’ takes a whole number of days."
            raise InputError(problem, "Give one from 0 to 99999.", Cause.INVALID_SETTING)
        within = int(request.within)
    path = folders.readable(request.sheet)
    return SheetOptions(path, request.match or None, request.date or None, within, request.keep)


def key_folder_of(folders: Folders, answer: str) -> Path:
    """Never one whose content the app lists as results, or that is passed on with a study."""
    folder = folders.home / (answer or KEYS)
    remedy = f"Choose a folder of its own within {folders.home}, such as {KEYS}."
    try:
        folder = Path(os.path.realpath(folders.writable(folder)))
    except InputError:
        raise InputError("The app writes only within its own folder.", remedy, Cause.OUTSIDE_THE_FOLDERS) from None
    taken = {name.casefold() for name in (*_PASSED_ON, *(study.name for study in all_studies(folders)))}
    top = next(iter(folder.relative_to(folders.home).parts), "")
    if top.casefold() in taken or top.startswith("."):
        problem = "The key must not lie with imported scans, uploads, a study or results, which may be passed on."
        raise InputError(problem, remedy, Cause.CANNOT_WRITE)
    if any(place.is_file() for place in (folder, *folder.parents)):
        raise InputError("The key's folder is a file.", remedy, Cause.CANNOT_WRITE)
    return folder


def check_request(folders: Folders, request: ImportRequest, place: AppImport | Path) -> None:
    """`place` is the import to add to, or the folder for a new one's key."""
    if isinstance(place, AppImport):
        folder = ImportFolder(place.confined().resolve())
        key = place.key
        if folder.exists and not key.exists():
            remedy = "Put it back there. If it is lost, start a new import."
            raise InputError("The key is no longer in its place.", remedy, Cause.MISSING_FILE, key)
    else:
        folder = ImportFolder(folders.writable(IMPORTS).resolve())
        key = place
    sheet = folders.readable(request.sheet).resolve() if request.sheet else None
    check_places(export_of(folders, request), folder, key.resolve(), sheet)


def offered_sheet(folders: Folders, name: str) -> OfferedSheet:
    with collecting_notes() as notes:
        sheet = read_sheet(folders.readable(name))
    if len(sheet.columns) > _MOST_COLUMNS:
        problem = f"The list has more than {_MOST_COLUMNS:,} columns, which is the limit."
        raise InputError(problem, "Leave out what the study does not use.", Cause.SHEET_TOO_LARGE, sheet.path)
    columns = [_offered(sheet, position) for position in range(len(sheet.columns))]
    return OfferedSheet(len(sheet.rows), columns, [in_form_words(note.text) for note in notes])


def _offered(sheet: Spreadsheet, position: int) -> OfferedColumn:
    name = sheet.columns[position]
    counts = Counter(sheet.cells[:, position])
    blank = counts.pop("", 0)
    values = [f"{value:.30}" for value, _ in counts.most_common(_SHOWN)]
    if len(counts) > _SHOWN:
        values.append("…")
    preview = " · ".join(filter(None, [", ".join(values), f"{blank:,} blank" if blank else ""]))
    try:
        return OfferedColumn(name, preview, copied_as=kept_column(sheet, name).name)
    except InputError as error:
        return OfferedColumn(name, preview, refusal=in_form_words(error.problem))
