"""Platt scaling: from a classifier's held-out scores to log-odds."""

from dataclasses import replace

import numpy as np

from hepatomics.learning.solvers.likelihood import FoldLikelihoods
from hepatomics.learning.solvers.ridge import small_ridge
from hepatomics.learning.target import Target
from hepatomics.model.archive import Floats

FLATTEST_SLOPE = 0.05


def platt_scaling(held_out: Floats, target: Target) -> tuple[float, float]:
    """Intercept and slope, on labels softened as Platt did."""
    events = target.weight @ target.label
    others = target.weight @ (1 - target.label)
    soft = np.where(target.label > 0, (events + 1) / (events + 2), 1 / (others + 2))
    target = replace(target, label=soft)
    # A score that failed its held-out test is flattened, and never turned upside down.
    slope = max(calibration_slope(held_out, target), FLATTEST_SLOPE)
    return calibration_intercept(slope * held_out, target), slope


def calibration_slope(score: Floats, target: Target) -> float:
    likelihood = FoldLikelihoods(target)
    _, (slope,) = small_ridge(score[None, likelihood.rows], likelihood, 1e-6)
    return float(slope)


def calibration_intercept(score: Floats, target: Target) -> float:
    """Added to the score, it keeps the mean risk at the share of events."""
    likelihood = FoldLikelihoods(target)
    offset = score[likelihood.rows]
    intercept, _ = small_ridge(np.zeros((1, len(offset))), likelihood, 1, offset)
    return intercept
