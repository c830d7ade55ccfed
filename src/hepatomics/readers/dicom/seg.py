"""DICOM SEG: binary, fractional and label map."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from pydicom.dataset import Dataset

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.readers.dicom.frames import Frame, depths_mm, frames_of
from hepatomics.readers.dicom.geometry import grid_along, plane_step_mm
from hepatomics.readers.dicom.headers import frame_attributes, number, parsing
from hepatomics.readers.dicom.pixels import pixels_of
from hepatomics.readers.dicom.skipped_slices import completed
from hepatomics.readers.segments import Segment
from hepatomics.readers.stored import check_size
from hepatomics.spatial import Grid, Region


def seg_segments(file: Path, dataset: Dataset, image: Grid) -> list[Segment]:
    with parsing():
        frames = frames_of(file, dataset)
        names = {int(item.SegmentNumber): str(item.get("SegmentLabel") or "") for item in dataset.SegmentSequence}
        is_map = dataset.get("SegmentationType") == "LABELMAP"
        owners = [number(frame_attributes(dataset, frame.index), "ReferencedSegmentNumber") for frame in frames]
    if not all(frame.placed and frame.is_like(frames[0]) for frame in frames):
        raise InputError(
            "The segmentation's frames have no positions, or are not parallel.",
            "Export it as NRRD or NIfTI.",
            Cause.UNKNOWN_FORMAT,
        )
    first = frames[0]
    step_mm = plane_step_mm(depths_mm(frames), first.axes[2], next(iter(first.stated_steps_mm), None), image)
    segments = []
    for value, name in names.items():
        own = [frame for frame, owner in zip(frames, owners, strict=True) if is_map or owner == value]
        as_drawn = cache(partial(_draw, dataset, own, step_mm, value if is_map else None, image))
        segments.append(Segment(value, name, cache(partial(_completed, as_drawn, own, image)), as_drawn=as_drawn))
    return [segment for segment in segments if segment.value != 0]


def _completed(as_drawn: Callable[[], Region], frames: list[Frame], image: Grid) -> Region:
    region = as_drawn()
    return completed(region, image, {round(region.grid.to_index(frame.position_mm)[0]) for frame in frames})


def _draw(dataset: Dataset, frames: list[Frame], step_mm: float, label: int | None, image: Grid) -> Region:
    """Frames may be cropped, each to its own corner."""
    if not frames:
        return Region.empty(image)
    first = frames[0]
    spacing_mm = (step_mm, *first.pixel_size_mm)
    lattice = grid_along(first.axes, (1, *first.shape), spacing_mm, first.position_mm)
    corners = np.rint(lattice.to_index([frame.position_mm for frame in frames])).astype(int)
    low = corners.min(axis=0)
    shape = tuple((corners.max(axis=0) - low + lattice.shape).tolist())
    check_size(shape[::-1])
    mask = np.zeros(shape, np.bool_)
    with parsing():
        half = (number(dataset, "MaximumFractionalValue") or 1) / 2
        decoded = pixels_of(dataset, [frame.index for frame in frames])
        for (z, y, x), pixels in zip(corners - low, decoded, strict=True):
            mask[z, y : y + first.shape[0], x : x + first.shape[1]] |= (
                pixels >= half if label is None else pixels == label
            )
    return Region.from_mask(mask, grid_along(first.axes, shape, spacing_mm, lattice.to_patient(low)))
