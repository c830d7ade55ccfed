"""A scan's intensities on another scan's grid."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.registration.volumes import Floats, corners_mm, resampled, share_of
from hepatomics.spatial import Grid, Image, Region
from hepatomics.spatial.itk import to_itk

_SAME_VOXEL = 1e-3


def known_voxels(image: Image) -> Floats:
    """A copy, with NaN for CT padding and for infinity."""
    voxels = image.voxels.astype(np.float32)
    voxels[np.isinf(voxels)] = np.nan
    if image.padding is not None:
        voxels[image.padding] = np.nan
    return voxels


def warped(image: Image, grid: Grid, to_image: sitk.Transform | None = None) -> Floats:
    """NaN where the scan has no value. `to_image` takes points of `grid` to the scan; by default they coincide.

    The spline is cubic, since a linear one would smooth the noise more or less as the two grids go in and out of step.
    """
    voxels = known_voxels(image)
    is_known = ~np.isnan(voxels)
    if not is_known.any():
        return np.full(grid.shape, np.nan, np.float32)
    is_aligned = to_image is None and _shares_voxels(image.grid, grid)
    interpolator = sitk.sitkNearestNeighbor if is_aligned else sitk.sitkBSpline
    if is_known.all():
        return resampled(_volume(voxels, image.grid), grid, to_image, np.nan, interpolator)
    nearest = ndimage.distance_transform_edt(~is_known, image.grid.spacing_mm, False, True)
    values = resampled(_volume(voxels[tuple(nearest)], image.grid), grid, to_image, np.nan, interpolator)
    return np.where(resampled(_volume(is_known, image.grid), grid, to_image) > 0.99, values, np.float32("nan"))


def carried(region: Region, grid: Grid, to_region: sitk.Transform | None = None) -> Region:
    volume = Region(region.mask, region.box, replace(region.grid, planar=False))
    return Region.from_mask(resampled(share_of(volume), grid, to_region) >= 0.5, grid)


def in_turn(steps: Sequence[sitk.Transform]) -> sitk.Transform | None:
    """ITK applies the last of a list first."""
    return sitk.CompositeTransform(list(reversed(steps))) if steps else None


def _volume(voxels: NDArray[Any], grid: Grid) -> sitk.Image:
    return to_itk(voxels, replace(grid, planar=False))


def _shares_voxels(own: Grid, other: Grid) -> bool:
    """Whether each voxel of `other` lies on one of `own`, or on its continuation."""
    steps = own.to_index(other.origin_mm + other.steps_mm)
    indices = np.vstack([own.to_index(corners_mm(other)), steps])
    return bool(np.abs(indices - np.rint(indices)).max() < _SAME_VOXEL)
