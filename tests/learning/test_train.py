import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.tables import simulate, study

from hepatomics import stats
from hepatomics.errors import InputError, collecting_notes
from hepatomics.learning import train
from hepatomics.learning.trainer import _prepare
from hepatomics.learning.validation.model_fitter import ModelFitter
from hepatomics.learning.validation.resampling import fit_final
from hepatomics.model import CENTRE, REGION_SIZE, Model
from hepatomics.model.archive import pack, unpack
from hepatomics.runtime.cache import Cache

FOUR = {
    "radiomics": {"features": "*"},
    "size": {"comparator": "size"},
    "clinical": {"variables": "all"},
    "combined": {"score": "radiomics", "variables_of": "clinical"},
}
EVERY_KIND = {
    name: {"features": "*", "classifier": name, "trees": 20}
    for name in ["blend", "logistic", "lasso", "ridge", "svm", "tree", "forest"]
}
EVERY_STEP = ["agreement", "variance", "correlation", "univariable", "lasso", "elimination"]
QUICK = {"folds": 3, "inner_folds": 3}


def auc(dataset, predictions):
    return stats.auc(dataset.outcome[predictions.rows], predictions.probability)


def test_near_copies_of_noise_average_an_auc_of_a_half():
    datasets = [simulate(100, 800, rows=3, signal=0, seed=seed) for seed in range(4)]
    aucs = [auc(data, train(data, study()).models["radiomics"].predictions["cv"]) for data in datasets]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.07)


def test_the_default_finds_the_planted_features_with_a_short_formula():
    dataset = simulate(300, 200)
    models = train(dataset, study(FOUR, split={"test_share": 0.3})).models
    weights = models["radiomics"].model.formula.standardised
    assert sorted(weights, key=weights.get)[:: len(weights) - 1] == ["f1", "f0"]
    assert len(weights) <= 30
    assert models["radiomics"].frequency["f0"] == 1
    assert list(models["combined"].predictions) == ["train", "cv", "test"]
    for name in ("cv", "test"):
        found = {model: auc(dataset, trained.predictions[name]) for model, trained in models.items()}
        assert found["combined"] > found["radiomics"] > found["size"] > 0.6
    assert models["combined"].model.columns == ("age", "stage", "noise")


def score_learnt_from(dataset, plan, name):
    *_, data = _prepare(dataset, plan)
    return fit_final(data, [name])[name].score_out_of_fold


def test_the_combined_model_learns_from_out_of_fold_scores():
    """A forest is nearly perfect on its own rows. Learning from that would leave the clinical variables no weight."""
    dataset = simulate(200)
    plan = study({**FOUR, "radiomics": EVERY_KIND["forest"]}, validation=QUICK)
    assert auc(dataset, train(dataset, plan).models["radiomics"].predictions["train"]) > 0.9
    assert 0.6 < stats.auc(dataset.outcome, score_learnt_from(dataset, plan, "combined")) < 0.85


def test_the_best_score_and_classifier_are_chosen_inside_training():
    models = {
        "noise": {"features": "f2*", "classifier": "ridge"},
        "signal": {"features": ["f0", "f1"], "classifier": ["tree", "logistic"]},
        "both": {"score": ["noise", "signal"], "variables": "age"},
    }
    trained = train(simulate(150), study(models, validation=QUICK)).models
    assert trained["both"].choices.score == "signal"
    assert trained["signal"].choices.classifier == "logistic"
    assert trained["signal"].choices.candidates["logistic"] > trained["signal"].choices.candidates["tree"]


def test_test_patients_change_nothing_that_was_learnt():
    dataset = simulate(split=["train"] * 60 + ["later"] * 20)
    plan, late = study(FOUR, split="set", selection=EVERY_STEP, validation=QUICK), np.arange(80) >= 60
    table = {name: np.where(late, values[::-1], values) for name, values in dataset.table.items()}
    other = replace(dataset, table=table, outcome=np.where(late, 1 - dataset.outcome, dataset.outcome))
    for before, after in zip(train(dataset, plan).models.values(), train(other, plan).models.values(), strict=True):
        assert pack(before.model) == pack(after.model)
        assert before.predictions["later"].probability.tolist() != after.predictions["later"].probability.tolist()


