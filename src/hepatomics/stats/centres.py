"""A model's discrimination and calibration in each centre, and pooled over them with random effects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from hepatomics.stats.calibrate import _probabilities, finite_logit
from hepatomics.stats.estimate import Estimate
from hepatomics.stats.logit import logistic
from hepatomics.stats.meta_analysis import RandomEffects, random_effects
from hepatomics.stats.regression import Firth, Regression
from hepatomics.stats.roc import _auc_and_influence
from hepatomics.stats.sample import Floats, Sample, floats
from hepatomics.stats.strata import Strata


@dataclass(frozen=True)
class ByCentre:
    """For a forest plot. `names` are sorted, and give the order of `each` and of the pooled `weights`."""

    names: tuple[str, ...]
    each: tuple[Estimate, ...]
    pooled: RandomEffects


class LogitAuc(NamedTuple):
    auc: float
    value: float
    variance: float
    influence: Floats


def pool_auc(
    y: ArrayLike,
    score: ArrayLike,
    centres: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    widening: float = 1.0,
) -> ByCentre:
    """Standard errors and `tau` are on the logit scale. A centre needs two patients with and two without the event.

    `widening` multiplies each centre's standard error, as out-of-fold scores need.
    """
    strata = Strata.of(y, score, centres, weights, groups)
    found = [logit_auc(*part) for part in strata.parts()]
    each = []
    for one in found:
        of_logit = Estimate.normal(one.value, one.variance * widening**2)
        low, high = expit(of_logit.ci).tolist()
        each.append(replace(of_logit, value=one.auc, ci=(min(low, one.auc), max(high, one.auc))))
    pooled = random_effects([one.value for one in found], [one.se**2 for one in each])
    return ByCentre(strata.names, tuple(each), pooled.through(expit))


def pool_calibration(
    y: ArrayLike,
    probability: ArrayLike,
    centres: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    widening: float = 1.0,
) -> tuple[ByCentre, ByCentre]:
    """The calibration slope, tested against 1, and calibration-in-the-large, tested against 0.

    Where an estimate would be infinite it is Firth's. So a centre without events has no slope, but still counts
    towards calibration-in-the-large.
    """
    strata = with_logits(Strata.of(y, probability, centres, weights, groups))
    parts = strata.parts()
    slopes = [_slope(sample, logits, "auto").widened(widening) for sample, logits in parts]
    levels = [_level(sample, logits).estimate(0).widened(widening) for sample, logits in parts]
    pooled_level = random_effects([one.value for one in levels], [one.se**2 for one in levels])
    return (
        ByCentre(strata.names, tuple(slopes), _pool_slopes(parts, widening)),
        ByCentre(strata.names, tuple(levels), pooled_level),
    )


def with_logits(strata: Strata) -> Strata:
    _, risk = _probabilities(strata.sample.y, strata.values, None, None)
    return replace(strata, values=finite_logit(risk))


def logit_auc(sample: Sample, score: Floats) -> LogitAuc:
    """An AUC of 0 or 1 has no logit, so one pair of patients counts as tied. DeLong's variance is then about 2."""
    area, influence = _auc_and_influence(sample, score)
    variance = sample.two_class_variance(influence) if sample.both_classes else np.nan
    no_influence = np.zeros(len(score))
    if np.isnan(variance):
        return LogitAuc(area, np.nan, np.nan, no_influence)
    scale = area * (1 - area)
    if variance > 1e-20:
        return LogitAuc(area, float(logit(area)), variance / scale**2, influence / scale)
    events, others = (len(np.unique(sample.patients[rows])) for rows in (sample.y, ~sample.y))
    if scale > 1e-9:  # The scores are tied throughout, which shows no spread. This is Mann and Whitney's.
        variance = (events + others + 1) / (12 * events * others)
        return LogitAuc(area, float(logit(area)), variance / scale**2, no_influence)
    tie = 0.5 / (events * others)
    return LogitAuc(area, float(logit(np.clip(area, tie, 1 - tie))), 2 / (1 - tie) ** 2, no_influence)


def _pool_slopes(parts: Sequence[tuple[Sample, Floats]], widening: float) -> RandomEffects:
    """Firth's slopes, each with the variance that it would have at the average slope.

    A slope that is steep by chance has a large standard error. Weighted by their own errors, small centres would
    pull the average down. Heterogeneity is still judged by those errors, or such a slope would pass for a real one.
    """
    own = [_slope(sample, logits, True) for sample, logits in parts]
    values = [one.value for one in own]
    first = random_effects(values, [(one.se * widening) ** 2 for one in own])
    if first.centres < 2:
        return first
    variances = [
        _slope_variance(sample, logits, first.mean.value) if np.isfinite(value) else np.nan
        for (sample, logits), value in zip(parts, values, strict=True)
    ]
    pooled = random_effects(values, floats(variances) * widening**2, null=1)
    return replace(pooled, tau=first.tau, i2=first.i2, heterogeneity=first.heterogeneity)


def _slope_variance(sample: Sample, logits: Floats, slope: float) -> float:
    risk = expit(_level(sample, slope * logits).coef[0] + slope * logits)
    spread = sample.weights * risk * (1 - risk)
    centred = logits - spread @ logits / spread.sum()
    return sample.design_effect((centred * (sample.y - risk))[:, None]) / float(spread @ centred**2)


def _slope(sample: Sample, logits: Floats, firth: Firth) -> Estimate:
    if not sample.both_classes:
        return Estimate()
    fit = logistic(logits, sample.y, sample.weights, sample.patients, firth=firth)
    return Estimate.normal(fit.coef[1], fit.se[1] ** 2, null=1) if np.isfinite(fit.se[1]) else Estimate()


def _level(sample: Sample, logits: Floats) -> Regression:
    return logistic(np.empty((len(logits), 0)), sample.y, sample.weights, sample.patients, logits, firth="auto")
