"""Figures within strata, out of bag and with Firth's penalty, against their definitions worked out the slow way."""

from itertools import product

import numpy as np
import pytest
from scipy import optimize
from scipy.special import expit

from hepatomics import stats


def clustered(seed, n=45):
    random = np.random.default_rng(seed)
    strata, score = random.integers(3, size=n), random.integers(8, size=n).astype(float)
    y = (random.random(n) < expit(0.3 * score + strata - 2)).astype(int)
    return random, y, score, strata


@pytest.mark.parametrize("seed", range(5))
def test_the_auc_within_strata_counts_only_their_own_pairs(seed):
    random, y, score, strata = clustered(seed)
    weights, other = random.uniform(0.5, 2, len(y)), random.normal(size=len(y))

    def by_hand(values):
        pairs = [(i, j) for i, j in product(range(len(y)), repeat=2) if y[i] > y[j] and strata[i] == strata[j]]
        shares = [weights[i] * weights[j] / (weights[strata == strata[i]].sum() + 1) for i, j in pairs]
        return np.average([(1 + np.sign(values[i] - values[j])) / 2 for i, j in pairs], weights=shares)

    assert stats.auc_within(y, score, strata, weights).value == pytest.approx(by_hand(score))
    difference = stats.auc_within(y, score, strata, weights, against=other)
    assert difference.value == pytest.approx(by_hand(score) - by_hand(other))


@pytest.mark.parametrize("seed", range(5))
def test_the_c_index_within_strata_counts_only_their_own_pairs(seed):
    random, event, score, strata = clustered(seed)
    time = random.exponential(size=len(event))
    every = product(range(len(event)), repeat=2)
    pairs = [(i, j) for i, j in every if event[i] and time[i] < time[j] and strata[i] == strata[j]]
    shares = [1 / (np.sum(strata == strata[i]) + 1) for i, _ in pairs]
    expected = np.average([(1 + np.sign(score[i] - score[j])) / 2 for i, j in pairs], weights=shares)
    assert stats.concordance_within(time, event, score, strata).value == pytest.approx(expected)


def test_one_stratum_gives_the_usual_figures_and_copied_rows_change_no_error():
    random, y, score, strata = clustered(0, 400)
    time, one = random.exponential(size=400), np.zeros(400)
    for within, usual in [
        (stats.auc_within(y, score, one), stats.delong(y, score)),
        (stats.concordance_within(time, y, score, one), stats.concordance(time, y, score)),
    ]:
        assert (within.value, within.se) == pytest.approx((usual.value, usual.se), rel=0.005)
    twice = np.tile(np.arange(400), 2)
    copied = stats.auc_within(y[twice], score[twice], strata[twice], groups=twice)
    assert copied.se == pytest.approx(stats.auc_within(y, score, strata).se, rel=0.005)


@pytest.mark.parametrize("size", [2, 5, 60])
def test_the_interval_within_strata_holds_the_truth_however_small_they_are(size):
    held = []
    for seed in range(150):
        random, strata = np.random.default_rng(seed), np.arange(120) // size
        level = random.normal(size=120)[strata]
        y = (random.random(120) < expit(level)).astype(int)
        low, high = stats.auc_within(y, level + random.normal(size=120), strata).ci
        held.append(low <= 0.5 <= high)
    assert np.mean(held) > 0.9


def test_strata_that_each_have_one_outcome_give_no_figure():
    assert np.isnan(stats.auc_within([0, 0, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6], list("aaabbb")).value)


@pytest.mark.parametrize("seed", range(4))
def test_firths_cox_regression_maximises_the_penalised_likelihood(seed):
    random = np.random.default_rng(seed)
    x = np.column_stack([np.arange(40) < 7, random.normal(size=40)])
    time, event = random.exponential(np.exp(-x[:, 1])), (random.random(40) < 0.7) & (x[:, 0] == 0)

    def penalised(coef):
        value, information = 0, 0
        for row in np.flatnonzero(event):
            at_risk = x[time >= time[row]]
            hazard = np.exp(at_risk @ coef)
            value += x[row] @ coef - np.log(hazard.sum())
            information += np.cov(at_risk.T, aweights=hazard, bias=True) if len(at_risk) > 1 else 0
        return value + np.linalg.slogdet(information)[1] / 2

    best = optimize.minimize(lambda coef: -penalised(coef), [0, 0], method="Nelder-Mead", tol=1e-10)
    fit = stats.cox(x, time, event, firth="auto", profile=True)
    assert fit.firth and np.isnan(stats.cox(x, time, event).se).all()
    assert fit.coef == pytest.approx(best.x, abs=1e-5)
    at_the_end = optimize.minimize_scalar(lambda other: -penalised(np.array([fit.ci_high[0], other])))
    assert 2 * (at_the_end.fun - best.fun) == pytest.approx(3.841459, abs=1e-4)


def test_holms_correction():
    # As p.adjust(c(0.01, 0.04, 0.03, 0.005), "holm") is defined.
    assert stats.adjust_p([0.01, 0.04, np.nan, 0.03, 0.005], "holm") == pytest.approx(
        [0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True
    )


def test_a_widened_estimate_is_that_of_the_larger_variance():
    widened, expected = stats.Estimate.normal(0.3, 0.01).widened(2), stats.Estimate.normal(0.3, 0.04)
    assert (widened.se, *widened.ci, widened.p) == pytest.approx((expected.se, *expected.ci, expected.p))


def test_out_of_bag_figures_use_only_the_rows_that_were_left_out():
    random = np.random.default_rng(0)
    y = np.arange(60) % 2
    counts = random.poisson(1, (8, 60))
    refitted = expit(random.normal(size=(8, 60)) + y)
    refitted[0, :20] = np.nan
    unseen = (counts == 0) & np.isfinite(refitted)
    found = stats.out_of_bag(y, np.full(60, 0.5), counts, np.where(counts > 0, y, refitted))
    areas = [stats.auc(y[rows], risk[rows]) for rows, risk in zip(unseen, refitted, strict=True)]
    assert found.auc == pytest.approx(np.average(areas, weights=(unseen @ y) * (unseen @ (1 - y))))
    errors = np.ma.masked_array((refitted - y) ** 2, ~unseen)
    assert found.brier == pytest.approx(errors.mean(axis=0).mean())


@pytest.mark.parametrize("shape", [np.square, np.sign, lambda x: np.maximum(x, 0.5)])
def test_adjustment_finds_the_shape_that_a_score_copies_and_adds_few_for_noise(shape):
    random = np.random.default_rng(1)
    x, noise, y = random.normal(size=(300, 2)), random.normal(size=300), random.integers(2, size=300)
    copy = shape(x[:, 0]) / shape(x[:, 0]).std()
    columns = np.column_stack([np.ones(300), stats.adjustment_columns(x, copy + 0.2 * noise, y, 300)])
    assert np.var(copy - columns @ np.linalg.lstsq(columns, copy)[0]) < 0.03
    added = [stats.adjustment_columns(x, *random.normal(size=(2, 300)), 300).shape[1] - 2 for _ in range(20)]
    assert np.mean(added) < 1
