"""Harrell's concordance between a risk score and follow-up times."""

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.estimate import Estimate
from hepatomics.stats.events import of_interest, times_at_risk
from hepatomics.stats.sample import Flags, Floats, Ints, Sample, codes_of, floats


def concordance(
    time: ArrayLike,
    event: ArrayLike,
    risk: ArrayLike,
    groups: ArrayLike | None = None,
    against: ArrayLike | None = None,
) -> Estimate:
    """Of the pairs whose order of events is known, the share in which the earlier has the higher risk.

    The standard error is the infinitesimal jackknife's, as in R. With a second score to set it `against`, it is the
    difference of the two, on the rows that have both. A row with a competing event outlasts every event.

    >>> concordance([1, 2, 3], [1, 1, 0], [0.9, 0.5, 0.1]).value
    1.0
    """
    sample = Sample.of(of_interest(event), None, groups, time, risk, risk if against is None else against)
    time = times_at_risk(time, event)
    value, influence = _c_and_influence(sample, time, risk)
    if against is None:
        return Estimate.normal(value, sample.variance(influence), null=0.5, within=(0, 1))
    other, of_other = _c_and_influence(sample, time, against)
    return Estimate.normal(value - other, sample.variance(influence - of_other), within=(-1, 1))


def _c_and_influence(sample: Sample, time: ArrayLike, risk: ArrayLike) -> tuple[float, Floats]:
    right, wrong, tied = pairs_of_each_row(sample.take(time), sample.take(risk), sample.y)
    agreeing = right + tied / 2
    pairs = right + wrong + tied
    if not pairs.any():
        return np.nan, np.full(len(pairs), np.nan)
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
