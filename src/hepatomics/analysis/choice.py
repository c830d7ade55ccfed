"""The AUC of picking the best of several models, which is lower than the AUC of the one that was picked."""

from collections.abc import Sequence

import numpy as np

from hepatomics.analysis.scored import Scored
from hepatomics.stats.roc import rank_areas
from hepatomics.stats.sample import codes_of

_SAMPLES = 200


def auc_after_choice(rivals: Sequence[Scored], seed: int) -> float:
    """Each bootstrap sample of patients picks its best, and the patients that it left out score that one."""
    cases = rivals[0].cases
    scores, event = np.column_stack([one.score for one in rivals]), cases.y == 1
    patient, random = codes_of(cases.patients), np.random.default_rng(seed)
    count, areas = patient.max() + 1, []
    for _ in range(_SAMPLES):
        drawn = np.bincount(random.integers(count, size=count), minlength=count)[patient]
        best = np.nan_to_num(rank_areas(scores, event, (drawn * cases.weights)[:, None])).argmax()
        areas.append(rank_areas(scores[:, [best]], event, ((drawn == 0) * cases.weights)[:, None])[0])
    known = [area for area in areas if np.isfinite(area)]
    return float(np.mean(known)) if known else np.nan
