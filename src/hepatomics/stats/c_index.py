"""Harrell's concordance between a risk score and follow-up times."""

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.estimate import Estimate
from hepatomics.stats.sample import Flags, Floats, Ints, Sample, codes_of, floats


def concordance(time: ArrayLike, event: ArrayLike, risk: ArrayLike, groups: ArrayLike | None = None) -> Estimate:
    """Of the pairs whose order of events is known, the share in which the earlier has the higher risk.

    The standard error is the infinitesimal jackknife's, as in R.

    >>> concordance([1, 2, 3], [1, 1, 0], [0.9, 0.5, 0.1]).value
    1.0
    """
    sample = Sample.of(event, None, groups, time, risk)
    value, influence = _c_and_influence(sample, sample.take(time), sample.take(risk))
    return Estimate.normal(value, sample.variance(influence), null=0.5, within=(0, 1))


def concordance_paired(
    time: ArrayLike, event: ArrayLike, a: ArrayLike, b: ArrayLike, groups: ArrayLike | None = None
) -> Estimate:
    """The concordance of `a` less that of `b`, on the rows that have both."""
    sample = Sample.of(event, None, groups, time, a, b)
    (c_a, of_a), (c_b, of_b) = (_c_and_influence(sample, sample.take(time), sample.take(risk)) for risk in (a, b))
    return Estimate.normal(c_a - c_b, sample.variance(of_a - of_b), within=(-1, 1))


def concordant_pairs(time: ArrayLike, event: ArrayLike, risk: ArrayLike) -> tuple[int, int, int]:
    """How many comparable pairs are concordant, discordant, and tied in risk."""
    sample = Sample.of(event, None, None, time, risk)
    right, wrong, tied = pairs_of_each_row(sample.take(time), sample.take(risk), sample.y).sum(axis=1) // 2
    return int(right), int(wrong), int(tied)


def _c_and_influence(sample: Sample, time: Floats, risk: Floats) -> tuple[float, Floats]:
    right, wrong, tied = pairs_of_each_row(time, risk, sample.y)
    agreeing = right + tied / 2
    pairs = right + wrong + tied
    if not pairs.any():
        return np.nan, np.full(len(time), np.nan)
    value = float(agreeing.sum() / pairs.sum())
    return value, floats(2 * (agreeing - value * pairs) / pairs.sum())


def pairs_of_each_row(time: Floats, risk: Floats, event: Flags) -> Ints:
    """Count by halving time, as a merge sort does: each pair is met at the highest bit in which its moments differ."""
    # A row censored at the time of an event outlived it.
    moment = codes_of(2 * codes_of(time) + ~event)
    rank = codes_of(risk)
    size = len(risk)
    counts = np.zeros((3, size), dtype=np.intp)
    for bit in range(int(moment.max(initial=0)).bit_length()):
        start = (moment >> (bit + 1)) * size
        late = (moment >> bit) & 1 == 1
        for rows, partners in ((event & ~late, late), (late, event & ~late)):
            keys = np.sort((start + rank)[partners])
            own = start[rows]
            edges = np.searchsorted(keys, [own, own + rank[rows], own + rank[rows] + 1, own + size])
            lower, tied, higher = np.diff(edges, axis=0)
            counts[:, rows] += (lower, higher, tied) if partners is late else (higher, lower, tied)
    return counts
