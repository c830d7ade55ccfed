"""Thousands of logistic regressions on one variable each, all at once."""

import numpy as np
from scipy.special import expit, logit

from hepatomics.stats.sample import Flags, Floats, ratio


def logistic_lines(x: Floats, y: Flags, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """For each column of `x`: the intercept, the slope and its standard error. NaN under separation.

    `weights` has one column for all, or one for each.
    """
    weights = np.broadcast_to(weights, x.shape)
    event = y[:, None]
    (lowest, highest), (other_lowest, other_highest) = (
        (x.min(axis=0, where=rows, initial=np.inf), x.max(axis=0, where=rows, initial=-np.inf))
        for rows in ((weights > 0) & event, (weights > 0) & ~event)
    )
    active = np.flatnonzero((lowest < other_highest) & (other_lowest < highest))
    found = np.full((3, x.shape[1]), np.nan)
    x = x[:, active]
    weights = weights[:, active]
    intercept = logit(y @ weights / weights.sum(axis=0))
    slope = np.zeros(len(active))
    for _ in range(50):
        if not len(active):
            break
        risk = expit(intercept + slope * x)
        spread = weights * risk * (1 - risk)
        residual = weights * (event - risk)
        total = spread.sum(axis=0)
        centred = x - (centre := ratio((spread * x).sum(axis=0), total))
        information = (spread * centred**2).sum(axis=0)
        step = ratio((residual * centred).sum(axis=0), information)
        lift = ratio(residual.sum(axis=0), total)
        gain = step**2 * information + lift**2 * total
        # No step moves the typical log-odds by more than 2.
        damping = 1 / np.maximum(1, np.sqrt(gain / total) / 2)
        slope = slope + damping * step
        intercept = intercept + damping * (lift - step * centre)
        if (done := gain < 1e-16).any():
            found[:, active[done]] = intercept[done], slope[done], information[done] ** -0.5
            active = active[~done]
            intercept = intercept[~done]
            slope = slope[~done]
            x = x[:, ~done]
            weights = weights[:, ~done]
    return found[0], found[1], found[2]
