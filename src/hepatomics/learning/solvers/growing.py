"""The compiled tree grower, on features cut into at most `BINS` ordered bins."""

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.model.archive import Floats, Integers

# A 64-bit word marks the bins that hold rows. Its bits differ in their remainder by 67, which finds a bit's place.
BINS = 64
_BIT_BY_REMAINDER = np.zeros(67, np.int64)
_BIT_BY_REMAINDER[[2**bit % 67 for bit in range(BINS)]] = range(BINS)
# The columns of the two node tables.
LEFT, INPUT, BIN, DEPTH, _START, _STOP = range(6)
WEIGHT, EVENTS = range(2)


@kernel
def cut_into_bins(x: Floats, order: Integers, bins: NDArray[np.uint8], edges: Floats) -> None:
    """Each value of a feature has its own bin while there are enough; else the bins hold equal numbers of rows."""
    n = x.shape[1]
    for j in range(len(x)):
        distinct = 1
        b = 0
        for place in range(1, n):
            # Values that differ only by rounding are one value.
            distinct += x[j, order[j, place]] - x[j, order[j, place - 1]] > 1e-9
        bins[j, order[j, 0]] = 0
        for place in range(1, n):
            below = x[j, order[j, place - 1]]
            value = x[j, order[j, place]]
            if value - below > 1e-9 and (distinct <= BINS or place * BINS >= (b + 1) * n):
                edges[j, b] = (below + value) / 2
                b += 1
            bins[j, order[j, place]] = b


@kernel
def _best_cut(
    bins: NDArray[np.uint8],
    rows: NDArray[np.uint32],
    loads: Floats,
    total: float,
    total_events: float,
    least: float,
    sums: Floats,
) -> tuple[float, int]:
    """The largest fall in Gini impurity (halved), and the last bin that goes left. `sums` is zero before and after.

    `loads` has the weight and the events of each of `rows`.
    """
    occupied = np.uint64(0)
    for place in range(len(rows)):
        own = bins[rows[place]]
        sums[own, WEIGHT] += loads[place, WEIGHT]
        sums[own, EVENTS] += loads[place, EVENTS]
        occupied |= np.uint64(1) << np.uint64(own)
    best = 1e-12
    cut = -1
    last = 0
    left = 0.0
    left_events = 0.0
    while occupied:
        lowest = occupied & (~occupied + np.uint64(1))
        b = _BIT_BY_REMAINDER[lowest % np.uint64(67)]
        occupied ^= lowest
        right = total - left
        if left >= least and right >= least:
            gap = left_events * total - total_events * left
            if gap * gap > best * left * right * total:
                best = gap * gap / (left * right * total)
                cut = (last + b - 1) // 2
        left += sums[b, WEIGHT]
        left_events += sums[b, EVENTS]
        sums[b, WEIGHT] = 0.0
        sums[b, EVENTS] = 0.0
        last = b
    return best, cut


@kernel
def grow(
    bins: NDArray[np.uint8],
    label: Floats,
    bags: Floats,
    tries: int,
    max_depth: int,
    least: float,
    seed: int,
    nodes: Integers,
    totals: Floats,
    roots: Integers,
    importance: Floats,
    held_out: Floats,
) -> int:
    """One tree for each row of weights in `bags`; `bins` is features × rows. Returns the number of nodes.

    `held_out` (rows × depths) sums what the trees say of rows outside their bag, were they cut off at each depth.
    """
    features, n = bins.shape
    rows = np.empty(n, np.uint32)
    loads = np.empty((n, 2))
    sums = np.zeros((BINS, 2))
    order = np.arange(features)
    state = seed
    used = 0
    for tree in range(len(bags)):
        weight = bags[tree]
        count = 0
        for row in range(n):
            rows[count] = row
            count += weight[row] > 0
        roots[tree] = node = used
        nodes[node, DEPTH] = 0
        nodes[node, _START] = 0
        nodes[node, _STOP] = count
        used += 1
        while node < used:
            start = nodes[node, _START]
            stop = nodes[node, _STOP]
            inside = rows[start:stop]
            total = 0.0
            total_events = 0.0
            for place in range(stop - start):
                loads[place, WEIGHT] = weight[inside[place]]
                loads[place, EVENTS] = weight[inside[place]] * label[inside[place]]
                total += loads[place, WEIGHT]
                total_events += loads[place, EVENTS]
            totals[node, WEIGHT] = total
            totals[node, EVENTS] = total_events
            best = 0.0
            cut = -1
            feature = 0
            if nodes[node, DEPTH] < max_depth and total >= 2 * least and 0 < total_events < total:
                for turn in range(tries):
                    state = (state * 48271) % 2147483647
                    pick = turn + state % (features - turn)
                    order[turn], order[pick] = order[pick], order[turn]
                    gain, at = _best_cut(bins[order[turn]], inside, loads, total, total_events, least, sums)
                    if at >= 0 and gain > best:
                        best = gain
                        cut = at
                        feature = order[turn]
            nodes[node, LEFT] = -1
            nodes[node, INPUT] = feature
            nodes[node, BIN] = max(cut, 0)
            if cut >= 0:
                importance[feature] += best
                middle = start
                for place in range(start, stop):
                    moved = rows[place]
                    rows[place] = rows[middle]
                    rows[middle] = moved
                    middle += bins[feature, moved] <= cut
                nodes[node, LEFT] = used
                nodes[used, _START] = start
                nodes[used, _STOP] = middle
                nodes[used + 1, _START] = middle
                nodes[used + 1, _STOP] = stop
                nodes[used, DEPTH] = nodes[used + 1, DEPTH] = nodes[node, DEPTH] + 1
                used += 2
            node += 1
        for row in range(n):
            if weight[row] == 0:
                node = roots[tree]
                for depth in range(max_depth + 1):
                    held_out[row, depth] += totals[node, EVENTS] / totals[node, WEIGHT]
                    if nodes[node, LEFT] >= 0:
                        node = nodes[node, LEFT] + (bins[nodes[node, INPUT], row] > nodes[node, BIN])
    return used
