"""A mask's voxels onto an image's grid, through patient coordinates."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError, note
from hepatomics.spatial import Grid, Region
from hepatomics.spatial.grid import corner_of, shape_of, shifted

# Headers round positions. Below this many voxels of disagreement, two grids have the same voxels.
_SAME_VOXEL = 0.05
_SHARE_GRID = "If the mask was drawn on this image, voxel for voxel, set `shares_grid: true` in the study file."


def place(region: Region, grid: Grid, *, placed: bool, shares_grid: bool) -> tuple[Region, float]:
    """The region on `grid`, and the share of it that lies beyond the grid."""
    own = region.grid
    if own == grid:
        return region, 0.0
    if shares_grid or not placed or _drawn_on_picture(own, grid):
        if own.shape != grid.shape:
            raise InputError(
                f"The mask has {_size(own)} voxels and the image {_size(grid)}, and no position relates them.",
                "Export the mask at the image's size.",
                Cause.MASK_DOES_NOT_FIT,
            )
        if not shares_grid and grid.shape[0] > 1 and grid.calibrated:
            raise _lost_header()
        return Region(region.mask, region.box, grid), 0.0
    target = grid
    if own.shape[0] == grid.shape[0] == 1 and (own.planar or grid.planar):
        # ITK saves a 2D file without its height or its tilt, so neither can be compared.
        own = own.flattened(grid.origin_mm)
        target = grid.flattened(grid.origin_mm)
    elif own.planar:
        raise InputError("The mask is 2D and the image 3D.", "Save the mask as a volume.", Cause.MASK_DOES_NOT_FIT)
    if sorted(own.shape) == sorted(grid.shape) and _lost_its_place(own, target):
        raise _lost_header()
    if sorted(own.shape) == sorted(grid.shape) and _kept_only_its_origin(own, target):
        raise _stale_header(region.grid, grid)
    moved, outside, resampled = _transfer(replace(region, grid=own), target)
    if region.voxel_count and outside > 0.5 and _is_bare(own) != _is_bare(target):
        raise _lost_header("mask" if _is_bare(own) else "image")
    if resampled:
        note("The mask lies on another grid than the image, and was resampled onto it.", Cause.MASK_RESAMPLED)
    return replace(moved, grid=grid), outside


def is_aligned(source: Grid, grid: Grid, voxels: float = _SAME_VOXEL) -> bool:
    """Whether each voxel of `source` is one of `grid`'s, if that went on for ever."""
    start, steps = _in_voxels_of(source, grid)
    whole = np.rint(steps)
    drift = np.abs(start - np.rint(start)) + (np.array(source.shape) - 1) @ np.abs(steps - whole)
    return bool(max(drift.max(), np.abs(steps - whole).max()) < voxels and np.array_equal(whole @ whole.T, np.eye(3)))


