"""What a score does once it is cut. A row is positive when its score is at or above the threshold."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from hepatomics.stats.estimate import Z95, Estimate
from hepatomics.stats.sample import Flags, Floats, Sample, floats, ratio
from hepatomics.stats.sample_size import effective_patients
from hepatomics.stats.univariable import clustered_score_p


@dataclass(frozen=True)
class Classification:
    """The counts are of rows; the rates are weighted, and have Wilson's intervals."""

    tp: int
    fp: int
    tn: int
    fn: int
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    accuracy: Estimate
    f1: float


def at_threshold(
    y: ArrayLike, score: ArrayLike, threshold: float, weights: ArrayLike | None = None, groups: ArrayLike | None = None
) -> Classification:
    """
    >>> at_threshold([0, 0, 1, 1], [0.1, 0.6, 0.5, 0.9], 0.5).specificity.value
    0.5
    """
    sample = Sample.of(y, weights, groups, score)
    event = sample.y
    positive = sample.take(score) >= threshold
    right = event == positive
    tp, fp, tn, fn = (
        int(rows.sum()) for rows in (positive & right, positive & ~right, ~positive & right, ~positive & ~right)
    )
    rates = [proportion(sample, right, among) for among in (event, ~event, positive, ~positive, np.ones_like(event))]
    f1 = ratio(2 * sample.weights @ (event & positive), sample.weights @ event + sample.weights @ positive)
    return Classification(tp, fp, tn, fn, rates[0], rates[1], rates[2], rates[3], rates[4], float(f1))


def proportion(sample: Sample, hit: Flags, among: Flags) -> Estimate:
    """Wilson's interval, on as many independent rows as would give the same variance."""
    if not among.any():
        return Estimate()
    share, influence = sample.mean(hit, among)
    share = min(share, 1.0)
    weights = sample.weights * among
    variance = sample.variance(influence)
    # Where nothing shows how alike a patient's rows are, they are taken for copies.
    n = as_copies = effective_patients(sample, among)
    if variance > 1e-20:
        n = min(share * (1 - share) / variance, weights.sum() ** 2 / (weights @ weights))
    if sample.clustered and n > as_copies:
        # Korn and Graubard's allowance for a variance that rests on the few patients with the rarer result.
        few = min(np.count_nonzero(sample.by_patient(weights * rows)) for rows in (hit, ~hit))
        n = max(as_copies, n * (Z95 / stdtrit(few, 0.975)) ** 2)
    centre = (share + Z95**2 / (2 * n)) / (1 + Z95**2 / n)
    half = Z95 * np.sqrt(share * (1 - share) / n + Z95**2 / (4 * n**2)) / (1 + Z95**2 / n)
    low, high = np.clip([min(centre - half, share), max(centre + half, share)], 0, 1).tolist()
    return Estimate(share, float(np.sqrt(share * (1 - share) / n)), (low, high))


def compare_predictive_values(
    y: ArrayLike,
    positive_a: ArrayLike,
    positive_b: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> tuple[Estimate, Estimate]:
    """PPV and NPV of `a` less those of `b`. The p-values are from Leisenring's (2000) generalised score test."""
    sample = Sample.of(y, weights, groups, positive_a, positive_b)
    a = sample.take(positive_a) != 0
    b = sample.take(positive_b) != 0
    return _difference(sample, sample.y, a, b), _difference(sample, ~sample.y, ~a, ~b)


def _difference(sample: Sample, right: Flags, a: Flags, b: Flags) -> Estimate:
    share_a, influence_a = sample.mean(right, a)
    share_b, influence_b = sample.mean(right, b)
    wald = Estimate.normal(share_a - share_b, sample.variance(influence_a - influence_b), within=(-1, 1))
    if np.isnan(wald.value) or wald.value == 0:
        return wald
    rows = np.append(np.flatnonzero(a), np.flatnonzero(b))
    calls = Sample.of(right[rows], sample.weights[rows], sample.patients[rows])
    from_a = floats(np.arange(len(rows)) < a.sum())
    return replace(wald, z=np.nan, p=float(clustered_score_p(calls, from_a[:, None])[0]))


def net_benefit(
    y: ArrayLike, probability: ArrayLike, thresholds: ArrayLike, weights: ArrayLike | None = None
) -> Floats:
    """Vickers' decision curve: true positives less false ones times the threshold's odds, for each row.

    Probabilities of 1 give the curve for treating everybody.

    >>> net_benefit([0, 0, 1, 1], [0.1, 0.6, 0.7, 0.9], [0.5]).tolist()
    [0.25]
    """
    sample = Sample.of(y, weights, None, probability)
    cuts = floats(thresholds)
    order = np.argsort(risk := sample.take(probability))
    first = np.searchsorted(risk[order], cuts)
    true, false = (
        np.append((sample.weights * rows)[order][::-1].cumsum()[::-1], 0)[first] for rows in (sample.y, ~sample.y)
    )
    return floats(ratio(true - false * ratio(cuts, 1 - cuts), sample.weights.sum()))
