"""Sheets that give a patient's value in only one of their rows, as merged cells do."""

from collections.abc import Mapping, Sequence

import numpy as np

from hepatomics.causes import Cause
from hepatomics.clinical.units import Floats
from hepatomics.errors import InputError

_PATIENTS_FOR_A_HABIT = 5


def require_repeated(derived: Mapping[str, Floats], patients: Sequence[str], pooled: bool) -> None:
    """The blank rows would be imputed from other patients and, if `pooled`, outvote the patient's own value.

    Unpooled, a lesion's value may really be missing, so only a habit of the whole sheet is refused.
    """
    codes = np.unique(np.asarray(patients, dtype=str), return_inverse=True)[1]
    for name, values in derived.items():
        known = ~np.isnan(values)
        own = np.full(len(codes), np.nan)
        own[codes[known]] = values[known]
        gaps = np.flatnonzero(~known & ~np.isnan(own[codes]))
        if not len(gaps) or (values != own[codes])[known].any():
            continue
        if pooled or (np.bincount(codes[known]).max() == 1 and len(set(codes[gaps])) >= _PATIENTS_FOR_A_HABIT):
            raise InputError(
                f"Only some of the rows of '{patients[gaps[0]]}' give '{name}'.",
                "Repeat a patient's value in each of their rows, or move it to a clinical sheet.",
                Cause.MISSING_VALUE,
            )
