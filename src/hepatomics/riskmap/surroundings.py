"""What surrounds a place in the liver. All of it is found without knowing where a lesion will appear."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.regions.margin import squared_distances
from hepatomics.spatial import Box, Grid, Image, Region
from hepatomics.spatial.grid import corner_of, shape_of

FAR_MM = 25.0
# A region, like a window of the map, needs half of itself in the liver.
MOST_CLIPPED = 0.5
_VESSEL_BLUR_MM = 1.2
_BACKGROUND_BLUR_MM = 12.0
_VESSEL_SD = 3.0
# Short streaks and round spots may be noise, or the very change that a study looks for.
_VESSEL_LENGTH_MM = 25.0
# A piece's volume over the cube of its box's diagonal. A ball has 0.1.
_MOST_PLUMPNESS = 0.04
_CAPSULE_MM = 3.0


def distances_mm(mask: NDArray[np.bool_], grid: Grid) -> NDArray[np.float32]:
    squared = squared_distances(mask, grid.spacing_mm, FAR_MM).astype(np.float32)
    return np.sqrt(np.minimum(squared, FAR_MM**2, out=squared), out=squared)


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Distances over `box` of the scan's grid, up to `FAR_MM`. The depth below the capsule is 0 outside the liver."""

    grid: Grid
    box: Box
    depth_mm: NDArray[np.float32]
    vessel_mm: NDArray[np.float32]

    @classmethod
    def of(cls, image: Image, liver: Region, vessels: Region | None = None, treated: Sequence[Region] = ()) -> Self:
        grid = image.grid
        box = liver.box
        # Many liver masks leave the vessels out, and a vessel's wall is not the capsule.
        whole = np.array([ndimage.binary_fill_holes(plane) for plane in liver.mask])
        depth_mm = distances_mm(~np.pad(whole, 1), grid)[1:-1, 1:-1, 1:-1]
        marked = find_vessels(image, liver, treated) if vessels is None else vessels.mask_in(box)
        return cls(grid, box, depth_mm * liver.mask, distances_mm(marked | (whole & ~liver.mask), grid))

    @property
    def corner(self) -> NDArray[np.intp]:
        return np.array(corner_of(self.box))

    def within_liver(self, voxels: NDArray[np.intp]) -> NDArray[np.intp]:
        """Those of a list of the box's voxels that lie in the liver. Cases and controls are both clipped by this."""
        voxels = voxels[np.all((voxels >= 0) & (voxels < self.depth_mm.shape), axis=1)]
        return np.compress(self.depth_mm[tuple(voxels.T)] > 0, voxels, axis=0)

    def voxels_of(self, region: Region) -> NDArray[np.intp]:
        return np.asarray(np.argwhere(region.mask) + corner_of(region.box) - self.corner)

    def region_of(self, voxels: NDArray[np.intp]) -> Region:
        low = voxels.min(axis=0)
        high = voxels.max(axis=0) + 1
        mask = np.zeros(high - low, dtype=np.bool_)
        mask[tuple((voxels - low).T)] = True
        return Region(mask, self.grid.box_between(low + self.corner, high + self.corner), self.grid)


def find_vessels(image: Image, liver: Region, treated: Sequence[Region] = ()) -> NDArray[np.bool_]:
    """Over the liver's box: long, thin structures that are clearly brighter or darker than the tissue around them."""
    image = image.cropped(liver.box)
    spacing_mm = np.array(image.grid.spacing_mm)
    strides = np.maximum((_VESSEL_BLUR_MM / spacing_mm).astype(int), 1)
    sparse = tuple(slice(None, None, stride) for stride in strides)
    rim = np.ceil(_CAPSULE_MM / spacing_mm - 0.5).astype(int)
    tissue = ndimage.minimum_filter(liver.mask, 2 * rim + 1, mode="constant") & np.isfinite(image.voxels)
    for area in treated:
        tissue &= ~area.mask_in(liver.box)
    if image.grid.planar or not tissue[sparse].any():
        return np.zeros(tissue.shape, dtype=np.bool_)
    values = np.where(tissue, image.voxels - np.median(image.voxels[sparse][tissue[sparse]]), 0).astype(np.float32)
    fine = ndimage.gaussian_filter(values, _VESSEL_BLUR_MM / spacing_mm, truncate=2.5)[sparse]
    inside = tissue[sparse]
    steps_mm = spacing_mm * strides
    width = np.maximum(np.rint(2 * _BACKGROUND_BLUR_MM / steps_mm), 1)
    # Clipped, so that a large vessel does not cast a dark halo on its background.
    typical = np.clip(fine, *np.percentile(fine[inside], (10, 90))) * inside
    background = ndimage.uniform_filter(typical, width) / (ndimage.uniform_filter(inside * np.float32(1), width) + 1e-6)
    contrast = fine - background
    limit = _VESSEL_SD * 1.4826 * np.median(np.abs(contrast[inside]))
    found = np.zeros_like(inside)
    for outliers in (contrast > limit, contrast < -limit):
        labels, _ = ndimage.label(outliers & inside, np.ones((3, 3, 3)))
        extents = [shape_of(box) for box in ndimage.find_objects(labels)]
        length_mm = np.linalg.norm(np.reshape(extents, (-1, 3)) * steps_mm, axis=1)
        volume_mm3 = np.bincount(labels[labels > 0])[1:] * steps_mm.prod()
        is_vessel = (length_mm >= _VESSEL_LENGTH_MM) & (volume_mm3 <= _MOST_PLUMPNESS * length_mm**3)
        found |= np.concatenate([[False], is_vessel])[labels]
    nearest = [
        np.minimum((np.arange(size) + stride // 2) // stride, count - 1)
        for size, stride, count in zip(tissue.shape, strides, found.shape, strict=True)
    ]
    return np.asarray(found[np.ix_(*nearest)])


def untreated(liver: Region, treated: Iterable[Region]) -> Region:
    mask = liver.mask.copy()
    for area in treated:
        mask &= ~area.mask_in(liver.box)
    return Region.from_mask(mask, liver.grid, liver.box)
