"""Independent implementations, brute force, and what must hold for any input."""

import dataclasses
import subprocess
import sys

import numpy as np
import pytest
import scipy.stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from hepatomics import stats
from hepatomics.errors import InputError
from hepatomics.stats.roc import rank_areas


def cohort(seed, n=120):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, 3))
    y = (random.random(n) < expit(x[:, 0] - 0.4)).astype(int)
    return x, y, expit(x[:, 0] + 0.4 * x[:, 1]), expit(0.5 * x[:, 0] + x[:, 2])


def follow_up(seed, risk):
    random = np.random.default_rng(seed)
    death, loss = random.exponential(10 / np.exp(risk)), random.exponential(15, len(risk))
    return np.ceil(np.minimum(death, loss)), (death <= loss).astype(int)


def test_importing_loads_no_slow_library():
    slow = "{'sklearn', 'statsmodels', 'pandas', 'scipy.stats', 'numba'}"
    code = f"import sys, hepatomics.stats, hepatomics.clinical; print({slow} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"


@pytest.mark.parametrize("seed", range(3))
def test_weighted_auc_with_ties_is_scikit_learns(seed):
    x, y, *_ = cohort(seed)
    x, weights = x.round(1), np.random.default_rng(seed).integers(0, 4, len(y)) / 2
    expected = [roc_auc_score(y, column, sample_weight=weights) for column in x.T]
    assert rank_areas(x, y == 1, weights[:, None]) == pytest.approx(expected, abs=1e-12)
    assert stats.auc(y, x[:, 0], weights) == pytest.approx(expected[0], abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_youden_is_the_best_of_all_cuts(seed):
    _, y, score, _ = cohort(seed)

    def index(cut):
        return (score[y == 1] >= cut).mean() - (score[y == 0] >= cut).mean()

    assert index(stats.youden_threshold(y, score)) == pytest.approx(max(map(index, score)))


def test_copies_of_each_patients_row_change_no_interval_or_test():
    x, y, a, b = cohort(1)
    time, event = follow_up(1, x[:, 0])

    def figures(rows, groups):
        kept, by = (y[rows], a[rows]), {"groups": groups}
        moved, fit = stats.nri_idi(*kept, b[rows], **by), stats.calibration(*kept, **by)
        return [
            stats.delong(*kept, **by).se,
            stats.delong_paired(*kept, b[rows], **by).p,
            *stats.bootstrap_roc(*kept, **by, samples=200).auc,
            *stats.at_threshold(*kept, 0.5, **by).ppv.ci,
            *(one.p for one in stats.compare_predictive_values(y[rows], a[rows] > 0.5, b[rows] > 0.5, **by)),
            *(moved.nri.se, moved.idi.se, fit.brier.se, fit.unreliability_test.p),
            stats.hosmer_lemeshow(*kept, **by).test.p,
            stats.concordance(time[rows], event[rows], a[rows], **by).se,
        ]

    copies = np.repeat(np.arange(len(y)), 4)
    assert figures(copies, copies) == pytest.approx(figures(np.arange(len(y)), None), rel=1e-9)


def test_tests_keep_their_level_when_a_patients_rows_are_alike():
    random, patients, rejected, naive = np.random.default_rng(0), np.repeat(np.arange(80), 4), [], []
    for _ in range(300):
        y = (random.random(80) < 0.4)[patients]
        a, b = expit(random.normal(size=(2, 80))[:, patients] + 0.4 * random.normal(size=(2, 320)))
        ppv = stats.compare_predictive_values(y, a > 0.5, b > 0.5, groups=patients)[0]
        tests = [stats.delong_paired(y, a, b, groups=patients), stats.nri_idi(y, a, b, groups=patients).idi, ppv]
        rejected.append([test.p < 0.05 for test in tests] + [stats.univariable_p(a, y, groups=patients)[0] < 0.05])
        naive.append(stats.delong_paired(y, a, b).p < 0.05)
    assert np.mean(naive) > 0.2
    assert np.mean(rejected, axis=0) == pytest.approx([0.05] * 4, abs=0.035)


def test_the_bootstrap_interval_is_near_delongs_and_repeats():
    _, y, score, _ = cohort(2, 400)
    drawn = stats.bootstrap_roc(y, score, samples=2000)
    assert drawn.auc == pytest.approx(stats.delong(y, score).ci, abs=0.006)
    assert drawn.threshold[0] < stats.youden_threshold(y, score) < drawn.threshold[1]
    assert drawn == stats.bootstrap_roc(y, score, samples=2000)


def test_rates_have_wilsons_interval():
    for hits in (0, 3, 10):
        found = stats.at_threshold(np.ones(10), np.arange(10) < hits, 0.5).sensitivity
        assert found.ci == pytest.approx(tuple(scipy.stats.binomtest(hits, 10).proportion_ci(method="wilson")))


def test_tests_of_many_columns_are_scipys():
    x, y, *_ = cohort(3)
    x = np.column_stack([x, x[:, 0].round(), np.where(x[:, 1] > 1, np.nan, x[:, 0]), 1e9 + x[:, 2]])
    a, b = x[y == 1], x[y == 0]
    for test, expected in {
        "f": scipy.stats.ttest_ind(a, b, nan_policy="omit"),
        "welch": scipy.stats.ttest_ind(a, b, equal_var=False, nan_policy="omit"),
        "mann-whitney": scipy.stats.mannwhitneyu(a, b, nan_policy="omit"),
    }.items():
        assert stats.univariable_p(x, y, test) == pytest.approx(expected.pvalue, rel=1e-5)
    p = stats.univariable_p(x, y, "logistic")
    assert p == pytest.approx([stats.logistic(column, y).p[1] for column in x.T], rel=1e-5)
    assert stats.adjust_p([*p, np.nan], "fdr")[:-1] == pytest.approx(scipy.stats.false_discovery_control(p))
    assert stats.spearman(x) == pytest.approx(np.asarray(scipy.stats.spearmanr(x, nan_policy="omit").statistic))


@pytest.mark.parametrize("test", ["t", "welch", "mann-whitney", "logistic"])
def test_a_separating_column_is_the_best_and_a_constant_one_has_no_p(test):
    x, y, *_ = cohort(4)
    p = stats.univariable_p(np.column_stack([y, x[:, 0], np.full(len(y), 0.1)]), y, test)
    assert p[0] < p[1] and np.isnan(p[2])


def test_regression_ignores_scale_and_redundant_columns():
    x, y, *_ = cohort(5)
    plain = stats.logistic(x, y)
    odd = stats.logistic(np.column_stack([x * [1e-12, 1, 1e12], x[:, 1] * 2 + 1, np.ones(len(y))]), y)
    assert odd.p[:4] == pytest.approx(plain.p) and odd.aic == pytest.approx(plain.aic)
    assert odd.coef[4:].tolist() == [0, 0] and np.isnan(odd.se[4:]).all()


def test_separation_is_noticed_and_firth_adds_a_half_to_each_cell():
    x, y = np.repeat([0, 0, 1], [10, 5, 6]), np.repeat([0, 1, 1], [10, 5, 6])
    assert (fit := stats.logistic(x, y)).separated and np.isnan(fit.se).all()
    assert np.exp(stats.logistic(x, y, firth="auto").coef[1]) == pytest.approx((6.5 / 0.5) / (5.5 / 10.5))
    assert not stats.logistic(*cohort(6)[:2], firth="auto").firth
    assert stats.cox(-np.arange(20), np.arange(20), np.ones(20)).separated


def test_robust_errors_are_those_of_r():
    """From coxph(Surv(time, event) ~ x, cluster = id) and its score tests, in survival 3.8."""
    i = np.arange(60)
    x, time, event, patients = np.sin(i * i), 1 + (i * 7) % 11 + np.round(-2 * np.sin(i * i)) + 2, i % 4 > 0, i // 3
    fit = stats.cox(x, time, event, groups=patients)
    ours = [fit.coef[0], fit.se[0], *stats.cox_score_p(x, time, event), *stats.cox_score_p(x, time, event, patients)]
    ours.append(stats.baseline_hazard(time, event, x * stats.cox(x, time, event, "breslow").coef, at=8))
    assert ours == pytest.approx([0.81451626, 0.24175297, 0.000325040424, 0.00295941519, 0.543055166], rel=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_concordance_counts_the_pairs(seed):
    risk = cohort(seed)[0][:, 0].round(1)
    time, event = follow_up(seed, risk)
    earlier = (event[:, None] == 1) & ((time[:, None] < time) | ((time[:, None] == time) & (event == 0)))
    expected = ((np.sign(risk[:, None] - risk) + 1) / 2)[earlier].mean()
    assert stats.concordance(time, event, risk).value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("horizon", [1, 4, 7.5, 12])
def test_censoring_weights_give_kaplan_meiers_risk(horizon):
    time, event = follow_up(7, np.zeros(300))
    y, weights = stats.horizon_outcome(time, event, horizon)
    expected = scipy.stats.ecdf(scipy.stats.CensoredData.right_censored(time, event == 0)).cdf.evaluate(horizon)
    assert np.average(y, weights=weights) == pytest.approx(expected) and weights.mean() == pytest.approx(1)


def test_weighted_figures_recover_those_without_censoring():
    random = np.random.default_rng(8)
    hazard = np.exp(random.normal(size=100_000)) / 10
    death, loss, risk = random.exponential(1 / hazard), random.exponential(8, 100_000), 1 - np.exp(-8 * hazard)
    y, weights = stats.horizon_outcome(np.minimum(death, loss), death <= loss, 8)
    found = stats.calibration(y, risk, weights)
    assert stats.auc(y, risk, weights) == pytest.approx(stats.auc(death <= 8, risk), abs=0.01)
    assert found.slope.ci[0] < 1 < found.slope.ci[1] and found.unreliability_test.p > 0.01
    assert stats.net_benefit(y, risk, 0.4, weights) == pytest.approx(stats.net_benefit(death <= 8, risk, 0.4), abs=0.01)
    assert stats.calibration(y, risk, weights > 0).unreliability_test.p < 1e-6


def test_fishers_test_of_any_size():
    assert stats.fisher_p([[8, 2], [1, 5]]) == pytest.approx(scipy.stats.fisher_exact([[8, 2], [1, 5]]).pvalue)
    # R's fisher.test gives these. The second table has too many alternatives to list.
    assert stats.fisher_p([[3, 1, 0], [1, 4, 2], [0, 2, 5]]) == pytest.approx(0.0465503451, rel=1e-6)
    assert stats.fisher_p([[9, 6, 3, 5], [4, 9, 6, 7], [3, 5, 10, 4], [6, 4, 5, 9]]) == pytest.approx(0.2328, abs=0.01)


def test_groups_of_normal_values_get_anova():
    groups = [scipy.stats.norm.ppf(np.linspace(0.02, 0.98, 25)) + shift for shift in (0, 0.3, 0.6)]
    assert stats.compare_numbers(groups) == ("ANOVA", pytest.approx(scipy.stats.f_oneway(*groups).pvalue), True)
    assert stats.compare_numbers(np.exp(groups))[0] == "Kruskal-Wallis"


def test_icc_leaves_out_gaps_and_has_no_value_for_a_constant():
    ratings = np.random.default_rng(9).normal(size=(20, 1, 3)) + np.random.default_rng(1).normal(size=(20, 2, 3)) / 3
    ratings[0, 1, 0], ratings[:, :, 1], ratings[:, 1, 2] = np.nan, 0.1, ratings[:, 0, 2]
    assert stats.icc(ratings).icc == pytest.approx([float(stats.icc(ratings[1:, :, 0]).icc), np.nan, 1], nan_ok=True)
    paired = scipy.stats.ttest_rel(*ratings[1:, :, 0].T).pvalue
    assert stats.reader_shift_p(ratings) == pytest.approx([paired, 1, 1])


def test_the_optimism_of_a_model_of_noise_is_taken_off():
    random = np.random.default_rng(10)
    x, y = random.normal(size=(150, 15)), random.random(150) < 0.5

    def fitted(rows):
        coef = stats.logistic(x[rows], y[rows]).coef
        return expit(coef[0] + x @ coef[1:])

    apparent, samples = fitted(np.arange(150)), random.integers(150, size=(60, 150))
    counts, refitted = [np.bincount(rows, minlength=150) for rows in samples], list(map(fitted, samples))
    found = stats.correct_optimism(y, apparent, counts, refitted, [0.3, 0.7])

    def figures(y, risk):
        fit = stats.calibration(y, risk)
        return np.array([stats.auc(y, risk), fit.brier.value, fit.intercept.value, fit.slope.value])

    gains = [figures(y[rows], risk[rows]) - figures(y, risk) for rows, risk in zip(samples, refitted, strict=True)]
    assert dataclasses.astuple(found)[1:5] == pytest.approx(figures(y, apparent) - np.mean(gains, axis=0))
    assert stats.auc(y, apparent) - found.auc > 0.08 and found.calibration_slope < 0.65
    assert found.curve_optimism[0] < 0 < found.curve_optimism[1]


DEGENERATE = {
    "no rows": ([], []),
    "one row": ([1], [0.3]),
    "one class": ([0] * 6, np.linspace(0.1, 0.9, 6)),
    "one event": ([0] * 5 + [1], np.linspace(0.1, 0.9, 6)),
    "constant": ([0, 1] * 5, [0.4] * 10),
    "certain and right": ([0, 1] * 5, [0, 1] * 5),
    "certain and wrong": ([0, 1] * 5, [1, 0] * 5),
    "all missing": ([0, 1] * 5, [np.nan] * 10),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("one_patient", [False, True])
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_input_gives_missing_values_and_no_warning(case, one_patient):
    y, risk = map(np.array, DEGENERATE[case])
    time, by = np.arange(len(y)) + 1.0, {"groups": np.zeros(len(y)) if one_patient else None}
    found = [f(y, risk, **by) for f in (stats.delong, stats.bootstrap_roc, stats.calibration, stats.hosmer_lemeshow)]
    found += [f(y, risk, risk / 2, **by) for f in (stats.delong_paired, stats.nri_idi, stats.compare_predictive_values)]
    found += [
        stats.at_threshold(y, risk, 0.5, **by),
        stats.youden_threshold(y, risk),
        stats.net_benefit(y, risk, [0.5]),
    ]
    found += [stats.logistic(risk, y, **by, firth=firth, profile=True) for firth in (False, True)]
    found += [f(risk, time, y, **by) for f in (stats.cox, stats.cox_score_p)] + [stats.univariable_p(risk, y, **by)]
    found += [
        stats.concordance(time, y, risk, **by),
        stats.logrank(time, y, risk > 0.5),
        stats.kaplan_meier(time, y).median,
    ]
    found += [stats.horizon_outcome(time, y, 3), stats.icc(np.column_stack([risk, risk])).ci_low, stats.kappa(y, y)]
    assert "inf" not in repr([dataclasses.astuple(one) if dataclasses.is_dataclass(one) else one for one in found])
    if one_patient or case in ("no rows", "one row", "one class", "one event", "all missing"):
        assert np.isnan(found[0].ci).all()
    assert np.isnan(found[2].slope.value)


@pytest.mark.parametrize(
    ("y", "risk", "words"),
    [([1, 2], [0.1, 0.2], "other than 0 and 1"), ([0, 1], [0.1], "lengths"), ([0, 1], [5, 80], "100")],
)
def test_wrong_input_is_named(y, risk, words):
    with pytest.raises(InputError, match=words):
        stats.calibration(y, risk)


@pytest.mark.parametrize("low", [0.25, 0.75])
def test_a_yes_or_no_sign_gets_a_bin_for_each_value(low):
    risk = np.where(np.arange(40) < 40 * low, 0.2, 0.7)
    assert stats.hosmer_lemeshow(np.arange(40) % 2, risk).predicted == pytest.approx([0.2, 0.7])
