"""Grambsch and Therneau's test of whether hazard ratios stay the same throughout follow-up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.estimate import Significance
from hepatomics.stats.events import of_interest
from hepatomics.stats.hazards import hazard_regression
from hepatomics.stats.incidence import cumulative_incidence
from hepatomics.stats.regression import solve
from hepatomics.stats.risk_sets import RiskSets, relative_hazards
from hepatomics.stats.sample import Floats, Sample, columns_of, floats


@dataclass(frozen=True)
class Proportionality:
    """A small p says that a ratio changes with time."""

    terms: dict[str, Significance]
    overall: Significance


def proportional_hazards(
    x: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    terms: Mapping[str, Sequence[int]] = {},
    groups: ArrayLike | None = None,
) -> Proportionality:
    """The score test for a ratio that changes along the Kaplan-Meier scale of time, as R's `cox.zph` gives it.

    `terms` gives each variable's columns. With competing events the model is Fine and Gray's, and the scale is the
    cumulative incidence. The test is robust when `groups` cluster rows. An infinite ratio leaves no test.
    """
    sample = Sample.of(of_interest(event), None, groups, x, time)
    fit = hazard_regression(x, time, event, groups)
    usable = np.flatnonzero(np.isfinite(fit.se))
    if not len(usable):
        return Proportionality(dict.fromkeys(terms, Significance()), Significance())
    values = columns_of(x)[sample.kept][:, usable]
    spread = values.std(axis=0)
    standardised = (values - values.mean(axis=0)) / spread
    score, covariance = _trend(sample, RiskSets(sample, time, event, "efron"), standardised, fit.coef[usable] * spread)

    def test(columns: ArrayLike) -> Significance:
        own = np.flatnonzero(np.isin(usable, columns))
        sizes, directions = np.linalg.eigh(covariance[np.ix_(own, own)])
        # A level with one event, or events that all share one time, cannot show a change.
        is_real = sizes > 1e-9
        statistic = ((score[own] @ directions)[is_real] ** 2 / sizes[is_real]).sum()
        return Significance.chi_square(statistic, int(is_real.sum())) if is_real.any() else Significance()

    return Proportionality({name: test(columns) for name, columns in terms.items()}, test(usable))


def _trend(sample: Sample, risk_sets: RiskSets, x: Floats, coef: Floats) -> tuple[Floats, Floats]:
    """The score for each column's product with time, and its covariance once the constant ratios are fitted."""
    clock = cumulative_incidence(risk_sets.time, risk_sets.event).just_before(risk_sets.time[risk_sets.deaths])
    clock = (clock - clock.mean())[:, None]
    hazard = relative_hazards(x, coef)
    total, means = risk_sets.means(x, hazard)

    def information(emphasis: Floats) -> Floats:
        expected = hazard * risk_sets.exposure(emphasis / total[:, None])[:, 0]
        return floats((x.T * expected) @ x - (means * emphasis).T @ means)

    score = (clock * (x[risk_sets.deaths] - means)).sum(axis=0)
    crossed = information(clock)
    fitted_away = solve(information(np.ones_like(clock)), crossed)
    if not sample.clustered:
        return score, information(clock**2) - crossed @ fitted_away
    residuals = risk_sets.score_residuals(x, coef, clock) - risk_sets.score_residuals(x, coef) @ fitted_away
    by_patient = sample.by_patient(residuals)
    return score, by_patient.T @ by_patient
