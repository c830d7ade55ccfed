"""Filtered images over a region's box, equal to what filtering the whole image gives there."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.features.filters import fourier, ibsi
from hepatomics.features.filters.laplacian import recursive_laplacian
from hepatomics.features.filters.lbp2d import binary_patterns_2d
from hepatomics.features.filters.lbp3d import binary_patterns_3d
from hepatomics.features.filters.pointwise import gradient_magnitude, point_filter
from hepatomics.features.filters.wavelet import band_names, periodic_bands
from hepatomics.features.preprocess import Prepared
from hepatomics.features.preprocess.scan import Array
from hepatomics.study import filters as kinds


@dataclass(frozen=True, eq=False)
class Filtering:
    """A filter, with the `axes` along which it works unless it is always 3D or always 2D."""

    chosen: kinds.Filter
    convention: str
    axes: tuple[int, ...]
    slice_axis: int

    def __post_init__(self) -> None:
        given = len(self.chosen.kernels) // 2 if isinstance(self.chosen, kinds.Laws) else None
        given = len(orders) if (orders := getattr(self.chosen, "riesz", None)) else given
        if given not in (None, len(self.axes)):
            problem = f"The filter '{self.chosen.filter}' is set for {given} axes, but works along {len(self.axes)}."
            remedy = "Give one entry for each axis: three for a volume, and two for a picture or with 'in_plane'."
            raise InputError(problem, remedy, Cause.INVALID_SETTING)

    @property
    def names(self) -> list[str]:
        """Of the images that it makes."""
        match chosen := self.chosen:
            case kinds.Wavelet():
                return list(band_names(chosen, len(self.axes)))
            case kinds.LaplacianOfGaussian():
                form = f"{len(self.axes) if self.convention == 'ibsi' else 3}D{_riesz_name(chosen.riesz)}"
                return [f"log-sigma-{str(sigma).replace('.', '-')}-mm-{form}" for sigma in chosen.sigma_mm]
            case kinds.BinaryPattern2D():
                return ["lbp-2D"]
            case kinds.BinaryPattern3D():
                return [*(f"lbp-3D-m{level + 1}" for level in range(chosen.levels)), "lbp-3D-k"]
            case kinds.Mean():
                return [f"mean-{chosen.width}"]
            case kinds.Laws():
                return [f"laws-{chosen.kernels}{'' if chosen.energy_distance is None else '-energy'}"]
            case kinds.Simoncelli():
                return [f"simoncelli-{chosen.level}{_riesz_name(chosen.riesz)}"]
            case _:
                return [chosen.filter.replace("_", "")]

    def images(self, prepared: Prepared, wanted: Collection[str]) -> Iterator[tuple[str, Array]]:
        """The `wanted` ones, one at a time and in any order."""
        near_sighted = isinstance(self.chosen, kinds.Wavelet | kinds.PointFilter | kinds.BinaryPattern2D)
        if near_sighted and self.convention != "ibsi" and prepared.is_large:
            return ((name, self._in_slabs(prepared, name)) for name in wanted)
        return self._images(prepared, wanted)

    def _in_slabs(self, prepared: Prepared, name: str) -> Array:
        """So that a filter's intermediate images take little memory."""
        whole = None
        done = 0
        for slab in prepared.slabs():
            ((_, voxels),) = self._images(slab, [name])
            whole = np.empty(prepared.mask.shape, voxels.dtype) if whole is None else whole
            whole[done : done + len(voxels)] = voxels
            done += len(voxels)
        return np.asarray(whole)

    def _images(self, prepared: Prepared, wanted: Collection[str]) -> Iterator[tuple[str, Array]]:
        match chosen := self.chosen:
            case kinds.Wavelet():
                decompose = ibsi.undecimated_bands if self.convention == "ibsi" else periodic_bands
                yield from decompose(prepared, chosen, self.axes, wanted)
            case kinds.LaplacianOfGaussian():
                for name, sigma_mm in dict(zip(self.names, chosen.sigma_mm, strict=True)).items():
                    if name in wanted:
                        yield name, self._laplacian(prepared, chosen, sigma_mm)
            case kinds.BinaryPattern3D():
                patterns = binary_patterns_3d(prepared, chosen)
                for name in self.names:
                    if name in wanted:
                        yield name, next(patterns)
                    else:
                        next(patterns)
            case _:
                yield next(iter(wanted)), self._only_image(prepared)

    def _only_image(self, prepared: Prepared) -> Array:
        match chosen := self.chosen:
            case kinds.PointFilter():
                return point_filter(prepared, chosen.filter)
            case kinds.Gradient():
                return gradient_magnitude(prepared, chosen.per_mm)
            case kinds.BinaryPattern2D():
                return binary_patterns_2d(prepared, chosen, self.slice_axis)
            case kinds.Mean():
                return ibsi.local_mean(prepared.scan, prepared.box, chosen.width, self.axes, chosen.boundary)
            case kinds.Laws():
                return ibsi.laws(prepared, chosen, self.axes)
            case kinds.Gabor():
                return fourier.gabor(prepared, chosen, self.slice_axis)
            case kinds.Simoncelli():
                return fourier.simoncelli(prepared, chosen, self.axes)
            case _:
                return prepared.voxels

    def _laplacian(self, prepared: Prepared, chosen: kinds.LaplacianOfGaussian, sigma_mm: float) -> Array:
        scan = prepared.scan
        if self.convention != "ibsi":
            return recursive_laplacian(prepared, sigma_mm)
        if not chosen.riesz:
            return ibsi.laplacian(scan, prepared.box, chosen, sigma_mm, self.axes)
        whole = ibsi.laplacian(scan, scan.grid.whole, chosen, sigma_mm, self.axes)
        return fourier.riesz(whole, chosen.riesz, self.axes)[prepared.box]


def _riesz_name(orders: tuple[int, ...] | None) -> str:
    return "-riesz-" + "-".join(map(str, orders)) if orders else ""
