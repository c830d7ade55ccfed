"""Rows and identifiers that stand twice, or nearly so."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hepatomics.causes import Cause
from hepatomics.cohort.key_columns import loosely, rows_named
from hepatomics.cohort.parts import in_any_notation
from hepatomics.cohort.sheet import folded
from hepatomics.cohort.table import Cohort
from hepatomics.errors import InputError, note


def note_lookalikes(patients: Sequence[str]) -> None:
    first: dict[str, str] = {}
    for patient in patients:
        if (other := first.setdefault(loosely(patient), patient)) != patient:
            note(f"'{other}' and '{patient}' count as two patients.", Cause.SIMILAR_IDENTIFIERS)


def refuse_repeats(rows: Cohort, patient: str | None) -> None:
    """A copy of a row has another number in an unnamed column."""
    counts = Counter(rows.text(patient)) if patient else {}
    has_several = [counts[name] > 1 for name in rows.text(patient)] if patient else [False] * len(rows)
    contents: list[list[tuple[str, ...]]] = [[] for _ in range(len(rows))]
    for sheet, lines in zip(rows.sheets, rows.lines, strict=True):
        peers = [other for other in rows.sheets if sheet.stack and other.stack == sheet.stack]
        compared = [
            position
            for position, name in sorted(enumerate(sheet.columns), key=lambda column: folded(column[1]))
            if (name == patient or not name.startswith("unnamed_")) and all(name in peer.names for peer in peers)
        ]
        for row in np.flatnonzero(lines >= 0).tolist():
            cells = sheet.cells[lines[row], compared]
            contents[row].append(tuple(map(in_any_notation, cells) if peers and has_several[row] else cells))
    first: dict[tuple[tuple[str, ...], ...], int] = {}
    for row, content in enumerate(contents):
        if (earlier := first.setdefault(tuple(content), row)) != row:
            file = rows.homes[earlier].path
            elsewhere = "" if file == rows.homes[row].path else f" of {file.name}"
            problem = f"Row {rows.rows[row]} repeats row {rows.rows[earlier]}{elsewhere}."
            raise InputError(problem, "Delete one of them.", Cause.REPEATED_ROW, rows.homes[row].path)


def refuse_shared_identifiers(rows: Cohort) -> None:
    """Two people as one would mix their values, and one person as two would leak across folds."""
    first: dict[str, int] = {}
    for row, patient in enumerate(rows.patients):
        earlier = first.setdefault(patient, row)
        if rows.homes[earlier].path != rows.homes[row].path:
            raise InputError(
                f"{rows_named(rows, earlier, row)} both have the patient '{patient}'. Is that one person?",
                "If so, write `identifiers: shared` under `cohort`. If each centre numbers its own patients, "
                "give each file its centre's name, and write `identifiers: by centre`.",
                Cause.PATIENT_IN_TWO_CENTRES,
            )
