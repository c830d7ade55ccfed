"""Proportional hazards: Cox's model, and Fine and Gray's for competing events."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.estimate import normal_p
from hepatomics.stats.events import has_competing, of_interest
from hepatomics.stats.regression import Design, Firth, Regression, regress
from hepatomics.stats.risk_sets import RiskSets, Ties
from hepatomics.stats.sample import Floats, Sample, columns_of, floats, ratio
from hepatomics.stats.univariable import by_complete_columns


def cox(
    x: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    ties: Ties = "efron",
    groups: ArrayLike | None = None,
    firth: Firth = False,
    profile: bool = False,
) -> Regression:
    """Fit the columns of `x` on the rows that lack nothing. Standard errors are robust when `groups` cluster rows.

    `firth` and `profile` are as in `logistic`. The penalty gives a finite ratio to a level without events.
    """
    sample = Sample.of(event, None, groups, x, time)
    return _fit(x, sample, RiskSets(sample, time, event, ties), firth, profile, robust=False)


def fine_gray(
    x: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    groups: ArrayLike | None = None,
    firth: Firth = False,
    profile: bool = False,
    censoring_strata: ArrayLike | None = None,
) -> Regression:
    """As `cox`, for the subdistribution hazard of event 1 where 2 competes. Standard errors are always robust.

    It assumes that rows are followed alike, or alike within `censoring_strata`.
    """
    sample = Sample.of(of_interest(event), None, groups, x, time)
    return _fit(x, sample, RiskSets(sample, time, event, "breslow", censoring_strata), firth, profile, robust=True)


def hazard_regression(
    x: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    groups: ArrayLike | None = None,
    firth: Firth = False,
    profile: bool = False,
    censoring_strata: ArrayLike | None = None,
) -> Regression:
    """Fine and Gray's if any event competes, and else Cox's, to which theirs then comes down."""
    if has_competing(event):
        return fine_gray(x, time, event, groups, firth, profile, censoring_strata)
    return cox(x, time, event, groups=groups, firth=firth, profile=profile)


def _fit(x: ArrayLike, sample: Sample, risk_sets: RiskSets, firth: Firth, profile: bool, robust: bool) -> Regression:
    design = Design.of(columns_of(x)[sample.kept] * sample.y.any(), intercept=False)
    ordinary = partial(risk_sets.likelihood, design.basis)
    penalised = partial(risk_sets.penalised, design.basis)
    row_scores = partial(risk_sets.score_residuals, design.basis)
    return regress(sample, design, ordinary, penalised, row_scores, firth, profile, robust)


def cox_score_p(
    x: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    groups: ArrayLike | None = None,
    censoring_strata: ArrayLike | None = None,
) -> Floats:
    """The score test of each column alone, as R's `coxph` gives it; the robust one when `groups` cluster rows.

    With competing events it is that of Fine and Gray's model.
    """

    def test(sample: Sample, values: Floats) -> Floats:
        risk_sets = RiskSets(sample, time, event, "efron", censoring_strata)
        if not sample.y.any():
            return np.full(values.shape[1], np.nan)
        total, means = risk_sets.means(values, np.ones(len(values)))
        if sample.clustered or len(risk_sets.strata) > 1:
            residuals = risk_sets.score_residuals(values, np.zeros(values.shape[1]))
            variance = (sample.by_patient(residuals) ** 2).sum(axis=0)
        else:
            variance = risk_sets.exposure(1 / total[:, None])[:, 0] @ values**2 - (means**2).sum(axis=0)
        score = values[sample.y].sum(axis=0) - means.sum(axis=0)
        return floats(normal_p(ratio(score, np.sqrt(np.maximum(variance, 0)))))

    return by_complete_columns(test, x, np.where(np.isnan(floats(time)), np.nan, of_interest(event)), None, groups)


def baseline_hazard(time: ArrayLike, event: ArrayLike, linear_predictor: ArrayLike, at: float) -> float:
    """Breslow's cumulative hazard H at a linear predictor of 0. A row's risk by `at` is 1 − exp(−H exp(predictor)).

    With competing events, H is the subdistribution's and that risk is the cumulative incidence.
    """
    sample = Sample.of(of_interest(event), None, None, time, linear_predictor)
    risk_sets = RiskSets(sample, time, event, "breslow")
    total = risk_sets.sums(np.exp(sample.take(linear_predictor))[:, None])[:, 0]
    return float((1 / total)[risk_sets.time[risk_sets.deaths] <= at].sum())


def martingale_residuals(time: Floats, event: Floats) -> Floats:
    """Each row's events less those expected of it, in a model without covariates."""
    sample = Sample.of(of_interest(event), None, None, time)
    risk_sets = RiskSets(sample, time, event, "breslow")
    return floats(sample.y - risk_sets.exposure(1 / risk_sets.sums(np.ones((len(sample.y), 1))))[:, 0])
