import itertools
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.tables import simulate, study

from hepatomics.errors import InputError
from hepatomics.learning import train
from hepatomics.model import load_model
from hepatomics.model.scorers import Linear

FORMULAS = Path(__file__).parents[2] / "examples" / "formulas"


@pytest.fixture(scope="module")
def dataset():
    return simulate(150, 4)


@pytest.fixture(scope="module")
def models(dataset):
    kinds = {name: {"features": "*", "classifier": name, "trees": 10} for name in ("logistic", "svm", "forest")}
    plan = study({**kinds, "combined": {"score": "logistic", "variables": ["age", "stage"]}}, validation={"folds": 2})
    return {name: trained.model for name, trained in train(dataset, plan).models.items()}


def shapley_by_definition(worth, count):
    shares = np.zeros(count)
    for order in itertools.permutations(range(count)):
        for place, player in enumerate(order):
            shares[player] += worth(order[: place + 1]) - worth(order[:place])
    return shares / math.factorial(count)


@pytest.mark.parametrize("name", ["logistic", "svm", "forest"])
def test_contributions_are_shapley_values(models, dataset, name):
    predictor, explanation = models[name].predictor, models[name].explain(dataset.table)
    scorer, z = predictor.scorer, predictor.scaling.standardise(explanation.values)[3]

    def expected_leaf(node, known):
        left = scorer.left[node]
        if left < 0:
            return scorer.value[node]
        if scorer.input[node] in known:
            return expected_leaf(left + (z[scorer.input[node]] > scorer.threshold[node]), known)
        return sum(scorer.share[child] / scorer.share[node] * expected_leaf(child, known) for child in (left, left + 1))

    def worth(known):
        if name == "forest":
            return sum(expected_leaf(root, known) for root in scorer.roots)
        return scorer.score(np.where(np.isin(range(4), known), z, 0)[None])[0]

    assert explanation.contributions[3] == pytest.approx(shapley_by_definition(worth, 4), abs=1e-12)


def test_the_formula_gives_the_score_from_raw_values(models, dataset):
    formula = models["logistic"].formula
    by_hand = formula.intercept + sum(weight * dataset.table[name] for name, weight in formula.coefficients.items())
    assert 1 / (1 + np.exp(-by_hand)) == pytest.approx(models["logistic"].predict(dataset.table))
    assert list(models["combined"].formula.coefficients) == ["logistic score", "age", "stage=B", "stage=C"]
    assert models["forest"].formula is None


def test_odd_and_missing_values_are_flagged(models, dataset):
    model, table = models["combined"], pd.DataFrame(dataset.table)
    assert not any(model.out_of_range(table))
    new = table[:3].copy()
    new.loc[0, ["f1", "age"]] = 1e3
    new.loc[1, ["f0", "stage"]] = np.nan
    assert model.out_of_range(new) == [("f1", "age"), (), ()]
    assert model.missing(new) == [(), ("f0", "stage"), ()]
    assert models["logistic"].inputs(new)["f0"][1] == pytest.approx(table["f0"].median())
    assert [each.predict(table[:0]).shape for each in models.values()] == [(0,)] * 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="f1"), "lacks columns.*'f1'"),
        (lambda table: table.drop(columns="age"), "no column 'age'"),
        (lambda table: table.assign(f1="high"), "'f1' holds something that is not a number"),
        (lambda table: table.assign(stage="D"), "'D'"),
        (lambda table: table.assign(f0=1e308, f1=1e308), "row 1 are too large"),
        (lambda table: pd.concat([table, table["f1"]], axis=1), "twice"),
    ],
)
def test_a_table_that_cannot_be_scored_is_refused(models, dataset, change, message):
    with pytest.raises(InputError, match=message):
        models["combined"].predict(change(pd.DataFrame(dataset.table)))


@pytest.mark.parametrize(
    ("name", "values", "score"),
    [
        (
            "peritumoral",
            [0.01, 1e4, 1e4, 1, 1e4, 10],
            3.133089 - 0.3922685 + 0.1004993 + 0.1827011 - 2.826571 - 0.06908005 + 0.1170673,
        ),
        (
            "tumour",
            [0.01, 0.1, 100, 0.01, 1e4, 1],
            -17.25829 + 2.491076 - 1.046937 - 0.3584612 - 0.6452834 - 0.07422241 + 18.42472,
        ),
    ],
)
def test_the_published_formulas_score_a_table_of_their_own_values(name, values, score):
    model = load_model(FORMULAS / f"recurrence-{name}.yaml")
    table = pd.DataFrame([values], columns=model.features)
    assert model.predict(table) == pytest.approx([1 / (1 + math.exp(-score))])
    assert model.extraction is None
    with pytest.raises(InputError, match=r"A\.K\."):
        model.predict(table.rename(columns=lambda column: column.removeprefix("ak_")))
    with pytest.raises(InputError, match="Row 1 has no value"):
        model.predict(table * np.nan)


def test_a_cox_formula_with_clinical_terms(tmp_path):
    (tmp_path / "cox.yaml").write_text(
        """
        baseline_survival: 0.8
        clinical: {afp: {cuts: 400, levels: [low, high]}, age: }
        coefficients: {afp=high: 0.7, age: −0.01, entropy: {weight: 0.5, mean: 4, sd: 2, low: – 1, high: 5}}
        """,
        encoding="utf-8",
    )
    model, table = load_model(tmp_path / "cox.yaml"), {"afp": [1000, 5], "age": [60, 0], "entropy": [6, 4]}
    assert model.predict(table) == pytest.approx([1 - 0.8 ** math.exp(0.7 - 0.6 + 0.5), 0.2])
    assert (model.name, model.out_of_range(table)) == ("cox", [("entropy",), ()])


@pytest.mark.parametrize("inputs", [3, 9, 30])
def test_equal_patients_tie_wherever_they_stand_in_the_table(inputs):
    random = np.random.default_rng(0)
    for rows in range(2, 40):
        scorer, row = Linear(0.1, random.normal(size=inputs)), random.normal(size=(1, inputs))
        for order in "CF":
            assert (scorer.score(np.tile(row, (rows, 1)).copy(order)) == scorer.score(row)).all()


@pytest.mark.parametrize(("how", "pooled"), [("mean", [0.3, 0.9]), ("median", [0.2, 0.9])])
def test_a_patients_rows_are_pooled_as_the_model_says(models, how, pooled):
    rows, found = replace(models["logistic"], pooling=how).pool(np.array([0.1, 0.9, 0.2, 0.6]), ["b", "a", "b", "b"])
    assert (rows.tolist(), found.tolist()) == ([0, 1], pytest.approx(pooled))
