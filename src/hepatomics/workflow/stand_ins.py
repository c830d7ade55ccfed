"""Columns that a study need not name, and that features can stand in for: the centre, the scanner and the size."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from hepatomics.analysis.sizes import size_columns
from hepatomics.cohort import Cohort
from hepatomics.cohort.origins import groups_patients, names_an_origin
from hepatomics.cohort.sheet import folded
from hepatomics.errors import InputError, collecting_notes, note


def origin_columns(cohort: Cohort) -> dict[str, tuple[str, ...]]:
    """One that cannot be read is passed over, since nobody asked for it."""
    found = {}
    for name in filter(names_an_origin, cohort.columns):
        with suppress(InputError):
            if groups_patients(cells := cohort.categories(name), cohort.patients):
                found[name] = cells
    return found


def undeclared_origins(
    cohort: Cohort, centre: str | None = None, clinical: Collection[str] = ()
) -> dict[str, tuple[str, ...]]:
    """Among the clinical variables, a `site` is the tumour's."""
    taken = {folded(centre or "")} | ({"site"} & set(map(folded, clinical)))
    found = {name: cells for name, cells in origin_columns(cohort).items() if folded(name) not in taken}
    for name in found:
        text = f"The column '{name}' is taken to tell centres or scanners, so the verdicts compare patients within it."
        note(text, cause="centre")
    return found


def sheet_sizes(cohort: Cohort) -> dict[str, NDArray[np.float64]]:
    found = {}
    for name in size_columns(cohort.columns):
        with suppress(InputError), collecting_notes():
            found[name] = cohort.numbers(name)
    return found
