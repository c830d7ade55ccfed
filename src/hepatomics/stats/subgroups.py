"""Whether a model does better in some subgroups than in others. A patient may have rows in several."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, fdtrc

from hepatomics.stats.centres import logit_auc, with_logits
from hepatomics.stats.estimate import Significance
from hepatomics.stats.logit import logistic
from hepatomics.stats.regression import Design, solve
from hepatomics.stats.sample import Floats, Sample, floats
from hepatomics.stats.sample_size import effective_patients
from hepatomics.stats.strata import Strata


def compare_subgroup_aucs(
    y: ArrayLike,
    score: ArrayLike,
    subgroups: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    widening: float = 1.0,
) -> Significance:
    """Wald's statistic for equal logits of the AUCs, with Welch's (1951) p-value, which allows for small subgroups.

    A subgroup needs two patients with and two without the event to take part.
    """
    strata = Strata.of(y, score, subgroups, weights, groups)
    sample = strata.sample
    values = []
    variances = []
    freedoms = []
    influences = []
    for rows, part in zip(strata.members, strata.parts(), strict=True):
        _, value, variance, own = logit_auc(*part)
        if np.isfinite(variance):
            values.append(value)
            variances.append(variance)
            freedoms.append(_degrees_of_freedom(part[0]))
            influences.append(np.bincount(sample.patients[rows], own, sample.patient_count))
    if len(values) < 2:
        return Significance()
    covariance = floats(influences) @ floats(influences).T
    np.fill_diagonal(covariance, variances)
    contrasts = np.diff(np.eye(len(values)), axis=0)
    differences = contrasts @ values
    statistic = differences @ solve(contrasts @ covariance @ contrasts.T, differences)
    return _welch(float(statistic) / widening**2, 1 / floats(variances), floats(freedoms))


def _degrees_of_freedom(sample: Sample) -> float:
    """Satterthwaite's, for the variance of an AUC."""
    counts = floats([effective_patients(sample, rows) for rows in (sample.y, ~sample.y)])
    return float((1 / counts).sum() ** 2 / (counts**-2 / (counts - 1)).sum())


def _welch(statistic: float, precisions: Floats, freedoms: Floats) -> Significance:
    count = len(precisions)
    doubt = ((1 - precisions / precisions.sum()) ** 2 / freedoms).sum() / (count**2 - 1)
    f = statistic / (count - 1) / (1 + 2 * (count - 2) * doubt)
    return Significance(statistic, count - 1, float(fdtrc(count - 1, 1 / (3 * doubt), max(f, 0))))


def compare_subgroup_calibration(
    y: ArrayLike,
    probability: ArrayLike,
    subgroups: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    widening: float = 1.0,
) -> Significance:
    """Rao's score test that the subgroups share one calibration intercept and slope, ideal or not.

    It fits no line to a subgroup, so one without events takes part too.
    """
    strata = with_logits(Strata.of(y, probability, subgroups, weights, groups))
    sample = strata.sample
    logits = strata.values
    if len(strata.members) < 2 or not sample.both_classes:
        return Significance()
    common = logistic(logits, sample.y, sample.weights)
    if not common.converged:
        return Significance()
    risk = expit(common.coef[0] + common.coef[1] * logits)
    own_lines = [column for rows in strata.members[1:] for column in (floats(rows), rows * logits)]
    basis = Design.of(np.column_stack([logits, *own_lines]), intercept=True).basis
    shared = basis[:, : common.parameters]
    added = basis[:, common.parameters :]
    if not added.size:
        return Significance()
    spread = sample.weights * risk * (1 - risk)
    added = added - shared @ solve((shared.T * spread) @ shared, (shared.T * spread) @ added)
    scores = added * (sample.y - risk)[:, None]
    total = sample.weights @ scores
    statistic = total @ solve((added.T * spread) @ added, total)
    return Significance.chi_square(statistic / sample.design_effect(scores) / widening**2, added.shape[1])
