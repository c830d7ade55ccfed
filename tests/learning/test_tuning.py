"""What is tuned or selected, against plain loops, with censoring weights and several rows a patient."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import zscore
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from support.tables import study, uneven

from hepatomics import learning, stats
from hepatomics.learning.classifiers.classifier import Tuning
from hepatomics.learning.classifiers.fitting import fit_classifier
from hepatomics.learning.selection import elimination, steps
from hepatomics.learning.selection.correlation import uncorrelated
from hepatomics.learning.solvers.lasso import lasso_path
from hepatomics.learning.solvers.likelihood import FoldLikelihoods
from hepatomics.learning.solvers.platt import platt_scaling
from hepatomics.learning.solvers.ridge import tuned_ridge
from hepatomics.learning.solvers.trees import Binned, grow_trees, patient_bags
from hepatomics.learning.target import Target
from hepatomics.learning.trainer import _prepare
from hepatomics.learning.validation.sample_fitter import SampleFitter
from hepatomics.study.selection import Elimination, Lasso, Univariable

DATA = uneven(90, 8)
X = pd.DataFrame(DATA.table)[DATA.features]
EVERY_Z = zscore(X.fillna(X.median()).to_numpy())
EVERYONE = Target(*stats.horizon_outcome(DATA.time, DATA.outcome, 35), pd.factorize(DATA.patients, sort=True)[0])
COX = replace(EVERYONE, survival=(DATA.time, DATA.outcome))
Z = EVERY_Z[EVERYONE.weight > 0]
TARGET = EVERYONE.take(EVERYONE.weight > 0)
Y = TARGET.label
W = TARGET.weight
TUNING = Tuning(seed=(5,), folds=3, trees=40)
FOLDS = TARGET.folds(3, (5,))


def ridge(z, rows, penalty):
    model = LogisticRegression(C=1 / (penalty * W[rows].sum()), solver="newton-cholesky", tol=1e-9)
    return model.fit(z[rows], Y[rows], W[rows])


def held_out(score_without):
    scores = np.empty(len(Y))
    for fold in range(3):
        scores[fold == FOLDS] = score_without(fold != FOLDS)[fold == FOLDS]
    return scores


def deviance(scores):
    return 2 * log_loss(Y, expit(scores), sample_weight=W)


def soft_regression(score, label, offset=0):
    """The weighted intercept and slope, by Newton's method."""
    x = np.column_stack([np.ones(len(Y)), score]) if score is not None else np.ones((len(Y), 1))
    beta = np.zeros(x.shape[1])
    for _ in range(25):
        p = expit(x @ beta + offset)
        beta += np.linalg.solve(x.T * (W * p * (1 - p)) @ x, x.T @ (W * (label - p)))
    return beta


def platt(scores):
    return soft_regression(scores, np.where(Y > 0, (W @ Y + 1) / (W @ Y + 2), 1 / (W @ (1 - Y) + 2)))


def fitted(name, z=EVERY_Z):
    return fit_classifier(name, z, EVERYONE, TUNING)[2]


def test_platt_scaling_is_weighted_and_never_turns_a_score_over():
    assert platt_scaling(Z[:, 0], TARGET) == pytest.approx(platt(Z[:, 0]), abs=1e-4)
    intercept, slope = platt_scaling(3 - Z[:, 0], TARGET)
    assert slope == 0.05
    assert np.average(expit(intercept + slope * (3 - Z[:, 0])), weights=W) == pytest.approx(W @ Y / W.sum(), abs=0.005)


def test_ridge_takes_the_penalty_with_the_least_held_out_deviance():
    penalties = np.geomspace(300, 0.001, 17)[6:]
    scores = [held_out(lambda rows, each=each: ridge(Z, rows, each).decision_function(Z)) for each in penalties]
    best = np.argmin([deviance(each) for each in scores])
    found = tuned_ridge(Z, TARGET, FOLDS)
    assert found.penalty == fitted("ridge").parameters["penalty"] == penalties[best]
    assert found.out_of_fold == pytest.approx(scores[best], abs=5e-3)
    assert found.deviance == pytest.approx(deviance(scores[best]), abs=1e-3)