def _in_voxels_of(source: Grid, grid: Grid) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The first voxel of `source`, and a step along each of its axes."""
    return grid.to_index(source.origin_mm), source.steps_mm @ np.linalg.inv(grid.steps_mm)


def _transfer(region: Region, grid: Grid) -> tuple[Region, float, bool]:
    if not region.voxel_count:
        return Region.empty(grid), 0.0, False
    source = region.grid.cropped(region.box)
    start, steps = _in_voxels_of(source, grid)
    if is_aligned(source, grid):
        moved = _reordered(region.mask, np.rint(start).astype(int), np.rint(steps).astype(int), grid)
        return moved, 1 - moved.voxel_count / region.voxel_count, False
    return _resampled(region.mask, start, steps, grid), _share_outside(region.mask, start, steps, grid), True


def _reordered(mask: NDArray[np.bool_], start: NDArray[np.int_], steps: NDArray[np.int_], grid: Grid) -> Region:
    mask = mask.transpose(np.abs(steps).argmax(axis=0))
    backwards = steps.sum(axis=0) < 0
    mask = np.flip(mask, tuple(np.flatnonzero(backwards)))
    low = start - backwards * (np.array(mask.shape) - 1)
    box = grid.box_between(low, low + mask.shape)
    return Region.from_mask(mask[shifted(box, -low)], grid, box)


def _resampled(mask: NDArray[np.bool_], start: NDArray[np.float64], steps: NDArray[np.float64], grid: Grid) -> Region:
    from scipy import ndimage

    corners = _corners(mask.shape) @ steps + start
    box = grid.box_between(corners.min(axis=0), np.ceil(corners.max(axis=0)) + 1)
    shape = shape_of(box)
    if not all(shape):
        return Region.empty(grid)
    # A centre that falls between two of the mask's voxels goes the same way, however the mask is stored.
    first = corner_of(box) + np.array([1.0, 1.3, 1.7]) * 1e-4
    back = np.linalg.inv(steps)
    values = ndimage.affine_transform(
        mask.view(np.uint8), back.T, (first - start) @ back, shape, order=0, mode="grid-constant"
    )
    return Region.from_mask(values.view(np.bool_), grid, box)


def _share_outside(
    mask: NDArray[np.bool_], start: NDArray[np.float64], steps: NDArray[np.float64], grid: Grid
) -> float:
    flat = np.flatnonzero(mask)
    centres = np.column_stack(np.unravel_index(flat[:: 1 + len(flat) // 50_000], mask.shape)) @ steps + start
    return float(np.mean(((centres < -0.501) | (centres > np.array(grid.shape) - 0.499)).any(axis=1)))


def _corners(shape: tuple[int, ...]) -> NDArray[np.float64]:
    return np.array(list(itertools.product(*[(-0.5, size - 0.5) for size in shape])))


def _lost_its_place(own: Grid, grid: Grid) -> bool:
    """A script may keep the voxel size and drop the origin. That moves a mask much further than a breath does."""
    if any(own.origin_mm):
        return False
    corners = grid.to_index(own.to_patient(_corners(own.shape)))
    misses = np.abs(np.array([corners.min(axis=0), corners.max(axis=0) - grid.shape]) + 0.5)
    return bool((misses > (_SAME_VOXEL if _is_bare(own) else np.array(grid.shape) / 3)).any())


def _kept_only_its_origin(own: Grid, grid: Grid) -> bool:
    """One corner meets the image's and another misses it. A resampled mask of the same field has another matrix."""
    ends = np.array(list(itertools.product(*[(0, size - 1) for size in own.shape])))
    corners = grid.to_index(own.to_patient(ends))
    misses = np.minimum(np.abs(corners), np.abs(corners - grid.shape + 1)).max(axis=1)
    return bool(misses.min() <= 0.5 and misses.max() > 1 + _SAME_VOXEL) and not is_aligned(own, grid)


def _is_bare(grid: Grid) -> bool:
    """What a program writes for an array that it knows nothing about."""
    return grid.spacing_mm == (1, 1, 1) and not any(grid.origin_mm) and set(grid.direction) <= {0, 1, -1}


def _drawn_on_picture(own: Grid, grid: Grid) -> bool:
    """Viewers give a picture, and a mask drawn on it, whatever pixel size they like."""
    at_origin = not any(own.origin_mm) and not any(grid.origin_mm)
    upright = at_origin and own.direction == grid.direction == Grid(grid.shape).direction
    return upright and (grid.planar or not grid.calibrated) and own.shape == grid.shape


def _lost_header(which: str = "mask") -> InputError:
    return InputError(
        f"The {which} has lost its header (its origin is 0), so mask and image do not meet in the patient.",
        _SHARE_GRID if which == "mask" else "Export the image again with its position.",
        Cause.LOST_HEADER,
    )


def _stale_header(own: Grid, grid: Grid) -> InputError:
    if np.allclose(sorted(own.spacing_mm), sorted(grid.spacing_mm), rtol=1e-3):
        difference = "its axes point another way"
    else:
        difference = f"its voxels measure {_spacing(own)} mm and the image's {_spacing(grid)} mm"
    return InputError(
        f"The mask has the image's matrix and origin, but {difference}, so one of them has lost its header.",
        f"Check that the image's header is the right one. {_SHARE_GRID}",
        Cause.LOST_HEADER,
    )


def _spacing(grid: Grid) -> str:
    return " × ".join(f"{mm:.4g}" for mm in grid.spacing_mm[::-1][: 2 if grid.planar else 3])


def _size(grid: Grid) -> str:
    return " × ".join(map(str, grid.shape[:0:-1] if grid.planar else grid.shape[::-1]))
