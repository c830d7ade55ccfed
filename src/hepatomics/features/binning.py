"""From intensities to grey levels, which count from 1."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.compiled import kernel
from hepatomics.errors import InputError
from hepatomics.features.arrays import Floats, Ints, Reals, Shorts, at
from hepatomics.features.layout import Lattice
from hepatomics.features.options import Bins

MOST_LEVELS = 65_000


@dataclass(frozen=True, eq=False)
class Levels:
    """Grey levels on a lattice, 0 outside the region. `top` is the highest level of the whole region.

    A row of `parts` is the lattice's, followed by the part's lowest and highest level.
    """

    flat: Shorts
    lattice: Lattice
    parts: Ints
    top: int

    @classmethod
    def of(cls, flat: Shorts, lattice: Lattice, top: int | None = None) -> "Levels":
        parts = _with_extremes(flat, lattice.spans, lattice.parts)
        return cls(flat, lattice, parts, top or int(parts[0, 4]))


def bin_edges(values: NDArray[Any], bins: Bins, convention: str) -> Floats:
    """Level i runs from edge i − 1 up to, but without, edge i. The last edge is infinite.

    >>> bin_edges(np.array([-10, 30]), Bins(25, None), "pyradiomics").tolist()
    [-25.0, 0.0, 25.0, 50.0, inf]
    """
    low = float(values.min())
    high = float(values.max())
    if not math.isfinite(high - low):
        raise InputError("The region holds intensities that are not numbers.", "Mask them out.", Cause.NOT_A_NUMBER)
    if bins.count is not None:
        _refuse_too_many(bins.count, low, high)
        edges = _counted_edges(low, high, bins.count, convention, values.dtype == np.float32)
    else:
        width = bins.width or 1.0
        if bins.width is None:
            start = min(1.0, low)
        elif convention == "ibsi":
            start = low if bins.origin is None else min(bins.origin, low)
        else:
            start = low - low % width
            # PyRadiomics steps by this rounded difference, which decides the level of a value on an edge.
            width = (start + width) - start or width
        _refuse_too_many((high - start) / width, low, high)
        edges = start + width * np.arange(int((high - start) / width) + 3.0)
    edges[-1] = np.inf
    return edges


def discretise(values: Reals, edges: Floats, lattice: Lattice) -> Levels:
    """`values` are those of the lattice's voxels, in its order."""
    flat = np.zeros(lattice.size, dtype=np.uint16)
    place_levels(values, edges, lattice.spans, flat)
    return Levels.of(flat, lattice)


def _counted_edges(low: float, high: float, count: int, convention: str, single: bool) -> Floats:
    if convention == "ibsi":
        return low + np.arange(count + 1.0) * (high - low or 1.0) / count
    edges = np.linspace(low - 0.5, high + 0.5, count + 1) if low == high else np.linspace(low, high, count + 1)
    return edges.astype(np.float32).astype(np.float64) if single else edges


def _refuse_too_many(count: float, low: float, high: float) -> None:
    if count > MOST_LEVELS:
        raise InputError(
            f"The intensities run from {low:g} to {high:g}, which makes {count:,.0f} grey levels; "
            f"the limit is {MOST_LEVELS:,}.",
            "Choose wider bins or a fixed number of bins, or normalise the image.",
            Cause.TOO_MANY_GREY_LEVELS,
        )


@kernel
def place_levels(values: Reals, edges: Floats, spans: Ints, flat: Shorts) -> None:
    last = len(edges) - 2
    low = edges[0]
    scale = last / (edges[last] - low) if edges[last] > low else 0.0
    done = 0
    for span in range(len(spans)):
        for place in range(spans[span, 0], spans[span, 1]):
            value = values[at(done)]
            done += 1
            # The guess can be off where a value lies on an edge; the edges themselves decide.
            level = min(int((value - low) * scale), last)
            while value >= edges[at(level + 1)]:
                level += 1
            while level > 0 and value < edges[at(level)]:
                level -= 1
            flat[at(place)] = level + 1


@kernel
def _with_extremes(flat: Shorts, spans: Ints, parts: Ints) -> Ints:
    extended = np.empty((len(parts), 5), np.int64)
    for part in range(len(parts)):
        below, highest = np.uint16(65535), np.uint16(0)
        for place in range(spans[parts[part, 0], 0], spans[parts[part, 1] - 1, 1]):
            # Less 1, the zeros between spans wrap around to the top and do not count as the lowest.
            below = min(below, np.uint16(flat[at(place)] - 1))
            highest = max(highest, flat[at(place)])
        for column in range(3):
            extended[part, column] = parts[part, column]
        extended[part, 3] = below + 1
        extended[part, 4] = highest
    return extended
