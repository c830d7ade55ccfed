"""Two readers or models that call the same rows: McNemar's test, and Tango's (1998) interval, which agrees with it."""

from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from hepatomics.stats.estimate import Z95, Estimate, normal_p
from hepatomics.stats.sample import Flags, Sample, floats
from hepatomics.stats.sample_size import effective_patients


@dataclass(frozen=True)
class PairedRates:
    """The rows that only `a`, and only `b`, calls rightly; and the rate of `a` less that of `b`."""

    only_a: int = 0
    only_b: int = 0
    difference: Estimate = field(default_factory=Estimate)


def mcnemar(
    y: ArrayLike,
    positive_a: ArrayLike,
    positive_b: ArrayLike,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> tuple[PairedRates, PairedRates]:
    """Sensitivity and specificity, on the rows that both call. There is no continuity correction.

    With weights or several rows, a patient's disagreements are added up before they are squared.

    >>> sensitivity, _ = mcnemar([1, 1, 1, 1, 1], [1, 1, 1, 1, 1], [0, 0, 0, 0, 1])
    >>> sensitivity.only_a, sensitivity.difference.value, round(sensitivity.difference.p, 4)
    (4, 0.8, 0.0455)
    """
    sample = Sample.of(y, weights, groups, positive_a, positive_b)
    a = sample.take(positive_a) != 0
    b = sample.take(positive_b) != 0
    return _compare(sample, a, b, sample.y), _compare(sample, ~a, ~b, ~sample.y)


def _compare(sample: Sample, a: Flags, b: Flags, among: Flags) -> PairedRates:
    if not among.any():
        return PairedRates()
    only_a = among & a & ~b
    only_b = among & b & ~a
    weights = sample.weights * among / (sample.weights @ among)
    gain = float(weights @ only_a)
    loss = float(weights @ only_b)
    variance = float((sample.by_patient(weights * (floats(only_a) - only_b)) ** 2).sum())
    # As many independent rows as would give that variance or, where nothing shows it, one for each patient.
    n = (gain + loss) / variance if variance > 1e-20 else effective_patients(sample, among)
    z = (gain - loss) / variance**0.5 if variance > 1e-20 else 0.0
    ends = -_upper_end(loss, gain, n), _upper_end(gain, loss, n)
    se = max(gain + loss - (gain - loss) ** 2, 0) ** 0.5 / n**0.5
    return PairedRates(int(only_a.sum()), int(only_b.sum()), Estimate(gain - loss, se, ends, z, float(normal_p(z))))


def _upper_end(gain: float, loss: float, n: float) -> float:
    """The largest difference that the score test accepts."""
    from scipy.optimize import brentq

    def excess(difference: float) -> float:
        linear = (2 - gain + loss) * difference - gain - loss
        root = max(linear**2 + 8 * loss * difference * (1 - difference), 0) ** 0.5
        likeliest_loss = (root - linear) / 4
        variance = (2 * likeliest_loss + difference * (1 - difference)) / n
        return float(difference - (gain - loss) - Z95 * max(variance, 0) ** 0.5)

    start = gain - loss + 1e-9
    return 1.0 if start >= 1 else float(brentq(excess, start, 1, xtol=1e-12))
