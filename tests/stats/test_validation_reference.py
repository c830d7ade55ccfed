"""Centres, subgroups, cuts, McNemar's test, recalibration and planning against R, on a simulated cohort."""

import json
from pathlib import Path

import numpy as np
import pytest

from hepatomics import stats

R = json.loads(Path(__file__).with_name("validation_reference.json").read_text(encoding="utf-8"))
Y, RISK, CENTRE = (np.array(R["cohort"][name]) for name in ("y", "risk", "centre"))


def agree(expected, /, **ours):
    for key, value in ours.items():
        np.testing.assert_allclose(value, expected[key], rtol=1e-6, atol=1e-12, equal_nan=False, err_msg=key)


def agree_pooled(expected, pooled):
    agree(expected, mean=pooled.mean.value, ci=pooled.mean.ci, p=pooled.mean.p, prediction=pooled.prediction)
    agree(expected, tau=pooled.tau, i2=pooled.i2, q_p=pooled.heterogeneity.p, weights=pooled.weights)


@pytest.mark.parametrize("measure", ["auc", "slope", "in_the_large"])
def test_pooling_over_centres(measure):
    slope, in_the_large = stats.pool_calibration(Y, RISK, CENTRE)
    found = {"auc": stats.pool_auc(Y, RISK, CENTRE), "slope": slope, "in_the_large": in_the_large}[measure]
    assert found.names == ("1", "2", "3", "4", "5") and found.pooled.tau > 0
    agree(R[measure], each=[one.value for one in found.each], se=[one.se for one in found.each])
    agree_pooled(R[measure], found.pooled)


def test_centres_that_agree():
    agree_pooled(R["alike"], stats.random_effects(R["alike"]["values"], R["alike"]["variances"]))


def test_subgroups():
    areas = stats.compare_subgroup_aucs(Y, RISK, CENTRE)
    agree(R, subgroup_auc_q=areas.statistic, subgroup_auc_p=areas.p)
    agree(R, subgroup_calibration_p=stats.compare_subgroup_calibration(Y, RISK, CENTRE).p)


def test_cuts_and_zones():
    agree(R, for_sensitivity=[stats.sensitivity_threshold(Y, RISK, target) for target in R["targets"]])
    agree(R, for_specificity=[stats.specificity_threshold(Y, RISK, target) for target in R["targets"]])
    found = stats.triage(Y, RISK, 0.2, 0.6)
    assert [[zone.non_events, zone.events] for zone in (found.ruled_out, found.grey, found.ruled_in)] == R["zones"]


def test_mcnemar():
    both = stats.mcnemar(Y, R["cohort"]["a"], R["cohort"]["b"])
    for name, found in zip(("sensitivity", "specificity"), both, strict=True):
        agree(R[name], only=[found.only_a, found.only_b], p=found.difference.p)
        # PropCIs stops its search at a step of 1e-7.
        assert found.difference.ci == pytest.approx(R[name]["ci"], abs=1e-6)


@pytest.mark.parametrize(("name", "terms"), [("intercept_update", 1), ("slope_update", 2)])
def test_recalibration(name, terms):
    found = stats.recalibrate(Y, RISK, slope=terms == 2, folds=len(Y))
    fitted = [found.intercept, found.slope][:terms]
    agree(R[name], coef=[one.value for one in fitted], se=[one.se for one in fitted], brier=found.brier_after.value)
    found = stats.recalibrate(Y, RISK, R["cohort"]["weight"], R["cohort"]["patient"], slope=terms == 2)
    fitted = [found.intercept, found.slope][:terms]
    agree(R[name], clustered_coef=[one.value for one in fitted], clustered_se=[one.se for one in fitted])


def test_the_planned_width():
    agree(R, widths=[stats.auc_interval_width(0.6, 12, 40), stats.auc_interval_width(0.9, 150, 70)])
