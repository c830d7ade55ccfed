"""Laboratory values in their standard units. A unit is always declared, and then checked against the values."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.study.liver_scores import QUANTITIES

Floats = NDArray[np.float64]
_ENOUGH_FOR_A_MEDIAN = 10


def standard(name: str, values: ArrayLike, unit: str | None = None) -> Floats:
    """Convert to the first unit that `QUANTITIES` lists, refusing what no patient can have.

    >>> standard("albumin", [35, 42], "g/L").tolist()
    [3.5, 4.2]
    """
    quantity = QUANTITIES[name]
    given = np.asarray(values, dtype=np.float64)
    try:
        factor = quantity.per_standard_unit(name, unit)
    except ValueError as error:
        raise InputError(str(error), cause=Cause.UNKNOWN_UNIT) from None
    # Rounded, so that 28 g/L is exactly the 2.8 g/dL at which a grade changes.
    converted = np.round(given / factor, 12)
    low, high = quantity.possible
    in_unit = f" {unit}" if quantity.units else ""
    if (wrong := np.flatnonzero((converted < low) | (converted > high))).size:
        raise InputError(
            f"A value of {given.flat[wrong[0]]:g}{in_unit} is not plausible for {name}"
            f" ({wrong.size} of {given.size} values are outside {low * factor:g} to {high * factor:g}).",
            "Check the declared unit, and correct or empty the cells that are wrong.",
            Cause.IMPLAUSIBLE_VALUE,
        )
    known = given[~np.isnan(given)]
    if quantity.usual_median and len(known) >= _ENOUGH_FOR_A_MEDIAN:
        median = np.median(known)
        low, high = quantity.usual_median
        fitting = [other for other, size in quantity.units.items() if low <= median / size <= high]
        if fitting and not low <= median / factor <= high:
            raise InputError(
                f"The median {name} is {median:g}{in_unit}, which looks like {fitting[0]}.",
                f"Declare the right unit. If {unit} is right, convert the column to {fitting[0]}.",
                Cause.IMPLAUSIBLE_VALUE,
            )
    return converted
