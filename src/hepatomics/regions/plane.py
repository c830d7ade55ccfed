"""One slice of a volume, as a 2D picture."""

from dataclasses import dataclass, replace

import numpy as np

from hepatomics.spatial import Grid, Image, Region


def slice_axis(grid: Grid) -> int:
    """The axis across the acquired slices: the coarsest, and among equals the nearest to head-foot."""
    if 1 in grid.shape:
        return grid.shape.index(1)
    spacing_mm = np.array(grid.spacing_mm)
    uprightness = np.abs(grid.steps_mm[:, 2]) / spacing_mm
    two_are_finer = np.sort(spacing_mm)[1] < spacing_mm.max() * 0.99
    return int(np.argmax(spacing_mm if two_are_finer else uprightness))


@dataclass(frozen=True)
class Plane:
    volume: Grid
    axis: int
    index: int

    @classmethod
    def of_largest_section(cls, region: Region) -> "Plane":
        """Of equal sections, the middle one."""
        axis = slice_axis(region.grid)
        areas = np.count_nonzero(np.moveaxis(region.mask, axis, 0), axis=(1, 2))
        largest = np.flatnonzero(areas == areas.max())
        return cls(region.grid, axis, region.box[axis].start + int(largest[len(largest) // 2]))

    @property
    def grid(self) -> Grid:
        rows, columns = (axis for axis in range(3) if axis != self.axis)
        shape = self.volume.shape
        spacing_mm = self.volume.spacing_mm
        return Grid(
            (1, shape[rows], shape[columns]),
            (1.0, spacing_mm[rows], spacing_mm[columns]),
            planar=True,
            calibrated=self.volume.calibrated,
        )

    @property
    def _box(self) -> tuple[slice, ...]:
        return self.volume.slice_box(self.axis, self.index)

    def image(self, image: Image) -> Image:
        part = image.cropped(self._box)
        padding = None if part.padding is None else np.moveaxis(part.padding, self.axis, 0)
        return replace(part, voxels=np.moveaxis(part.voxels, self.axis, 0), grid=self.grid, padding=padding)

    def region(self, region: Region) -> Region:
        return Region.from_mask(np.moveaxis(region.mask_in(self._box), self.axis, 0), self.grid)
