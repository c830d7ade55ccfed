"""Regions changed a box at a time, so that no work is done on the whole scan."""

import numpy as np
from numpy.typing import NDArray

from hepatomics.spatial import Box, Region
from hepatomics.spatial.grid import corner_of, shifted
from hepatomics.spatial.region import box_around


def within(box: Box, whole: Box) -> Box:
    """What the two share, as indices into an array that covers `whole`."""
    return tuple(
        slice(*(min(max(index, span.start), span.stop) - span.start for index in (part.start, part.stop)))
        for part, span in zip(box, whole, strict=True)
    )


def part_of(region: Region, box: Box) -> Region:
    shared = within(box, region.box)
    return Region.from_mask(region.mask[shared], region.grid, shifted(shared, corner_of(region.box)))


def painted(region: Region, box: Box, mask: NDArray[np.bool_]) -> Region:
    """The region, with `mask` in place of whatever it had in the box."""
    patch = Region.from_mask(mask, region.grid, box)
    if not region.voxel_count:
        return patch
    whole = box_around([region, patch])
    merged = region.mask_in(whole)
    merged[within(box, whole)] = mask[within(whole, box)]
    return Region.from_mask(merged, region.grid, whole)
