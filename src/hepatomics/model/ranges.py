"""The numbers behind variables with cuts. The groups alone would hide a value that no training patient came near."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from hepatomics import clinical
from hepatomics.model.archive import Floats
from hepatomics.model.table import InputTable
from hepatomics.study.clinical import Variable

Ranges = Mapping[str, tuple[float, float]]


def cut_ranges(variables: Iterable[Variable], training: InputTable) -> dict[str, tuple[float, float]]:
    known = {variable.name: values[np.isfinite(values)] for variable, values in _uncut(variables, training)}
    return {name: (float(values.min()), float(values.max())) for name, values in known.items() if values.size}


def beyond_ranges(variables: Iterable[Variable], ranges: Ranges, table: InputTable) -> dict[str, NDArray[np.bool_]]:
    """By variable, the rows that lie outside."""
    beyond = {}
    for variable, values in _uncut([variable for variable in variables if variable.name in ranges], table):
        low, high = ranges[variable.name]
        beyond[variable.name] = (values < low) | (values > high)
    return beyond


def doubtful_negatives(variables: Iterable[Variable], ranges: Ranges, table: InputTable) -> list[str]:
    """A published formula and a model of 0.1.0 record no range, so only the sign can be judged."""
    unranged = [variable for variable in variables if variable.name not in ranges]
    return [variable.name for variable, values in _uncut(unranged, table) if variable.cuts[0] > 0 > values.min()]


def _uncut(variables: Iterable[Variable], table: InputTable) -> Iterator[tuple[Variable, Floats]]:
    for variable in variables:
        if variable.cuts:
            number = variable.model_copy(update={"cuts": (), "levels": (), "reference": None, "kind": "numeric"})
            yield variable, clinical.derive([number], table)[variable.name]
