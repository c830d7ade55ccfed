"""The result of a registration, and how far it can be trusted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.registration.coarse import align_coarsely
from hepatomics.registration.fine import patterns, refine
from hepatomics.registration.volumes import (
    Floats,
    Pyramid,
    as_field,
    corners_mm,
    extent_mm,
    grid_around,
    resampled,
    share_inside,
    share_of,
)
from hepatomics.spatial import Box, Grid, Image, Region
from hepatomics.spatial.itk import grid_of, to_itk, voxels_of
from hepatomics.study.followup import LEAST_MATCH_QUALITY

_MOST_STRAIN = 3.0
_QUALITY_WINDOW_VOXELS = 5.0
# Less tissue than this matches more easily by chance, so its correlation counts for less.
_AMPLE_MM3 = 150_000.0
STEP_MM = 3.0
_MOST_VOXELS = 150_000
# The capsule guides the match, but the ribs beyond it slide past the liver.
_RIM_MM = 7.0
_FIELD_STEP_MM = 6.0
_FIELD_RIM_MM = 40.0
_FINE_REACH_MM = 15.0
_LEAST_SLICES = 4
_LEAST_VOLUME_MM3 = 8000.0
_REMEDY = "Check that both scans show the same patient's liver, and that the mask belongs to them."


@dataclass(frozen=True, eq=False)
class Match:
    """`quality` is the correlation of the two scans' fine pattern in the organ: 1 at best, under 0.1 by chance.

    `strain` is the factor by which the most deformed hundredth of the organ swells or shrinks.
    """

    fixed: Grid
    moving: Grid
    to_moving: sitk.Transform
    to_fixed: sitk.Transform
    quality: float
    strain: float

    def require_good(self, least_quality: float = LEAST_MATCH_QUALITY) -> None:
        if not self.quality >= least_quality:
            problem = f"The two scans match poorly: quality {self.quality:.2f}, where {least_quality:g} is needed."
            raise InputError(problem, _REMEDY, Cause.POOR_MATCH)
        if self.strain > _MOST_STRAIN:
            problem = "The two scans match only if part of the liver is squeezed or stretched beyond belief."
            raise InputError(problem, _REMEDY, Cause.POOR_MATCH)

    def carry_points(self, points_mm: NDArray[np.float64]) -> NDArray[np.float64]:
        """From the moving scan to the fixed one."""
        return np.array([self.to_fixed.TransformPoint(point) for point in points_mm.tolist()]).reshape(-1, 3)

    def sees(self, point_mm: NDArray[np.float64]) -> bool:
        """Whether the moving scan covers this point of the fixed one."""
        return share_inside(np.array([self.to_moving.TransformPoint(point_mm.tolist())]), self.moving) == 1

    def carry(self, region: Region) -> Region:
        """A region of the moving scan on the fixed scan's grid; empty where that scan does not reach."""
        box = self._landing(region) if region.voxel_count else (slice(0, 0),) * 3
        grid = self.fixed.cropped(box)
        if 0 in grid.shape:
            return Region.empty(self.fixed)
        return Region.from_mask(resampled(share_of(region), grid, self.to_moving) >= 0.5, self.fixed, box)

    def warp(self, moving: Image, box: Box) -> Image:
        """The moving scan as it would look in a box of the fixed one."""
        grid = self.fixed.cropped(box)
        return Image(resampled(to_itk(moving.voxels, moving.grid), grid, self.to_moving, np.nan), grid)

    def _landing(self, region: Region) -> Box:
        indices = self.fixed.to_index(self.carry_points(_lattice_mm(region.grid.cropped(region.box))))
        slack = 1 + _RIM_MM / np.array(self.fixed.spacing_mm)
        return self.fixed.box_between(indices.min(axis=0) - slack, indices.max(axis=0) + slack + 1)


def register(
    fixed: Image, moving: Image, organ: Region | None = None, *, organ_on: Literal["fixed", "moving"] = "fixed"
) -> Match:
    """Match the scans within `organ`, or else over the whole body. The same input always gives the same match."""
    if min(*fixed.grid.shape, *moving.grid.shape) < _LEAST_SLICES:
        problem = f"Only scans of at least {_LEAST_SLICES} slices can be registered."
        raise InputError(problem, "Give whole volumes, or a mask on each image.", Cause.POOR_MATCH)
    own, other = (Pyramid.of(image, STEP_MM / 2) for image in (fixed, moving))
    if organ_on == "moving":
        own, other = other, own
    focus, step_mm = _focus(own.image, organ)
    coarse = align_coarsely(own, other, focus)
    if coarse is None:
        raise InputError("The two scans have too little in common to be matched.", _REMEDY, Cause.POOR_MATCH)
    outline_mm = _lattice_mm(grid_of(focus))
    own = own.around(outline_mm, _RIM_MM)
    other = other.around(np.array([coarse.TransformPoint(point) for point in outline_mm.tolist()]), _FINE_REACH_MM)
    field_grid = grid_around(extent_mm(focus), _FIELD_STEP_MM, _FIELD_RIM_MM)
    bent = sitk.DisplacementFieldTransform(as_field(coarse, field_grid))
    field = as_field(refine(own, other, focus, bent, step_mm), field_grid)
    forward, backward = _both_ways(field)
    quality = _quality(own, other, focus, forward, step_mm)
    if organ_on == "moving":
        forward, backward = backward, forward
    return Match(fixed.grid, moving.grid, forward, backward, quality, _strain(field, focus))


