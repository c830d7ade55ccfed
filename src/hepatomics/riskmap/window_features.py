"""The features of all windows, equal to those of a region placed at each."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.errors import InputError, collecting_notes
from hepatomics.features import compute_features
from hepatomics.features.layout import measured_spacing_mm
from hepatomics.features.pipeline import filtered_images
from hepatomics.features.preprocess import LazyImage, Prepared, prepare
from hepatomics.features.schedule import Schedule, make_schedule
from hepatomics.features.stack import measure_stack
from hepatomics.regions.derive import Scan, derive_region
from hepatomics.riskmap.windows import Windows
from hepatomics.spatial import Image
from hepatomics.spatial.grid import corner_of
from hepatomics.study.features import FeatureSettings
from hepatomics.study.regions import RegionRule

_VOXELS_AT_ONCE = 400_000
_SLAB_VOXELS = 2_000_000

Progress = Callable[[int, int], None]


def share_images(settings: FeatureSettings, rule: RegionRule, names: Sequence[str], planar: bool) -> bool:
    """Whether the scan can be prepared once for all windows, which is many times quicker than once for each."""
    relative = settings.resegment and (settings.resegment.fraction_of_maximum or settings.resegment.sd_from_mean)
    own_image = settings.resample_mm or settings.crop_first or rule.largest_slice
    return not (relative or own_image or make_schedule(settings, planar, names).margin_mm)


def measure_windows(
    image: Image,
    windows: Windows,
    settings: FeatureSettings,
    rule: RegionRule,
    names: Sequence[str],
    progress: Progress,
    few: bool = False,
) -> NDArray[np.float64]:
    """Windows × names, with a row of NaN for a window that is mostly outside the liver or that the engine refuses.

    For a `few` windows it does not pay to filter the whole liver.
    """
    values = np.full((len(windows.centres), len(names)), np.nan)
    with collecting_notes():
        shared = not few and share_images(settings, rule, names, image.grid.planar)
        left = _on_shared_images(image, windows, settings, names, values, progress) if shared else range(len(values))
        if left and settings.normalise and not rule.largest_slice:
            image, settings = _normalised_once(image, settings)
        for done, row in enumerate(left, start=len(values) - len(left) + 1):
            values[row] = _alone(image, windows, windows.centres[row].tolist(), settings, rule, names)
            progress(done, len(values))
    return values


def _on_shared_images(
    image: Image,
    windows: Windows,
    settings: FeatureSettings,
    names: Sequence[str],
    values: NDArray[np.float64],
    progress: Progress,
) -> list[int]:
    """Filter the liver slab by slab, and cut the windows from that. Returns the rows that need more care."""
    grid = image.grid
    schedule = make_schedule(settings, image.grid.planar, names)
    whole = prepare(image, windows.liver, settings)
    left = []
    # With more voxels than this, a window can neither be too small for the engine nor lie in one line or slice.
    slight = max(settings.minimum_voxels, math.prod(sorted(size for size in windows.shape.shape if size > 1)[1:]))
    for rows in _slabs(windows):
        centres = windows.centres[rows]
        tight = grid.box_between(centres.min(axis=0), centres.max(axis=0) + 1)
        slab = _Slab(windows, replace(whole, box=grid.padded(tight, windows.reach)))
        counts, lacking = slab.count(centres)
        plain = (counts > slight) & ~lacking
        left += rows[~plain & (counts >= windows.least_voxels)].tolist()
        chosen = rows[plain & (counts >= windows.least_voxels)]
        for done, (batch, columns, found) in slab.measure(chosen, schedule):
            values[batch[:, None], [names.index(name) for name in columns]] = found
            progress(max(int(rows[0] + done * len(rows)) - len(left), 0), len(values))
    progress(len(values) - len(left), len(values))
    return left


def _slabs(windows: Windows) -> list[NDArray[np.intp]]:
    """The rows of the windows in each slab of slices, so that filters need little memory."""
    _, height, width = windows.liver.mask.shape
    slab_of = windows.centres[:, 0] // max(_SLAB_VOXELS // max(height * width, 1), len(windows.shape))
    return [np.flatnonzero(slab_of == slab) for slab in np.unique(slab_of)]


class _Slab:
    def __init__(self, windows: Windows, prepared: Prepared) -> None:
        self._windows = windows
        self._prepared = prepared
        self._liver = windows.liver.mask_in(prepared.box)
        self._corner = corner_of(prepared.box)
        self._inside = self._tiles(self._liver)

    def count(self, centres: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Each window's voxels in the liver, and whether some of them have no usable value."""
        shape = self._windows.shape
        starts = np.ascontiguousarray(centres - self._corner)
        counts = _overlaps(self._padded(self._liver), shape, starts)
        if not (unknown := self._liver & ~self._prepared.mask).any():
            return counts, np.zeros(len(counts), dtype=np.bool_)
        return counts, _overlaps(self._padded(unknown), shape, starts) > 0

    def measure(
        self, rows: NDArray[np.intp], schedule: Schedule
    ) -> Iterator[tuple[float, tuple[NDArray[np.intp], list[str], NDArray[np.float64]]]]:
        """The share of the work that is done, and a block of features with its rows and names."""
        windows = self._windows
        spacing_mm = measured_spacing_mm(windows.liver.grid)
        size = max(_VOXELS_AT_ONCE // windows.shape.size, 1)
        images = len(schedule.measurements) - 1
        for number, (prefix, plan, filtered) in enumerate(filtered_images(self._prepared, schedule)):
            voxels = self._tiles(filtered)
            names = [f"{prefix}_{name}" for name in plan.names]
            for first in range(0, len(rows), size):
                batch = rows[first : first + size]
                starts = tuple((windows.centres[batch] - self._corner).T)
                found = measure_stack(voxels[starts], self._inside[starts] & windows.shape, spacing_mm, plan)
                yield (number + (first + len(batch)) / len(rows)) / images, (batch, names, found)

    def _tiles(self, volume: NDArray[Any]) -> NDArray[Any]:
        return sliding_window_view(self._padded(volume), self._windows.shape.shape)

    def _padded(self, volume: NDArray[Any]) -> NDArray[Any]:
        """A window may overhang the scan."""
        return np.ascontiguousarray(np.pad(volume, [(far, far) for far in self._windows.reach]))


@kernel
def _overlaps(mask: NDArray[np.bool_], shape: NDArray[np.bool_], starts: NDArray[np.intp]) -> NDArray[np.intp]:
    counts = np.zeros(len(starts), np.intp)
    for row in range(len(starts)):
        count = 0
        for z in range(shape.shape[0]):
            for y in range(shape.shape[1]):
                line, own = mask[starts[row, 0] + z, starts[row, 1] + y, starts[row, 2] :], shape[z, y]
                for x in range(len(own)):
                    count += line[x] & own[x]
        counts[row] = count
    return counts


def _alone(
    image: Image, windows: Windows, centre: list[int], settings: FeatureSettings, rule: RegionRule, names: Sequence[str]
) -> list[float] | float:
    window = windows.region(centre)
    if window.voxel_count < windows.least_voxels:
        return math.nan
    try:
        found = compute_features(*derive_region(Scan(image, window), rule, "window"), settings, names)
    except InputError:
        return math.nan
    return [found[name] for name in names]


def _normalised_once(image: Image, settings: FeatureSettings) -> tuple[Image, FeatureSettings]:
    assert settings.normalise
    scan = LazyImage(image.grid, image.voxels.__getitem__).normalised(
        settings.normalise.scale, settings.normalise.clip_sd
    )
    return replace(image, voxels=scan.read(scan.grid.whole)), settings.model_copy(update={"normalise": None})
