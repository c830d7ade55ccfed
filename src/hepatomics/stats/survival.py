"""Kaplan-Meier curves, the log-rank test, and weights that turn follow-up times into a binary outcome."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.estimate import Z95, Significance
from hepatomics.stats.events import COMPETING, of_any_kind
from hepatomics.stats.sample import Floats, Ints, Sample, codes_of, floats, ratio


@dataclass(frozen=True)
class KaplanMeier:
    """One entry for time 0 and for each distinct follow-up time. Intervals are Greenwood's, on the log scale."""

    times: Floats
    survival: Floats
    se: Floats
    ci_low: Floats
    ci_high: Floats
    at_risk: Ints
    events: Ints
    censored: Ints

    def index(self, times: ArrayLike) -> Ints:
        """The entry in force at each time."""
        return np.searchsorted(self.times, floats(times), side="right") - 1

    @property
    def median(self) -> float:
        """As in R, the middle of a stretch that lies at exactly one half."""
        reached, passed = (self.times[self.survival < 0.5 + margin] for margin in (1e-9, -1e-9))
        return float(np.mean([*reached[:1], *passed[:1]])) if len(reached) else np.nan


@dataclass(frozen=True)
class LogRank:
    """`observed` and `expected` are events in each group, in sorted order."""

    statistic: float
    df: float
    p: float
    observed: Floats
    expected: Floats

    @classmethod
    def of(cls, observed: Floats, expected: Floats, covariance: Floats) -> Self:
        """`covariance` is that of observed less expected."""
        excess = (observed - expected)[1:]
        covariance = covariance[1:, 1:]
        df = int(np.linalg.matrix_rank(covariance)) if len(excess) else 0
        test = Significance.chi_square(float(excess @ np.linalg.pinv(covariance) @ excess) if df else np.nan, df)
        return cls(test.statistic, df, test.p, observed, expected)


def kaplan_meier(time: ArrayLike, event: ArrayLike) -> KaplanMeier:
    """
    >>> kaplan_meier([1, 2, 3, 4], [1, 0, 1, 1]).survival.tolist()
    [1.0, 0.75, 0.75, 0.375, 0.0]
    """
    sample = Sample.of(event, None, None, time)
    times, moment = np.unique(sample.take(time), return_inverse=True)
    events, censored = (np.bincount(moment[rows] + 1, minlength=len(times) + 1) for rows in (sample.y, ~sample.y))
    at_risk = (events + censored)[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - events / np.maximum(at_risk, 1))
    log_se = np.sqrt(np.cumsum(ratio(events, at_risk * floats(at_risk - events))))
    low = survival * np.exp(-Z95 * log_se)
    high = np.minimum(survival * np.exp(Z95 * log_se), 1)
    return KaplanMeier(np.append(0.0, times), survival, survival * log_se, low, high, at_risk, events, censored)


def logrank(time: ArrayLike, event: ArrayLike, arm: ArrayLike) -> LogRank:
    """Whether the groups named by `arm` share one survival curve. For clustered rows, use `cox_score_p`."""
    sample = Sample.of(event, None, None, time)
    moment = codes_of(sample.take(time))
    group = codes_of(np.asarray(arm)[sample.kept])
    leaving, deaths = np.zeros((2, moment.max(initial=0) + 1, group.max(initial=0) + 1))
    np.add.at(leaving, (moment, group), 1)
    np.add.at(deaths, (moment, group), sample.y)
    at_risk = leaving[::-1].cumsum(axis=0)[::-1]
    total = np.maximum(at_risk.sum(axis=1), 1)
    died = deaths.sum(axis=1)
    share = at_risk / total[:, None]
    spread = died * (total - died) / np.maximum(total - 1, 1)
    return LogRank.of(deaths.sum(axis=0), died @ share, np.diag(spread @ share) - (share.T * spread) @ share)


def horizon_outcome(time: ArrayLike, event: ArrayLike, horizon: float) -> tuple[Floats, Floats]:
    """Whether each row had its event by the horizon, and the inverse of its chance of being followed that long.

    Rows censored earlier weigh 0 and pass their weight to those followed for longer, so the weighted share of
    events is the cumulative incidence. A row followed to the horizon itself counts as free of the event, and so does
    one with a competing event.

    >>> [part.round(9).tolist() for part in horizon_outcome([1, 2, 3, 9], [1, 0, 1, 0], horizon=5)]
    [[1.0, 0.0, 1.0, 0.0], [1.0, 0.0, 1.5, 1.5]]
    """
    times = floats(time)
    curve = kaplan_meier(time, of_any_kind(event))
    y = (floats(event) == 1) & (times <= horizon)
    followed = np.cumprod(1 - curve.censored / np.maximum(curve.at_risk - curve.events, 1))
    just_before = np.maximum(np.searchsorted(curve.times, np.fmin(times, horizon)) - 1, 0)
    reached = (times >= horizon) & ~np.isnan(floats(event))
    known = y | reached
    # Where censoring leaves nobody to reach the horizon, competing events cannot stand for all who are event-free.
    if reached.any() or not curve.censored.any():
        known |= (floats(event) == COMPETING) & ~np.isnan(times)
    return floats(y), np.where(known, ratio(1.0, followed[just_before]), 0.0)
