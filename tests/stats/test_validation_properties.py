"""What the statistics for centres, subgroups, cuts and recalibration do off the textbook's path."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats
from scipy.special import expit, logit

from hepatomics import stats
from hepatomics.errors import InputError


def cohort(seed=0, n=240):
    random = np.random.default_rng(seed)
    logits = random.normal(-0.5, 1.4, n)
    return (random.random(n) < expit(logits)) * 1, expit(logits), np.array(list("ABCD"))[np.arange(n) % 4]


def test_a_perfect_centre_counts_and_one_without_events_has_only_its_level():
    y, risk, centre = cohort()
    y[centre == "A"] = risk[centre == "A"] > 0.5
    y[centre == "B"] = 0
    areas = stats.pool_auc(y, risk, centre)
    assert areas.each[0].value == 1 and 0.9 < areas.each[0].ci[0] < areas.each[0].ci[1] == 1
    assert np.isnan(areas.each[1].value) and (areas.pooled.weights > 0).tolist() == [True, False, True, True]
    slope, level = stats.pool_calibration(y, risk, centre)
    assert (slope.pooled.centres, level.pooled.centres) == (3, 4)
    assert slope.each[0].value > 3 and level.each[1].ci[1] < -1
    assert stats.compare_subgroup_calibration(y, risk, centre).p < 1e-4
    assert stats.compare_subgroup_aucs(y, risk, centre).df == 2


def test_a_centre_with_one_score_has_an_auc_of_a_half_and_no_slope():
    y, risk, centre = cohort()
    risk[centre == "C"] = 0.3
    found = stats.pool_auc(y, risk, centre).each[2]
    assert found.value == pytest.approx(0.5) and 0.3 < found.ci[0] < 0.4
    assert stats.pool_calibration(y, risk, centre)[0].pooled.weights[2] == 0
    assert stats.compare_subgroup_calibration(y, risk, centre).df == 5


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_pooling_needs_two_centres_and_prediction_three(count):
    y, risk, centre = cohort()
    rows = np.isin(centre, list("ABC"[:count]))
    given = y[rows], risk[rows], centre[rows]
    for found in (stats.pool_auc(*given), *stats.pool_calibration(*given)):
        assert found.pooled.centres == count
        assert np.isfinite([found.pooled.mean.value, *found.pooled.prediction]).tolist() == [
            count > 1,
            *[count > 2] * 2,
        ]
    for test in (stats.compare_subgroup_aucs, stats.compare_subgroup_calibration):
        assert np.isfinite(test(*given).p) == (count > 1)


@pytest.mark.parametrize("blank", ["", None, np.nan, pd.NA], ids=repr)
def test_rows_without_a_centre_are_left_out(blank):
    y, risk, centre = cohort()
    labels = [blank if name == "B" else name for name in centre.tolist()]
    rows = centre != "B"
    assert stats.pool_auc(y, risk, labels).each == stats.pool_auc(y[rows], risk[rows], centre[rows]).each


@pytest.mark.parametrize("count", [3, 6, 200])
@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_exact_centres_give_students_prediction_interval(count, scale):
    values = scale * np.random.default_rng(count).normal(2, 1, count)
    half = scipy_stats.t.ppf(0.975, count - 1) * values.std(ddof=1) * np.sqrt(1 + 1 / count)
    found = stats.random_effects(values, np.full(count, 1e-12 * scale**2))
    assert found.prediction == pytest.approx(values.mean() + np.array([-half, half]), rel=1e-6)


def test_copies_of_a_patients_row_add_no_evidence():
    y, risk, centre = cohort()
    other = np.roll(risk, 1) + y / 3

    def figures(rows):
        given = y[rows], risk[rows], centre[rows], None, rows
        return [
            *stats.pool_auc(*given).pooled.prediction,
            *np.ravel(
                [one.difference.ci for one in stats.mcnemar(y[rows], risk[rows] > 0.4, other[rows] > 0.6, None, rows)]
            ),
            stats.compare_subgroup_aucs(*given).p,
            stats.compare_subgroup_calibration(*given).p,
            *stats.triage(y[rows], risk[rows], 0.2, 0.6, None, rows).grey.risk.ci,
            *stats.recalibrate(y[rows], risk[rows], None, rows).brier_after.ci,
        ]

    once = np.arange(len(y))
    assert figures(np.tile(once, 3)) == pytest.approx(figures(once), rel=1e-6)


def test_subgroups_of_the_same_patients_are_compared_as_pairs():
    y, risk, _ = cohort()
    noisier = logit(risk) + np.random.default_rng(1).normal(0, 0.8, len(y))
    given = np.tile(y, 2), np.append(logit(risk), noisier), np.repeat(["CT", "MRI"], len(y))
    paired = stats.compare_subgroup_aucs(*given, groups=np.tile(np.arange(len(y)), 2))
    assert paired.statistic == pytest.approx(stats.delong_paired(y, risk, noisier).z ** 2, rel=0.1)
    assert paired.statistic > 2 * stats.compare_subgroup_aucs(*given).statistic


def test_widening_scales_each_error():
    given = cohort()
    plain = [stats.pool_auc(*given), *stats.pool_calibration(*given)]
    wide = [stats.pool_auc(*given, widening=2), *stats.pool_calibration(*given, widening=2)]
    for before, after in zip(plain, wide, strict=True):
        assert after.each[0].se == pytest.approx(2 * before.each[0].se)
        assert after.pooled.heterogeneity.statistic == pytest.approx(
            before.pooled.heterogeneity.statistic / 4, rel=0.02
        )
    for test in (stats.compare_subgroup_aucs, stats.compare_subgroup_calibration):
        assert test(*given, widening=2).statistic == pytest.approx(test(*given).statistic / 4)


@pytest.mark.parametrize("seed", range(10))
def test_a_cut_reaches_its_target_and_no_better_one_does(seed):
    random = np.random.default_rng(seed)
    y, risk, _ = cohort(seed, 40)
    score, weights, target = risk.round(1), random.integers(0, 4, 40), random.choice([0.5, 0.8, 0.9, 1])
    every = [stats.at_threshold(y, score, cut, weights) for cut in (*np.unique(score), 2)]
    for find, wanted, other in [
        (stats.sensitivity_threshold, "sensitivity", "specificity"),
        (stats.specificity_threshold, "specificity", "sensitivity"),
    ]:
        cut = find(y, score, target, weights)
        found = stats.at_threshold(y, score, cut, weights)
        best = max(getattr(one, other).value for one in every if getattr(one, wanted).value >= target - 1e-9)
        assert np.isfinite(cut) and getattr(found, wanted).value >= target - 1e-9
        assert getattr(found, other).value == best


def test_a_score_that_reaches_both_targets_has_no_grey_zone():
    y, score = np.repeat([0, 1], 10), np.arange(20)
    assert stats.triage_thresholds(y, score, 0.8, 0.9) == (10, 10)
    found = stats.triage(y, score, 10, 10)
    assert found.grey.share.value == 0 and np.isnan(found.grey.risk.value)
    assert np.isnan(stats.triage_thresholds([1, 1], [1, 2], 0.9, 0.9)).all()


def test_each_zone_has_the_rates_of_its_cut_and_rows_may_have_their_own_cuts():
    y, risk, _ = cohort()
    found = stats.triage(y, risk, 0.2, 0.6)
    low, high = (stats.at_threshold(y, risk, cut) for cut in (0.2, 0.6))
    assert (found.sensitivity, found.npv) == (low.sensitivity, low.npv)
    assert (found.specificity, found.ppv) == (high.specificity, high.ppv)
    shift = np.arange(len(y))
    assert stats.triage(y, risk + shift, 0.2 + shift, 0.6 + shift) == found


def test_readers_who_always_or_never_agree():
    same = stats.mcnemar([1] * 20, [1] * 20, [1] * 20)
    assert same[0].difference.p == 1 and np.isnan(same[1].difference.value)
    assert same[0].difference.ci == pytest.approx(np.array([-1, 1]) * 3.841459 / 23.841459)
    apart = stats.mcnemar([1] * 20, [1] * 20, [0] * 20)[0].difference
    assert apart.ci == pytest.approx((2 * 20 / 23.841459 - 1, 1))


@pytest.mark.parametrize("seed", range(20))
def test_mcnemars_interval_and_test_agree(seed):
    random = np.random.default_rng(seed)
    y, a, b = random.random((3, 60)) < [[0.5], [0.7], [0.45]]
    for found in stats.mcnemar(y, a, b, random.uniform(1, 3, 60), random.integers(30, size=60)):
        low, high = found.difference.ci
        assert (found.difference.p < 0.05) == (not low <= 0 <= high)


def test_recalibration_finds_a_planted_line_and_scores_unseen_patients():
    y, risk, _ = cohort(n=3000)
    wrong = expit((logit(risk) - 0.8) / 0.5)
    wrong[0] = np.nan
    patients = np.arange(3000) // 2
    found = stats.recalibrate(y, wrong, groups=patients)
    assert (found.intercept.value, found.slope.value) == pytest.approx((0.8, 0.5), abs=0.1)
    assert found.apply(wrong)[1:] == pytest.approx(risk[1:], abs=0.03) and np.isnan(found.out_of_fold[0])
    assert stats.brier(y, found.apply(wrong)).value < found.brier_after.value < found.brier_before.ci[0]
    y[2] = 1 - y[2]
    changed = stats.recalibrate(y, wrong, groups=patients).out_of_fold != found.out_of_fold
    assert not changed[2:4].any() and changed.mean() > 0.9


def test_recalibration_survives_separation_and_certain_risks():
    found = stats.recalibrate(np.repeat([0, 1], 6), np.linspace(0, 1, 12))
    assert np.isfinite([*found.slope.ci, *found.out_of_fold, *found.apply([0, 1])]).all()


def test_the_planned_number_is_the_smallest_that_will_do():
    count = stats.patients_for_auc(0.8, 0.2, width=0.15)
    enough, too_few = (stats.auc_interval_width(0.8, 0.2 * n, 0.8 * n) for n in (count, count - 1))
    assert enough <= 0.15 < too_few


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda y, risk: stats.sensitivity_threshold(y, risk, 90), "90% as 0.9"),
        (lambda y, risk: stats.triage(y, risk, 0.6, 0.2), "above the rule-in"),
        (lambda y, risk: stats.pool_auc(y, risk, ["A"]), "different lengths"),
        (lambda y, risk: stats.pool_calibration(y, 100 * risk, y), "Divide percentages"),
        (lambda y, risk: stats.recalibrate(y[:8], risk[:8]), "at least 5 of each"),
        (lambda y, risk: stats.recalibrate(y, 0 * risk + 0.3), "intercept alone"),
        (lambda y, risk: stats.patients_for_auc(75, 0.3), "AUC must lie"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(InputError, match=words):
        call(*cohort()[:2])
