"""Columns by name: a DataFrame, or any mapping of arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.model.archive import Floats, Integers
from hepatomics.study.split import Pooling
from hepatomics.wording import first_few

CENTRE = "centre"
# Not `size`, which many sheets have as a clinical column.
REGION_SIZE = "region size"


class InputTable(Protocol):
    def __getitem__(self, name: str, /) -> Any: ...
    def __contains__(self, name: Any, /) -> bool: ...
    def keys(self) -> Iterable[Any]: ...


@dataclass(frozen=True)
class Rows:
    """Some rows of a table of arrays, cut only from the columns that are asked for."""

    table: InputTable
    rows: Integers

    def __getitem__(self, name: str) -> Any:
        return self.table[name][self.rows]

    def __contains__(self, name: Any) -> bool:
        return name in self.table

    def keys(self) -> Iterable[Any]:
        return self.table.keys()


def count_rows(table: InputTable) -> int:
    return next((np.size(table[name]) for name in table.keys()), 0)  # noqa: SIM118


def require_columns(table: InputTable, names: Iterable[str], remedy: str = "Add what is missing.") -> None:
    if missing := [name for name in names if name not in table]:
        listed = first_few([f"'{name}'" for name in missing], 3)
        raise InputError(f"The table lacks columns that the model needs: {listed}.", remedy, Cause.MISSING_COLUMN)


def numbers(table: InputTable, names: Sequence[str], rows: int) -> Floats:
    """Rows × names. What is infinite is as unknown as what is missing."""
    require_columns(table, names)
    values = np.empty((len(names), rows))
    for column, name in zip(values, names, strict=True):
        if np.size(given := table[name]) != rows:
            raise InputError(f"The column '{name}' is there twice, or differs in length.", "", Cause.INVALID_COLUMN)
        try:
            column[:] = np.asarray(given, dtype=np.float64)
        except (TypeError, ValueError):
            problem = f"The column '{name}' holds something that is not a number."
            raise InputError(problem, "Correct it, and leave unknown values empty.", Cause.NOT_A_NUMBER) from None
    values[np.isinf(values)] = np.nan
    return np.ascontiguousarray(values.T)


def pool(values: Floats, patients: ArrayLike, how: Pooling) -> tuple[Integers, Floats]:
    """Each patient's first row, in the table's order, and their pooled value. Rows run along the last axis.

    >>> pool(np.array([0.1, 0.9, 0.2, 0.6]), ["b", "a", "b", "b"], "median")
    (array([0, 1]), array([0.2, 0.9]))
    """
    if how == "none":
        return np.arange(values.shape[-1]), values
    _, first, counts = np.unique(np.asarray(patients), return_index=True, return_counts=True)
    by_patient = np.argsort(np.asarray(patients), kind="stable")
    starts = np.cumsum(counts) - counts
    pooled = np.empty((*values.shape[:-1], len(first)))
    for count in np.unique(counts):
        alike: NDArray[np.bool_] = counts == count
        block = values[..., by_patient[starts[alike, None] + np.arange(count)]]
        pooled[..., alike] = np.median(block, axis=-1) if how == "median" else block.mean(axis=-1)
    order = np.argsort(first)
    return first[order], pooled[..., order]
