"""A simulated upper abdomen: a liver, its vessels and one tumour."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from hepatomics.spatial import Grid, Image, Region

Mask = NDArray[np.bool_]

ABDOMEN = Grid((28, 96, 112), spacing_mm=(4.0, 1.6, 1.6))
_FINE_GRAIN_MM = 0.8
_COARSE_GRAIN_MM = 2.4
# The margin's signal starts this far out, so that filters on the tumour cannot see it.
_MARGIN_MM = (3.0, 12.0)


@dataclass(frozen=True)
class Anatomy:
    grid: Grid
    body: Mask
    liver: Mask
    vessels: Mask
    tumour: Mask


@dataclass(frozen=True)
class Contrast:
    """Mean intensities of one phase, by default those of portal venous CT in HU."""

    air: float = -1000.0
    body: float = 20.0
    liver: float = 110.0
    vessels: float = 180.0
    tumour: float = 70.0
    texture: float = 22.0
    noise: float = 6.0


def texture(random: np.random.Generator, shape: Sequence[int], grid: Grid, grain_mm: float) -> NDArray[np.float32]:
    """Smooth noise of unit variance."""
    white = random.standard_normal(shape, dtype=np.float32)
    smooth = ndimage.gaussian_filter(white, np.divide(grain_mm, grid.spacing_mm), mode="wrap", truncate=3)
    return np.asarray(smooth / smooth.std(), dtype=np.float32)


def ellipsoid(grid: Grid, centre_mm: Iterable[float], radii_mm: Iterable[float]) -> NDArray[np.float32]:
    """The squared distance from the centre in radii, so under 1 inside. Both are measured along the array's axes."""
    z, y, x = (
        ((np.arange(size, dtype=np.float32) * step - centre) / radius).astype(np.float32) ** 2
        for size, step, centre, radius in zip(grid.shape, grid.spacing_mm, centre_mm, radii_mm, strict=True)
    )
    return np.asarray(z[:, None, None] + y[:, None] + x)


def _undulation(random: np.random.Generator, grid: Grid, cells: int) -> NDArray[np.float32]:
    field = random.standard_normal((cells,) * 3, dtype=np.float32)
    for size in grid.shape:
        weights = np.maximum(1 - np.abs(np.linspace(0, cells - 1, size)[:, None] - np.arange(cells)), 0)
        field = np.tensordot(field, weights.astype(np.float32), axes=(0, 1))
    return field


def _vessels(random: np.random.Generator, grid: Grid, liver: Mask) -> Mask:
    inside = np.argwhere(liver)
    hilum = inside.mean(axis=0)
    paths = np.zeros_like(liver)
    for end in inside[random.integers(len(inside), size=7)]:
        paths[tuple(np.linspace(hilum, end, 2 * max(grid.shape)).round().astype(int).T)] = True
    width = max(round(4.0 / grid.spacing_mm[2]), 1)
    return np.asarray(ndimage.maximum_filter(paths, (1, width, width)) & liver)


def simulate_anatomy(random: np.random.Generator, tumour_radius_mm: float, grid: Grid = ABDOMEN) -> Anatomy:
    """The organs scale with the grid's field of view. A radius of 0 gives a liver without tumour."""
    extent_mm = np.multiply(grid.shape, grid.spacing_mm)
    body = ellipsoid(grid, extent_mm * 0.5, extent_mm * (9.0, 0.48, 0.49)) < 1
    right_centre_mm = extent_mm * (0.5, 0.5, 0.36)
    right_radii_mm = extent_mm * (0.44, 0.36, 0.27)
    right = ellipsoid(grid, right_centre_mm, right_radii_mm)
    left = ellipsoid(grid, extent_mm * (0.55, 0.33, 0.6), extent_mm * (0.3, 0.17, 0.24))
    liver = body & (np.minimum(right, left) + 0.08 * _undulation(random, grid, 5) < 1)
    tumour = np.zeros_like(liver)
    if tumour_radius_mm:
        room_mm = np.maximum(right_radii_mm - tumour_radius_mm, 0)
        centre_mm = right_centre_mm + room_mm * random.uniform(-0.55, 0.55, 3)
        outline = ellipsoid(grid, centre_mm, tumour_radius_mm * random.uniform(0.85, 1.15, 3))
        tumour = liver & (outline < np.exp(0.25 * _undulation(random, grid, 12)))
    return Anatomy(grid, body, liver, _vessels(random, grid, liver) & ~tumour, tumour)


def redrawn(random: np.random.Generator, anatomy: Anatomy) -> Mask:
    """The tumour as a simulated second reader outlines it: a millimetre or so off, here inward and there outward."""
    grid = anatomy.grid
    mask = np.zeros_like(anatomy.tumour)
    box = grid.padded(Region.from_mask(anatomy.tumour, grid).box, (2, 4, 4))
    blurred = ndimage.gaussian_filter(anatomy.tumour[box].astype(np.float32), np.divide(2.0, grid.spacing_mm))
    mask[box] = blurred > np.clip(0.48 + 0.1 * texture(random, blurred.shape, grid, 6.0), 0.1, 0.9)
    return mask


def simulate_scan(
    random: np.random.Generator,
    anatomy: Anatomy,
    contrast: Contrast,
    tumour_coarseness: float = 0.0,
    margin_coarseness: float = 0.0,
) -> Image:
    """Coarseness, about -3 to 3, is where a signal is planted: it shifts a tissue from fine grain to coarse."""
    grid = anatomy.grid
    voxels = np.where(anatomy.body, np.float32(contrast.body), np.float32(contrast.air))
    voxels[anatomy.liver] = contrast.liver + random.normal(0, contrast.texture / 3)
    voxels[anatomy.tumour] = contrast.tumour + random.normal(0, contrast.texture / 2)
    voxels[anatomy.vessels] = contrast.vessels

    coarseness = np.zeros_like(voxels)
    if anatomy.tumour.any():
        reach = tuple(int(_MARGIN_MM[1] / step_mm) + 1 for step_mm in grid.spacing_mm)
        box = grid.padded(Region.from_mask(anatomy.tumour, grid).box, reach)
        distance_mm = ndimage.distance_transform_edt(~anatomy.tumour[box], sampling=grid.spacing_mm)
        in_margin = (distance_mm > _MARGIN_MM[0]) & (distance_mm <= _MARGIN_MM[1])
        coarseness[box] = tumour_coarseness * anatomy.tumour[box] + margin_coarseness * in_margin
    box = Region.from_mask(anatomy.liver, grid).box
    coarse_share = special.expit(0.7 * coarseness[box])
    fine, coarse = (texture(random, coarse_share.shape, grid, grain) for grain in (_FINE_GRAIN_MM, _COARSE_GRAIN_MM))
    grain = np.sqrt(1 - coarse_share) * fine + np.sqrt(coarse_share) * coarse
    voxels[box] += contrast.texture * grain * anatomy.liver[box]
    voxels += contrast.noise * random.standard_normal(grid.shape, dtype=np.float32) * anatomy.body
    return Image(voxels.round().astype(np.int16), grid)
