"""The segments that an array of mask values stands for."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError, note
from hepatomics.readers.colour import mask_channel
from hepatomics.readers.segments import Segment
from hepatomics.readers.stored import Stored
from hepatomics.spatial import Box, Grid, Region, bounding_box

_FEW_VOXELS = 50_000
_FEW_LABELS = 16
_MAX_LABELS = 2000
# A voxel of noise lies well below both its neighbours about one time in five.
_MAX_DIPS = 0.05


def segments_in(stored: Stored, layer: int | None = None) -> list[Segment]:
    if layer is not None:
        stored = _one_layer(stored, layer)
    if not stored.names:
        return _unnamed(mask_channel(stored.voxels, stored.lossy) if stored.voxels.ndim == 4 else stored.voxels, stored)
    layers = np.moveaxis(stored.voxels, -1, 0) if stored.voxels.ndim == 4 else stored.voxels[None]
    drawn = {
        (index, segment.value or 0): segment
        for index, voxels in enumerate(layers)
        for segment in _unnamed(voxels, stored)
    }
    nothing = partial(Region.empty, stored.grid)
    return [
        replace(drawn.get(key) or Segment(key[1], "", nothing), name=stored.names.get(key, ""))
        for key in sorted({*drawn, *stored.names})
    ]


def _one_layer(stored: Stored, layer: int) -> Stored:
    count = stored.voxels.shape[3] if stored.voxels.ndim == 4 and stored.placed else 1
    if not 0 <= layer < count:
        raise InputError(f"The mask has no layer {layer}.", f"Choose from 0 to {count - 1}.", Cause.LABEL_NOT_FOUND)
    names = {(0, label): name for (own, label), name in stored.names.items() if own == layer}
    return replace(stored, voxels=stored.voxels[..., layer], names=names) if count > 1 else stored


def _unnamed(voxels: NDArray[Any], stored: Stored) -> list[Segment]:
    box = bounding_box(voxels)
    if box is None:
        return []
    values = voxels[box]
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, nan=0.0)
    # Scattered lesions leave most rows of their common box empty.
    sift = values.size > _FEW_VOXELS and values.strides[2] == values.itemsize
    rows = values[values.view(np.uint8).max(axis=2) > 0] if sift else values
    if not (count := np.count_nonzero(rows)):
        return []
    top = rows.max()
    if top > 0 and np.count_nonzero(rows == top) == count:
        return [_binary(values == top, float(top), stored, box, tight=values.dtype.kind != "f")]
    labels = None if stored.lossy else _labels(rows)
    if labels is not None and not _are_shades_of_white(labels):
        whole = np.rint(values) if values.dtype.kind == "f" else values
        if len(labels) == 1:
            return [_binary(whole > 0, labels[0], stored, box)]
        return [
            Segment(label, "", partial(_equal_to, whole, label, stored.grid, box), placed=stored.placed)
            for label in labels
        ]
    return [_binary(_sharpened(values, stored), float(top), stored, box, soft=True)]


def _equal_to(values: NDArray[Any], label: int, grid: Grid, box: Box | None) -> Region:
    return Region.from_mask(values == label, grid, box)


def _binary(
    inside: NDArray[np.bool_], top: float, stored: Stored, box: Box, soft: bool = False, tight: bool = False
) -> Segment:
    region = (
        Region(np.ascontiguousarray(inside), box, stored.grid) if tight else Region.from_mask(inside, stored.grid, box)
    )
    is_label = not soft and 0.99 < top < 255 and abs(top - round(top)) < 0.01
    value = 255 if soft and top > 200 else max(round(min(top, 2.0**53)), 1)
    return Segment(value, "", lambda: region, binary=not is_label, placed=stored.placed)


def _labels(values: NDArray[Any]) -> list[int] | None:
    """None unless the values are whole numbers that lie in patches, as labels do and intensities do not."""
    flat = values.ravel()
    changes = flat[1:] != flat[:-1]
    run_count = np.count_nonzero(changes)
    distinct = np.unique(np.append(flat[:-1][changes], flat[-1])).astype(np.float64)
    whole = np.rint(distinct)
    if whole[0] < 0 or not 1 <= whole[-1] < 2**53:
        return None
    if np.abs(distinct - whole).max() > 0.01 and not _were_scaled_into_a_byte(distinct, whole):
        return None
    labels = np.unique(whole[whole > 0])
    if len(labels) > _MAX_LABELS or (len(labels) > _FEW_LABELS and run_count > 0.5 * np.count_nonzero(flat)):
        return None
    return [int(label) for label in labels]


def _were_scaled_into_a_byte(distinct: NDArray[np.float64], whole: NDArray[np.float64]) -> bool:
    """nibabel spreads the labels over 0 to 255, so each comes back as the nearest 255th of the highest."""
    step = whole[-1] / 255
    in_steps = distinct / step
    return bool(
        np.abs(in_steps - np.rint(in_steps)).max() < 0.01 and np.abs(distinct - whole).max() < 0.51 * step < 0.5
    )


def _are_shades_of_white(labels: list[int]) -> bool:
    """As a smoothed outline, or a JPEG saved again as PNG, has them."""
    return len(labels) > 3 and labels[-1] == 255 and labels[-2] >= 224


def _sharpened(values: NDArray[Any], stored: Stored) -> NDArray[np.bool_]:
    """A binary mask after JPEG or interpolation: values between the two levels lie only along the outline."""
    from scipy import ndimage

    top = float(values.max())
    if top > 0 and float(values.min()) > -0.25 * top:
        level = float(np.median(values[values > top / 2]))
        inside = values > level / 2
        between = (values > 0.2 * level) & (np.abs(values.astype(np.float32) - level) > 0.2 * level)
        plateau = ndimage.minimum_filter(between, size=(1, 4, 4), mode="constant")
        faint = ndimage.minimum_filter(values > 0.05 * level, size=(1, 9, 9), mode="constant") & ~inside
        far_out = faint & ~ndimage.maximum_filter(inside, size=(3, 9, 9))
        has_background = values.shape != stored.grid.shape or values.min() < 0.2 * level
        is_smooth = not plateau.any() and not far_out.any() and _share_of_dips(values, 0.2 * level) <= _MAX_DIPS
        if has_background and is_smooth and (not stored.lossy or top > 32):
            if not stored.lossy:
                note("The mask has a blurred outline, which was cut at half its height.", Cause.BLURRED_MASK)
            return np.asarray(inside)
    raise InputError(
        f"The mask's values vary from {values.min():g} to {values.max():g}, like an image's or a probability map's.",
        "Give a mask with one whole number for each region, in a format other than JPEG.",
        cause=Cause.NOT_A_MASK,
    )


def _share_of_dips(values: NDArray[Any], depth: float) -> float:
    """How often a voxel lies `depth` below both of its neighbours along an axis. Blurring leaves hardly any such."""
    dips = 0
    tested = 0
    for axis in range(3):
        lines = np.moveaxis(values, axis, 0)
        is_dip = np.minimum(lines[:-2], lines[2:]) > lines[1:-1] + np.float32(depth)
        dips += int(np.count_nonzero(is_dip))
        tested += is_dip.size
    return dips / max(tested, 1)
