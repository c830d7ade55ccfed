"""The AUC and the C-index within strata, such as hospitals: only patients of one stratum are compared.

Strata are weighted as in van Elteren's test, by their pairs over their size.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.c_index import pairs_of_each_row
from hepatomics.stats.estimate import Estimate
from hepatomics.stats.events import of_interest, times_at_risk
from hepatomics.stats.ranks import midranks
from hepatomics.stats.roc import placements
from hepatomics.stats.sample import Flags, Floats, Sample, codes_of, floats

# For some rows and their scores: the weight of each row's pairs, and of those that are in the right order.
_Pairs = Callable[[Flags, Floats], tuple[Floats, Floats]]


def auc_within(
    y: ArrayLike,
    score: ArrayLike,
    strata: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    against: ArrayLike | None = None,
) -> Estimate:
    """The AUC within strata or, with a second score to set it `against`, the difference of the two.

    >>> auc_within([0, 1, 0, 1], [1, 2, 3, 4], ["a", "a", "b", "b"]).value
    1.0
    """
    scores = [score] if against is None else [score, against]
    sample = Sample.of(y, weights, groups, *scores)

    def pairs(rows: Flags, values: Floats) -> tuple[Floats, Floats]:
        event = sample.y[rows]
        weight = sample.weights[rows]
        every = weight * np.where(event, weight @ ~event, weight @ event)
        if not every.any():
            return every, every
        return every, every * placements(event, weight, values)

    return _over_strata(sample, scores, strata, pairs)


def concordance_within(
    time: ArrayLike,
    event: ArrayLike,
    risk: ArrayLike,
    strata: ArrayLike,
    groups: ArrayLike | None = None,
    against: ArrayLike | None = None,
) -> Estimate:
    """Harrell's C within strata or, with a second score to set it `against`, the difference of the two."""
    scores = [risk] if against is None else [risk, against]
    sample = Sample.of(of_interest(event), None, groups, time, *scores)
    times = sample.take(times_at_risk(time, event))

    def pairs(rows: Flags, values: Floats) -> tuple[Floats, Floats]:
        right, wrong, tied = pairs_of_each_row(times[rows], values, sample.y[rows])
        return floats(right + wrong + tied), right + tied / 2

    return _over_strata(sample, scores, strata, pairs)


def ranks_within(score: ArrayLike, strata: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """Each score's rank in its stratum, from −0.5 to 0.5. They tell nothing about the stratum."""
    values = floats(score)
    stratum = codes_of(strata)
    weight = np.ones(len(values)) if weights is None else floats(weights)
    ranks = np.zeros(len(values))
    for code in np.unique(stratum[weight > 0]):
        rows = stratum == code
        ranks[rows] = midranks(values[rows, None], weight[rows])[:, 0] / weight[rows].sum() - 0.5
    return ranks


def _over_strata(sample: Sample, scores: Sequence[ArrayLike], strata: ArrayLike, pairs: _Pairs) -> Estimate:
    stratum = codes_of(np.asarray(strata)[sample.kept])
    every, agreeing = np.zeros((2, len(stratum)))
    for code in np.unique(stratum):
        rows = stratum == code
        size = sample.weights[rows].sum() + 1
        for sign, score in zip((1, -1), scores, strict=False):
            own, right = pairs(rows, sample.take(score)[rows])
            every[rows] = own / size
            agreeing[rows] += sign * right / size
    if np.count_nonzero(sample.by_patient(every)) < 4:
        return Estimate()
    value = agreeing.sum() / every.sum()
    variance = sample.variance(2 * (agreeing - value * every) / every.sum())
    if len(scores) > 1:
        return Estimate.normal(value, variance, within=(-1, 1))
    return Estimate.normal(value, variance, null=0.5, within=(0, 1))
