"""Every selector and classifier goes through the same four trials."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from support.tables import simulate, study

from hepatomics import learning, stats
from hepatomics.learning import train
from hepatomics.learning.training_data import gather
from hepatomics.learning.validation import resampling
from hepatomics.model import CENTRE, load_model, save_model
from hepatomics.model.archive import pack

SELECTIONS = {
    "agreement": ["agreement"],
    "variance": ["variance"],
    "correlation": [{"step": "correlation", "above": 0.3}],
    "univariable": ["univariable"],
    "bonferroni": [{"step": "univariable", "test": "mann-whitney", "correction": "bonferroni", "at_most": 4}],
    "lasso step": ["lasso"],
    "elastic net step": [{"step": "lasso", "mix": 0.5, "rule": "one standard error"}],
    "elimination": [{"step": "elimination", "at_most": 8}],
    "forest elimination": [{"step": "elimination", "by": "forest", "at_most": 8}],
    "neighbours": {"missing": "neighbours"},
    "combat": {"harmonise": "combat"},
}
CLASSIFIERS = ["blend", "logistic", "lasso", "elastic net", "ridge", "svm", "tree", "forest"]
MODELS = {
    **{name: {"features": "*", "classifier": "ridge", "selection": steps} for name, steps in SELECTIONS.items()},
    **{name: {"features": "*", "classifier": name, "trees": 50} for name in CLASSIFIERS},
    "choice": {"features": "*", "classifier": ["logistic", "tree"], "selection": ["univariable"]},
    "clinical": {"variables": "all", "screen_p": 0.3, "stepwise": "backward"},
    "combined": {"score": ["univariable", "tree"], "variables_of": "clinical"},
}
SURVIVAL = {"time": "months", "horizon": 24, "analysis": "survival"}


def cohort(patients=60, **keys):
    dataset = simulate(patients, **keys)
    dataset.table["f2"][::5] = np.nan
    return replace(dataset, centres=["north" if int(name[-4:]) % 2 else "south" for name in dataset.patients])


def cv_auc(dataset, trained):
    cv = trained.predictions["cv"]
    return stats.auc(dataset.outcome[cv.rows], cv.probability)


def test_noise_gives_an_auc_of_a_half():
    """A patient's rows are near copies, so splitting a patient or selecting before the folds would give over 0.8."""
    aucs = []
    for seed in range(4):
        dataset = cohort(features=60, rows=2, signal=0, seed=seed)
        training = train(dataset, study(MODELS, seed=seed, validation={"folds": 3, "inner_folds": 3}))
        aucs.append([cv_auc(dataset, trained) for trained in training.models.values()])
    means = dict(zip(MODELS, np.mean(aucs, axis=0), strict=True))
    assert {name: mean for name, mean in means.items() if not 0.36 < mean < 0.62} == {}
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("outcome", [{}, SURVIVAL], ids=["binary", "survival"])
def test_a_held_out_patient_cannot_change_the_folds_model(outcome):
    dataset, plan = cohort(rows=2, survival=bool(outcome)), study(MODELS, outcome=outcome)
    data = gather(dataset, plan, train(dataset, study({"a": {"comparator": "age"}})).variables, np.arange(120))
    folds = resampling.outer_folds(data)

    def fitted(data):
        sample = resampling.fold_sample(data, folds, 0, 0)
        return {name: pack(sample.fit(name)) for name in MODELS}

    def disturbed(rows):
        return replace(
            data,
            features=np.where(rows[:, None], 1e6, data.features),
            second=np.where(rows[::2, None], -1e6, data.second),
            clinical={name: np.where(rows, 1 - values, values) for name, values in data.clinical.items()},
            event=np.where(rows, 1 - data.event, data.event),
            time=np.where(rows, 1.0, data.time) if outcome else None,
        )

    before = fitted(data)
    assert fitted(disturbed(folds[0] == 0)) == before
    changed = fitted(disturbed(folds[0] == 1))
    assert [name for name in MODELS if changed[name] == before[name]] == []


@pytest.mark.parametrize("outcome", [{}, SURVIVAL], ids=["binary", "survival"])
def test_a_saved_model_finds_the_signal_and_explains_itself(outcome, tmp_path):
    dataset = cohort(120, features=12, signal=2.5, survival=bool(outcome))
    table = pd.DataFrame({**dataset.table, CENTRE: dataset.centres})
    training = train(dataset, study(MODELS, outcome=outcome, validation={"folds": 3, "inner_folds": 3}))
    label = stats.horizon_outcome(dataset.time, dataset.outcome, 24) if outcome else (dataset.outcome, None)
    for name, trained in training.models.items():
        save_model(trained.model, tmp_path / "model.zip")
        model, reported = load_model(tmp_path / "model.zip"), trained.predictions["train"].probability
        assert model.predict(table) == pytest.approx(reported, abs=1e-9), name
        assert [model.predict(table[row : row + 1])[0] for row in (0, 7)] == pytest.approx(reported[[0, 7]], abs=1e-12)
        explanation = model.explain(table[:20])
        assert explanation.base + explanation.contributions.sum(axis=1) == pytest.approx(model.score(table[:20]))
        assert model.holds_training_rows == (name in ("svm", "neighbours")), name
        assert stats.auc(label[0], trained.predictions["cv"].probability, label[1]) > (
            0.55 if name == "clinical" else 0.65
        ), name


class SelfAgreeing(learning.AgreementSelector):
    """scikit-learn's checks have no second reader to pass."""

    def fit(self, X, y=None):
        return super().fit(X, y, second=self._read(X, fitting=True))


class TwoCentres(learning.ComBat):
    """Nor have they centres."""

    def _split(self, X, *, fitting):
        x = self._read(X, fitting=fitting)
        return x, np.where(x[:, 0] > 1, "high", "low")


ESTIMATORS = [
    SelfAgreeing(),
    TwoCentres(),
    learning.VarianceSelector(),
    learning.CorrelationSelector(),
    learning.UnivariableSelector(),
    learning.LassoSelector(),
    learning.EliminationSelector(),
    learning.EliminationSelector(by="forest"),
    learning.Standardiser(),
    learning.Standardiser(missing="neighbours"),
    learning.BlendClassifier(),
    learning.LogisticClassifier(),
    learning.LassoClassifier(),
    learning.ElasticNetClassifier(),
    learning.RidgeClassifier(),
    learning.SVMClassifier(),
    learning.TreeClassifier(),
    learning.ForestClassifier(trees=30),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_checks(estimator):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(estimator, on_fail=None)
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []
    assert sum(each["status"] == "passed" for each in results) > 30


def test_every_estimator_is_listed_and_checked():
    listed = {name for name in dir(learning) if hasattr(getattr(learning, name), "fit")}
    assert listed - {kind.__name__ for each in ESTIMATORS for kind in type(each).__mro__} == {"CoxModel"}


def test_a_pipeline_selects_for_survival_and_keeps_the_names():
    dataset = cohort(150, survival=True)
    x = pd.DataFrame({name: dataset.table[name] for name in dataset.features}).assign(centre=np.arange(150) % 2)
    y = np.column_stack([dataset.time, dataset.outcome])
    steps = (learning.ComBat(), learning.UnivariableSelector(p=0.2), learning.LassoSelector(random_state=None))
    pipeline = make_pipeline(*steps, learning.CoxModel(horizon=24)).set_output(transform="pandas")
    assert cross_val_score(pipeline, x, y, cv=3).mean() > 0.7
    assert {"f0", "f1"} <= set(pipeline.fit(x, y)[-1].model_.features)
