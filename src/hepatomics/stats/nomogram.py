"""A linear model as points that can be added up by hand."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.sample import Floats, floats, ratio


@dataclass(frozen=True)
class Nomogram:
    """linear predictor = `predictor_at_zero` + total points / `points_per_unit`."""

    points: dict[str, Floats]
    points_per_unit: float
    predictor_at_zero: float

    def total_points(self, linear_predictor: ArrayLike) -> Floats:
        return (floats(linear_predictor) - self.predictor_at_zero) * self.points_per_unit


def nomogram(intercept: float, effects: Mapping[str, ArrayLike]) -> Nomogram:
    """`effects` holds what each tick of each axis adds to the linear predictor. The widest axis gets 100 points.

    >>> nomogram(-3, {"size": [0, 2, 4], "necrosis": [0, 1]}).points["necrosis"].tolist()
    [0.0, 25.0]
    """
    axes = {name: floats(effect) for name, effect in effects.items()}
    scale = float(ratio(100, max((np.ptp(effect) for effect in axes.values()), default=0)))
    points = {name: (effect - effect.min()) * scale for name, effect in axes.items()}
    return Nomogram(points, scale, float(intercept + sum(effect.min() for effect in axes.values())))


def round_ticks(low: float, high: float, steps: int = 5) -> Floats:
    """About `steps` steps of 1, 2 or 5 times a power of ten that cover the range.

    >>> round_ticks(26.3, 78.4).tolist()
    [20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0]
    """
    if not high > low:
        return floats([low])
    power = math.floor(math.log10(rough := (high - low) / steps))
    step = 10.0**power * next(
        size for size, upto in ((1, 1.4), (2, 2.8), (5, 7), (10, 11)) if rough / 10.0**power <= upto
    )
    multiples = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return floats([round(multiple * step, -power) for multiple in multiples])
