"""Exact Shapley values for a sum of products, which both a forest and a Gaussian kernel are.

If each factor is `present` when its input is known and `absent` when not, then input i's share of a product is
(present_i − absent_i) ∫₀¹ Π_{j≠i} (t present_j + (1 − t) absent_j) dt. Gauss-Legendre quadrature integrates that
polynomial without error.
"""

from functools import cache

import numpy as np

from hepatomics.compiled import kernel
from hepatomics.model.archive import Floats, Integers

# Past this many nodes the quadrature's error is below rounding, whatever the number of factors.
_MOST_NODES = 32


@cache
def _quadrature(factors: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(min(factors // 2 + 1, _MOST_NODES))
    return (nodes + 1) / 2, weights / 2


def product_shares(values: Floats, inputs: Integers, present: Floats, absent: Floats, shares: Floats) -> None:
    """Add one row's shares. The matrices are products × factors; `inputs` is −1 past a product's last factor."""
    _add_shares(np.array(values), inputs, present, absent, *_quadrature(inputs.shape[1]), shares)


@kernel
def _add_shares(
    values: Floats, inputs: Integers, present: Floats, absent: Floats, nodes: Floats, weights: Floats, shares: Floats
) -> None:
    before = np.empty(inputs.shape[1])
    for p in range(len(values)):
        count = 0
        while count < inputs.shape[1] and inputs[p, count] >= 0:
            count += 1
        for q in range(len(nodes)):
            running = values[p] * weights[q]
            for f in range(count):
                before[f] = running
                running *= absent[p, f] + nodes[q] * (present[p, f] - absent[p, f])
            running = 1.0
            for f in range(count - 1, -1, -1):
                shares[inputs[p, f]] += (present[p, f] - absent[p, f]) * before[f] * running
                running *= absent[p, f] + nodes[q] * (present[p, f] - absent[p, f])
