"""Slices of the whole liver, for checking a match and the controls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.followup.sites import EarlierScan, Site
from hepatomics.registration import Match
from hepatomics.riskmap.pictures import Window, grey_window, liver_slice, middle_slice, slice_box
from hepatomics.spatial import Box, Image
from hepatomics.spatial.overlay import Overlay


def _centred(window: Window, values: NDArray[Any]) -> Window:
    """As wide, so that two scans look alike although one took up more contrast."""
    if window is None or not (values := values[np.isfinite(values)]).size:
        return window
    shift = float(np.median(values)) - sum(window) / 2
    return window[0] + shift, window[1] + shift


def match_pictures(earlier: EarlierScan, later: Image, match: Match, sites: Sequence[Site]) -> list[Overlay]:
    """For each lesion, or else through the liver's middle: the later scan after registration, and the earlier one."""
    liver = earlier.liver
    pictures = []
    window = grey_window(earlier.image, earlier.liver)
    levels = {f"{site.name}: ": middle_slice(site.region) for site in sites if site.lesion}
    for name, index in (levels or {"": middle_slice(liver)}).items():
        box = slice_box(liver, index)
        warped = match.warp(later, box).voxels
        outlines = _outlines(sites, box)
        later_window = _centred(window, warped[liver.mask_in(box)])
        pictures.append(liver_slice(f"{name}later, matched", warped, liver, index, outlines, later_window))
        pictures.append(liver_slice(f"{name}earlier", earlier.image.voxels[box], liver, index, outlines, window))
    return pictures


def control_pictures(earlier: EarlierScan, sites: Sequence[Site]) -> list[Overlay]:
    pictures = []
    window = grey_window(earlier.image, earlier.liver)
    for site in sites:
        if site.lesion is None:
            box = slice_box(earlier.liver, index := middle_slice(site.region))
            plane = earlier.image.voxels[box]
            pictures.append(liver_slice(site.name, plane, earlier.liver, index, _outlines(sites, box), window))
    return pictures


def _outlines(sites: Sequence[Site], box: Box) -> dict[str, NDArray[np.bool_]]:
    outlines = {name: np.zeros([at.stop - at.start for at in box], np.bool_) for name in ("lesion site", "control")}
    for site in sites:
        outlines["control" if site.lesion is None else "lesion site"] |= site.region.mask_in(box)
    return outlines
