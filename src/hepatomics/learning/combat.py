"""ComBat (Johnson, Li and Rabinovic 2007): parametric empirical Bayes, without covariates, as in R's sva."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hepatomics.model.archive import Floats
from hepatomics.model.preparation import Harmonisation

_CONVERGED = 1e-4


def fit_combat(
    x: Floats, centres: NDArray[np.str_], names: Sequence[str], reference: str | None = None
) -> Harmonisation:
    """NaN is passed over. A feature that does not vary within some centre is left alone, as is a centre of one row."""
    members = [x[centres == name] for name in names]
    counts = np.array([np.isfinite(own).sum(axis=0) for own in members])
    means = np.array([np.nansum(own, axis=0) for own in members]) / np.maximum(counts, 1)
    squares = np.array([np.nansum((own - mean) ** 2, axis=0) for own, mean in zip(members, means, strict=True)])
    large = np.array([len(own) > 1 for own in members])
    basis = large & np.array([name == reference for name in names])
    basis = basis if basis.any() else large
    total = np.maximum(counts[basis].sum(axis=0), 1)
    mean = (counts * means)[basis].sum(axis=0) / total
    sd = np.sqrt(squares[basis].sum(axis=0) / total)
    shift = np.tile(mean, (len(names), 1))
    stretch = np.ones(means.shape)
    varies = (squares > 1e-24 * counts * means**2)[large].all(axis=0)
    for centre in np.flatnonzero(large).tolist() if large.sum() > 1 and varies.any() else ():
        if names[centre] != reference:
            n = counts[centre, varies]
            unit = sd[varies]
            offset, spread = _shrink((means[centre] - mean)[varies] / unit, squares[centre, varies] / unit**2, n)
            shift[centre, varies] += offset * unit
            stretch[centre, varies] = spread**-0.5
    return Harmonisation(tuple(names), shift, stretch, mean, np.where(sd > 0, sd, 1.0))


def _shrink(offset: Floats, squares: Floats, n: Floats) -> tuple[Floats, Floats]:
    """One centre's mean and variance for each feature, drawn towards those of its other features."""
    spread = squares / (n - 1)
    if len(offset) < 2 or spread.var() < 1e-20:
        return offset, spread
    prior_mean = offset.mean()
    prior_variance = offset.var(ddof=1)
    m = spread.mean()
    s2 = spread.var(ddof=1)
    shape = (2 * s2 + m**2) / s2
    scale = (m * s2 + m**3) / s2
    location = offset
    for _ in range(1000):
        new_location = (prior_variance * n * offset + spread * prior_mean) / (prior_variance * n + spread)
        new_spread = ((squares + n * (offset - new_location) ** 2) / 2 + scale) / (n / 2 + shape - 1)
        # sva divides by the signed location, and stopping where it does gives its very numbers.
        with np.errstate(divide="ignore", invalid="ignore"):
            change = np.fmax(np.abs(new_location - location) / location, np.abs(new_spread - spread) / spread).max()
        location = new_location
        spread = new_spread
        if change < _CONVERGED:
            break
    return location, spread
