"""Each selection step, and what comes before the steps, against SciPy, scikit-learn, a formula or a planted truth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.impute import SimpleImputer
from support.tables import simulate, study

from hepatomics import learning

TESTS = {
    "anova": stats.f_oneway,
    "welch": lambda a, b: stats.ttest_ind(a, b, equal_var=False),
    "mann-whitney": stats.mannwhitneyu,
}
CORRECTIONS = {"none": lambda p: p, "bonferroni": lambda p: p * len(p), "fdr": stats.false_discovery_control}


def graded_signals():
    random = np.random.default_rng(0)
    y = np.arange(100) < 30
    return random.normal(size=(100, 80)) * (1 + y[:, None]) + y[:, None] * np.linspace(0, 1.6, 80), y


def kept(selector, *given, **named):
    return np.flatnonzero(selector.fit(*given, **named).get_support()).tolist()


@pytest.mark.parametrize("correction", CORRECTIONS)
@pytest.mark.parametrize("test", TESTS)
def test_the_univariable_step_equals_scipys(test, correction):
    x, y = graded_signals()
    p = TESTS[test](x[y], x[~y]).pvalue
    passing = np.flatnonzero(CORRECTIONS[correction](p) < 0.04).tolist()
    assert kept(learning.UnivariableSelector(test, 0.04, correction), x, y) == passing
    assert kept(learning.UnivariableSelector(test, 0.04, correction, at_most=3), x, y) == sorted(np.argsort(p)[:3])


def test_the_variance_step_drops_from_exactly_its_share():
    x = np.column_stack([np.maximum(np.arange(40), same - 1) for same in (35, 36, 37)])
    assert kept(learning.VarianceSelector(same_in=0.9), x) == [0]


def test_the_correlation_step_tells_ranks_from_values():
    values = np.linspace(0, 30, 50)
    x = np.column_stack([values, -np.exp(values)])
    assert kept(learning.CorrelationSelector(method="spearman"), x) == [0]
    assert kept(learning.CorrelationSelector(method="pearson"), x) == [0, 1]


def test_the_agreement_step_keeps_planted_iccs():
    random = np.random.default_rng(0)
    truth = random.normal(size=(2000, 3))
    noise = np.sqrt(1 / np.array([0.85, 0.75, 0.95]) - 1)
    first, second = truth + noise * random.normal(size=(2, 2000, 3))
    second[:, 2] += 2
    assert kept(learning.AgreementSelector(0.8, "2,1"), first, second=second) == [0]
    assert kept(learning.AgreementSelector(0.8, "3,1"), first, second=second) == [0, 2]


@pytest.mark.parametrize("rule", ["best", "one standard error"])
def test_the_lasso_step_keeps_the_features_at_its_rules_penalty(rule):
    x, y = graded_signals()
    selector = learning.LassoSelector(rule=rule).fit(x, y)
    path = selector.path_
    best = np.argmin(path.cv_mean)
    within = np.flatnonzero(path.cv_mean <= path.cv_mean[best] + path.cv_se[best])[0]
    place = best if rule == "best" else within
    assert within < best
    assert path.chosen == path.penalties[place]
    assert list(selector.get_feature_names_out()) == list(np.array(path.features)[path.coefficients[place] != 0])


@pytest.mark.parametrize("by", ["logistic", "forest"])
def test_elimination_keeps_the_planted_features_within_its_limit(by):
    x = np.random.default_rng(0).normal(size=(300, 25))
    assert kept(learning.EliminationSelector(by, at_most=3), x, x[:, [4, 11, 19, 20]] @ [1, -1, 1, 0.5] > 0) == [
        4,
        11,
        19,
    ]


def test_a_missing_value_is_imputed_with_the_training_median():
    x = np.random.default_rng(0).lognormal(size=(60, 3))
    x[::4, 0] = x[45:, 1] = np.nan
    training = x[:40]
    imputed = SimpleImputer(strategy="median").fit(training).transform(x)
    expected = (imputed - np.nanmean(training, axis=0)) / np.nanstd(training, axis=0)
    assert learning.Standardiser().fit(training).transform(x) == pytest.approx(expected)


def test_a_study_harmonises_to_its_reference_centre_and_keeps_the_training_statistics():
    dataset = simulate(90, 4, split=["train"] * 70 + ["later"] * 20)
    centres = np.array(["north", "south"] * 45)
    dataset.table["f0"] += 0.005 * (centres == "south")
    selection = {"harmonise": "combat", "reference_centre": "south"}
    plan = study(
        {"a": {"features": "*", "classifier": "ridge"}}, selection=selection, split="set", validation={"repeats": 1}
    )
    model = learning.train(replace(dataset, centres=centres), plan).models["a"].model
    harmonised = model.inputs({**dataset.table, "centre": centres})["f0"]
    assert harmonised[1::2] == pytest.approx(dataset.table["f0"][1::2])
    assert harmonised[::2].mean() == pytest.approx(harmonised[1::2].mean(), abs=0.0007)
    training = harmonised[:70]
    scaling = model.predictor.scaling
    stored = [scaling.mean[0], scaling.sd[0], scaling.fill[0], scaling.low[0], scaling.high[0]]
    assert stored == pytest.approx(
        [training.mean(), training.std(), np.median(training), training.min(), training.max()]
    )


def test_a_feature_is_dropped_only_when_over_half_is_missing():
    x = np.random.default_rng(0).normal(size=(40, 2))
    x[:20, 0] = x[:21, 1] = np.nan
    assert learning.Standardiser().fit(x).get_feature_names_out().tolist() == ["x0"]


def test_calibration_cases_get_the_training_mean_and_standard_deviation():
    random = np.random.default_rng(0)
    training = np.column_stack([random.normal([3, 40], [1, 7], size=(50, 2)), np.zeros(50)])
    new = np.column_stack([random.normal(90, 20, size=(6, 2)), np.ones(6)])
    harmonised = learning.ComBat().fit(training).calibrate(new).transform(new)
    assert harmonised.mean(axis=0) == pytest.approx(training[:, :2].mean(axis=0))
    assert harmonised.std(axis=0, ddof=1) == pytest.approx(training[:, :2].std(axis=0))
