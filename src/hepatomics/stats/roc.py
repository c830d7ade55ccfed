"""The ROC curve, its area, and DeLong's intervals and tests. A higher score always means an event."""

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.estimate import Estimate, Significance, t_p
from hepatomics.stats.ranks import midranks
from hepatomics.stats.sample import Flags, Floats, Ints, Sample, codes_of, floats, ratio


def auc(y: ArrayLike, score: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The chance that an event scores above a non-event, a tie counting half.

    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    sample = Sample.of(y, weights, None, score)
    return _auc_and_influence(sample, sample.take(score))[0]


def rank_areas(x: Floats, y: Flags, weights: Floats) -> Floats:
    """The AUC of each complete column. `weights` has one column for all, or one for each."""
    events = y @ weights
    others = ~y @ weights
    return floats(ratio(y @ (weights * midranks(x, weights)) - events**2 / 2, events * others))


def delong(
    y: ArrayLike, score: ArrayLike, weights: ArrayLike | None = None, groups: ArrayLike | None = None
) -> Estimate:
    """The AUC with DeLong's interval, and the test against 0.5. `groups` names each row's patient."""
    sample = Sample.of(y, weights, groups, score)
    area, influence = _auc_and_influence(sample, sample.take(score))
    return Estimate.normal(area, sample.two_class_variance(influence), null=0.5, within=(0, 1))


def delong_paired(
    y: ArrayLike, a: ArrayLike, b: ArrayLike, weights: ArrayLike | None = None, groups: ArrayLike | None = None
) -> Estimate:
    """The AUC of `a` less that of `b`, on the rows that have both."""
    sample = Sample.of(y, weights, groups, a, b)
    (area_a, influence_a), (area_b, influence_b) = (_auc_and_influence(sample, sample.take(s)) for s in (a, b))
    return Estimate.normal(area_a - area_b, sample.two_class_variance(influence_a - influence_b), within=(-1, 1))


def delong_unpaired(a: Estimate, patients_a: int, b: Estimate, patients_b: int) -> Significance:
    """Compare two results of `delong` from different patients, by Welch's t as pROC does."""
    variance = a.se**2 + b.se**2
    t = ratio(a.value - b.value, np.sqrt(variance))
    df = ratio(variance**2, ratio(a.se**4, patients_a - 1) + ratio(b.se**4, patients_b - 1))
    return Significance(float(t), float(df), float(t_p(t, df)))


def roc_curve(y: ArrayLike, score: ArrayLike, weights: ArrayLike | None = None) -> tuple[Floats, Floats, Floats]:
    """False positive rates and sensitivities from (0, 0) to (1, 1), and the thresholds that give them."""
    sample = Sample.of(y, weights, None, score)
    levels, level_of = np.unique(sample.take(score), return_inverse=True)
    false, true = (
        np.append(0, np.bincount(level_of, sample.weights * rows)[::-1].cumsum()) for rows in (~sample.y, sample.y)
    )
    return ratio(false, false[-1]), ratio(true, true[-1]), np.append(np.inf, cuts_below(levels)[::-1])


def youden_threshold(y: ArrayLike, score: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The cut with the largest sensitivity + specificity: midway between two scores, and the lowest of equals.

    >>> youden_threshold([0, 0, 1, 1], [1, 2, 4, 5])
    3.0
    """
    false_rate, sensitivity, thresholds = roc_curve(y, score, weights)
    if np.isnan(index := sensitivity - false_rate).any():
        return np.nan
    return float(thresholds[::-1][first_best(index[::-1])])


def cuts_below(levels: Floats) -> Floats:
    """For each of ascending distinct scores, a threshold that calls it positive and the one before it negative."""
    middle = levels[:-1] / 2 + levels[1:] / 2
    return np.append(levels[:1], np.where(middle > levels[:-1], middle, levels[1:]))


def first_best(index: Floats) -> Ints:
    """Where the last axis is largest, without letting rounding choose among equals."""
    return np.asarray((index >= index.max(axis=-1, keepdims=True) - 1e-12).argmax(axis=-1))


def placements(y: Flags, weights: Floats, score: Floats) -> Floats:
    """For an event, the share of non-events that score lower; for a non-event, of events that score higher."""
    level_of = codes_of(score)
    events, others = (np.bincount(level_of, weights * rows) for rows in (y, ~y))
    others_below = (others.cumsum() - others / 2) / others.sum()
    events_above = 1 - (events.cumsum() - events / 2) / events.sum()
    return floats(np.where(y, others_below[level_of], events_above[level_of]))


def _auc_and_influence(sample: Sample, score: Floats) -> tuple[float, Floats]:
    if not sample.both_classes:
        return np.nan, np.full(len(score), np.nan)
    placement = placements(sample.y, sample.weights, score)
    area, of_events = sample.mean(placement, sample.y)
    return min(area, 1.0), of_events + sample.mean(placement, ~sample.y)[1]
