"""Whether two scans are reconstructions of one acquisition. Headers can rule that out, but only pixels show it."""

import numpy as np
from scipy import ndimage

from hepatomics.pacs.coarse import CoarseScan
from hepatomics.pacs.scan_headers import ScanHeader, seconds_between

_SAME_MOMENT_SECONDS = 8
_SAME_HU = 12
_LEAST_OVERLAP = 0.8
_LEAST_POINTS = 200


def repeats(scan: CoarseScan, header: ScanHeader, kept: CoarseScan, kept_header: ScanHeader) -> bool:
    """Whether `scan` shows nothing that `kept` does not."""
    if header.modality != kept_header.modality:
        return False
    times = (kept_header.acquired, header.acquired)
    if times[0] is not None and times[1] is not None and abs(seconds_between(times[0], times[1])) > _SAME_MOMENT_SECONDS:
        return False
    if header.reading.phase and kept_header.reading.phase not in (None, header.reading.phase):
        return False
    if np.array_equal(scan.values, kept.values) and np.array_equal(scan.corner_mm, kept.corner_mm):
        return True
    return header.modality == "CT" and _has_same_tissue(scan, kept)


def _has_same_tissue(scan: CoarseScan, kept: CoarseScan) -> bool:
    """Kernel and slice thickness change edges and noise. Contrast changes the even parts, if only the aorta's."""
    offsets = (scan.corner_mm - kept.corner_mm) / kept.spacing_mm
    heights = offsets[0] + np.arange(len(scan.values)) * scan.spacing_mm[0] / kept.spacing_mm[0]
    if np.mean((heights > -1) & (heights < len(kept.values))) < _LEAST_OVERLAP:
        return False
    own = scan.values[::2]
    points = np.argwhere(ndimage.minimum_filter(own, (1, 3, 3)) > 0) * (2, 1, 1)
    points = points[:: 1 + len(points) // 20_000]
    places = points * scan.spacing_mm / kept.spacing_mm + offsets
    theirs = ndimage.map_coordinates(kept.values, places.T, order=1, cval=np.nan)
    # Most pairs differ plainly, and are spared the filters.
    rough = scan.values[tuple(points.T)] - theirs
    if np.isfinite(rough).sum() < _LEAST_POINTS or np.nanmedian(np.abs(rough)) > 2 * _SAME_HU:
        return False
    smooth = scan.mean_over(scan.values, 15, 9, 9)
    is_even = (scan.mean_over(np.abs(scan.values - smooth), 5, 9, 9) < 25)[tuple(points.T)] & np.isfinite(rough)
    if is_even.sum() < _LEAST_POINTS:
        return False
    theirs = ndimage.map_coordinates(kept.mean_over(kept.values, 15, 9, 9), places[is_even].T, order=1)
    differences = np.abs(smooth[tuple(points[is_even].T)] - theirs)
    return bool(np.median(differences) < _SAME_HU / 3 and np.quantile(differences, 0.98) < _SAME_HU)
