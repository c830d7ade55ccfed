from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2
from support.tables import simulate, study

from hepatomics.learning import train

SURVIVAL = {"time": "months", "horizon": 24, "analysis": "survival"}


def choices(dataset, variables, **model):
    plan = study({"a": {"variables": "all", **model}}, clinical=variables, outcome=SURVIVAL, validation={"folds": 2})
    return train(dataset, plan).models["a"].choices


@pytest.mark.parametrize("rows", [1, 3])
def test_screening_keeps_a_stage_in_which_nobody_dies(rows):
    dataset = simulate(rows=rows, survival=True)
    dataset.outcome[dataset.table["stage"] == "A"] = 0
    dataset.table["rare"] = 1.0 * (np.asarray(dataset.patients) == dataset.patients[dataset.outcome.argmin()])
    assert choices(dataset, ["stage", "rare"], screen_p=0.05).kept == ("stage",)


def test_a_level_without_deaths_is_screened_by_its_likelihood_ratio():
    """In the limit, the level's patients leave every risk set."""
    spared = np.arange(20) >= 17
    dataset = replace(simulate(20), outcome=1.0 * ~spared, time=np.arange(20) + 15.0)
    dataset.table["spared"], at_risk = 1.0 * spared, 20 - np.arange(17)
    p = chi2.sf(2 * np.log(at_risk / (at_risk - 3)).sum(), 1)
    assert choices(dataset, ["spared"], screen_p=p * 1.001).kept == ("spared",)
    assert choices(dataset, ["spared"], screen_p=p * 0.999).kept == ()


def test_stepwise_cox_regression_counts_a_patient_once():
    variables, found = ["age", *(f"noise{number}" for number in range(8))], []
    for rows in (1, 5):
        dataset = simulate(120, rows=rows, survival=True)
        for name, noise in zip(variables[1:], np.random.default_rng(1).normal(size=(8, 120)), strict=True):
            dataset.table[name] = np.repeat(noise, rows)
        found.append(choices(dataset, variables, stepwise="backward").kept)
    assert found[0] == found[1]
    assert "age" in found[0]
