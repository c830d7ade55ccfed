"""The peaks of a map."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from hepatomics.regions.margin import around
from hepatomics.riskmap.scoring import Mapper, RiskMap
from hepatomics.riskmap.surroundings import find_vessels
from hepatomics.spatial import Image, Region

_APART_DIAMETERS = 1.5
_VESSEL_WALL_MM = 2.0
_LEAST_TISSUE = 0.2


@dataclass(frozen=True, eq=False)
class HotSpot:
    """`tissue_score` is the unbounded score that is left when vessels are cut out of the window."""

    centre: NDArray[np.intp]
    point_mm: NDArray[np.float64]
    probability: float
    tissue_score: float
    outside: bool
    far: bool
    on_vessel: bool

    @property
    def training_range(self) -> str:
        return "far outside" if self.far else "outside" if self.outside else "within"


def threshold_of(mapper: Mapper) -> float:
    return 0.5 if mapper.model.threshold is None else mapper.model.threshold


def hot_spots(risk: RiskMap, mapper: Mapper, image: Image) -> list[HotSpot]:
    """Peaks that reach the model's threshold and have no better peak nearby, the best first.

    A vessel changes every texture, so peaks are ranked by their tissue alone. Those far outside the training range
    come last: the model never saw their like.
    """
    highest_around = ndimage.maximum_filter(risk.on_lattice(risk.score, -np.inf), size=3)
    is_peak = risk.score >= highest_around[tuple((risk.centres // risk.windows.strides).T)]
    peaks = np.flatnonzero(is_peak & (risk.probability >= threshold_of(mapper)))
    on_vessel, tissue_scores = _without_vessels(risk, peaks, mapper, image)
    points_mm = image.grid.to_patient(risk.centres[peaks])
    tree = KDTree(points_mm)
    covered = np.zeros(len(peaks), dtype=np.bool_)
    spots = []
    for at in np.lexsort((-tissue_scores, risk.far[peaks])):
        if not covered[at]:
            row = peaks[at]
            near = tree.query_ball_point(points_mm[at], _APART_DIAMETERS * mapper.facts.window_mm)
            # A peak that is higher on the map stays in the list, even if it ranks lower.
            covered[near] |= risk.score[peaks[near]] <= risk.score[row]
            scores = float(risk.probability[row]), float(tissue_scores[at])
            flags = bool(risk.outside[row]), bool(risk.far[row]), bool(on_vessel[at])
            spots.append(HotSpot(risk.centres[row], points_mm[at], *scores, *flags))
    return spots


def _without_vessels(
    risk: RiskMap, rows: NDArray[np.intp], mapper: Mapper, image: Image
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Whether each window touches a vessel, and its score without it, which counts only where it is lower."""
    liver = risk.windows.liver
    scores = risk.score[rows]
    vessels = Region.from_mask(find_vessels(image, liver), liver.grid, liver.box)
    if not vessels.voxel_count:
        return np.zeros(len(rows), dtype=np.bool_), scores
    vessels = around(vessels, _VESSEL_WALL_MM, with_lesion=True)
    windows = (risk.windows.region(centre) for centre in risk.centres[rows].tolist())
    touches = np.array([(vessels.mask_in(window.box) & window.mask).any() for window in windows], dtype=np.bool_)
    tissue = Region.from_mask(liver.mask & ~vessels.mask_in(liver.box), liver.grid, liver.box)
    cut = replace(risk.windows, liver=tissue, centres=risk.centres[rows[touches]], least_share=_LEAST_TISSUE)
    scores[touches] = np.minimum(scores[touches], mapper.score_few(image, cut, risk.given))
    return touches, scores
