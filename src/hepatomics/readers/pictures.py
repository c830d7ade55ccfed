"""PNG, JPEG, BMP and TIFF. Their dots per inch describe paper, not the patient, and are ignored."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageFile
import PIL.ImageOps
import PIL.ImageSequence
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError, note
from hepatomics.readers.stored import MAX_PICTURE_PIXELS, Stored, check_size, decoding
from hepatomics.spatial import Grid

_ORIENTATION = 0x0112
_ONE_CHANNEL = ("L", "I", "F", "I;16", "I;16L", "I;16B")


@contextmanager
def _opened(path: Path) -> Iterator[PIL.ImageFile.ImageFile]:
    with decoding(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with PIL.Image.open(path, formats=["PNG", "JPEG", "TIFF", "BMP"]) as picture:
            check_size(picture.size, MAX_PICTURE_PIXELS)
            yield picture


def _page_count(picture: PIL.Image.Image) -> int:
    return getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1


def count_pages(path: Path) -> int:
    with _opened(path) as picture:
        return _page_count(picture)


def read_picture(path: Path, *, palette_as_labels: bool = False) -> Stored:
    """The pages of a TIFF become slices."""
    with _opened(path) as picture:
        count = _page_count(picture)
        check_size([*picture.size, count])
        lossy = picture.format in ("JPEG", "MPO") or "jpeg" in str(picture.info.get("compression"))
        pages = PIL.ImageSequence.Iterator(picture) if count > 1 else [picture]
        if picture.mode not in _ONE_CHANNEL and picture.format != "BMP" and ";16" in str(picture.tile[0].args):
            voxels = _in_sixteen_bits(path, picture)
        else:
            voxels = np.stack([_pixels(page, palette_as_labels) for page in pages])
    grid = Grid(voxels.shape[:3], planar=len(voxels) == 1, calibrated=False)
    return Stored(voxels, grid, placed=False, lossy=lossy)


def _in_sixteen_bits(path: Path, picture: PIL.ImageFile.ImageFile) -> NDArray[Any]:
    """Of a picture with several channels, Pillow keeps only the upper eight bits."""
    from hepatomics.readers.itk_files import read_with_itk

    if "LA;" in str(picture.tile[0].args):
        raise InputError("The picture is 16-bit grey with transparency.", "Save it without.", Cause.UNKNOWN_FORMAT)
    voxels = read_with_itk(path, f"{picture.format}ImageIO").voxels
    if (voxels[..., :3] == voxels[..., :1]).all() and np.ptp(voxels[..., 0]):
        return np.ascontiguousarray(voxels[..., 0])
    return np.asarray(voxels >> 8, np.uint8)


def _pixels(picture: PIL.Image.Image, palette_as_labels: bool) -> NDArray[Any]:
    if picture.getexif().get(_ORIENTATION, 1) != 1:
        note("The picture asks to be turned or mirrored, and was read as viewers show it.", Cause.TURNED_PICTURE)
        picture = PIL.ImageOps.exif_transpose(picture)
    if picture.mode == "P" and palette_as_labels and (picture.getpalette() or [])[:3] == [0, 0, 0]:
        indices = np.asarray(picture)
        if len(picture.convert("RGB").getcolors() or ()) == len(picture.getcolors() or ()) <= 32:
            return indices
    if picture.mode == "1":
        picture = picture.convert("L")
    elif picture.mode not in _ONE_CHANNEL:
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    pixels = np.asarray(picture)
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
