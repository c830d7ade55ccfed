"""The bodies around a region against which IBSI measures its volume and area densities."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.special import elliprg

from hepatomics.features.arrays import Floats, Mask

_ELLIPSOID_TOLERANCE = 1e-3


def envelopes(points_mm: Floats, semi_axes_mm: Floats, wanted: Mask) -> Floats:
    """Volume and area of the aligned box, oriented box, approximate ellipsoid, enclosing ellipsoid and hull.

    `wanted` has a flag for each of the ten. A body without volume gives NaN.
    """
    hull = ConvexHull(points_mm)
    unknown = (np.nan, np.nan)
    bodies = [
        _box(np.ptp(points_mm, axis=0)),
        _box(_least_box(hull)) if wanted[2:4].any() else unknown,
        _ellipsoid(semi_axes_mm) if semi_axes_mm.all() else unknown,
        _ellipsoid(_least_ellipsoid(points_mm[hull.vertices])) if wanted[6:8].any() else unknown,
        (hull.volume, hull.area),
    ]
    return np.array(bodies)


def _box(sides: Floats) -> tuple[float, float]:
    return float(sides.prod()), float(2 * sides @ np.roll(sides, 1))


def _ellipsoid(semi_axes: Floats) -> tuple[float, float]:
    """The area is the limit of IBSI's Legendre series, which for unequal axes is somewhat less than the true one."""
    c, b, a = np.sort(semi_axes).tolist()
    return 4 / 3 * np.pi * a * b * c, 4 * np.pi * a * b * float(elliprg(1, (b / a) ** 2, (c / a) ** 2))


def _least_box(hull: ConvexHull) -> Floats:
    """The sides of the least box that lies on a face of the hull and touches an edge of its shadow there."""
    points = hull.points[hull.vertices]
    boxes = []
    _, distinct = np.unique(hull.equations[:, :3].round(9), axis=0, return_index=True)
    for normal in hull.equations[distinct, :3]:
        shadow = points @ np.linalg.svd(normal[None])[2][1:].T
        rim = shadow[ConvexHull(shadow).vertices] @ [1, 1j]
        turned = rim[:, None] * np.exp(-1j * np.angle(rim - np.roll(rim, 1)))
        lengths = np.ptp(turned.real, axis=0)
        widths = np.ptp(turned.imag, axis=0)
        best = np.argmin(lengths * widths)
        boxes.append([lengths[best], widths[best], np.ptp(points @ normal)])
    return np.array(min(boxes, key=np.prod))


def _least_ellipsoid(points: Floats) -> Floats:
    """The semi-axes by Khachiyan's method, which shifts weight to the point that lies farthest outside."""
    lifted = np.column_stack([points - points.mean(axis=0), np.ones(len(points))])
    weights = np.full(len(points), 1 / len(points))
    while True:
        distances = np.sum(lifted @ np.linalg.inv(lifted.T * weights @ lifted) * lifted, axis=1)
        farthest = distances.max()
        if farthest <= 4 * (1 + _ELLIPSOID_TOLERANCE):
            break
        step = (farthest - 4) / (4 * (farthest - 1))
        weights *= 1 - step
        weights[distances.argmax()] += step
    centred = points - weights @ points
    return np.asarray(np.sqrt(np.linalg.eigvalsh(centred.T * weights @ centred) * (farthest - 1)))
