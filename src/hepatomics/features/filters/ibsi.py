"""IBSI's filters that are products of one kernel for each axis: mean, Laplacian of Gaussian, Laws and wavelets."""

import itertools
import math
import re
from collections.abc import Collection, Iterator, Sequence
from functools import reduce

import numpy as np

from hepatomics.features.filters.convolve import Block
from hepatomics.features.filters.wavelet import band_names, wavelet_taps
from hepatomics.features.preprocess import LazyImage, Prepared
from hepatomics.features.preprocess.scan import Array
from hepatomics.spatial import Box
from hepatomics.spatial.grid import shifted
from hepatomics.study.filters import LaplacianOfGaussian, Laws, Wavelet

_LAWS = {
    "L3": (1, 2, 1),
    "E3": (-1, 0, 1),
    "S3": (-1, 2, -1),
    "L5": (1, 4, 6, 4, 1),
    "E5": (-1, -2, 0, 2, 1),
    "S5": (-1, 0, 2, 0, -1),
    "W5": (-1, 2, 0, -2, 1),
    "R5": (1, -4, 6, -4, 1),
}


def separable(scan: LazyImage, box: Box, kernels: dict[int, Array], boundary: str) -> Array:
    """Convolve with a kernel of odd length along each of the given axes."""
    reach = [len(kernels[axis]) // 2 if axis in kernels else 0 for axis in range(3)]
    block = Block.of(scan.extended(box, reach, boundary))
    for axis in sorted(kernels):
        block = block.convolved(kernels[axis], axis)
    return block.voxels


def local_mean(scan: LazyImage, box: Box, width: int, axes: tuple[int, ...], boundary: str) -> Array:
    return np.asarray(separable(scan, box, dict.fromkeys(axes, np.ones(width)), boundary) / width ** len(axes))


def laplacian(scan: LazyImage, box: Box, chosen: LaplacianOfGaussian, sigma_mm: float, axes: tuple[int, ...]) -> Array:
    """Derivatives are per voxel, as in IBSI's manual."""
    smooth = {}
    curved = {}
    for axis in axes:
        sigma = sigma_mm / scan.grid.spacing_mm[axis]
        reach = math.floor(chosen.cutoff_sigmas * sigma + 0.5)
        squares = (np.arange(-reach, reach + 1) / sigma) ** 2
        smooth[axis] = np.exp(-squares / 2) / (math.sqrt(2 * math.pi) * sigma)
        curved[axis] = smooth[axis] * (squares - 1) / sigma**2
    return np.asarray(sum(separable(scan, box, smooth | {axis: curved[axis]}, chosen.boundary) for axis in axes))


def laws(prepared: Prepared, chosen: Laws, axes: tuple[int, ...]) -> Array:
    kernels = [np.array(_LAWS[name]) / math.hypot(*_LAWS[name]) for name in re.findall("..", chosen.kernels)]

    def response(box: Box) -> Array:
        return _pooled(prepared.scan, box, [kernels], axes, chosen.boundary, chosen.rotations)

    if chosen.energy_distance is None:
        return response(prepared.box)
    magnitude = LazyImage(prepared.scan.grid, lambda box: np.abs(response(box)))
    return local_mean(magnitude, prepared.box, 2 * chosen.energy_distance + 1, axes, chosen.boundary)


def undecimated_bands(
    prepared: Prepared, wavelet: Wavelet, axes: tuple[int, ...], wanted: Collection[str]
) -> Iterator[tuple[str, Array]]:
    """Each level works on the coarse band of the one before, with twice the distance between its taps."""
    taps = wavelet_taps(wavelet.wavelet)
    for name, (level, letters) in band_names(wavelet, len(axes)).items():
        if name in wanted:
            stages = ["L" * len(axes)] * (level - 1) + [letters]
            kernels = [[_dilated(taps[letter], 2**index) for letter in stage] for index, stage in enumerate(stages)]
            yield name, _pooled(prepared.scan, prepared.box, kernels, axes, wavelet.boundary, wavelet.rotations)


def _dilated(taps: Array, step: int) -> Array:
    """Zeros after each tap, and one more to make the length odd."""
    spread = np.zeros(len(taps) * step + 1)
    spread[:-1:step] = taps
    return spread


def _pooled(
    scan: LazyImage,
    box: Box,
    stages: Sequence[Sequence[Array]],
    axes: tuple[int, ...],
    boundary: str,
    pooling: str | None,
) -> Array:
    """`stages` are applied in turn, and each has a kernel for x, y and z."""
    reach = sum(max(len(kernel) for kernel in stage) // 2 for stage in stages)
    around = scan.grid.padded(box, tuple(reach * (axis in axes) for axis in range(3)))
    if boundary != "periodic":
        # Read once for all rotations, since reading may mean interpolating.
        scan = scan.cropped(around)
        box = shifted(box, [-wide.start for wide in around])

    def response(order: Sequence[int], signs: Sequence[int]) -> Array:
        def stage_of(source: LazyImage, stage: Sequence[Array]) -> LazyImage:
            kernels = {axis: stage[index][::sign] for axis, index, sign in zip(axes[::-1], order, signs, strict=True)}
            return LazyImage(source.grid, lambda part: separable(source, part, kernels, boundary))

        return reduce(stage_of, stages, scan).read(box)

    turns = _rotations(len(axes))[: None if pooling else 1]
    responses = (response(*turn) for turn in turns)
    return reduce(np.maximum, responses) if pooling == "max" else np.asarray(sum(responses) / len(turns))


def _rotations(dimensions: int) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Right-angle rotations, as an order of the axes and a sign for each. The first changes nothing.

    >>> len(_rotations(2)), len(_rotations(3))
    (4, 24)
    """
    turns = itertools.product(itertools.permutations(range(dimensions)), itertools.product((1, -1), repeat=dimensions))
    return [(order, signs) for order, signs in turns if np.linalg.det(np.eye(dimensions)[list(order)] * signs) > 0]
