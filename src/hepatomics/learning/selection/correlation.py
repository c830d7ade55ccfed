"""Dropping redundant features, without ever holding the whole correlation matrix."""

import numpy as np

from hepatomics.model.archive import Floats, Integers
from hepatomics.stats.ranks import midranks

_BLOCK = 512


def uncorrelated(z: Floats, above: float, by_rank: bool) -> Integers:
    """Columns of which no two correlate above the limit.

    They are taken in rising order of mean absolute correlation, each unless it is redundant with one already taken.
    """
    x = (midranks(z) if by_rank else z).T.copy()
    x -= x.mean(axis=1, keepdims=True)
    x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-300)
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(x), _BLOCK)]
    totals = np.zeros(len(x))
    for block in blocks:
        strengths = np.abs(x[block] @ x[block.start :].T)
        totals[block] += strengths.sum(axis=1)
        totals[block.stop :] += strengths[:, _BLOCK:].sum(axis=0)
    # Rounded, so that of two copies of a feature it is the first that stays.
    order = np.argsort(np.round(totals, 8), kind="stable")
    kept = np.empty(0, np.int64)
    for block in blocks:
        waiting = order[block]
        waiting = waiting[~(np.abs(x[waiting] @ x[kept].T) > above).any(axis=1)]
        redundant = np.abs(x[waiting] @ x[waiting].T) > above
        stays = np.ones(len(waiting), bool)
        for place in range(len(waiting)):
            if stays[place]:
                stays[place + 1 :] &= ~redundant[place, place + 1 :]
        kept = np.concatenate([kept, waiting[stays]])
    return np.sort(kept)
