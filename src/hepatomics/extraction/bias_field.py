"""The smooth shading of an MRI, estimated by N4 (Tustison et al. 2010)."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.spatial import Image, Region

# The field is smooth, so a coarse sample of the scan shows it as well as the whole.
_SAMPLES_ALONG_AN_AXIS = (12, 28, 28)
_ITERATIONS = (50, 50, 50)
# Surface coils shade an abdomen far more than the 0.15 that suits a brain, with which N4 stops short.
_FIELD_WIDTH = 0.3
_AIR_SHARE = 0.1
_FEWEST_SAMPLES = 50


def bias_field(image: Image, lesion: Region) -> NDArray[np.float32]:
    """What the scan is to be divided by. Its geometric mean over the body is 1.

    The lesion has no say, or N4 would take part of its contrast for shading.
    """
    shape = image.grid.shape
    steps = [math.ceil(size / most) for size, most in zip(shape, _samples(shape), strict=True)]
    sampled = tuple(slice((size - 1) % step // 2, None, step) for size, step in zip(shape, steps, strict=True))
    voxels = np.nan_to_num(image.voxels[sampled].astype(np.float32), posinf=0, neginf=0)
    body = (voxels > max(_AIR_SHARE * float(np.percentile(voxels, 99)), 0.0)) & ~lesion.mask_in()[sampled]
    if body.sum() < _FEWEST_SAMPLES or np.squeeze(body).ndim < 2 or not np.ptp(voxels[body]):
        raise InputError(
            "The scan shows too little tissue outside the lesion for bias correction.",
            "Give the whole scan, or remove 'bias_correction'.",
            Cause.REGION_TOO_SMALL,
        )
    logarithm = _n4(np.squeeze(voxels), np.squeeze(body)).reshape(voxels.shape)
    logarithm -= logarithm[body].mean()
    scales = 1 / np.array(steps)
    offsets = -scales * [part.start for part in sampled]
    field = ndimage.affine_transform(logarithm, np.diag(scales), offsets, shape, order=1, mode="nearest")
    return np.asarray(np.exp(field, out=field))


def _samples(shape: tuple[int, ...]) -> list[int]:
    """The fewest go to the shortest axis, whichever way the scan is stored."""
    return [_SAMPLES_ALONG_AN_AXIS[rank] for rank in np.argsort(np.argsort(shape, kind="stable"))]


def _n4(voxels: NDArray[Any], body: NDArray[np.bool_]) -> NDArray[np.float32]:
    volume = sitk.GetImageFromArray(voxels)
    with _one_thread():
        n4 = sitk.N4BiasFieldCorrectionImageFilter()
        n4.SetMaximumNumberOfIterations(_ITERATIONS)
        n4.SetBiasFieldFullWidthAtHalfMaximum(_FIELD_WIDTH)
        n4.Execute(volume, sitk.GetImageFromArray(body.astype(np.uint8)))
        return np.asarray(sitk.GetArrayFromImage(n4.GetLogBiasFieldAsImage(volume)), np.float32)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Threads would add up the spline in another order on each machine, and N4's parts heed only the default."""
    threads = sitk.ProcessObject.GetGlobalDefaultNumberOfThreads()
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    try:
        yield
    finally:
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
