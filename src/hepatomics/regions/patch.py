"""The most homogeneous square of a picture."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.compiled import kernel
from hepatomics.errors import InputError
from hepatomics.spatial import Image, Region

MIN_USABLE_SHARE = 0.75
# A large patch cannot avoid the holes and a sector's corners, so it may come this close to the best cover there is.
_SLACK = 0.05
_LAST_RESORT_SHARE = 0.25


def homogeneous_patch(image: Image, side_px: int, within: Region, saturated: NDArray[np.bool_] | None = None) -> Region:
    """The pixels of `within` in the square where they have the lowest SD, searched at every position of one slice.

    Holes and saturated pixels do not vary, and would win. So only squares that are mostly free of both compete.
    """
    if image.grid.shape[0] > 1:
        raise InputError("A patch is a square in a 2D picture.", "Add 'largest_slice: true'.", Cause.NO_PATCH)
    values = image.voxels[0]
    known = within.mask_in()[0]
    if side_px > min(values.shape):
        raise InputError(
            f"A patch of {side_px} pixels does not fit into a picture of {values.shape[1]} × {values.shape[0]}.",
            "Choose a smaller patch.",
            Cause.PATCH_TOO_LARGE,
        )
    count = _window_sums(known, side_px)
    usable = count if saturated is None else _window_sums(known & ~saturated, side_px)
    # A very stiff liver is saturated everywhere. That is a finding, so it keeps its patch.
    competing = _well_covered(count / side_px**2)
    if count.max() < _LAST_RESORT_SHARE * side_px**2:
        raise InputError(
            f"No square of {side_px} pixels is even {_LAST_RESORT_SHARE:.0%} known.",
            "Use a frame with fewer holes, or a smaller patch.",
            Cause.NO_PATCH,
        )
    competing &= _well_covered(np.where(competing, usable / side_px**2, -1))
    centred = np.where(known, values - values[known].mean(dtype=np.float64), 0.0)
    count = np.maximum(count, 1)
    variance = _window_sums(centred**2, side_px) / count - (_window_sums(centred, side_px) / count) ** 2
    top, left = map(int, np.unravel_index(np.argmin(np.where(competing, variance, np.inf)), variance.shape))
    box = (slice(0, 1), slice(top, top + side_px), slice(left, left + side_px))
    return Region.from_mask(known[None][box], image.grid, box)


def _well_covered(share: NDArray[np.float64]) -> NDArray[np.bool_]:
    best = share.max()
    return np.asarray(share >= (MIN_USABLE_SHARE if best >= MIN_USABLE_SHARE else best - _SLACK))


def _window_sums(values: NDArray[Any], side: int) -> NDArray[np.float64]:
    """The sum in every square, from a summed-area table.

    >>> _window_sums(np.arange(6).reshape(2, 3), 2).tolist()
    [[8.0, 12.0]]
    """
    table = _summed_area(np.ascontiguousarray(values, dtype=np.float64))
    return np.asarray(table[side:, side:] - table[:-side, side:] - table[side:, :-side] + table[:-side, :-side])


@kernel
def _summed_area(values: NDArray[np.float64]) -> NDArray[np.float64]:
    table = np.zeros((values.shape[0] + 1, values.shape[1] + 1))
    for row in range(values.shape[0]):
        along = 0.0
        for column in range(values.shape[1]):
            along += values[row, column]
            table[row + 1, column + 1] = table[row, column + 1] + along
    return table
