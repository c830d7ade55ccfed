"""The columns that tell a lesion's size, which many features do little more than echo."""

import re
from collections.abc import Iterable

import numpy as np

from hepatomics.model.table import REGION_SIZE, InputTable
from hepatomics.stats.sample import Floats, floats

_VOLUME = r".*(shape(2d)?_(meshvolume|voxelvolume|pixelsurface|meshsurface)|morph_vol(ume)?)"
_DIAMETER = r".*shape(2d)?_(maximum(3d)?diameter|majoraxislength)"
_UNIT = r"(_(in_)?(mm|cm|ml|cc|px|pixels|voxels)[23²³]?)?"
_MEASURE = r"(tumou?r|lesion|max)?(size|volume|vol|area|diam(eter)?|dim(ension)?)"
_TYPED = rf"(([^\W_]+_){{0,2}}{_MEASURE}|.*(大小|直径|体积|最大径)){_UNIT}"
# Organs, the scan itself, what is known only afterwards, and texture features.
_OTHER_THINGS = re.compile(
    r"(^|_)(liver|spleen|splenic|organ|lung|kidney|vein|pv|vessel|duct|body|bsa|remnant|resected|resection|total"
    r"|pixel|voxel|frame|matrix|image|file|sample|bin|kernel|contrast|blood|corpuscular|platelet|surface"
    r"|recurrence|recurrent|follow(up)?|post|after|residual|gl[a-z]+m|ngtdm|diagnostics)(_|$)|[肝脾]"
)
_MOST_OF_A_KIND = 4


def size_columns(names: Iterable[str]) -> list[str]:
    """Measured volumes or, failing those, diameters; then sizes that somebody typed.

    >>> size_columns(["age", "Tumour size (cm)", "liver_original_shape_MeshVolume", "Major_Dim", "total_volume"])
    ['Tumour size (cm)', 'Major_Dim']
    >>> size_columns(["ap_shape_MeshVolume", "ap_shape_VoxelVolume", "ap_shape_SurfaceArea"])
    ['ap_shape_MeshVolume']
    """
    plain = {name: re.sub(r"[\W_]+", "_", name.casefold()).strip("_") for name in names}
    plain = {name: words for name, words in plain.items() if not _OTHER_THINGS.search(words)}

    def like(pattern: str) -> list[str]:
        return [name for name, words in plain.items() if name == REGION_SIZE or re.fullmatch(pattern, words)]

    # A region's mesh and voxel volumes are one measure.
    by_region: dict[str, str] = {}
    for name in sorted(like(_VOLUME) or like(_DIAMETER), key=lambda name: name != REGION_SIZE):
        by_region.setdefault(re.split("shape|morph", plain[name])[0], name)
    typed = [name for name in like(_TYPED) if name != REGION_SIZE and "shape" not in plain[name]]
    return [*list(by_region.values())[:_MOST_OF_A_KIND], *typed[:_MOST_OF_A_KIND]]


def lesion_sizes(table: InputTable) -> dict[str, Floats]:
    """The size columns that vary, and that at least half of the rows have."""
    sizes = {}
    for name in size_columns(map(str, table.keys())):
        if np.asarray(table[name]).dtype.kind in "iuf":
            size = floats(table[name])
            known = np.isfinite(size)
            if len(np.unique(size[known])) > 1 and known.mean() >= 0.5:
                sizes[name] = np.where(known, size, np.nan)
    return sizes
