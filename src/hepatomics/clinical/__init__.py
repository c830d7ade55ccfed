"""Liver scores on arrays, and a study's clinical variables from a table."""

from hepatomics.clinical.repeated import require_repeated
from hepatomics.clinical.scores import (
    albi,
    albi_grade,
    apri,
    child_pugh,
    child_pugh_class,
    csph,
    fib4,
    meld,
    meld_3,
    meld_na,
    meld_unos,
    remnant_ratio,
    remnant_volume,
    splenomegaly,
)
from hepatomics.clinical.variables import allowed_values, are_grades, derive, design_columns, reference_level, resolve

__all__ = [
    "albi",
    "albi_grade",
    "allowed_values",
    "apri",
    "are_grades",
    "child_pugh",
    "child_pugh_class",
    "csph",
    "derive",
    "design_columns",
    "fib4",
    "meld",
    "meld_3",
    "meld_na",
    "meld_unos",
    "reference_level",
    "remnant_ratio",
    "remnant_volume",
    "require_repeated",
    "resolve",
    "splenomegaly",
]
