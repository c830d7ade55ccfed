"""A contour as the sum of its marks: each one gives a new value, so undoing one is keeping the value before it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from hepatomics.causes import Cause
from hepatomics.contours.boxes import painted, part_of
from hepatomics.contours.diameters import PARALLEL, Diameter, Ellipsoid, Floats, ellipsoid_of
from hepatomics.contours.draft import draft_region
from hepatomics.contours.marks import BrushStroke, EndSlice, LassoStroke, parse_mark, voxels_under
from hepatomics.contours.slices import EditableStack
from hepatomics.errors import InputError
from hepatomics.spatial import Box, Image, Region


@dataclass(frozen=True, eq=False)
class SettledSlice:
    """A slice's whole outline as the user left it, and the voxels that strokes went over."""

    outline: Region
    touched: Region


@dataclass(frozen=True, eq=False)
class DrawnContour:
    """`region` is the mask. Get one from `outline_lesion`.

    `settled` is by axis and index, the latest last. `filled` holds, for the axis last drawn along, the slices that
    are interpolations.
    """

    image: Image
    start: Ellipsoid | Region
    region: Region
    ends: Mapping[tuple[int, str], int] = field(default_factory=dict)
    settled: Mapping[tuple[int, int], SettledSlice] = field(default_factory=dict)
    filled: Mapping[int, frozenset[int]] = field(default_factory=dict)

    def marked(self, data: Mapping[str, Any]) -> "DrawnContour":
        """With one more mark. A stroke changes only the slices near it."""
        mark = parse_mark(data, self.image.grid)
        return self._ended(mark) if isinstance(mark, EndSlice) else self._stroked(mark)

    def _stroked(self, stroke: LassoStroke | BrushStroke) -> "DrawnContour":
        grid = self.image.grid
        under = voxels_under(stroke, grid)
        if not under.voxel_count:
            return self
        outline = part_of(self.region, grid.slice_box(stroke.axis, stroke.index))
        outline = painted(outline, under.box, np.where(under.mask, stroke.action == "add", outline.mask_in(under.box)))
        touched = under
        if earlier := self.settled.get((stroke.axis, stroke.index)):
            touched = painted(earlier.touched, under.box, under.mask | earlier.touched.mask_in(under.box))
        ends = _widened(self.ends, under.box) if stroke.action == "add" else self.ends
        return replace(self, ends=ends)._settling(stroke.axis, stroke.index, SettledSlice(outline, touched))

    def _settling(self, axis: int, index: int, drawn: SettledSlice) -> "DrawnContour":
        others = {place: one for place, one in self.settled.items() if place != (axis, index)}
        contour = replace(self, settled={**others, (axis, index): drawn})
        outline = part_of(drawn.outline, self._limits())
        filled = self.filled.get(axis, frozenset())
        region, filled = contour._stack(axis).corrected(self.region, index, outline, filled)
        return replace(contour, region=region, filled={axis: filled})

    def _ended(self, mark: EndSlice) -> "DrawnContour":
        """The draft is made again, since the lesion's depth is its least certain part. Then the strokes return."""
        contour = DrawnContour(self.image, self.start, self.region, {**self.ends, (mark.axis, mark.tool): mark.index})
        limits = contour._limits()
        if limits[mark.axis].start >= limits[mark.axis].stop:
            raise _misplaced("The first slice comes after the last.")
        if isinstance(self.start, Ellipsoid):
            region = draft_region(self.image, self.start, contour._poles_mm(self.start), limits)
        else:
            region = part_of(self.start, limits)
        contour = replace(contour, region=region)
        for axis, tool in contour.ends:
            contour = contour._reaching(axis, -1 if tool == "first" else 1)
        for (axis, index), drawn in self.settled.items():
            contour = contour._settling(axis, index, drawn)
        return contour

    def _reaching(self, axis: int, step: int) -> "DrawnContour":
        if not self.region.voxel_count:
            return self
        stack = self._stack(axis)
        outermost = stack.occupied(self.region)[-1 if step > 0 else 0]
        region, filled = stack.bridged(self.region, outermost, step, self.filled.get(axis, frozenset()))
        return replace(self, region=region, filled={axis: filled})

    def _poles_mm(self, prior: Ellipsoid) -> list[Floats]:
        """Where the marked ends lie above and below the diameters."""
        grid = self.image.grid
        centre = grid.to_index(prior.centre_mm)
        normal = prior.axes_mm[2] / prior.radii_mm[2]
        poles_mm = []
        for (axis, tool), index in self.ends.items():
            side = -1 if tool == "first" else 1
            slices = (index - centre[axis]) * side + 0.5
            if slices < 0:
                raise _misplaced(f"The {tool} slice leaves the diameters outside the lesion.")
            cosine = normal @ grid.steps_mm[axis] / grid.spacing_mm[axis]
            if abs(cosine) > PARALLEL and not prior.flat:
                poles_mm.append(prior.centre_mm + normal * side * slices * grid.spacing_mm[axis] / cosine)
        return poles_mm

    def _limits(self) -> Box:
        return tuple(
            slice(self.ends.get((axis, "first"), 0), self.ends.get((axis, "last"), size - 1) + 1)
            for axis, size in enumerate(self.image.grid.shape)
        )

    def _stack(self, axis: int) -> EditableStack:
        return EditableStack(
            self.image,
            axis,
            settled={index for along, index in self.settled if along == axis},
            ends={index for (along, _), index in self.ends.items() if along == axis},
            limits=self._limits(),
            protected=[one.touched for (along, _), one in self.settled.items() if along != axis],
        )


def outline_lesion(
    image: Image, start: tuple[Diameter, Diameter] | Region | None = None, marks: Iterable[Mapping[str, Any]] = ()
) -> DrawnContour:
    """From two diameters in the patient's space, from a mask on the image's grid, or from nothing; then the marks."""
    if start is None:
        start = Region.empty(image.grid)
    if isinstance(start, Region):
        contour = DrawnContour(image, start, start)
    else:
        prior = ellipsoid_of(image.grid, *start)
        contour = DrawnContour(image, prior, draft_region(image, prior, [], image.grid.whole))
    return reduce(DrawnContour.marked, marks, contour)


def _widened(ends: Mapping[tuple[int, str], int], box: Box) -> dict[tuple[int, str], int]:
    """Drawing beyond an end slice moves that end."""
    return {
        (axis, tool): min(index, box[axis].start) if tool == "first" else max(index, box[axis].stop - 1)
        for (axis, tool), index in ends.items()
    }


def _misplaced(problem: str) -> InputError:
    remedy = "Mark the lesion's lowest slice number as its first, and its highest as its last."
    return InputError(problem, remedy, Cause.IMPOSSIBLE_VALUE)
