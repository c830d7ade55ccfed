"""A row for each case and phase, to a row for each case with columns for each phase."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.cohort.identifiers import is_feature_name, is_identifier
from hepatomics.cohort.key_columns import filled, rows_named
from hepatomics.cohort.numbers import is_missing
from hepatomics.cohort.parts import SheetPart, are_alike
from hepatomics.cohort.sheet import folded
from hepatomics.cohort.table import Cohort
from hepatomics.errors import InputError

# Below this share of cases, phases that differ are a slip in a value of the whole case, such as its outcome.
_SLIPS = 0.1
_MOST_PHASES = 100
_CASES_COMPARED = 300


def spread(rows: Cohort, by: Sequence[str], keys: Sequence[str]) -> Cohort:
    """Rows that agree in the columns `keys` are one case. `by` are the columns that name the phase."""
    prefixes = _prefixes(rows, by)
    phases = {phase: number for number, phase in enumerate(sorted(set(prefixes), key=str.casefold))}
    if len(phases) > _MOST_PHASES:
        problem = f"Column '{by[0]}' holds {len(phases):,} values, so it cannot be spread."
        raise InputError(problem, f"Name the column of phases, with up to {_MOST_PHASES}.", Cause.OVER_A_LIMIT)
    members = _members(rows, keys, [phases[prefix] for prefix in prefixes], len(phases), by[0])
    own = _of_one_phase(rows, members) - set(map(folded, keys))

    sheets = []
    lines = []
    for phase, number in phases.items():
        for sheet, old_lines in zip(rows.sheets, rows.lines, strict=True):
            taken = np.append(old_lines, -1)[members[number]]
            if (taken >= 0).any():
                sheets.append(_part(sheet.without(by), taken[taken >= 0], phase, own))
                lines.append(np.where(taken < 0, -1, np.cumsum(taken >= 0) - 1))
    cases = rows.subset(np.where(members < 0, len(rows), members).min(axis=0))
    return replace(cases, sheets=tuple(sheets), lines=np.array(lines))


def _prefixes(rows: Cohort, by: Sequence[str]) -> list[str]:
    """`arterial`, or `phase2` for a number."""
    words = []
    for column in by:
        values = filled(rows, column, rows.categories(column))
        named = (f"{column}{value}" if value[0].isdecimal() else value for value in values)
        words.append([re.sub(r"\s+", "_", value) for value in named])
    return ["_".join(parts) for parts in zip(*words, strict=True)]


def _members(rows: Cohort, keys: Sequence[str], phases: Sequence[int], count: int, column: str) -> NDArray[np.intp]:
    """By phase and case, the row, or -1."""
    cases: dict[tuple[str, ...], list[int]] = {}
    for row, (phase, *key) in enumerate(zip(phases, *(rows.text(name) for name in keys), strict=True)):
        members = cases.setdefault(tuple(key), [-1] * count)
        if members[phase] >= 0:
            raise InputError(
                f"{rows_named(rows, members[phase], row)} have the same patient and the same '{column}'.",
                "If they are for different lesions, name the column that tells those apart as `case` under `cohort`.",
                Cause.REPEATED_ROW,
                rows.homes[row].path,
            )
        members[phase] = row
    if len(cases) == len(rows) and count > 1:
        raise InputError(
            f"No two rows have the same {' and '.join(map(repr, keys))}, so there is nothing to spread by '{column}'.",
            "A case needs the same identifiers in each of its rows.",
            Cause.PATIENT_NOT_MATCHED,
        )
    return np.array(list(cases.values()), np.intp).T


def _of_one_phase(rows: Cohort, members: NDArray[np.intp]) -> set[str]:
    """The folded names of the columns that belong to a phase. The others hold a value of the whole case."""
    compared = members[:, (members >= 0).sum(axis=0) > 1]
    compared = compared[:, :: compared.shape[1] // _CASES_COMPARED + 1]
    lenient = replace(rows, sheets=tuple(replace(sheet, stack=()) for sheet in rows.sheets))
    own = set()
    for name in rows.columns:
        is_measured = is_feature_name(name) or folded(name) in ("image", "mask")
        if is_measured or _differs(np.array([*lenient.text(name), ""], dtype=object)[compared.T]):
            own.add(folded(name))
    return own


def _differs(cells_by_case: NDArray[np.object_]) -> bool:
    given = [[cell for cell in cells if not is_missing(cell)] for cells in cells_by_case]
    differing = [not all(are_alike(first, cell) for cell in others) for first, *others in filter(None, given) if others]
    return sum(differing) > _SLIPS * len(differing)


def _part(sheet: SheetPart, lines: NDArray[np.intp], phase: str, own: set[str]) -> SheetPart:
    cells = sheet.cells[lines]
    is_own = np.array([folded(name) in own for name in sheet.columns])
    # A row counter says nothing of the case, and a feature that a phase lacks is no column of it.
    is_dropped = is_own & (np.array(list(map(is_identifier, sheet.columns))) | (cells == "").all(axis=0))
    kept = np.flatnonzero(~is_dropped)
    names = tuple(f"{phase}_{sheet.columns[at]}" if is_own[at] else sheet.columns[at] for at in kept)
    numbers = tuple(sheet.rows[line] for line in lines)
    return replace(
        sheet, columns=names, cells=cells[:, kept], rows=numbers, stack=sheet.stack and (*sheet.stack, phase)
    )