def _lattice_mm(grid: Grid) -> NDArray[np.float64]:
    """Points throughout the grid and a voxel beyond, to see where a deformation takes it."""
    return grid.to_patient(np.reshape(np.meshgrid(*(np.linspace(-1, size, 7) for size in grid.shape)), (3, -1)).T)


def _focus(image: Image, organ: Region | None) -> tuple[sitk.Image, float]:
    """Where the match counts, and a step that keeps the work within bounds."""
    if organ is None:
        grid = grid_around(corners_mm(image.grid), STEP_MM)
        darkest, brightest = np.percentile(image.voxels, (0, 99))
        air = darkest + 0.1 * (brightest - darkest)
        inside = resampled(to_itk(image.voxels, image.grid), grid, outside=-np.inf) > air
    else:
        grid = grid_around(corners_mm(organ.grid.cropped(organ.box)), STEP_MM, _RIM_MM + STEP_MM)
        inside = resampled(share_of(organ), grid) > 0.5
    if inside.sum() * grid.voxel_volume_mm3 < _LEAST_VOLUME_MM3:
        raise InputError("There is too little tissue to match the two scans by.", _REMEDY, Cause.POOR_MATCH)
    inside = ndimage.distance_transform_edt(~inside, sampling=STEP_MM) <= _RIM_MM
    return to_itk(inside.astype(np.float32), grid), STEP_MM * max(inside.sum() / _MOST_VOXELS, 1) ** (1 / 3)


def _both_ways(field: sitk.Image) -> tuple[sitk.Transform, sitk.Transform]:
    """The mean shift is split off, since a field is inverted on its own grid and origins may lie a metre apart."""
    shifts_mm = voxels_of(field)
    mean_mm = shifts_mm.mean(axis=(0, 1, 2))
    rest = sitk.GetImageFromArray(shifts_mm - mean_mm, isVector=True)
    rest.CopyInformation(field)
    inverse = sitk.InvertDisplacementField(rest, 12, 0.02, 0.002, False)
    shift = sitk.TranslationTransform(3, mean_mm.tolist())
    return (
        sitk.CompositeTransform([shift, sitk.DisplacementFieldTransform(rest)]),
        sitk.CompositeTransform([sitk.DisplacementFieldTransform(inverse), shift.GetInverse()]),
    )


def _quality(own: Pyramid, other: Pyramid, focus: sitk.Image, moved: sitk.Transform, step_mm: float) -> float:
    grid = grid_around(extent_mm(focus), step_mm)
    target = resampled(own.blurred(step_mm), grid, outside=np.nan)
    warped = resampled(other.blurred(step_mm), grid, moved, np.nan)
    # Any two livers can be bent to one outline, so only what lies well below the capsule counts.
    inside = np.pad(resampled(focus, grid) > 0.5, 1)
    depth_mm = ndimage.distance_transform_edt(inside, sampling=step_mm)[1:-1, 1:-1, 1:-1]
    core = depth_mm >= min(2 * _RIM_MM, depth_mm.max() / 2)
    return pattern_correlation(target, warped, core, grid)


def pattern_correlation(target: Floats, warped: Floats, within: NDArray[np.bool_], grid: Grid) -> float:
    """The sign may differ from place to place, but over a window too wide for the fit to have chosen it."""
    first, second, weight = patterns(target, warped, within.astype(np.float32))
    both, first_alone, second_alone = (
        ndimage.gaussian_filter(left * right * weight, _QUALITY_WINDOW_VOXELS, truncate=2.5)[weight > 0.5]
        for left, right in ((first, second), (first, first), (second, second))
    )
    evidence = min(len(both) * grid.voxel_volume_mm3 / _AMPLE_MM3, 1) ** 0.5
    return float(evidence * np.abs(both).sum() / (np.sqrt(first_alone * second_alone).sum() + 1e-12))


def _strain(field: sitk.Image, focus: sitk.Image) -> float:
    swelling = voxels_of(sitk.DisplacementFieldJacobianDeterminant(field))[resampled(focus, grid_of(field)) > 0.5]
    return float(np.exp(np.percentile(np.abs(np.log(np.maximum(swelling, 1e-3))), 99)))
