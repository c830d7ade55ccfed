"""What one slice's outline says about the slices beside it. In a stack of masks, the slices' axis comes first."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.contours.appearance import learn_appearance, smoothed

Mask = NDArray[np.bool_]

# A correction is felt for this many times its own width, up to a limit.
_REACH = 1.5
_FURTHEST_MM = 15.0
# How much of a correction the nearest slice takes over where the image says nothing.
_SHARE = 0.6
_SIGMA_VOXELS = np.array([0.0, 1.0, 1.0])


def interpolated(near: Mask, far: Mask, count: int, spacing_mm: NDArray[Any]) -> Mask:
    """The `count` slices between two outlines, by shape-based interpolation. Only pieces that overlap are joined."""
    overlap = near & far
    if not overlap.any():
        return np.zeros((count, *near.shape), np.bool_)
    start, end = (_signed_distance(_pieces_at(mask, overlap), spacing_mm) for mask in (near, far))
    return np.array([(1 - share) * start + share * end > 0 for share in np.linspace(0, 1, count + 2)[1:-1]])


def tapered(outline: Mask, count: int, spacing_mm: NDArray[Any]) -> Mask:
    """The next `count` slices of a dome that stands on the outline and ends just beyond them."""
    distance = _signed_distance(outline, spacing_mm)
    heights = np.arange(1, count + 1)[:, None, None] / (count + 0.5)
    return np.asarray(outline & (distance >= distance.max() * (1 - np.sqrt(1 - heights**2))))


def reach_mm(changed: Mask, spacing_mm: NDArray[Any]) -> float:
    """How far a correction is felt. A fault is taken to be about as deep as it is wide."""
    return min(_REACH * float(np.sqrt(np.count_nonzero(changed) * spacing_mm.prod())), _FURTHEST_MM)


def followed(
    masks: Mask, voxels: NDArray[np.float32], corrected: Mask, at: int, weights: NDArray[Any], spacing_mm: NDArray[Any]
) -> Mask:
    """The stack with slice `at` corrected. The other outlines move by `weights` of what that one moves.

    They move towards the corrected outline and never past it: further where the image agrees, and less where their
    slice does not look like the corrected one.
    """
    shift = np.abs(_signed_distance(corrected, spacing_mm) - _signed_distance(masks[at], spacing_mm))
    voxels = smoothed(voxels, _SIGMA_VOXELS)
    result = masks.copy()
    for added in (True, False):
        side = corrected == added
        moved = side & (masks[at] != added)
        if not moved.any():
            continue
        away_mm = ndimage.distance_transform_edt(~moved, spacing_mm)
        closeness = np.clip(1 - away_mm / reach_mm(moved, spacing_mm), 0, 1)
        close = (closeness > 0.5) & np.isfinite(voxels[at])
        appearance = learn_appearance(voxels[at][close & side], voxels[at][close & ~side])
        spread = float(voxels[at][close].std()) if close.any() else 0.0
        push = _SHARE * shift * closeness * side
        for index in np.flatnonzero(weights):
            free = masks[index] != added
            if not masks[index].any() or not push[free].any():
                continue
            needed = _distance_out_of(free, spacing_mm) / weights[index]
            near = free & (needed < 2 * push)
            intensities = voxels[index][near]
            unlikeness = np.nan_to_num(intensities - voxels[at][near]) / (spread or np.inf)
            agreement = (1 + appearance.evidence_of(intensities)) * np.exp(-(unlikeness**2) / 2)
            near[near] = needed[near] < agreement * push[near]
            result[index][near] = added
    result[at] = corrected
    return result


def _pieces_at(mask: Mask, seeds: Mask) -> Mask:
    pieces, _ = ndimage.label(mask, np.ones((3, 3)))
    return np.isin(pieces, np.unique(pieces[seeds]))


def _signed_distance(mask: Mask, spacing_mm: NDArray[Any]) -> NDArray[np.float64]:
    """To the outline, and positive inside."""
    return np.where(mask, _distance_out_of(mask, spacing_mm), -_distance_out_of(~mask, spacing_mm))


def _distance_out_of(mask: Mask, spacing_mm: NDArray[Any]) -> NDArray[np.float64]:
    if mask.all():
        return np.full(mask.shape, _FURTHEST_MM)
    return np.asarray(ndimage.distance_transform_edt(mask, spacing_mm) - spacing_mm.min() / 2)
