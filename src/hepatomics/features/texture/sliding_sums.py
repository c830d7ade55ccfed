"""Co-occurrence features that need only sums over a matrix's cells, which slide with the window too."""

import math

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.features.arrays import Floats, Ints, Shorts, at
from hepatomics.features.texture.cooccurrence import FIRST_DIFFERENCE, write_joint_features
from hepatomics.features.texture.sliding import LARGEST_TABLE, window_extremes, window_faces, window_lines

# The columns of the maximum probability and the joint energy.
NOT_FROM_SUMS = (0, 4)


def slide_sums(grey: Shorts, centres: Ints, extent: tuple[int, ...], offsets: Ints, symmetric: bool) -> Floats | None:
    """In place of each matrix its joint features, but for `NOT_FROM_SUMS`, from sums that slide with the window."""
    flat = grey.reshape(-1)
    strides = (grey.shape[1] * grey.shape[2], grey.shape[2], 1)
    lows, highs = window_extremes(flat, centres, window_lines(extent, strides), extent[2])
    if 4 ** (bits := int(highs.max()).bit_length()) > LARGEST_TABLE:
        return None
    counts = np.arange(2.0 * math.prod(extent))
    logs = counts * np.log2(np.maximum(counts, 1))
    # As whole multiples of this, sums of x log x gather no rounding errors along a row.
    unit = 2.0 ** (math.frexp(logs[-1])[1] - 61)
    table = np.empty((len(centres) * len(offsets), FIRST_DIFFERENCE))
    faces = window_faces(offsets.tobytes(), extent, strides)
    logs = (logs / unit).astype(np.int64)
    steps = offsets @ strides
    runs = np.flatnonzero(np.diff(centres, prepend=-2, append=-2) != 1)
    room = int(np.diff(runs).max()) + 2 * extent[2]
    _slide_sums(
        flat, centres, runs, lows, highs, steps, *faces, room, bits, symmetric, logs, np.diff(logs), unit, table
    )
    return table


@kernel
def _slide_sums(
    flat: Shorts,
    centres: Ints,
    runs: Ints,
    lows: Ints,
    highs: Ints,
    steps: Ints,
    faces: Ints,
    areas: Ints,
    lengths: Ints,
    room: int,
    bits: int,
    symmetric: bool,
    x_logs: Ints,
    gains: Ints,
    unit: float,
    table: Floats,
) -> None:
    """Pairs that leave the region go to cell 0, and are taken off the sums afterwards."""
    width, shift, last_bits = 1 << bits, at(bits), at((1 << bits) - 1)
    cells, by_row, by_column = np.zeros(width * width, np.int64), np.zeros(width, np.int64), np.zeros(width, np.int64)
    places, face_products = np.empty((faces.shape[1], room), np.uint32), np.empty(room, np.int64)
    for run in range(len(runs) - 1):
        first, end = runs[run], runs[run + 1]
        for d in range(len(steps)):
            length, area, moves = lengths[d], areas[d], end - first + lengths[d] - 1
            _place_pairs(
                flat, centres[first], faces[d, :area], steps[d], length, moves, bits, symmetric, places, face_products
            )
            # The window comes in from where there is no region.
            cells[0] = area * length
            logs, products = x_logs[area * length], 0
            for move in range(moves):
                products += face_products[at(move + length)] - face_products[move]
                for line in range(area):
                    old, new = places[line, move], places[line, at(move + length)]
                    fewer = cells[old] - 1
                    cells[old] = fewer
                    count = cells[new]
                    cells[new] = count + 1
                    logs += gains[at(count)] - gains[at(fewer)]
                    by_row[old >> shift] -= 1
                    by_column[old & last_bits] -= 1
                    by_row[new >> shift] += 1
                    by_column[new & last_bits] += 1
                index = first + move - length + 1
                if index >= first:
                    low, high, total = lows[index], highs[index], area * length - cells[0]
                    mirrored = total * symmetric
                    for level in range(low, (high + 1) * symmetric):
                        mirrored -= cells[at(level * width + level)]
                    sums = (float(total), 0.0, 0.0, (logs - x_logs[at(cells[0])]) * unit - mirrored, float(products))
                    write_joint_features(
                        sums, by_row, by_column, low, high, 0, 0, symmetric, table, index * len(steps) + d
                    )
            for line in range(area):
                for move in range(moves, moves + length):
                    old = places[line, at(move)]
                    cells[old] = by_row[old >> shift] = by_column[old & last_bits] = 0


@kernel
def _place_pairs(
    flat: Shorts,
    centre: int,
    face: Ints,
    step: int,
    length: int,
    moves: int,
    bits: int,
    symmetric: bool,
    places: NDArray[np.uint32],
    face_products: Ints,
) -> None:
    """After `length` empty faces: each pair's cell, line by line, and for each face the sum of its levels' products."""
    for move in range(length + moves):
        face_products[move] = 0
    for line in range(len(face)):
        start = centre + face[line]
        for move in range(length):
            places[line, move] = 0
        for move in range(moves):
            own, ahead = flat[at(start + move)], flat[at(start + move + step)]
            lower, higher = min(own, ahead), max(own, ahead)
            cell = lower << bits | higher if symmetric else own << bits | ahead
            places[line, at(length + move)] = cell if lower else 0
            face_products[at(length + move)] += np.int64(own) * np.int64(ahead)
