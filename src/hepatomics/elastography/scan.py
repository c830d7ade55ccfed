"""One frame of an elastography examination as a scan, whose region is all that the colour fills."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from hepatomics import readers
from hepatomics.causes import Cause
from hepatomics.elastography import Elastogram, Scale, decode
from hepatomics.elastography.picture import layout_picture, stiffness_picture
from hepatomics.elastography.quality import check_fill, frame_quality
from hepatomics.errors import InputError, blaming
from hepatomics.extraction.case import ScanCells
from hepatomics.regions.derive import Scan
from hepatomics.spatial import Region
from hepatomics.spatial.overlay import Overlay
from hepatomics.study.elastography import Elastography

# Several images of a study may be conversions of one frame, which is then decoded once.
Decoded = dict[object, tuple[Elastogram, dict[str, float]]]


@dataclass(frozen=True, kw_only=True)
class ElastogramScan(Scan):
    elastogram: Elastogram

    def picture(self, case: str, patches: Mapping[str, Region]) -> Overlay:
        outlines = {name: region.mask_in()[0] for name, region in patches.items()}
        return stiffness_picture(self.elastogram, case, "", outlines)

    def plans(self, case: str) -> list[Overlay]:
        return [layout_picture(self.elastogram, case, "what was found")]


def read_elastogram(path: Path, cells: ScanCells, settings: Elastography, decoded: Decoded | None) -> ElastogramScan:
    decoded = {} if decoded is None else decoded
    if cells.perturb:
        remedy = "Remove the agreement step from the selection."
        raise InputError("An elastogram has no mask that a second reader could draw.", remedy, Cause.NO_MASK)
    key = (path, cells.frame, cells.scale, settings.layout)
    with blaming(path):
        if key not in decoded:
            screens = readers.read_screens(path, frame=cells.frame)
            if len(screens.frames) > 1:
                remedy = "Only a study's first elastography column may name clips or folders."
                raise InputError("The file has several frames.", remedy, Cause.SEVERAL_FRAMES)
            elastogram = decode(screens, _scale(cells, settings), settings.layout)
            facts = {name: float(value) for name, value in asdict(frame_quality(elastogram)).items()}
            decoded[key] = elastogram, facts
        elastogram, facts = decoded[key]
        check_fill(elastogram, settings.quality)
    image = elastogram.square(settings.side_px, settings.conversion)
    known = Region.from_mask(np.isfinite(image.voxels), image.grid)
    # Holes are in no region. A filter still reads across them, and should meet no step there.
    image = replace(image, voxels=np.nan_to_num(image.voxels, nan=float(np.nanmedian(image.voxels))))
    saturated = elastogram.saturated(settings.side_px)
    return ElastogramScan(image, known, saturated=saturated, facts=facts, elastogram=elastogram)


def _scale(cells: ScanCells, settings: Elastography) -> Scale:
    for column, value in zip(settings.scale, cells.scale, strict=True):
        if np.isnan(value):
            remedy = "Fill in the number that stands at the end of the colour bar."
            raise InputError(f"The cell in column '{column}' is blank.", remedy, Cause.NO_SCALE)
    low, high = cells.scale
    return Scale(low, high, speed=settings.max_kpa is None)
