"""A region seen as a stack of slices along one axis, and changed a few slices at a time."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hepatomics.contours import neighbours
from hepatomics.contours.appearance import known_voxels
from hepatomics.contours.boxes import painted, part_of, within
from hepatomics.contours.neighbours import Mask
from hepatomics.spatial import Box, Image, Region
from hepatomics.spatial.grid import shape_of
from hepatomics.spatial.region import box_around


@dataclass(frozen=True)
class EditableStack:
    """`settled` are the slices that the user drew on, and `ends` those marked as the first or the last.

    Neighbours change only within `limits`, and not where strokes in other planes have `protected` them.
    """

    image: Image
    axis: int
    settled: Collection[int]
    ends: Collection[int]
    limits: Box
    protected: Collection[Region]

    def corrected(
        self, region: Region, index: int, outline: Region, filled: frozenset[int]
    ) -> tuple[Region, frozenset[int]]:
        """The region with this outline on one slice and its neighbours adapted, and which slices are now `filled`.

        Those hold nothing but an interpolation, which is made again whenever an outline next to them changes.
        """
        filled -= {index}
        region = self._followed(region, index, outline, filled)
        if region.voxel_count or outline.voxel_count:
            box = self._spanning(box_around([region, outline]), range(index, index + 1))
            region = painted(region, box, outline.mask_in(box))
        for step in (-1, 1):
            region, filled = self.bridged(region, index, step, filled)
        return region, filled

    def bridged(self, region: Region, index: int, step: int, filled: frozenset[int]) -> tuple[Region, frozenset[int]]:
        """Fills the empty slices from this one to the next outline or to the marked end, in one direction."""
        held = set(self.occupied(region)) - filled
        room = self._room(index, step)
        count = next((number for number in range(room) if index + step * (number + 1) in held), room)
        if not count or not region.voxel_count:
            return region, filled
        beyond = index + step * (count + 1)
        gap = range(min(index, beyond) + 1, max(index, beyond))
        box = region.grid.padded(region.box, (1, 1, 1))
        near = self._slice(region, box, index)
        drawn = beyond in self.settled and beyond - step not in self.ends
        if drawn or (beyond in held and count * self._step_mm <= self._width_mm(near)):
            masks = neighbours.interpolated(near, self._slice(region, box, beyond), count, self._pixel_mm)
        elif beyond - step in self.ends and beyond not in held:
            masks = neighbours.tapered(near, count, self._pixel_mm)
        else:
            return region, filled
        return self._painted(region, box, gap, masks[::step]), filled.union(gap)

    def occupied(self, region: Region) -> list[int]:
        others = tuple(axis for axis in range(3) if axis != self.axis)
        return list((np.flatnonzero(region.mask.any(axis=others)) + region.box[self.axis].start).tolist())

    def _followed(self, region: Region, index: int, outline: Region, filled: frozenset[int]) -> Region:
        grid = region.grid
        before = part_of(region, grid.slice_box(self.axis, index))
        if not before.voxel_count and not outline.voxel_count:
            return region
        box = box_around([before, outline])
        changed = Region.from_mask(before.mask_in(box) != outline.mask_in(box), grid, box)
        if not changed.voxel_count:
            return region
        reach_mm = neighbours.reach_mm(changed.mask, self._pixel_mm)
        margin = tuple(math.ceil(reach_mm / 2 / step_mm) + 1 for step_mm in grid.spacing_mm)
        box = grid.padded(changed.box, margin)
        below, above = (self._weights(index, step, reach_mm, filled) for step in (-1, 1))
        span = range(index - len(below), index + len(above) + 1)
        stack_box = self._spanning(box, span)
        masks = neighbours.followed(
            np.moveaxis(region.mask_in(stack_box), self.axis, 0),
            np.moveaxis(known_voxels(self.image, stack_box), self.axis, 0),
            self._slice(outline, box, index),
            len(below),
            np.concatenate([below[::-1], [0], above]),
            self._pixel_mm,
        )
        return self._painted(region, box, span, masks)

    def _weights(self, index: int, step: int, reach_mm: float, filled: frozenset[int]) -> NDArray[np.float64]:
        """They fall to nothing at the correction's reach, or at the next slice that the user drew on."""
        room = self._room(index, step)
        if index + step in filled:
            return np.empty(0)
        reach = reach_mm / self._step_mm + 0.5
        if index + step * (room + 1) in self.settled:
            reach = min(reach, room + 1)
        return 1 - np.arange(1, min(math.ceil(reach), room + 1)) / reach

    def _room(self, index: int, step: int) -> int:
        """How many slices in one direction may change."""
        span = self.limits[self.axis]
        if not span.start <= index < span.stop:
            return 0
        stops = [span.start - 1, span.stop, *self.settled]
        return min(abs(stop - index) for stop in stops if (stop - index) * step > 0) - 1

    def _slice(self, region: Region, box: Box, index: int) -> Mask:
        return region.mask_in(self._spanning(box, range(index, index + 1))).squeeze(self.axis)

    def _painted(self, region: Region, box: Box, span: range, masks: Mask) -> Region:
        box = self._spanning(box, span)
        free = np.zeros(shape_of(box), np.bool_)
        free[within(self.limits, box)] = True
        for touched in self.protected:
            free[within(touched.box, box)] &= ~touched.mask[within(box, touched.box)]
        return painted(region, box, np.where(free, np.moveaxis(masks, 0, self.axis), region.mask_in(box)))

    def _spanning(self, box: Box, span: range) -> Box:
        return (*box[: self.axis], slice(span.start, span.stop), *box[self.axis + 1 :])

    def _width_mm(self, outline: Mask) -> float:
        return math.sqrt(np.count_nonzero(outline) * self._pixel_mm.prod())

    @property
    def _step_mm(self) -> float:
        return self.image.grid.spacing_mm[self.axis]

    @property
    def _pixel_mm(self) -> NDArray[np.float64]:
        return np.delete(self.image.grid.spacing_mm, self.axis)
