"""`require_trainable` refuses what training would, before any feature is measured."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.tables import simulate, study

import hepatomics
from hepatomics.errors import InputError
from hepatomics.learning import require_trainable, train
from hepatomics.model import save_model

COMBAT = {"selection": {"harmonise": "combat"}, "cohort": {"centre": "site"}}
SVM = {"a": {"features": "*", "classifier": ["ridge", "svm"]}}


def unmeasured(dataset):
    table = {**dataset.table, **dict.fromkeys(dataset.features, np.zeros(len(dataset.cases)))}
    return replace(
        dataset, table=table, second_reading=dict.fromkeys(dataset.features, np.zeros(len(dataset.second_rows)))
    )


@pytest.mark.parametrize(
    ("fields", "keys", "message"),
    [
        ({}, {"models": {"a": {"features": "ap_*"}}}, r"no feature matches 'ap_\*'"),
        ({}, {"models": {"a": {"variables": "agee"}}}, "Did you mean 'age'"),
        ({}, {"models": {"a": {"comparator": "agee"}}}, "Did you mean 'age'"),
        ({}, {"models": {"a": {"variables": "age"}}, "clinical": {"age": {"modelled": False}}}, "not modelled"),
        ({}, {"clinical": {"noise": {"log": True, "modelled": False}}}, "has no logarithm"),
        ({}, {"split": {"test_share": 0.95}}, "At least 3 of each"),
        ({"second_rows": range(4)}, {"selection": ["agreement"]}, "There are 4"),
        ({}, COMBAT, "each case's centre"),
        ({"centres": ["A"] * 76 + ["B"] * 4}, COMBAT, "'B' has 4 training patients"),
        (
            {"centres": ["A"] * 80},
            {"selection": {"harmonise": "combat", "reference_centre": "B"}},
            "from the centre 'B'",
        ),
        (
            {"centres": ["A"] * 60 + ["B"] * 20, "calibration": np.arange(80) >= 76},
            {**COMBAT, "split": {"external": "B"}},
            "no training and 4 calibration patients",
        ),
        ({"patients": 10_001}, {"models": SVM}, "at most 10,000 rows, and there are 10,001"),
    ],
)
def test_a_study_that_does_not_fit_the_sheet_is_refused_unmeasured(fields, keys, message):
    dataset = simulate(features=2, **fields)
    for attempt, given in ((require_trainable, unmeasured(dataset)), (train, dataset)):
        with pytest.raises(InputError, match=message):
            attempt(given, study(**keys))


def test_a_study_at_every_limit_passes_unmeasured():
    centres = ["A"] * 9_995 + ["B"] * 5 + ["C"] * 8
    dataset = simulate(10_008, 2, centres=centres, calibration=np.arange(10_008) >= 10_003, second_rows=range(5))
    selection = {"harmonise": "combat", "steps": ["agreement", "variance", "lasso"]}
    plan = study(SVM, selection=selection, cohort={"centre": "site"}, split={"external": "C"})
    assert require_trainable(unmeasured(dataset), plan) is None


def test_a_model_from_train_scores_a_patient_with_gaps_as_runs_does(tmp_path):
    dataset = simulate(60, 3)
    dataset.table["f0"][::6] = dataset.table["age"][1::9] = np.nan
    sheet = tmp_path / "cohort.csv"
    columns = {name: dataset.table[name] for name in (*dataset.features, "age")}
    pd.DataFrame({"patient": dataset.patients, "outcome": dataset.outcome.astype(int), **columns}).to_csv(
        sheet, index=False
    )
    keys = {
        "models": {"a": {"features": "*", "variables": "age", "classifier": "logistic"}},
        "clinical": ["age"],
        "validation": {"folds": 2, "repeats": 1, "interval_samples": 100},
    }
    hepatomics.run({"cohort": {"sheet": str(sheet), "columns": "f*"}, **keys}, out=tmp_path / "out", jobs=1)
    save_model(train(dataset, study(**keys)).models["a"].model, tmp_path / "a.zip")
    ours, runs = (
        hepatomics.predict(file, sheet, jobs=1) for file in (tmp_path / "a.zip", tmp_path / "out/models/a.zip")
    )
    assert len(ours) == len(runs) == 60
    assert ours["probability"].to_numpy() == pytest.approx(runs["probability"].to_numpy(), abs=1e-9)
