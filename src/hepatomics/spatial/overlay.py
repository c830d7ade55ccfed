"""A small picture of one case with its regions outlined, as plain arrays."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hepatomics.spatial.grid import Box, Grid, shape_of
from hepatomics.spatial.image import Image
from hepatomics.spatial.region import Region, box_around

LARGEST_SIDE = 256
CONTEXT = 0.3


@dataclass(frozen=True, eq=False)
class Overlay:
    """`pixels` is (rows, columns) with NaN for unknown, or RGB bytes. Crop it first: screens carry burnt-in names.

    `aspect` is a pixel's height over its width. `window` is the range of values shown, by default nearly all of them.
    Values with a `unit`, such as kPa, are drawn in colour. `heat` (0 to 1, NaN for none) is painted over the picture,
    and `marks` are short labels at (row, column).
    """

    case: str
    title: str
    pixels: NDArray[Any]
    outlines: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict)
    aspect: float = 1.0
    window: tuple[float, float] | None = None
    unit: str = ""
    heat: NDArray[Any] | None = None
    marks: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def around(
        cls, case: str, title: str, image: Image, regions: Mapping[str, Region], organs: Mapping[str, Region] = {}
    ) -> Self:
        """The first region's largest cross-section, cropped to `regions`; `organs` are outlined where they show."""
        box = _view(image.grid, list(regions.values()))
        step = math.ceil(max(shape_of(box)) / LARGEST_SIDE)
        turned, row_step, column_step = _upright(image.grid)

        def shown(voxels: NDArray[Any]) -> NDArray[Any]:
            plane = voxels[0].T if turned else voxels[0]
            return np.array(plane[:: row_step * step, :: column_step * step])

        outlines = {name: shown(region.mask_in(box)) for name, region in {**regions, **organs}.items()}
        aspect = image.grid.spacing_mm[1] / image.grid.spacing_mm[2]
        return cls(case, title, shown(image.voxels[box]), outlines, 1 / aspect if turned else aspect)


def _view(grid: Grid, regions: list[Region]) -> Box:
    first = regions[0]
    z = first.box[0].start + int(np.argmax(np.count_nonzero(first.mask, axis=(1, 2))))

    sides = box_around(regions)[1:]
    # A flat picture may be a screen with a name beside the region, so it gets hardly any surroundings.
    pad = 2 if grid.planar else max(8, round(CONTEXT * max(shape_of(sides))))
    return grid.padded((slice(z, z + 1), *sides), (0, pad, pad))


def _upright(grid: Grid) -> tuple[bool, int, int]:
    """Whether to swap rows and columns, and the direction of each, to show a slice as radiologists read it."""
    down, right = grid.steps_mm[1:] * (1, 1, -1)
    turned = bool(np.argmax(np.abs(down)) < np.argmax(np.abs(right)))
    if turned:
        down, right = right, down
    return turned, int(np.sign(max(down, key=abs))), int(np.sign(max(right, key=abs)))
