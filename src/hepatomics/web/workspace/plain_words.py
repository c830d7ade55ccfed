"""The commands' messages, for someone who has seen no study file, no options, and perhaps no sheet."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.web.workspace.folders import Folders
from hepatomics.web.workspace.remedies import in_app_terms

_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z'‘])")
# An option, code, a key with its value, or a key by its spelling.
_OF_THE_COMMANDS = re.compile(
    r"(?<![\w-])--[a-z]|`|study file|\w: (true|false|\{)|(?<![\w'‘/.-])[a-z]+_[a-z]+\b(?![./]\w)"
)
_OF_A_SHEET = re.compile(r"\b(sheet|columns?|cells?|rows?|study)\b", re.IGNORECASE)
_A_COLUMN = re.compile(r"(?:Row \d+, |The cell in )?(?:(?:[Tt]he )?[Cc]olumns? )?'([^']+)'")
_IN_A_ROW = re.compile(r" in row \d+")
_WITH_ITS_SCAN = re.compile(r"(?:Scan '([^']+)': )?(.*)", re.DOTALL)
_PICK_A_SERIES = "Pick one under ‘Series’, or choose the folder that holds only that series."
_NAME_A_LABEL = "Write its number or name under ‘Lesion's label’."
_ONE_PATIENT = {
    Cause.AMBIGUOUS_LABEL: _NAME_A_LABEL,
    Cause.BLANK_CELL: "Choose the file.",
    Cause.COLOUR_PICTURE: "This model is for grey scans. Export the plain B-mode picture.",
    Cause.LABEL_NOT_FOUND: _NAME_A_LABEL,
    Cause.MISSING_FILE: "Choose it again.",
    Cause.MISSING_VALUE: "Fill it in.",
    Cause.SERIES_NOT_FOUND: _PICK_A_SERIES,
    Cause.SEVERAL_LABELS: _NAME_A_LABEL,
    Cause.SEVERAL_SERIES: _PICK_A_SERIES,
    Cause.SEVERAL_VOLUMES: "Write the number of the volume under ‘Series’.",
    Cause.TOO_FEW_FRAMES: "Add frames.",
    Cause.UNREADABLE_CELL: "Write it like 1234 or 12.5, or leave it empty.",
}
# The form has its own list of the series.
_WITHOUT_A_LIST = {
    Cause.SEVERAL_SERIES: "It holds several series, phases or frames.",
    Cause.SERIES_NOT_FOUND: "It does not hold the series that was asked for.",
}
_A_COHORT = {
    Cause.COMPETING_EVENTS: "Tick each value of the outcome once: under ‘Event’, ‘Competing events’ or ‘Censored’.",
    Cause.UNKNOWN_CENTRE: "Mark some of that centre's patients in a yes/no column, and choose it for ‘Calibration’.",
    Cause.UNCLEAR_OUTCOME: "Tick the values that mean the event, or write 1 and 0.",
    Cause.SEVERAL_LABELS: "Add a column ‘label’ to the sheet, with each lesion's number or name.",
}


def without_commands(text: str, also: re.Pattern[str] | None = None) -> str:
    """
    >>> without_commands("The mask is empty. Draw it again. Or set shares_grid.")
    'The mask is empty. Draw it again.'
    """
    sentences = _SENTENCE_END.split(text)
    return " ".join(one for one in sentences if not _OF_THE_COMMANDS.search(one) and not (also and also.search(one)))


def for_a_cohort(error: InputError) -> InputError:
    """The user has a sheet, and the model's settings are not theirs to change."""
    if error.cause is Cause.OUTSIDE_THE_FOLDERS or error.cause is Cause.HIDDEN_PATIENTS:
        return in_app_terms(error)
    remedy = _A_COHORT.get(error.cause) or without_commands(error.remedy).replace("`", "")
    if error.cause in (Cause.SEVERAL_SERIES, Cause.SERIES_NOT_FOUND):
        remedy = error.remedy.replace("`", "'")
    elif error.cause is Cause.UNKNOWN_COLUMN and not remedy:
        remedy = "Add it to the sheet, or choose a clinical sheet that has it."
    return replace(error, remedy=remedy, cause=Cause.OTHER)


@dataclass(frozen=True)
class PatientWording:
    """`labels` are the form's words for its columns, and for the model's variables."""

    folders: Folders
    labels: Mapping[str, str]

    def error(self, error: InputError, field: str = "") -> InputError:
        """`field` is the label of the one that names its file. Files that the app made are not named."""
        if error.cause is Cause.OUTSIDE_THE_FOLDERS:
            return replace(error, case=None)
        file = self.folders.shown(Path(error.file)) if error.file and Path(error.file).suffix != ".csv" else ""
        scan, problem = _WITH_ITS_SCAN.findall(error.problem)[0]
        problem = self._labelled(_WITHOUT_A_LIST.get(error.cause, problem))
        problem = re.sub(r"Row \d+ has", "There is", problem)
        first, *more = _SENTENCE_END.split(problem, 1)
        remedy = self._labelled(error.remedy).replace("the cell", "the field")
        said = [first, without_commands(" ".join(more), _OF_A_SHEET)]
        remedy = _ONE_PATIENT.get(error.cause) or without_commands(remedy, _OF_A_SHEET) or "Check what you entered."
        where = [f"Scan ‘{scan}’" if scan else "", f"{file}, under ‘{field}’" if field else file]
        return InputError(": ".join(filter(None, [*where, " ".join(said).strip()])), remedy)

    def note(self, text: str) -> str:
        first, *more = _SENTENCE_END.split(self._labelled(text), 1)
        return f"{first} {without_commands(' '.join(more), _OF_A_SHEET)}".strip()

    def _labelled(self, text: str) -> str:
        def label(match: re.Match[str]) -> str:
            return f"‘{self.labels[match[1]]}’" if match[1] in self.labels else match[0]

        return _A_COLUMN.sub(label, _IN_A_ROW.sub("", text))
