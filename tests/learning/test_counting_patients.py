"""Each rule that counts patients, on sheets where counting rows would give another answer."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.tables import simulate, study, uneven

from hepatomics import stats
from hepatomics.errors import InputError
from hepatomics.learning import assign_sets, require_trainable, train
from hepatomics.learning.classifiers.classifier import Tuning
from hepatomics.learning.classifiers.fitting import fit_classifier
from hepatomics.learning.encoding import encode, stand_in
from hepatomics.learning.selection.screening import _by_patient, choose_variables
from hepatomics.learning.target import Target
from hepatomics.model import REGION_SIZE, Term
from hepatomics.study.clinical import Variable
from hepatomics.study.models import ModelSettings

QUICK = {"folds": 2, "repeats": 1}


def repeated(dataset, counts):
    """Each patient gets so many copies of their row, in no order."""
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    given = ("patients", "cases", "outcome", "time", "split", "centres", "calibration")
    fields = {name: np.asarray(values)[rows] for name in given if (values := getattr(dataset, name)) is not None}
    return replace(dataset, table={name: values[rows] for name, values in dataset.table.items()}, **fields)


def test_the_largest_centre_has_the_most_patients():
    dataset = repeated(simulate(30, centres=["a"] * 8 + ["b"] * 13 + ["c"] * 9), [5] * 8 + [1] * 13 + [2] * 9)
    sets = assign_sets(dataset, study(cohort={"centre": "c"}, split={"external": "all but the largest"}))
    assert sets.tolist() == np.where(dataset.centres == "b", "train", dataset.centres).tolist()


@pytest.mark.parametrize("share", [0.21, 0.3, 0.42])
def test_a_temporal_split_takes_the_patients_whose_first_date_is_latest(share):
    dataset = uneven()
    days = pd.Series(np.random.default_rng(0).permutation(len(dataset.cases)))
    first = days.groupby(dataset.patients).min()
    dataset = replace(dataset, dates=days.to_numpy().astype("datetime64[D]"))
    sets = assign_sets(dataset, study(split={"date": "d", "test_share": share}))
    assert set(dataset.patients[sets == "test"]) == set(first.nlargest(round(70 * share)).index)
    for day in (first.min(), first.max() + 1):
        with pytest.raises(InputError, match="leaves a set empty"):
            assign_sets(dataset, study(split={"date": "d", "test_from": str(np.datetime64(int(day), "D"))}))
    sets = assign_sets(dataset, study(split={"date": "d", "test_from": str(np.datetime64(int(first.max()), "D"))}))
    assert set(dataset.patients[sets == "test"]) == {first.idxmax()}


@pytest.mark.parametrize("seed", range(4))
def test_a_random_split_shares_out_patients_by_their_state_at_the_horizon(seed):
    dataset = uneven(202, seed=seed)
    sets = assign_sets(dataset, study(outcome={"time": "t", "horizon": 22}, split={"test_share": 0.3}, seed=seed))
    label, weight = stats.horizon_outcome(dataset.time, dataset.outcome, 22)
    patients = pd.DataFrame({"group": label + 2 * (weight == 0), "test": sets == "test"}).groupby(dataset.patients)
    groups = patients.first().groupby("group")["test"]
    assert groups.sum().sum() == 61
    assert (groups.sum() - 0.3 * groups.size()).abs().max() < 1


def test_patients_with_both_outcomes_are_a_stratum_of_their_own():
    label = np.array([0, 0, 1, 1, 0, 1, 1, 0, 1, 0.0])
    weight = np.array([1, 1, 1, 1, 1, 1, 0, 0, 1, 0.0])
    others, events, both, neither, partly_known = Target(label, weight, np.arange(10) // 2).outcome_groups
    assert len({others, events, both, neither}) == 4
    assert partly_known == events


@pytest.mark.parametrize(("field", "value"), [("outcome", 2), ("outcome", np.nan), ("time", -1), ("time", np.inf)])
def test_a_wrong_outcome_is_refused_unless_the_case_only_calibrates(field, value):
    dataset = simulate(20, survival=True)
    dataset.time[3] = 0
    getattr(dataset, field)[7] = value
    plan = study(outcome={"time": "t", "horizon": 22})
    with pytest.raises(InputError, match="not 0 or 1"):
        assign_sets(dataset, plan)
    assert assign_sets(replace(dataset, calibration=np.arange(20) == 7), plan)[7] == "calibration"


@pytest.mark.parametrize("rare", [0, 1])
def test_three_patients_of_each_known_outcome_are_needed(rare):
    def attempt(count):
        event = np.where(np.arange(30) < count, rare, 1.0 - rare)
        time = np.where(event > 0, 5.0, 30)
        event[-4:] = 0
        time[-4:] = 6
        dataset = repeated(replace(simulate(30), outcome=event, time=time), [3] * 30)
        return require_trainable(dataset, study(outcome={"time": "t", "horizon": 22}))

    assert attempt(3) is None
    with pytest.raises(InputError, match="has 2 patients with" if rare else "and 2 without"):
        attempt(2)


@pytest.mark.parametrize("centre", ["b", "c"])
def test_combat_needs_five_patients_however_many_rows(centre):
    centres = np.array(["a"] * 30 + ["b"] * 5 + ["c"] * 9)
    dataset = simulate(44, 3, centres=centres, calibration=np.arange(44) >= 39)
    counts = np.where((centres == centre) & np.isin(np.arange(44), [34, 43]), 0, 3)
    plan = study(selection={"harmonise": "combat"}, cohort={"centre": "site"}, split={"external": "c"})
    with pytest.raises(InputError, match="4 training patients" if centre == "b" else "4 calibration patients"):
        require_trainable(repeated(dataset, counts), plan)


def test_pooled_rows_must_agree_in_time_also_among_test_patients():
    dataset = simulate(30, rows=2, survival=True, split=["train"] * 50 + ["test"] * 10)
    dataset.time[-1] += 1
    with pytest.raises(InputError, match="'patient-0029' differ"):
        require_trainable(dataset, study(outcome={"time": "t", "horizon": 22}, split="s", validation={"pool": "mean"}))


def test_a_classifiers_limit_counts_the_rows_that_it_gets():
    dataset = simulate(5001, 2, rows=2)
    clinical = {"a": {"variables": "age", "classifier": "svm"}}
    assert require_trainable(dataset, study(clinical, validation={"pool": "mean"})) is None
    for plan in (study(clinical), study({"a": {"features": "*", "classifier": "svm"}}, validation={"pool": "mean"})):
        with pytest.raises(InputError, match="10,002"):
            require_trainable(dataset, plan)


@pytest.mark.parametrize("kind", ["events", "others", "deaths"])
@pytest.mark.parametrize(("count", "classifier"), [(19, "ridge"), (20, "logistic")])
def test_shrinking_counts_patients_with_the_rarer_outcome(kind, count, classifier):
    event = (np.arange(70) < count) != (kind == "others")
    dataset = repeated(replace(simulate(70, 4), outcome=1.0 * event, time=1.0 + np.arange(70) * 9 % 70), [2] * 70)
    outcome = {"time": "t", "horizon": 30, "analysis": "survival"} if kind == "deaths" else {}
    plan = study({"a": {"variables": "all"}}, clinical=dataset.features, outcome=outcome, validation=QUICK)
    assert train(dataset, plan).models["a"].choices.classifier == classifier


@pytest.mark.parametrize(
    ("counts", "ordered", "names"),
    [
        ([30, 25, 4, 20], True, ["x=q", "x=r or s"]),
        ([30, 15, 4, 20], True, ["x=q or r", "x=s"]),
        ([30, 15, 5, 20], True, ["x=q", "x=r", "x=s"]),
        ([20, 15, 4, 30], False, ["x=q", "x=r or s"]),
        ([10, 9, 3, 7], True, ["x=q", "x=r", "x=s"]),
        ([10, 9, 2, 7], True, ["x=q", "x=r or s"]),
    ],
)
def test_a_level_is_rare_by_its_patients(counts, ordered, names):
    codes = np.repeat(np.arange(4), counts)
    patients = np.repeat(np.arange(len(codes)), np.array([3, 1, 4, 2])[codes])
    target = Target(patients % 2.0, np.ones(len(patients)), patients)
    variable = Variable(name="x", kind="categorical", levels=tuple("pqrs"))
    assert [
        term.name for term in encode(variable, codes[patients], target, ordered=ordered, alone=False).terms
    ] == names


def test_an_unseen_level_stands_with_the_commonest_of_its_group():
    codes = np.repeat([0, 1, 2], [40, 20, 2])
    variable = Variable(name="x", kind="categorical", levels=tuple("pqrs"))
    assert stand_in(variable, "s", codes, np.arange(62), ordered=True) == "q"
    assert stand_in(variable, "s", codes, np.arange(62), ordered=False) == "p"


def test_the_raw_scale_needs_two_units_of_likelihood_from_patients():
    gains = []
    for seed in range(25):
        random = np.random.default_rng(seed)
        values = random.lognormal(0, 1, 80)
        label = 1.0 * (values + random.logistic(size=80) > 1.3)
        gains.append(stats.logistic(values, label).loglik - stats.logistic(np.log(values), label).loglik)
        patients = np.repeat(np.arange(80), 3)
        target = Target(label[patients], np.ones(240), patients)
        (term,) = encode(Variable(name="x", kind="numeric"), values[patients], target, ordered=False, alone=False).terms
        assert term.name == ("x" if gains[-1] > 2 else "ln(x)")
    assert np.histogram(gains, [-9, 1, 2, 3, 99])[0].all()


@pytest.mark.parametrize("is_cox", [False, True])
def test_screening_tests_patients_on_the_rows_that_have_the_value(is_cox):
    dataset = uneven()
    label, weight = stats.horizon_outcome(dataset.time, dataset.outcome, 30)
    patients = pd.factorize(dataset.patients)[0]
    target = Target(label, weight, patients, (dataset.time, dataset.outcome) if is_cox else None)
    x = np.column_stack([dataset.table["noise"], dataset.table["stage"] == "B"])
    fit = stats.cox(x, *target.survival, groups=patients) if is_cox else stats.logistic(x, label, weight, patients)
    p = fit.wald_p(range(2) if is_cox else range(1, 3))
    terms = [Term(name, "variable", "x") for name in "ab"]
    for limit, kept in [(p * 0.999, ()), (p * 1.001, ("x",))]:
        assert (
            choose_variables(ModelSettings(variables=("x",), screen_p=limit), terms, x, np.nan_to_num(x), target)
            == kept
        )


def test_stepwise_regression_counts_each_draw_of_a_patient_once():
    dataset = uneven()
    patients = pd.factorize(dataset.patients)[0]
    draws = patients % 3
    rows = np.repeat(np.arange(len(patients)), draws)
    weight = 1 + patients % 4 / 2
    target = Target(dataset.outcome, weight, patients, draws=1.0 * draws).take(rows)
    first = np.unique(patients, return_index=True)[1]
    once = np.repeat(first, draws[first])
    age = dataset.table["age"][:, None]
    expected = stats.logistic(age[once], dataset.outcome[once], weight[once])
    assert _by_patient(age[rows], target).loglik == pytest.approx(expected.loglik)


@pytest.mark.parametrize(("direction", "kept"), [("forward", ()), ("backward", ("a", "b"))])
def test_stepwise_selection_goes_in_the_studys_direction(direction, kept):
    """Only the difference of the two variables tells anything."""
    random = np.random.default_rng(0)
    label = np.arange(100) % 2.0
    common = np.repeat(random.normal(0, 30, 50), 2)
    x = np.column_stack([common, common + label + random.normal(size=100)])
    terms = [Term(name, "variable", name) for name in "ab"]
    model = ModelSettings(variables=("a", "b"), stepwise=direction)
    assert choose_variables(model, terms, x, x, Target(label, np.ones(100), np.arange(100))) == kept


@pytest.mark.parametrize(("inputs", "remark"), [(6, ""), (7, "separate"), (15, "separate"), (16, "too many")])
def test_separated_regression_is_firths_up_to_a_fifth_of_the_rows(inputs, remark):
    z = np.random.default_rng(0).normal(size=(30, inputs))
    target = Target(1.0 * (z[:, 0] > 0), np.ones(30), np.arange(30))
    *_, fitted = fit_classifier("logistic", z, target, Tuning((0,), 3, 10))
    assert remark in fitted.remark
    assert fitted.firth == (not remark)


def test_a_saved_model_knows_its_gaps_its_size_feature_and_only_the_trainings_range():
    dataset = uneven()
    sets = np.where(dataset.centres == "north", "test", "train")
    table = dataset.table | {"a_shape_Area": dataset.table["age"], "a_shape_Volume": dataset.table[REGION_SIZE]}
    table["f0"][np.argmax(sets == "test")] = np.nan
    dataset = replace(dataset, table=table, split=sets, features=[*dataset.features, "a_shape_Area", "a_shape_Volume"])
    models = {
        "a": {"features": "f[013]", "classifier": "logistic"},
        "whole": {"features": "f[34]", "classifier": "logistic", "selection": {"missing": "neighbours"}},
        "size": {"comparator": "size"},
        "lesion": {"variables": "lesion"},
    }
    plan = study(models, clinical=["lesion"], split="set", validation={**QUICK, "pool": "mean"})
    trained = {name: each.model for name, each in train(dataset, plan).models.items()}
    assert list(trained["a"].facts.features_with_gaps) == ["f0", "f1"]
    assert not trained["whole"].predictor.holds_training_rows
    assert trained["size"].facts.size_feature == "a_shape_Volume"
    scaling = trained["lesion"].predictor.scaling
    lesion = table["lesion"][sets == "train"]
    assert [scaling.low[0], scaling.high[0]] == [lesion.min(), lesion.max()]


def test_a_new_centre_is_harmonised_by_its_calibration_cases_alone():
    dataset = uneven()
    calibrates = (dataset.centres == "east") & (pd.factorize(dataset.patients)[0] % 2 == 0)
    keys = {"cohort": {"centre": "site"}, "split": {"external": "east"}, "selection": {"harmonise": "combat"}}
    plan = study({"a": {"features": "f[03]", "classifier": "logistic"}}, validation=QUICK, **keys)
    model = train(replace(dataset, calibration=calibrates), plan).models["a"].model
    harmonised = model.inputs({**dataset.table, "centre": dataset.centres})["f3"]
    assert harmonised[calibrates].mean() == pytest.approx(dataset.table["f3"][dataset.centres != "east"].mean())
