"""Files with the same columns, one below the other."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from hepatomics.causes import Cause
from hepatomics.cohort.categories import categories
from hepatomics.cohort.identifiers import PATIENT_COLUMNS, is_unnamed
from hepatomics.cohort.parts import SheetPart
from hepatomics.cohort.sheet import folded
from hepatomics.cohort.table import Cohort, Gap
from hepatomics.errors import InputError, note
from hepatomics.wording import abridged


def stacked(sheets: Sequence[SheetPart], patient: str | None = None) -> Cohort:
    """A case for each row, named by its number."""
    sheets = _spelt_alike(sheets, [*filter(None, [patient]), *PATIENT_COLUMNS])
    lines = np.full((len(sheets), sum(len(sheet.rows) for sheet in sheets)), -1, np.intp)
    names: list[str] = []
    for part, sheet in enumerate(sheets):
        lines[part, len(names) : len(names) + len(sheet.rows)] = np.arange(len(sheet.rows))
        file = f"file{part + 1}_" if len(sheets) > 1 else ""
        names += [f"{file}row{number}" for number in sheet.rows]
    return Cohort(tuple(sheets), lines, tuple(names), tuple(names), gaps=_gaps(sheets))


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
    if len(sheets) == 1:
        return list(sheets)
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


def _gaps(sheets: Sequence[SheetPart]) -> dict[str, Gap]:
    if len(sheets) == 1:
        return {}
    names = [{folded(name): name for name in sheet.columns if not is_unnamed(name)} for sheet in sheets]
    everywhere = {name: spelling for own in reversed(names) for name, spelling in own.items()}
    gaps: dict[str, Gap] = {}
    for sheet, own in zip(sheets, names, strict=True):
        lacking = [name for name in everywhere if name not in own]
        for name in lacking:
            holder = next(other for other in names if name in other)
            spare = tuple(own[other] for other in own.keys() - holder.keys())
            if name not in gaps or spare:
                gaps[name] = Gap(sheet.path, tuple(sorted(spare)))
        if lacking:
            shown = abridged([everywhere[name] for name in lacking], 8)
            note(f"{sheet.path.name} lacks columns that another stacked file has: {shown}.", Cause.MISSING_COLUMN)
    return gaps
