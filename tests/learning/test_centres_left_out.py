"""Leave-one-centre-out cross-validation, and the figures that are pooled over new centres."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from support.tables import simulate, study, uneven

from hepatomics import analysis, stats
from hepatomics.analysis.outlook import outlook
from hepatomics.analysis.scored import CV_WIDENING
from hepatomics.errors import InputError
from hepatomics.learning import require_trainable, train
from hepatomics.learning.target import Target
from hepatomics.report.contents import compose
from hepatomics.report.document import Figure

BY_CENTRE = {"folds": "leave one centre out", "interval_samples": 100}
CENTRES = np.repeat(["a", "b", "c", "d"], [50, 30, 45, 35])
DATA = simulate(160, 6, centres=CENTRES)
CLINICAL = {"m": {"variables": ["age", "stage"]}}
TUNED = {
    "blend": {"features": "*"},
    "chosen": {"features": "*", "classifier": ["ridge", "lasso"], "selection": ["lasso"]},
    "both": {"score": "blend", "variables": "age"},
}


def analysed(dataset, models=CLINICAL, **keys):
    plan = study(models, cohort={"centre": "centre"}, **{"validation": BY_CENTRE, **keys})
    training = train(dataset, plan)
    return training, analysis.analyse(dataset, training, plan)


def test_a_centres_own_outcomes_have_no_say_in_its_scores():
    flipped = replace(DATA, outcome=np.where(CENTRES == "b", 1 - DATA.outcome, DATA.outcome))
    before, after = (train(data, study(TUNED, validation=BY_CENTRE)) for data in (DATA, flipped))
    for name in TUNED:
        one, other = (training.models[name].predictions["cv"] for training in (before, after))
        assert one.folds.tolist() == [np.unique(CENTRES, return_inverse=True)[1].tolist()]
        assert one.probability[CENTRES == "b"] == approx(other.probability[CENTRES == "b"], abs=1e-12)
        assert one.probability[CENTRES != "b"] != approx(other.probability[CENTRES != "b"], abs=1e-3)


@pytest.mark.parametrize(("centres", "are_whole"), [(CENTRES, True), (np.where(CENTRES < "c", "a", "c"), False)])
def test_inner_folds_keep_centres_whole_from_three_on(monkeypatch, centres, are_whole):
    seen = []
    deal = Target.folds

    def recorded(target, *arguments):
        folds = deal(target, *arguments)
        own = centres[target.patients]
        if len(set(own)) > 1:
            seen.append(len(set(zip(own, folds, strict=True))) == len(set(own)))
        return folds

    monkeypatch.setattr(Target, "folds", recorded)
    train(replace(DATA, centres=centres), study(TUNED, validation=BY_CENTRE))
    assert set(seen) == {are_whole}


@pytest.mark.parametrize(
    ("changes", "keys", "message"),
    [
        ({"centres": None}, {}, "needs each patient's centre"),
        ({"centres": None, "origins": {"scanner": CENTRES}}, {}, "needs each patient's centre"),
        ({"centres": ["a"] * 160}, {}, "has one centre"),
        ({}, {"split": {"external": "all but the largest"}, "cohort": {"centre": "c"}}, "has one centre"),
        ({"centres": ["", *CENTRES[1:]]}, {}, "cells are empty"),
        ({}, {"selection": {"harmonise": "combat"}}, "ComBat cannot"),
        ({"patients": [*DATA.patients[:-1], DATA.patients[0]]}, {}, "both 'a' and 'd'"),
        ({"outcome": DATA.outcome * (CENTRES == "c")}, {}, "Without the centre 'c', the training set has 0"),
    ],
)
def test_what_cannot_work_is_refused_before_training(changes, keys, message):
    with pytest.raises(InputError, match=message):
        require_trainable(replace(DATA, **changes), study(validation=BY_CENTRE, **keys))


def test_a_centre_without_events_is_scored_and_counts_in_the_large():
    _, results = analysed(replace(DATA, outcome=DATA.outcome * (CENTRES != "b")))
    (pool,) = results.centres
    assert (pool.auc.centres, pool.calibration_in_the_large.centres) == (3, 4)
    assert pool.auc.each[1].value is None
    assert pool.calibration_in_the_large.each[1].value < -2
    assert "no_external_test" not in {worry.code for worry in results.worries}


def test_each_centre_has_its_own_weights_with_competing_events_and_several_rows():
    dataset = uneven(150)
    number = np.array([int(name[-4:]) for name in dataset.patients])
    dataset = replace(dataset, outcome=np.where(number % 5, dataset.outcome, 2))
    outcome = {"time": "t", "horizon": [20, 10], "competing": "died", "analysis": "survival"}
    training, results = analysed(dataset, outcome=outcome)
    risk = training.models["m"].predictions["cv"].probability
    y, weights = np.empty((2, len(risk)))
    for entry in results.subgroups:
        rows = dataset.centres == entry.level
        y[rows], weights[rows] = stats.horizon_outcome(dataset.time[rows], dataset.outcome[rows], 20)
        curve = stats.cumulative_incidence(dataset.time[rows], dataset.outcome[rows])
        assert (entry.observed, entry.predicted) == approx((curve.incidence[curve.index([20])[0]], risk[rows].mean()))
    arguments = y, risk, dataset.centres, weights, dataset.patients, CV_WIDENING
    (pool,) = results.centres
    figures = pool.auc, pool.calibration_slope, pool.calibration_in_the_large
    for found, expected in zip(figures, (stats.pool_auc(*arguments), *stats.pool_calibration(*arguments)), strict=True):
        assert (*found.mean.ci, *found.prediction) == approx((*expected.pooled.mean.ci, *expected.pooled.prediction))
        assert [own.value for own in found.each] == approx([own.value for own in expected.each])
    (test,) = results.subgroup_tests
    assert test.auc_p == approx(stats.compare_subgroup_aucs(*arguments).p)
    assert test.calibration_p == approx(stats.compare_subgroup_calibration(*arguments).p)
    planned = outlook(dataset, study(CLINICAL, outcome=outcome, validation=BY_CENTRE))
    assert planned.events == len(set(number[(dataset.outcome == 1) & (dataset.time <= 20)]))
    assert planned.events == results.sets["cv"].patients_with_event


def test_only_centres_that_the_model_has_not_seen_are_pooled():
    plain = {"repeats": 1, "interval_samples": 100}
    assert not analysed(DATA, validation=plain, split={"test_share": 0.3})[1].centres
    _, results = analysed(DATA, validation=plain, split={"external": ["b", "d"], "test_share": 0.2})
    (pool,) = results.centres
    assert [own.value for own in pool.auc.each] == approx([results.models["m"][name].auc for name in "bd"])
    assert pool.auc.prediction is None
    assert "centres-auc" in {figure.name for figure in compose(results).all(Figure)}
    _, results = analysed(DATA, split={"external": ["b", "d"]})
    assert [[centre.name for centre in pool.centres] for pool in results.centres] == [["a", "c"], ["b", "d"]]


def test_external_sets_stand_for_centres_that_have_no_column():
    dataset = replace(DATA, centres=None, split=np.where(CENTRES == "a", "train", np.char.add("external ", CENTRES)))
    (pool,) = analysed(dataset, validation={"repeats": 1, "interval_samples": 100}, split="set")[1].centres
    assert [(centre.name, centre.n) for centre in pool.centres] == [
        ("external b", 30),
        ("external c", 45),
        ("external d", 35),
    ]
    assert pool.auc.prediction


def test_twelve_centres_keep_their_own_figures():
    random = np.random.default_rng(0)
    y = np.arange(360) % 2
    centres = np.array([f"c{row // 30:02d}" for row in range(360)])
    score = random.normal(y)
    (pool,) = analysis.evaluate(y, {"points": score}, centres=centres.tolist()).centres
    for centre, own in zip(pool.centres, pool.auc.each, strict=True):
        assert own.value == approx(stats.auc(y[centres == centre.name], score[centres == centre.name]))
    assert pool.calibration_slope is None


def test_every_kind_of_tuning_works_on_two_inner_centres():
    models = {name: {"features": "*", "classifier": name, "trees": 10} for name in ("svm", "tree", "forest")}
    steps = [{"step": "lasso", "rule": "one standard error"}, {"step": "elimination", "at_most": 3}]
    models["selected"] = {"features": "*", "classifier": "logistic", "selection": steps}
    dataset = replace(DATA, centres=np.where(CENTRES == "d", "b", CENTRES))
    _, results = analysed(dataset, models, validation=BY_CENTRE | {"bootstrap": 2, "permutations": 1})
    assert min(pool.auc.mean.value for pool in results.centres) > 0.6
    assert results.models["selected"]["cv"].auc_ci[0] > 0.6
    assert len(results.centres) == 4
