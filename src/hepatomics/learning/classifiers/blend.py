"""The default model: a weighted mean of a lasso and a ridge, restated with few features.

The lasso wins when a few features carry the signal and ridge when many share it, and a cohort is seldom large enough to
be sure which holds. Their mean is near the better one either way, but has every feature in it. So a second lasso, on
the mean's own fitted probabilities, finds a short formula that gives nearly the same scores.
"""

from dataclasses import replace

import numpy as np

from hepatomics.learning.classifiers.classifier import Classifier, Fitted, Tuning
from hepatomics.learning.solvers.lasso import lasso_path, walk
from hepatomics.learning.solvers.likelihood import FoldLikelihoods
from hepatomics.learning.solvers.platt import calibration_intercept, calibration_slope
from hepatomics.learning.solvers.ridge import small_ridge, tuned_ridge
from hepatomics.learning.target import Target
from hepatomics.model.archive import Floats
from hepatomics.model.predictor import to_probability
from hepatomics.model.scorers import Linear

MAX_FEATURES = 30
_FIDELITY = 0.99
_WINSORISED_SHARE = 0.025
_LEAST_SHARE = 0.2
_FORMULA_PENALTY = 1e-3
_STEEPEST_SLOPE = 2.0


def _fit(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    folds = target.folds(tuning.folds, tuning.seed)
    winsorised = _winsorise(z)
    path = lasso_path(winsorised, target, folds)
    ridge = tuned_ridge(winsorised, target, folds)
    # Each counts in proportion to the likelihood that it gives the held-out patients.
    evidence = (ridge.deviance - path.cv_mean[path.best]) / 2 * len(np.unique(target.patients))
    share = float(np.clip(to_probability(evidence, "logistic"), _LEAST_SHARE, 1 - _LEAST_SHARE))
    intercept = 0.0 if target.survival else share * path.intercepts[path.best] + (1 - share) * ridge.intercept
    score = intercept + winsorised @ (share * path.coefficients[path.best] + (1 - share) * ridge.coefficients)
    out_of_fold = share * path.out_of_fold + (1 - share) * ridge.out_of_fold
    is_unseen = not tuning.preselected and not np.isnan(out_of_fold).any()
    # Penalties shrink a sparse signal further than is true.
    slope = float(np.clip(calibration_slope(out_of_fold, target), 1, _STEEPEST_SLOPE)) if is_unseen else 1.0
    score *= slope
    if slope != 1 and not target.survival:
        score += calibration_intercept(score, target)
    scorer, fidelity = _shorten(z, winsorised, score, target)
    penalties = {"lasso penalty": float(path.penalties[path.best]), "ridge penalty": ridge.penalty}
    parameters = {**penalties, "lasso share": share, "rescaled by": slope, "fidelity": fidelity}
    return Fitted(scorer, parameters=parameters, out_of_fold=out_of_fold if is_unseen else None)


def _winsorise(z: Floats) -> Floats:
    """Standardised anew. Many features have a few huge values, which would otherwise set their scale and weight."""
    ordered = np.sort(z.T, axis=1)
    cut = int(_WINSORISED_SHARE * len(z))
    low = ordered[:, cut]
    high = ordered[:, -1 - cut]
    winsorised: Floats = np.where(high - low > 1e-6, np.clip(z, low, high), z)
    winsorised -= winsorised.mean(axis=0)
    winsorised /= np.maximum(winsorised.std(axis=0), 1e-9)
    return winsorised


def _shorten(z: Floats, winsorised: Floats, score: Floats, target: Target) -> tuple[Linear, float]:
    """A formula in `z`, with features chosen on `winsorised`, and the share of the score's variance it keeps."""
    coefficients = np.zeros(z.shape[1])
    centre = score.mean()
    spread = score.std()
    if spread < 1e-12:
        return Linear(float(centre), coefficients), 1.0
    # On a unit scale, so that a score shrunk almost flat is copied as faithfully as a bold one.
    unit = (score - centre) / spread
    teacher = replace(target, label=to_probability(unit, "logistic"), weight=np.ones(len(z)), survival=None)
    likelihood = FoldLikelihoods(teacher)
    x = likelihood.arrange(winsorised)
    chosen = np.empty(0, np.int64)
    for _, betas, _ in walk(x, likelihood):
        entered = np.flatnonzero(betas[0])
        if len(entered) > MAX_FEATURES and len(chosen):
            break
        if not np.array_equal(entered, chosen):
            heaviest = np.argsort(-np.abs(betas[0, entered]), kind="stable")[:MAX_FEATURES]
            chosen = entered[np.sort(heaviest)]
            _, beta = small_ridge(x[chosen], likelihood, _FORMULA_PENALTY)
            if 1 - np.var(unit - beta @ x[chosen]) >= _FIDELITY:
                break
    intercept, beta = small_ridge(z[:, chosen].T, likelihood, _FORMULA_PENALTY)
    coefficients[chosen] = beta * spread
    fidelity = 1 - float(np.var(unit - z[:, chosen] @ beta))
    return Linear(float(centre + intercept * spread), coefficients), fidelity


BLEND = Classifier(
    fit=_fit,
    label="Blend",
    description="a blend of lasso and ridge {link} regression",
    short_description="a blend of penalised regressions",
    methods="A blend is the mean of the two scores, weighted by their held-out likelihood and fitted with each feature "
    f"winsorised by {_WINSORISED_SHARE:.1%} at each end. Unless a selection step had seen the inner folds, it was "
    f"rescaled by its calibration slope in them, held between 1 and {_STEEPEST_SLOPE:g}. "
    "It was restated as a short formula with nearly the same values.",
    is_linear=True,
    uses_inner_folds=True,
)
