"""Margins in true millimetres, measured between voxel centres."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.compiled import kernel
from hepatomics.errors import InputError
from hepatomics.spatial import Grid, Region

# NIfTI stores spacing in single precision, which puts five slices of 1.6 mm a hair beyond 8 mm.
_HEADER_PRECISION = 1e-6


@kernel
def _along_rows(mask: NDArray[np.bool_], step_mm: float, squared: NDArray[np.float64]) -> None:
    for row in range(mask.shape[0]):
        nearest = -np.inf
        for x in range(mask.shape[1]):
            if mask[row, x]:
                nearest = x
            squared[row, x] = x - nearest
        nearest = np.inf
        for x in range(mask.shape[1] - 1, -1, -1):
            if mask[row, x]:
                nearest = x
            distance_mm = min(squared[row, x], nearest - x) * step_mm
            squared[row, x] = distance_mm * distance_mm


@kernel
def _across_rows(source: NDArray[np.float64], step_mm: float, reach: int, target: NDArray[np.float64]) -> None:
    for block in range(source.shape[0]):
        for row in range(source.shape[1]):
            best = target[block, row]
            for other in range(max(row - reach, 0), min(row + reach + 1, source.shape[1])):
                extra = ((other - row) * step_mm) ** 2
                line = source[block, other]
                for x in range(line.size):
                    candidate = line[x] + extra
                    best[x] = candidate if candidate < best[x] else best[x]


def squared_distances(mask: NDArray[np.bool_], spacing_mm: Sequence[float], limit_mm: float) -> NDArray[np.float64]:
    """The squared distance to the mask: exact up to `limit_mm`, and some larger value beyond it."""
    depth, height, width = mask.shape
    squared = np.empty((depth * height, width))
    _along_rows(np.ascontiguousarray(mask).reshape(squared.shape), float(spacing_mm[2]), squared)
    for step_mm, layout in ((spacing_mm[1], mask.shape), (spacing_mm[0], (1, depth, height * width))):
        source = squared.reshape(layout)
        squared = np.full(layout, np.inf)
        _across_rows(source, float(step_mm), int(limit_mm / step_mm) + 1, squared)
    return squared.reshape(mask.shape)


def limit_in_mm(margin_mm: float, grid: Grid) -> float:
    if not grid.calibrated:
        raise InputError(
            f"A margin of {margin_mm:g} mm needs the pixel size, which the picture does not state.",
            "Give it in a column 'pixel_size_mm' of the sheet, or name that column under 'pixel_size_column'.",
            Cause.NO_PIXEL_SIZE,
        )
    return margin_mm * (1 + _HEADER_PRECISION)


def around(
    lesion: Region,
    margin_mm: float,
    *,
    with_lesion: bool,
    organ: Region | None = None,
    leave_out: Sequence[Region] = (),
) -> Region:
    """The tissue within `margin_mm` of the lesion. The organ and `leave_out` limit the margin, never the lesion."""
    grid = lesion.grid
    limit_mm = limit_in_mm(margin_mm, grid)
    box = grid.padded(lesion.box, tuple(int(limit_mm / step_mm) for step_mm in grid.spacing_mm))
    inside = lesion.mask_in(box)
    margin = squared_distances(inside, grid.spacing_mm, limit_mm) <= limit_mm**2
    if organ is not None:
        margin &= organ.mask_in(box)
    for other in leave_out:
        margin &= ~other.mask_in(box)
    return Region.from_mask(margin | inside if with_lesion else margin & ~inside, grid, box)
