"""First-order statistics, in the catalogue's order. A row of `bounds` is the start and stop of one sample."""

import math

import numpy as np

from hepatomics.compiled import kernel
from hepatomics.features.arrays import Floats, Ints, Reals, at

FIRST_RANKED = 11
ENTROPY = 21
UNIFORMITY = 22


def statistics(values: Reals, bounds: Ints, shift: float, voxel_mm3: float, ranked: bool) -> Floats:
    """If the `ranked` columns are wanted, each sample must be sorted. The last two columns are left to the caller."""
    table = np.empty((len(bounds), UNIFORMITY + 1))
    _moments(values, bounds, float(shift), voxel_mm3, table)
    if ranked:
        _ranked(values, bounds, table)
    return table


@kernel
def quantile(ordered: Reals, share: float) -> float:
    place = share * (len(ordered) - 1)
    below = int(place)
    low, high = np.float64(ordered[below]), np.float64(ordered[min(below + 1, len(ordered) - 1)])
    part = place - below
    # From the nearer end, as NumPy does: the last bit decides which voxels the robust deviation takes.
    return float(low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part))


@kernel
def _moments(values: Reals, bounds: Ints, shift: float, voxel_mm3: float, table: Floats) -> None:
    for sample in range(len(bounds)):
        start, stop = bounds[sample, 0], bounds[sample, 1]
        # Summing differences from one of the values makes a flat sample's mean exact.
        pivot, total, size = np.float64(values[(start + stop) // 2]), 0.0, stop - start
        for i in range(at(start), at(stop)):
            total += values[i] - pivot
        mean = pivot + total / size
        absolute = second = third = fourth = 0.0
        for i in range(at(start), at(stop)):
            off = values[i] - mean
            square = off * off
            absolute += abs(off)
            second += square
            third += square * off
            fourth += square * square
        variance = second / size
        deviation = math.sqrt(variance)
        kurtosis = fourth / (second * variance) if variance else 0.0
        energy = second + size * (mean + shift) ** 2
        features = (
            mean,
            variance,
            third / (second * deviation) if variance else 0.0,
            kurtosis - 3 if variance else 0.0,
            kurtosis,
            deviation,
            absolute / size,
            deviation / mean if variance else 0.0,
            energy,
            energy * voxel_mm3,
            math.sqrt(energy / size),
        )
        for column in range(len(features)):
            table[sample, column] = features[column]


@kernel
def _ranked(values: Reals, bounds: Ints, table: Floats) -> None:
    for sample in range(len(bounds)):
        ordered = values[bounds[sample, 0] : bounds[sample, 1]]
        p10, p25, median = quantile(ordered, 0.1), quantile(ordered, 0.25), quantile(ordered, 0.5)
        p75, p90 = quantile(ordered, 0.75), quantile(ordered, 0.9)
        lowest, highest = np.float64(ordered[0]), np.float64(ordered[-1])
        from_median = central = 0.0
        outside = first = 0
        for i in range(len(ordered)):
            value = ordered[i]
            from_median += abs(value - median)
            central += value - median if p10 <= value <= p90 else 0.0
            first += value < p10
            outside += (value < p10) | (value > p90)
        kept = len(ordered) - outside
        centre, robust = median + central / kept, 0.0
        for i in range(at(first), at(first + kept)):
            robust += abs(ordered[i] - centre)
        features = (
            median,
            lowest,
            p10,
            p90,
            highest,
            p75 - p25,
            highest - lowest,
            robust / kept,
            from_median / len(ordered),
            (p75 - p25) / (p75 + p25) if p75 > p25 else 0.0,
        )
        for column in range(len(features)):
            table[sample, FIRST_RANKED + column] = features[column]
