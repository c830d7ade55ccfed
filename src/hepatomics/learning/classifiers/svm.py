"""A support vector machine with a Gaussian kernel, tuned on one matrix of distances for all folds."""

from dataclasses import dataclass, replace

import numpy as np

from hepatomics.compiled import kernel
from hepatomics.learning.classifiers.classifier import Classifier, Fitted, Tuning
from hepatomics.learning.solvers.platt import platt_scaling
from hepatomics.learning.target import Target, training_masks
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.scorers import SupportVectors, squared_distances
from hepatomics.stats.roc import rank_areas

_COSTS = (0.25, 1.0, 4.0)
_WIDTHS = (0.25, 1.0)


@kernel
def solve_dual(near: Floats, sign: Floats, cost: Floats, alpha: Floats, score: Floats, tolerance: float) -> float:
    """Sequential minimal optimisation with second-order pairs (Fan, Chen and Lin 2005). Returns the intercept.

    A row of cost 0 is held out. `score` is `near @ (alpha * sign)` for every row, before and after.
    """
    n = len(sign)
    top = 0.0
    bottom = 0.0
    for _ in range(1000 * n):
        i = -1
        j = -1
        top = -np.inf
        bottom = np.inf
        best = 0.0
        for t in range(n):
            if (alpha[t] < cost[t] if sign[t] > 0 else alpha[t] > 0) and sign[t] - score[t] > top:
                i = t
                top = sign[t] - score[t]
        for t in range(n):
            if alpha[t] > 0 if sign[t] > 0 else alpha[t] < cost[t]:
                bottom = min(bottom, sign[t] - score[t])
                gap = top - sign[t] + score[t]
                if gap > 0 and gap * gap > best * max(2 - 2 * near[i, t], 1e-12):
                    j = t
                    best = gap * gap / max(2 - 2 * near[i, t], 1e-12)
        if j < 0 or top - bottom < tolerance:
            break
        step = (top - sign[j] + score[j]) / max(2 - 2 * near[i, j], 1e-12)
        step = min(step, cost[i] - alpha[i] if sign[i] > 0 else alpha[i])
        step = min(step, alpha[j] if sign[j] > 0 else cost[j] - alpha[j])
        alpha[i] += sign[i] * step
        alpha[j] -= sign[j] * step
        for t in range(n):
            score[t] += step * (near[i, t] - near[j, t])
    # With one class there is no margin to stand in the middle of.
    return (top + bottom) / 2 if np.isfinite(top + bottom) else 0.0


@dataclass(frozen=True, eq=False)
class Machine:
    scorer: SupportVectors
    cost: float
    held_out: Floats


def tuned_machine(z: Floats, target: Target, folds: Integers) -> Machine:
    distances = squared_distances(z, z)
    sign = 2 * target.label - 1
    masks = training_masks(folds)
    grid = [(width / z.shape[1], cost) for width in _WIDTHS for cost in _COSTS]
    held_out = np.zeros((len(_WIDTHS), len(_COSTS), len(z)))
    for width, by_cost in zip(_WIDTHS, held_out, strict=True):
        near = np.exp(-width / z.shape[1] * distances)
        for mask in masks:
            alpha = np.zeros(len(z))
            score = np.zeros(len(z))
            weight = target.weight * mask
            out = ~mask
            for cost, scores in zip(_COSTS, by_cost, strict=True):
                intercept = solve_dual(near, sign, cost * weight, alpha, score, 1e-2)
                np.copyto(scores, score + intercept, where=out)
    candidates = held_out.reshape(len(grid), -1)
    best = int(np.argmax(rank_areas(candidates.T, target.label == 1, target.weight[:, None])))
    gamma, cost = grid[best]
    alpha = np.zeros(len(z))
    intercept = solve_dual(np.exp(-gamma * distances), sign, cost * target.weight, alpha, np.zeros(len(z)), 1e-3)
    # Sorted by value, so that the file does not tell the order of the sheet.
    support = np.flatnonzero(alpha > 0)
    support = support[np.argsort(z[support, 0], kind="stable")]
    return Machine(SupportVectors(intercept, z[support], (alpha * sign)[support], gamma), cost, candidates[best])


def _fit(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    machine = tuned_machine(z, target, target.folds(tuning.folds, tuning.seed))
    intercept, slope = platt_scaling(machine.held_out, target)
    raw = machine.scorer
    scorer = replace(raw, intercept=intercept + slope * raw.intercept, weights=slope * raw.weights)
    return Fitted(scorer, parameters={"cost": machine.cost, "gamma": raw.gamma})


SVM = Classifier(
    fit=_fit,
    label="SVM",
    description="a support vector machine",
    methods="A support vector machine had a Gaussian kernel, "
    "and gave probabilities by Platt scaling of held-out scores.",
    uses_inner_folds=True,
    max_rows=10_000,
)
