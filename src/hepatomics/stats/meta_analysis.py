"""Random-effects meta-analysis of estimates from independent centres."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from hepatomics.stats.estimate import Estimate, Significance, t_p
from hepatomics.stats.sample import Floats, floats

FEWEST_FOR_PREDICTION = 3
_GRID = 60
# How far the posterior of ln tau² is followed beyond the data, on either side.
_TAILS = 22


@dataclass(frozen=True)
class RandomEffects:
    """`mean` is the average centre's value, and `prediction` the range in which a new centre's true value will lie.

    `tau` is the SD between centres, `i2` the share of the spread that is not chance, and `heterogeneity` Cochran's Q.
    `weights` are each centre's share, and 0 for one that could not be pooled.
    """

    centres: int
    weights: Floats
    mean: Estimate = field(default_factory=Estimate)
    prediction: tuple[float, float] = (np.nan, np.nan)
    tau: float = np.nan
    i2: float = np.nan
    heterogeneity: Significance = field(default_factory=Significance)

    def through(self, rising: Callable[[Any], Any]) -> Self:
        """With the mean and both intervals on another scale. `tau` and the standard error stay on this one."""
        value, low, high, least, most = rising(floats([self.mean.value, *self.mean.ci, *self.prediction])).tolist()
        return replace(self, mean=replace(self.mean, value=value, ci=(low, high)), prediction=(least, most))


def random_effects(values: ArrayLike, variances: ArrayLike, null: float = 0.0) -> RandomEffects:
    """By REML, with Hartung and Knapp's interval and test. It takes two centres with a value and a variance.

    >>> found = random_effects([0.2, 0.5, 1.1], [0.04, 0.04, 0.04])
    >>> round(found.mean.value, 6), round(found.tau**2, 6)
    (0.6, 0.17)
    """
    usable = np.isfinite(floats(values)) & np.isfinite(floats(variances)) & (floats(variances) > 0)
    value = floats(values)[usable]
    within = floats(variances)[usable]
    count = len(value)
    shares = np.zeros(len(usable))
    if count < 2:
        return RandomEffects(count, shares)
    between = _reml(value, within)
    weight = 1 / (within + between)
    shares[usable] = weight / weight.sum()
    mean = float(shares[usable] @ value)
    # Centres that agree by chance must not make the interval narrower than their own errors allow.
    se = float(np.sqrt(max(1, _cochran_q(value, weight) / (count - 1)) / weight.sum()))
    half = float(special.stdtrit(count - 1, 0.975)) * se
    t = (mean - null) / se
    precision = 1 / within
    typical = (count - 1) / (precision.sum() - precision @ precision / precision.sum())
    return RandomEffects(
        centres=count,
        weights=shares,
        mean=Estimate(mean, se, (mean - half, mean + half), t, float(t_p(t, count - 1))),
        prediction=_prediction(value, within) if count >= FEWEST_FOR_PREDICTION else (np.nan, np.nan),
        tau=float(np.sqrt(between)),
        i2=float(between / (between + typical)),
        heterogeneity=Significance.chi_square(_cochran_q(value, precision), count - 1),
    )


def _cochran_q(value: Floats, weight: Floats) -> float:
    return float(weight @ (value - weight @ value / weight.sum()) ** 2)


def _prediction(value: Floats, within: Floats) -> tuple[float, float]:
    """The posterior predictive interval under Jeffreys' prior for tau (Bodnar et al., Stat Med 2017).

    The usual interval takes tau as known. It is often estimated as 0, and then holds far fewer than 95% of centres.
    """
    from scipy.optimize import brentq

    reach = float(np.sqrt(within.max()) + np.ptp(value))
    between = np.exp(np.arange(np.log(within.min()) - _TAILS, 2 * np.log(reach) + _TAILS, len(value) ** -0.5 / 2))
    weight = 1 / (within + between[:, None])
    total = weight.sum(axis=1)
    mean = weight @ value / total
    deviance = (weight * (value - mean[:, None]) ** 2 - np.log(weight)).sum(axis=1) + np.log(total)
    prior = between * np.linalg.norm(weight, axis=1)
    posterior = special.softmax(np.log(prior) - deviance / 2)
    sd = np.sqrt(between + 1 / total)

    def beyond(end: float, share: float) -> float:
        return float(posterior @ special.ndtr((end - mean) / sd) - share)

    ends = value.min() - 100 * reach, value.max() + 100 * reach
    return brentq(beyond, *ends, args=(0.025,)), brentq(beyond, *ends, args=(0.975,))


def _reml(value: Floats, within: Floats) -> float:
    """The variance between centres. The restricted likelihood can have several peaks, so each is tried."""
    from scipy.optimize import brentq

    def slope(between: float) -> float:
        weight = 1 / (within + between)
        residual = value - weight @ value / weight.sum()
        return float(weight**2 @ residual**2 - weight.sum() + weight @ weight / weight.sum())

    def deviance(between: float) -> float:
        weight = 1 / (within + between)
        return float(_cochran_q(value, weight) - np.log(weight).sum() + np.log(weight.sum()))

    grid = np.append(0, np.geomspace(within.min() / 100, within.max() + 4 * np.ptp(value) ** 2, _GRID))
    rises = np.array([slope(between) > 0 for between in grid])
    peaks = [brentq(slope, grid[at], grid[at + 1], xtol=1e-14) for at in np.flatnonzero(rises[:-1] & ~rises[1:])]
    return float(min([0.0, *peaks], key=deviance))
