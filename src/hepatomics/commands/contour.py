"""A lesion's outline from its two diameters, as a Python call."""

from collections.abc import Iterable, Mapping
from typing import Any

import SimpleITK as sitk
from numpy.typing import ArrayLike

from hepatomics import readers
from hepatomics.contours import outline_lesion
from hepatomics.errors import blaming
from hepatomics.readers.images import Source, path_of
from hepatomics.spatial.itk import to_itk


def draft_contour(
    image: Source,
    long_axis: ArrayLike | None = None,
    short_axis: ArrayLike | None = None,
    marks: Iterable[Mapping[str, Any]] = (),
) -> sitk.Image:
    """A mask of 0 and 1 on the image's own grid, from RECIST's two diameters on one slice of any plane.

    Each diameter is two points in the image's physical space. `marks` are corrections, in the order in which they
    were made. With no diameters, the mask is what they draw.
    """
    scan = readers.read_image(image)
    with blaming(path_of(image)):
        if long_axis is None and short_axis is None:
            contour = outline_lesion(scan, None, marks)
        else:
            contour = outline_lesion(scan, (long_axis, short_axis), marks)
    return to_itk(contour.region.mask_in(), scan.grid)
