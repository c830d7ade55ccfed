"""A small picture of a scan, from which a radiologist can tell its phase."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Picture

from hepatomics.pacs.coarse import upright
from hepatomics.runtime.files import replacing
from hepatomics.spatial import Grid

_SIDE_PX = 224
_CT_WINDOW_HU = (-100.0, 300.0)
_HEIGHTS = (0.7, 0.45, 0.2)


def write_thumbnail(voxels: NDArray[Any], grid: Grid, modality: str, span: tuple[float, float], path: Path) -> None:
    """Three slices side by side. `span` is the part to take them from, as shares of the scan from foot to head."""
    volume, spacing_mm = upright(voxels, grid.steps_mm)
    across = 2 - int(np.abs(grid.steps_mm[0]).argmax())
    if across:
        volume = np.moveaxis(volume[::-1], across, 0)
    places = [round((span[0] + height * (span[1] - span[0])) * (len(volume) - 1)) for height in _HEIGHTS]
    slices = np.nan_to_num(volume[places].astype(np.float32), nan=-np.inf)
    low, high = _CT_WINDOW_HU if modality == "CT" else (0.0, max(float(np.quantile(slices.clip(0), 0.995)), 1e-6))
    shades = (255 * np.clip((slices - low) / (high - low), 0, 1)).astype(np.uint8)
    sides_mm = np.delete(spacing_mm, across) * shades.shape[1:]
    height, width = np.maximum(np.rint(_SIDE_PX * sides_mm / sides_mm.max()), 1).astype(int).tolist()
    sheet = Picture.new("L", (_SIDE_PX * len(places), _SIDE_PX))
    for place, shade in enumerate(shades):
        corner = (place * _SIDE_PX + (_SIDE_PX - width) // 2, (_SIDE_PX - height) // 2)
        sheet.paste(Picture.fromarray(shade).resize((width, height), Picture.Resampling.BILINEAR), corner)
    with replacing(path) as draft:
        sheet.save(draft, "PNG", compress_level=1)
