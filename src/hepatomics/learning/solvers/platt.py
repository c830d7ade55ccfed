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
    likelihood = FoldLikelihoods(replace(target, label=soft))
    _, (slope,) = small_ridge(held_out[None], likelihood, 1e-6)
    # A score that failed its held-out test is flattened, and never turned upside down.
    slope = max(float(slope), FLATTEST_SLOPE)
    intercept, _ = small_ridge(np.zeros((1, len(soft))), likelihood, 1, slope * held_out)
    return intercept, slope
