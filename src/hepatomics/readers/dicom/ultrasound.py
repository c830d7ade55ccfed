"""Ultrasound screens, and the scale that the scanner recorded for them."""

import math
from pathlib import Path

import numpy as np
from pydicom.dataset import Dataset

from hepatomics.causes import Cause
from hepatomics.errors import note
from hepatomics.readers.dicom.headers import acquisition_of, frame_count, number, numbers, parsing, read_dataset
from hepatomics.readers.dicom.pixels import pixels_of
from hepatomics.readers.stored import check_size, chosen_frames, no_screen
from hepatomics.spatial import Grid
from hepatomics.spatial.screen import ScreenRegion, Screens

_TWO_DIMENSIONAL = 1
_CENTIMETRES = 3


def read_dicom_screens(path: Path, frame: int | None) -> Screens:
    with parsing():
        dataset = read_dataset(path, pixels=True)
        indices = chosen_frames(_screen_count(dataset), frame)
        shape = (len(indices), int(dataset.Rows), int(dataset.Columns), 3)
        check_size(shape)
        frames = np.empty(shape, np.uint8)
        for target, pixels in zip(frames, pixels_of(dataset, indices), strict=True):
            target[:] = pixels if pixels.ndim == 3 else pixels[..., None]
        regions = _regions(dataset)
        return Screens(frames, _grid(dataset, regions), regions, acquisition_of(dataset))


def count_dicom_screens(path: Path) -> int:
    with parsing():
        return _screen_count(read_dataset(path))


def _screen_count(header: Dataset) -> int:
    if "Rows" not in header or (header.SamplesPerPixel == 1 and not _is_displayed(header)):
        raise no_screen()
    return frame_count(header)


def _is_displayed(dataset: Dataset) -> bool:
    return bool(dataset.BitsAllocated == 8 or dataset.PhotometricInterpretation == "PALETTE COLOR")


def picture_grid(header: Dataset) -> Grid:
    return _grid(header, _regions(header))


def _grid(header: Dataset, regions: tuple[ScreenRegion, ...]) -> Grid:
    """Calibrated if all the anatomy on the screen has one scale."""
    shape = (1, int(header.Rows), int(header.Columns))
    sizes: list[tuple[float, ...]] = [region.pixel_size_mm for region in regions]
    if not sizes and len(stated := numbers(header, "PixelSpacing")) == 2 and all(0 < size < 1e3 for size in stated):
        sizes = [stated]
    if sizes and np.allclose(sizes, sizes[0], rtol=0.01):
        return Grid(shape, (1.0, *sizes[0]), planar=True)
    if sizes:
        note("The screen shows pictures at different scales, so it has no one pixel size.", Cause.NO_PIXEL_SIZE)
    return Grid(shape, planar=True, calibrated=False)


def _regions(header: Dataset) -> tuple[ScreenRegion, ...]:
    regions = []
    for item in header.get("SequenceOfUltrasoundRegions") or ():
        units = (item.get("PhysicalUnitsXDirection"), item.get("PhysicalUnitsYDirection"))
        down, across = (10 * abs(number(item, f"PhysicalDelta{axis}") or 0) for axis in "YX")
        if item.get("RegionSpatialFormat") != _TWO_DIMENSIONAL or set(units) != {_CENTIMETRES}:
            continue
        if item.RegionLocationMaxX1 > 1.05 * header.Columns or item.RegionLocationMaxY1 > 1.05 * header.Rows:
            note(
                "The picture was resized after the scanner recorded its scale, which is not used.", Cause.NO_PIXEL_SIZE
            )
            return ()
        if 0 < down * across < math.inf:
            rows = slice(item.RegionLocationMinY0, min(item.RegionLocationMaxY1 + 1, header.Rows))
            columns = slice(item.RegionLocationMinX0, min(item.RegionLocationMaxX1 + 1, header.Columns))
            regions.append(ScreenRegion(rows, columns, (down, across)))
    return tuple(regions)
