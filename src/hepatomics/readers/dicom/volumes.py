"""A DICOM file or folder to one volume or picture."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError, note
from hepatomics.readers.ct_padding import stacked_padding
from hepatomics.readers.dicom.choice import choose_stack
from hepatomics.readers.dicom.frames import Frame, frames_of
from hepatomics.readers.dicom.geometry import ordered_grid
from hepatomics.readers.dicom.headers import (
    SEGMENTATIONS,
    acquisition_of,
    frame_attributes,
    headers_in,
    identity_of,
    parsing,
    read_dataset,
    read_pixel_module,
)
from hepatomics.readers.dicom.pixels import pixels_of
from hepatomics.readers.dicom.scales import check_scale, padding_in
from hepatomics.readers.dicom.stacks import FrameStack, stacks_of
from hepatomics.readers.dicom.ultrasound import picture_grid
from hepatomics.readers.stored import Stored, check_size, damaged, swapped
from hepatomics.spatial import Grid


def read_dicom(path: Path, series: str | None) -> Stored:
    return read_frames(choose_stack(stacks_of(_frames_in(path)), series).frames)


def read_frames(frames: list[Frame]) -> Stored:
    """The frames of one stack."""
    first = frames[0]
    if first.traits["type"] == "phase" and first.modality == "MR":
        note("The image is a map of the MR signal's phase, and no contrast phase.", Cause.PHASE_MAP)
    check_size([*first.shape[::-1], len(frames)])
    with parsing():
        header = frame_attributes(read_dataset(first.file), first.index)
        check_scale(header)
        acquisition = acquisition_of(header)
        identity = identity_of(header)
        lossy = header.get("LossyImageCompression") == "01"
        picture = None if first.placed or len(frames) > 1 else picture_grid(header)
    if first.placed:
        frames, grid = ordered_grid(frames)
    elif picture:
        grid = picture
    else:
        note("The frames have no positions, so sizes are in voxels.", Cause.NO_PIXEL_SIZE)
        grid = Grid((len(frames), *first.shape), calibrated=False)
    if lossy and first.modality in ("CT", "MR"):
        note("The image was compressed with loss, which changes its texture.", Cause.LOSSY_COMPRESSION)
    stored = _stored_values(frames)
    padding = _padding(stored, frames) if first.modality == "CT" and stored.ndim == 3 else None
    voxels = _rescaled(stored, frames)
    return Stored(
        voxels, grid, placed=first.placed, lossy=lossy, acquisition=acquisition, identity=identity, padding=padding
    )


def _frames_in(path: Path) -> list[Frame]:
    frames = []
    has_segmentation = False
    for file, header in headers_in(path):
        with parsing():
            if header.get("Modality") in SEGMENTATIONS:
                has_segmentation = True
            elif "Rows" in header and header.get("Modality") != "RTDOSE":
                frames += frames_of(file, header)
    if frames:
        return frames
    if has_segmentation:
        raise swapped("The image is a DICOM segmentation.")
    raise InputError(
        "It holds no DICOM image.", "Point to the folder of a series, or to one image file.", Cause.NO_IMAGE
    )


def _stored_values(frames: list[Frame]) -> NDArray[Any]:
    slots = defaultdict(list)
    for slot, frame in enumerate(frames):
        slots[frame.file].append(slot)
    voxels = np.empty(0)
    for file, own in slots.items():
        try:
            with parsing():
                dataset = read_pixel_module(file, frames[own[0]].pixels, frames[own[0]].modality)
                decoded = pixels_of(dataset, [frames[slot].index for slot in own])
                for slot, pixels in zip(own, decoded, strict=True):
                    if not voxels.size:
                        voxels = np.zeros((len(frames), *pixels.shape), pixels.dtype)
                    voxels = voxels.astype(np.promote_types(voxels.dtype, pixels.dtype), copy=False)
                    voxels[slot] = pixels
        except InputError as error:
            if error.cause == Cause.DAMAGED_FILE and len(slots) > 1:
                raise damaged(f"This concerns {frames[own[0]].title}.") from None
            raise
    return voxels


def _padding(stored: NDArray[Any], frames: list[Frame]) -> NDArray[np.bool_] | None:
    planes = (padding_in(pixels, frame.padding, frame.rescale) for pixels, frame in zip(stored, frames, strict=True))
    return stacked_padding(planes, stored.shape)


def _rescaled(voxels: NDArray[Any], frames: list[Frame]) -> NDArray[Any]:
    """Each slice has its own slope and intercept."""
    rescale = np.array([frame.rescale for frame in frames])
    if voxels.ndim == 4 or (rescale == (1, 0)).all():
        return voxels
    ends = np.outer([voxels.min(), voxels.max()], rescale[:, 0]) + rescale[:, 1]
    whole = voxels.dtype.kind in "iu" and (rescale == np.rint(rescale)).all()
    fitting = (kind for kind in (np.int16, np.int32) if whole and np.abs(ends).max() <= np.iinfo(kind).max)
    kind = np.dtype(next(fitting, np.float64))
    scaled = voxels.view(kind) if kind.itemsize == voxels.itemsize else np.empty(voxels.shape, kind)
    for target, source, (slope, intercept) in zip(scaled, voxels, rescale, strict=True):
        target[:] = source * slope + intercept
    return scaled


def stacks_in(path: Path) -> list[FrameStack]:
    """All that `series` can choose from."""
    return stacks_of(_frames_in(path))
