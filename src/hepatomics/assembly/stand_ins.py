"""Columns that a study need not name, and that features can stand in for: the centre, the scanner and the size."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from hepatomics.analysis.origins import as_groups
from hepatomics.analysis.sizes import size_columns
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.cohort.origins import groups_patients, names_a_setting, names_an_origin
from hepatomics.cohort.sheet import folded
from hepatomics.errors import InputError, collecting_notes, note

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def origin_columns(cohort: Cohort) -> dict[str, Sequence[str]]:
    """One that cannot be read is passed over, since nobody asked for it."""
    found: dict[str, Sequence[str]] = {}
    for name in cohort.columns:
        with suppress(InputError):
            if names_an_origin(name):
                found[name] = cohort.categories(name)
            elif names_a_setting(name):
                found |= as_groups({name: _setting(cohort, name)})
    return {name: cells for name, cells in found.items() if groups_patients(cells, cohort.patients)}


def undeclared_origins(
    cohort: Cohort, outcome: NDArray[np.float64], centre: str | None = None, modelled: Collection[str] = ()
) -> dict[str, Sequence[str]]:
    def is_the_tumours(name: str, cells: Sequence[str]) -> bool:
        """A `site` is, among a model's variables or where only patients with the event have one."""
        only_with_event = not any(cell for cell, event in zip(cells, outcome, strict=True) if event == 0)
        return folded(name) == "site" and (only_with_event or "site" in map(folded, modelled))

    found = {
        name: cells
        for name, cells in origin_columns(cohort).items()
        if folded(name) != folded(centre or "") and not is_the_tumours(name, cells)
    }
    for name in filter(names_an_origin, found):
        note(f"The column '{name}' is taken to tell centres or scanners. If it does not, rename it.", Cause.CENTRE)
    return found


def sheet_sizes(cohort: Cohort) -> dict[str, NDArray[np.float64]]:
    found = {}
    for name in size_columns(cohort.columns):
        with suppress(InputError):
            found[name] = _largest_numbers(cohort, name)
    return found


def _setting(cohort: Cohort, name: str) -> Sequence[str]:
    values = _largest_numbers(cohort, name)
    if np.isnan(values).all():
        return cohort.categories(name)
    return ["" if np.isnan(value) else f"{value:g}" for value in values]


def _largest_numbers(cohort: Cohort, name: str) -> NDArray[np.float64]:
    """Of a cell such as `4.2 x 3.4`, or PyRadiomics' list of spacings, the largest."""
    try:
        with collecting_notes():
            return cohort.numbers(name)
    except InputError:
        cells = (re.sub(r"(?<=\d),(?=\d+\s*[x×*]|\d+\s*[a-z]*$)", ".", cell) for cell in cohort.text(name))
        return np.array([max(map(float, _NUMBER.findall(cell)), default=np.nan) for cell in cells])
