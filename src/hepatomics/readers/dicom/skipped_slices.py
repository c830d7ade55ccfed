"""Slices that a SEG or an RTSTRUCT leaves out: between separate pieces they stay empty, within a lesion they do not."""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError, note
from hepatomics.spatial import Box, Grid, Region
from hepatomics.wording import abridged

THICKEST_SLICE_MM = 10.05
# Shares of a cross-section's area.
_LEAST_OVERLAP = 0.25
_SPECK = 0.05
_WAIST = 0.8
_MOST_FORGOTTEN_SLICES = 2
_MOST_NAMED = 12


@dataclass(frozen=True, eq=False)
class PieceEnd:
    """Where a connected piece faces a gap. `areas` are those of all its slices, in pixels."""

    section: NDArray[np.bool_]
    areas: NDArray[np.int_]

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.section))


@dataclass(frozen=True)
class SliceGap:
    """Empty slices between two pieces that face each other. Their sections cover the rows and columns of `window`."""

    slices: range
    lower: PieceEnd
    upper: PieceEnd
    window: Box


def completed(region: Region, image: Grid, stated: Collection[int] = ()) -> Region:
    """`stated` are slices of the region's grid that the file does give, and that stay empty if they are."""
    if not region.voxel_count:
        return region

    from scipy import ndimage

    mask = region.mask.copy()
    filled: set[int] = set()
    apart: set[int] = set()
    # Lesions side by side need not be drawn on the same slices.
    shadows, _ = ndimage.label(mask.any(axis=0), np.ones((3, 3)))
    for number, sides in enumerate(ndimage.find_objects(shadows), 1):
        gaps = list(_gaps_in(region.mask[:, *sides] & (shadows[sides] == number)))
        gaps = [gap for gap in gaps if not any(region.box[0].start + index in stated for index in gap.slices)]
        # Whoever skipped so many slices in one place did so elsewhere too.
        skipped = max((len(gap.slices) for gap in gaps if _is_within_a_lesion(gap, region.grid)), default=0)
        for gap in gaps:
            if len(gap.slices) > skipped:
                apart.update(gap.slices)
                continue
            if len(gap.slices) > _MOST_FORGOTTEN_SLICES and min(len(gap.lower.areas), len(gap.upper.areas)) > 1:
                raise _broken_off(_named(gap.slices, region, image))
            between = mask[gap.slices.start : gap.slices.stop, *sides]
            between[:, *gap.window] |= _interpolated(gap, region.grid)
            filled.update(gap.slices)
    if filled:
        where = _named(filled, region, image)
        note(f"The lesion is not drawn on {where}, and was interpolated there.", Cause.CONTOURS_INTERPOLATED)
    if apart := apart - filled:
        where = _named(apart, region, image)
        note(f"The parts on either side of {where} were taken as separate, and not joined.", Cause.SLICES_LEFT_OUT)
    return Region(mask, region.box, region.grid)


def _gaps_in(mask: NDArray[np.bool_]) -> Iterator[SliceGap]:
    from scipy import ndimage

    drawn = np.flatnonzero(mask.any(axis=(1, 2))).tolist()
    if not (gaps := [range(lower + 1, upper) for lower, upper in itertools.pairwise(drawn) if upper > lower + 1]):
        return
    pieces, _ = ndimage.label(mask, np.ones((3, 3, 3)))
    boxes = ndimage.find_objects(pieces)
    for gap in gaps:
        for below, above in _facing(pieces[gap.start - 1], pieces[gap.stop]):
            window = _window(boxes[below - 1], boxes[above - 1])
            lower = _end(pieces, below, boxes[below - 1], (gap.start - 1, *window))
            upper = _end(pieces, above, boxes[above - 1], (gap.stop, *window))
            yield SliceGap(gap, lower, upper, window)


def _facing(lower: NDArray[np.int32], upper: NDArray[np.int32]) -> list[tuple[int, int]]:
    both = (lower > 0) & (upper > 0)
    return sorted(set(zip(lower[both].tolist(), upper[both].tolist(), strict=True)))


def _window(first: Box, second: Box) -> Box:
    sides = zip(first[1:], second[1:], strict=True)
    return tuple(slice(min(one.start, other.start), max(one.stop, other.stop)) for one, other in sides)


def _end(pieces: NDArray[np.int32], number: int, box: Box, section: tuple[int | slice, ...]) -> PieceEnd:
    return PieceEnd(pieces[section] == number, np.count_nonzero(pieces[box] == number, axis=(1, 2)))


def _is_within_a_lesion(gap: SliceGap, grid: Grid) -> bool:
    """Two lesions, one above the other, narrow towards the gap between them."""
    step_mm, down_mm, across_mm = grid.spacing_mm
    smaller, larger = sorted((gap.lower.area, gap.upper.area))
    diameter_mm = 2 * math.sqrt(larger * down_mm * across_mm / math.pi)
    is_near = (len(gap.slices) + 1) * step_mm <= max(diameter_mm, THICKEST_SLICE_MM)
    overlaps = np.count_nonzero(gap.lower.section & gap.upper.section) >= _LEAST_OVERLAP * smaller
    has_waist = smaller < _WAIST * min(gap.lower.areas.max(), gap.upper.areas.max())
    return bool(is_near and overlaps and smaller >= _SPECK * larger and not has_waist)


def _interpolated(gap: SliceGap, grid: Grid) -> NDArray[np.bool_]:
    """Shape-based interpolation (Raya and Udupa 1990): the distance to the outline changes linearly."""
    from scipy.ndimage import distance_transform_edt

    def depth_mm(section: NDArray[np.bool_]) -> NDArray[np.float64]:
        framed = np.pad(section, 1)
        inward, outward = (distance_transform_edt(side, grid.spacing_mm[1:]) for side in (framed, ~framed))
        half_pixel_mm = min(grid.spacing_mm[1:]) / 2
        return np.asarray(np.where(framed, inward - half_pixel_mm, half_pixel_mm - outward)[1:-1, 1:-1])

    shares = np.linspace(0, 1, len(gap.slices) + 2)[1:-1, None, None]
    return np.asarray((1 - shares) * depth_mm(gap.lower.section) + shares * depth_mm(gap.upper.section) > -1e-9)


def _named(slices: Collection[int], region: Region, image: Grid) -> str:
    """By their number in the image, counted from 1 along its axis, and by position."""
    _, rows, columns = region.mask.shape
    points_mm = region.grid.cropped(region.box).to_patient([(index, rows / 2, columns / 2) for index in sorted(slices)])
    normal = region.grid.steps_mm[0]
    places = image.to_index(points_mm)[:, np.abs(np.linalg.inv(image.steps_mm).T @ normal).argmax()]
    numbers = [str(number) for number in np.unique(np.rint(places).astype(int) + 1)]
    axis = int(np.abs(normal).argmax())
    positions = [f"{value:.1f}" for value in points_mm[:, axis]]
    noun = "slice" if len(numbers) == 1 else "slices"
    return f"{noun} {abridged(numbers, _MOST_NAMED)} ({'xyz'[axis]} = {abridged(positions, _MOST_NAMED)} mm)"


def _broken_off(where: str) -> InputError:
    return InputError(
        f"The lesion breaks off, and goes on beyond {where}, where nothing is drawn.",
        "Draw those slices. If these are two lesions, give each its own segment, or export the mask as NRRD.",
        Cause.SLICES_LEFT_OUT,
    )
