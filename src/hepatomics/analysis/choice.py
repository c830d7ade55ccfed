"""The AUC of picking the best of several models, which is lower than the AUC of the one that was picked."""

from collections.abc import Sequence

import numpy as np

from hepatomics.analysis.scored import Scored
from hepatomics.stats.roc import rank_areas
from hepatomics.stats.sample import codes_of

_SAMPLES = 200


def auc_after_choice(rivals: Sequence[Scored], seed: int) -> float:
    """Each bootstrap sample of patients picks its best, and its out-of-bag patients score that one."""
    cases = rivals[0].cases
    scores = np.column_stack([rival.score for rival in rivals])
    event = cases.y == 1
    patient = codes_of(cases.patients)
    random = np.random.default_rng(seed)
    count = patient.max() + 1
    areas = []
    for _ in range(_SAMPLES):
        drawn = np.bincount(random.integers(count, size=count), minlength=count)[patient]
        best = np.nan_to_num(rank_areas(scores, event, (drawn * cases.weights)[:, None])).argmax()
        out_of_bag = (drawn == 0) * cases.weights
        areas.append(rank_areas(scores[:, [best]], event, out_of_bag[:, None])[0])
    known = [area for area in areas if np.isfinite(area)]
    return float(np.mean(known)) if known else np.nan