def test_the_order_of_work_and_the_other_models_change_no_number():
    def shuffled(function, items):
        items = list(items)
        with ThreadPoolExecutor(2) as pool:
            futures = {
                index: pool.submit(function, items[index])
                for index in random.Random(0).sample(range(len(items)), len(items))
            }
        return [futures[index].result() for index in range(len(items))]

    models = {**FOUR, "radiomics": EVERY_KIND["forest"]}
    dataset, validation = simulate(50), {**QUICK, "repeats": 2, "bootstrap": 3, "permutations": 1}
    first = train(dataset, study(models, validation=validation)).models
    again = train(dataset, study({"svm": EVERY_KIND["svm"], **models}, validation=validation), map=shuffled).models
    assert {name: pack(trained) for name, trained in first.items()} == {name: pack(again[name]) for name in first}
    other = train(dataset, study(models, validation=QUICK, seed=1)).models
    assert pack(other["radiomics"].model) != pack(first["radiomics"].model)


def test_a_second_run_fits_only_what_changed(tmp_path):
    dataset, cache = simulate(50), Cache(tmp_path)

    def entries():
        return list(tmp_path.glob("*/*.entry"))

    def fitted(dataset, models):
        known = len(entries())
        training = train(dataset, study(models, validation=QUICK), cache=cache)
        return len(entries()) - known, [pack(trained) for trained in training.models.values()]

    count, first = fitted(dataset, FOUR)
    assert (count, fitted(dataset, FOUR)) == (4, (0, first))
    train(dataset, study(FOUR, validation=QUICK), cache=cache, map=None)
    assert fitted(dataset, {**FOUR, "clinical": {"variables": ["age"]}})[0] == 2
    assert fitted(replace(dataset, table={**dataset.table, "f9": dataset.table["f9"] + 1}), FOUR)[0] == 2
    assert fitted(replace(dataset, table={**dataset.table, REGION_SIZE: dataset.table["age"]}), FOUR)[0] == 1
    for entry in entries():
        entry.write_bytes(entry.read_bytes()[:-40])
    assert fitted(dataset, FOUR)[1] == first


def test_a_changed_model_is_the_only_one_fitted_also_with_a_bootstrap(monkeypatch, tmp_path):
    dataset, cache, validation = simulate(50), Cache(tmp_path), {**QUICK, "bootstrap": 2}
    changed = study({**FOUR, "size": {"comparator": "age"}}, validation=validation)
    train(dataset, study(FOUR, validation=validation), cache=cache)
    afresh, asked, fit = train(dataset, changed).models, set(), ModelFitter.fit
    monkeypatch.setattr(ModelFitter, "fit", lambda self, name, *rest: asked.add(name) or fit(self, name, *rest))
    again = train(dataset, changed, cache=cache).models
    assert asked == {"size"}
    assert [pack(each) for each in again.values()] == [pack(each) for each in afresh.values()]


@pytest.mark.parametrize("folds", [5, "leave one patient out"])
def test_folds_do_not_break_a_signs_ties_against_it(folds):
    dataset = simulate(60)
    sign = dataset.table["noise"] = (dataset.table["f0"] > 0).astype(float)
    trained = train(dataset, study({"sign": {"comparator": "noise"}}, validation={"folds": folds})).models["sign"]
    assert auc(dataset, trained.predictions["cv"]) == pytest.approx(stats.auc(dataset.outcome, sign))


@pytest.mark.parametrize(("shift", "turned"), [(0.2, False), (2, True)])
def test_a_liver_score_keeps_its_direction_unless_the_data_refute_it(shift, turned):
    dataset = simulate(60)
    dataset = replace(dataset, outcome=np.arange(60.0) % 2)
    albumin = 3 + 0.2 * (np.repeat(np.linspace(-1.7, 1.7, 30), 2) + shift * dataset.outcome)
    dataset.table.update(albumin=albumin, bilirubin=np.ones(60))
    units = {"albumin": {"unit": "g/dL"}, "bilirubin": {"unit": "mg/dL"}}
    plan = study({"a": {"comparator": "albi"}}, clinical={"albi": {"score": "albi", "using": units}})
    found = auc(dataset, train(dataset, plan).models["a"].predictions["cv"])
    assert found == pytest.approx(stats.auc(dataset.outcome, albumin if turned else -albumin))


