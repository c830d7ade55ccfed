"""To and from SimpleITK's images."""

import errno
import locale
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from hepatomics.spatial.grid import Grid

if sys.platform == "win32":
    # ITK hands paths to the C library as UTF-8, which otherwise takes them for the system's code page.
    with suppress(locale.Error):
        locale.setlocale(locale.LC_CTYPE, ".UTF8")


class _Borrowed:
    """Lends an ITK image's pixels to NumPy, and keeps the image alive for as long as they are in use."""

    def __init__(self, image: sitk.Image) -> None:
        self.image = image
        self.view = sitk.GetArrayViewFromImage(image)
        self.__array_interface__ = self.view.__array_interface__


def voxels_of(image: sitk.Image) -> NDArray[Any]:
    """A read-only view, not a copy. A picture becomes one slice; components, if any, are the last axis."""
    voxels = np.asarray(_Borrowed(image))
    return voxels[None] if image.GetDimension() == 2 else voxels


def grid_of(image: sitk.Image) -> Grid:
    shape = image.GetSize()[::-1]
    spacing_mm = image.GetSpacing()[::-1]
    if image.GetDimension() == 3:
        return Grid(shape, spacing_mm, image.GetOrigin(), image.GetDirection())
    xx, xy, yx, yy = image.GetDirection()
    direction = (xx, xy, 0.0, yx, yy, 0.0, 0.0, 0.0, 1.0)
    return Grid((1, *shape), (1.0, *spacing_mm), (*image.GetOrigin(), 0.0), direction, planar=True)


def to_itk(voxels: NDArray[Any], grid: Grid) -> sitk.Image:
    """A copy, with two dimensions if the grid is planar."""
    if voxels.dtype == np.bool_:
        voxels = voxels.view(np.uint8)
    count = 2 if grid.planar else 3
    image = sitk.GetImageFromArray(voxels[0] if grid.planar else voxels, isVector=False)
    image.SetSpacing(grid.spacing_mm[::-1][:count])
    image.SetOrigin(grid.origin_mm[:count])
    image.SetDirection(np.reshape(grid.direction, (3, 3))[:count, :count].ravel().tolist())
    return image


def write_volume(voxels: NDArray[Any], grid: Grid, path: Path, header: Mapping[str, str] = {}) -> None:
    """Compressed, in the format that the name asks for. The folder is made if need be."""
    volume = to_itk(voxels, grid)
    for key, value in header.items():
        volume.SetMetaData(key, value)
    path.parent.mkdir(parents=True, exist_ok=True)
    # ITK does not say why it cannot write, and Python does.
    path.touch()
    try:
        sitk.WriteImage(volume, str(path), useCompression=True, compressionLevel=1)
    except RuntimeError:
        raise OSError(errno.EIO, "the image could not be saved") from None
