"""The shape features, in the catalogue's order."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.features.arrays import Floats
from hepatomics.features.layout import Layout
from hepatomics.features.plan import Request
from hepatomics.features.shape.mesh import Mesh

_DIAMETERS = slice(9, 13)
_DENSITIES = slice(18, 28)
_WEIGHTED = slice(28, 30)
_AUTOCORRELATION = slice(30, 32)


def shape_features(voxels: NDArray[Any], layout: Layout, convention: str, request: Request) -> Floats:
    """Costly groups of features are left as NaN unless the request has one of them."""
    mesh = Mesh(layout.tight_outline, layout.spacing_mm)
    volume = mesh.volume_mm3
    area = mesh.area_mm2
    count = mesh.voxel_count
    sphericity = math.cbrt(36 * math.pi * volume**2) / area
    disproportion = _ratio(1, sphericity)
    correction = count / max(count - 1, 1) if convention == "ibsi" else 1
    major, minor, least = axes = [4 * math.sqrt(variance * correction) for variance in mesh.variances_mm2]
    sizes = [volume, count * math.prod(layout.spacing_mm), area, _ratio(area, volume)]
    roundness = [volume / math.sqrt(math.pi * area**3), sphericity**3, disproportion, sphericity, disproportion - 1]
    proportions = [*axes, _ratio(minor, major), _ratio(least, major)]
    table = np.array(sizes + roundness + [np.nan] * 4 + proportions + [np.nan] * 14)
    if request.needs(_DIAMETERS.start, _DIAMETERS.stop) or request.last >= _DENSITIES.start:
        table[_DIAMETERS], corners = mesh.diameters_mm()
    if request.last < _DENSITIES.start:
        return table

    from hepatomics.features.shape.autocorrelation import moran_and_geary
    from hepatomics.features.shape.envelopes import envelopes

    wanted = np.isin(np.arange(len(table)), request.columns)
    if wanted[_DENSITIES].any():
        bodies = envelopes(corners * mesh.spacing_mm / 2, np.array(axes) / 2, wanted[_DENSITIES])
        table[_DENSITIES] = ([volume, area] / bodies).ravel()
    if wanted[_WEIGHTED].any():
        values = voxels[layout.mask].astype(np.float64)
        table[_WEIGHTED] = _centre_shift_mm(values, layout), volume * values.mean()
    if wanted[_AUTOCORRELATION].any():
        table[_AUTOCORRELATION] = moran_and_geary(voxels[layout.box], layout.tight, layout.spacing_mm)
    return table


def shape_2d_features(layout: Layout) -> Floats:
    """Of a region in one slice along the first axis."""
    mesh = Mesh(layout.tight_outline, layout.spacing_mm)
    if mesh.shape[0] > 1:
        raise InputError(
            f"2D shape features need a region in one slice, and this one spans {mesh.shape[0]}.",
            "Ask for 'shape' in place of 'shape2D', or take the region's largest slice.",
            Cause.REGION_IS_NOT_FLAT,
        )
    _, height, width = mesh.spacing_mm.tolist()
    # The cubes whose far face is empty are the squares of the slice. Pixels that share only a corner stay apart.
    squares = mesh.cubes[:16, 0]
    corners = squares[[1, 2, 4, 8, 6, 6, 9, 9]].sum()
    notches = squares[[7, 11, 13, 14]].sum()
    level = squares[[3, 12]].sum()
    upright = squares[[5, 10]].sum()
    area = (mesh.voxel_count - (corners - notches) / 8) * height * width
    perimeter = (corners + notches) * math.hypot(height, width) / 2 + level * width + upright * height
    circularity = 2 * math.sqrt(math.pi * area) / perimeter
    major, minor, _ = (4 * np.sqrt(mesh.variances_mm2)).tolist()
    sizes = [area, mesh.voxel_count * height * width, perimeter, perimeter / area, circularity, 1 / circularity]
    return np.array([*sizes, mesh.diameters_mm()[0][1], major, minor, _ratio(minor, major)])


def _centre_shift_mm(values: Floats, layout: Layout) -> float:
    if values.sum() == 0:
        return np.nan
    shift = [
        outline.mean() - inner @ values / values.sum()
        for outline, inner in zip(np.nonzero(layout.outline), np.nonzero(layout.mask), strict=True)
    ]
    return float(np.linalg.norm(np.multiply(shift, layout.spacing_mm)))


def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else math.nan
