"""A shift, a turn and a gentle bend, found by mutual information, which assumes nothing about the two contrasts."""

import math

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from hepatomics.registration.volumes import Pyramid, corners_mm, extent_mm, grid_around, resampled, share_inside
from hepatomics.spatial import Grid
from hepatomics.spatial.itk import grid_of, to_itk, voxels_of

_SEARCH_STEP_MM = 12.0
_STEP_MM = 5.0
_SEARCH_OVERLAP = 0.6
_LEAST_OVERLAP = 0.3
_SAME_START_MM = 15.0
_RIGID_SAMPLES = 2000
_BEND_SAMPLES = 4000
_ORGAN_RADIUS_MM = 80.0


def align_coarsely(fixed: Pyramid, moving: Pyramid, focus: sitk.Image) -> sitk.Transform | None:
    """The map from points of `fixed` within `focus` to points of `moving`; None if the scans share too little."""
    grid = grid_around(extent_mm(focus), _STEP_MM)
    organ = fixed.around(corners_mm(grid), _SEARCH_STEP_MM)
    pattern, known = _sampled(organ, grid, focus)
    points_mm = grid.to_patient(np.argwhere(voxels_of(known)))
    scene = moving.blurred(_STEP_MM)
    if not len(points_mm) or not np.ptp(voxels_of(pattern)[voxels_of(known) > 0]) or not np.ptp(moving.image.voxels):
        return None

    def fit(transform: sitk.Transform, after: sitk.Transform | None = None) -> float:
        method = _mutual_information(known, (_RIGID_SAMPLES if after is None else _BEND_SAMPLES) / len(points_mm))
        if after is None:
            method.SetOptimizerAsRegularStepGradientDescent(3.0, 0.3, 40, 0.6, 1e-9)
            method.SetOptimizerScales([_ORGAN_RADIUS_MM**2] * 3 + [1.0] * 3)
        else:
            method.SetOptimizerAsLBFGSB(1e-6, 12, 5, 15)
            method.SetMovingInitialTransform(after)
        method.SetInitialTransform(transform, inPlace=True)
        try:
            method.Execute(pattern, scene)
        except RuntimeError as error:
            # The metric gives up when the search slides one scan off the other.
            if "Mattes" not in str(error):
                raise
            return math.inf
        return float(method.GetMetricValue())

    # Scans of different days have unrelated origins; the phases of one examination share theirs.
    centred_mm = corners_mm(moving.image.grid).mean(axis=0) - corners_mm(fixed.image.grid).mean(axis=0)
    shifts_mm: list[NDArray[np.float64]] = []
    for shift_mm in (*_likely_shifts_mm(organ, moving, focus), np.zeros(3), centred_mm):
        is_new = all(np.linalg.norm(shift_mm - other) > _SAME_START_MM for other in shifts_mm)
        if is_new and share_inside(points_mm + shift_mm, grid_of(scene)) > _LEAST_OVERLAP:
            shifts_mm.append(shift_mm)
    starts = [sitk.Euler3DTransform(points_mm.mean(axis=0).tolist(), 0, 0, 0, shift.tolist()) for shift in shifts_mm]
    rigid = min(starts, key=fit, default=None)
    bend = sitk.BSplineTransformInitializer(pattern, [2, 2, 2])
    if rigid is None or fit(bend, after=rigid) == math.inf:
        return None
    return sitk.CompositeTransform([rigid, bend])


def _sampled(volume: Pyramid, grid: Grid, focus: sitk.Image | None = None) -> tuple[sitk.Image, sitk.Image]:
    """The volume on a coarser grid, and where it is known and of interest."""
    voxels = resampled(volume.blurred(grid.spacing_mm[0]), grid, outside=np.nan)
    known = ~np.isnan(voxels)
    if focus is not None:
        known &= resampled(focus, grid) > 0.5
    return to_itk(np.nan_to_num(voxels), grid), to_itk(known, grid)


def _likely_shifts_mm(fixed: Pyramid, moving: Pyramid, focus: sitk.Image) -> NDArray[np.float64]:
    """Try every shift at once, by correlation in the Fourier domain. The lowest counts too, for reversed contrasts."""
    own, other = (grid_around(corners_mm(grid), _SEARCH_STEP_MM) for grid in (grid_of(focus), moving.image.grid))
    pattern, known = _sampled(fixed, own, focus)
    scene, seen = _sampled(moving, other)
    for volume in (pattern, known):
        volume.SetOrigin(other.origin_mm)
    masks = (sitk.Cast(mask, sitk.sitkFloat32) for mask in (seen, known))
    scores = voxels_of(sitk.MaskedFFTNormalizedCorrelation(scene, pattern, *masks, 0, _SEARCH_OVERLAP))
    peaks = np.transpose(np.unravel_index([np.argmax(scores), np.argmin(scores)], scores.shape))
    return other.to_patient(peaks - np.subtract(own.shape, 1)) - own.origin_mm


def _mutual_information(mask: sitk.Image, sampled_share: float) -> sitk.ImageRegistrationMethod:
    method = sitk.ImageRegistrationMethod()
    # Threads would add up the histogram in a different order on each machine.
    method.SetNumberOfThreads(1)
    method.SetNumberOfWorkUnits(1)
    method.SetMetricAsMattesMutualInformation(24)
    method.SetMetricFixedMask(mask)
    method.SetMetricSamplingStrategy(method.REGULAR)
    method.SetMetricSamplingPercentage(min(sampled_share, 1.0), seed=1)
    method.SetMetricUseFixedImageGradientFilter(False)
    method.SetMetricUseMovingImageGradientFilter(False)
    method.SetInterpolator(sitk.sitkLinear)
    return method
