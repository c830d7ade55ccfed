"""Our kernels against R's glmnet and sva, scikit-learn, SciPy and shap's definition."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.feature_selection import RFE
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from hepatomics import learning, stats
from hepatomics.errors import InputError
from hepatomics.learning.classifiers.svm import tuned_machine
from hepatomics.learning.selection.correlation import uncorrelated
from hepatomics.learning.solvers.lasso import lasso_path
from hepatomics.learning.solvers.ridge import tuned_ridge
from hepatomics.learning.solvers.trees import Binned, grow_trees
from hepatomics.learning.target import Target


def problem(rows=90, features=12, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features)) + random.normal(size=(rows, 1))
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    label = (2 * z[:, 0] - 1.5 * z[:, 1] + random.logistic(size=rows) > 0).astype(float)
    return z, Target(label, np.ones(rows), np.arange(rows))


def survival(z, seed=0):
    random = np.random.default_rng(seed)
    time, event = np.ceil(random.exponential(10 * np.exp(-z[:, 0]))), (random.random(len(z)) < 0.7).astype(float)
    return Target(*stats.horizon_outcome(time, event, 8), np.arange(len(z)), (time, event))


def breslow(z, target, beta):
    time, event = target.survival
    score = z @ beta
    return -np.mean(event * (score - np.log((time[None, :] >= time[:, None]) @ np.exp(score))))


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "stats" / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def glmnet_input(data):
    table = pd.read_csv(data / "stats" / "lasso.csv")
    x = table.iloc[:, 3:].to_numpy()
    target = Target(table["outcome"].to_numpy(float), np.ones(len(x)), np.arange(len(x)))
    return (x - x.mean(axis=0)) / x.std(axis=0), target, table["foldid"].to_numpy()


def test_the_lasso_reaches_glmnets_objective_and_cv_curve(glmnet_input, expected):
    (z, target, folds), r = glmnet_input, expected["lasso"]
    path = lasso_path(z, target, folds, penalties=np.array(r["lambda"]), tolerance=1e-14)
    scores = path.intercepts[:, None] + path.coefficients @ z.T
    losses = (np.logaddexp(0, scores) - target.label * scores).mean(axis=1)
    objectives = losses + path.penalties * np.abs(path.coefficients).sum(axis=1)
    assert objectives == pytest.approx([step["objective"] for step in r["path"]], abs=1e-8)
    assert path.cv_mean == pytest.approx(r["cv_deviance"]["cvm"], abs=2e-4)
    assert path.cv_se == pytest.approx(r["cv_deviance"]["cvsd"], abs=2e-4)
    assert path.penalties[path.best] == r["cv_deviance"]["lambda_min"]
    assert path.penalties[path.one_se] == r["cv_deviance"]["lambda_1se"]


def test_the_default_path_starts_where_glmnets_does_and_finds_as_good_a_model(glmnet_input, expected):
    path = lasso_path(*glmnet_input)
    assert path.penalties[0] == pytest.approx(expected["lasso"]["lambda_max"], rel=1e-9)
    assert not path.coefficients[0].any()
    assert path.cv_mean.min() == pytest.approx(min(expected["lasso"]["cv_default"]["cvm"]), abs=1e-3)


@pytest.mark.parametrize(("reference", "key"), [(None, "parametric"), (0, "reference_batch_A")])
def test_combat_equals_sva(data, expected, reference, key):
    table = pd.read_csv(data / "stats" / "combat.csv")
    x = np.column_stack([table.iloc[:, 3:], np.unique(table["batch"], return_inverse=True)[1]])
    assert learning.ComBat(reference).fit_transform(x) == pytest.approx(np.array(expected["combat"][key]), rel=1e-6)


def test_combat_refuses_an_unseen_centre_until_it_is_calibrated():
    z, _ = problem()
    x = np.column_stack([z, np.arange(90) % 3])
    x[x[:, -1] == 2, :-1] = 3 * x[x[:, -1] == 2, :-1] + 50
    combat, new = clone(learning.ComBat()).fit(x[x[:, -1] < 2]), x[x[:, -1] == 2]
    with pytest.raises(InputError, match="never seen"):
        combat.transform(new)
    harmonised = combat.calibrate(new[:20]).transform(new[20:])
    assert abs(harmonised.mean()) < 0.5
    assert harmonised.std() == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("mix", [1.0, 0.3])
@pytest.mark.parametrize("kind", ["weighted", "cox"])
def test_the_path_meets_the_conditions_of_an_optimum(kind, mix):
    z, target = problem(60, 90)
    weight = np.random.default_rng(1).integers(0, 4, 60).astype(float)
    z = (
        (z - np.average(z, 0, weight)) / np.sqrt(np.cov(z.T, aweights=weight, ddof=0).diagonal())
        if kind != "cox"
        else z
    )
    target = survival(z) if kind == "cox" else Target(target.label, weight, target.patients)
    path = lasso_path(z, target, mix=mix, penalties=np.geomspace(0.3, 0.04, 8), tolerance=1e-16)
    beta, penalty = path.coefficients[-1], path.penalties[-1]

    def loss(beta):
        if kind == "cox":
            return breslow(z, target, beta)
        score = path.intercepts[-1] + z @ beta
        return np.average(np.logaddexp(0, score) - target.label * score, weights=weight)

    slope = np.array([loss(beta - step) - loss(beta + step) for step in 1e-6 * np.eye(90)]) / 2e-6
    assert (beta != 0).sum() > 5
    assert slope[beta != 0] == pytest.approx(penalty * (mix * np.sign(beta) + (1 - mix) * beta)[beta != 0], abs=1e-6)
    assert np.abs(slope[beta == 0]).max() <= penalty * mix + 1e-6


@pytest.mark.parametrize("features", [12, 200])
def test_ridge_equals_scikit_learns(features):
    z, target = problem(features=features)
    ridge = tuned_ridge(z, target, target.folds(5, (0,)))
    theirs = LogisticRegression(C=1 / (ridge.penalty * len(z)), tol=1e-10, max_iter=1000).fit(z, target.label)
    assert ridge.intercept + z @ ridge.coefficients == pytest.approx(theirs.decision_function(z), abs=5e-3)


def test_cox_ridge_equals_a_general_optimisers():
    z, _ = problem()
    ridge = tuned_ridge(z, target := survival(z), target.folds(5, (0,)))
    best = minimize(lambda beta: breslow(z, target, beta) + ridge.penalty / 2 * beta @ beta, np.zeros(12))
    assert ridge.coefficients == pytest.approx(best.x, abs=5e-3)


def test_the_cox_estimator_gives_the_kaplan_meier_risk_on_average():
    z, _ = problem(400, 5)
    y = np.column_stack((target := survival(z)).survival)
    for penalty in (None, "lasso", "blend"):
        model = make_pipeline(learning.CorrelationSelector(), learning.CoxModel(penalty, horizon=8)).fit(z, y)
        assert model.predict_proba(z)[:, 1].mean() == pytest.approx(target.event_share, abs=0.04)
        assert model.score(z, y) > 0.7


def test_the_svm_equals_libsvm():
    z, target = problem()
    weight = np.random.default_rng(0).uniform(0.5, 2, len(z))
    machine = tuned_machine(z, Target(target.label, weight, target.patients), target.folds(5, (0,)))
    theirs = SVC(C=machine.cost, gamma=machine.scorer.gamma, tol=1e-8).fit(z, target.label, weight)
    assert machine.scorer.score(z) == pytest.approx(theirs.decision_function(z), abs=3e-3)


def test_a_tree_equals_scikit_learns():
    z, target = problem(60)
    weight = np.random.default_rng(0).uniform(1, 1.2, 60)
    tree = grow_trees(Binned.of(z), target, weight[None], 5, 7.0).cut_back(2)
    theirs = DecisionTreeClassifier(max_depth=2, min_weight_fraction_leaf=7 / weight.sum()).fit(z, target.label, weight)
    assert tree.score(z) == pytest.approx(theirs.predict_proba(z)[:, 1])


def test_elimination_ranks_as_scikit_learns_does():
    z, target = problem(features=6)
    kept = learning.EliminationSelector().fit(z, target.label).get_support()
    assert (
        kept.tolist()
        == RFE(LogisticRegression(), n_features_to_select=kept.sum()).fit(z, target.label).support_.tolist()
    )
    assert kept[:2].all()
    assert not kept.all()


def test_neighbours_fill_as_scikit_learns_do():
    z, _ = problem()
    z[np.random.default_rng(0).random(z.shape) < 0.15] = np.nan
    mean, sd = np.nanmean(z[:60], axis=0), np.nanstd(z[:60], axis=0)
    theirs = KNNImputer().fit((z[:60] - mean) / sd).transform((z[60:] - mean) / sd)
    assert learning.Standardiser("neighbours").fit(z[:60]).transform(z[60:]) == pytest.approx(theirs)


def test_the_correlation_filter_follows_its_rule_across_blocks():
    random = np.random.default_rng(0)
    z = np.round(np.repeat(random.normal(size=(40, 200)), 6, axis=1) + 0.35 * random.normal(size=(40, 1200)), 1)
    strength, kept = np.abs(spearmanr(z).statistic), []
    for column in np.argsort(strength.sum(axis=1)):
        if not (strength[column, kept] > 0.9).any():
            kept.append(column)
    assert 300 < len(kept) < 1100
    assert uncorrelated(z, 0.9, by_rank=True).tolist() == sorted(kept)
