"""The formulas that runs, zones, distances and dependences share, in the catalogue's order."""

import numpy as np

from hepatomics.compiled import kernel
from hepatomics.features.arrays import Floats, Ints, at
from hepatomics.features.texture.matrices import Matrices, x_log_x

PERCENTAGE = 12
ENTROPY = 15
ENERGY = 16


def emphasis_features(matrices: Matrices) -> Floats:
    """A row for each matrix; NaN for an empty one. The percentage takes j for a number of voxels."""
    table = np.empty((len(matrices.starts) - 1, ENERGY + 1))
    _features(*matrices, table)
    return table


@kernel
def _features(starts: Ints, rows: Ints, columns: Ints, counts: Floats, table: Floats) -> None:
    top = widest = 0
    for cell in range(starts[-1]):
        top, widest = max(top, rows[cell]), max(widest, columns[cell])
    # Only the places that cells name are ever touched, so a huge zone costs no memory.
    by_level, by_size = np.empty(top + 1), np.empty(widest + 1)
    for matrix in range(len(table)):
        cells = range(at(starts[matrix]), at(starts[matrix + 1]))
        for cell in cells:
            by_level[at(rows[cell])] = by_size[at(columns[cell])] = 0.0
        total = levels = sizes = 0.0
        for cell in cells:
            count = counts[cell]
            by_level[at(rows[cell])] += count
            by_size[at(columns[cell])] += count
            total += count
            levels += count * rows[cell]
            sizes += count * columns[cell]
        mean_level, mean_size = levels / total, sizes / total

        small = large = low = high = small_low = small_high = large_low = large_high = 0.0
        same_level = same_size = level_spread = size_spread = logs = energy = 0.0
        for cell in cells:
            count, i, j = counts[cell], float(rows[cell]), float(columns[cell])
            over_i2, over_j2 = 1 / (i * i), 1 / (j * j)
            small += count * over_j2
            large += count * j * j
            low += count * over_i2
            high += count * i * i
            small_low += count * over_j2 * over_i2
            small_high += count * over_j2 * i * i
            large_low += count * j * j * over_i2
            large_high += count * j * j * i * i
            same_level += count * by_level[at(rows[cell])]
            same_size += count * by_size[at(columns[cell])]
            level_spread += count * (i - mean_level) ** 2
            size_spread += count * (j - mean_size) ** 2
            logs += x_log_x(count)
            energy += count * count
        sums = (
            small,
            large,
            low,
            high,
            small_low,
            small_high,
            large_low,
            large_high,
            same_level,
            same_level / total,
            same_size,
            same_size / total,
            total / mean_size,
            level_spread,
            size_spread,
            x_log_x(total) - logs,
            energy / total,
        )
        for column in range(len(sums)):
            table[matrix, column] = sums[column] / total
