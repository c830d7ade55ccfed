"""Slice positions to a grid. Slices that no regular grid holds are refused, since interpolation changes texture."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.readers.dicom.frames import SAME_PLACE_MM, Frame, depths_mm
from hepatomics.spatial import Grid

# Positions are often rounded to 0.1 mm; a missing slice puts others a third of a step or more off the line.
ON_SLICE = 0.15
SAME_PLANE_MM = 5 * SAME_PLACE_MM
_ROUNDING_MM = 0.1001


def grid_along(
    axes: NDArray[np.float64], shape: tuple[int, ...], spacing_mm: tuple[float, ...], origin_mm: ArrayLike
) -> Grid:
    origin = tuple(np.asarray(origin_mm, dtype=np.float64).tolist())
    return Grid(shape, tuple(map(float, spacing_mm)), origin, tuple((axes.T.ravel() + 0.0).tolist()))


def ordered_grid(frames: list[Frame]) -> tuple[list[Frame], Grid]:
    if frames[0].traits["type"] == "mosaic":
        raise mosaic()
    frames = [frames[index] for index in np.argsort(depths_mm(frames), kind="stable")]
    first = frames[0]
    step_mm = _step_mm(frames) if len(frames) > 1 else next(iter(first.stated_steps_mm), 1.0)
    check_upright(frames)
    shape = (len(frames), *first.shape)
    spacing_mm = (step_mm, *first.pixel_size_mm)
    return frames, grid_along(first.axes, shape, spacing_mm, first.position_mm)


def mosaic() -> InputError:
    return InputError(
        "The series is a Siemens mosaic, in which each picture tiles all the slices of a volume.",
        "Convert it to NIfTI with dcm2niix, or export it as single slices.",
        Cause.MOSAIC,
    )


def _step_mm(frames: list[Frame]) -> float:
    depths = depths_mm(frames)
    gaps = np.diff(depths)
    indices = np.arange(len(frames))
    if gaps.min() < SAME_PLACE_MM:
        twin = int(gaps.argmin())
        raise InputError(
            f"There are duplicate slices: {frames[twin].title} and {frames[twin + 1].title} lie at the same position.",
            "Remove the one that does not belong, or export the series again.",
            Cause.DUPLICATE_SLICE,
        )
    step = float(depths[-1] - depths[0]) / len(gaps)
    if np.ptp(depths - step * indices) > 2 * ON_SLICE * step or np.ptp(gaps) > max(0.21, 0.05 * step):
        raise _uneven(frames, gaps)
    rounding = float(np.ptp(gaps))
    stated = [mm for mm in frames[0].stated_steps_mm if np.ptp(depths - mm * indices) <= 1.001 * rounding]
    return stated[0] if stated and rounding > 1e-3 else step


def _uneven(frames: list[Frame], gaps: NDArray[np.float64]) -> InputError:
    usual = float(np.sort(gaps)[(len(gaps) - 1) // 2])
    worst = int(np.abs(gaps - usual).argmax())
    where = f"{frames[worst].title} and {frames[worst + 1].title} are {gaps[worst]:.4g} mm apart, others {usual:.4g} mm"
    if gaps[worst] > 1.5 * usual and np.abs(gaps / usual - np.rint(gaps / usual)).max() < max(0.05, 0.15 / usual):
        return InputError(f"A slice is missing: {where}.", "Export the whole series again.", Cause.MISSING_SLICE)
    return InputError(
        f"The slice spacing is uneven: {where}.",
        "Export a reconstruction with even spacing, or keep only the evenly spaced slices that cover the liver.",
        Cause.UNEVEN_SPACING,
    )


def check_upright(frames: list[Frame]) -> None:
    first = frames[0]
    offsets = (np.array([frame.position_mm for frame in frames]) - first.position_mm) @ first.axes.T
    shifts = np.hypot(offsets[:, 0], offsets[:, 1])
    worst = int(shifts.argmax())
    # Rounded direction cosines alone make a long stack lean a little.
    if shifts[worst] > max(0.3 * min(first.pixel_size_mm), 0.15) + 2e-4 * abs(offsets[worst, 2]):
        degrees = math.degrees(math.atan2(shifts[worst], abs(offsets[worst, 2])))
        raise InputError(
            f"The slices are sheared, as by a gantry tilt of {degrees:.1f}°: {frames[worst].title} lies "
            f"{shifts[worst]:.1f} mm to the side of the first.",
            "Export a reconstruction without tilt, or correct it with dcm2niix or 3D Slicer and draw on the result.",
            Cause.GANTRY_TILT,
        )


def slices_along(
    depths: NDArray[np.float64], normal: NDArray[np.float64], image: Grid
) -> tuple[float, NDArray[np.float64]]:
    """The image's step along a normal, and how many such steps each depth lies from its first voxel."""
    step_mm = float(np.abs(image.steps_mm @ normal).max())
    return step_mm, (depths - np.dot(image.origin_mm, normal)) / step_mm


def plane_step_mm(depths: NDArray[np.float64], normal: NDArray[np.float64], stated: float | None, image: Grid) -> float:
    """How thick the planes of a segmentation are. It may leave out empty ones, or be coarser than the image."""
    gaps = np.diff(np.sort(depths))
    gaps = gaps[gaps > SAME_PLANE_MM]
    image_step, heights = slices_along(depths, normal, image)
    coarser = stated is not None and gaps.min(initial=stated) > 1.5 * image_step
    if not coarser and np.abs(heights - np.rint(heights)).max() < ON_SLICE:
        return image_step
    if not gaps.size:
        return stated or image_step

    def misfit(step: float) -> float:
        planes = (depths - depths.min()) / step
        return float(np.abs(planes - np.rint(planes)).max())

    if stated and misfit(stated) < min(ON_SLICE, _ROUNDING_MM / stated):
        return stated
    span = float(np.ptp(depths))
    measured = span / round(span / float(np.mean(gaps[gaps < 1.3 * gaps.min()])))
    for step in filter(None, (measured, stated)):
        if misfit(step) < 2 * ON_SLICE:
            return step
    raise InputError(
        "The segmentation's planes are unevenly spaced, and are not the image's slices.",
        "Give the series that it was drawn on.",
        Cause.UNEVEN_SPACING,
    )