def test_ridge_on_noise_is_not_shrunk_flat():
    noise = np.random.default_rng(2).normal(size=Z.shape)
    assert tuned_ridge(noise, TARGET, FOLDS).out_of_fold.std() >= 0.15


def test_the_lassos_curve_is_that_of_its_held_out_scores():
    path = lasso_path(Z, TARGET, FOLDS)
    by_fold = []
    for fold in range(3):
        rows = fold != FOLDS
        alone = lasso_path(Z[rows], TARGET.take(rows), penalties=path.penalties[: path.best + 1])
        scores = alone.intercepts[-1] + Z[~rows] @ alone.coefficients[-1]
        assert path.out_of_fold[~rows] == pytest.approx(scores, abs=5e-3)
        by_fold.append(2 * log_loss(Y[~rows], expit(scores), sample_weight=W[~rows]))
    variance = np.cov(by_fold, aweights=np.bincount(FOLDS, W), ddof=0)
    assert path.cv_mean[path.best] == pytest.approx(deviance(path.out_of_fold))
    assert path.cv_se[path.best] == pytest.approx(np.sqrt(variance / 2), abs=1e-3)


@pytest.mark.parametrize(("name", "mix"), [("lasso", 1), ("elastic net", 0.5)])
def test_a_lasso_model_is_the_best_of_ten_folds(name, mix):
    path = lasso_path(Z, TARGET, TARGET.folds(10, (5,)), mix)
    assert fitted(name).path.cv_mean == pytest.approx(path.cv_mean)
    assert fitted(name).scorer.coefficients == pytest.approx(path.coefficients[np.argmin(path.cv_mean)])


def test_coxs_held_out_deviance_is_what_the_fold_adds_to_the_partial_likelihood():
    folds = COX.folds(3, (0,))
    likelihood = FoldLikelihoods(COX, folds)
    scores = np.outer([0, 0.3, 0.6, 0.9], EVERY_Z[:, 0])

    def loss(score, rows):
        time = DATA.time[rows]
        return -DATA.outcome[rows] @ (score[rows] - np.log((time >= time[:, None]) @ np.exp(score[rows])))

    added = sum(loss(scores[fold + 1], folds >= 0) - loss(scores[fold + 1], folds != fold) for fold in range(3))
    assert likelihood.held_out_deviance(scores[:, likelihood.rows])[0] == pytest.approx(2 * added / len(folds))
    assert likelihood.out_of_fold(scores[:, likelihood.rows]) == pytest.approx(0.3 * (folds + 1) * EVERY_Z[:, 0])


def test_the_svm_is_chosen_and_calibrated_on_held_out_scores():
    def machine(rows, cost, gamma):
        return SVC(C=cost, gamma=gamma, tol=1e-6).fit(Z[rows], Y[rows], W[rows]).decision_function(Z)

    grid = [(cost, width / 8) for cost in (0.25, 1, 4) for width in (0.25, 1)]
    scores = {point: held_out(lambda rows, point=point: machine(rows, *point)) for point in grid}
    best = max(grid, key=lambda point: roc_auc_score(Y, scores[point], sample_weight=W))
    intercept, slope = platt(scores[best])
    found = fitted("svm")
    assert (found.parameters["cost"], found.parameters["gamma"]) == best
    assert found.scorer.score(Z) == pytest.approx(intercept + slope * machine(W > 0, *best), abs=0.03)


def test_the_tree_is_cut_and_calibrated_on_held_out_scores():
    z = EVERY_Z[:, :2].round().clip(-1, 1)
    known = z[EVERYONE.weight > 0]

    def tree(rows, depth):
        model = DecisionTreeClassifier(max_depth=depth, min_weight_fraction_leaf=5 / W[rows].sum(), random_state=0)
        return model.fit(known[rows], Y[rows], W[rows]).predict_proba(known)[:, 1]

    scores = {depth: held_out(lambda rows, depth=depth: tree(rows, depth)) for depth in range(1, 6)}
    best = min(scores, key=lambda depth: round(W @ (scores[depth] - Y) ** 2, 9))
    intercept, slope = platt(scores[best])
    found = fitted("tree", z)
    assert found.parameters["depth"] == best
    assert found.scorer.score(known) == pytest.approx(intercept + slope * tree(W > 0, best), abs=1e-3)


