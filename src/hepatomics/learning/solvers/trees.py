"""Growing decision trees, each on its own weights of the rows, and scoring the rows that each left out."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hepatomics.learning.solvers.growing import BIN, BINS, DEPTH, EVENTS, INPUT, LEFT, WEIGHT, cut_into_bins, grow
from hepatomics.learning.target import Seed, Target
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.scorers import Trees
from hepatomics.stats.bootstrap import draw_patients


@dataclass(frozen=True, eq=False)
class Binned:
    """Features × rows of bin numbers, and features × bins of the value at which each bin ends."""

    bins: NDArray[np.uint8]
    edges: Floats

    @classmethod
    def of(cls, z: Floats) -> "Binned":
        bins = np.empty(z.shape[::-1], np.uint8)
        edges = np.zeros((z.shape[1], BINS))
        x = np.ascontiguousarray(z.T)
        cut_into_bins(x, np.argsort(x, axis=1), bins, edges)
        return cls(bins, edges)

    def only(self, columns: Integers) -> "Binned":
        return Binned(self.bins[columns], self.edges[columns])


@dataclass(frozen=True, eq=False)
class Grove:
    """Trees grown deep, which can be cut back to any depth."""

    edges: Floats
    nodes: Integers
    totals: Floats
    roots: Integers
    importance: Floats
    held_out: Floats
    """Rows × depths: the mean event share that the trees without the row give it."""
    brier: Floats
    """Of `held_out`, by depth."""

    @property
    def best_depth(self) -> int:
        return 1 + int(np.argmin(self.brier[1:]))

    def cut_back(self, depth: int) -> Trees:
        """A scorer of the trees' mean event share."""
        kept = self.nodes[:, DEPTH] <= depth
        nodes = self.nodes[kept]
        totals = self.totals[kept]
        renumbered = np.cumsum(kept) - 1
        left = np.where((nodes[:, LEFT] >= 0) & (nodes[:, DEPTH] < depth), renumbered[nodes[:, LEFT]], -1)
        roots = renumbered[self.roots]
        root_weight = totals[roots, WEIGHT][np.cumsum(nodes[:, DEPTH] == 0) - 1]
        splits = left >= 0
        return Trees(
            0.0,
            roots,
            left,
            nodes[:, INPUT] * splits,
            np.where(splits, self.edges[nodes[:, INPUT], nodes[:, BIN]], 0.0),
            np.where(splits, 0.0, totals[:, EVENTS] / totals[:, WEIGHT] / len(roots)),
            totals[:, WEIGHT] / root_weight,
        )


def patient_bags(target: Target, trees: int, seed: Seed) -> Floats:
    """Trees × rows: weights from bootstrap samples of the patients. Every row must have a weight above 0."""
    patients, of_row = np.unique(target.patients, return_inverse=True)
    counts = draw_patients(np.zeros(len(patients)), trees, np.random.default_rng(seed))
    return np.ascontiguousarray(counts[:, of_row] * target.weight)


def grow_trees(
    binned: Binned, target: Target, bags: Floats, max_depth: int, least: float, seed: Seed | None = None
) -> Grove:
    """With a `seed`, each split tries a random √p of the features, as a forest does; without, all of them."""
    features, rows = binned.bins.shape
    tries = features if seed is None else round(features**0.5)
    state = 1 if seed is None else int(np.random.default_rng(seed).integers(1, 2**31 - 1))
    room = len(bags) * min(2 * rows, 2 ** (max_depth + 1))
    nodes = np.empty((room, 6), np.int64)
    totals = np.empty((room, 2))
    roots = np.empty(len(bags), np.int64)
    importance = np.zeros(features)
    sums = np.zeros((rows, max_depth + 1))
    used = grow(binned.bins, target.label, bags, tries, max_depth, least, state, nodes, totals, roots, importance, sums)
    votes = (bags == 0).sum(axis=0)[:, None]
    held_out = np.where(votes > 0, sums / np.maximum(votes, 1), target.event_share)
    brier = target.weight @ (held_out - target.label[:, None]) ** 2 / target.weight.sum()
    return Grove(binned.edges, nodes[:used], totals[:used], roots, importance, held_out, brier)


def rescaled(trees: Trees, intercept: float, slope: float) -> Trees:
    return replace(trees, intercept=intercept, value=trees.value * slope)
