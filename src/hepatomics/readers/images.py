"""Any source to an `Image`."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from hepatomics.causes import Cause
from hepatomics.errors import InputError, blaming, note
from hepatomics.readers.colour import to_grey
from hepatomics.readers.formats import format_of
from hepatomics.readers.stored import DicomImage, Stored, check_geometry, chosen_frames, no_screen, swapped
from hepatomics.spatial import Grid, Image
from hepatomics.spatial.screen import Screens

if TYPE_CHECKING:
    import SimpleITK as sitk

Source: TypeAlias = "Path | str | sitk.Image"


def path_of(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def read_stored(source: Source, *, series: str | None = None, as_mask: bool = False) -> Stored:
    """Each format's library is imported only when it is needed, since that is much of a short command's time."""
    if path := path_of(source):
        stored = _read_file(path, series, as_mask)
    else:
        from hepatomics.readers.itk_files import stored_from_itk

        stored = stored_from_itk(source)
    check_geometry(stored.grid)
    return stored


def _read_file(path: Path, series: str | None, as_mask: bool) -> Stored:
    match format_of(path):
        case "nifti":
            from hepatomics.readers.nifti import read_nifti

            return read_nifti(path)
        case "picture":
            from hepatomics.readers.pictures import read_picture

            return read_picture(path, palette_as_labels=as_mask)
        case "nrrd" | "meta" as kind:
            from hepatomics.readers.itk_files import read_with_itk

            return read_with_itk(path, "NrrdImageIO" if kind == "nrrd" else "MetaImageIO")
        case "dicom" | "folder":
            from hepatomics.readers.dicom.volumes import read_dicom

            return read_dicom(path, series)


def read_image(source: Source, *, series: str | None = None, pixel_size_mm: float | None = None) -> Image:
    """One grey image from a file, a DICOM folder or a SimpleITK image, which is not copied.

    `series` chooses among the volumes of a DICOM folder. `pixel_size_mm` is for a picture that states none.
    """
    with blaming(path_of(source)):
        stored = read_stored(source, series=series)
        if stored.names and stored.voxels.dtype == np.uint8:
            raise swapped("The image is a segmentation.")
        voxels = to_grey(stored.voxels) if stored.voxels.ndim == 4 else stored.voxels
        grid = _calibrated(stored.grid, pixel_size_mm)
        if grid.planar:
            # 2D images are axial, as in ITK. The origin stays, since a mask in the file's plane is turned about it.
            grid = replace(grid.flattened(grid.origin_mm), origin_mm=grid.origin_mm)
        if stored.identity:
            return DicomImage(voxels, grid, stored.acquisition, identity=stored.identity)
        return Image(voxels, grid)


def read_screens(path: Path | str, *, frame: int | None = None) -> Screens:
    """The colour frames of an ultrasound DICOM file or of a picture, or only one `frame`, counted from 0."""
    from hepatomics.readers.pictures import read_picture

    with blaming(path):
        kind = format_of(Path(path))
        if kind == "dicom":
            from hepatomics.readers.dicom.ultrasound import read_dicom_screens

            return read_dicom_screens(Path(path), frame)
        if kind == "picture" and (pages := read_picture(Path(path)).voxels).dtype == np.uint8:
            pixels = pages[chosen_frames(len(pages), frame)]
            frames = pixels[..., :3] if pixels.ndim == 4 else np.stack([pixels] * 3, axis=-1)
            return Screens(frames, Grid((1, *frames.shape[1:3]), planar=True, calibrated=False))
        raise no_screen()


def count_screens(path: Path | str) -> int:
    """How many frames `read_screens` gives, from the header alone."""
    with blaming(path):
        kind = format_of(Path(path))
        if kind == "dicom":
            from hepatomics.readers.dicom.ultrasound import count_dicom_screens

            return count_dicom_screens(Path(path))
        if kind == "picture":
            from hepatomics.readers.pictures import count_pages

            return count_pages(Path(path))
        raise no_screen()


def _calibrated(grid: Grid, pixel_size_mm: float | None) -> Grid:
    if pixel_size_mm is None or math.isnan(pixel_size_mm):
        return grid
    if not 1e-6 < pixel_size_mm < 1e3:
        raise InputError(
            f"A pixel cannot be {pixel_size_mm:g} mm wide.", "Give a size such as 0.25.", Cause.INVALID_PIXEL_SIZE
        )
    if grid.planar and (not grid.calibrated or grid.spacing_mm == (1, 1, 1)):
        return replace(grid, spacing_mm=(1.0, float(pixel_size_mm), float(pixel_size_mm)), calibrated=True)
    if not grid.calibrated:
        raise InputError(
            "A stack of pictures does not say how far apart its slices are.",
            "Save it as NIfTI or NRRD with its voxel size.",
            Cause.INVALID_PIXEL_SIZE,
        )
    if not math.isclose(grid.spacing_mm[2], pixel_size_mm, rel_tol=0.01):
        note(
            f"The file's own pixel size, {grid.spacing_mm[2]:.4g} mm, was used, not the given {pixel_size_mm:.4g} mm.",
            Cause.PIXEL_SIZE_DIFFERS,
        )
    return grid