def test_the_forest_is_cut_and_calibrated_on_out_of_bag_patients():
    bags = patient_bags(TARGET, 40, (5,))
    draws = pd.DataFrame((bags / W).T.round(9)).groupby(TARGET.patients)
    assert (draws.nunique() == 1).all(axis=None)
    assert (draws.first().mean() == 1).all()
    grove = grow_trees(Binned.of(Z), TARGET, bags, 10, 2.0, (5, 1))
    briers = []
    for depth in range(1, 11):
        trees = grove.cut_back(depth)
        votes = 40 * np.array([replace(trees, roots=trees.roots[[tree]]).score(Z) for tree in range(40)])
        out_of_bag = np.average(votes, axis=0, weights=bags == 0)
        assert grove.held_out[:, depth] == pytest.approx(out_of_bag)
        briers.append(np.average((out_of_bag - Y) ** 2, weights=W))
    assert grove.brier[1:] == pytest.approx(briers)
    best = 1 + np.argmin(briers)
    intercept, slope = platt(grove.held_out[:, best])
    assert fitted("forest").scorer.score(Z) == pytest.approx(
        intercept + slope * grove.cut_back(best).score(Z), abs=1e-3
    )


def test_a_trees_importance_is_its_fall_in_impurity():
    z = Z[:, [0, 1, 3]].round()
    theirs = DecisionTreeClassifier(max_depth=2, min_weight_fraction_leaf=5 / W.sum(), random_state=0).fit(z, Y, W)
    importance = grow_trees(Binned.of(z), TARGET, W[None], 2, 5.0).importance
    assert importance / importance.sum() == pytest.approx(theirs.feature_importances_)


def test_the_blend_weighs_its_parts_by_the_held_out_likelihood_of_patients():
    ordered = np.sort(Z, axis=0)
    cut = len(Z) // 40
    z = zscore(Z.clip(ordered[cut], ordered[-1 - cut]))
    lasso = lasso_path(z, TARGET, FOLDS)
    other = tuned_ridge(z, TARGET, FOLDS)
    share = expit((deviance(other.out_of_fold) - deviance(lasso.out_of_fold)) / 2 * len(set(TARGET.patients)))
    scores = share * lasso.out_of_fold + (1 - share) * other.out_of_fold
    slope = np.clip(soft_regression(scores, Y)[1], 1, 2)
    expected = slope * z @ (share * lasso.coefficients[lasso.best] + (1 - share) * other.coefficients)
    expected += soft_regression(None, Y, expected)
    found = fitted("blend")
    assert 0.2 < share < 0.8
    assert [found.parameters["lasso share"], found.parameters["rescaled by"]] == pytest.approx([share, slope], abs=1e-3)
    assert found.out_of_fold[EVERYONE.weight > 0] == pytest.approx(scores)
    assert found.scorer.score(Z).mean() == pytest.approx(expected.mean(), abs=0.02)
    fidelity = 1 - np.var(found.scorer.score(Z) - expected) / np.var(expected)
    assert found.parameters["fidelity"] == pytest.approx(fidelity, abs=1e-4)
    assert fidelity > 0.97


@pytest.mark.parametrize(("at_most", "seed"), [(8, 0), (8, 1), (5, 2)])
def test_each_fold_eliminates_for_itself(at_most, seed):
    folds = TARGET.folds(3, (seed,))
    scores = np.zeros((9, len(Y)))
    sets = {}
    for fold in range(4):
        columns = list(range(8))
        weights = np.ones(8)
        for size in [8, *range(min(at_most, 7), 0, -1)]:
            columns = sorted(np.array(columns)[np.argsort(-np.abs(weights))[:size]].tolist())
            model = ridge(Z[:, columns], folds != fold, 1 / len(Y))
            weights = model.coef_[0]
            scores[size, folds == fold] = model.decision_function(Z[:, columns])[folds == fold]
            sets[size] = columns
    best = min(range(1, at_most + 1), key=lambda size: deviance(scores[size]))
    assert steps.apply_step(Elimination(at_most=at_most, folds=3), Z, TARGET, (seed,)).columns.tolist() == sets[best]


