"""A trained model's predictions as scores, and their performance in each set."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hepatomics import stats
from hepatomics.analysis.choice import auc_after_choice
from hepatomics.analysis.comparisons import ByModel
from hepatomics.analysis.performance import over_folds, performance
from hepatomics.analysis.results.performance import Optimism, Performance
from hepatomics.analysis.scored import CV_WIDENING, Cases, Scored
from hepatomics.analysis.thresholds import cut_as_saved
from hepatomics.learning.dataset import Dataset
from hepatomics.learning.exporting import model_table, risks_by_horizon
from hepatomics.learning.training import Bootstrap, Trained, Training
from hepatomics.learning.validation.splitting import patient_codes
from hepatomics.study.schema import Study

_CORRECTED_POINTS = 30


def scores_by_set(trained: Trained, cohort: Cases, dataset: Dataset) -> dict[str, Scored]:
    cv = trained.predictions["cv"]
    assert cv.folds is not None
    # The median has not seen the outcomes, as Youden's cut has, so the log-rank test of `cv` stays valid.
    cut = float(np.median(cv.probability))
    scores = {
        name: Scored(
            cohort.take(predicted.rows),
            predicted.probability,
            risk_cut=cut,
            is_hazard=trained.model.predictor.link == "cox",
            by_horizon=risks_by_horizon(trained, name, dataset),
        )
        for name, predicted in trained.predictions.items()
    }
    if (values := trained.model.cut_values(model_table(dataset, trained.model))) is not None:
        first, pooled = trained.model.pool(values, patient_codes(dataset))
        values = values.copy()
        values[first] = pooled
    scores = {
        name: cut_as_saved(scored, trained.model, None if values is None else values[scored.cases.rows])
        for name, scored in scores.items()
    }
    # One column ranks the rows alike whoever trains.
    is_one_column = trained.role in ("size", "comparator") and len(trained.model.terms) == 1
    widening = 1.0 if is_one_column else CV_WIDENING
    out_of_fold = replace(scores["cv"], probability=cv.for_calibration, widening=widening)
    return scores | {"cv": replace(out_of_fold, chose_threshold=out_of_fold.rule.is_youden).with_folds(cv.folds[0])}


def performance_by_set(trained: Trained, scores: Mapping[str, Scored], study: Study) -> dict[str, Performance]:
    samples = study.validation.interval_samples
    cv = trained.predictions["cv"]
    found = {
        name: performance(scored, 0 if name == "train" else samples, study.seed, is_unseen=name != "train")
        for name, scored in scores.items()
    }
    if cv.by_repeat is not None and cv.folds is not None:
        found["cv"] = found["cv"].model_copy(update=over_folds(scores["cv"], cv.by_repeat, cv.folds))
    if trained.bootstrap:
        found["train"] = _corrected(found["train"], scores["train"], trained.bootstrap)
    return found


def _corrected(apparent: Performance, scored: Scored, bootstrap: Bootstrap) -> Performance:
    if (curve := apparent.calibration) is None:
        return apparent
    at = np.linspace(curve.predicted[0], curve.predicted[-1], _CORRECTED_POINTS)
    cases = scored.cases
    refitted = np.where(bootstrap.unseen, bootstrap.probability, np.nan)
    found = stats.out_of_bag(cases.y, scored.score, bootstrap.counts, refitted, at, cases.weights)
    corrected = np.clip(curve.observed - np.interp(curve.predicted, at, found.curve_optimism), 0, 1)
    figures = Optimism.model_validate(found).model_copy(update={"method": "out-of-bag"})
    curve = type(curve)(**{**dict(curve), "corrected": corrected.tolist()})
    return apparent.model_copy(update={"corrected": figures, "calibration": curve})


def after_choice(model: str, training: Training, scores: ByModel, cv: Performance, seed: int) -> Performance:
    """Its cross-validated performance, allowing for its being the best of the models with its role."""
    role = training.models[model].role
    rivals = [scores[name]["cv"] for name, trained in training.models.items() if trained.role == role]
    return Performance(**{**dict(cv), "auc_after_choice": auc_after_choice(rivals, seed)})
