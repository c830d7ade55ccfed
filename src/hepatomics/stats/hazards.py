"""Cox's proportional hazards."""

from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.estimate import normal_p
from hepatomics.stats.regression import Design, Firth, Likelihood, Regression, regress, solve
from hepatomics.stats.sample import Floats, Sample, columns_of, floats, ratio, sum_by
from hepatomics.stats.univariable import by_complete_columns

Ties = Literal["efron", "breslow"]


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
    design = Design.of(columns_of(x)[sample.kept] * sample.y.any(), intercept=False)
    risk_sets = _RiskSets(sample, sample.take(time), ties)
    ordinary = partial(risk_sets.likelihood, design.basis)
    penalised = partial(risk_sets.penalised, design.basis)
    row_scores = partial(risk_sets.score_residuals, design.basis)
    return regress(sample, design, ordinary, penalised, row_scores, firth, profile)


def cox_score_p(x: ArrayLike, time: ArrayLike, event: ArrayLike, groups: ArrayLike | None = None) -> Floats:
    """The score test of each column alone, as R's `coxph` gives it; the robust one when `groups` cluster rows."""

    def test(sample: Sample, values: Floats) -> Floats:
        risk_sets = _RiskSets(sample, sample.take(time), "efron")
        if not sample.y.any():
            return np.full(values.shape[1], np.nan)
        total, means = risk_sets.means(values, np.ones(len(values)))
        if sample.clustered:
            residuals = risk_sets.score_residuals(values, np.zeros(values.shape[1]))
            variance = (sample.by_patient(residuals) ** 2).sum(axis=0)
        else:
            variance = risk_sets.exposure(1 / total[:, None])[:, 0] @ values**2 - (means**2).sum(axis=0)
        score = values[sample.y].sum(axis=0) - means.sum(axis=0)
        return floats(normal_p(ratio(score, np.sqrt(np.maximum(variance, 0)))))

    return by_complete_columns(test, x, np.where(np.isnan(floats(time)), np.nan, floats(event)), None, groups)


def baseline_hazard(time: ArrayLike, event: ArrayLike, linear_predictor: ArrayLike, at: float) -> float:
    """Breslow's cumulative hazard H at a linear predictor of 0. A row's risk by `at` is 1 − exp(−H exp(predictor))."""
    sample = Sample.of(event, None, None, time, linear_predictor)
    risk_sets = _RiskSets(sample, times := sample.take(time), "breslow")
    total = risk_sets.sums(np.exp(sample.take(linear_predictor))[:, None])[:, 0]
    return float((1 / total)[times[risk_sets.deaths] <= at].sum())


class _RiskSets:
    """Sums over those at risk at each death, and over the deaths that each row was at risk for, by running totals."""

    def __init__(self, sample: Sample, time: Floats, ties: Ties) -> None:
        self.latest_first = np.argsort(-time, kind="stable")
        self.deaths = self.latest_first[sample.y[self.latest_first]][::-1]
        death_times = time[self.deaths]
        self.last_at_risk = np.searchsorted(-time[self.latest_first], -death_times, side="right") - 1
        self.deaths_seen = np.searchsorted(death_times, time, side="right")
        _, first, self.tie, sizes = np.unique(death_times, return_index=True, return_inverse=True, return_counts=True)
        self.tie_size = sizes[self.tie][:, None]
        # Efron lets tied deaths leave the risk set by equal shares.
        self.gone = (np.arange(len(self.deaths)) - first[self.tie])[:, None] / self.tie_size * (ties == "efron")

    def over_ties(self, of_deaths: Floats) -> Floats:
        return sum_by(self.tie, of_deaths)[self.tie]

    def sums(self, of_rows: Floats) -> Floats:
        running = np.cumsum(of_rows[self.latest_first], axis=0)
        return floats(running[self.last_at_risk] - self.gone * self.over_ties(of_rows[self.deaths]))

    def exposure(self, of_deaths: Floats) -> Floats:
        running = np.vstack([np.zeros(of_deaths.shape[1]), np.cumsum(of_deaths, axis=0)])[self.deaths_seen]
        running[self.deaths] -= self.over_ties(self.gone * of_deaths)
        return running

    def means(self, x: Floats, hazard: Floats) -> tuple[Floats, Floats]:
        sums = self.sums(np.column_stack([hazard, x * hazard[:, None]]))
        return sums[:, 0], sums[:, 1:] / sums[:, :1]

    def likelihood(self, x: Floats, coef: Floats) -> Likelihood:
        predictor = _relative(x @ coef)
        total, means = self.means(x, hazard := np.exp(predictor))
        expected = hazard * self.exposure(1 / total[:, None])[:, 0]
        value = float(predictor[self.deaths].sum() - np.log(total).sum())
        return Likelihood(value, (x[self.deaths] - means).sum(axis=0), (x.T * expected) @ x - means.T @ means)

    def penalised(self, x: Floats, coef: Floats) -> Likelihood:
        """With half the log-determinant of the information, whose slope sums each risk set's third moments."""
        plain = self.likelihood(x, coef)
        sign, log_determinant = np.linalg.slogdet(plain.information)
        if sign <= 0:
            return plain._replace(value=-np.inf)
        inverse = solve(plain.information, np.eye(len(coef)))
        total, means = self.means(x, hazard := np.exp(_relative(x @ coef)))
        step = 1 / total[:, None]
        lengths = ((x @ inverse) * x).sum(axis=1)
        mean_lengths = self.means(lengths[:, None], hazard)[1][:, 0]
        turned = means @ inverse
        of_rows = hazard * (lengths * self.exposure(step)[:, 0] - 2 * (x * self.exposure(turned * step)).sum(axis=1))
        of_deaths = 2 * (turned * means).sum(axis=1) - mean_lengths
        slope = of_rows @ x + of_deaths @ means
        return Likelihood(plain.value + log_determinant / 2, plain.score + slope / 2, plain.information)

    def score_residuals(self, x: Floats, coef: Floats) -> Floats:
        total, means = self.means(x, hazard := np.exp(_relative(x @ coef)))
        step = 1 / total[:, None]
        residuals = -hazard[:, None] * (x * self.exposure(step) - self.exposure(means * step))
        residuals[self.deaths] += x[self.deaths] - self.over_ties(means) / self.tie_size
        return residuals


def _relative(predictor: Floats) -> Floats:
    """The same hazard ratios, in the range where exp neither overflows nor gives 0."""
    return floats(np.maximum(predictor - predictor.max(initial=0), -600))