def test_a_comparator_with_many_levels_gains_nothing_from_noise():
    found = []
    for seed in range(10):
        dataset = simulate(80, 2, signal=0, seed=seed)
        dataset.table["stage"] = np.array(list("ABCDEFGH") * 10, dtype=object)
        predictions = train(dataset, study({"a": {"comparator": "stage"}})).models["a"].predictions
        found.append([auc(dataset, predictions[name]) for name in ("train", "cv")])
    assert np.mean(found, axis=0)[0] > 0.62
    assert np.mean(found, axis=0)[1] < 0.53


def test_a_category_that_only_test_patients_have_changes_no_fit():
    dataset = simulate(split=["train"] * 70 + ["later"] * 10)
    plan = study({"a": {"variables": "all", "classifier": "ridge"}}, split="set")
    other = replace(dataset, table={**dataset.table, "stage": np.append(dataset.table["stage"][:70], ["0"] * 10)})
    with collecting_notes() as notes:
        before, after = (train(each, plan).models["a"].model.formula for each in (dataset, other))
    assert before.coefficients == pytest.approx(after.coefficients, rel=1e-9)
    assert [each.text for each in notes] == ["No training patient has 'stage' 0, so models take it for A."]


def test_a_category_that_training_lacks_is_flagged_in_a_new_patient():
    dataset = simulate()
    plan = study({"a": {"variables": "all"}}, clinical={"age": None, "stage": {"levels": ["A", "B", "C", "D"]}})
    model = unpack(pack(train(dataset, plan).models["a"].model), Model)
    assert model.out_of_range({"age": [60] * 4, "stage": ["A", "C", "d", ""]}) == [(), (), ("stage",), ()]


@pytest.mark.parametrize("stepwise", ["none", "backward"])
def test_a_test_patients_2_changes_nothing_for_a_variable_of_0_and_1(stepwise):
    dataset, found = simulate(split=["train"] * 70 + ["later"] * 10), []
    for last in (1, 2):
        dataset.table["noise"] = np.r_[[np.nan] * 12, dataset.table["f0"][12:-1] > 0.0005, last]
        plan = study({"a": {"variables": "all", "stepwise": stepwise}}, split="set")
        predictions = train(dataset, plan).models["a"].predictions
        found.append([predictions[name].probability for name in ("train", "cv")])
    assert np.array(found[0]) == pytest.approx(np.array(found[1]), abs=1e-12)


def test_a_missing_category_is_filled_alike_in_fitting_and_in_scoring():
    dataset = simulate(200)
    dataset.table["stage"][:60] = ""
    model = train(dataset, study({"a": {"variables": ["stage", "age"]}})).models["a"].model
    scored = np.column_stack(list(model.inputs(dataset.table).values()))
    assert list(model.formula.coefficients.values()) == pytest.approx(stats.logistic(scored, dataset.outcome).coef[1:])


def test_many_variables_are_shrunk_unless_the_study_says_otherwise():
    dataset = simulate(80, 20)
    dataset.table["f19"][:50] = np.nan
    models = {"default": {"variables": "all"}, "plain": {"variables": "all", "classifier": "logistic"}}
    trained = train(dataset, study({**models, "few": {"variables": ["f0", "f1"]}}, clinical=dataset.features)).models
    assert [each.choices.classifier for each in trained.values()] == ["ridge", "logistic", "logistic"]
    assert "'f19' is missing in over half" in trained["plain"].notes[0]


def test_a_score_counts_alike_from_bold_and_timid_inner_fits():
    """Plain regression on many features is far bolder in some folds than in others."""
    dataset = simulate(70, 12, signal=2)
    models = {"a": EVERY_KIND["logistic"], "b": {"score": "a", "variables": "age"}}
    score = score_learnt_from(dataset, study(models), "b")
    assert score.std() == pytest.approx(1, abs=0.2)
    assert stats.auc(dataset.outcome, score) > 0.75


