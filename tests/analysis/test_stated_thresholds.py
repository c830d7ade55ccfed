"""The key `threshold`, from the study to the results, the model file and `evaluate`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import chi2
from support.tables import simulate, study, uneven
from typer.testing import CliRunner

import hepatomics
from hepatomics import analysis
from hepatomics.analysis.results import Results
from hepatomics.cli import app
from hepatomics.errors import InputError
from hepatomics.learning import require_trainable, train
from hepatomics.model import load_model, save_model
from hepatomics.report.contents import compose
from hepatomics.report.document import Table
from hepatomics.study.schema import Study

DATA = simulate(150, 3)
EVENT = DATA.outcome == 1
QUICK = {"repeats": 1, "interval_samples": 100}
MODEL = {"m": {"features": "*", "classifier": "logistic"}}


def analysed(models=MODEL, dataset=DATA, **keys):
    plan = study(models, **{"validation": QUICK, **keys})
    training = train(dataset, plan)
    return training, analysis.analyse(dataset, training, plan)


def counts(called, event=EVENT):
    cells = {"tp": called & event, "fp": called & ~event, "tn": ~called & ~event, "fn": ~called & event}
    return {name: rows.sum() for name, rows in cells.items()}


def tables(results):
    return {table.name for table in compose(results).all(Table)}


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (0.2, (None, None, (0.2,))),
        ("20 %", (None, None, (0.2,))),
        ("0,2", (None, None, (0.2,))),
        ("10%, 57%", (None, None, (0.1, 0.57))),
        ({"sensitivity": 0.9}, (0.9, None, ())),
        ("95% Specificity", (None, 0.95, ())),
        (["specificity 80%", {"sensitivity": "100%"}], (1, 0.8, ())),
        ("Youden", (None, None, ())),
    ],
)
def test_ways_to_write_it(typed, expected):
    plan = study(threshold=typed)
    rule = plan.threshold_of("radiomics")
    assert (rule.sensitivity, rule.specificity, rule.risks) == expected
    assert Study.parse(plan.model_dump(mode="json")).threshold_of("radiomics") == rule


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"threshold": 20}, "not a share"),
        ({"threshold": "LR-4"}, "belongs under its comparator"),
        ({"threshold": [0.5, 0.1]}, "must be the lower"),
        ({"threshold": [0.1, 0.2, 0.3]}, "one cut, or two"),
        ({"threshold": [0.1, "specificity 90%"]}, "both fixed"),
        ({"threshold": {"ppv": 0.9}}, "no threshold"),
        ({"models": {"m": {"comparator": "stage", "threshold": "D"}}}, "one of: A, B, C"),
        ({"models": {"m": {"comparator": "stage", "threshold": ["C", "B"]}}}, "no grey zone"),
        ({"models": {"m": {"comparator": "age", "threshold": "old"}}}, "Write a number"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(InputError, match=message):
        require_trainable(DATA, study(**keys))


def test_levels_without_an_order_cannot_be_cut():
    causes = np.array(["HBV", "HCV", "alcohol"] * 50, dtype=object)
    with pytest.raises(InputError, match="no order"):
        analysed(
            {"m": {"comparator": "stage", "threshold": "HCV"}}, replace(DATA, table=DATA.table | {"stage": causes})
        )


def test_a_target_is_fixed_without_the_fold_that_it_calls():
    training, results = analysed(threshold=["sensitivity 90%", "specificity 90%"])
    cv = training.models["m"].predictions["cv"]
    score = cv.probability

    def cuts(rows):
        """Between the score that the target needs and its neighbour."""
        events = np.sort(score[rows & EVENT])
        others = np.sort(score[rows & ~EVENT])[::-1]
        lowest, highest = events[len(events) // 10], others[len(others) // 10]
        own = score[rows]
        return (lowest + own[own < lowest].max()) / 2, (highest + own[own > highest].min()) / 2

    low, high = np.array([cuts(cv.folds[0] != fold) for fold in cv.folds[0]]).T
    found = results.models["m"]["cv"]
    assert found.confusion.model_dump() == counts(score >= high)
    for zone, rows in [(found.triage.ruled_out, score < low), (found.triage.grey, (score >= low) & (score < high))]:
        assert (zone.events, zone.non_events) == ((rows & EVENT).sum(), (rows & ~EVENT).sum())
    model = training.models["m"].model
    assert (model.rule_out, model.threshold) == approx(cuts(cv.folds[0] >= 0))
    assert found.threshold_ci is None


def test_a_comparator_is_cut_at_its_own_values_whatever_training_finds():
    age = DATA.table["age"]
    models = MODEL | {"level": {"comparator": "stage", "threshold": "b"}, "risk": {"comparator": "age"}}
    models["reversed"] = {"comparator": "age", "threshold": "below 55"}
    clinical = {"age": {"log": True}, "stage": None}
    training, results = analysed(models, threshold="30%", clinical=clinical)
    risks = {name: trained.predictions["cv"].for_calibration for name, trained in training.models.items()}
    called = {"m": risks["m"] >= 0.3, "level": DATA.table["stage"] != "A", "risk": risks["risk"] >= 0.3}
    for name, rows in (called | {"reversed": age < 55}).items():
        assert results.models[name]["cv"].confusion.model_dump() == counts(rows)
    (pair,) = (pair for pair in results.comparisons if (pair.b, pair.set) == ("level", "cv"))
    gained = (EVENT & called["m"] & ~called["level"]).sum()
    lost = (EVENT & ~called["m"] & called["level"]).sum()
    assert (pair.sensitivity.only_a, pair.sensitivity.only_b) == (gained, lost)
    assert pair.sensitivity.difference.p == approx(chi2.sf((gained - lost) ** 2 / (gained + lost) / 2, 1))
    assert {"thresholds", "mcnemar"} <= tables(results)


def test_pooled_rows_with_gaps_and_censoring():
    dataset = uneven(120)
    models = {"m": {"comparator": "noise", "threshold": [-0.5, "above 0.5"]}}
    keys = {"validation": QUICK | {"pool": "mean"}, "outcome": {"time": "t", "horizon": 20}}
    training, results = analysed(models, dataset, **keys)
    _, first = np.unique(dataset.patients, return_index=True)
    noise, time, event = (values[first] for values in (dataset.table["noise"], dataset.time, dataset.outcome))
    had_event = (event == 1) & (time <= 20)
    assert results.models["m"]["cv"].triage.grey.events == (had_event & (np.abs(noise) <= 0.5)).sum()
    calls = training.models["m"].model.call(dataset.table, dataset.patients)
    assert (calls.count(""), calls.count("ruled in")) == (np.isnan(noise).sum(), (noise > 0.5).sum())


def test_without_the_key_nothing_is_added():
    training, results = analysed(MODEL | {"age": {"comparator": "age"}})
    assert not {"thresholds", "grey-zone", "mcnemar", "centres", "subgroup-tests"} & tables(results)
    assert training.models["m"].model.threshold_rule == ()
    assert "threshold" not in results.study


def test_the_saved_model_calls_new_patients(tmp_path):
    models = {"m": MODEL["m"] | {"threshold": ["20%", "70%"]}, "level": {"comparator": "stage", "threshold": "C"}}
    training, _ = analysed(models | {"plain": {"comparator": "age"}})
    new = simulate(40, 3, seed=1)
    pd.DataFrame({"patient": new.patients, **new.table}).to_csv(sheet := tmp_path / "new.csv", index=False)
    scored = {}
    for name, trained in training.models.items():
        save_model(trained.model, tmp_path / f"{name}.zip")
        scored[name] = hepatomics.predict(tmp_path / f"{name}.zip", sheet, jobs=1)
    zones = pd.cut(scored["m"].probability, [0, 0.2, 0.7, 1], labels=["ruled out", "grey zone", "ruled in"])
    assert scored["m"].call.tolist() == zones.tolist()
    assert scored["level"].call.eq("positive").tolist() == (new.table["stage"] == "C").tolist()
    assert "call" not in scored["plain"]
    model = load_model(tmp_path / "level.zip")
    results = analysis.validate(model, model.predict(new.table), new.outcome, cut_values=model.cut_values(new.table))
    assert results.models["level"]["all"].confusion.model_dump() == counts(new.table["stage"] == "C", new.outcome == 1)


def test_two_readers_get_mcnemars_test_unasked(tmp_path):
    first, second = DATA.table["age"] > 58, DATA.table["stage"] != "A"
    columns = {"patient": DATA.patients, "outcome": DATA.outcome, "a": np.where(first, "yes", "no"), "b": second * 1}
    pd.DataFrame(columns).to_csv(sheet := tmp_path / "readers.csv", index=False)
    results = hepatomics.evaluate(sheet, "outcome", ["a", "b"], tmp_path / "out", jobs=1)
    only_first, only_second = (~EVENT & ~first & second).sum(), (~EVENT & first & ~second).sum()
    expected = chi2.sf((only_first - only_second) ** 2 / (only_first + only_second), 1)
    assert results.comparisons[0].specificity.difference.p == approx(expected)
    assert "mcnemar" in tables(results)


def test_evaluate_takes_a_threshold_for_all_and_one_for_a_score(tmp_path):
    risk = np.random.default_rng(0).beta(2 + EVENT, 3)
    grade = np.digitize(DATA.table["age"], [50, 58, 66]) + 2
    columns = {"patient": DATA.patients, "outcome": DATA.outcome, "ours": risk, "lirads": grade}
    pd.DataFrame(columns).to_csv(sheet := tmp_path / "scores.csv", index=False)
    command = ["evaluate", str(sheet), "--scores", "ours,lirads", "-o", str(tmp_path / "out"), "--jobs", "1"]
    CliRunner().invoke(app, [*command, "--threshold", "30%,60%", "--threshold", "lirads=4"], catch_exceptions=False)
    results = Results.load(tmp_path / "out" / "results.json")
    assert results.models["lirads"]["all"].confusion.model_dump() == counts(grade >= 4)
    assert results.models["ours"]["all"].triage.ruled_out.events == (EVENT & (risk < 0.3)).sum()
    assert not any("chosen on these" in worry.text for worry in results.worries)
    results = analysis.evaluate(DATA.outcome, {"ours": risk}, threshold={"sensitivity": 0.8})
    assert results.models["ours"]["all"].confusion.tp == np.ceil(0.8 * EVENT.sum())
    assert any("chosen on these" in worry.text for worry in results.worries)
    for threshold, message in [("20%", "cannot be cut at a risk"), ({"lirad": 4}, "not among the scores")]:
        with pytest.raises(InputError, match=message):
            analysis.evaluate(DATA.outcome, {"lirads": grade}, threshold=threshold)
