"""Bootstrap corrections of figures that were measured on the training rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.calibrate import finite_logit
from hepatomics.stats.roc import rank_areas
from hepatomics.stats.sample import Floats, Sample, finite, floats, ratio
from hepatomics.stats.smoothing import local_lines
from hepatomics.stats.univariable_regression import logistic_lines

_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Corrected:
    """`curve_optimism` is how far the apparent calibration curve lies above the true one, at the points asked for."""

    samples: int
    auc: float
    brier: float
    calibration_intercept: float
    calibration_slope: float
    curve_optimism: Floats


def correct_optimism(
    y: ArrayLike,
    probability: ArrayLike,
    counts: ArrayLike,
    refitted: ArrayLike,
    at: ArrayLike = (),
    weights: ArrayLike | None = None,
) -> Corrected:
    """Take off what each refitted model gains on its own sample over the original rows.

    `counts` says how often each sample drew each row, and `refitted` holds its model's probabilities for all rows.
    Both are samples × rows.
    """
    sample = Sample.of(y, weights, None, probability)
    points = floats(at)
    drawn = sample.take(floats(counts).T)
    risks = sample.take(floats(refitted).T)
    blocks = np.array_split(np.arange(risks.shape[1]), 1 + risks.size // _CELLS_AT_ONCE)
    gains = np.hstack(
        [
            _figures(sample, risks[:, block], drawn[:, block], points)
            - _figures(sample, risks[:, block], np.ones((len(risks), len(block))), points)
            for block in blocks
        ]
    )
    optimism = ratio(np.nansum(gains, axis=1), np.isfinite(gains).sum(axis=1))
    apparent = _figures(sample, sample.take(probability)[:, None], np.ones((len(risks), 1)), points)[:, 0]
    area, score, intercept, slope = (apparent - optimism)[:4].tolist()
    return Corrected(gains.shape[1], area, score, intercept, slope, optimism[4:])


def out_of_bag(
    y: ArrayLike,
    probability: ArrayLike,
    counts: ArrayLike,
    refitted: ArrayLike,
    at: ArrayLike = (),
    weights: ArrayLike | None = None,
) -> Corrected:
    """How the refitted models do on the rows that their samples did not draw. NaN in `refitted` leaves a row out.

    It takes what `correct_optimism` takes. That removes only part of the optimism of a model with many candidates.
    """
    sample = Sample.of(y, weights, None, probability)
    points = floats(at)
    risks = sample.take(floats(refitted).T)
    is_out_of_bag = (sample.take(floats(counts).T) == 0) & np.isfinite(risks)
    if not is_out_of_bag.any():
        return Corrected(risks.shape[1], np.nan, np.nan, np.nan, np.nan, np.full(len(points), np.nan))
    # Each sample ranks its own rows, so that no model is marked down for another's scale.
    carried = is_out_of_bag * sample.weights[:, None]
    pairs = (sample.y @ carried) * (~sample.y @ carried)
    area = ratio(np.nansum(pairs * rank_areas(np.nan_to_num(risks), sample.y, carried)), pairs.sum())
    rows = np.nonzero(is_out_of_bag)[0]
    stacked = Sample.of(sample.y[rows], sample.weights[rows] / is_out_of_bag.sum(axis=1)[rows], None)
    _, brier, intercept, slope, *curve = _figures(
        stacked, risks[is_out_of_bag][:, None], np.ones((len(rows), 1)), points
    )[:, 0]
    apparent = _figures(sample, sample.take(probability)[:, None], np.ones((len(risks), 1)), points)[4:, 0]
    return Corrected(risks.shape[1], float(area), brier, intercept, slope, apparent - floats(curve))


def _figures(sample: Sample, risks: Floats, counts: Floats, points: Floats) -> Floats:
    """For each column: the AUC, Brier score, calibration intercept and slope, and the curve at the points."""
    weights = counts * sample.weights[:, None]
    y = sample.y
    brier = ratio((weights * (y[:, None] - risks) ** 2).sum(axis=0), weights.sum(axis=0))
    curves = np.full((len(points), risks.shape[1]), np.nan)
    for curve, risk, times in zip(curves.T, risks.T, counts.T.astype(np.intp), strict=True):
        rows = np.repeat(np.arange(len(y)), times)
        seen = risk[rows]
        if (inside := (points >= seen.min(initial=1)) & (points <= seen.max(initial=0))).any():
            curve[inside] = local_lines(seen, floats(y[rows]), sample.weights[rows], points[inside])
    return np.vstack(
        [rank_areas(risks, y, weights), brier, *logistic_lines(finite_logit(risks), y, weights)[:2], curves]
    )


def permutation_p(observed: float, null: ArrayLike) -> float:
    """The share of shuffles that did as well, counting the real one among them so that it is never 0.

    >>> permutation_p(0.8, [0.5, 0.6, 0.4])
    0.25
    """
    shuffled = finite(null)
    return float((1 + (shuffled >= observed - 1e-12).sum()) / (1 + len(shuffled)) if np.isfinite(observed) else np.nan)
