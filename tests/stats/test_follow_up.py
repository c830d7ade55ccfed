"""Competing events and proportional hazards, against R's answers from `follow_up_reference.R` and against formulas."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chi2

from hepatomics import stats
from hepatomics.errors import InputError

R = json.loads(Path(__file__).with_name("follow_up_reference.json").read_text())
A, B, ARM, TIME, EVENT, RISK = (np.array(R["cohort"][name]) for name in ("a", "b", "arm", "time", "event", "risk"))
X = np.column_stack([A, B, ARM == 1, ARM == 2])
TERMS = {"a": [0], "b": [1], "arm": [2, 3]}
APART = TIME + 0.5 * (EVENT == 0)


def same(found, expected):
    np.testing.assert_allclose(found, np.array(expected, float), rtol=1e-6, atol=1e-10)


def test_the_cohort_has_every_kind_of_tie():
    assert any(set(EVENT[time == TIME]) == {0, 1, 2} and (EVENT[time == TIME] == 1).sum() > 1 for time in TIME)


@pytest.mark.parametrize("part", ["times", "incidence", "se", "ci_low", "ci_high"])
def test_cumulative_incidence(part):
    same(getattr(stats.cumulative_incidence(TIME, EVENT), part)[1:], R["incidence"][part])


@pytest.mark.parametrize(
    ("name", "event", "arm"),
    [
        ("three", EVENT, ARM),
        ("two", EVENT, A > 0),
        ("one_ends_early", EVENT, (TIME < 10) & (B > 1)),
        ("none_censored", np.maximum(EVENT, 1), ARM),
    ],
)
def test_grays_test(name, event, arm):
    found = stats.gray_test(TIME, event, arm)
    same([found.statistic, found.p, found.df], [R["gray"][name][key] for key in ("stat", "pv", "df")])


def test_fine_gray_regression_and_its_risks():
    fit = stats.fine_gray(X, TIME, EVENT)
    for part in ("coef", "covariance", "loglik"):
        same(getattr(fit, part), R["fine_gray"][part])
    hazards = [stats.baseline_hazard(TIME, EVENT, X @ fit.coef, at) for at in R["horizons"]]
    same(-np.expm1(-np.outer(hazards, np.exp(X[:5] @ fit.coef))), R["fine_gray"]["risks"])


@pytest.mark.parametrize("part", ["coef", "covariance"])
def test_fine_gray_with_censoring_that_differs_between_groups(part):
    same(getattr(stats.fine_gray(X, TIME, EVENT, censoring_strata=ARM), part), R["censoring_strata"][part])


def test_the_score_test_with_competing_events():
    same(stats.cox_score_p(A, APART, EVENT), [chi2.sf(R["score_competing"], 1)])


def test_the_c_index():
    found = stats.concordance(TIME, EVENT, RISK)
    same([found.value, found.se], [R["c_index"]["value"], R["c_index"]["se"]])
    same(stats.concordance_within(TIME, EVENT, RISK, np.zeros(len(TIME))).value, found.value)


def test_auc_and_brier_score_over_time():
    for place, horizon in enumerate(R["horizons"]):
        y, weights = stats.horizon_outcome(TIME, EVENT, horizon)
        same(stats.auc(y, RISK, weights), R["auc"][place])
        same(stats.brier(y, RISK, weights).value, R["brier"][place])
        y, weights = stats.horizon_outcome(TIME, EVENT == 1, horizon)
        same(stats.auc(y, RISK, weights), R["auc_without_competing"][place])


@pytest.mark.parametrize(("name", "time", "event"), [("zph", TIME, EVENT == 1), ("zph_competing", APART, EVENT)])
def test_proportional_hazards(name, time, event):
    found = stats.proportional_hazards(X * [1e6, 1e-6, 1, 1], time, event, TERMS)
    same([[test.statistic, test.df, test.p] for test in (*found.terms.values(), found.overall)], R[name])


@pytest.mark.parametrize("horizon", [1, 5, 12, 12.5, 24])
def test_the_weighted_share_of_events_is_the_cumulative_incidence(horizon):
    curve = stats.cumulative_incidence(TIME, EVENT)
    y, weights = stats.horizon_outcome(TIME, EVENT, horizon)
    same([weights @ y / len(y), weights.mean()], [curve.incidence[curve.index(horizon)], 1])


def test_competing_events_do_not_stand_in_when_nobody_reaches_the_horizon():
    assert (stats.horizon_outcome([1, 2, 3, 4], [1, 2, 2, 0], 9)[1] > 0).tolist() == [True, False, False, False]
    assert stats.horizon_outcome([1, 2, 3], [1, 2, 2], 9)[1].tolist() == [1, 1, 1]


def test_without_competing_events_it_all_comes_down_to_kaplan_meier_and_cox():
    event = EVENT == 1
    curve = stats.cumulative_incidence(TIME, event)
    plain = stats.kaplan_meier(TIME, event)
    same(1 - curve.incidence, plain.survival)
    same(curve.se[plain.survival > 0], plain.se[plain.survival > 0])
    same(stats.fine_gray(X, TIME, event).coef, stats.cox(X, TIME, event, "breslow").coef)


def test_copies_of_each_patient_add_nothing():
    rows = np.repeat(np.arange(len(TIME)), 3)
    copied = stats.fine_gray(X[rows], TIME[rows], EVENT[rows], groups=rows)
    same(copied.covariance, R["fine_gray"]["covariance"])
    twice, thrice = (
        stats.proportional_hazards(X[part], TIME[part], EVENT[part], groups=part).overall.p
        for part in (np.repeat(np.arange(len(TIME)), 2), rows)
    )
    same(twice, thrice)


def test_rows_with_gaps_are_left_out():
    time, event = np.append(TIME, [np.nan, 3]), np.append(EVENT, [2, np.nan])
    x = np.vstack([X, X[:2]])
    same(stats.fine_gray(x, time, event).coef, R["fine_gray"]["coef"])
    same(stats.gray_test(time, event, [*ARM, 0, 1]).p, R["gray"]["three"]["pv"])
    same(stats.concordance(time, event, [*RISK, 0, 1]).value, R["c_index"]["value"])
    assert stats.horizon_outcome(time, event, 12)[1][-2:].tolist() == [0, 0]


def test_a_level_without_events_has_firths_estimate_and_no_test_of_proportional_hazards():
    x = np.column_stack([A, (EVENT != 1) & (ARM == 0)])
    fit = stats.fine_gray(x, TIME, EVENT, firth="auto", profile=True)
    assert fit.firth and -10 < fit.ci_low[1] < fit.coef[1] < fit.ci_high[1] < 0
    assert np.isnan(stats.proportional_hazards(x, TIME, EVENT).overall.p)


@pytest.mark.parametrize("event", [[], [0, 0, 0], [2, 2, 2], [1, 1, 1]], ids=str)
def test_what_cannot_be_estimated_is_nan(event):
    time = np.ones(len(event))
    arm = np.arange(len(event)) % 2
    assert np.isnan(stats.gray_test(time, event, arm).p)
    assert np.isnan(stats.proportional_hazards(arm, time, event).overall.p)
    assert stats.cumulative_incidence(time, event).incidence[-1] == (1 in event)


def test_functions_that_would_censor_a_competing_event_refuse_it():
    for call in (
        lambda: stats.cox(X, TIME, EVENT),
        lambda: stats.kaplan_meier(TIME, EVENT),
        lambda: stats.logrank(TIME, EVENT, ARM),
        lambda: stats.fine_gray(X, TIME, EVENT + 1),
    ):
        with pytest.raises(InputError):
            call()


def test_a_censoring_stratum_leaves_when_its_follow_up_ends():
    """The reference is crr(time, event, arm, cengroup = arm). The first arm ends early, with an event."""
    event = [1, 2, 2, 1, 0, 1, 2, 1, 1, 1, 0, 1, 2, 1, 1, 0]
    arm = [1, 1, 0, 0, 1, 1, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0]
    fit = stats.fine_gray(arm, np.arange(1, 17), event, censoring_strata=arm)
    np.testing.assert_allclose([fit.coef[0], fit.se[0] ** 2], [1.278157817856, 0.722037055799], rtol=1e-6)
