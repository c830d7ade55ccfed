"""A score that its known inputs do not settle is imputed only with what they allow."""

import numpy as np
import pytest
from scipy.special import expit, logit

from hepatomics import stats
from hepatomics.learning import Dataset, train
from hepatomics.model import load_model, save_model
from hepatomics.model.published import PublishedFormula
from hepatomics.runtime.cache import Cache
from hepatomics.study.schema import Study

USING = {"bilirubin": {"unit": "mg/dL"}, "albumin": {"unit": "g/dL"}}
N = 300


def patients(points):
    """`points` are rows × the five parts, from 1 to 3, and 0 where a part is missing."""
    values = {
        "bilirubin": [np.nan, 1, 2.5, 4],
        "albumin": [np.nan, 4, 3, 2.5],
        "inr": [np.nan, 1, 2, 2.5],
        "ascites": ["", "none", "mild", "severe"],
        "encephalopathy": ["", "none", "mild", "severe"],
    }
    return {name: np.array(own)[part] for (name, own), part in zip(values.items(), np.transpose(points), strict=True)}


def cohort(hidden=0.0):
    rng = np.random.default_rng(1)
    points = 1 + rng.binomial(2, rng.beta(1, 3, (N, 1)), (N, 5))
    outcome = (rng.random(N) < expit(0.5 * (points.sum(axis=1) - 8))).astype(int)
    points[rng.random(N) < hidden, 3] = 0
    return points, outcome


def trained(variable, points, outcome, model=None, cache=None, **validation):
    names = [f"p{row}" for row in range(N)]
    study = {
        "clinical": {"cp": {"using": USING, **variable}},
        "models": {"m": model or {"variables": "all"}},
        "validation": {"repeats": 1, "bootstrap": 0, **validation},
    }
    return (
        train(Dataset(patients(points), [], names, names, outcome), Study.parse(study), cache=cache).models["m"].model
    )


@pytest.mark.parametrize("pool", ["none", "mean"])
def test_training_takes_the_nearest_score_that_four_parts_allow(pool):
    points, outcome = cohort(hidden=0.3)
    total = points.sum(axis=1)
    is_known = points.all(axis=1)
    imputed = np.where(is_known, total, np.clip(np.median(total[is_known]), total + 1, total + 3))
    model = trained({"score": "child_pugh", "log": False}, points, outcome, pool=pool)
    assert model.formula.coefficients["cp"] == pytest.approx(stats.logistic(imputed, outcome).coef[1])
    assert model.inputs(patients(points))["cp"] == pytest.approx(imputed)


@pytest.mark.parametrize("log", [False, True, None])
def test_a_saved_model_scores_a_very_ill_patient_as_very_ill(tmp_path, log):
    save_model(trained({"score": "child_pugh", "log": log}, *cohort()), tmp_path / "m.zip")
    model = load_model(tmp_path / "m.zip")
    new = patients([[3, 3, 3, 0, 3], [3, 3, 3, 1, 3]])
    unknown, lowest = model.predict(new)
    assert unknown == pytest.approx(lowest)
    assert model.missing(new) == [("cp",), ()]


@pytest.mark.parametrize(
    "variable",
    [
        {"score": "child_pugh_class"},
        {"score": "child_pugh_class", "levels": ["B", "C", "A"]},
        {"score": "child_pugh", "cuts": [6, 9]},
    ],
)
def test_a_class_takes_the_training_shares_of_the_classes_that_are_left(variable):
    points, outcome = cohort()
    counts = np.bincount(np.digitize(points.sum(axis=1), [7, 10]))
    model = trained(variable, points, outcome)
    by_class = logit(model.predict(patients([[1, 1, 1, 1, 1], [2, 2, 2, 1, 1], [3, 3, 3, 3, 3]])))
    new = patients([[1, 1, 1, 0, 1], [3, 2, 2, 0, 1], [0, 0, 0, 0, 0], [3, 3, 3, 0, 1]])
    left = np.array([[1, 1, 0], [0, 1, 1], [1, 1, 1], [0, 0, 1]])
    assert logit(model.predict(new)) == pytest.approx((left * counts) @ by_class / (left @ counts))


def test_a_comparator_takes_the_nearest_rank():
    model = trained({"score": "child_pugh_class"}, *cohort(), model={"comparator": "cp"})
    assert model.inputs(patients([[3, 2, 2, 0, 1]]))["cp (rank)"] == pytest.approx([1])


def test_a_published_formula_does_not_assume_a_class_that_is_ruled_out():
    coefficients = {"cp=B": {"weight": 1, "if_missing": 0}, "cp=C": {"weight": 3, "if_missing": 0}}
    formula = {
        "intercept": 0,
        "coefficients": coefficients,
        "clinical": {"cp": {"score": "child_pugh_class", "using": USING}},
    }
    model = PublishedFormula.parse(formula).to_model("m")
    assert model.score(patients([[1, 1, 1, 0, 1], [3, 2, 2, 0, 1]])) == pytest.approx([0, 2])


def test_a_cached_fit_is_not_reused_when_only_the_known_parts_change(tmp_path):
    points, outcome = cohort(hidden=0.3)
    variable = {"score": "child_pugh", "log": False}
    first = trained(variable, points, outcome, cache=Cache(tmp_path))
    points[points[:, 3] == 0, :3] = 3
    assert trained(variable, points, outcome, cache=Cache(tmp_path)).formula != first.formula
