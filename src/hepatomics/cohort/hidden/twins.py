"""Rows whose features are far closer than those of different patients can be."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MOST_FEATURES = 120
_MOST_PROBES = 256
_FEWEST_VALUES = 8
_FEWEST_ROWS = 20
# A patient's rows are compared with the 8th nearest row, or with the 32nd if they are slices.
_LESIONS = 8
_SLICES = 32
# The chance that an unrelated row passes for a twin, and the share of rows that must then have one.
_RULES = ((0.05, 0.5), (0.002, 0.2))


@dataclass(frozen=True)
class Twins:
    share: float
    closest: tuple[int, int]


def ranked(features: Floats) -> Floats:
    """Ranks, so that no unit or outlier rules the distances. Ties are broken, as they would pass for twins."""
    order = np.random.default_rng(0).permutation(len(features))
    ranks = np.empty(features.shape)
    ranks[order] = features[order].argsort(axis=0, kind="stable").argsort(axis=0)
    return ranks


def is_graded(feature: Floats) -> bool:
    """Whether a feature has enough values to tell rows apart."""
    counts = np.unique(feature, return_counts=True)[1]
    return len(counts) >= _FEWEST_VALUES and counts.max() <= len(feature) / 2


def near_twins(ranks: Floats, outcome: NDArray[np.intp] | None) -> Twins | None:
    if len(ranks) < _FEWEST_ROWS or not ranks.size:
        return None
    return _twins(ranks, outcome) or _twins(_whitened(ranks), outcome)


def _whitened(ranks: Floats) -> Floats:
    """The main principal components at one scale, since many features that repeat the size would hide the others."""
    centred = ranks - ranks.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    main = slice(-(len(ranks) // 4), None)
    return np.asarray(centred @ axes[:, main] / np.sqrt(variances[main] + 1e-3 * variances[-1]))


def _twins(points: Floats, outcome: NDArray[np.intp] | None) -> Twins | None:
    count = len(points)
    probes = np.random.default_rng(0).permutation(count)[:_MOST_PROBES]
    nearest, distances = _neighbours(points, probes, min(3 * _SLICES, count - 1))
    references = [_LESIONS]
    if outcome is not None and count > 6 * _SLICES and _share_outcomes(outcome, probes, nearest):
        # Without that, groups so large are more likely hospitals.
        references.append(_SLICES)
    for reference in references:
        chances = _chances(distances, reference)
        closest = int(chances.argmin())
        for chance, needed in _RULES:
            twinned = chances < chance
            if twinned.mean() > needed and twinned.sum() >= _FEWEST_ROWS / 2:
                return Twins(float(np.mean(chances < _RULES[0][0])), (int(probes[closest]), int(nearest[closest])))
    return None


def _neighbours(points: Floats, probes: NDArray[np.intp], count: int) -> tuple[NDArray[np.intp], Floats]:
    """Each probe's nearest row, and its distances to the `count` nearest."""
    lengths = np.square(points).sum(axis=1)
    squares = np.maximum(lengths[probes, None] + lengths - 2 * points[probes] @ points.T, 1e-12)
    squares[np.arange(len(probes)), probes] = np.inf
    smallest = np.partition(squares, count - 1, axis=1)[:, :count]
    return squares.argmin(axis=1), np.sqrt(np.sort(smallest, axis=1))


def _chances(distances: Floats, reference: int) -> Floats:
    """How likely each probe's nearest row would be so near by chance.

    Among unrelated rows, the number within a distance grows as its power d, the intrinsic dimension. The rows beyond
    the reference give d (Levina and Bickel's estimator), so correlated features and few features need no other rule.
    """
    last = min(3 * reference, distances.shape[1])
    growth = np.log(distances[:, last - 1] / distances[:, reference - 1]).mean()
    dimension = np.sum(1 / np.arange(reference, last)) / max(growth, 1e-9)
    volume = (distances[:, 0] / distances[:, reference - 1]) ** dimension
    return np.asarray(1 - (1 - volume) ** (reference - 1))


def _share_outcomes(outcome: NDArray[np.intp], probes: NDArray[np.intp], nearest: NDArray[np.intp]) -> bool:
    by_chance = np.square(np.bincount(outcome) / len(outcome)).sum()
    return bool(np.mean(outcome[probes] != outcome[nearest]) < 0.1 * (1 - by_chance))
