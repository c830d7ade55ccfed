"""Zone matrices: how many connected sets of level i have size j, or lie j steps from the border."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.features.arrays import Floats, Ints, Shorts, at
from hepatomics.features.binning import Levels
from hepatomics.features.texture.directions import directions
from hepatomics.features.texture.matrices import Matrices
from hepatomics.features.texture.neighbours import BLOCK, block_end

Labels = NDArray[np.uint32]

_DEEPEST = 65535
# Counted from 1, so that 0 can stand for the voxel itself.
_LOWEST_BIT = np.frexp(np.arange(2**13) & -np.arange(2**13))[1].astype(np.uint8)


def count_zones(levels: Levels, flat_axis: int | None, depths: Shorts | None = None) -> Matrices:
    """A matrix for each part, by size or, given each place's distance from the border, by the least of `depths`."""
    lattice = levels.lattice
    parts = levels.parts
    offsets, apart = _earlier_neighbours(flat_axis)
    looks = lattice.steps(offsets)
    zones = Matrices.blank(len(parts), lattice.voxel_count + 1)
    depths = np.empty(0, np.uint16) if depths is None else depths
    _label(levels.flat, lattice.spans, parts, looks, apart, depths, BLOCK + lattice.shape[2], *zones)
    return zones.merged(np.ones((len(parts), 1)))


@cache
def _earlier_neighbours(flat_axis: int | None) -> tuple[Ints, Ints]:
    """The voxel itself, then the best connected first. With each come, as bits, the others that it does not touch."""
    offsets = directions((1,), flat_axis)
    distant = np.abs(offsets[:, None] - offsets).max(axis=2) > 1
    order = np.argsort(distant.sum(axis=1), kind="stable")
    apart = distant[order][:, order] @ (1 << np.arange(len(order)))
    return np.insert(offsets[order], 0, 0, axis=0), np.insert(apart, 0, 0)


@kernel
def _label(
    flat: Shorts,
    spans: Ints,
    parts: Ints,
    looks: Ints,
    apart: Ints,
    depths: Shorts,
    room: int,
    starts: Ints,
    rows: Ints,
    columns: Ints,
    counts: Floats,
) -> None:
    """Union-find in one sweep. Equal neighbours that touch are joined already, so one of them stands for all.

    A voxel takes the label of its first equal neighbour without a branch; further ones are joined after the block.
    """
    wrap = 1
    for step in looks:
        while wrap < step + room:
            wrap = 2 * wrap + 1
    recent, parents = np.zeros(wrap + 1, np.uint32), np.empty(len(rows), np.uint32)
    equal, pending = np.empty(room, np.uint16), np.empty(room + 1, np.int64)
    by_depth = len(depths) > 0
    filled = 0
    for part in range(len(parts)):
        labels = filled
        first = parts[part, 0]
        while first < parts[part, 1]:
            end = block_end(spans, first, parts[part, 1])
            origin, size = spans[first, 0], spans[end - 1, 1] - spans[first, 0]
            for i in range(size):
                equal[i] = 0
            for neighbour in range(1, len(looks)):
                step, bit = looks[neighbour], np.uint16(1 << neighbour - 1)
                for i in range(size):
                    equal[i] |= bit * (flat[at(origin + i)] == flat[at(origin + i - step)])
            waiting = 0
            for span in range(first, end):
                for place in range(spans[span, 0], spans[span, 1]):
                    bits = equal[at(place - origin)]
                    nearest = _LOWEST_BIT[bits]
                    # Without an equal neighbour, the voxel looks at itself and finds the fresh label.
                    parents[at(labels)] = recent[at(place & wrap)] = labels
                    recent[at(place & wrap)] = recent[at((place - looks[nearest]) & wrap)]
                    rows[at(labels)], columns[at(labels)] = flat[at(place)], 0
                    labels += bits == 0
                    pending[at(waiting)] = place << 16 | bits & apart[nearest]
                    waiting += bits & apart[nearest] != 0
            _join(pending, waiting, looks, apart, recent, parents)
            for span in range(first, end):
                for place in range(spans[span, 0], spans[span, 1]):
                    label = recent[at(place & wrap)] = parents[recent[at(place & wrap)]]
                    if by_depth:
                        columns[label] = max(columns[label], _DEEPEST - depths[at(place)])
                    else:
                        columns[label] += 1
            first = end
        for label in range(labels - 1, filled - 1, -1):
            parent, own = parents[label], columns[label]
            if parent != label:
                columns[parent] = max(columns[parent], own) if by_depth else columns[parent] + own
        for label in range(filled, labels):
            rows[filled], counts[filled] = rows[label], 1.0
            columns[filled] = _DEEPEST - columns[label] if by_depth else columns[label]
            filled += parents[label] == label
        starts[part + 1] = filled


@kernel
def _join(pending: Ints, waiting: int, looks: Ints, apart: Ints, recent: Labels, parents: Labels) -> None:
    """An entry of `pending` is a place, and in its last 16 bits the neighbours that are still to be joined to it."""
    wrap = len(recent) - 1
    for entry in range(waiting):
        place, bits = pending[entry] >> 16, pending[entry] & 65535
        while bits:
            nearest = _LOWEST_BIT[at(bits)]
            bits &= apart[nearest]
            a, b = recent[at(place & wrap)], recent[at((place - looks[nearest]) & wrap)]
            # Rem's union: climb on the side with the later parent, and splice as you go.
            while parents[a] != parents[b]:
                if parents[a] < parents[b]:
                    a, b = b, a
                above, parents[a] = parents[a], parents[b]
                a = above
