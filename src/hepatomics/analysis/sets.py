"""The size of each of a study's sets, and which test sets are external."""

import re
from collections.abc import Mapping

import numpy as np

from hepatomics.analysis.circumstances import set_size
from hepatomics.analysis.results.cohort import SetSize
from hepatomics.analysis.scored import Cases
from hepatomics.cohort.origins import names_a_hospital
from hepatomics.learning.dataset import Dataset
from hepatomics.learning.validation.splitting import TRAIN

_CALLED_EXTERNAL = r"((test|validation)[\W_]*)?external.*"


def set_sizes(sets: Mapping[str, Cases], dataset: Dataset) -> dict[str, SetSize]:
    sizes: dict[str, SetSize] = {role: set_size(sets[TRAIN], role) for role in ("train", "cv")}
    for name, cases in sets.items():
        if name != TRAIN:
            sizes[name] = set_size(cases, "test", _is_external(name, sets, dataset))
    return sizes


def _is_external(name: str, sets: Mapping[str, Cases], dataset: Dataset) -> bool:
    hospitals = (cells for column, cells in dataset.origins.items() if names_a_hospital(column))
    centres = next(hospitals, None) if dataset.centres is None else dataset.centres
    if centres is None:
        return bool(re.fullmatch(_CALLED_EXTERNAL, name.casefold()))
    labels = np.asarray(centres)
    own = labels[sets[name].rows]
    return bool((own != "").all()) and not np.isin(own, labels[sets[TRAIN].rows]).any()
