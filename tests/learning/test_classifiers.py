"""Each classifier as a whole, against scikit-learn, a formula or a planted truth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import zscore
from scipy.stats.mstats import winsorize
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from support.tables import simulate, study

from hepatomics import learning
from hepatomics.learning.solvers.platt import platt_scaling
from hepatomics.learning.target import Target


def problem(rows=200, features=6):
    random = np.random.default_rng(0)
    z = zscore(random.normal(size=(rows, features)))
    return z, (1.5 * z[:, 0] - z[:, 1] - 0.7 + random.logistic(size=rows) > 0).astype(float)


def test_plain_regression_equals_scikit_learns():
    z, y = problem()
    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(z, y)
    assert learning.LogisticClassifier().fit(z, y).predict_proba(z) == pytest.approx(theirs.predict_proba(z), abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "mix"),
    [(learning.LassoClassifier, 1), (learning.ElasticNetClassifier, 0.5), (learning.RidgeClassifier, 0)],
)
def test_penalised_regression_equals_scikit_learns_at_the_reported_penalty(kind, mix):
    z, y = problem()
    ours = kind().fit(z, y)
    strength = 1 / (ours.parameters_["penalty"] * len(z))
    theirs = LogisticRegression(C=strength, l1_ratio=mix, solver="saga", tol=1e-9, max_iter=5000).fit(z, y)
    assert ours.decision_function(z) == pytest.approx(theirs.decision_function(z), abs=3e-3)


def test_platt_scaling_equals_scikit_learns():
    z, y = problem(60)
    scorer = LogisticRegression(C=0.05).fit(z, y)
    theirs = CalibratedClassifierCV(FrozenEstimator(scorer)).fit(z, y).predict_proba(z)[:, 1]
    scores = scorer.decision_function(z)
    intercept, slope = platt_scaling(scores, Target(y, np.ones(60), np.arange(60)))
    assert expit(intercept + slope * scores) == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize("kind", [learning.SVMClassifier, learning.TreeClassifier, learning.ForestClassifier])
def test_a_nonlinear_classifier_recovers_planted_risks(kind):
    random = np.random.default_rng(0)
    x = random.integers(3, size=(900, 2)).astype(float)
    risk = np.where(x[:, 0] == 1, 0.75, 0.1)
    probability = kind().fit(x, random.random(900) < risk).predict_proba(x)[:, 1]
    assert [probability[risk == level].mean() for level in (0.1, 0.75)] == pytest.approx([0.1, 0.75], abs=0.05)


def test_a_forest_samples_patients_so_copies_of_noise_teach_it_nothing():
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(240), 5)
    x = random.normal(size=(240, 9))[patients]
    y = patients % 2
    by_patient = learning.ForestClassifier(trees=100).fit(x, y, groups=patients)
    by_row = learning.ForestClassifier(trees=100).fit(x, y)
    assert by_patient.predict_proba(x)[:, 1].std() < 0.15
    assert by_row.predict_proba(x)[:, 1].std() > 0.4


def test_a_forest_tries_the_square_root_of_the_features_at_a_split():
    """The one perfect feature of 100 is at a root just when it is among the 10 that were tried."""
    z, _ = problem(60, 100)
    y = z[:, 0] > 0
    trees = learning.ForestClassifier(trees=2000).fit(z, y).model_.predictor.scorer
    theirs = RandomForestClassifier(200, max_depth=1, random_state=0).fit(z, y)
    assert len(trees.roots) == 2000
    assert np.mean(trees.input[trees.roots] == 0) == pytest.approx(0.1, abs=0.02)
    assert np.mean([tree.tree_.feature[0] == 0 for tree in theirs]) == pytest.approx(0.1, abs=0.05)


def test_the_blend_is_tuned_on_features_winsorised_by_a_fortieth():
    z, y = problem()
    x = np.exp(z)

    def tuned(share):
        winsorised = np.asarray(winsorize(x, (share, share), axis=0))
        parameters = learning.BlendClassifier().fit(winsorised, y).parameters_
        return parameters["lasso penalty"], parameters["lasso share"], parameters["rescaled by"]

    assert tuned(0) == pytest.approx(tuned(0.025), rel=1e-6)
    assert tuned(0) != pytest.approx(tuned(0.03), rel=1e-6)


def test_the_blend_leans_to_the_lasso_for_few_signals_and_to_ridge_for_many():
    z, sparse = problem(300, 120)
    dense = z.sum(axis=1) > 0
    few, many = (learning.BlendClassifier().fit(z, y) for y in (sparse, dense))
    assert (few.parameters_["lasso share"], many.parameters_["lasso share"]) == (0.8, 0.2)
    assert few.parameters_["fidelity"] >= 0.98
    assert few.predict_proba(z)[:, 1].mean() == pytest.approx(sparse.mean(), abs=0.01)
    assert len(few.model_.features) < len(many.model_.features) <= 30


@pytest.mark.parametrize(("step", "is_rescaled"), [("variance", True), ("univariable", False)])
def test_the_blend_is_not_rescaled_on_folds_that_selection_has_seen(step, is_rescaled):
    plan = study(selection=[step], validation={"folds": 2, "repeats": 1})
    choices = learning.train(simulate(150), plan).models["radiomics"].choices
    assert (choices.parameters["rescaled by"] > 1) == is_rescaled


@pytest.mark.parametrize(("events", "classifier"), [(24, "ridge"), (25, "logistic")])
def test_regression_becomes_ridge_under_five_events_for_each_input(events, classifier):
    dataset = replace(simulate(80, 5), outcome=(np.arange(80) < events).astype(float))
    plan = study({"a": {"variables": "all"}}, clinical=dataset.features, validation={"folds": 2, "repeats": 1})
    assert learning.train(dataset, plan).models["a"].choices.classifier == classifier