def test_pooled_rows_give_one_median_a_patient():
    dataset, steps = simulate(40, rows=4), []
    plan = study(FOUR, validation={**QUICK, "pool": "median", "repeats": 2, "bootstrap": 2})
    trained = train(dataset, plan, progress=lambda done, total: steps.append((done, total))).models["combined"]
    by_row = pd.Series(trained.model.predict(dataset.table)).groupby(dataset.patients).median()
    assert trained.predictions["train"].probability == pytest.approx(by_row.to_numpy())
    assert trained.predictions["cv"].by_repeat.shape == trained.bootstrap.probability.shape == (2, 40)
    assert trained.bootstrap.counts.sum(axis=1).tolist() == [40, 40]
    assert (steps[0], steps[-1]) == ((0, 9), (9, 9))
    with pytest.raises(InputError, match="differ in outcome"):
        train(replace(dataset, outcome=np.arange(160) % 2), plan)


def test_the_bootstrap_repeats_selection_and_shows_its_optimism():
    dataset = simulate(60, 300, signal=0)
    models = {"a": {"features": "*", "classifier": "logistic"}}
    plan = study(models, selection=[{"step": "univariable", "at_most": 5}], validation={"bootstrap": 25})
    trained = train(dataset, plan).models["a"]
    samples = zip(trained.bootstrap.counts, trained.bootstrap.probability, strict=True)
    assert auc(dataset, trained.predictions["train"]) > 0.8
    assert np.mean([stats.auc(dataset.outcome[n == 0], p[n == 0]) for n, p in samples]) < 0.6


