"""Risks by several horizons from one fit: the score is the same, and each horizon adds a constant to it."""

from collections.abc import Sequence

import numpy as np

from hepatomics import stats
from hepatomics.learning.dataset import Dataset
from hepatomics.learning.training import Predictions
from hepatomics.learning.training_data import TrainingData
from hepatomics.learning.validation.splitting import outcomes_of
from hepatomics.model import Model
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.predictor import Link, to_probability, to_score
from hepatomics.stats.recalibration import LEAST_RISK, intercepts_for_incidence

_FARTHEST_SCORE = 30


def final_shifts(model: Model, data: TrainingData, rows: Integers, score: Floats, cv: Predictions) -> tuple[float, ...]:
    """`rows` are those of `data` that the model's own `score`, and `cv`, are for.

    Breslow's hazard belongs with the fit itself. A classifier's own training scores are too bold to stand for new ones.
    """
    assert data.time is not None and cv.for_calibration is not None
    link = model.predictor.link
    score = score if link == "cox" else to_score(cv.for_calibration, link)
    return tuple(shifts_between(score, link, data.time[rows], data.event[rows], model.outcome.horizons).tolist())


def out_of_fold_risks(model: Model, cv: Predictions, dataset: Dataset) -> dict[float, Floats]:
    """Each fold takes its constants from the other folds."""
    event, time = outcomes_of(dataset)
    assert time is not None and cv.folds is not None and cv.for_calibration is not None
    link = model.predictor.link
    score = to_score(cv.for_calibration, link)
    shifts = np.empty((len(score), len(model.horizon_shifts)))
    for fold in np.unique(cv.folds[0]):
        trains = cv.folds[0] != fold
        rows = cv.rows[trains]
        shifts[~trains] = shifts_between(score[trains], link, time[rows], event[rows], model.outcome.horizons)
    others = dict(zip(model.outcome.other_horizons, to_probability(score + shifts.T, link), strict=True))
    return {horizon: others.get(horizon, cv.for_calibration) for horizon in sorted(model.outcome.horizons)}


def shifts_between(score: Floats, link: Link, time: Floats, event: Floats, horizons: Sequence[float]) -> Floats:
    """From the first horizon to each of the others. They never fall with time, so neither does a risk."""
    if not len(score):
        return np.zeros(len(horizons) - 1)
    score = score.clip(-_FARTHEST_SCORE, _FARTHEST_SCORE)
    if link == "cox":
        levels = np.log([max(stats.baseline_hazard(time, event, score, at), LEAST_RISK) for at in horizons])
    else:
        levels = intercepts_for_incidence(time, event, score, horizons, is_hazard=False)
    shifts: Floats = levels[1:] - levels[0]
    return shifts
