"""Cuts that reach a target, and the grey zone between two. A row is positive at or above a cut."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.errors import InputError
from hepatomics.stats.estimate import Estimate
from hepatomics.stats.roc import roc_curve
from hepatomics.stats.sample import Flags, Sample, floats
from hepatomics.stats.threshold import proportion

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Zone:
    """The counts are of rows. `share` is the zone's part of all rows, and `risk` how often its rows have the event."""

    events: int
    non_events: int
    share: Estimate
    risk: Estimate


@dataclass(frozen=True)
class Triage:
    """`sensitivity` and `npv` are those of the rule-out cut, and `specificity` and `ppv` those of the rule-in cut."""

    ruled_out: Zone
    grey: Zone
    ruled_in: Zone
    sensitivity: Estimate
    npv: Estimate
    specificity: Estimate
    ppv: Estimate


def sensitivity_threshold(y: ArrayLike, score: ArrayLike, target: float, weights: ArrayLike | None = None) -> float:
    """The highest cut with at least this sensitivity, midway between two scores.

    >>> sensitivity_threshold([0, 1, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6], 0.75)
    3.5
    """
    _require_share(target, "sensitivity")
    false_rate, sensitivity, cuts = roc_curve(y, score, weights)
    if np.isnan(false_rate + sensitivity).any():
        return np.nan
    return float(cuts[sensitivity >= target * (1 - _ROUNDING)][0])


def specificity_threshold(y: ArrayLike, score: ArrayLike, target: float, weights: ArrayLike | None = None) -> float:
    """The lowest cut with at least this specificity. It lies just above all scores if no other will do.

    >>> specificity_threshold([0, 0, 0, 1, 0, 1], [1, 2, 3, 4, 5, 6], 0.75)
    3.5
    """
    _require_share(target, "specificity")
    false_rate, sensitivity, cuts = roc_curve(y, score, weights)
    if np.isnan(false_rate + sensitivity).any():
        return np.nan
    cuts[0] = np.nextafter(Sample.of(y, weights, None, score).take(score).max(), np.inf)
    return float(cuts[1 - false_rate >= target * (1 - _ROUNDING)][-1])


def triage_thresholds(
    y: ArrayLike, score: ArrayLike, sensitivity: float, specificity: float, weights: ArrayLike | None = None
) -> tuple[float, float]:
    """The rule-out and the rule-in cut. Where one cut reaches both targets, both are that cut and nobody is grey."""
    rule_out = sensitivity_threshold(y, score, sensitivity, weights)
    rule_in = specificity_threshold(y, score, specificity, weights)
    if rule_out > rule_in:
        middle = rule_out / 2 + rule_in / 2
        return middle, middle
    return rule_out, rule_in


def triage(
    y: ArrayLike,
    score: ArrayLike,
    rule_out: ArrayLike,
    rule_in: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Triage:
    """Below `rule_out` a row is ruled out, and from `rule_in` on it is ruled in. A cut is a number, or one a row.

    >>> triage([0, 0, 1, 0, 1], [1, 2, 3, 4, 5], rule_out=3, rule_in=5).grey.share.value
    0.4
    """
    lower, upper = (floats(cut) if np.ndim(cut) else np.full(len(floats(y)), cut) for cut in (rule_out, rule_in))
    # A row without a cut is left out, but an infinite cut is one.
    sample = Sample.of(y, weights, groups, score, np.sign(lower), np.sign(upper))
    if (lower > upper).any():
        raise InputError("The rule-out cut is above the rule-in cut.", "Give the lower one first.")
    out = sample.take(score) < sample.take(lower)
    into = sample.take(score) >= sample.take(upper)
    event = sample.y
    return Triage(
        ruled_out=_zone(sample, out),
        grey=_zone(sample, ~out & ~into),
        ruled_in=_zone(sample, into),
        sensitivity=proportion(sample, ~out, event),
        npv=proportion(sample, ~event, out),
        specificity=proportion(sample, ~into, ~event),
        ppv=proportion(sample, event, into),
    )


def _zone(sample: Sample, rows: Flags) -> Zone:
    events = int((rows & sample.y).sum())
    share = proportion(sample, rows, np.ones_like(rows))
    return Zone(events, int(rows.sum()) - events, share, proportion(sample, sample.y, rows))


def _require_share(target: float, name: str) -> None:
    if not 0 < target <= 1:
        raise InputError(f"A target {name} must be above 0 and at most 1, not {target:g}.", "Write 90% as 0.9.")
