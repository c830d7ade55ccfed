"""Slices that a SEG or an RTSTRUCT leaves out. Only those that were plainly skipped in one lesion are filled."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError, note
from hepatomics.readers.slice_gaps import GapKind, SliceGap, judged_gaps
from hepatomics.readers.slice_names import named_slices
from hepatomics.spatial import Grid, Region


def completed(region: Region, image: Grid, stated: Collection[int] = ()) -> Region:
    """`stated` are slices of the region's grid that the file does give, and that stay empty if they are."""
    if not region.voxel_count:
        return region
    mask = region.mask.copy()
    slices: dict[GapKind, set[int]] = {kind: set() for kind in GapKind}
    given = {index - region.box[0].start for index in stated}
    for gap, kind in judged_gaps(region.mask, region.grid.spacing_mm, given):
        slices[kind].update(gap.slices)
        if kind == GapKind.SKIPPED:
            mask[gap.slices.start : gap.slices.stop, *gap.window] |= _interpolated(gap)
    if unclear := slices[GapKind.UNCLEAR]:
        raise InputError(
            f"Nothing is drawn on {named_slices(unclear, region, image)}, and it is unclear whether the parts on "
            "either side are one lesion.",
            "If they are, draw those slices. If they are separate, export the mask as NRRD or NIfTI, which keeps "
            "empty slices, or give each part its own segment.",
            Cause.SLICES_LEFT_OUT,
        )
    if filled := slices[GapKind.SKIPPED]:
        where = named_slices(filled, region, image)
        note(f"The lesion is not drawn on {where}, and was interpolated there.", Cause.CONTOURS_INTERPOLATED)
    if apart := slices[GapKind.SEPARATING] - filled:
        where = named_slices(apart, region, image)
        note(f"The parts on either side of {where} were taken as separate, and not joined.", Cause.SLICES_LEFT_OUT)
    return Region(mask, region.box, region.grid)


def _interpolated(gap: SliceGap) -> NDArray[np.bool_]:
    """Shape-based interpolation (Raya and Udupa 1990): the distance to the outline changes linearly."""
    from scipy.ndimage import distance_transform_edt

    def depth_mm(section: NDArray[np.bool_]) -> NDArray[np.float64]:
        framed = np.pad(section, 1)
        inward, outward = (distance_transform_edt(side, gap.spacing_mm[1:]) for side in (framed, ~framed))
        half_pixel_mm = min(gap.spacing_mm[1:]) / 2
        return np.asarray(np.where(framed, inward - half_pixel_mm, half_pixel_mm - outward)[1:-1, 1:-1])

    shares = np.linspace(0, 1, len(gap.slices) + 2)[1:-1, None, None]
    return np.asarray((1 - shares) * depth_mm(gap.lower.section) + shares * depth_mm(gap.upper.section) > -1e-9)
