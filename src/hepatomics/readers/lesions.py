"""A region's connected pieces. Voxels that share a face, an edge or a corner belong together."""

from collections.abc import Iterator

import numpy as np

from hepatomics.readers.plausibility import MIN_VOXELS
from hepatomics.spatial import Region
from hepatomics.spatial.grid import corner_of, shifted


def separate_lesions(region: Region) -> list[Region]:
    """Largest first, without specks that are too small to measure."""
    return [piece for piece in _pieces(region) if piece.voxel_count >= MIN_VOXELS]


def largest_lesion(region: Region) -> Region:
    return next(_pieces(region), region)


def _pieces(region: Region) -> Iterator[Region]:
    from scipy import ndimage

    if not region.voxel_count:
        return
    numbers, _ = ndimage.label(region.mask, np.ones((3, 3, 3)))
    boxes = ndimage.find_objects(numbers)
    for index in np.argsort(-np.bincount(numbers[region.mask])[1:], kind="stable"):
        box = shifted(boxes[index], corner_of(region.box))
        yield Region(numbers[boxes[index]] == index + 1, box, region.grid)
