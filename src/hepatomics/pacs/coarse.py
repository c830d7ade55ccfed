"""A scan in coarse voxels, turned as a radiologist sees it: enough to find organs, and to tell two scans apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.spatial import Grid

Volume = NDArray[np.float32]
Mask = NDArray[np.bool_]

AIR_HU = -1000.0
_VOXEL_MM = (5.0, 2.8, 2.8)


@dataclass(frozen=True, eq=False)
class CoarseScan:
    """The axes run to the head, to the back and to the patient's left. `corner_mm` is the first voxel's centre."""

    values: Volume
    spacing_mm: NDArray[np.float64]
    corner_mm: NDArray[np.float64]

    def voxels_in(self, *lengths_mm: float) -> tuple[int, ...]:
        """An odd number for each axis, so that a filter has a centre."""
        return tuple(2 * round((mm / step - 1) / 2) + 1 for mm, step in zip(lengths_mm, self.spacing_mm, strict=True))

    def mean_over(self, values: NDArray[Any], *lengths_mm: float) -> Volume:
        from scipy import ndimage

        sizes = np.maximum(self.voxels_in(*lengths_mm), 1)
        return np.asarray(ndimage.uniform_filter(values.astype(np.float32, copy=False), sizes, mode="nearest"))


def upright(voxels: NDArray[Any], steps_mm: NDArray[np.float64]) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """A view whose axes run to the head, the back and the left, and its spacing. `steps_mm` are the grid's."""
    steps_mm = steps_mm[:, ::-1]
    cosines = np.abs(steps_mm) / np.linalg.norm(steps_mm, axis=1, keepdims=True)
    order: list[int] = []
    for direction in cosines.T:
        order.append(next(int(axis) for axis in np.argsort(-direction) if axis not in order))
    backwards = tuple(np.flatnonzero(steps_mm[order].diagonal() < 0).tolist())
    return np.flip(voxels.transpose(order), backwards), np.linalg.norm(steps_mm[order], axis=1)


def coarsened(voxels: NDArray[Any], grid: Grid) -> CoarseScan:
    values, spacing_mm = upright(voxels, grid.steps_mm)
    factors = np.clip(np.rint(_VOXEL_MM / spacing_mm), 1, values.shape).astype(int)
    for axis, factor in enumerate(factors):
        values = _block_means(values, axis, factor)
    ends_mm = grid.to_patient(np.outer((0, 1), np.subtract(grid.shape, 1)))
    corner_mm = ends_mm.min(axis=0)[::-1] + spacing_mm * (factors - 1) / 2
    return CoarseScan(np.nan_to_num(values, copy=False, nan=AIR_HU), spacing_mm * factors, corner_mm)


def _block_means(values: NDArray[Any], axis: int, factor: int) -> Volume:
    along = np.moveaxis(values, axis, 0)
    end = len(along) // factor * factor
    total = along[:end:factor].astype(np.float32)
    for offset in range(1, factor):
        total += along[offset:end:factor]
    total /= factor
    return np.moveaxis(total, 0, axis)