def test_elimination_by_forest_keeps_the_smallest_of_the_best_sets(monkeypatch):
    groves = []

    def grow(binned, *rest):
        brier = np.full(6, 0.1 if len(binned.bins) in (2, 3, 8) else 0.2)
        groves.append((binned, replace(grow_trees(binned, *rest), brier=brier)))
        return groves[-1][1]

    monkeypatch.setattr(elimination, "grow_trees", grow)
    kept = steps.apply_step(Elimination(by="forest", at_most=5), EVERY_Z, COX, (0,)).columns
    columns = np.arange(8)
    for size, (binned, grove) in zip((5, 3, 2), groves, strict=False):
        assert np.array_equal(binned.bins, Binned.of(Z[:, columns]).bins)
        columns = np.sort(columns[np.argsort(-grove.importance)[:size]])
    assert kept.tolist() == columns.tolist()


def test_the_lasso_step_takes_its_own_folds_and_mix():
    path = lasso_path(EVERY_Z, EVERYONE, EVERYONE.folds(4, (3,)), 0.4)
    assert steps.apply_step(Lasso(folds=4, mix=0.4), EVERY_Z, EVERYONE, (3,)).path.cv_mean == pytest.approx(
        path.cv_mean
    )


@pytest.mark.parametrize("test", ["anova", "welch", "mann-whitney", "logistic", "cox"])
def test_the_univariable_step_counts_patients_and_weights(test):
    if test == "cox":
        p = stats.cox_score_p(EVERY_Z, DATA.time, DATA.outcome, DATA.patients)
    else:
        p = stats.univariable_p(EVERY_Z, EVERYONE.label, test.replace("anova", "f"), EVERYONE.weight, DATA.patients)
    for limit in p[4] * np.array([0.999, 1.001]):
        step = Univariable(test=test.replace("cox", "anova"), p=limit)
        kept = steps.apply_step(step, EVERY_Z, COX if test == "cox" else EVERYONE, (0,))
        assert kept.columns.tolist() == np.flatnonzero(p < limit).tolist()


@pytest.mark.parametrize("method", ["spearman", "pearson"])
def test_the_correlation_filter_ignores_signs_within_and_between_blocks(method):
    random = np.random.default_rng(0)
    z = np.repeat(random.normal(size=(30, 220)), 5, axis=1) + 0.5 * random.normal(size=(30, 1100))
    z = random.permutation(z * random.choice([-3, -1, 2], 1100) + 4, axis=1)
    strength = pd.DataFrame(z).corr(method).abs().to_numpy()
    kept = []
    for column in np.argsort(strength.sum(axis=1).round(8), kind="stable"):
        if not (strength[column, kept] > 0.8).any():
            kept.append(column)
    assert uncorrelated(z, 0.8, by_rank=method == "spearman").tolist() == sorted(kept)


def test_agreement_is_judged_on_each_of_the_samples_rows_once():
    random = np.random.default_rng(0)
    read = X.iloc[DATA.second_rows]
    second = read + 0.5 * read.std().to_numpy() * random.normal(size=read.shape)
    dataset = replace(DATA, second_reading=second, split=np.where(EVERYONE.patients % 5, "train", "test"))
    training = np.flatnonzero(dataset.split == "train")
    rows = np.repeat(np.arange(len(training)), EVERYONE.patients[training] % 3)
    is_used = np.isin(DATA.second_rows, training[rows])
    icc = stats.icc(np.stack([read[is_used], second[is_used]], axis=1)).icc
    for limit in np.median(icc[:7]) + np.array([-1e-6, 1e-6]):
        *_, data = _prepare(dataset, study(selection=[{"step": "agreement", "icc": limit}], split="set"))
        model = data.models["radiomics"]
        selected = SampleFitter(data, rows, (0,))._selector.select(model.features, model.selection)
        assert selected.names.tolist() == X.columns[icc >= limit].tolist()


