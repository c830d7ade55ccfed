"""Empty slices within a mask: whether they part separate pieces, or were skipped in drawing one lesion."""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from hepatomics.spatial import Box
from hepatomics.spatial.grid import corner_of, shifted

THICKEST_SLICE_MM = 10.05
# Shares of a cross-section's area.
_SPECK = 0.05
_LEAST_OVERLAP = 0.25
_ALIKE = 0.5
_TAPERED = 0.8
_SAME_SIZE = 0.9
# A ball's last slice lies at most one step from its pole, and a nodule is not quite a ball.
_STEPS_FROM_POLE = 1.25


class GapKind(Enum):
    SEPARATING = auto()
    SKIPPED = auto()
    UNCLEAR = auto()


@dataclass(frozen=True, eq=False)
class PieceEnd:
    """Where a connected piece faces a gap. `areas` are those of all its slices, in pixels."""

    piece: int
    section: NDArray[np.bool_]
    areas: NDArray[np.int_]

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.section))

    @property
    def is_lone_slice(self) -> bool:
        return len(self.areas) == 1


@dataclass(frozen=True, eq=False)
class SliceGap:
    """Empty slices between two pieces that face each other. Their sections cover the rows and columns of `window`.

    `is_neck` says that the mask is much wider somewhere below, and also somewhere above.
    """

    slices: range
    lower: PieceEnd
    upper: PieceEnd
    window: Box
    spacing_mm: tuple[float, ...]
    is_neck: bool

    @property
    def distance_mm(self) -> float:
        return (len(self.slices) + 1) * self.spacing_mm[0]

    @property
    def is_between_lone_slices(self) -> bool:
        return self.lower.is_lone_slice and self.upper.is_lone_slice

    @property
    def wider(self) -> PieceEnd:
        return max(self.lower, self.upper, key=lambda end: end.area)

    @property
    def likeness(self) -> float:
        return min(self.lower.area, self.upper.area) / self.wider.area

    def radius_mm(self, area: int) -> float:
        return math.sqrt(area * self.spacing_mm[1] * self.spacing_mm[2] / math.pi)

    def tapers(self, end: PieceEnd) -> bool:
        """On thick slices, a small nodule ends before it has narrowed much."""
        widest = int(end.areas.max())
        height = max(1 - _STEPS_FROM_POLE * self.spacing_mm[0] / self.radius_mm(widest), 0)
        return end.area <= max(_TAPERED, 1 - height**2) * widest


def judged_gaps(
    mask: NDArray[np.bool_], spacing_mm: tuple[float, ...], stated: Collection[int] = ()
) -> Iterator[tuple[SliceGap, GapKind]]:
    """Along the first axis, without the gaps that hold one of the slices `stated`."""
    from scipy import ndimage

    # Lesions side by side need not be drawn on the same slices.
    shadows, _ = ndimage.label(mask.any(axis=0), np.ones((3, 3)))
    for number, sides in enumerate(ndimage.find_objects(shadows), 1):
        found = _gaps_in(mask[:, *sides] & (shadows[sides] == number), sides, spacing_mm)
        gaps = [gap for gap in found if not any(index in stated for index in gap.slices)]
        skipped = _most_skipped(gaps)
        are_samples = _are_two_samples(gaps)
        yield from ((gap, GapKind.SEPARATING if are_samples else _kind(gap, skipped)) for gap in gaps)


def _kind(gap: SliceGap, skipped: int) -> GapKind:
    may_be_one = _may_be_one_lesion(gap)
    # Whoever skipped so many slices in one place did so elsewhere too.
    if len(gap.slices) <= skipped and (may_be_one or gap.is_between_lone_slices):
        return GapKind.UNCLEAR if gap.is_neck else GapKind.SKIPPED
    return GapKind.UNCLEAR if may_be_one else GapKind.SEPARATING


