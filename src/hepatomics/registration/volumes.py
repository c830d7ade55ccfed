"""Coarse working copies of scans, on grids along the patient's axes."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.spatial import Grid, Image, Region
from hepatomics.spatial.itk import grid_of, to_itk, voxels_of

Floats = NDArray[np.float32]

_AIR_HU = -500
_SOFT_TISSUE_HU = (-150.0, 300.0)


def corners_mm(grid: Grid) -> NDArray[np.float64]:
    return grid.to_patient(list(itertools.product(*((0, size - 1) for size in grid.shape))))


def grid_around(points_mm: NDArray[np.float64], step_mm: float, margin_mm: float = 0.0) -> Grid:
    low = points_mm.min(axis=0) - margin_mm
    high = points_mm.max(axis=0) + margin_mm
    shape = tuple(math.ceil(extent / step_mm) + 1 for extent in (high - low)[::-1])
    return Grid(shape, (step_mm,) * 3, tuple(low.tolist()))


def on_grid(grid: Grid) -> dict[str, Any]:
    """The grid as SimpleITK's functions name it."""
    return {
        "size": grid.shape[::-1],
        "outputOrigin": grid.origin_mm,
        "outputSpacing": grid.spacing_mm[::-1],
        "outputDirection": grid.direction,
    }


def resampled(
    volume: sitk.Image,
    grid: Grid,
    transform: sitk.Transform | None = None,
    outside: float = 0.0,
    interpolator: int = sitk.sitkLinear,
) -> Floats:
    size, origin, spacing, direction = on_grid(grid).values()
    moved = transform or sitk.Transform()
    return voxels_of(
        sitk.Resample(volume, size, moved, interpolator, origin, spacing, direction, outside, sitk.sitkFloat32)
    )


def as_field(transform: sitk.Transform, grid: Grid) -> sitk.Image:
    return sitk.TransformToDisplacementField(transform, sitk.sitkVectorFloat64, **on_grid(grid))


@dataclass(frozen=True, eq=False)
class Pyramid:
    """A working copy of a scan, which remembers its blurred versions."""

    image: Image
    _blurred: dict[float, sitk.Image] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, image: Image, step_mm: float) -> "Pyramid":
        """Averaged to about `step_mm`, and windowed so that air and bone do not outweigh the liver."""
        low, high = np.nanpercentile(image.voxels[::2, ::4, ::4], (0.5, 99.8)).tolist()
        return cls(_downsampled(image, step_mm, _SOFT_TISSUE_HU if low < _AIR_HU else (low, high)))

    def blurred(self, step_mm: float) -> sitk.Image:
        """Without the detail that a grid of `step_mm` cannot hold."""
        if step_mm not in self._blurred:
            small = _downsampled(self.image, step_mm / 2)
            sigmas = step_mm / 2 / np.array(small.grid.spacing_mm)
            voxels = ndimage.gaussian_filter(small.voxels, sigmas, truncate=2.5, mode="nearest")
            self._blurred[step_mm] = to_itk(voxels, small.grid)
        return self._blurred[step_mm]

    def around(self, points_mm: NDArray[np.float64], margin_mm: float) -> "Pyramid":
        grid = self.image.grid
        indices = grid.to_index(points_mm)
        slack = margin_mm / np.array(grid.spacing_mm)
        starts = np.clip(indices.min(axis=0) - slack, 0, np.subtract(grid.shape, 1)).astype(int)
        stops = np.maximum(indices.max(axis=0) + slack + 1, starts + 1)
        return Pyramid(self.image.cropped(grid.box_between(starts, stops)))


def _downsampled(image: Image, step_mm: float, window: tuple[float, float] | None = None) -> Image:
    """Slab by slab, so that no copy of a whole scan is made. The window also turns NaN into its lower end."""
    grid = image.grid
    factors = np.maximum(np.minimum(np.rint(step_mm / np.array(grid.spacing_mm)), np.array(grid.shape) // 4), 1)
    deep, high, wide = factors.astype(int).tolist()
    voxels = np.empty((grid.shape // factors).astype(int), dtype=np.float32)
    _, rows, columns = voxels.shape
    for number, plane in enumerate(voxels):
        slab = image.voxels[number * deep : (number + 1) * deep, : rows * high, : columns * wide].astype(np.float32)
        if window:
            np.fmin(np.fmax(slab, window[0], out=slab), window[1], out=slab)
        lines = slab.reshape(deep, rows, high, -1).sum(axis=(0, 2))
        plane[:] = sum(lines[:, first::wide] for first in range(wide)) / (deep * high * wide)
    spacing_mm = factors * grid.spacing_mm
    origin_mm = grid.to_patient((factors - 1) / 2)
    return Image(voxels, Grid(voxels.shape, tuple(spacing_mm.tolist()), tuple(origin_mm.tolist()), grid.direction))


def share_inside(points_mm: NDArray[np.float64], grid: Grid) -> float:
    indices = grid.to_index(points_mm)
    return float(np.mean(np.all((indices >= -0.5) & (indices <= np.subtract(grid.shape, 0.5)), axis=1)))


def share_of(region: Region) -> sitk.Image:
    """1 inside and 0 outside, with a rim of zeros to interpolate towards."""
    box = region.grid.padded(region.box, (1, 1, 1))
    return to_itk(region.mask_in(box), region.grid.cropped(box))


def extent_mm(volume: sitk.Image) -> NDArray[np.float64]:
    return corners_mm(grid_of(volume))
