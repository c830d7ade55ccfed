"""What the engine needs to know besides the voxels."""

from dataclasses import dataclass

from hepatomics.study.catalogue import Convention
from hepatomics.study.catalogue.directional import OFFSETS, QUANTILES


@dataclass(frozen=True)
class Bins:
    """`count` wins over `width`; with neither, the intensities are the grey levels.

    Under IBSI, bins of a fixed width start at `origin`, or else at the region's minimum.
    """

    width: float | None
    count: int | None
    origin: float | None = None


@dataclass(frozen=True)
class EngineOptions:
    """No neighbour lies along `flat_axis`. `aggregations`, `ivh_bins` and `ivh_range` apply under IBSI only."""

    convention: Convention
    bins: Bins
    distances: tuple[int, ...] = (1,)
    flat_axis: int | None = None
    weighting: str | None = None
    symmetric: bool = True
    dependence_tolerance: float = 0
    shift: float = 0.0
    aggregations: tuple[str, ...] = ("3D_avg",)
    ivh_bins: Bins = Bins(None, None)
    ivh_range: tuple[float | None, float | None] = (None, None)
    offsets: tuple[int, ...] = OFFSETS
    quantiles: tuple[float, ...] = QUANTILES
