"""Round windows on a lattice through the liver."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.riskmap.surroundings import MOST_CLIPPED
from hepatomics.spatial import Grid, Region
from hepatomics.spatial.grid import corner_of

MOST_WINDOWS = 3_000_000


def ball(grid: Grid, diameter_mm: float) -> NDArray[np.bool_]:
    """The voxels whose centres lie within the radius of the middle voxel's; a disc on a picture.

    >>> ball(Grid((9, 9, 9), spacing_mm=(3.0, 1.0, 1.0)), 4.0).shape
    (1, 5, 5)
    """
    radius_mm = diameter_mm / 2
    reach = [int(radius_mm / step_mm) * (axis > 0 or not grid.planar) for axis, step_mm in enumerate(grid.spacing_mm)]
    z, y, x = (np.arange(-far, far + 1) * step_mm for far, step_mm in zip(reach, grid.spacing_mm, strict=True))
    return np.asarray(z[:, None, None] ** 2 + y[:, None] ** 2 + x**2 <= radius_mm**2)


@dataclass(frozen=True, eq=False)
class Windows:
    """The grid is cut into cells of `strides` voxels. Each cell whose middle voxel is liver has a window around it."""

    liver: Region
    shape: NDArray[np.bool_]
    strides: NDArray[np.intp]
    centres: NDArray[np.intp]
    least_share: float = 1 - MOST_CLIPPED

    @classmethod
    def through(cls, liver: Region, diameter_mm: float, step_mm: float) -> Self:
        grid = liver.grid
        strides = np.clip(np.rint(step_mm / np.array(grid.spacing_mm)), 1, grid.shape).astype(np.intp)
        corner = corner_of(liver.box)
        first = (strides // 2 - corner) % strides
        middles = liver.mask[tuple(slice(start, None, stride) for start, stride in zip(first, strides, strict=True))]
        if (count := np.count_nonzero(middles)) > MOST_WINDOWS:
            problem = f"A step of {step_mm:g} mm gives {count:,} windows, and the limit is {MOST_WINDOWS:,}."
            raise InputError(problem, "Choose a longer step.", Cause.OVER_A_LIMIT)
        if math.prod(max(diameter_mm / step, 1) for step in grid.spacing_mm[grid.planar :]) > 8 * liver.voxel_count:
            raise too_small_for(diameter_mm)
        return cls(liver, ball(grid, diameter_mm), strides, np.argwhere(middles) * strides + first + corner)

    def region(self, centre: Sequence[int]) -> Region:
        """One window, clipped to the liver as the training regions were."""
        box = tuple(
            slice(at - size // 2, at + size // 2 + 1) for at, size in zip(centre, self.shape.shape, strict=True)
        )
        return Region.from_mask(self.shape & self.liver.mask_in(box), self.liver.grid, box)

    @property
    def reach(self) -> tuple[int, ...]:
        return tuple(size // 2 for size in self.shape.shape)

    @cached_property
    def least_voxels(self) -> float:
        return self.least_share * np.count_nonzero(self.shape)


def too_small_for(diameter_mm: float) -> InputError:
    return InputError(
        f"No window of the model's size, {diameter_mm:.1f} mm across, can be measured in this liver.",
        "Check that the mask is of the whole liver, and that the scan is like those of the study.",
        Cause.REGION_TOO_SMALL,
    )
