"""SHAP values of any scorer, from orders in which a row's inputs replace the average case's."""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from hepatomics.model.archive import Floats, Integers

_EXACT_UP_TO = 6
_SCORES_FOR_A_ROW = 2048


def permutation_shares(score: Callable[[Floats], Floats], z: Floats) -> tuple[float, Floats]:
    """With many inputs the shares are estimates, but they still add up to each row's score."""
    base = float(score(np.zeros((1, z.shape[1])))[0])
    orders = _orders(z.shape[1])
    shares = np.zeros_like(z)
    for order in orders:
        known = np.zeros_like(z)
        before = np.full(len(z), base)
        for column in order:
            known[:, column] = z[:, column]
            after = np.array(score(known))
            shares[:, column] += after - before
            before = after
    return base, shares / len(orders)


def _orders(inputs: int) -> Integers:
    if inputs <= _EXACT_UP_TO:
        return np.array(list(permutations(range(inputs))), dtype=np.int64)
    random = np.random.default_rng(0)
    drawn = np.array([random.permutation(inputs) for _ in range(max(1, _SCORES_FOR_A_ROW // (2 * inputs)))])
    # With each order's reverse, interactions between two inputs are shared exactly.
    return np.vstack([drawn, drawn[:, ::-1]])
