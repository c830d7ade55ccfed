"""From two diameters to an outline: the image's evidence along rays, within an elliptic prior.

Lengths without a unit are in the prior's frame, that is, shares of the lesion's radius.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from hepatomics.contours.appearance import Appearance, known_voxels, learn_appearance, smoothed
from hepatomics.contours.boxes import within
from hepatomics.contours.diameters import Ellipsoid, Floats, voxel_extent_mm
from hepatomics.contours.surface import LOG_RADII, StarSurface, fit_surface, rays
from hepatomics.spatial import Box, Grid, Image, Region
from hepatomics.spatial.grid import corner_of, shifted

# Standard deviations of a diameter's end, and of the pole that an end slice implies.
_END_ERROR = 0.05
_POLE_ERROR = 0.15
# The ring in which the surroundings are sampled.
_SURROUNDINGS = (1.05, 1.6)
# Smoothing is this many pixels where noise equals contrast, and no more than this share of the radius.
_SMOOTHING_PIXELS = 1.5
_MOST_SMOOTHING = 0.08
# A ray's log likelihood: for a clear edge of this width, and for each radius of lesion or of other tissue passed.
# Lesion counts for less, so that a vessel or a wall of the same density does not draw the outline along it.
_EDGE_WIDTH = 0.12
_EDGE_GAIN = 8.0
_LESION_GAIN = 3.0
_TISSUE_LOSS = 10.0
# How many independent rays a perfectly distinct lesion is worth, in a volume and in a picture.
_RAYS_IN_VOLUME = 80.0
_RAYS_IN_PICTURE = 8.0
# How many standard deviations from the surface a voxel's own intensity can still decide.
_VOXEL_SAY = 2.0
# Trust in the image rises faster than its contrast, which is never quite 0 on noise.
_TRUST_POWER = 1.5
# A halo's likely width, and the width from which single voxels no longer show where the reader's edge is.
_HALO_WIDTH = 0.25
_THIN_HALO = 0.1
# The widest seam within a mixed lesion, and the `Appearance.mixture` from which seams are ignored in full.
_SEAM_WIDTH = 0.35
_CLEAR_MIXTURE = 0.15


def draft_region(image: Image, prior: Ellipsoid, poles_mm: Sequence[Floats], limits: Box) -> Region:
    """`poles_mm` are where the lesion is known to end, above or below the diameters. It stays within `limits`."""
    prior = prior.reaching(poles_mm)
    poles = prior.to_frame(np.reshape(poles_mm, (-1, 3)))
    poles[:, 2] = np.copysign(np.clip(np.abs(poles[:, 2]), 0.5, 2), poles[:, 2])
    pixel_mm = min(voxel_extent_mm(image.grid, axis) for axis in prior.axes_mm[:2] / prior.radii_mm[:2, None])
    pixel = pixel_mm / prior.radii_mm[1]
    end_errors = np.full(len(prior.ends), np.hypot(_END_ERROR, pixel / 3))
    oval = fit_surface(None, prior.ends, end_errors, 0, flat=True).points()

    directions, _ = rays(prior.flat)
    box = _box_around(image.grid, prior.to_patient(directions * np.exp(LOG_RADII[-1])))
    crop, appearance, trust = _studied(Image(known_voxels(image, box), image.grid.cropped(box)), prior, oval, pixel)

    def likelihood(towards: Floats) -> Floats:
        points_mm = prior.to_patient(towards[:, None] * np.exp(LOG_RADII)[:, None])
        return _edge_likelihood(appearance.evidence_of(_sample(crop, points_mm)), appearance.mixture)

    halo = _halo(likelihood(oval[_nearest(oval, prior.ends)]), end_errors[0])
    surface = fit_surface(
        likelihood(directions * np.exp(-halo)),
        np.concatenate([prior.ends, poles]),
        np.concatenate([end_errors, np.full(len(poles), _POLE_ERROR)]),
        trust * (_RAYS_IN_PICTURE if prior.flat else _RAYS_IN_VOLUME),
        prior.flat,
    )

    say = _VOXEL_SAY * trust * np.exp(-((halo / _THIN_HALO) ** 2))
    near = _box_around(crop.grid, prior.to_patient(surface.points(say)))
    score = _depth(surface, prior, crop.grid.cropped(near)) + say * appearance.evidence_of(crop.voxels[near])
    near = shifted(near, corner_of(box))
    allowed = within(limits, near)
    return Region.from_mask(_one_solid_piece(score[allowed]), image.grid, shifted(allowed, corner_of(near)))


def _studied(crop: Image, prior: Ellipsoid, oval: Floats, pixel: float) -> tuple[Image, Appearance, float]:
    """The image smoothed as its noise needs, how the oval differs from the ring around it, and how clearly (0 to 1)."""
    inside = prior.to_patient(np.sqrt(np.linspace(0.02, 1, 24))[:, None, None] * oval)
    outside = prior.to_patient((np.linspace(*_SURROUNDINGS, 16) + pixel / 4)[:, None, None] * oval)
    lesion = _sample(crop, inside)
    noise = _median(np.abs(_sample(crop, inside + 2 * pixel * prior.axes_mm[1]) - lesion))
    contrast = abs(_median(lesion) - _median(_sample(crop, outside)))
    needed = _SMOOTHING_PIXELS * pixel * noise / max(contrast, noise / 10) if noise else 0.0
    sigma_mm = min(needed, max(_MOST_SMOOTHING, pixel)) * prior.radii_mm[1]
    crop = Image(smoothed(crop.voxels, sigma_mm / np.array(crop.grid.spacing_mm)), crop.grid)
    lesion = _sample(crop, inside)
    ring = _sample(crop, outside)
    appearance = learn_appearance(lesion, ring)
    # The median direction counts, since a capsule on one side does not make a faint lesion any easier to see.
    contrasts = (_mean_evidence(appearance, lesion.ravel()) - _mean_evidence(appearance, ring)) / 2
    return crop, appearance, max(_median(contrasts), 0) ** _TRUST_POWER


def _mean_evidence(appearance: Appearance, samples: Floats) -> Floats:
    counts = np.isfinite(samples).sum(axis=0)
    return np.asarray(appearance.evidence_of(samples).sum(axis=0) / np.where(counts, counts, np.nan))


def _edge_likelihood(evidence: Floats, mixture: float) -> Floats:
    """For each ray and each of `LOG_RADII`, the log likelihood that the lesion ends there."""
    step = LOG_RADII[1] - LOG_RADII[0]
    # Between a dark core and a bright rim lies a seam that looks like the surroundings, and is no edge.
    closed = ndimage.grey_closing(evidence, (1, round(_SEAM_WIDTH / step)), mode="nearest")
    evidence = evidence + min(mixture / _CLEAR_MIXTURE, 1) * (closed - evidence)
    width = _EDGE_WIDTH / step
    # A fall from 1 to −1 scores 1.
    edge = -ndimage.gaussian_filter1d(evidence, width, order=1, mode="nearest") * width * np.sqrt(np.pi / 2)
    gain = np.where(evidence > 0, _LESION_GAIN, _TISSUE_LOSS) * evidence * step
    return np.asarray(_EDGE_GAIN * edge + np.cumsum(gain, axis=1) - gain / 2)


def _halo(likelihood: Floats, error: float) -> float:
    """How far the diameters reach beyond the clearest edge, more than a slip explains: a rim that is to be included."""
    edges = special.softmax(likelihood - (LOG_RADII / _HALO_WIDTH) ** 2 / 2, axis=1) @ LOG_RADII
    return max(-float(np.median(edges)) - error, 0.0)


def _nearest(points: Floats, targets: Floats) -> NDArray[np.intp]:
    """The three points that are nearest to each target."""
    distances = np.linalg.norm(points - targets[:, None], axis=-1)
    return np.argsort(distances, axis=1)[:, :3].ravel()


def _median(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if known.size else 0.0


def _sample(image: Image, points_mm: Floats) -> Floats:
    """NaN beyond the image, where a ray then follows the prior."""
    indices = image.grid.to_index(points_mm)
    values = ndimage.map_coordinates(image.voxels, np.moveaxis(indices, -1, 0), np.float64, order=1, mode="nearest")
    values[((indices < -0.51) | (indices > np.array(image.grid.shape) - 0.49)).any(axis=-1)] = np.nan
    return np.asarray(values)


def _box_around(grid: Grid, points_mm: Floats) -> Box:
    indices = grid.to_index(points_mm)
    return grid.box_between(indices.min(axis=0) - 1, indices.max(axis=0) + 3)


def _depth(surface: StarSurface, prior: Ellipsoid, grid: Grid) -> NDArray[np.float32]:
    origin = prior.to_frame(np.array(grid.origin_mm)).astype(np.float32)
    steps = (grid.steps_mm @ np.linalg.inv(prior.axes_mm)).astype(np.float32)
    k, j, i = (index.astype(np.float32) for index in np.indices(grid.shape, sparse=True))
    x, y, z = (start + k * step[0] + j * step[1] + i * step[2] for start, step in zip(origin, steps.T, strict=True))
    return surface.depth_of(x, y, np.zeros_like(z) if prior.flat else z)


def _one_solid_piece(score: NDArray[Any]) -> NDArray[np.bool_]:
    """The largest piece, without holes. It has one voxel at least."""
    pieces, _ = ndimage.label(score >= min(0, score.max()))
    piece = pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()
    border = [(int(size > 1),) * 2 for size in piece.shape]
    gaps, _ = ndimage.label(np.pad(~piece, border, constant_values=True))
    unpadded = tuple(slice(pad, pad + size) for (pad, _), size in zip(border, piece.shape, strict=True))
    return np.asarray(piece | (gaps[unpadded] != gaps.flat[0]))
