"""Matrices that compare each voxel with all its neighbours at once: dependence and grey tone difference.

Both sweep a block of the lattice once for each direction, gaps included, in loops that the compiler vectorises.
"""

import numpy as np

from hepatomics.compiled import kernel
from hepatomics.features.arrays import Floats, Ints, Shorts, at
from hepatomics.features.binning import Levels
from hepatomics.features.texture.matrices import Matrices

BLOCK = 2048
_WIDEST_GAP = 64


def count_levels(levels: Levels) -> Matrices:
    """Each part's histogram: the dependence matrix of voxels that have no neighbours."""
    return count_dependences(levels, np.empty((0, 3), np.int64), 0)


def count_dependences(levels: Levels, offsets: Ints, tolerance: float) -> Matrices:
    """How many voxels of level i have j − 1 neighbours within `tolerance` levels, for each part."""
    lattice = levels.lattice
    parts = levels.parts
    matrices = Matrices.blank(len(parts), min(lattice.size, len(parts) * levels.top * (2 * len(offsets) + 1)) + 1)
    room = BLOCK + lattice.shape[2]
    within = min(int(tolerance), levels.top)
    _dependences(levels.flat, lattice.spans, parts, lattice.steps(offsets), within, levels.top, room, *matrices)
    return matrices


def sum_differences(levels: Levels, offsets: Ints, count_lone: bool) -> tuple[Matrices, Floats]:
    """Each part's histogram, and for each of its cells the summed distance of the voxels from their neighbours' mean.

    A voxel without neighbours is at distance 0 if `count_lone`, and is otherwise left out.
    """
    lattice = levels.lattice
    parts = levels.parts
    matrices = Matrices.blank(len(parts), min(lattice.size, len(parts) * levels.top) + 1)
    sums = np.empty(len(matrices.counts))
    steps = lattice.steps(offsets)
    room = BLOCK + lattice.shape[2]
    _differences(levels.flat, lattice.spans, parts, steps, count_lone, levels.top, room, *matrices, sums)
    return matrices, sums


@kernel
def block_end(spans: Ints, first: int, limit: int) -> int:
    """The span after the last one of the block that starts with span `first`."""
    end = first + 1
    while end < limit and spans[end, 0] < min(spans[first, 0] + BLOCK, spans[end - 1, 1] + _WIDEST_GAP):
        end += 1
    return end


@kernel
def _dependences(
    flat: Shorts,
    spans: Ints,
    parts: Ints,
    steps: Ints,
    tolerance: int,
    top: int,
    room: int,
    starts: Ints,
    rows: Ints,
    columns: Ints,
    counts: Floats,
) -> None:
    width = 2 * len(steps) + 1
    table = np.zeros((top + 1) * width, np.int32)
    alike = np.empty(room, np.uint16)
    within = np.uint16(tolerance)
    filled = 0
    for part in range(len(parts)):
        first = parts[part, 0]
        while first < parts[part, 1]:
            end = block_end(spans, first, parts[part, 1])
            origin, size = spans[first, 0], spans[end - 1, 1] - spans[first, 0]
            for i in range(size):
                alike[i] = 0
            for step in steps:
                for i in range(size):
                    own, ahead, behind = flat[at(origin + i)], flat[at(origin + i + step)], flat[at(origin + i - step)]
                    if tolerance:
                        near_ahead = (np.uint16(max(own, ahead) - min(own, ahead)) <= within) & (ahead != 0)
                        near_behind = (np.uint16(max(own, behind) - min(own, behind)) <= within) & (behind != 0)
                    else:
                        near_ahead, near_behind = own == ahead, own == behind
                    alike[i] += np.uint16(near_ahead) + np.uint16(near_behind)
            for span in range(first, end):
                for place in range(spans[span, 0], spans[span, 1]):
                    table[at(flat[at(place)] * width + alike[at(place - origin)])] += 1
            first = end
        for level in range(parts[part, 3], parts[part, 4] + 1):
            for column in range(width):
                count = table[at(level * width + column)]
                table[at(level * width + column)] = 0
                rows[at(filled)], columns[at(filled)], counts[at(filled)] = level, column + 1, count
                filled += count > 0
        starts[part + 1] = filled


@kernel
def _differences(
    flat: Shorts,
    spans: Ints,
    parts: Ints,
    steps: Ints,
    count_lone: bool,
    top: int,
    room: int,
    starts: Ints,
    rows: Ints,
    columns: Ints,
    counts: Floats,
    sums: Floats,
) -> None:
    # Successive voxels often share a level; taking turns among four sums spares them from waiting for each other.
    voxels, distance = np.zeros(4 * top + 4, np.int64), np.zeros(4 * top + 4)
    total, number = np.empty(room, np.uint32), np.empty(room, np.uint16)
    filled = 0
    for part in range(len(parts)):
        first = parts[part, 0]
        while first < parts[part, 1]:
            end = block_end(spans, first, parts[part, 1])
            origin, size = spans[first, 0], spans[end - 1, 1] - spans[first, 0]
            for i in range(size):
                total[i], number[i] = 0, 0
            for step in steps:
                for i in range(size):
                    ahead, behind = flat[at(origin + i + step)], flat[at(origin + i - step)]
                    total[i] += ahead + behind
                    number[i] += np.uint16(ahead != 0) + np.uint16(behind != 0)
            for span in range(first, end):
                for place in range(spans[span, 0], spans[span, 1]):
                    own, neighbours = flat[at(place)], number[at(place - origin)]
                    turn = at(4 * own + (place & 3))
                    voxels[turn] += count_lone or neighbours > 0
                    if neighbours:
                        distance[turn] += abs(own - total[at(place - origin)] / neighbours)
            first = end
        for level in range(parts[part, 3], parts[part, 4] + 1):
            rows[filled], columns[filled], counts[filled], sums[filled] = level, 1, 0.0, 0.0
            for i in range(4 * level, 4 * level + 4):
                counts[filled] += voxels[i]
                sums[filled] += distance[i]
                voxels[i], distance[i] = 0, 0.0
            filled += counts[filled] > 0
        starts[part + 1] = filled
