"""Agreement with R on real cohorts."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from hepatomics import stats

MODELS = ["model_a", "model_b", "model_c"]
PAIRS = ["a_vs_b", "a_vs_c", "b_vs_c"]
FULL = ["age", "male", "lab1", "lab2", "flag", "stage"]


@pytest.fixture(scope="module")
def r(data):
    return json.loads((data / "stats" / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def scores(data):
    return pd.read_csv(data / "stats" / "scores.csv")


@pytest.fixture(scope="module")
def cohort(data):
    return pd.read_csv(data / "stats" / "clinical.csv")


@pytest.fixture(scope="module")
def readers(data):
    return pd.read_csv(data / "stats" / "readers.csv")


def agree(expected, /, **ours):
    for key, value in ours.items():
        np.testing.assert_allclose(value, expected[key], rtol=1e-6, atol=1e-12, equal_nan=False, err_msg=key)


def design(cohort, names):
    return pd.get_dummies(cohort[names], drop_first=True, dtype=float).to_numpy(float)


def agree_logistic(expected, fit):
    agree(expected, coef=fit.coef, se=fit.se, z=fit.z, p=fit.p, n=fit.n, loglik=fit.loglik, aic=fit.aic)
    agree(expected, or_low=np.exp(fit.ci_low), or_high=np.exp(fit.ci_high))


@pytest.mark.parametrize("model", MODELS)
def test_discrimination(r, scores, model):
    y, p = scores.outcome, scores[model]
    area = stats.delong(y, p)
    agree(r["scores"]["auc"][model], auc=area.value, variance=area.se**2, ci_low=area.ci[0], ci_high=area.ci[1])

    a, b = (scores[scores.subset == name] for name in ("train", "test"))
    test = stats.delong_unpaired(stats.delong(a.outcome, a[model]), len(a), stats.delong(b.outcome, b[model]), len(b))
    agree(r["scores"]["delong_unpaired"][model], **vars(test))

    cut = stats.at_threshold(y, p, threshold := stats.youden_threshold(y, p))
    rates = {name: getattr(cut, name).value for name in ("sensitivity", "specificity", "ppv", "npv", "accuracy")}
    agree(r["scores"]["youden"][model], threshold=threshold, tp=cut.tp, fp=cut.fp, tn=cut.tn, fn=cut.fn, **rates)


@pytest.mark.parametrize("model", MODELS)
def test_calibration(r, scores, model):
    found = stats.calibration(scores.outcome, scores[model])
    expected = r["scores"]["val_prob"][model]
    agree(expected, brier=found.brier.value, intercept=found.intercept.value, slope=found.slope.value)
    agree(expected, U=found.unreliability, U_chisq=found.unreliability_test.statistic, U_p=found.unreliability_test.p)
    agree(expected, Emax=found.error_max, Eavg=found.error_mean)
    for name in ("in_the_large", "intercept", "slope"):
        estimate = getattr(found, name)
        agree(r["scores"]["calibration"][model], **{name: estimate.value, f"{name}_se": estimate.se})

    bins = stats.hosmer_lemeshow(scores.outcome, scores[model])
    expected = r["scores"]["hosmer_lemeshow"][model]
    agree(expected, n=bins.n, observed=bins.observed, expected=bins.expected, **vars(bins.test))


def test_decision_curves(r, scores):
    expected = r["scores"]["net_benefit"]
    for name, risk in {"all": np.ones(len(scores)), "none": np.zeros(len(scores)), **scores[MODELS]}.items():
        agree(expected, **{name: stats.net_benefit(scores.outcome, risk, expected["thresholds"])})


@pytest.mark.parametrize("pair", PAIRS)
def test_comparisons(r, scores, pair):
    a, b = scores[f"model_{pair[0]}"], scores[f"model_{pair[-1]}"]
    test = stats.delong_paired(scores.outcome, a, b)
    agree(r["scores"]["delong_paired"][pair], z=test.z, p=test.p, diff_ci_low=test.ci[0], diff_ci_high=test.ci[1])
    found, expected = stats.nri_idi(scores.outcome, a, b), r["scores"]["nri_idi"][pair]
    for name, estimate in vars(found).items():
        agree(expected, **{name: estimate.value, f"{name}_se": estimate.se})
    agree(expected, nri_z=found.nri.z, nri_p=found.nri.p, idi_z=found.idi.z, idi_p=found.idi.p)


def test_logistic_regression(r, cohort):
    for name, expected in r["clinical"]["univariable"].items():
        agree_logistic(expected, stats.logistic(design(cohort, [name]), cohort.outcome))
    agree_logistic(r["clinical"]["multivariable"], stats.logistic(design(cohort, FULL), cohort.outcome))


def test_logistic_regression_of_many_columns(r, cohort):
    names = ["age", "male", "lab1", "lab2", "lab3", "flag"]
    expected = {"p": [r["clinical"]["univariable"][name]["p"][1] for name in names]}
    agree(expected, p=stats.univariable_p(cohort[names], cohort.outcome, "logistic"))


def test_stepwise(r, cohort):
    x, expected = design(cohort, FULL), r["clinical"]["stepwise_backward_aic"]
    terms = {name: [index] for index, name in enumerate(FULL)} | {"stage": [5, 6]}
    found = stats.stepwise(lambda columns: stats.logistic(x[:, columns], cohort.outcome), terms)
    assert list(found.kept) == expected["kept"]
    assert [step.removeprefix("- ") for step in found.steps] == expected["dropped"]
    agree_logistic(expected["final"], stats.logistic(design(cohort, list(found.kept)), cohort.outcome))


@pytest.mark.parametrize("key", ["firth", "firth_wald"])
def test_firth(r, cohort, key):
    x = design(cohort, ["age", "lab1", "sep"])
    fit = stats.logistic(x, cohort.outcome, firth="auto", profile=key == "firth")
    assert fit.separated and fit.firth
    agree(r["clinical"][key], coef=fit.coef, se=fit.se, ci_low=fit.ci_low, ci_high=fit.ci_high, p=fit.p)
    x = np.column_stack([np.ones(len(x)), x])
    risk = expit(x @ fit.coef)
    agree(r["clinical"], firth_se_fisher=np.sqrt(np.diag(np.linalg.inv((x.T * risk * (1 - risk)) @ x))))


def test_nomogram(r, cohort):
    names, expected = ["age", "lab1", "flag"], r["clinical"]["nomogram"]
    coef = stats.logistic(design(cohort, names), cohort.outcome).coef
    ticks = {name: stats.round_ticks(cohort[name].min(), cohort[name].max()) for name in names} | {"flag": np.arange(2)}
    found = stats.nomogram(coef[0], {name: slope * ticks[name] for name, slope in zip(names, coef[1:], strict=True)})
    agree(expected, coef=coef, points_per_logit=found.points_per_unit, logit_at_zero_points=found.predictor_at_zero)
    for name in names:
        agree(expected["axes"][name], values=ticks[name], points=found.points[name])
    # rms interpolates these totals, and is off by up to 3e-4 points.
    assert found.total_points(logit(expected["risk"])) == pytest.approx(expected["total_points_at_risk"], abs=3e-4)


def test_baseline_tests(r, cohort):
    for name, expected in r["clinical"]["table1"]["continuous"].items():
        for key, test in {"t_welch": "welch", "t_student": "t", "wilcoxon": "mann-whitney"}.items():
            agree(expected[key], p=stats.univariable_p(cohort[name], cohort.outcome, test)[0])
            found = stats.two_samples(*(part for _, part in cohort.groupby("outcome")[name]), test)
            agree(expected[key], **{figure: getattr(found, figure) for figure in expected[key]})
        normality = stats.shapiro(cohort[name])
        agree(expected["shapiro"], statistic=normality.statistic, p=normality.p)
        agree(expected["kruskal_by_stage"], **vars(stats.kruskal([part for _, part in cohort.groupby("stage")[name]])))
    for name, expected in r["clinical"]["table1"]["categorical"].items():
        counts = pd.crosstab(cohort[name], cohort.outcome)
        agree(expected["chisq"], **vars(stats.chi_square(counts)))
        agree(expected, fisher_p=stats.fisher_p(counts))


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cox(r, cohort, ties):
    x, expected = design(cohort, FULL), r["clinical"]["cox"][ties]
    fit = stats.cox(x, cohort.time, cohort.event, ties)
    agree(expected, coef=fit.coef, se=fit.se, p=fit.p, loglik=fit.loglik)
    agree(expected, hr_low=np.exp(fit.ci_low), hr_high=np.exp(fit.ci_high))
    index = stats.concordance(cohort.time, cohort.event, x @ fit.coef)
    agree(expected, c_index=index.value, c_index_se=index.se)


def test_survival(r, cohort):
    index = stats.concordance(cohort.time, cohort.event, cohort.lab1)
    agree(r["clinical"]["c_index_lab1"], c_index=index.value, se=index.se)
    for name, expected in r["clinical"]["logrank"].items():
        test = stats.logrank(cohort.time, cohort.event, cohort[name])
        agree(expected, chisq=test.statistic, df=test.df, p=test.p, observed=test.observed, expected=test.expected)
    curve, expected = stats.kaplan_meier(cohort.time, cohort.event), r["clinical"]["kaplan_meier"]
    at = curve.index(expected["times"])
    agree(expected, median=curve.median, **{k: getattr(curve, k)[at] for k in ("survival", "se", "ci_low", "ci_high")})


@pytest.mark.parametrize(("key", "count"), [("two_readers", 2), ("three_readers", 3)])
@pytest.mark.parametrize("form", ["1,1", "2,1", "3,1"])
def test_icc(r, readers, key, count, form):
    ratings = np.stack([readers[[f"f{f}_r{k + 1}" for k in range(count)]] for f in (1, 2, 3)], axis=2)
    found = stats.icc(ratings, form)
    for j in range(3):
        expected = r["readers"]["icc"][key][f"f{j + 1}"][f"icc_{form[0]}_1"]
        agree(expected, icc=found.icc[j], ci_low=found.ci_low[j], ci_high=found.ci_high[j], F=found.f[j], p=found.p[j])


def test_kappa(r, readers):
    for key, weighting in {"unweighted": "none", "linear": "linear", "quadratic": "quadratic"}.items():
        found = stats.kappa(readers.cat_r1, readers.cat_r2, weighting)
        agree(r["readers"]["kappa"][key], kappa=found.value, z=found.z, p=found.p)
        if key != "linear":
            agree(r["readers"]["kappa_ci"][key], variance=found.se**2, ci_low=found.ci[0], ci_high=found.ci[1])
