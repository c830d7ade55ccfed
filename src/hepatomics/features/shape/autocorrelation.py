"""Moran's I and Geary's C. Their sums over all pairs of voxels are convolutions, so they are taken in Fourier space."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from hepatomics.features.arrays import Floats, Mask


def moran_and_geary(voxels: NDArray[Any], mask: Mask, spacing_mm: tuple[float, ...]) -> tuple[float, float]:
    """Both are 1 for a flat region."""
    values = voxels[mask].astype(np.float64)
    if np.ptp(values) == 0:
        return 1.0, 1.0
    values -= values.mean()
    halves = [fft.next_fast_len(size) for size in mask.shape]
    spectrum = _weight_spectrum(halves, spacing_mm)
    mirrored = np.ix_(*(half - np.abs(np.arange(2 * half) - half) for half in halves[:2]))

    field = np.zeros(mask.shape)
    transforms = []
    for power in range(3):
        field[mask] = values**power
        transforms.append(fft.rfft(field, 2 * halves[2]))
    weights = products = squares = 0.0
    for k in range(halves[2] + 1):
        ones, centred, squared = (fft.fft2(part[..., k], [2 * half for half in halves[:2]]) for part in transforms)
        gain = spectrum[..., k][mirrored] * (1 if k in (0, halves[2]) else 2)
        weighted = gain * ones
        weights += np.vdot(ones, weighted).real
        squares += np.vdot(squared, weighted).real
        products += np.vdot(centred, gain * centred).real
    scale = weights * float(values @ values)
    return len(values) * products / scale, (len(values) - 1) * (squares - products) / scale


def _weight_spectrum(halves: list[int], spacing_mm: tuple[float, ...]) -> Floats:
    """The weights are even along each axis, so their spectrum is the cosine transform of one octant."""
    z, y, x = np.ix_(*(np.arange(half + 1) * step for half, step in zip(halves, spacing_mm, strict=True)))
    squares = z**2 + y**2 + x**2
    squares[0, 0, 0] = np.inf
    return np.asarray(fft.dctn(squares**-0.5, type=1, overwrite_x=True))
