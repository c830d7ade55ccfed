"""Colour pixels to one channel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.readers.stored import several_volumes

_LUMA = np.array([0.299, 0.587, 0.114])
_MAX_COLOURED_SHARE = 0.01
_TINT_TOLERANCE = 25
_STRONGEST_TINT = 150


def is_colour(voxels: NDArray[Any]) -> bool:
    """Whether the last axis can be red, green and blue, with or without opacity."""
    return voxels.shape[-1] in (3, 4) and (voxels.dtype == np.uint8 or bool((voxels[..., :3] == voxels[..., :1]).all()))


def to_grey(voxels: NDArray[Any]) -> NDArray[Any]:
    """The brightness of a grey or tinted picture."""
    import PIL.Image

    red, green, blue = (voxels[..., channel] for channel in range(3))
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return np.ascontiguousarray(red)
    if _coloured_share(voxels) > _MAX_COLOURED_SHARE:
        raise InputError(
            "The picture is in colour, as elastography and Doppler are, so its brightness is not a measurement.",
            "Convert an elastogram to kPa with `hepatomics swe`, or export the plain B-mode picture.",
            Cause.COLOUR_PICTURE,
        )
    rows = voxels.reshape(-1, *voxels.shape[2:])
    return np.asarray(PIL.Image.fromarray(rows).convert("L")).reshape(voxels.shape[:3])


def _coloured_share(voxels: NDArray[np.uint8]) -> float:
    """In a tinted picture, brightness predicts colour. The rim is left out: it holds logos, banners and scales."""
    rows, columns = voxels.shape[1:3]
    step = max(1, int((voxels[..., 0].size / 10_000) ** 0.5))
    middle = voxels[:, rows // 10 : rows - rows // 10 : step, columns // 10 : columns - columns // 10 : step, :3]
    colours = middle.reshape(-1, 3).astype(np.float64)
    chroma = np.ptp(colours, axis=1)
    if chroma.max() <= _TINT_TOLERANCE:
        return 0.0
    basis = np.vander(colours @ _LUMA / 255, 4)
    tint = basis @ np.linalg.lstsq(basis, colours)[0]
    return float(np.mean((np.abs(colours - tint).max(axis=1) > _TINT_TOLERANCE) | (chroma > _STRONGEST_TINT)))


def mask_channel(voxels: NDArray[Any], lossy: bool) -> NDArray[Any]:
    """One value for each colour that a mask is painted in; black and transparent are the background."""
    if voxels.shape[-1] == 1:
        return voxels[..., 0]
    if voxels.shape[-1] not in (3, 4) or voxels.dtype != np.uint8:
        raise several_volumes(voxels.shape[-1])
    red, green, blue = (voxels[..., channel] for channel in range(3))
    if lossy or (np.array_equal(red, green) and np.array_equal(red, blue)):
        values = np.maximum(np.maximum(red, green), blue)
    else:
        values = red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    if voxels.shape[-1] == 4 and not (opaque := voxels[..., 3] > voxels[..., 3].max() // 2).all():
        values = values * opaque if values[opaque].any() else opaque.view(np.uint8)
    return np.asarray(values)
