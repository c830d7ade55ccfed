"""Intervals for an ROC curve by drawing whole patients again."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.roc import cuts_below, first_best
from hepatomics.stats.sample import Floats, Ints, Sample, floats

_CELLS_AT_ONCE = 250_000
_UNKNOWN = (np.nan, np.nan)


@dataclass(frozen=True)
class RocIntervals:
    """Percentile intervals. Each sample finds its own Youden threshold, and its sensitivity and specificity there."""

    auc: tuple[float, float] = _UNKNOWN
    threshold: tuple[float, float] = _UNKNOWN
    sensitivity: tuple[float, float] = _UNKNOWN
    specificity: tuple[float, float] = _UNKNOWN


def bootstrap_roc(
    y: ArrayLike,
    score: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    samples: int = 1000,
    seed: int = 0,
) -> RocIntervals:
    """Patients with and without an event are drawn apart, so that each sample has as many of both."""
    sample = Sample.of(y, weights, groups, score)
    if min(len(np.unique(sample.patients[rows])) for rows in (sample.y, ~sample.y)) < 2 or samples < 2:
        return RocIntervals()
    levels, level_of = np.unique(sample.take(score), return_inverse=True)
    order = np.argsort(level_of, kind="stable")
    # For each class: its rows by rising score, and how many of them lie below each level.
    classes = [order[rows[order]] for rows in (sample.y, ~sample.y)]
    below = [np.searchsorted(level_of[rows], np.arange(len(levels) + 1)) for rows in classes]
    is_event_free = np.bincount(sample.patients, sample.y) == 0
    cuts = cuts_below(levels)
    random = np.random.default_rng(seed)
    step = max(1, _CELLS_AT_ONCE // len(order))

    found = []
    for start in range(0, samples, step):
        counts = draw_patients(is_event_free, min(step, samples - start), random)
        missed, specific = (
            _running_share(counts[:, sample.patients[rows]] * sample.weights[rows])[:, places]
            for rows, places in zip(classes, below, strict=True)
        )
        area = np.einsum("ij,ij->i", np.diff(missed), specific[:, 1:] + specific[:, :-1]) / 2
        each = np.arange(len(counts))
        best = first_best((specific - missed)[:, :-1])
        found.append(np.column_stack([area, cuts[best], 1 - missed[each, best], specific[each, best]]))
    table = np.concatenate(found)
    table = table[~np.isnan(table[:, 0])]
    return RocIntervals(*map(tuple, np.quantile(table, [0.025, 0.975], axis=0).T.tolist()))


def draw_patients(strata: ArrayLike, samples: int, random: np.random.Generator) -> Ints:
    """Samples × patients: how often each is drawn. Each patient's stratum keeps its size."""
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    drawn = np.hstack([random.choice(patients, (samples, len(patients))) for patients in members])
    drawn += drawn.shape[1] * np.arange(samples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)


def _running_share(weights: Floats) -> Floats:
    running = np.zeros((len(weights), weights.shape[1] + 1))
    np.cumsum(weights, axis=1, out=running[:, 1:])
    with np.errstate(invalid="ignore"):
        return floats(running / running[:, -1:])
