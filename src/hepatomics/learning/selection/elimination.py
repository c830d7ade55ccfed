"""Recursive feature elimination. Large sets shrink by a share at each step, so the cost is near that of a few fits."""

import numpy as np

from hepatomics.learning.solvers.likelihood import FoldLikelihoods
from hepatomics.learning.solvers.ridge import solve_ridge, solve_small_ridges
from hepatomics.learning.solvers.trees import Binned, grow_trees, patient_bags
from hepatomics.learning.target import Seed, Target
from hepatomics.model.archive import Floats, Integers

_TREES = 80
_DEPTH = 5
_LEAF = 3.0
_FEW = 70
_TOLERANCE = 1e-5


def _sizes(count: int, at_most: int, small_step: float) -> list[int]:
    sizes = [count]
    while (size := sizes[-1]) > 1:
        if size > at_most:
            sizes.append(max(at_most, int(size * 0.6)))
        else:
            sizes.append(min(size - 1, round(size * small_step)))
    return sizes


def eliminate_by_regression(z: Floats, target: Target, at_most: int, folds: Integers) -> Integers:
    """Each fold runs an elimination of its own, so the size is chosen on rows that took no part in the ranking."""
    likelihood = FoldLikelihoods(target, folds)
    x = likelihood.arrange(z)
    scores = likelihood.null_scores()
    # The strength that scikit-learn's C = 1 has.
    penalty = 1 / x.shape[1]
    columns = np.arange(len(x))
    betas = np.zeros((len(scores), len(x)))
    allowed = np.ones(betas.shape, bool)
    tried: list[tuple[float, Integers]] = []
    for size in _sizes(len(x), at_most, 0.9):
        rank = np.argsort(np.argsort(-np.where(allowed, np.abs(betas), -1), axis=1, kind="stable"), axis=1)
        allowed = rank < size
        scores = scores - (betas * ~allowed) @ x
        alive = allowed.any(axis=0)
        x = x[alive]
        columns = columns[alive]
        betas = (betas * allowed)[:, alive]
        allowed = allowed[:, alive]
        solve = solve_ridge if size > _FEW else solve_small_ridges
        betas, scores = solve(x, likelihood, penalty, betas, scores, allowed, _TOLERANCE)
        if size <= at_most:
            tried.append((likelihood.held_out_deviance(scores)[0], columns[allowed[0]]))
    return min(reversed(tried), key=lambda entry: entry[0])[1]


def eliminate_by_forest(z: Floats, target: Target, at_most: int, seed: Seed) -> Integers:
    """Ranked by Gini importance; the size is the one that does best on the out-of-bag patients."""
    known = target.weight > 0
    binned = Binned.of(z[known])
    target = target.take(known)
    bags = patient_bags(target, _TREES, seed)
    columns = np.arange(z.shape[1])
    tried: list[tuple[float, Integers]] = []
    importance = np.zeros(len(columns))
    for size in _sizes(len(columns), at_most, 0.65):
        columns = np.sort(columns[np.argsort(-importance, kind="stable")[:size]])
        grove = grow_trees(binned.only(columns), target, bags, _DEPTH, _LEAF, (*seed, size))
        importance = grove.importance
        if size <= at_most:
            tried.append((grove.brier[grove.best_depth], columns))
    return min(reversed(tried), key=lambda entry: entry[0])[1]
