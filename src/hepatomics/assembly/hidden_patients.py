"""Whether a study's rows are as many patients as they count for."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from hepatomics.assembly.planning import StudyPlan
from hepatomics.assembly.tables import outcomes
from hepatomics.cohort.hidden import require_separate_patients
from hepatomics.errors import InputError


def ask_about_patients(plan: StudyPlan, measured: Mapping[str, NDArray[np.float64]] = {}) -> None:
    """`measured` are the features of the cases that are still in, once their images are read."""
    study = plan.study
    cohort = plan.cohort
    outcome = None
    # A check goes on without an outcome, and names a fault in it elsewhere.
    with suppress(InputError):
        outcome = outcomes(cohort, study.outcome)
    require_separate_patients(
        cohort,
        features=plan.ready_made,
        measured=measured,
        outcome=outcome,
        centre=study.cohort.centre,
        ignored=[name for name in (*study.outcome.columns, study.split.column) if name],
    )
