"""Which features are wanted, under which names, and from which of the engine's tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hepatomics.features.options import EngineOptions
from hepatomics.study.catalogue import FAMILIES, REMOVED
from hepatomics.study.catalogue.directional import VIEWS

PEAK_RADIUS_MM = (3 * 1000 / (4 * np.pi)) ** (1 / 3)
SHAPE_FAMILIES = ("shape", "shape2D")


class Output(NamedTuple):
    """A column of the table that `family` gives for `variant`: an IBSI aggregation, or an offset of the bank."""

    name: str
    family: str
    variant: str | int
    column: int


@dataclass(frozen=True, eq=False)
class Request:
    """The `columns` of one table go to `places` in the result. Costly columns stand last, so `last` bounds the work."""

    family: str
    variant: str | int
    columns: NDArray[np.intp]
    places: NDArray[np.intp]
    last: int

    def needs(self, start: int, stop: int) -> bool:
        return not self._wanted.isdisjoint(range(start, stop))

    @cached_property
    def _wanted(self) -> frozenset[int]:
        return frozenset(self.columns.tolist())


@dataclass(frozen=True, eq=False)
class FeaturePlan:
    options: EngineOptions
    outputs: tuple[Output, ...]
    shape_outputs: tuple[Output, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(output.name for output in self.outputs)

    @cached_property
    def shape_names(self) -> tuple[str, ...]:
        return tuple(output.name for output in self.shape_outputs)

    @cached_property
    def requests(self) -> tuple[Request, ...]:
        return _requests(self.outputs)

    @cached_property
    def shape_requests(self) -> tuple[Request, ...]:
        return _requests(self.shape_outputs)

    @cached_property
    def families(self) -> frozenset[str]:
        return frozenset(output.family for output in self.outputs)

    @cached_property
    def fused(self) -> bool:
        """Whether both runs and pairs are asked for, so that one sweep can count them."""
        return all(any(family.endswith(kind) for family in self.families) for kind in ("glrlm", "glcm"))

    @cached_property
    def reach(self) -> int:
        """How many voxels away the farthest neighbour lies."""
        offsets = [output.variant for output in self.outputs if isinstance(output.variant, int)]
        return max([*self.options.distances, *offsets])

    @property
    def margin_mm(self) -> float:
        """How far beyond the region voxels are read."""
        return PEAK_RADIUS_MM if "local_intensity" in self.families else 0.0

    def only(self, names: frozenset[str]) -> "FeaturePlan":
        return _subset(self, names)


@lru_cache(maxsize=256)
def make_plan(options: EngineOptions, families: tuple[tuple[str, tuple[str, ...] | None], ...]) -> FeaturePlan:
    """Each family comes with the names wanted of it, or with `None` for its defaults.

    >>> from hepatomics.features.options import Bins
    >>> options = EngineOptions("ibsi", Bins(25, None), aggregations=("2D_avg", "3D_comb"))
    >>> make_plan(options, (("glszm", ("szm_sze",)),)).names
    ('szm_sze_2D', 'szm_sze_3D')
    """
    outputs: list[Output] = []
    for family, listed in families:
        names = listed or FAMILIES[family].defaults(options.convention)
        outputs += _outputs(family, [name for name in names if name not in REMOVED[family]], options)
    distinct = dict.fromkeys(outputs)
    return FeaturePlan(
        options,
        tuple(output for output in distinct if output.family not in SHAPE_FAMILIES),
        tuple(output for output in distinct if output.family in SHAPE_FAMILIES),
    )


def _outputs(family: str, names: list[str], options: EngineOptions) -> Iterator[Output]:
    column = FAMILIES[family].column
    if family == "directional":
        for name in names:
            yield from _bank_outputs(name, options)
    elif options.convention == "pyradiomics":
        yield from (Output(f"{family}_{name}", family, "", column(name)) for name in names)
    elif family in ("glcm", "glrlm", "glszm", "gldzm", "ngtdm", "gldm"):
        for aggregation in options.aggregations:
            variant = aggregation if family in ("glcm", "glrlm") else aggregation.rpartition("_")[0]
            yield from (Output(f"{name}_{variant}", family, variant, column(name)) for name in names)
    else:
        yield from (Output(name, family, "", column(name)) for name in names)


def _bank_outputs(name: str, options: EngineOptions) -> Iterator[Output]:
    if name == "Quantile":
        for column, share in enumerate(options.quantiles):
            yield Output(f"directional_Quantile{share:g}", "quantiles", "", column)
        return
    family = next(key for key in ("firstorder", "glcm", "glrlm") if name in FAMILIES[key].names("pyradiomics"))
    column = FAMILIES[family].column(name)
    if family == "firstorder":
        yield Output(f"directional_{name}", family, "", column)
        return
    for offset in options.offsets:
        for place, view in enumerate(VIEWS):
            label = f"directional_{name}_offset{offset}_{view}"
            yield Output(label, f"directional_{family}", offset, column * len(VIEWS) + place)


@lru_cache(maxsize=256)
def _subset(plan: FeaturePlan, names: frozenset[str]) -> FeaturePlan:
    return FeaturePlan(
        plan.options,
        tuple(output for output in plan.outputs if output.name in names),
        tuple(output for output in plan.shape_outputs if output.name in names),
    )


def _requests(outputs: tuple[Output, ...]) -> tuple[Request, ...]:
    places: dict[tuple[str, str | int], list[int]] = {}
    for place, output in enumerate(outputs):
        places.setdefault((output.family, output.variant), []).append(place)
    requests = []
    for (family, variant), wanted in places.items():
        columns = [outputs[place].column for place in wanted]
        requests.append(Request(family, variant, np.array(columns), np.array(wanted), max(columns)))
    return tuple(requests)
