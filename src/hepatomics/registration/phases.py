"""Whether two registered phases are of one patient.

Without contrast a liver shows next to no pattern of its own. Its outline and the tissue beyond it, which no step of the
registration has looked at, then have to agree instead.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.registration.match import STEP_MM, Match, pattern_correlation
from hepatomics.registration.volumes import Floats, Pyramid, corners_mm, grid_around, resampled, share_of
from hepatomics.spatial import Image, Region
from hepatomics.study.followup import LEAST_MATCH_QUALITY

LEAST_CAPSULE = 0.65
LEAST_SURROUNDINGS = 0.25
# Spine, ribs and lungs can be bent alike in any two people, so chance reaches further than within a liver.
LEAST_BODY_QUALITY = 0.55
_CAPSULE_MM = 7.0
_SURROUNDINGS_MM = (10.0, 28.0)
_AIR_SHARE = 0.03
_AIR_REACH_MM = 9.0


@dataclass(frozen=True)
class Outskirts:
    """The correlations of two scans' fine pattern along the liver's edge, and in the tissue around it."""

    capsule: float
    surroundings: float

    @classmethod
    def of(cls, match: Match, fixed: Image, moving: Image, organ: Region) -> "Outskirts":
        """`organ` lies on the moving scan."""
        near_mm, far_mm = _SURROUNDINGS_MM
        grid = grid_around(corners_mm(organ.grid.cropped(organ.box)), STEP_MM, far_mm + _AIR_REACH_MM)
        own = resampled(Pyramid.of(moving, STEP_MM / 2).blurred(STEP_MM), grid, outside=np.nan)
        other = resampled(Pyramid.of(fixed, STEP_MM / 2).blurred(STEP_MM), grid, match.to_fixed, np.nan)
        inside = resampled(share_of(organ), grid) > 0.5
        outward_mm = _distance_mm(inside) - _distance_mm(~inside)
        # Two bodies of one build share their skin and their lungs' edges.
        around = (near_mm < outward_mm) & (outward_mm < far_mm) & (_distance_mm(_air(own)) > _AIR_REACH_MM)
        return cls(*(pattern_correlation(own, other, band, grid) for band in (abs(outward_mm) < _CAPSULE_MM, around)))

    @property
    def agree(self) -> bool:
        return self.capsule >= LEAST_CAPSULE and self.surroundings >= LEAST_SURROUNDINGS


def require_one_patient(match: Match, fixed: Image, moving: Image, organ: Region | None) -> None:
    if organ is None:
        match.require_good(LEAST_BODY_QUALITY)
    elif match.quality < LEAST_MATCH_QUALITY and Outskirts.of(match, fixed, moving, organ).agree:
        match.require_good(least_quality=0)
    else:
        match.require_good()


def _air(voxels: Floats) -> NDArray[np.bool_]:
    """With what lies beyond the scan, where a sliver of air is blurred into the skin."""
    darkest, brightest = np.nanpercentile(voxels, (0, 99))
    return np.asarray(~(voxels > darkest + _AIR_SHARE * (brightest - darkest)))


def _distance_mm(mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.asarray(ndimage.distance_transform_edt(~mask, STEP_MM)) if mask.any() else np.full(mask.shape, np.inf)
