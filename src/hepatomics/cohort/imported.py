"""The columns that an import writes and a study reads."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.cohort.table import Cohort
from hepatomics.errors import InputError

WHY_NO_SCAN = "why_no_scan"
# Longer numbers may be dates without separators.
_ORDER_DIGITS = 5


def without_scans(cohort: Cohort, image_columns: Iterable[str]) -> dict[int, InputError]:
    """A row's reason starts with its cause, and holds until the user fills in its scans."""
    if not cohort.has(WHY_NO_SCAN):
        return {}
    images = [cohort.text(column) for column in image_columns if cohort.has(column)]
    remedy = "See left_out.csv and series.csv in the import's folder."
    return {
        row: InputError(f"The import found no scan to use ({reason}).", remedy, Cause(reason.partition(":")[0]))
        for row, reason in enumerate(cohort.text(WHY_NO_SCAN))
        if reason and not all(cells[row] for cells in images)
    }


def days_or_order(cohort: Cohort, column: str, may_be_order: bool) -> NDArray[np.datetime64]:
    """To hold out the latest patients, their order in time does as well as their dates."""
    cells = cohort.text(column)
    if may_be_order and all(cell.isdecimal() and len(cell) <= _ORDER_DIGITS for cell in filter(None, cells)):
        return np.array([int(cell) if cell else None for cell in cells], "datetime64[D]")
    return cohort.dates(column)
