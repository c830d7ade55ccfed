"""Two simulated arterial CT scans of a cirrhotic liver, months apart and in different breaths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.phantoms.liver import ellipsoid, simulate_anatomy, texture
from hepatomics.spatial import Grid, Image, Region
from hepatomics.spatial.itk import to_itk, voxels_of

THIN_SLICES = Grid((44, 100, 112), spacing_mm=(2.0, 1.25, 1.25))
_AIR_HU = -1000.0
_BODY_HU = 10.0
_LIVER_HU = 75.0
_VESSEL_HU = 115.0
_LESION_HU = 135.0
_GRAIN_HU = 20.0
_NODULES_HU = 3.0
_NOISE_HU = 6.0
_GRAIN_MM = 0.6
_CHANGED_GRAIN_MM = 1.3
_NODULES_MM = 3.0
_RADIUS_MM = (6.0, 8.0)
_CHANGED_RIM_MM = 2.0
_APART_MM = 35.0


@dataclass(frozen=True)
class ScanPair:
    """`liver` and `sites_mm`, the lesions' true centres, belong to the earlier scan; `lesions` to the later one."""

    earlier: Image
    liver: Region
    sites_mm: NDArray[np.float64]
    later: Image
    lesions: Region


def breathing(random: np.random.Generator, organ: Region, largest_mm: float, cells: int = 2) -> sitk.Transform:
    """A smooth deformation, mostly from head to foot, that moves no point of the organ further than `largest_mm`."""
    grid = organ.grid
    spline = sitk.BSplineTransformInitializer(to_itk(np.zeros(grid.shape, dtype=np.uint8), grid), [cells] * 3)
    shifts_mm = random.standard_normal((3, spline.GetNumberOfParameters() // 3))
    shifts_mm[2] += random.choice([-0.5, 0.5])
    spline.SetParameters(shifts_mm.ravel().tolist())
    voxels = np.argwhere(organ.mask)[:: organ.voxel_count // 3000 + 1]
    points_mm = grid.cropped(organ.box).to_patient(voxels)
    moves_mm = np.linalg.norm([spline.TransformPoint(point) for point in points_mm.tolist()] - points_mm, axis=1)
    spline.SetParameters((shifts_mm.ravel() * largest_mm / moves_mm.max()).tolist())
    # A sampled field is many times quicker to apply than the spline.
    step_mm = 4.0
    size = [int(count * own_mm / step_mm) + 2 for count, own_mm in zip(grid.shape, grid.spacing_mm, strict=True)][::-1]
    return sitk.DisplacementFieldTransform(
        sitk.TransformToDisplacementField(
            spline, sitk.sitkVectorFloat64, size, grid.origin_mm, [step_mm] * 3, grid.direction
        )
    )


def deformed(voxels: NDArray[np.generic], grid: Grid, transform: sitk.Transform) -> NDArray[np.float32]:
    """The result shows at each point what the input has at the transformed point."""
    volume = to_itk(voxels, grid)
    return voxels_of(sitk.Resample(volume, volume, transform, sitk.sitkLinear, 0.0, sitk.sitkFloat32, True))


def simulate_pair(random: np.random.Generator, changes: Sequence[float], grid: Grid = THIN_SLICES) -> ScanPair:
    """A lesion for each of `changes`: by that share, 0 to 1, its site's grain is coarser. Mean and variance stay."""
    anatomy = simulate_anatomy(random, 0, grid)
    liver = Region.from_mask(anatomy.liver, grid)
    centres_mm = _centres_mm(random, anatomy.liver & ~anatomy.vessels, grid, len(changes))
    lesions = np.zeros_like(anatomy.liver)
    changed = np.zeros(grid.shape, np.float32)
    for centre_mm, change in zip(centres_mm, changes, strict=True):
        radii_mm = random.uniform(*_RADIUS_MM) * random.uniform(0.9, 1.1, 3)
        lesions |= ellipsoid(grid, centre_mm, radii_mm.tolist()) < 1
        changed[ellipsoid(grid, centre_mm, (radii_mm + _CHANGED_RIM_MM).tolist()) < 1] = change

    tissue = np.where(anatomy.body, np.float32(_BODY_HU), np.float32(_AIR_HU))
    tissue[anatomy.liver] = _LIVER_HU + random.normal(0, 6)
    tissue[anatomy.vessels] = _VESSEL_HU
    usual, coarse, nodules = (
        texture(random, liver.mask.shape, grid, grain_mm) for grain_mm in (_GRAIN_MM, _CHANGED_GRAIN_MM, _NODULES_MM)
    )
    grain = np.sqrt(1 - changed[liver.box]) * usual + np.sqrt(changed[liver.box]) * coarse
    tissue[liver.box] += (_GRAIN_HU * grain + _NODULES_HU * nodules) * liver.mask

    def scanned(voxels: NDArray[np.float32], on: Grid) -> Image:
        noise = _NOISE_HU * random.standard_normal(grid.shape, dtype=np.float32) * (voxels > _AIR_HU / 2)
        return Image((voxels + noise).round().astype(np.int16), on)

    breath = breathing(random, liver, random.uniform(6, 14))
    grown = np.where(lesions, tissue + np.float32(_LESION_HU - _LIVER_HU), tissue)
    enhanced = np.where(grown > _BODY_HU, _BODY_HU + (grown - _BODY_HU) * random.uniform(0.8, 1.25), grown)
    later_grid = replace(grid, origin_mm=tuple(np.add(grid.origin_mm, random.uniform(-80, 80, 3).round()).tolist()))
    return ScanPair(
        scanned(tissue, grid),
        liver,
        grid.to_patient(centres_mm / grid.spacing_mm),
        scanned(deformed(enhanced, grid, breath), later_grid),
        Region.from_mask(deformed(lesions, grid, breath) >= 0.5, later_grid),
    )


def _centres_mm(
    random: np.random.Generator, parenchyma: NDArray[np.bool_], grid: Grid, count: int
) -> NDArray[np.float64]:
    """Along the array's axes. Some lie near enough to the capsule or a vessel for the lesion to touch it."""
    reach = [2 * int(_RADIUS_MM[0] * 0.7 / step_mm) + 1 for step_mm in grid.spacing_mm]
    free_mm = np.argwhere(ndimage.minimum_filter(parenchyma, reach, mode="constant")) * grid.spacing_mm
    centres_mm = np.zeros((count, 3))
    for centre_mm in centres_mm:
        centre_mm[:] = random.choice(free_mm)
        free_mm = free_mm[np.linalg.norm(free_mm - centre_mm, axis=1) > _APART_MM]
    return centres_mm
