"""Whether predicted probabilities match how often events happen."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from hepatomics.errors import InputError
from hepatomics.stats.estimate import Estimate, Significance
from hepatomics.stats.logit import log_likelihood, logistic
from hepatomics.stats.regression import Regression
from hepatomics.stats.sample import Floats, Ints, Sample, codes_of, floats, ratio, sum_by
from hepatomics.stats.smoothing import lowess
from hepatomics.stats.threshold import proportion


@dataclass(frozen=True)
class Calibration:
    """`intercept` is fitted with the slope, and `in_the_large` with the slope held at 1.

    `unreliability` is Harrell's U, and its test is that of intercept 0 and slope 1 together. The errors are distances
    between the probabilities and the lowess `curve`, which is (predicted, observed).
    """

    brier: Estimate = field(default_factory=Estimate)
    slope: Estimate = field(default_factory=Estimate)
    intercept: Estimate = field(default_factory=Estimate)
    in_the_large: Estimate = field(default_factory=Estimate)
    unreliability: float = np.nan
    unreliability_test: Significance = field(default_factory=Significance)
    error_mean: float = np.nan
    error_max: float = np.nan
    curve: tuple[Floats, Floats] = field(default_factory=lambda: (np.empty(0), np.empty(0)))


@dataclass(frozen=True)
class HosmerLemeshow:
    """The test, and for each bin its rows, its observed and expected events, and both as rates."""

    test: Significance
    n: Ints
    observed: Floats
    expected: Floats
    predicted: Floats
    rates: tuple[Estimate, ...]


def brier(
    y: ArrayLike, probability: ArrayLike, weights: ArrayLike | None = None, groups: ArrayLike | None = None
) -> Estimate:
    """The mean squared distance between probability and outcome.

    >>> brier([0, 1], [0.5, 0.5]).value
    0.25
    """
    sample, risk = _probabilities(y, probability, weights, groups)
    value, influence = sample.mean((sample.y - risk) ** 2)
    return Estimate.normal(value, sample.variance(influence), null=np.nan, within=(0, 1))


def calibration(
    y: ArrayLike, probability: ArrayLike, weights: ArrayLike | None = None, groups: ArrayLike | None = None
) -> Calibration:
    """The main figures of `val.prob` in R's rms, with tests that allow for weights and clustered rows."""
    sample, risk = _probabilities(y, probability, weights, groups)
    score = brier(y, probability, weights, groups)
    if not sample.both_classes:
        return Calibration(score)
    logits = finite_logit(risk)
    residual = sample.y - risk
    line = logistic(logits, sample.y, sample.weights, sample.patients)
    level = logistic(np.empty((len(risk), 0)), sample.y, sample.weights, sample.patients, offset=logits)
    deviance = 2 * (line.loglik - log_likelihood(sample, logits)) if np.isfinite(line.se[1]) else np.nan
    deviance = ratio(deviance, sample.design_effect(np.column_stack([residual, residual * logits])))

    curve = lowess(risk, floats(sample.y), sample.weights)
    error = np.abs(risk - np.interp(risk, *curve))
    return Calibration(
        brier=score,
        slope=_coefficient(line, 1, ideal=1),
        intercept=_coefficient(line, 0) if np.isfinite(line.se[1]) else Estimate(),
        in_the_large=_coefficient(level, 0),
        unreliability=float((deviance - 2) / sample.patient_count),
        unreliability_test=Significance.chi_square(deviance, 2),
        error_mean=sample.mean(error)[0],
        error_max=float(error.max()),
        curve=curve,
    )


def hosmer_lemeshow(
    y: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    bins: int = 10,
) -> HosmerLemeshow:
    """Bins end at quantiles of the probability, so ties give fewer. The test has two degrees of freedom less."""
    sample, risk = _probabilities(y, probability, weights, groups)
    edges = np.unique(np.quantile(risk, np.arange(bins + 1) * (1 / bins))) if len(risk) else risk
    # The first bin takes in both of its edges, which would leave the two values of a yes-or-no sign in one.
    bin_of = codes_of(np.searchsorted(edges[:1] if len(edges) == 2 else edges[1:-1], risk))
    total, observed, expected = (sum_by(bin_of, sample.weights * part) for part in (1.0, sample.y, risk))
    members = bin_of[:, None] == np.arange(len(total))
    excess = (observed - expected) ** 2
    statistic = np.where(excess == 0, 0, ratio(excess, expected * (1 - expected / total))).sum()
    statistic = ratio(statistic, sample.design_effect(members * (sample.y - risk)[:, None]))
    test = Significance.chi_square(statistic, len(total) - 2) if sample.both_classes else Significance()
    rates = tuple(proportion(sample, sample.y, rows) for rows in members.T)
    return HosmerLemeshow(test, members.sum(axis=0), observed, expected, expected / total, rates)


def finite_logit(risk: Floats) -> Floats:
    """A probability of exactly 0 or 1 is taken for a rounded one, half as far from its end as any other."""
    inner = risk[(risk > 0) & (risk < 1)]
    lowest = logit(inner.min(initial=0.01)) - np.log(2)
    highest = logit(inner.max(initial=0.99)) + np.log(2)
    return floats(np.clip(logit(risk), lowest, highest))


def _probabilities(
    y: ArrayLike, probability: ArrayLike, weights: ArrayLike | None, groups: ArrayLike | None
) -> tuple[Sample, Floats]:
    sample = Sample.of(y, weights, groups, probability)
    risk = sample.take(probability)
    if ((risk < 0) | (risk > 1)).any():
        raise InputError("Some probabilities are not between 0 and 1.", "Divide percentages by 100.")
    return sample, risk


def _coefficient(fit: Regression, index: int, ideal: float = 0.0) -> Estimate:
    return Estimate.normal(fit.coef[index], fit.se[index] ** 2, ideal) if np.isfinite(fit.se[index]) else Estimate()
