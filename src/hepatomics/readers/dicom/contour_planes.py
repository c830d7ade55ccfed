"""The planes on which a structure was outlined. RTSTRUCT does not say how thick they are."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.readers.dicom.geometry import SAME_PLANE_MM, grid_along, plane_step_mm, slices_along
from hepatomics.readers.dicom.outlines import Points
from hepatomics.readers.slice_gaps import THICKEST_SLICE_MM
from hepatomics.spatial import Grid


@dataclass(frozen=True)
class ContourPlanes:
    """`members` numbers each plane's contours, and `slices` says on which slice of `lattice` it lies.

    `rounding` is how far, in pixels, the file's few decimals may have moved a point within its plane.
    """

    lattice: Grid
    members: list[list[int]]
    slices: list[int]
    rounding: float


def planes_of(contours: list[Points], image: Grid, source_slices: int) -> ContourPlanes:
    """`source_slices` counts the slices of the series that was drawn on, and is 0 if the file does not list them."""
    unit_mm = _last_decimal_mm(contours)
    axes, sizes_mm = _axes(contours, image, unit_mm)
    errors_mm = unit_mm / 2 * np.abs(axes).sum(axis=1)
    turned = [points @ axes.T for points in contours]
    heights = np.array([points[:, 2].mean() for points in turned])
    order = np.argsort(heights, kind="stable")
    lean_mm = max(np.ptp(points[:, 2]) for points in turned)
    # A hole lies at another height than its outline where the plane leans a little.
    same_plane_mm = max(np.clip(lean_mm / 2, SAME_PLANE_MM, 4 * SAME_PLANE_MM), 2.002 * errors_mm[2])
    starts = np.flatnonzero(np.diff(heights[order]) > same_plane_mm) + 1
    members = [part.tolist() for part in np.split(order, starts)]
    depths = np.array([heights[own].mean() for own in members])
    image_step, places = slices_along(depths, axes[2], image)
    offsets_mm = (places - np.rint(places)) * image_step
    if np.abs(offsets_mm).max() <= 1.001 * errors_mm[2]:
        depths -= offsets_mm
        places = np.rint(places)
    stated = _coarser_step_mm(depths, image_step * _slice_count(image, axes[2]), source_slices)
    planes = [np.concatenate([turned[index] for index in own]) for own in members]
    if stated or any(itertools.starmap(_continues, itertools.pairwise(planes))):
        step_mm = plane_step_mm(depths, axes[2], stated, image)
        first_mm = depths[0]
        slices = np.rint((depths - first_mm) / step_mm)
    else:
        # Separate samples go to the nearest slice. The lattice keeps their offset, so that the move is noted.
        step_mm = image_step
        slices = np.rint(places)
        furthest = np.abs(places - slices).argmax()
        first_mm = depths[furthest] - slices[furthest] * step_mm
    if image.planar or lean_mm > step_mm / 2:
        raise InputError(
            "The contours do not lie on parallel slices of a 3D image.",
            "Export the structure as a NRRD or NIfTI mask.",
            Cause.MASK_DOES_NOT_FIT,
        )
    origin_mm = image.origin_mm + axes[2] * (first_mm - np.dot(image.origin_mm, axes[2]))
    lattice = grid_along(axes, (1, 1, 1), (step_mm, *sizes_mm), origin_mm)
    rounding = float((errors_mm[:2] / sizes_mm[::-1]).max())
    return ContourPlanes(lattice, members, slices.astype(int).tolist(), rounding)


def _last_decimal_mm(contours: list[Points]) -> float:
    """What the file rounds its coordinates to, or 0 if that is too fine to matter."""
    points = np.concatenate(contours)
    return next((0.1**places for places in (1, 2) if np.abs(points - points.round(places)).max() < 1e-4), 0.0)


def _axes(contours: list[Points], image: Grid, unit_mm: float) -> tuple[NDArray[np.float64], list[float]]:
    """Directions and pixel sizes: the image's own, if the contours lie along its pixels."""
    normal = max(map(_area, contours), key=np.linalg.norm)
    image_axes = np.reshape(image.direction, (3, 3)).T
    normal = normal / np.linalg.norm(normal) if np.linalg.norm(normal) > 1e-3 else image_axes[2]
    across = int(np.abs(image_axes @ normal).argmax())
    others = [axis for axis in range(3) if axis != across]
    lean_mm = max(np.ptp(points @ image_axes[across]) for points in contours)
    if abs(image_axes[across] @ normal) > 1 - 1e-5 or lean_mm <= unit_mm * np.abs(image_axes[across]).sum():
        return image_axes[[*others, across]], [image.spacing_mm[2 - axis] for axis in others[::-1]]
    along = np.cross(image_axes[others[1]], normal)
    along /= np.linalg.norm(along)
    return np.array([along, np.cross(normal, along), normal]), [min(image.spacing_mm) / 2] * 2


def _area(points: Points) -> NDArray[np.float64]:
    """A vector along the contour's normal, twice as long as its area."""
    spokes = points - points[0]
    products = spokes[1:].T @ spokes[:-1]
    return np.asarray((products - products.T)[(1, 2, 0), (2, 0, 1)])


def _slice_count(image: Grid, normal: NDArray[np.float64]) -> int:
    return image.shape[int(np.abs(image.steps_mm @ normal).argmax())]


def _coarser_step_mm(depths: NDArray[np.float64], image_length_mm: float, source_slices: int) -> float | None:
    """A lesion on every third slice may come from a series with a third as many slices, which are then that thick."""
    if not 1 < len(depths) < source_slices:
        return None
    gap_mm = float(np.diff(depths).min())
    return gap_mm if gap_mm <= THICKEST_SLICE_MM and 0.75 < gap_mm * source_slices / image_length_mm < 1.3 else None


def _continues(lower: Points, upper: Points) -> bool:
    """Whether two planes' outlines face each other, and lie near enough to be slices of one body."""
    low = np.array([lower.min(axis=0), upper.min(axis=0)])
    high = np.array([lower.max(axis=0), upper.max(axis=0)])
    *shared_mm, minus_gap_mm = high.min(axis=0) - low.max(axis=0)
    return bool(min(shared_mm) >= 0 and -minus_gap_mm <= max((high - low).max(), THICKEST_SLICE_MM))
