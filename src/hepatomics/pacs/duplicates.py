"""Whether two scans are reconstructions of one acquisition. Headers can rule that out, but only pixels show it."""

import numpy as np
from scipy import ndimage

from hepatomics.pacs.coarse import CoarseScan
from hepatomics.pacs.evidence import ScanEvidence
from hepatomics.pacs.scan_headers import seconds_between

_SAME_MOMENT_SECONDS = 8
_SAME_HU = 12
_LEAST_OVERLAP = 0.8
_LEAST_POINTS = 200


def repeats(scan: CoarseScan, evidence: ScanEvidence, kept: CoarseScan, kept_evidence: ScanEvidence) -> bool:
    """Whether `scan` shows nothing that `kept` does not."""
    header = evidence.header
    kept_header = kept_evidence.header
    if header.modality != kept_header.modality:
        return False
    if kept_header.spectral and not header.spectral and (kept_header.is_sharp or not header.is_sharp):
        return False
    times = (kept_header.acquired, header.acquired)
    if (
        times[0] is not None
        and times[1] is not None
        and abs(seconds_between(times[0], times[1])) > _SAME_MOMENT_SECONDS
    ):
        return False
    if header.reading.phase and kept_header.reading.phase not in (None, header.reading.phase):
        return False
    if np.array_equal(scan.values, kept.values) and np.array_equal(scan.corner_mm, kept.corner_mm):
        return True
    if (own := evidence.enhancement) and (theirs := kept_evidence.enhancement):
        is_aorta_alike = abs(own.aorta_hu - theirs.aorta_hu) < _SAME_HU + 0.1 * own.aorta_hu
        if not is_aorta_alike or abs(own.liver_hu - theirs.liver_hu) > _SAME_HU / 2:
            return False
    return header.modality == "CT" and _has_same_tissue(scan, kept)


def _has_same_tissue(scan: CoarseScan, kept: CoarseScan) -> bool:
    """Kernel and slice thickness change edges and noise. Contrast changes the even parts."""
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
    smooth = scan.mean_over(scan.values, 25, 15, 15)
    is_even = (scan.mean_over(np.abs(scan.values - smooth), 25, 15, 15) < 30)[tuple(points.T)] & np.isfinite(rough)
    if is_even.sum() < _LEAST_POINTS:
        return False
    theirs = ndimage.map_coordinates(kept.mean_over(kept.values, 25, 15, 15), places[is_even].T, order=1)
    differences = np.abs(smooth[tuple(points[is_even].T)] - theirs)
    return bool(np.median(differences) < _SAME_HU / 3 and np.quantile(differences, 0.98) < _SAME_HU)
