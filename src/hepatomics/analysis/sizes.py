"""The columns that tell a lesion's size, which many features do little more than echo."""

import re
from collections.abc import Iterable

from hepatomics.model.table import REGION_SIZE

_UNIT = r"(\W*_?\W*(in_)?(mm|cm|ml|cc|px|pixels|voxels)[23²³]?\W*)?"
_LESION = r"((max(imum)?|largest|tumou?r|lesion|nodule|mass|roi)\d?[\W_]*)*"
# The better measures first. The first kind that a table has is taken.
_KINDS = (
    rf"{REGION_SIZE}|.*(shape(2d)?[\W_]+(meshvolume|voxelvolume|pixelsurface|meshsurface)|morph[\W_]+vol(ume)?)",
    rf"{_LESION}(size|volume|area|diameter){_UNIT}|肿瘤(大小|直径|体积|最大径)",
    r".*shape(2d)?[\W_]+(maximum(3d)?diameter|majoraxislength)",
)
_MOST = 4


def size_columns(names: Iterable[str]) -> list[str]:
    """
    >>> size_columns(["age", "Tumour size (cm)", "total_volume"]), size_columns(["size", "ap_shape_MeshVolume"])
    (['Tumour size (cm)'], ['ap_shape_MeshVolume'])
    """
    names = sorted(names, key=lambda name: name != REGION_SIZE)
    for kind in _KINDS:
        if found := [name for name in names if re.fullmatch(kind, name, re.IGNORECASE)]:
            # A region's mesh and voxel volumes are one measure.
            by_region = {re.split("shape|morph", name.casefold())[0]: name for name in reversed(found)}
            return [name for name in found if name in by_region.values()][:_MOST]
    return []
