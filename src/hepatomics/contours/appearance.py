"""What a lesion looks like, learnt from samples of it and of its surroundings. No unit or modality is assumed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.spatial import Box, Image

_BINS = 64
# The kernel of the intensity densities, as a share of the samples' range.
_BANDWIDTH = 0.04
# An intensity that was seen on neither side is more likely another tissue than the lesion.
_UNSEEN = 0.05


@dataclass(frozen=True, eq=False)
class Appearance:
    """`mixture` is 0 for a lesion that is only brighter or only darker than its surroundings.

    It rises to 0.5 for one that is both, as with an enhancing rim and a necrotic core.
    """

    levels: NDArray[np.float64]
    evidence: NDArray[np.float64]
    mixture: float

    def evidence_of(self, intensities: NDArray[Any]) -> NDArray[np.float64]:
        """From −1 (outside) to 1 (inside), and 0 where the intensity is unknown."""
        return np.asarray(np.nan_to_num(np.interp(intensities, self.levels, self.evidence), copy=False))


def learn_appearance(inside: NDArray[Any], outside: NDArray[Any]) -> Appearance:
    sides = [side[np.isfinite(side)].astype(np.float64) for side in (inside, outside)]
    silent = Appearance(np.arange(2.0), np.zeros(2), 0.0)
    if not all(side.size for side in sides):
        return silent
    # Gas, bone or metal beside a faint lesion must not squeeze the intensities that matter into one bin.
    low, high = np.percentile(sides[0], [1, 99])
    nearest = np.percentile(np.abs(sides[1] - np.median(sides[0])), 40)
    spread = max(high - low, nearest, np.ptp(np.percentile(np.concatenate(sides), [1, 99])) / 100)
    # Interpolation leaves rounding errors in an image of one value.
    if spread <= 1e-6 * abs(high):
        return silent
    levels = np.linspace(low - spread, high + spread, _BINS)
    step = levels[1] - levels[0]
    densities = []
    for side in sides:
        bins = np.clip(np.rint((side - levels[0]) / step), 0, _BINS - 1).astype(np.intp)
        shares = np.bincount(bins, minlength=_BINS) / side.size
        densities.append(ndimage.gaussian_filter1d(shares, _BANDWIDTH * spread / step))
    lesion, surroundings = densities
    surroundings = surroundings + _UNSEEN / _BINS
    excess = np.maximum(lesion - surroundings, 0)
    darker = float(excess[levels < np.median(sides[1])].sum())
    brighter = float(excess.sum()) - darker
    mixture = min(darker, brighter) / (darker + brighter or 1)
    return Appearance(levels, (lesion - surroundings) / (lesion + surroundings), mixture)


def known_voxels(image: Image, box: Box) -> NDArray[np.float32]:
    """A copy of the box, in which padding and infinities are NaN."""
    voxels = image.voxels[box].astype(np.float32)
    voxels[np.isinf(voxels)] = np.nan
    if image.padding is not None:
        voxels[image.padding[box]] = np.nan
    return voxels


def smoothed(voxels: NDArray[np.float32], sigma_voxels: NDArray[np.float64]) -> NDArray[np.float32]:
    """Gaussian smoothing in which unknown voxels neither count nor spread."""

    def blur(values: NDArray[np.float32]) -> NDArray[np.float32]:
        sigmas = np.where(np.array(values.shape) > 1, sigma_voxels, 0)
        return np.asarray(ndimage.gaussian_filter(values, sigmas, mode="nearest", truncate=2.5))

    known = np.isfinite(voxels)
    if known.all():
        return blur(voxels)
    weights = blur(known.astype(np.float32))
    return np.divide(blur(np.nan_to_num(voxels)), weights, out=np.full_like(voxels, np.nan), where=weights > 0.25)
