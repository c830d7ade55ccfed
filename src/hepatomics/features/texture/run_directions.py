"""PyRadiomics leaves out the runs of a direction in which no line meets two voxels of the region."""

import numpy as np

from hepatomics.compiled import kernel
from hepatomics.features.arrays import Ints, Mask, Shorts
from hepatomics.features.binning import Levels


def crossed(levels: Levels, offsets: Ints) -> Mask:
    """For each part and offset, whether some line meets two of the part's voxels."""
    return _has_line(levels.flat, levels.lattice.spans, levels.parts, offsets, *levels.lattice.shape)


@kernel
def _has_line(flat: Shorts, spans: Ints, parts: Ints, offsets: Ints, depth: int, height: int, width: int) -> Mask:
    found = np.zeros((len(parts), len(offsets)), np.bool_)
    for part in range(len(parts)):
        for direction in range(len(offsets)):
            dz, dy, dx = offsets[direction, 0], offsets[direction, 1], offsets[direction, 2]
            step = (dz * height + dy) * width + dx
            span = parts[part, 0]
            while span < parts[part, 1] and not found[part, direction]:
                for first in range(spans[span, 0], spans[span, 1]):
                    z, y, x = first // (height * width) % depth + dz, first // width % height + dy, first % width + dx
                    place = first + step
                    while z < depth and 0 <= y < height and 0 <= x < width and not found[part, direction]:
                        found[part, direction] = flat[place] != 0
                        z, y, x, place = z + dz, y + dy, x + dx, place + step
                    if found[part, direction]:
                        break
                span += 1
    return found
