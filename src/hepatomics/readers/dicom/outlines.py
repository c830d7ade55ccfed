"""The outlines on one plane to pixels. Points are (row, column), and a pixel's centre is a pair of whole numbers."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.spatial import Box
from hepatomics.spatial.grid import corner_of, shape_of, shifted

Points = NDArray[np.float64]

_INSIDE = 1
_ON_OUTLINE = 2
# All in pixels. Files round their coordinates, and that must not decide on which side of an outline a point falls.
_ROUNDING = 0.02
_MOST_ROUNDING = 0.3
_THROUGH_CENTRE = 1e-6
_TOUCHING = 0.05


@dataclass(frozen=True, eq=False)
class Outline:
    """`pixels` covers `box`, and is 0 outside the outline."""

    points: Points
    box: Box
    pixels: NDArray[np.uint8]

    @classmethod
    def of(cls, points: Points, rounding: float) -> "Outline":
        centres = np.rint(points)
        tolerance = min(_ROUNDING + rounding, _MOST_ROUNDING)
        points = np.where(np.abs(points - centres).max(axis=0) < tolerance, centres, points)
        box = tuple(slice(math.floor(axis.min()), math.ceil(axis.max()) + 1) for axis in points.T)
        pixels = np.zeros(shape_of(box), np.uint8)
        _trace(np.ascontiguousarray(points - corner_of(box)), pixels)
        return cls(np.ascontiguousarray(points), box, pixels)

    def part_of(self, other: "Outline") -> Box:
        return shifted(self.box, (-start for start in corner_of(other.box)))

    def is_within(self, other: "Outline") -> bool:
        """Wholly; the two may touch."""
        for own, theirs in zip(self.box, other.box, strict=True):
            if own.start < theirs.start or own.stop > theirs.stop:
                return False
        sticks_out = (self.pixels > 0) & (other.pixels[self.part_of(other)] == 0)
        return not sticks_out.any() and _encloses(other.points, self.points)


def fill(contours: list[Points], plane: NDArray[np.bool_], *, exclusive: bool, rounding: float = 0.0) -> None:
    """Add the union of the outlines, less their holes; or, if `exclusive`, what an odd number of them cover.

    A hole is an outline wholly inside an odd number of others. A pixel whose centre lies on an outline is filled.
    `rounding` is how far, in pixels, the file's few decimals may have moved a point.
    """
    outlines = [Outline.of(points, rounding) for points in contours]
    within = np.array([[one is other or one.is_within(other) for other in outlines] for one in outlines])
    identical = within & within.T
    kept = ~np.tril(identical, -1).any(axis=1)
    if exclusive:
        kept &= identical.sum(axis=1) % 2 == 1
        _fill_exclusively([outlines[index] for index in np.flatnonzero(kept)], plane)
        return
    inside = within & ~identical & kept
    is_hole = inside.sum(axis=1) % 2 == 1
    for index in np.flatnonzero(kept & ~is_hole):
        outer = outlines[index]
        filled = outer.pixels > 0
        for hole in np.flatnonzero(is_hole & inside[:, index]):
            filled[outlines[hole].part_of(outer)] &= outlines[hole].pixels != _INSIDE
        plane[outer.box] |= filled


def _fill_exclusively(outlines: list[Outline], plane: NDArray[np.bool_]) -> None:
    covered = np.zeros(plane.shape, np.bool_)
    for outline in outlines:
        covered[outline.box] ^= outline.pixels == _INSIDE
        plane[outline.box] |= outline.pixels == _ON_OUTLINE
    plane |= covered


@kernel
def _trace(points: Points, pixels: NDArray[np.uint8]) -> None:
    """By the even-odd rule, so a keyhole outline leaves its hole whichever way it runs around it."""
    for index in range(len(points)):
        start = points[index - 1]
        end = points[index]
        for row in range(math.ceil(min(start[0], end[0])), math.ceil(max(start[0], end[0]))):
            crossing = start[1] + (row - start[0]) / (end[0] - start[0]) * (end[1] - start[1])
            pixels[row, min(max(math.ceil(crossing), 0), pixels.shape[1] - 1)] ^= _INSIDE
    for row in range(pixels.shape[0]):
        for column in range(1, pixels.shape[1]):
            pixels[row, column] ^= pixels[row, column - 1]
    for index in range(len(points)):
        _mark_edge(points[index - 1], points[index], pixels)


@kernel
def _mark_edge(start: Points, end: Points, pixels: NDArray[np.uint8]) -> None:
    along = 0 if abs(end[0] - start[0]) > abs(end[1] - start[1]) else 1
    across = 1 - along
    length = end[along] - start[along]
    slope = (end[across] - start[across]) / length if length else 0.0
    first = math.ceil(min(start[along], end[along]) - _THROUGH_CENTRE)
    last = math.floor(max(start[along], end[along]) + _THROUGH_CENTRE)
    for step in range(first, last + 1):
        position = start[across] + (step - start[along]) * slope
        nearest = round(position)
        if abs(position - nearest) < _THROUGH_CENTRE:
            pixels[nearest if along else step, step if along else nearest] = _ON_OUTLINE


@kernel
def _encloses(outline: Points, points: Points) -> bool:
    for point in range(len(points)):
        row = points[point, 0]
        column = points[point, 1]
        inside = False
        for index in range(len(outline)):
            if (outline[index - 1, 0] > row) != (outline[index, 0] > row):
                start = outline[index - 1]
                end = outline[index]
                inside ^= column < start[1] + (row - start[0]) / (end[0] - start[0]) * (end[1] - start[1])
        if not inside and not _touches(outline, row, column):
            return False
    return True


@kernel
def _touches(outline: Points, row: float, column: float) -> bool:
    for index in range(len(outline)):
        down = outline[index - 1, 0] - outline[index, 0]
        right = outline[index - 1, 1] - outline[index, 1]
        below = row - outline[index, 0]
        beside = column - outline[index, 1]
        share = min(max((below * down + beside * right) / max(down**2 + right**2, 1e-12), 0.0), 1.0)
        if (below - share * down) ** 2 + (beside - share * right) ** 2 < _TOUCHING**2:
            return True
    return False
