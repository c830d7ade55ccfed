"""Cumulative incidence where other events compete: Aalen and Johansen's curve, and Gray's test."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.estimate import Z95
from hepatomics.stats.events import COMPETING, of_interest
from hepatomics.stats.sample import Floats, Ints, Sample, codes_of, floats, ratio
from hepatomics.stats.survival import LogRank


@dataclass(frozen=True)
class CumulativeIncidence:
    """One entry for time 0 and for each distinct follow-up time. Intervals are on the log-log scale."""

    times: Floats
    incidence: Floats
    se: Floats
    ci_low: Floats
    ci_high: Floats
    at_risk: Ints
    events: Ints
    competing: Ints
    censored: Ints

    def index(self, times: ArrayLike) -> Ints:
        """The entry in force at each time."""
        return np.searchsorted(self.times, floats(times), side="right") - 1

    def just_before(self, times: ArrayLike) -> Floats:
        return self.incidence[np.maximum(np.searchsorted(self.times, floats(times)) - 1, 0)]


def cumulative_incidence(time: ArrayLike, event: ArrayLike) -> CumulativeIncidence:
    """The share who have had event 1, where 2 competes. Without any 2, it is one less the Kaplan-Meier curve.

    >>> cumulative_incidence([1, 2, 3, 4], [2, 1, 0, 1]).incidence.tolist()
    [0.0, 0.0, 0.25, 0.25, 0.75]
    """
    sample = Sample.of(of_interest(event), None, None, time)
    times, moment = np.unique(sample.take(time), return_inverse=True)
    ending = sample.take(event)
    censored, events, competing = (
        np.bincount(moment[ending == code] + 1, minlength=len(times) + 1) for code in (0, 1, COMPETING)
    )
    at_risk = (censored + events + competing)[::-1].cumsum()[::-1]
    n = floats(np.maximum(at_risk, 1))
    failures = events + competing
    free = _lagged(np.cumprod(1 - failures / n), 1)
    incidence = np.minimum(np.cumsum(free * events / n), 1)

    # The delta method: Σ greenwood (F − F_j)² + binomial − 2 shared (F − F_j), multiplied out into running sums.
    greenwood = _share(failures, n * (n - failures))
    binomial = free**2 * events * (n - events) / n**3
    shared = free * events / n**2
    variance = (
        incidence**2 * np.cumsum(greenwood)
        - 2 * incidence * np.cumsum(greenwood * incidence + shared)
        + np.cumsum(greenwood * incidence**2 + binomial + 2 * shared * incidence)
    )
    se = np.sqrt(np.maximum(variance, 0))
    inner = np.where((incidence > 0) & (incidence < 1 - 1e-12), incidence, np.nan)
    power = np.exp(-Z95 * se / (inner * np.log(inner)))
    return CumulativeIncidence(
        np.append(0.0, times), incidence, se, inner**power, inner ** (1 / power), at_risk, events, competing, censored
    )


def gray_test(time: ArrayLike, event: ArrayLike, arm: ArrayLike) -> LogRank:
    """Gray's (1988) test of whether the groups named by `arm` share one cumulative incidence of event 1.

    For clustered rows, use `cox_score_p`.
    """
    sample = Sample.of(of_interest(event), None, None, time)
    moment = codes_of(sample.take(time))
    group = codes_of(np.asarray(arm)[sample.kept])
    # Each is times × groups.
    counts = np.zeros((3, moment.max(initial=0) + 1, group.max(initial=0) + 1))
    np.add.at(counts, (sample.take(event).astype(np.intp), moment, group), 1)
    _, events, competing = counts
    at_risk = counts.sum(axis=0)[::-1].cumsum(axis=0)[::-1]
    free = floats(np.cumprod(1 - _share(events + competing, at_risk), axis=0))
    free_before = _lagged(free, 1)
    incidence_before = _lagged(np.cumsum(free_before * _share(events, at_risk), axis=0), 0)
    followed = _share(at_risk, free_before)
    without_event = followed * (1 - incidence_before)
    expected = events.sum(axis=1) @ _share(without_event, without_event.sum(axis=1, keepdims=True))
    return LogRank.of(events.sum(axis=0), expected, _gray_covariance(events, competing, at_risk, free, followed))


def _gray_covariance(events: Floats, competing: Floats, at_risk: Floats, free: Floats, followed: Floats) -> Floats:
    """Each group's events and competing events move every group's score, at once and through the later risk sets."""
    all_events = events.sum(axis=1)
    all_followed = followed.sum(axis=1)
    pooled_step = _share(all_events, all_followed)
    pooled = np.cumsum(pooled_step)
    pooled_hazard = _share(pooled_step, 1 - _lagged(pooled, 0))
    free_before = _lagged(free, 1)
    groups = events.shape[1]
    covariance = np.zeros((groups, groups))
    for own in range(groups):
        at_once = followed * ((np.arange(groups) == own) - _share(followed[:, own], all_followed)[:, None])
        so_far = np.cumsum(at_once * pooled_hazard[:, None], axis=0)
        later = so_far[-1] - so_far
        leverage = _share(1 - pooled, free[:, own])[:, None]

        of_event = at_once + (1 - leverage) * later
        untied = 1 - _share(np.maximum(all_events - 1, 0), all_followed * free_before[:, own] - 1)
        covariance += (of_event.T * untied * _share(pooled_step, followed[:, own])) @ of_event

        of_competing = leverage * later
        untied = 1 - _share(competing[:, own] - 1, at_risk[:, own] - 1)
        covariance += (of_competing.T * untied * _share(competing[:, own], followed[:, own] ** 2)) @ of_competing
    return covariance


def _share(top: ArrayLike, bottom: Floats) -> Floats:
    """0 where there is nobody to share among."""
    return floats(np.nan_to_num(ratio(top, bottom)))


def _lagged(values: Floats, start: float) -> Floats:
    return np.concatenate([np.full_like(values[:1], start), values[:-1]])
