"""Filters that look no further than a voxel's neighbours."""

import math

import numpy as np

from hepatomics.compiled import kernel
from hepatomics.features.arrays import Floats
from hepatomics.features.preprocess import Prepared
from hepatomics.features.preprocess.scan import Array


def point_filter(prepared: Prepared, name: str) -> Array:
    """Each is scaled by the whole image's largest magnitude, so that it keeps the image's range."""
    values = prepared.scan.known(prepared.box).astype(np.float64)
    largest = prepared.scan.largest_magnitude
    if largest == 0:
        return values + (name == "exponential")
    if name == "square":
        return (1 / math.sqrt(largest) * values) ** 2
    if name == "square_root":
        return np.asarray(np.copysign(np.sqrt(np.abs(values) * largest), values))
    if name == "logarithm":
        factor = largest / (np.log(largest + 1) or largest)
        return np.asarray(np.copysign(np.log(np.abs(values) + 1), values) * factor)
    return np.asarray(np.exp(np.log(largest) / largest * values))


def gradient_magnitude(prepared: Prepared, per_mm: bool) -> Array:
    """Central differences, in float32 as ITK gives them."""
    scan = prepared.scan
    voxels = scan.extended(prepared.box, (1, 1, 1), "nearest")
    spacing_mm = np.array(scan.grid.spacing_mm if per_mm else (1.0, 1.0, 1.0))
    magnitude = np.empty(prepared.mask.shape, np.float32)
    _gradient(np.ascontiguousarray(voxels), 0.5 * (1 / spacing_mm), magnitude)
    return magnitude


@kernel
def _gradient(voxels: Floats, weights: Floats, magnitude: Array) -> None:
    wz, wy, wx = weights[0], weights[1], weights[2]
    for z in range(magnitude.shape[0]):
        for y in range(magnitude.shape[1]):
            for x in range(magnitude.shape[2]):
                dx = wx * voxels[z + 1, y + 1, x + 2] - wx * voxels[z + 1, y + 1, x]
                dy = wy * voxels[z + 1, y + 2, x + 1] - wy * voxels[z + 1, y, x + 1]
                dz = wz * voxels[z + 2, y + 1, x + 1] - wz * voxels[z, y + 1, x + 1]
                magnitude[z, y, x] = math.sqrt(dx * dx + dy * dy + dz * dz)
