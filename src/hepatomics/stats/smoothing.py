"""Cleveland's lowess without robustness steps, as `lowess(x, y, iter = 0)` in R, and with weights."""

import numpy as np

from hepatomics.stats.sample import Floats, floats, ratio

_SPAN = 2 / 3
_CELLS_AT_ONCE = 250_000


def lowess(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The curve at values of `x` about a hundredth of its range apart; between them it is straight."""
    levels = np.unique(x)
    reach = (np.searchsorted(levels, levels + 0.01 * np.ptp(levels), side="right") - 1).tolist()
    knots = [0]
    while knots[-1] < len(levels) - 1:
        knots.append(max(knots[-1] + 1, reach[knots[-1]]))
    return levels[knots], local_lines(x, y, weights, levels[knots])


def local_lines(x: Floats, y: Floats, weights: Floats, at: Floats) -> Floats:
    """At each point, the value of a line fitted to the nearest two thirds of the rows with tricube weights."""
    ordered = np.sort(x)
    nearest = min(len(x), max(2, int(_SPAN * len(x) + 1e-7)))
    first = np.searchsorted((ordered[: len(x) - nearest] + ordered[nearest:]) / 2, at)
    radius = np.maximum(np.maximum(at - ordered[first], ordered[first + nearest - 1] - at), 1e-300)
    centre = x.mean()
    fitted = []
    shifted = x - centre
    terms = weights[:, None] * np.column_stack([np.ones(len(x)), shifted, shifted**2, y, shifted * y])
    for block in np.array_split(np.arange(len(at)), 1 + len(at) * len(x) // _CELLS_AT_ONCE):
        distance = np.minimum(np.abs(x - at[block, None]), radius[block, None]) / radius[block, None]
        kernel = 1 - distance * distance * distance
        kernel *= kernel * kernel
        kernel[distance <= 0.001] = 1
        kernel[distance > 0.999] = 0
        sums = kernel @ terms
        _, mean_x, mean_xx, mean_y, mean_xy = ratio(sums, sums[:, :1]).T
        spread = mean_xx - mean_x**2
        sloped = spread > max((0.001 * (ordered[-1] - ordered[0])) ** 2, 1e-24)
        slope = np.where(sloped, ratio(mean_xy - mean_x * mean_y, spread), 0)
        fitted.append(mean_y + slope * (at[block] - centre - mean_x))
    return floats(np.concatenate(fitted))
