"""How far contrast has come in a CT: the attenuation of the aorta, the liver and the liver's veins."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from hepatomics.pacs.anatomy import aortic_path, liver_core, spinal_canal
from hepatomics.pacs.coarse import CoarseScan, Mask

_LIKE_LIVER_HU = 18
# More than arteries and specks of lipiodol or calcium fill, and less than the main veins do.
_VEINS_ML = 4
# A path whose values scatter more than this has strayed from the aorta.
_MOST_SCATTER = 0.45


@dataclass(frozen=True)
class ContrastFilling:
    """`veins_hu` is of the brightest wide vessels within the liver, and equals `liver_hu` if none stands out."""

    aorta_hu: float
    liver_hu: float
    veins_hu: float
    liver_ml: float = 0.0
    liver_span_mm: tuple[float, float] = (0.0, 0.0)


def measure_enhancement(scan: CoarseScan) -> ContrastFilling | None:
    """None unless spine, liver and aorta are all found."""
    canal = spinal_canal(scan)
    core = None if canal is None else liver_core(scan, canal)
    if canal is None or core is None:
        return None
    heights = np.flatnonzero(core.any(axis=(1, 2)))
    aorta = aortic_path(scan, canal, slice(heights[0], heights[-1] + 1))
    if aorta is None:
        return None
    low, aorta_hu, high = np.quantile(aorta.values_hu, [0.25, 0.5, 0.75]).tolist()
    if high - low > _MOST_SCATTER * aorta_hu:
        return None
    liver_hu = float(np.median(scan.values[core]))
    if liver_hu > 85 and aorta_hu < liver_hu:
        # An enhanced liver is never brighter than the blood that feeds it.
        return None
    bottom, top = (scan.corner_mm[0] + heights[[0, -1]] * scan.spacing_mm[0]).tolist()
    liver_ml = float(core.sum() * scan.spacing_mm.prod() / 1000)
    return ContrastFilling(aorta_hu, liver_hu, _veins_hu(scan, core, liver_hu, aorta_hu), liver_ml, (bottom, top))


def _veins_hu(scan: CoarseScan, core: Mask, liver_hu: float, aorta_hu: float) -> float:
    reach = np.array(scan.voxels_in(45, 70, 70))
    tight = ndimage.find_objects(core.view(np.uint8))[0]
    box = tuple(slice(max(axis.start - pad, 0), axis.stop + pad) for axis, pad in zip(tight, reach // 2, strict=True))
    values = scan.values[box]
    like_liver = np.abs(scan.mean_over(values, 5, 9, 9) - liver_hu) < _LIKE_LIVER_HU
    like_liver = ndimage.maximum_filter(ndimage.minimum_filter(like_liver, (1, 5, 5)), (1, 5, 5))
    labels = ndimage.label(like_liver)[0]
    sizes = np.bincount(labels[core[box]], minlength=2)
    liver = (labels == sizes[1:].argmax() + 1) & ndimage.maximum_filter(core[box], reach)
    within = scan.mean_over(liver, 35, 45, 45) > 0.5
    # Lung, gas, bone and lipiodol blur into their surroundings.
    within &= ~ndimage.maximum_filter((values < -300) | (values > aorta_hu + 100), 3)
    wide = ndimage.grey_opening(values, (1, 2, 2))
    vessels = wide[within & (wide - ndimage.grey_opening(wide, scan.voxels_in(5, 22, 22)) > 20)]
    count = round(_VEINS_ML * 1000 / scan.spacing_mm.prod())
    return max(float(np.sort(vessels)[-count]), liver_hu) if len(vessels) >= count else liver_hu
