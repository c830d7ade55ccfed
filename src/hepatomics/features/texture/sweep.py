"""One sweep for each direction counts the runs and, while levels are few, the pairs as well.

Each voxel adds 1 to a table, in the column of its level. Its row is its place in its run, or, if it opens a run, the
level behind it. The second kind of row is nearly the co-occurrence matrix, and the first kind adds up to its diagonal.
"""

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.features.arrays import Floats, Ints, Shorts, at
from hepatomics.features.binning import Levels
from hepatomics.features.texture.matrices import Matrices, read_pairs
from hepatomics.features.texture.neighbours import BLOCK, block_end

_FITS_CACHE = 1 << 19
Table = NDArray[np.int32]


def sweep(levels: Levels, offsets: Ints, with_pairs: bool, symmetric: bool) -> tuple[Matrices, Matrices]:
    """Run-length and co-occurrence matrices for each part and offset, the offsets running fastest."""
    lattice = levels.lattice
    parts = levels.parts
    top = levels.top
    longest = max(lattice.shape)
    matrices = len(parts) * len(offsets)
    runs = Matrices.blank(matrices, min(lattice.voxel_count * len(offsets), matrices * top * longest) + 1)
    pairs = Matrices.blank(matrices, with_pairs * min(lattice.voxel_count * len(offsets), matrices * top**2) + 1)
    table = np.zeros((with_pairs * top + longest + 2) * (top + 1), np.int32)
    steps = lattice.steps(offsets)
    room = BLOCK + lattice.shape[2]
    # Run lengths are needed only one step back, so a window that fits the processor's cache moves over the lattice.
    lengths = np.empty(min(lattice.size, max(4 * (int(steps.max(initial=0)) + room), _FITS_CACHE)), np.uint16)
    _sweep(levels.flat, lattice.spans, parts, steps, with_pairs, symmetric, room, lengths, table, *runs, *pairs)
    return runs, pairs


@kernel
def _sweep(
    flat: Shorts,
    spans: Ints,
    parts: Ints,
    steps: Ints,
    with_pairs: bool,
    symmetric: bool,
    room: int,
    lengths: Shorts,
    table: Table,
    run_starts: Ints,
    run_rows: Ints,
    run_columns: Ints,
    run_counts: Floats,
    starts: Ints,
    rows: Ints,
    columns: Ints,
    counts: Floats,
) -> None:
    same, cells = np.empty(room, np.uint16), np.empty(room, np.uint32)
    runs = pairs = 0
    for matrix in range(len(parts) * len(steps)):
        part, step = matrix // len(steps), steps[matrix % len(steps)]
        first, low, high = parts[part, 0], parts[part, 3], parts[part, 4]
        width, base = high + 1, high * with_pairs
        moved = 0
        while first < parts[part, 1]:
            end = block_end(spans, first, parts[part, 1])
            origin, stop = spans[first, 0], spans[end - 1, 1]
            if stop - moved > len(lengths):
                for i in range(min(step, len(lengths) + moved - (origin - step))):
                    lengths[at(i)] = lengths[at(origin - step - moved + i)]
                moved = origin - step
            _address(flat, origin, origin - moved, stop - origin, step, base, width, lengths, same, cells)
            for span in range(first, end):
                for i in range(at(spans[span, 0] - origin), at(spans[span, 1] - origin)):
                    table[cells[i]] += 1
            first = end

        for level in range(low, high + 1):
            reaching, table[level] = table[level], 0
            for behind in range(low, base + 1):
                reaching += table[at(behind * width + level)]
            # A run is j long if it has a j-th voxel and no next one.
            length, continued = 1, 0
            while reaching:
                cell = at((base + length + 1) * width + level)
                further, table[cell] = table[cell], 0
                run_rows[at(runs)], run_columns[at(runs)], run_counts[at(runs)] = level, length, reaching - further
                runs += reaching > further
                length, continued, reaching = length + 1, continued + further, further
            if with_pairs:
                table[level * width + level] = continued
        pairs = read_pairs(table, 0, width, low, base, symmetric, rows, columns, counts, pairs)
        for place in range(low * width, (base + 1) * width):
            table[at(place)] = 0
        run_starts[matrix + 1], starts[matrix + 1] = runs, pairs


@kernel
def _address(
    flat: Shorts,
    origin: int,
    held: int,
    size: int,
    step: int,
    base: int,
    width: int,
    lengths: Shorts,
    same: Shorts,
    cells: NDArray[np.uint32],
) -> None:
    """Find each voxel's cell. The block starts at `held` in `lengths`. Each cast keeps a loop in narrow lanes."""
    for i in range(size):
        same[i] = -np.int16(flat[at(origin + i)] == flat[at(origin + i - step)])
    if step == 1:
        length = 0
        for i in range(size):
            length = (length & same[i]) + 1
            lengths[at(held + i)] = length
    else:
        for i in range(size):
            lengths[at(held + i)] = (lengths[at(held + i - step)] & same[i]) + 1
    above, kept, stride = np.uint16(base), np.uint16(65535 if base else 0), np.uint16(width)
    for i in range(size):
        opening, going = np.uint16(flat[at(origin + i - step)] & kept), np.uint16(above + lengths[at(held + i)])
        cells[i] = np.uint32(np.uint32((going if same[i] else opening) * stride) + flat[at(origin + i)])
