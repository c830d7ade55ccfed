"""Co-occurrence matrices of a window that slides along x: each move adds one face of pairs and drops another."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.features.arrays import Floats, Ints, Shorts, at
from hepatomics.features.texture.matrices import Matrices, read_pairs

LARGEST_TABLE = 2**22
# Each window's table is read in full, which pays while it has at most this many cells for each voxel.
_CELLS_PER_VOXEL = 16


def slide_pairs(
    grey: Shorts, centres: Ints, extent: tuple[int, ...], offsets: Ints, symmetric: bool
) -> Matrices | None:
    """A matrix for each centre and offset, or `None` where there are too many levels for sliding to pay.

    `grey` is 0 outside the region and holds each window whole. `centres` are places in it, flattened.
    """
    flat = grey.reshape(-1)
    strides = (grey.shape[1] * grey.shape[2], grey.shape[2], 1)
    lows, highs = window_extremes(flat, centres, window_lines(extent, strides), extent[2])
    cells = int(np.sum((highs - lows + 1) ** 2))
    width = int(highs.max()) + 1
    voxels = len(centres) * math.prod(extent)
    if cells > _CELLS_PER_VOXEL * voxels or len(offsets) * width**2 > LARGEST_TABLE:
        return None
    matrices = Matrices.blank(len(centres) * len(offsets), min(cells, voxels) * len(offsets) + 1)
    faces, areas, lengths = window_faces(offsets.tobytes(), extent, strides)
    steps = offsets @ strides
    tables = np.zeros(len(offsets) * width**2, np.int32)
    _slide(flat, centres, lows, highs, steps, faces, areas, lengths, width, symmetric, tables, *matrices)
    return matrices


def window_lines(extent: tuple[int, ...], strides: tuple[int, ...]) -> Ints:
    """The steps from a window's centre to the start of each of its lines along x."""
    return window_faces(np.zeros(3, np.int64).tobytes(), extent, strides)[0].reshape(-1)


@lru_cache(maxsize=16)
def window_faces(offsets: bytes, extent: tuple[int, ...], strides: tuple[int, ...]) -> tuple[Ints, Ints, Ints]:
    """A pair lies in the window if its first voxel lies in a smaller box.

    For each offset: the steps from the centre to that box's first face along x, their number, and the box's length.
    """
    moves = np.frombuffer(offsets, np.int64).reshape(-1, 3)
    firsts = -(np.array(extent) // 2) - np.minimum(moves, 0)
    sizes = np.array(extent, np.int64) - np.abs(moves)
    faces = np.zeros((len(moves), extent[0] * extent[1]), np.int64)
    for face, first, (depth, height, _) in zip(faces, firsts, sizes, strict=True):
        face[: depth * height] = (np.argwhere(np.ones((depth, height, 1))) + first) @ strides
    return faces, sizes[:, 0] * sizes[:, 1], sizes[:, 2].copy()


@kernel
def window_extremes(flat: Shorts, centres: Ints, lines: Ints, length: int) -> tuple[Ints, Ints]:
    lows, highs = np.empty(len(centres), np.int64), np.empty(len(centres), np.int64)
    for index in range(len(centres)):
        below, highest = np.uint16(65535), np.uint16(0)
        for x in range(length):
            for line in range(len(lines)):
                # Less 1, the zeros wrap around to the top and do not count as the lowest.
                level = flat[at(centres[index] + lines[line] + x)]
                below, highest = min(below, np.uint16(level - 1)), max(highest, level)
        lows[index], highs[index] = below + 1, highest
    return lows, highs


@kernel
def _slide(
    flat: Shorts,
    centres: Ints,
    lows: Ints,
    highs: Ints,
    steps: Ints,
    faces: Ints,
    areas: Ints,
    lengths: Ints,
    width: int,
    symmetric: bool,
    tables: NDArray[np.int32],
    starts: Ints,
    rows: Ints,
    columns: Ints,
    counts: Floats,
) -> None:
    """Pairs that leave the region go to row or column 0, which is never read."""
    filled = 0
    for index in range(len(centres)):
        centre, low, high = centres[index], lows[index], highs[index]
        for d in range(len(steps)):
            own, step, length = d * width * width, steps[d], lengths[d]
            if index and centre == centres[index - 1] + 1:
                for line in range(areas[d]):
                    old = centre + faces[d, line] - 1
                    tables[at(own + flat[at(old)] * width + flat[at(old + step)])] -= 1
                    tables[at(own + flat[at(old + length)] * width + flat[at(old + length + step)])] += 1
            else:
                for cell in range(lows[index - 1] * width, (highs[index - 1] + 1) * width):
                    tables[at(own + cell)] = 0
                for line in range(areas[d]):
                    for place in range(centre + faces[d, line], centre + faces[d, line] + length):
                        tables[at(own + flat[at(place)] * width + flat[at(place + step)])] += 1
            filled = read_pairs(tables, own, width, low, high, symmetric, rows, columns, counts, filled)
            starts[index * len(steps) + d + 1] = filled
