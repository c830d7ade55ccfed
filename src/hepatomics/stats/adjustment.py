"""The columns for which a score must be adjusted, so that it cannot stand in for any function of the covariates.

Each covariate enters as it is. Curves, steps and products join by double selection: one by one, for as long as they
explain the score or the outcome. Only a shape that both share can fake an effect, and a score that copies one shows it.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from hepatomics.stats.regression import Design
from hepatomics.stats.sample import Floats, floats, ratio
from hepatomics.stats.skew import log_floor

# The sum of the squared t-values for score and outcome. Chance passes it once in 150.
_WORTH_ADDING = 10.0
_PATIENTS_FOR_A_SHAPE = 15
_CUTS = 100
_BENDS = 9
_MOST_IN_PRODUCTS = 30


def adjustment_columns(covariates: Floats, score: Floats, outcome: Floats, patients: int) -> Floats:
    """`covariates` are rows × columns with NaN for gaps, and `outcome` is 0 or 1, or a martingale residual."""
    plain, other_scales = _prepared(covariates, score)
    basis = Design.of(plain, intercept=True).basis / np.sqrt(len(score))
    candidates = np.column_stack([np.empty((len(score), 0)), *other_scales, *_shapes(plain)])
    left = _without(basis, candidates)
    targets = _without(basis, np.column_stack([score, outcome]))
    chosen: list[int] = []
    while candidates.shape[1] and len(chosen) < patients // _PATIENTS_FOR_A_SHAPE:
        lengths = np.linalg.norm(left, axis=0)
        lengths[lengths < 1e-6 * np.linalg.norm(candidates, axis=0)] = 0
        explained = np.nan_to_num(ratio(targets.T @ left, np.outer(np.linalg.norm(targets, axis=0), lengths))) ** 2
        freedom = patients - basis.shape[1] - len(chosen) - 1
        evidence = freedom * (explained / np.maximum(1 - explained, 1e-12)).sum(axis=0)
        best = int(evidence.argmax())
        if evidence[best] < _WORTH_ADDING:
            break
        chosen.append(best)
        direction = left[:, [best]] / lengths[best]
        left = _without(direction, left)
        targets = _without(direction, targets)
    return np.column_stack([plain, candidates[:, chosen]])


def _prepared(covariates: Floats, score: Floats) -> tuple[Floats, list[Floats]]:
    """Standardised and complete, a skewed one as its logarithm; and the skewed ones on their own scale."""
    columns = []
    other_scales = []
    for values in covariates.T:
        known = np.isfinite(values)
        if len(np.unique(values[known])) < 2:
            continue
        if floor := log_floor(values):
            other_scales.append(_completed(values, score))
            values = np.log(np.maximum(values, floor))
        columns.append(_completed(values, score))
    gaps = np.unique(np.isnan(covariates), axis=1)
    return floats(columns).reshape(-1, len(score)).T, [*other_scales, *floats(gaps.T)]


def _completed(values: Floats, score: Floats) -> Floats:
    """A gap takes the value that the score predicts. With any other, a score that echoes the value would add to it."""
    known = np.isfinite(values)
    z = (values - values[known].mean()) / values[known].std()
    centred = score - score[known].mean()
    slope = np.nan_to_num(ratio(centred[known] @ z[known], centred[known] @ centred[known]))
    return floats(np.where(known, z, slope * centred))


def _shapes(plain: Floats) -> Iterator[Floats]:
    for a, b in combinations_with_replacement(plain.T[:_MOST_IN_PRODUCTS], 2):
        yield a * b
    for values in plain.T:
        if len(np.unique(values)) <= 2:
            continue
        for cut in _inner_quantiles(values, _CUTS):
            yield floats(values > cut)
        for knot in _inner_quantiles(values, _BENDS):
            yield np.maximum(values - knot, 0)


def _inner_quantiles(values: Floats, count: int) -> Floats:
    return floats(np.unique(np.quantile(values, np.linspace(0.05, 0.95, count), method="lower")))


def _without(basis: Floats, columns: Floats) -> Floats:
    """What is left of the columns outside the span of an orthonormal basis."""
    return columns - basis @ (basis.T @ columns)
