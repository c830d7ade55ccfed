"""PyRadiomics' Laplacian of Gaussian, which is ITK's recursive one."""

import math

import numpy as np

from hepatomics.features.preprocess import Prepared
from hepatomics.features.preprocess.operators import along, folded_matrix
from hepatomics.features.preprocess.scan import TOO_WIDE, Array, check_size

# The recursive filter's tails fall more slowly than a Gaussian's: to 1e-10 at this distance.
_REACH_SIGMAS = 17
_NARROWEST_SIGMA = 0.01
# Two damped waves fit the Gaussian (first row) and its second derivative: Farnebäck and Westin 2006, after Deriche.
_FREQUENCIES = (0.6681, 2.0787)
_DECAYS = (-1.3932, -1.3732)
_COSINES = np.array([[1.3530, -0.3531], [-1.3563, 0.3446]])
_SINES = np.array([[1.8151, 0.0902], [5.2318, -2.2355]])


def recursive_laplacian(prepared: Prepared, sigma_mm: float) -> Array:
    scan = prepared.scan
    spacing_mm = prepared.scan.grid.spacing_mm
    check_size([2 * _REACH_SIGMAS * sigma_mm / min(spacing_mm), 2 * max(scan.grid.shape)], *TOO_WIDE)
    around = scan.grid.padded(prepared.box, tuple(math.ceil(_REACH_SIGMAS * sigma_mm / mm) + 2 for mm in spacing_mm))
    voxels = np.ascontiguousarray(scan.known(around), dtype=np.float64)

    smoothing = {}
    curving = {}
    for axis in scan.axes:
        smooth, curved = _responses(max(sigma_mm / spacing_mm[axis], _NARROWEST_SIGMA))
        smoothing[axis] = _matrix(smooth, prepared.box[axis], around[axis])
        curving[axis] = _matrix(curved * sigma_mm**2, prepared.box[axis], around[axis])
    total = np.zeros(prepared.mask.shape, dtype=np.float32)
    # ITK's order of passes, and its rounding to float32 after each, so that voxels fall into the same bins.
    for axis in scan.axes[::-1]:
        term = along(voxels, curving[axis], axis)
        for other in scan.axes[::-1]:
            if other != axis:
                term = along(_rounded(term), smoothing[other], other)
        term = _rounded(term)
        term *= 1 / spacing_mm[axis] ** 2
        term += total
        total[...] = term
    return total


def _rounded(values: Array) -> Array:
    return np.asarray(np.positive(values, out=values, dtype=np.float32, casting="same_kind"))


def _responses(sigma: float) -> tuple[Array, Array]:
    """The Gaussian and its second derivative, from the centre out to both sides, for a `sigma` in voxels."""
    reach = math.ceil(2 * _REACH_SIGMAS * sigma) + 2
    steps = np.abs(np.arange(-reach, reach + 1))
    phases = np.outer(_FREQUENCIES, steps / sigma)
    decays = np.exp(np.outer(_DECAYS, steps / sigma))
    smooth, curved = _COSINES @ (np.cos(phases) * decays) + _SINES @ (np.sin(phases) * decays)
    smooth /= smooth.sum()
    curved -= curved.sum() * smooth
    # For a narrow filter the centre has lost its digits in that difference; the taps must add up to zero.
    curved[reach] = -2 * curved[:reach].sum()
    return smooth, 2 * curved / (steps**2 @ curved)


def _matrix(response: Array, span: slice, around: slice) -> Array:
    """Beyond `around`, a line repeats its ends."""
    reach = len(response) // 2
    size = around.stop - around.start
    rows = np.arange(span.start, span.stop) - around.start
    return folded_matrix(np.clip(rows[:, None] + np.arange(-reach, reach + 1), 0, size - 1), response, size)
