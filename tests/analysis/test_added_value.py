"""The adjusted ratio of a score, against a regression on rows and columns that are chosen by hand."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, logit

from hepatomics import stats
from hepatomics.analysis.added_value import added_value
from hepatomics.analysis.covariates import Baseline, adjustment
from hepatomics.analysis.scored import Cases, Scored
from hepatomics.stats.hazards import martingale_residuals
from hepatomics.study.clinical import Variable


def scored(patients=60, events=25, timed=False, copies=1, seed=0):
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(patients), copies)
    event = who < events
    time = random.integers(1, 30, patients)[who] if timed else None
    cases = Cases.of(event, who, time, 15 if timed else None)
    return Scored(cases, expit(random.normal(0.7 * event)))


def ratios(scores, columns=None, factors=None, survival=False, deciding=("cv",)):
    rows = len(scores["cv"].cases)
    baseline = Baseline(False, np.empty((rows, 0)) if columns is None else columns, [], factors or {})
    return list(added_value("m", scores, baseline, survival, deciding))


def interval(fit, patients, widening=1):
    half = 1.959964 * widening * fit.se[-1] * np.sqrt(patients / (patients - fit.parameters))
    return approx(np.exp([fit.coef[-1] - half, fit.coef[-1] + half]), rel=1e-5)


def standardised(score):
    return logit(score) / logit(score).std()


@pytest.mark.parametrize("survival", [False, True])
def test_rows_are_weighted_and_clustered_and_a_centre_without_events_is_left_out(survival):
    cv = replace(scored(90, 45, timed=True, copies=2), widening=2**0.5)
    cases = cv.cases
    centre = np.where(cases.patients >= 80, 2, cases.patients % 2)
    (row,) = ratios({"train": cv, "cv": cv}, factors={"scanner_model": centre}, survival=survival)
    kept = (centre < 2) & (survival | (cases.weights > 0))
    x = np.column_stack([centre, standardised(cv.score)])[kept]
    who = cases.patients[kept]
    if survival:
        fit = stats.cox(x, cases.time[kept], cases.event[kept], groups=who)
    else:
        fit = stats.logistic(x, cases.y[kept], cases.weights[kept], who)
    assert row.ratio.ci == interval(fit, len(set(who)), 1.2)
    assert (row.patients, row.adjusted_for) == (90, ("scanner model",))


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize(("events", "firth"), [(9, True), (10, False), (30, False), (31, True)])
def test_under_five_patients_of_the_rarer_outcome_for_a_parameter_bring_firths_correction(events, firth, copies):
    cv = scored(40, events, copies=copies)
    centre = cv.cases.patients % 2
    (row,) = ratios({"cv": cv}, factors={"centre": centre})
    fit = stats.logistic(np.column_stack([centre, standardised(cv.score)]), cv.cases.y, *cv.design, firth=firth)
    assert row.ratio.ci == interval(fit, 40)


@pytest.mark.parametrize(
    ("patients", "events", "exists"), [(12, 5, True), (11, 5, False), (30, 4, False), (30, 25, True), (30, 26, False)]
)
def test_a_ratio_needs_five_patients_each_way_and_ten_to_spare(patients, events, exists):
    (row,) = ratios({"cv": scored(patients, events, copies=2)})
    assert (row.ratio.value is not None) == exists


@pytest.mark.parametrize(("in_cohort", "in_set", "exists"), [(20, 4, False), (19, 4, True), (20, 5, True)])
def test_a_set_must_have_what_a_quarter_of_the_cohort_has(in_cohort, in_set, exists):
    cv = scored(80, 40)
    column = np.full((80, 1), np.nan)
    known = [*range(0, 2 * in_set, 2), *range(1, 2 * (in_cohort - in_set), 2)]
    column[known, 0] = np.sin(known)
    _, row = ratios({"cv": cv, "test": cv.take(slice(0, None, 2))}, column)
    assert (row.ratio.value is not None) == exists


def test_odds_and_hazard_ratios_are_never_taken_together():
    cv = scored(90, 45, timed=True)
    found = ratios({"cv": cv, "test": cv.take(cv.cases.time < 15)}, deciding=("cv", "test"))
    assert [(row.measure, row.decides) for row in found] == [("odds ratio", True), ("hazard ratio", False)]


def test_martingale_residuals_are_events_less_the_cumulative_hazard():
    found = martingale_residuals(np.array([3, 1, 1, 2.0]), np.array([1, 1, 0, 1.0]))
    assert found == approx([1 - 1.75, 1 - 0.25, -0.25, 1 - 0.75])


def test_a_cut_variable_also_enters_whole_and_a_comparators_variable_does_not():
    table = {"afp": np.array([5, 500, 30, 900.0]), "reader": np.array([1, 2, 3, 4.0])}
    afp = Variable(name="afp", kind="categorical", cuts=(400,), levels=("low", "high"))
    models = {
        role: SimpleNamespace(role=role, choices=SimpleNamespace(offered=[name]))
        for role, name in [("combined", "afp"), ("comparator", "reader")]
    }
    training = SimpleNamespace(models=models, variables=[afp, Variable(name="reader", kind="numeric")])
    cohort = SimpleNamespace(cases=Cases.of([0] * 4, None, None, None), factors={})
    found = adjustment(True, {}, cohort, table, training, "none")
    assert found.columns.T.tolist() == [[0, 1, 0, 1], [5, 500, 30, 900]]
