"""Updating a model's probabilities to a new hospital, by logistic recalibration."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.stats.calibrate import _probabilities, brier, finite_logit
from hepatomics.stats.estimate import Estimate
from hepatomics.stats.logit import logistic
from hepatomics.stats.regression import Regression
from hepatomics.stats.sample import Flags, Floats, Sample, floats

FEWEST_EACH_WAY = 5
# Out-of-fold errors are not independent. Without this, simulated intervals hold the truth 91 to 94 times in 100.
_OUT_OF_FOLD_WIDENING = 1.2


@dataclass(frozen=True)
class Recalibration:
    """The new log-odds are `intercept` + `slope` × the old. A slope that was not fitted is 1, and has no interval.

    `out_of_fold` has each row's probability from an update that did not see its patient, and NaN for a row that was
    left out. `brier_after` scores those, and so is the estimate of how the update will do in new patients.
    """

    intercept: Estimate
    slope: Estimate
    out_of_fold: Floats
    brier_before: Estimate
    brier_after: Estimate

    def apply(self, probability: ArrayLike) -> Floats:
        return floats(expit(self.intercept.value + self.slope.value * finite_logit(floats(probability))))


def recalibrate(
    y: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    slope: bool = True,
    folds: int = 20,
    seed: int = 0,
) -> Recalibration:
    """Fit the intercept and, if asked, the slope. Under separation they are Firth's.

    Folds keep a patient whole. They are not stratified: equal event rates would hide the intercept's error.
    """
    sample, risk = _probabilities(y, probability, weights, groups)
    _require_enough(sample, risk, slope, folds)
    logits = finite_logit(risk)
    x = logits[:, None] if slope else np.empty((len(risk), 0))
    offset = np.zeros(len(risk)) if slope else logits

    def fit(rows: Flags) -> Regression:
        return logistic(x, sample.y, sample.weights * rows, sample.patients, offset, firth="auto")

    fold_of = (np.random.default_rng(seed).permutation(sample.patient_count) % folds)[sample.patients]
    updated = np.empty(len(risk))
    for fold in np.unique(fold_of):
        held_out = fold_of == fold
        coef = fit(~held_out).coef
        updated[held_out] = expit(coef[0] + x[held_out] @ coef[1:] + offset[held_out])
    out_of_fold = np.full(len(sample.kept), np.nan)
    out_of_fold[sample.kept] = updated
    whole = fit(np.ones_like(sample.y))
    return Recalibration(
        intercept=whole.estimate(0),
        slope=Estimate.normal(whole.coef[1], whole.se[1] ** 2, null=1) if slope else Estimate(1.0),
        out_of_fold=out_of_fold,
        brier_before=brier(y, probability, weights, groups),
        brier_after=brier(y, out_of_fold, weights, groups).widened(_OUT_OF_FOLD_WIDENING, (0, 1)),
    )


def _require_enough(sample: Sample, risk: Floats, slope: bool, folds: int) -> None:
    events, others = (len(np.unique(sample.patients[rows])) for rows in (sample.y, ~sample.y))
    if min(events, others) < FEWEST_EACH_WAY:
        problem = f"There are {events} patients with the event and {others} without."
        raise InputError(problem, f"Recalibration needs at least {FEWEST_EACH_WAY} of each.", Cause.TOO_FEW_PATIENTS)
    if slope and np.ptp(risk) == 0:
        raise InputError("All patients have the same probability, so there is no slope.", "Update the intercept alone.")
    if folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {folds}.")
