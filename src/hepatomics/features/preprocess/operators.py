"""Linear maps along one axis, as matrices: interpolation, and any filter with long tails.

A matrix has a row for each output sample and a column for each input sample. Only its band is multiplied, so time
stays linear in the number of voxels.
"""

from collections.abc import Sequence

import numpy as np

from hepatomics.features.preprocess.scan import Array, LazyImage

# A sample's influence on a cubic spline falls by a factor of 3.7 a voxel, to 2e-14 at this distance.
SPLINE_REACH = 24
_NEGLIGIBLE = 1e-14
_ROWS_AT_ONCE = 24


def along(voxels: Array, matrix: Array, axis: int) -> Array:
    voxels = np.ascontiguousarray(voxels, dtype=np.float64)
    result = np.empty((*voxels.shape[:axis], len(matrix), *voxels.shape[axis + 1 :]))
    outer = int(np.prod(voxels.shape[:axis]))
    source = voxels.reshape(outer, voxels.shape[axis], -1)
    target = result.reshape(outer, len(matrix), -1)
    matters = np.abs(matrix) >= _NEGLIGIBLE * np.abs(matrix).max()
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        used = np.flatnonzero(matters[rows].any(axis=0))
        band = slice(used[0], used[-1] + 1) if used.size else slice(0, 1)
        if axis == 2:
            np.matmul(source[:, band, 0], matrix[rows, band].T, out=target[:, rows, 0])
        else:
            np.matmul(matrix[rows, band], source[:, band], out=target[:, rows])
    return result


def along_each(voxels: Array, matrices: Sequence[Array]) -> Array:
    """The axis that shrinks most goes first, which leaves less for the others."""
    for axis in sorted(range(3), key=lambda axis: len(matrices[axis]) / voxels.shape[axis]):
        voxels = along(voxels, matrices[axis], axis)
    return voxels


def interpolated(scan: LazyImage, positions: Sequence[Array], cubic: bool) -> Array:
    """Values at all combinations of one fractional index for each axis."""
    box = surroundings(positions, SPLINE_REACH if cubic else 1, scan.grid.shape)
    weights = spline_weights if cubic else linear_weights
    matrices = [weights(axis - part.start, part.stop - part.start) for axis, part in zip(positions, box, strict=True)]
    return along_each(scan.known(box), matrices)


def surroundings(positions: Sequence[Array], reach: int, shape: Sequence[int]) -> tuple[slice, ...]:
    return tuple(
        slice(min(max(int(axis.min()) - reach, 0), size - 1), min(int(axis.max()) + reach + 2, size))
        for axis, size in zip(positions, shape, strict=True)
    )


def linear_weights(positions: Array, size: int) -> Array:
    """
    >>> linear_weights(np.array([0.25]), 3).tolist()
    [[0.75, 0.25, 0.0]]
    """
    return np.asarray(np.maximum(1 - np.abs(np.clip(positions, 0, size - 1)[:, None] - np.arange(size)), 0))


def spline_weights(positions: Array, size: int) -> Array:
    """The interpolating cubic spline of samples that are mirrored about the first and the last."""
    below = np.floor(positions).astype(np.intp)
    knots = np.arange(below.min() - 1, below.max() + 3)
    coefficients = spline_coefficients(knots, size)
    taps = spline_taps(positions - below)
    return np.asarray(sum(taps[k][:, None] * coefficients[below - below.min() + k] for k in range(4)))


def spline_coefficients(knots: Array, size: int) -> Array:
    """From samples to the B-spline's coefficients at consecutive `knots`, which may lie outside."""
    distances = np.arange(-SPLINE_REACH - 4, SPLINE_REACH + 5)
    period = max(2 * size - 2, 1)
    samples = (knots[:, None] + distances) % period
    return folded_matrix(
        np.minimum(samples, period - samples), np.sqrt(3) * (np.sqrt(3) - 2) ** np.abs(distances), size
    )


def folded_matrix(samples: Array, weights: Array, size: int) -> Array:
    """Each row of `samples` says where the `weights` go; those that meet on one sample add up."""
    cells = np.arange(len(samples))[:, None] * size + samples
    return np.bincount(cells.ravel(), np.tile(weights, len(samples)), len(samples) * size).reshape(-1, size)


def spline_taps(fraction: Array) -> Array:
    """The weights of the four coefficients around a position that lies `fraction` past the second."""
    rest = 1 - fraction
    inner = [4 - 3 * fraction**2 * (1 + rest), 4 - 3 * rest**2 * (1 + fraction)]
    return np.asarray(np.array([rest**3, *inner, fraction**3]) / 6)