def _may_be_one_lesion(gap: SliceGap) -> bool:
    smaller = min(gap.lower.area, gap.upper.area)
    is_near = gap.distance_mm <= max(2 * gap.radius_mm(gap.wider.area), THICKEST_SLICE_MM)
    overlaps = np.count_nonzero(gap.lower.section & gap.upper.section) >= _LEAST_OVERLAP * smaller
    if not is_near or not overlaps or gap.likeness < _SPECK:
        return False
    has_waist = smaller < _TAPERED * min(gap.lower.areas.max(), gap.upper.areas.max())
    has_satellite = gap.likeness < _ALIKE and gap.wider.area <= _ALIKE * gap.wider.areas.max()
    return not (has_waist or has_satellite or (gap.tapers(gap.lower) and gap.tapers(gap.upper)))


def _most_skipped(gaps: list[SliceGap]) -> int:
    """How many slices are plainly skipped at a time: on both sides of a lone slice, between outlines that are alike."""
    telling = [gap for gap in gaps if _may_be_one_lesion(gap) and not gap.is_neck]
    by_piece_above = {gap.upper.piece: gap for gap in telling if gap.upper.is_lone_slice}
    pairs = [(by_piece_above[gap.lower.piece], gap) for gap in telling if gap.lower.piece in by_piece_above]
    return max((len(gap.slices) for pair in pairs if _are_a_pattern(pair) for gap in pair), default=0)


def _are_a_pattern(gaps: tuple[SliceGap, ...]) -> bool:
    """One of the two may lead to the lesion's tip. Samples of one size are often placed on the same spot."""
    if all(gap.likeness < _ALIKE for gap in gaps):
        return False
    if all(gap.distance_mm <= THICKEST_SLICE_MM for gap in gaps):
        return True
    are_copies = all(gap.likeness >= _SAME_SIZE for gap in gaps)
    return not are_copies and all(gap.distance_mm <= gap.radius_mm(gap.wider.area) for gap in gaps)


def _are_two_samples(gaps: list[SliceGap]) -> bool:
    """Two lone slices make no pattern, and further apart than the thickest slice they are no one body."""
    return len({gap.slices for gap in gaps}) == 1 and all(
        gap.is_between_lone_slices and gap.distance_mm > THICKEST_SLICE_MM for gap in gaps
    )


def _gaps_in(mask: NDArray[np.bool_], sides: Box, spacing_mm: tuple[float, ...]) -> Iterator[SliceGap]:
    from scipy import ndimage

    drawn = np.flatnonzero(mask.any(axis=(1, 2))).tolist()
    if not (gaps := [range(lower + 1, upper) for lower, upper in itertools.pairwise(drawn) if upper > lower + 1]):
        return
    profile = np.count_nonzero(mask, axis=(1, 2))
    pieces, _ = ndimage.label(mask, np.ones((3, 3, 3)))
    boxes = ndimage.find_objects(pieces)
    for gap in gaps:
        bulge = min(profile[: gap.start].max(), profile[gap.stop :].max())
        is_neck = bool(min(profile[gap.start - 1], profile[gap.stop]) < _ALIKE * bulge)
        for below, above in _facing(pieces[gap.start - 1], pieces[gap.stop]):
            window = _window(boxes[below - 1], boxes[above - 1])
            lower = _end(pieces, below, boxes[below - 1], (gap.start - 1, *window))
            upper = _end(pieces, above, boxes[above - 1], (gap.stop, *window))
            yield SliceGap(gap, lower, upper, shifted(window, corner_of(sides)), spacing_mm, is_neck)


def _facing(lower: NDArray[np.int32], upper: NDArray[np.int32]) -> list[tuple[int, int]]:
    both = (lower > 0) & (upper > 0)
    return sorted(set(zip(lower[both].tolist(), upper[both].tolist(), strict=True)))


def _window(first: Box, second: Box) -> Box:
    sides = zip(first[1:], second[1:], strict=True)
    return tuple(slice(min(one.start, other.start), max(one.stop, other.stop)) for one, other in sides)


def _end(pieces: NDArray[np.int32], number: int, box: Box, section: tuple[int | slice, ...]) -> PieceEnd:
    return PieceEnd(number, pieces[section] == number, np.count_nonzero(pieces[box] == number, axis=(1, 2)))
