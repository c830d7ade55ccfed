"""Exact Shapley values for a sum of products, which both a forest and a Gaussian kernel are.

If each factor is `present` when its input is known and `absent` when not, then input i's share of a product is
(present_i − absent_i) ∫₀¹ Π_{j≠i} (t present_j + (1 − t) absent_j) dt. Gauss-Legendre quadrature integrates that
polynomial without error.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.scorers import Trees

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


def tree_shares(trees: Trees, z: Floats) -> Floats:
    """A leaf is a product with one factor for each input on its path: is the input within the leaf's bounds?"""
    shares = np.zeros_like(z)
    for values, inputs, low, high, absent in _leaves_by_depth(trees):
        for row, share in zip(z, shares, strict=True):
            seen = row[inputs]
            product_shares(values, inputs, ((seen > low) & (seen <= high)).astype(np.float64), absent, share)
    return shares


def _for_children(of_parents: NDArray[Any], blank: float) -> NDArray[Any]:
    """A copy for the left children and one for the right, with room for one more factor."""
    return np.tile(np.pad(of_parents, ((0, 0), (0, 1)), constant_values=blank), (2, 1))


def _leaves_by_depth(trees: Trees) -> list[tuple[Floats, Integers, Floats, Floats, Floats]]:
    nodes = trees.roots
    found = []
    inputs = np.empty((len(nodes), 0), np.int64)
    low = high = absent = np.empty((len(nodes), 0))
    while (inner := trees.left[nodes] >= 0).any():
        parents = nodes[inner]
        each = np.arange(inner.sum())
        inputs = _for_children(inputs[inner], -1)
        absent = _for_children(absent[inner], 1.0)
        low = _for_children(low[inner], -np.inf)
        high = _for_children(high[inner], np.inf)
        tested = trees.input[parents]
        cut = trees.threshold[parents]
        slot = ((inputs[each] == tested[:, None]) | (inputs[each] < 0)).argmax(axis=1)
        high[each, slot] = np.minimum(high[each, slot], cut)
        low[each + len(each), slot] = np.maximum(low[each + len(each), slot], cut)
        nodes = np.concatenate([trees.left[parents], trees.left[parents] + 1])
        both = np.arange(len(nodes)), np.tile(slot, 2)
        inputs[both] = np.tile(tested, 2)
        absent[both] *= trees.share[nodes] / np.tile(trees.share[parents], 2)
        leaf = trees.left[nodes] < 0
        found.append((trees.value[nodes[leaf]], inputs[leaf], low[leaf], high[leaf], absent[leaf]))
    return found
