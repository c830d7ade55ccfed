"""Any source to a `Region` on an image's grid."""

import re
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import InputError, blaming
from hepatomics.readers.formats import files_in, format_by_name, format_of
from hepatomics.readers.images import Source, path_of, read_stored
from hepatomics.readers.label_maps import segments_in
from hepatomics.readers.lesions import largest_lesion
from hepatomics.readers.placing import place
from hepatomics.readers.plausibility import (
    check_measurable,
    check_not_swapped,
    outside_image,
    suspecting_swap,
    too_small,
)
from hepatomics.readers.segments import Label, Segment, choose, listing, only
from hepatomics.spatial import Grid, Image, Region
from hepatomics.spatial.region import box_around

_MAX_LIVER_PARTS = 10
_LIVER = re.compile(r"(?<![a-z])(liver|leber|foie|h[ií]gado|fegato)(?![a-z])|肝", re.IGNORECASE)
_WITHIN_LIVER = re.compile("tumo|lesion|mass|met|cyst|vess|vein|arter|hcc|癌|瘤", re.IGNORECASE)


def read_region(
    source: Source,
    image: Image,
    *,
    label: Label | None = None,
    layer: int | None = None,
    shares_grid: bool = False,
    union: bool = False,
) -> Region:
    """The region to measure: the chosen `label` (number, name or list), else the only one, or with `union` all.

    `shares_grid` declares that the mask matches the image voxel for voxel, whatever its header says. `layer` is
    PyRadiomics' `label_channel`.
    """
    with blaming(path_of(source)), suspecting_swap(image):
        segments = _segments(source, image, layer)
        check_not_swapped(segments, image)
        if segments and label is not None:
            chosen = choose(segments, label)
        elif union:
            chosen = segments
        else:
            chosen = only(segments)
        region, outside = _merged(chosen, image.grid, shares_grid)
        check_measurable(region, outside)
        return region


def read_union(source: Source, image: Image, *, shares_grid: bool = False) -> Region:
    """All labels of a mask of vessels or other lesions. It may be empty or exceed the image."""
    with blaming(path_of(source)), suspecting_swap(image):
        return _merged(_segments(source, image), image.grid, shares_grid)[0]


def read_liver(source: Source, image: Image, *, label: Label | None = None, shares_grid: bool = False) -> Region:
    """An organ mask: the chosen label, else the segments named as liver, else all labels if they form one body."""
    with blaming(path_of(source)), suspecting_swap(image):
        segments = _segments(source, image)
        named = choose(segments, label) if label is not None else _named_liver(segments)
        region, outside = _merged(named or segments, image.grid, shares_grid)
        if not named and len(segments) > 1 and not _is_one_body(segments, region):
            raise InputError(
                f"The mask holds several organs, and none is named as the liver: {listing(segments)}.",
                "Choose the liver's label; in TotalSegmentator's output it is 5.",
                Cause.SEVERAL_ORGANS,
            )
        if not region.voxel_count:
            raise outside_image(outside) if outside else too_small(0)
        return region


def _segments(source: Source, image: Image, layer: int | None = None) -> list[Segment]:
    path = path_of(source)
    kind = format_of(path) if path else None
    if path and kind == "folder":
        files = [file for file in files_in(path) if format_by_name(file) in ("nifti", "nrrd", "meta")]
        if files := [file for file in files if file.suffix.lower() != ".img"]:
            return [Segment(None, _stem(file), cache(partial(_whole_file, file))) for file in files]
    if path and kind in ("dicom", "folder"):
        from hepatomics.readers.dicom.segmentations import dicom_segments

        if segments := dicom_segments(path, image):
            return segments
    return segments_in(read_stored(source, as_mask=True), layer)


def _stem(file: Path) -> str:
    return re.sub(r"(\.seg)?\.\w+(\.gz)?$", "", file.name, flags=re.IGNORECASE)


def _whole_file(file: Path) -> Region:
    with blaming(file):
        stored = read_stored(file, as_mask=True)
        return _union([segment.draw() for segment in only(segments_in(stored))], stored.grid)


def _merged(segments: Sequence[Segment], grid: Grid, shares_grid: bool) -> tuple[Region, float]:
    placed = [place(segment.draw(), grid, placed=segment.placed, shares_grid=shares_grid) for segment in segments]
    return _union([region for region, _ in placed], grid), max((outside for _, outside in placed), default=0.0)


def _union(regions: Sequence[Region], grid: Grid) -> Region:
    regions = [region for region in regions if region.voxel_count]
    if len(regions) < 2:
        return regions[0] if regions else Region.empty(grid)
    box = box_around(regions)
    mask = regions[0].mask_in(box)
    for region in regions[1:]:
        mask |= region.mask_in(box)
    return Region(mask, box, grid)


def _named_liver(segments: Sequence[Segment]) -> list[Segment]:
    """Segments such as `liver_tumor` count, but only beside the liver itself."""
    named = [segment for segment in segments if _LIVER.search(segment.name)]
    return named if any(not _WITHIN_LIVER.search(segment.name) for segment in named) else []


def _is_one_body(segments: Sequence[Segment], union: Region) -> bool:
    """As a liver with its tumours is, or its eight segments."""
    return len(segments) <= _MAX_LIVER_PARTS and largest_lesion(union).voxel_count >= 0.98 * union.voxel_count
