"""Competing events, several horizons and a prognosis, from a sheet to the results."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hepatomics
from hepatomics import stats
from hepatomics.assembly.outcomes import event_codes, with_values_named
from hepatomics.cohort import read_cohort
from hepatomics.commands import evaluate, run, validate
from hepatomics.errors import InputError
from hepatomics.runtime.session import RunOptions
from hepatomics.study.outcome import Outcome

R = json.loads((Path(__file__).parents[1] / "stats/follow_up_reference.json").read_text())
COHORT = pd.DataFrame(R["cohort"])
TIMED = {"column": "status", "time": "months", "horizon": 12}
WORDS = ["recurred", "Well", "died", "transplant", "", "well "]


@pytest.fixture(autouse=True)
def without_drawing(monkeypatch):
    for command in (evaluate, run, validate):
        monkeypatch.setattr(command, "publish_report", lambda *_: None)


@pytest.fixture
def sheet(tmp_path):
    random = np.random.default_rng(3)
    table = COHORT[["a", "b", "risk"]].assign(patient=[f"P{row}x" for row in range(120)], months=COHORT.time)
    table["status"] = np.array(["well", "recurred", "died"])[COHORT.event]
    table["mvi"] = (COHORT.a + random.normal(size=120) > 0).astype(int)
    table["set"] = np.where(np.arange(120) % 3, "train", "test")
    table.to_csv(tmp_path / "cohort.csv", index=False)
    return tmp_path / "cohort.csv"


def ran(sheet, outcome, **keys):
    study = {"cohort": {"sheet": str(sheet)}, "outcome": outcome, "clinical": ["a", "b"]}
    study["validation"] = {"repeats": 1, "folds": 3, "interval_samples": 100}
    return hepatomics.run(study | keys, sheet.parent / "out", jobs=1)


def validated(sheet, **options):
    model = sheet.parent / "out/models/clinical.zip"
    return validate.validate_model(model, sheet, sheet.parent / "new", RunOptions(jobs=1), **options)[1]


def codes(tmp_path, cells, **keys):
    rows = "".join(f"p{row},{cell},5\n" for row, cell in enumerate(cells))
    (tmp_path / "cells.csv").write_text(f"patient,status,months\n{rows}")
    cohort = read_cohort(tmp_path / "cells.csv")
    outcome = Outcome.parse(TIMED | keys)
    found = event_codes(cohort, outcome)
    np.testing.assert_array_equal(event_codes(cohort, with_values_named(cohort, outcome)), found)
    return np.nan_to_num(found, nan=9).tolist()


@pytest.mark.parametrize(
    ("cells", "keys", "expected"),
    [
        (WORDS, {"positive": "recurred", "competing": ["Died", "transplant"]}, [1, 0, 2, 2, 9, 0]),
        (WORDS, {"positive": "recurred", "competing": "died"}, [1, 0, 2, 0, 9, 0]),
        (WORDS, {"positive": "recurred", "censored": "well"}, [1, 0, 2, 2, 9, 0]),
        (WORDS, {"positive": "recurred", "censored": ["died", "transplant"]}, [1, 0, 0, 0, 9, 0]),
        (WORDS, {"positive": ["recurred", "died", "transplant"]}, [1, 0, 1, 1, 9, 0]),
        (["0", "1", "2", "2.0"], {"competing": 2}, [0, 1, 2, 2]),
        (["0", "1", "2"], {"positive": 2, "competing": 1}, [0, 2, 1]),
        (["0", "1", "2"], {"positive": 2, "censored": 1}, [0, 0, 1]),
        (["0", "1", "2"], {"positive": 2, "censored": 0}, [0, 2, 1]),
        (["0", "1", "yes", "no"], {}, [0, 1, 1, 0]),
        (["0", "1"], {"competing": 2}, [0, 1]),
        (["recurred", "died"], {"positive": "recurred", "competing": "died"}, [1, 2]),
        (["复发", "死亡", "存活"], {"positive": "复发", "competing": "死亡"}, [1, 2, 0]),
    ],
)
def test_how_each_value_is_read(tmp_path, cells, keys, expected):
    assert codes(tmp_path, cells, **keys) == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, r"holds 'Well', 'died', 'transplant'.*'competing: \[died, transplant\]'.*'censored: \[Well, died, tr"),
        ({"competing": "deid"}, "holds 'deid'. Did you mean 'died'"),
        ({"competing": "death"}, "holds 'death'"),
        ({"competing": ["died", "transplnt"]}, "Did you mean 'transplant'"),
        ({"competing": "died", "censored": "well"}, "'transplant': neither"),
        ({"competing": "died", "censored": "Died"}, "two meanings"),
        ({"competing": "recurred"}, "two meanings"),
    ],
)
def test_an_unclear_value_is_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        codes(tmp_path, WORDS, positive="recurred", **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"competing": "died"}, "need a column of 'time'"),
        (TIMED | {"horizon": [12, 12]}, "each once"),
        (TIMED | {"horizon": [12, -1]}, "greater than 0"),
        (TIMED | {"horizon": []}, "go together"),
        ({"prognosis": {"column": "died"}}, "column of 'time'"),
        ({"prognosis": {"time": "months"}}, "needs the 'column'"),
    ],
)
def test_settings_that_do_not_fit(keys, message):
    with pytest.raises(InputError, match=message):
        Outcome.parse(keys)


def test_a_run_its_model_and_its_study_file_agree(sheet):
    results = ran(sheet, TIMED | {"positive": "recurred", "censored": "well", "horizon": [12.5, 6.5]})
    out = sheet.parent / "out"
    assert (results.outcome.competing, results.outcome.censored) == (("died",), ("well",))
    assert results.sets["train"].competing == ((COHORT.event == 2) & (COHORT.time < 12.5)).sum()
    assert hepatomics.run(out / "study.yaml", sheet.parent / "again", jobs=1).models == results.models

    columns = ["probability", "probability_by_6.5", "probability_by_12.5"]
    scored = hepatomics.predict(out / "models/clinical.zip", sheet, jobs=1)
    written = pd.read_csv(out / "predictions.csv").query("set == 'train'")
    np.testing.assert_allclose(scored[columns], written[columns], rtol=1e-12)

    found = validated(sheet).models["clinical"]["all"]
    curve = stats.cumulative_incidence(COHORT.time, COHORT.event)
    assert [at.observed for at in found.horizons] == pytest.approx(curve.incidence[curve.index([6.5, 12.5])])
    assert [at.predicted for at in found.horizons] == pytest.approx(scored[columns[1:]].mean().tolist())


def test_evaluate_gives_rs_figures(sheet):
    outcome = TIMED | {"positive": "recurred", "competing": "died", "horizon": [12.5, 6.5, 18.5]}
    found = hepatomics.evaluate(sheet, outcome, ["risk"], sheet.parent / "out", jobs=1).models["risk"]["all"]
    assert [at.auc for at in found.horizons] == pytest.approx(R["auc"])
    assert [at.auc for at in found.auc_over_time if at.time in R["horizons"]] == pytest.approx(R["auc"])
    assert [at.brier for at in found.horizons] == [None, pytest.approx(R["brier"][1]), None]
    assert found.c_index == pytest.approx(R["c_index"]["value"])
    high = COHORT.risk > COHORT.risk.median()
    assert found.risk_groups.gray_p == stats.gray_test(COHORT.time, COHORT.event, high).p
    incidence = stats.cumulative_incidence(COHORT.time[high], COHORT.event[high]).incidence[-1]
    assert 1 - found.risk_groups.curves[1].survival[-1] == pytest.approx(incidence)


def test_a_model_that_never_met_a_third_value_predicts_and_is_told_about_it_for_a_report(sheet):
    table = pd.read_csv(sheet)
    table.replace("died", "well").to_csv(sheet, index=False)
    ran(sheet, TIMED | {"positive": "recurred"})
    table.to_csv(sheet, index=False)
    assert len(hepatomics.predict(sheet.parent / "out/models/clinical.zip", sheet, jobs=1)) == 120
    with pytest.raises(InputError, match="--competing"):
        validated(sheet)
    results = validated(sheet, competing=["died"])
    assert results.sets["all"].competing and "may overstate" in str(results.notes)


LATER = {"column": "status", "positive": "recurred", "competing": "died", "time": "months"}


def test_the_predicted_classes_of_unseen_patients_are_followed(sheet):
    table = pd.read_csv(sheet)
    table.loc[3, "months"] = np.nan
    table.to_csv(sheet, index=False)
    results = ran(sheet, {"column": "mvi", "prognosis": LATER}, split="set")
    (later,) = results.prognosis
    assert list(later.models["clinical"]) == ["cv", "test"]
    assert (later.without_follow_up, results.flow.analysed_cases) == (1, 120)

    model = hepatomics.load_model(sheet.parent / "out/models/clinical.zip")
    rows = (table.set == "test") & table.months.notna()
    positive = model.predict(table[rows]) >= model.threshold
    classes = later.models["clinical"]["test"]
    assert [curve.n for curve in classes.curves] == [(~positive).sum(), positive.sum()]
    assert classes.gray_p == stats.gray_test(COHORT.time[rows], COHORT.event[rows], positive).p
    counts = results.models["clinical"]["cv"].confusion
    assert later.models["clinical"]["cv"].curves[1].n == counts.tp + counts.fp

    assert list(validated(sheet).prognosis[0].models["clinical"]) == ["all"]
    table.drop(columns="months").to_csv(sheet, index=False)
    assert validated(sheet).prognosis == ()


def test_a_prognosis_enters_no_model(sheet):
    outcome = {"column": "mvi", "prognosis": LATER}
    with pytest.raises(InputError, match="'months' is the outcome"):
        ran(sheet, outcome, clinical=["months"])
    assert ran(sheet, outcome, cohort={"sheet": str(sheet), "columns": ["r*", "m*"]}).feature_count == 1
    with pytest.raises(InputError, match="threshold that was fixed"):
        hepatomics.evaluate(sheet, outcome, ["risk"], sheet.parent / "scores", jobs=1)
