"""RTSTRUCT contours to voxels: those whose centres lie inside an odd number of contours."""

from functools import cache, partial

import numpy as np
from numpy.typing import NDArray
from pydicom.dataset import Dataset

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.readers.dicom.geometry import grid_along, plane_step_mm
from hepatomics.readers.dicom.headers import parsing
from hepatomics.readers.segments import Segment
from hepatomics.readers.stored import check_size, damaged
from hepatomics.spatial import Grid, Region

Points = NDArray[np.float64]


def rtstruct_segments(dataset: Dataset, image: Grid) -> list[Segment]:
    with parsing():
        if "RTROIObservationsSequence" not in dataset and _ends_early(dataset):
            raise damaged("It ends within its contours.")
        names = {int(item.ROINumber): str(item.get("ROIName") or "") for item in dataset.StructureSetROISequence}
        items = {int(item.ReferencedROINumber): item for item in dataset.ROIContourSequence}
    return [Segment(value, name, cache(partial(_draw, items.get(value), image))) for value, name in names.items()]


def _ends_early(dataset: Dataset) -> bool:
    raw = dataset.get_item("ROIContourSequence")
    return raw is None or (raw.is_raw and len(raw.value or b"") < getattr(raw, "length", 0))


def _contours(item: Dataset | None) -> list[Points]:
    contours = []
    with parsing():
        for contour in (item or Dataset()).get("ContourSequence") or ():
            if contour.get("ContourGeometricType", "CLOSED").startswith("CLOSED"):
                # Converting each number to pydicom's own type would take longer than all the rest.
                data = contour.get_item("ContourData").value or ()
                points = np.array(data.strip(b"\0 ").split(b"\\") if isinstance(data, bytes) else data, np.float64)
                if not (np.abs(points) < 1e5).all():
                    raise damaged("A contour's points are not numbers.")
                contours.append(points.reshape(-1, 3))
    # A contour that is listed twice would cancel itself.
    return list({points.tobytes(): points for points in contours if len(points) > 2}.values())


def _draw(item: Dataset | None, image: Grid) -> Region:
    from skimage.draw import polygon

    if not (contours := _contours(item)):
        return Region.empty(image)
    lattice = _lattice(contours, image)
    indices = [lattice.to_index(points) for points in contours]
    # Some programs draw through voxel centres; rounding must not decide on which side those fall.
    indices = [np.rint(ring) if np.abs(ring - np.rint(ring))[:, 1:].max() < 0.02 else ring for ring in indices]
    everything = np.concatenate(indices)
    low = np.rint(everything.min(axis=0)).astype(int)
    shape = tuple((np.rint(everything.max(axis=0)).astype(int) - low + 1).tolist())
    check_size(shape[::-1])
    mask = np.zeros(shape, np.bool_)
    for points in indices:
        z, y, x = (points - low).T
        mask[round(z.mean())][polygon(y, x, shape[1:])] ^= True
    return Region.from_mask(mask, lattice.cropped(tuple(map(slice, low.tolist(), (low + shape).tolist()))))


def _lattice(contours: list[Points], image: Grid) -> Grid:
    """A grid with a slice through every contour, and with the image's own pixels if the contours lie along those."""
    areas = [np.cross(points - points[0], np.roll(points, 1, axis=0) - points[0]).sum(axis=0) for points in contours]
    normal = max(areas, key=np.linalg.norm)
    image_axes = np.reshape(image.direction, (3, 3)).T
    normal = normal / np.linalg.norm(normal) if normal.any() else image_axes[2]
    across = int(np.abs(image_axes @ normal).argmax())
    others = [axis for axis in range(3) if axis != across]
    if abs(image_axes[across] @ normal) > 1 - 1e-5:
        axes = image_axes[[*others, across]]
        sizes_mm = [image.spacing_mm[2 - axis] for axis in others[::-1]]
    else:
        along = np.cross(image_axes[others[1]], normal)
        along /= np.linalg.norm(along)
        axes = np.array([along, np.cross(normal, along), normal])
        sizes_mm = [min(image.spacing_mm) / 2] * 2
    heights = [points @ axes[2] for points in contours]
    depths = np.array([height.mean() for height in heights])
    gaps = np.diff(np.unique(depths.round(1)))
    step_mm = plane_step_mm(depths, axes[2], float(np.median(gaps)) if len(gaps) > 1 else None, image)
    if image.planar or max(map(np.ptp, heights)) > step_mm / 2:
        raise InputError(
            "The contours do not lie on parallel slices of a 3D image.",
            "Export the structure as a NRRD or NIfTI mask.",
            Cause.MASK_DOES_NOT_FIT,
        )
    origin_mm = image.origin_mm + axes[2] * (depths.min() - np.dot(image.origin_mm, axes[2]))
    return grid_along(axes, (1, 1, 1), (step_mm, *sizes_mm), origin_mm)
