"""Files with the same columns, one below the other."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hepatomics.causes import Cause
from hepatomics.cohort.categories import categories
from hepatomics.cohort.identifiers import PATIENT_COLUMNS, is_unnamed
from hepatomics.cohort.parts import SheetPart
from hepatomics.cohort.sheet import folded
from hepatomics.cohort.table import Cohort
from hepatomics.errors import InputError, note
from hepatomics.wording import abridged


def stacked(sheets: Sequence[SheetPart], patient: str | None = None) -> Cohort:
    """A case for each row, named by its number."""
    if len(sheets) > 1:
        stack = tuple(sheet.path for sheet in sheets)
        sheets = _spelt_alike(sheets, [*filter(None, [patient]), *PATIENT_COLUMNS])
        sheets = [replace(sheet, stack=stack) for sheet in sheets]
        _note_lacking(sheets)
    lines = np.full((len(sheets), sum(len(sheet.rows) for sheet in sheets)), -1, np.intp)
    names: list[str] = []
    for part, sheet in enumerate(sheets):
        lines[part, len(names) : len(names) + len(sheet.rows)] = np.arange(len(sheet.rows))
        file = f"file{part + 1}_" if len(sheets) > 1 else ""
        names += [f"{file}row{number}" for number in sheet.rows]
    return Cohort(tuple(sheets), lines, tuple(names), tuple(names))


def renamed(sheet: SheetPart, names: Mapping[str, str]) -> SheetPart:
    """A sheet that has the new name already is left as it is."""
    for old, new in names.items():
        if (position := sheet.find(old)) is not None and sheet.find(new) is None:
            sheet = sheet.renamed({position: new})
    return sheet


def of_centre(sheet: SheetPart, column: str, centre: str) -> SheetPart:
    if (position := sheet.find(column)) is not None:
        own = sorted(set(categories(sheet.cells[:, position].tolist())) - {""})
        if len(own) > 1:
            raise InputError(
                f"This is given as the sheet of {centre}, but its column '{column}' holds {abridged(own, 5)}.",
                "To take the centres from that column, list the sheets without names: `sheet: [a.csv, b.csv]`.",
                Cause.CENTRE,
                sheet.path,
            )
    return sheet.with_constant(column, centre)


def _spelt_alike(sheets: Sequence[SheetPart], patient_columns: Sequence[str]) -> list[SheetPart]:
    """R writes `AFP (ng/mL)` as `AFP..ng.mL.`, and one hospital's `patient` is another's `Patient ID`."""
    spellings: dict[str, str] = {}
    alike = []
    for sheet in sheets:
        letters = list(map(_letters, sheet.columns))
        patient = next((found for name in patient_columns if (found := sheet.find(name)) is not None), None)
        if patient is not None:
            letters[patient] = "the patient"
        counts = Counter(letters)
        names = {}
        for position, name in enumerate(sheet.columns):
            if letters[position] and counts[letters[position]] == 1:
                names[position] = spellings.setdefault(letters[position], name)
        alike.append(sheet.renamed(names))
    return alike


def _letters(name: str) -> str:
    """Signs that carry a meaning stay, and so does the gap between two numbers."""
    parted = re.sub(r"(?<=\d)[\W_]+(?=\d)", "|", name.casefold())
    return re.sub(r"[^\w|+<>≤≥%]|_", "", parted)


def _note_lacking(sheets: Sequence[SheetPart]) -> None:
    names = dict.fromkeys(name for sheet in sheets for name in sheet.columns if not is_unnamed(name))
    for sheet in sheets:
        own = set(map(folded, sheet.columns))
        if lacking := [name for name in names if folded(name) not in own]:
            text = f"{sheet.path.name} lacks columns that another stacked file has: {abridged(lacking, 8)}."
            note(text, Cause.MISSING_COLUMN)
