"""The structures of an RTSTRUCT as segments."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydicom.dataset import Dataset

from hepatomics.causes import Cause
from hepatomics.errors import InputError, note
from hepatomics.readers.dicom.contour_planes import planes_of
from hepatomics.readers.dicom.headers import parsing
from hepatomics.readers.dicom.outlines import Points, fill
from hepatomics.readers.dicom.skipped_slices import completed
from hepatomics.readers.segments import Segment
from hepatomics.readers.stored import check_size, damaged
from hepatomics.spatial import Grid, Region
from hepatomics.wording import counted

_EXCLUSIVE = "CLOSEDPLANAR_XOR"
_NESTED_SERIES = (
    "ReferencedFrameOfReferenceSequence",
    "RTReferencedStudySequence",
    "RTReferencedSeriesSequence",
)
_MAX_OUTLINES_ON_A_SLICE = 2000


@dataclass(frozen=True, eq=False)
class Contour:
    kind: str
    points: Points

    @property
    def is_closed(self) -> bool:
        ends_meet = len(self.points) > 3 and np.array_equal(self.points[0], self.points[-1])
        return self.kind.startswith(("CLOSED", "INTERPOLATED")) or (self.kind == "OPEN_PLANAR" and ends_meet)


@dataclass(frozen=True, eq=False)
class Structure:
    """A file may hold a hundred, so each is read only when it is asked for."""

    item: Dataset
    image: Grid
    source_slices: int

    @cached_property
    def contours(self) -> list[Contour]:
        with parsing():
            found = map(_contour, self.item.get("ContourSequence") or ())
            return [contour for contour in found if len(contour.points)]

    @cached_property
    def outlined(self) -> Region:
        if not (closed := [contour for contour in self.contours if contour.is_closed]):
            return Region.empty(self.image)
        planes = planes_of([contour.points for contour in closed], self.image, self.source_slices)
        if max(map(len, planes.members)) > _MAX_OUTLINES_ON_A_SLICE:
            problem = f"The structure has over {_MAX_OUTLINES_ON_A_SLICE:,} contours on one slice."
            raise InputError(problem, "Export it as a NRRD or NIfTI mask.", Cause.UNSUPPORTED_CONTOUR)
        outlines = [planes.lattice.to_index(contour.points)[:, 1:] for contour in closed]
        rows, columns = np.concatenate(outlines).T
        low = np.floor([min(planes.slices), rows.min(), columns.min()]).astype(int)
        high = np.ceil([max(planes.slices), rows.max(), columns.max()]).astype(int) + 1
        check_size((high - low).tolist()[::-1])
        mask = np.zeros(high - low, np.bool_)
        for index, own in zip(planes.slices, planes.members, strict=True):
            exclusive = any(closed[member].kind == _EXCLUSIVE for member in own)
            drawn = [outlines[member] - low[1:] for member in own]
            fill(drawn, mask[index - low[0]], exclusive=exclusive, rounding=planes.rounding)
        return Region.from_mask(mask, planes.lattice.cropped(tuple(map(slice, low.tolist(), high.tolist()))))

    @cached_property
    def region(self) -> Region:
        if count := sum(not contour.is_closed for contour in self.contours):
            marks = counted(count, "point or open line", "points or open lines")
            note(f"Only closed contours enclose tissue, so {marks} did not count.", Cause.UNSUPPORTED_CONTOUR)
        return completed(self.outlined, self.image)

    def check(self) -> None:
        if self.contours and not any(contour.is_closed for contour in self.contours):
            raise InputError(
                "The structure holds only points or open lines, which enclose no tissue.",
                "Choose another structure, or draw the lesion with closed contours.",
                Cause.UNSUPPORTED_CONTOUR,
            )

    def as_segment(self, value: int, name: str) -> Segment:
        return Segment(value, name, lambda: self.region, as_drawn=lambda: self.outlined, check=self.check)


def rtstruct_segments(dataset: Dataset, image: Grid) -> list[Segment]:
    with parsing():
        if "RTROIObservationsSequence" not in dataset and _ends_early(dataset):
            raise damaged("It ends within its contours.")
        names = {int(item.ROINumber): str(item.get("ROIName") or "") for item in dataset.StructureSetROISequence}
        items = {int(item.ReferencedROINumber): item for item in dataset.ROIContourSequence}
        source_slices = _source_slices(dataset)
    return [
        Structure(items.get(value, Dataset()), image, source_slices).as_segment(value, name)
        for value, name in names.items()
    ]


def _ends_early(dataset: Dataset) -> bool:
    raw = dataset.get_item("ROIContourSequence")
    return raw is None or (raw.is_raw and len(raw.value or b"") < getattr(raw, "length", 0))


def _source_slices(dataset: Dataset) -> int:
    items = [dataset]
    for keyword in _NESTED_SERIES:
        items = [inner for item in items for inner in item.get(keyword) or ()]
    return len(items[0].get("ContourImageSequence") or ()) if len(items) == 1 else 0


def _contour(item: Dataset) -> Contour:
    # Converting each number to pydicom's own type would take longer than all the rest.
    data = getattr(item.get_item("ContourData"), "value", None) or ()
    points = np.array(data.strip(b"\0 ").split(b"\\") if isinstance(data, bytes) else data, np.float64)
    if not (np.abs(points) < 1e5).all():
        raise damaged("A contour's points are not numbers.")
    return Contour(str(item.get("ContourGeometricType") or "CLOSED_PLANAR").upper(), points.reshape(-1, 3))
