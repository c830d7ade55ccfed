"""The AUC of picking the best of several models, which is lower than the AUC of the one that was picked."""

from collections.abc import Sequence

import numpy as np

from hepatomics.analysis.scored import Scored
from hepatomics.stats.bootstrap import draw_patients
from hepatomics.stats.roc import rank_areas
from hepatomics.stats.sample import codes_of, finite

_SAMPLES = 200


def auc_after_choice(rivals: Sequence[Scored], seed: int) -> float:
    """Each bootstrap sample of patients picks its best, and its out-of-bag patients score that one."""
    cases = rivals[0].cases
    scores = np.column_stack([rival.score for rival in rivals])
    event = cases.y == 1
    patient = codes_of(cases.patients)
    samples = draw_patients(np.zeros(patient.max() + 1), _SAMPLES, np.random.default_rng(seed))
    areas = []
    for drawn in samples[:, patient]:
        best = np.nan_to_num(rank_areas(scores, event, (drawn * cases.weights)[:, None])).argmax()
        out_of_bag = (drawn == 0) * cases.weights
        areas.append(rank_areas(scores[:, [best]], event, out_of_bag[:, None])[0])
    known = finite(areas)
    return float(known.mean()) if len(known) else np.nan