def test_a_study_imputes_from_as_many_neighbours_as_it_says():
    models = {"a": {"features": "*", "classifier": "logistic"}}
    plan = study(models, selection={"missing": "neighbours", "neighbours": 2}, validation={"folds": 2, "repeats": 1})
    z = ((X - X.mean()) / X.std(ddof=0)).to_numpy()
    imputed = KNNImputer(n_neighbors=2).fit_transform(z)
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(imputed, DATA.outcome)
    model = learning.train(DATA, plan).models["a"].model
    assert model.predict(DATA.table) == pytest.approx(theirs.predict_proba(imputed)[:, 1], abs=1e-6)
    assert learning.Standardiser("neighbours", 2).fit_transform(X) == pytest.approx(imputed)


def test_estimators_pass_on_their_folds_seed_patients_and_horizon():
    target = Target(DATA.outcome, np.ones(len(X)), EVERYONE.patients)
    times = np.column_stack(COX.survival)
    for estimator, y, own in [
        (learning.BlendClassifier(folds=3, random_state=5), DATA.outcome, target),
        (learning.CoxModel("blend", horizon=35, folds=3, random_state=5), times, COX),
    ]:
        expected = fit_classifier("blend", EVERY_Z, own, replace(TUNING, horizon=35))[2]
        assert estimator.fit(EVERY_Z, y, DATA.patients).parameters_ == pytest.approx(expected.parameters)
        selector = learning.LassoSelector(folds=4, random_state=3).fit(EVERY_Z, y, DATA.patients)
        if own is target:
            assert selector.path_.cv_mean == pytest.approx(lasso_path(EVERY_Z, own, own.folds(4, (3,))).cv_mean)
        assert (selector.path_.measure == "binomial deviance") == (own is target)
    assert learning.CoxModel().fit(EVERY_Z, times).model_.outcome.horizon == np.median(DATA.time[DATA.outcome == 1])


def test_the_best_features_are_told_by_their_own_p_where_corrected_ones_tie():
    p = stats.univariable_p(Z[:, 3:], Y, "f", W, TARGET.patients)
    worst_first = Z[:, 3 + np.argsort(-p)]
    step = Univariable(p=1, correction="bonferroni", at_most=4)
    assert np.sort(p)[3] > 1 / 5
    assert steps.apply_step(step, worst_first, TARGET, (0,)).columns.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("name", ["svm", "tree", "forest"])
def test_a_nonlinear_classifier_learns_the_event_by_the_horizon_in_a_survival_study(name):
    found = fit_classifier(name, EVERY_Z, COX, replace(TUNING, horizon=35))[2]
    assert found.link == "logistic"
    assert found.scorer.score(Z) == pytest.approx(fitted(name).scorer.score(Z))


def test_a_row_that_no_tree_left_out_gets_the_share_of_events():
    assert grow_trees(Binned.of(Z), TARGET, W[None], 2, 5.0).held_out == pytest.approx(W @ Y / W.sum())


def test_bins_hold_equal_numbers_of_rows_and_end_midway():
    values = np.random.default_rng(0).lognormal(size=192)
    binned = Binned.of(values[:, None])
    ordered = np.sort(values)
    assert binned.bins[0].tolist() == (np.argsort(np.argsort(values)) // 3).tolist()
    assert binned.edges[0, :63] == pytest.approx((ordered[2:-1:3] + ordered[3::3]) / 2)


def test_the_lassos_path_goes_on_past_its_best_and_its_trace_names_both_rules():
    path = lasso_path(Z, TARGET, FOLDS)
    trace = fitted("lasso").path.trace(DATA.features, 2)
    assert len(path.penalties) > path.best + 5
    assert path.penalties[1] / path.penalties[0] == pytest.approx(0.01 ** (1 / 49))
    assert trace.best == trace.penalties[np.argmin(trace.cv_mean)] < trace.one_se
    assert trace.chosen == trace.penalties[2]
    assert "f1" in trace.features


@pytest.mark.parametrize("mix", [1, 0.3])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_path_starts_just_where_the_first_feature_enters(mix, sign):
    path = lasso_path(sign * Z, TARGET, FOLDS, mix)
    assert np.abs(path.coefficients[0]).max() < 1e-9 < np.abs(path.coefficients[1]).max()
