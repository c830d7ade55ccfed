"""Controls that differ from their lesion's site in nothing but the tissue."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hepatomics.regions.margin import around
from hepatomics.riskmap.surroundings import Surroundings
from hepatomics.spatial import Region

_CONTACT_MM = 2.0
_DRAWS = 400_000
_TRIALS = 1500
# In the order of `Setting`'s numbers. Shares are compared by their roots, so that none is matched by nearly none.
_TOLERANCES = np.array([0.08, 0.04, 0.04, 0.04, 1.5, 2.0])
_WORST_ACCEPTED = 3.0


@dataclass(frozen=True)
class Setting:
    """How a region lies in its liver: shares of its voxels, and their mean distances."""

    clipped: float
    at_capsule: float
    in_vessel: float
    at_vessel: float
    depth_mm: float
    vessel_mm: float

    @classmethod
    def of(cls, inside: NDArray[np.intp], whole_count: int, liver: Surroundings) -> "Setting":
        depth_mm, vessel_mm = (distance[tuple(inside.T)] for distance in (liver.depth_mm, liver.vessel_mm))
        means = (np.exp(-depth_mm / _CONTACT_MM), vessel_mm == 0, np.exp(-vessel_mm / _CONTACT_MM), depth_mm, vessel_mm)
        return cls(1 - len(inside) / whole_count, *(float(values.mean()) for values in means))

    def mismatch(self, other: "Setting") -> float:
        """Up to 1 is alike."""
        own, others = (
            np.array(list(vars(setting).values())) ** [0.5, 0.5, 0.5, 0.5, 1, 1] for setting in (self, other)
        )
        return float(np.max(np.abs(own - others) / _TOLERANCES))


class Placer:
    """Draws places evenly from all of the liver that is alike and free, so that controls spread over the organ."""

    def __init__(
        self,
        liver: Surroundings,
        occupied: Iterable[Region],
        clearance_mm: float,
        random: np.random.Generator,
        followed_up: Callable[[NDArray[np.float64]], bool] = lambda point_mm: True,
    ) -> None:
        self._liver = liver
        self._clearance_mm = clearance_mm
        self._random = random
        self._followed_up = followed_up
        self._taken = np.zeros(liver.depth_mm.shape, dtype=np.bool_)
        for region in occupied:
            self.occupy(region)

    def occupy(self, region: Region) -> None:
        if region.voxel_count:
            self.block(around(region, self._clearance_mm, with_lesion=True))

    def block(self, region: Region) -> None:
        """Without any clearance."""
        self._taken |= region.mask_in(self._liver.box)

    def is_free(self, inside: NDArray[np.intp]) -> bool:
        return not self._taken[tuple(inside.T)].any()

    def place(self, shape: NDArray[np.intp], wanted: Setting) -> tuple[Region, Setting] | None:
        """Move a list of voxels, by whole voxels, to the first place that is alike, or else to the most alike."""
        liver = self._liver
        offsets = shape - np.rint(shape.mean(axis=0)).astype(np.intp)
        best = None
        least = _WORST_ACCEPTED
        for centre in self._centres(offsets, wanted):
            inside = liver.within_liver(offsets + centre)
            if not len(inside) or not self.is_free(inside):
                continue
            setting = Setting.of(inside, len(shape), liver)
            mismatch = setting.mismatch(wanted)
            if mismatch < least and self._followed_up(liver.grid.to_patient(centre + liver.corner)):
                best = (inside, setting)
                least = mismatch
                if least <= 1:
                    break
        if best is None:
            return None
        region = liver.region_of(best[0])
        self.occupy(region)
        return region, best[1]

    def _centres(self, offsets: NDArray[np.intp], wanted: Setting) -> NDArray[np.intp]:
        """In random order. A centre's distances are near its region's mean ones, which rules out most places."""
        liver = self._liver
        drawn = self._random.integers(liver.depth_mm.size, size=_DRAWS)
        centres = np.unravel_index(drawn, liver.depth_mm.shape)
        slack_mm = 2 + 0.5 * float(np.linalg.norm(offsets * liver.grid.spacing_mm, axis=1).mean())
        depth_mm = liver.depth_mm[centres]
        vessel_mm = liver.vessel_mm[centres]
        likely = (np.abs(depth_mm - wanted.depth_mm) < slack_mm) & (np.abs(vessel_mm - wanted.vessel_mm) < slack_mm)
        return np.compress(likely & (depth_mm > 0) & ~self._taken[centres], np.transpose(centres), axis=0)[:_TRIALS]
