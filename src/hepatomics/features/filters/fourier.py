"""IBSI's filters that are applied in the frequency domain: Gabor, Simoncelli and Riesz."""

import math
from collections.abc import Sequence

import numpy as np

from hepatomics.features.preprocess import Prepared
from hepatomics.features.preprocess.scan import Array, check_size
from hepatomics.spatial.grid import shape_of
from hepatomics.study.filters import Gabor, Simoncelli

_GABOR_REACH_SIGMAS = 6


def gabor(prepared: Prepared, chosen: Gabor, slice_axis: int) -> Array:
    planar = prepared.scan.grid.planar
    normals = (0,) if planar else (0, 1, 2) if chosen.three_planes else (slice_axis,)
    # Opposite directions give the same strength, so half a turn covers all.
    step = chosen.angle_step_degrees
    turns = np.arange(0, (180 if 180 % step < 1e-9 else 360) - 1e-9, step) if step else np.zeros(1)
    angles = np.radians(chosen.angle_degrees + turns)
    return np.asarray(sum(_gabor_in_plane(prepared, chosen, normal, angles) for normal in normals) / len(normals))


def _gabor_in_plane(prepared: Prepared, chosen: Gabor, normal: int, angles: Array) -> Array:
    from scipy import fft

    spacing_mm = prepared.scan.grid.spacing_mm
    down, across = [axis for axis in range(3) if axis != normal]
    reach_mm = _GABOR_REACH_SIGMAS * chosen.sigma_mm * max(1, 1 / chosen.aspect)
    reach = [math.ceil(reach_mm / spacing_mm[axis]) * (axis != normal) for axis in range(3)]
    planes = np.moveaxis(prepared.scan.extended(prepared.box, reach, chosen.boundary), normal, 0)
    y = np.arange(-reach[down], reach[down] + 1)[:, None] * spacing_mm[down]
    x = np.arange(-reach[across], reach[across] + 1) * spacing_mm[across]
    size = [fft.next_fast_len(length) for length in planes.shape[1:]]
    spectra = []
    for angle in angles:
        along = x * math.cos(angle) + y * math.sin(angle)
        aside = x * math.sin(angle) - y * math.cos(angle)
        window = -(along**2 + (chosen.aspect * aside) ** 2) / (2 * chosen.sigma_mm**2)
        spectra.append(fft.fft2(np.exp(window + 2j * math.pi * along / chosen.wavelength_mm), size))
    rows = slice(2 * reach[down], planes.shape[1])
    columns = slice(2 * reach[across], planes.shape[2])
    strength = np.zeros(prepared.mask.shape)
    for plane, total in zip(planes, np.moveaxis(strength, normal, 0), strict=True):
        spectrum = fft.fft2(plane, size)
        for wave in spectra:
            total += np.abs(fft.ifft(fft.ifft(spectrum * wave, overwrite_x=True)[:, columns], axis=0)[rows])
    return strength / len(angles)


def simoncelli(prepared: Prepared, chosen: Simoncelli, axes: tuple[int, ...]) -> Array:
    from scipy import fft

    scan = prepared.scan
    box = tuple(scan.grid.whole[axis] if axis in axes else prepared.box[axis] for axis in range(3))
    check_size(shape_of(box), "The Simoncelli filter", "Choose a coarser voxel size.")
    voxels = scan.known(box).astype(np.float64)
    # IBSI's consensus maps sample the filter evenly from −π to π, and not at the transform's own frequencies.
    frequencies = [
        np.fft.ifftshift(np.linspace(-np.pi, np.pi, voxels.shape[axis])).reshape(np.roll([-1, 1, 1], axis))
        for axis in axes
        if voxels.shape[axis] > 1
    ]
    radius = np.sqrt(sum(axis**2 for axis in frequencies)) * 2**chosen.level / np.pi
    transfer = np.where((radius >= 0.5) & (radius <= 2), np.cos(np.pi / 2 * np.log2(np.maximum(radius, 0.5))), 0)
    response = fft.ifftn(fft.fftn(voxels, axes=axes) * transfer, axes=axes, overwrite_x=True).real
    if chosen.riesz:
        response = riesz(response, chosen.riesz, axes)
    return np.asarray(response[tuple(prepared.box[axis] if axis in axes else slice(None) for axis in range(3))])


def riesz(voxels: Array, orders: Sequence[int], axes: tuple[int, ...]) -> Array:
    """`orders` are along x, y and z."""
    from scipy import fft

    frequencies = [np.fft.fftfreq(voxels.shape[axis]).reshape(np.roll([-1, 1, 1], axis)) for axis in axes[::-1]]
    radius = np.sqrt(sum(axis**2 for axis in frequencies))
    radius[radius == 0] = 1
    spectrum = fft.fftn(voxels, axes=axes)
    spectrum *= (-1j) ** sum(orders) * math.sqrt(math.factorial(sum(orders)) / math.prod(map(math.factorial, orders)))
    for axis, order in zip(frequencies, orders, strict=True):
        spectrum *= (axis / radius) ** order
    return np.asarray(fft.ifftn(spectrum, axes=axes, overwrite_x=True).real)
