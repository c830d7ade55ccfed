"""Columns that mix two units without naming them, as a sheet pooled from two laboratories does."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.cohort.numbers import CellError, match_number
from hepatomics.errors import note
from hepatomics.study.vocabulary import MISSING_CODES

_FEWEST_VALUES = 10
_SMALLEST_GROUP = 3
# Units differ by a factor of ten or more, and leave the spread of the logarithms as it is.
_SMALLEST_FACTOR = 7
_RARE = 0.05
_HIGHEST_USUAL_COUNT = 900
_CELL_COUNT = re.compile("platelet|plt|thrombo[cz]y|leu[ck]o|wbc|neutrophil|lympho[cz]y|血小板|白细胞", re.IGNORECASE)


def on_one_scale(values: NDArray[np.float64], cells: Sequence[str], column: str) -> NDArray[np.float64]:
    """Two groups far apart get a note, and are refused if both are tight, as albumin in g/dL and in g/L is.

    Only blood counts are converted: per µL and per nL are their only units, and no illness spans a thousandfold.
    Codes such as 999 are in no unit.
    """
    codes = [code for code in MISSING_CODES if code > _HIGHEST_USUAL_COUNT or not _CELL_COUNT.search(column)]
    order = np.flatnonzero((values > 0) & ~np.isin(values, codes))
    order = order[np.argsort(values[order], kind="stable")]
    logs = np.log(values[order])
    if len(np.unique(logs)) < _FEWEST_VALUES or ((match := match_number(cells[order[0]])) and match["unit"]):
        return values
    cut = int(np.diff(logs).argmax()) + 1
    low = logs[:cut]
    high = logs[cut:]
    gap = logs[cut] - logs[cut - 1]
    spread = max(low.std(), high.std())
    factor = math.exp(np.median(high) - np.median(low))
    odd, usual = (order[:cut], high) if len(low) < len(high) else (order[cut:], low)
    if _CELL_COUNT.search(column) and gap > math.log(3) and 300 < factor < 3000:
        converted = values.copy()
        verb = "multiplied" if usual is high else "divided"
        converted[odd] = values[odd] * 1000 if usual is high else values[odd] / 1000
        note(f"Column '{column}' mixes counts per µL and per nL; {len(odd)} were {verb} by 1,000.", Cause.MIXED_UNITS)
        return converted
    if min(len(low), len(high)) < _SMALLEST_GROUP or gap < max(math.log(3), 2 * spread):
        return values
    # A few patients have ten times the usual creatinine, but none has a tenth of it.
    if gap > 3 * spread and spread < 0.6 and factor > _SMALLEST_FACTOR and len(high) > _RARE * len(logs):
        raise CellError(
            int(odd.min()),
            f"and {len(odd) - 1} like it are far from the other values, which lie around "
            f"{math.exp(np.median(usual)):.3g}, as if in another unit",
            "Convert the column to one unit. If it is in one, write that unit in every cell, as in '35 g/L'.",
        )
    note(f"Column '{column}' has two groups of values far apart. Is it all in one unit?", Cause.MIXED_UNITS)
    return values