@pytest.mark.parametrize("mixed", [False, True])
def test_permutations_lose_the_signal(mixed):
    dataset = simulate(80, 4, rows=1 if mixed else 2)
    dataset = replace(dataset, patients=[str(row // 2) for row in range(80)]) if mixed else dataset
    plan = study({"a": EVERY_KIND["logistic"]}, validation={"folds": 3, "permutations": 20})
    trained = train(dataset, plan).models["a"]
    assert trained.null_aucs.max() < auc(dataset, trained.predictions["cv"])
    assert trained.null_aucs.mean() == pytest.approx(0.5, abs=0.06)


def test_censoring_weights_recover_the_true_risk():
    dataset = simulate(1500, 3, signal=0, survival=True)
    model = train(dataset, study({"a": {"comparator": "age"}}, outcome={"time": "t", "horizon": 40})).models["a"].model
    known = (dataset.time > 40) | (dataset.outcome == 1)
    assert np.mean((dataset.time <= 40)[known]) > 0.86
    assert model.predict(dataset.table).mean() == pytest.approx(1 - np.exp(-40 / 24), abs=0.03)


def test_a_lasso_that_keeps_nothing_says_so_and_scores_a_half():
    dataset = simulate(40, signal=0)
    selection = [{"step": "univariable", "p": 1e-9}, "lasso"]
    plan = study(FOUR, selection=selection, validation={"folds": "leave one patient out"})
    with collecting_notes() as notes:
        models = train(dataset, plan).models
    assert auc(dataset, models["radiomics"].predictions["cv"]) == 0.5
    assert models["radiomics"].model.predict(dataset.table) == pytest.approx(np.full(40, dataset.outcome.mean()))
    assert models["combined"].model.features == ()
    assert ["same probability" in notes[0].text, "left out" in notes[-1].text] == [True, True]


def awkward(kind):
    dataset = simulate(12 if kind == "twelve patients" else 60, 6, survival=True)
    table, outcome = dict(dataset.table), dataset.outcome
    if kind == "separated":
        outcome = (table["f0"] > 0).astype(float)
        table |= {"f0": table["f0"] + outcome, "age": table["age"] + 100 * outcome}
    elif kind in ("three events", "eight events"):
        outcome = (np.arange(60) < (3 if kind == "three events" else 8)).astype(float)
    elif kind == "twelve patients":
        outcome = np.arange(12.0) % 2
    elif kind == "useless columns":
        table |= {"f2": np.full(60, np.nan), "f3": np.full(60, 0.1), "f4": table["f0"], "noise": np.full(60, 2.5)}
        table |= {"f5": np.where(np.arange(60) == 3, np.inf, np.arange(60) == 4), "f1": 1e300 * table["f1"]}
    elif kind == "nothing varies":
        table |= dict.fromkeys([*dataset.features, REGION_SIZE], np.ones(60))
    time = np.where(outcome > 0, 1, 10) + np.arange(len(outcome)) % 3
    second = dataset.second_reading | {"f0": table["f0"][dataset.second_rows]}
    return replace(dataset, table=table, outcome=outcome, time=time, second_reading=second)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("outcome", [{}, {"time": "t", "horizon": 5, "analysis": "survival"}], ids=["binary", "cox"])
@pytest.mark.parametrize(
    "kind", ["separated", "three events", "eight events", "twelve patients", "useless columns", "nothing varies"]
)
def test_awkward_cohorts_finish_with_proper_probabilities(kind, outcome):
    models = {**EVERY_KIND, **FOUR, "radiomics": {**EVERY_KIND["logistic"], "selection": EVERY_STEP}}
    dataset = awkward(kind)
    training = train(dataset, study(models, outcome=outcome, validation={"folds": 2, "inner_folds": 2, "bootstrap": 1}))
    for name, trained in training.models.items():
        trained.model.check()
        for values in [*(each.probability for each in trained.predictions.values()), trained.bootstrap.probability]:
            assert ((values >= 0) & (values <= 1)).all(), name
        if kind == "separated" and name != "size":
            assert auc(dataset, trained.predictions["cv"]) > 0.95, name
    assert training.models["clinical"].choices.firth or kind != "separated" or outcome


def test_features_that_the_second_reader_disturbs_are_dropped():
    dataset = simulate(features=4)
    second = dataset.second_reading
    second |= {"f0": second["f0"][::-1], "f2": np.full(40, np.nan), "f3": second["f3"] + 0.2 * second["f3"].std()}
    for step, kept in [({}, ("f1", "f3")), ({"shift_p": 0.001}, ("f1",))]:
        plan = study({"a": EVERY_KIND["logistic"]}, selection=[{"step": "agreement", **step}])
        assert train(dataset, plan).models["a"].model.features == kept


def test_combat_needs_calibration_cases_from_a_new_centre_and_never_scores_them():
    centres = np.repeat(["A", "B", "C"], 80)
    dataset = simulate(240, 8, centres=centres.tolist())
    for name in dataset.features:
        dataset.table[name] += 4 * dataset.table[name].std() * np.repeat([0, 1, -2], 80)
    keys = {"cohort": {"centre": "site"}, "split": {"external": "C"}, "selection": {"harmonise": "combat"}}
    with pytest.raises(InputError, match="centre 'C'"):
        train(dataset, study(**keys))
    trained = train(replace(dataset, calibration=np.arange(240) >= 210), study(**keys)).models["radiomics"]
    external = trained.predictions["C"]
    assert external.rows.tolist() == list(range(160, 210))
    assert external.probability.mean() == pytest.approx(dataset.outcome[160:210].mean(), abs=0.15)
    assert auc(dataset, trained.predictions["cv"]) > 0.75
    with pytest.raises(InputError, match="never seen 'D'"):
        trained.model.predict({**dataset.table, CENTRE: ["D"] * 240})


def test_training_does_not_load_scikit_learn():
    code = "import sys; from hepatomics.learning import train; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_pooling_refuses_a_patients_value_that_only_their_first_row_gives():
    dataset, plan = simulate(40, rows=3), study({"a": {"variables": ["age"]}}, validation={"pool": "median"})
    dataset.table["age"][:3] = dataset.table["noise"][4] = np.nan
    assert train(dataset, plan).models["a"].model.columns == ("age",)
    dataset.table["age"][4:6] = np.nan
    with pytest.raises(InputError, match="'patient-0001' give 'age'"):
        train(dataset, plan)


def test_a_sheet_that_never_repeats_a_patients_value_is_refused():
    dataset, plan = simulate(40, rows=2), study({"a": {"variables": ["age"]}})
    dataset.table["age"][1:30:2] = np.nan
    assert train(dataset, plan).models["a"].model.columns == ("age",)
    dataset.table["age"][1::2] = np.nan
    with pytest.raises(InputError, match="'patient-0000' give 'age'"):
        train(dataset, plan)
