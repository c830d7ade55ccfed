"""A smooth star-shaped surface: its log radius in each direction is a Gaussian process around the unit sphere."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from hepatomics.contours.diameters import Floats

_LATITUDES = 17
_LONGITUDES = 40
_DEGREE = 8
# The prior's standard deviations, in log radius: of lobes, and of the depth above and below the drawn slice.
_LOBES = 0.16
_DEPTH = 0.15
# How fast finer lobes lose power, and how far a real edge strays from the smooth surface.
_DECAY = 1.5
_ROUGHNESS = 0.06
_ROUNDS = 6
# The surface is sought between these multiples of the ellipsoid's radius.
LOG_RADII = np.linspace(np.log(0.25), np.log(2.2), 56)


@dataclass(frozen=True, eq=False)
class StarSurface:
    """The posterior mean and standard deviation of the log radius, by latitude and longitude."""

    log_radius: Floats
    doubt: Floats

    def points(self, doubts: float = 0.0) -> Floats:
        directions, _ = rays(flat=len(self.log_radius) == 1)
        return np.asarray(directions * np.exp(self.log_radius + doubts * self.doubt).reshape(-1, 1))

    def depth_of(self, x: NDArray[Any], y: NDArray[Any], z: NDArray[Any]) -> NDArray[np.float32]:
        """How far inside the surface each point lies, in standard deviations."""
        in_plane = np.hypot(x, y)
        row = np.arctan2(in_plane, z) * (len(self.log_radius) / np.pi) - 0.5
        column = np.arctan2(y, x) % (2 * np.pi) * (_LONGITUDES / (2 * np.pi))
        # One complex table interpolates both at once.
        table = (self.log_radius + 1j * self.doubt).astype(np.complex64)
        closed = np.column_stack([table, table[:, 0]])
        found = ndimage.map_coordinates(closed, [row, column], order=1, mode="nearest")
        return np.asarray((found.real - np.log(np.hypot(in_plane, z) + 1e-6)) / found.imag)


@cache
def rays(flat: bool) -> tuple[Floats, Floats]:
    """Unit directions, and each one's share of the circle or the sphere."""
    count = 1 if flat else _LATITUDES
    polar = np.repeat((np.arange(count) + 0.5) * np.pi / count, _LONGITUDES)
    azimuth = np.tile(np.arange(_LONGITUDES) * 2 * np.pi / _LONGITUDES, count)
    sine = np.sin(polar)
    return np.column_stack([sine * np.cos(azimuth), sine * np.sin(azimuth), np.cos(polar)]), sine / sine.sum()


def fit_surface(
    log_likelihood: Floats | None, landmarks: Floats, errors: Floats, weight: float, flat: bool
) -> StarSurface:
    """Each ray's likelihood over `LOG_RADII`, if any, becomes a Gaussian observation by repeated moment matching.

    The surface passes the `landmarks` within their `errors`. All rays together count as `weight` independent ones.
    """
    basis = _ray_basis(flat)
    shares = rays(flat)[1] * weight
    anchors = _basis(landmarks) / errors[:, None]
    prior_precision = np.eye(basis.shape[1]) + anchors.T @ anchors
    prior_pull = anchors.T @ (np.log(np.linalg.norm(landmarks, axis=1) + 1e-6) / errors)

    precision = np.zeros(len(basis))
    pull = np.zeros(len(basis))
    for round_number in range(_ROUNDS + 1):
        covariance = np.linalg.inv(prior_precision + (basis.T * (shares * precision)) @ basis)
        mean = basis @ (covariance @ (prior_pull + basis.T @ (shares * pull)))
        variance = ((basis @ covariance) * basis).sum(axis=1)
        if log_likelihood is None or round_number == _ROUNDS:
            break
        new_precision, new_pull = _observations(log_likelihood, mean, variance + _ROUGHNESS**2)
        precision = (precision + new_precision) / 2
        pull = (pull + new_pull) / 2
    mean = np.clip(mean, LOG_RADII[0], LOG_RADII[-1])
    doubt = np.sqrt(variance + _ROUGHNESS**2)
    return StarSurface(mean.reshape(-1, _LONGITUDES), doubt.reshape(-1, _LONGITUDES))


def _observations(log_likelihood: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The Gaussian observation, as precision and precision × value, that moves each ray as its likelihood does."""
    log_posterior = log_likelihood - (LOG_RADII - mean[:, None]) ** 2 / (2 * variance[:, None])
    posterior = special.softmax(log_posterior, axis=1)
    new_mean = posterior @ LOG_RADII
    new_variance = posterior @ LOG_RADII**2 - new_mean**2
    kept = np.clip(new_variance / variance, 0.05, 1)
    precision = (1 / kept - 1) / variance
    pull = new_mean / (kept * variance) - mean / variance
    blur = 1 + precision * _ROUGHNESS**2
    return precision / blur, pull / blur


@cache
def _ray_basis(flat: bool) -> Floats:
    return _basis(rays(flat)[0])


def _basis(points: Floats) -> Floats:
    """Real spherical harmonics and three terms for depth, scaled so that their coefficients are standard normal."""
    x, y, z = (points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)).T
    harmonics = special.sph_harm_y_all(_DEGREE, _DEGREE, np.arccos(z), np.arctan2(y, x))
    degrees = np.arange(_DEGREE + 1)
    power = (1 + degrees * (degrees + 1) / 6) ** -_DECAY
    power *= 4 * np.pi * _LOBES**2 / (power @ (2 * degrees + 1))
    columns = [_DEPTH * np.maximum(z, 0) ** 2, _DEPTH * np.minimum(z, 0) ** 2, _DEPTH * z**2]
    for degree in degrees:
        scaled = harmonics[degree, : degree + 1] * np.sqrt(power[degree])
        columns += [scaled[0].real, *np.sqrt(2) * scaled[1:].real, *np.sqrt(2) * scaled[1:].imag]
    return np.column_stack(columns)
