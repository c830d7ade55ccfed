"""Fine-Gray models and several horizons, from the solvers to the saved model."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hepatomics import analysis, stats
from hepatomics.errors import InputError
from hepatomics.learning import Dataset, train
from hepatomics.learning.exporting import risks_by_horizon
from hepatomics.learning.solvers.lasso import lasso_path
from hepatomics.learning.solvers.likelihood import FoldLikelihoods
from hepatomics.learning.validation.splitting import target_of
from hepatomics.model import load_model, save_model
from hepatomics.study.outcome import Outcome
from hepatomics.study.schema import Study

R = json.loads((Path(__file__).parents[1] / "stats/follow_up_reference.json").read_text())
A, B, ARM, TIME, EVENT = (np.array(R["cohort"][name], float) for name in ("a", "b", "arm", "time", "event"))
X = np.column_stack([A, B, ARM == 1, ARM == 2])
TABLE = dict(zip("abcd", X.T, strict=True))
NAMES = [f"p{row}" for row in range(len(X))]
DATASET = Dataset(TABLE, list(TABLE), NAMES, NAMES, EVENT, TIME)
OUTCOME = {"time": "months", "horizon": [12.5, 18.5, 6.5], "competing": "died", "analysis": "survival"}


def study_of(classifier="logistic", validation=(), **outcome):
    models = {"m": {"features": "*", "classifier": classifier, "selection": [], "trees": 20}}
    validation = {"repeats": 1, "folds": 3, "interval_samples": 100, **dict(validation)}
    return Study.parse({"outcome": OUTCOME | outcome, "models": models, "validation": validation})


def trained(dataset=DATASET, **settings):
    return train(dataset, study_of(**settings)).models["m"]


def test_the_compiled_solver_finds_rs_fit():
    target = target_of(EVENT, TIME, np.arange(len(X)), Outcome.parse(OUTCOME))
    path = lasso_path(X - X.mean(axis=0), target, penalties=np.array([0.0]), tolerance=1e-18)
    np.testing.assert_allclose(path.coefficients[0], R["fine_gray"]["coef"], rtol=1e-6)
    likelihood = FoldLikelihoods(target)
    (loss,), _, _ = likelihood.derivatives((X @ path.coefficients[0])[None, likelihood.rows], np.ones((1, len(X))))
    assert -loss == pytest.approx(R["fine_gray"]["loglik"], rel=1e-9)


def test_a_saved_model_gives_rs_risks_by_each_horizon(tmp_path):
    save_model(trained().model, tmp_path / "m.zip")
    model = load_model(tmp_path / "m.zip")
    risks = model.predict_by_horizon(TABLE)
    assert list(risks) == R["horizons"]
    np.testing.assert_allclose(np.array(list(risks.values()))[:, :5], R["fine_gray"]["risks"], rtol=1e-6)
    assert risks[12.5].tolist() == model.predict(TABLE).tolist()
    with pytest.raises(InputError, match="horizons do not fit"):
        replace(model, horizon_shifts=(0.1,)).check()


def test_a_risk_that_rounds_to_one_does_not_cap_that_of_an_earlier_horizon():
    model = replace(trained().model, horizon_shifts=(1.0, -6.0))
    extreme = {name: values[:1] + 9 * (name == "a") for name, values in TABLE.items()}
    assert model.predict(extreme) == 1
    assert model.predict_by_horizon(extreme)[6.5] == pytest.approx(-np.expm1(-np.exp(model.score(extreme) - 6)))


@pytest.mark.parametrize("classifier", ["blend", "ridge", "forest"])
@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_mean_risks_follow_the_cumulative_incidence_and_rise_with_time(classifier, kind):
    found = trained(classifier=classifier, analysis=kind)
    curve = stats.cumulative_incidence(TIME, EVENT)
    risks = np.array(list(risks_by_horizon(found, "cv", DATASET).values()))
    assert risks.mean(axis=1) == pytest.approx(curve.incidence[curve.index(R["horizons"])], abs=0.04)
    assert (np.diff(risks, axis=0) > 0).all()


def test_a_folds_own_outcomes_have_no_say_in_its_risks_by_another_horizon():
    found = trained()
    in_fold = found.predictions["cv"].folds[0] == 0
    changed = replace(DATASET, outcome=np.where(in_fold, 1, EVENT))
    before, after = (risks_by_horizon(found, "cv", dataset)[18.5] for dataset in (DATASET, changed))
    assert ((before == after) == in_fold).all()


def test_further_horizons_change_nothing_at_the_primary_one():
    one, several = (trained(horizon=horizon).predictions["cv"].probability for horizon in (12.5, [12.5, 6.5]))
    assert one.tolist() == several.tolist()


@pytest.mark.parametrize("pool", ["none", "mean"])
def test_copies_of_each_row_change_neither_curves_nor_risks(pool):
    rows = np.repeat(np.arange(len(X)), 2)
    table = {name: values[rows] for name, values in TABLE.items()}
    copied = Dataset(
        table, list(TABLE), [NAMES[row] for row in rows], list(map(str, range(240))), EVENT[rows], TIME[rows]
    )
    study = study_of(validation={"pool": pool, "bootstrap": 2, "permutations": 1})
    training = train(copied, study)
    risks = risks_by_horizon(training.models["m"], "train", copied)[18.5]
    np.testing.assert_allclose(risks[:: 2 if pool == "none" else 1][:5], R["fine_gray"]["risks"][2], rtol=1e-6)
    groups = analysis.analyse(copied, training, study).models["m"]["cv"].risk_groups
    assert sum(curve.n for curve in groups.curves) == len(X)
    assert sum(curve.competing for curve in groups.curves) == (EVENT == 2).sum()


@pytest.mark.parametrize("horizon", [[12, 90], [12, 0.5], 90])
def test_a_horizon_outside_the_follow_up_is_refused(horizon):
    with pytest.raises(InputError, match="horizon"):
        trained(horizon=horizon)


def test_a_2_is_refused_unless_the_study_has_competing_events():
    with pytest.raises(InputError, match="not 0 or 1"):
        trained(competing=[])
    with pytest.raises(InputError, match="other than 0 and 1"):
        analysis.evaluate(EVENT, {"a": A}, time=TIME, settings=Outcome(time="months", horizon=12))


def test_a_set_with_few_patients_followed_to_the_horizon_is_judged_by_its_c_index():
    settings = Outcome.parse(OUTCOME | {"horizon": np.sort(TIME)[-2]})
    assert analysis.evaluate(EVENT, {"a": A}, time=TIME, settings=settings).sets["all"].measure == "C-index"
