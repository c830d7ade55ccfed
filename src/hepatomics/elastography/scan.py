"""One frame of an elastography examination as a scan, whose region is all that the colour fills."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hepatomics import readers
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.elastography import Elastogram, Scale, decode
from hepatomics.elastography.frames import frames_in
from hepatomics.elastography.picture import layout_picture, stiffness_picture
from hepatomics.elastography.quality import check_fill, frame_quality
from hepatomics.elastography.repeats import fingerprint
from hepatomics.errors import InputError, blaming
from hepatomics.extraction.case import Case, ScanCells, given
from hepatomics.regions.derive import Scan
from hepatomics.spatial import Region
from hepatomics.spatial.overlay import Overlay
from hepatomics.study.elastography import Elastography
from hepatomics.study.extraction import Extraction


@dataclass(frozen=True, kw_only=True)
class ElastogramScan(Scan):
    elastogram: Elastogram

    def own_picture(self, case: str, patches: Mapping[str, Region]) -> Overlay:
        outlines = {name: region.mask_in()[0] for name, region in patches.items()}
        return stiffness_picture(self.elastogram, case, "", outlines)

    def plans(self, case: str) -> list[Overlay]:
        return [layout_picture(self.elastogram, case, "what was found")]


@dataclass(frozen=True)
class FrameCells(ScanCells):
    """`scale` is the two ends of the colour bar."""

    frame: int | None = None
    scale: tuple[float, ...] = ()

    is_conversion = True

    def read(self, case: Case, extraction: Extraction, name: str, shared: dict[Any, Any]) -> ElastogramScan:
        source = extraction.images[name]
        settings = source.elastography
        assert settings
        path = given(self.image, source.image)
        if self.perturb:
            remedy = "Remove the agreement step from the selection."
            raise InputError("An elastogram has no mask that a second reader could draw.", remedy, Cause.NO_MASK)
        # Several images of a study may be conversions of one frame, which is then decoded once.
        key = (path, self.frame, self.scale, settings.layout)
        with blaming(path):
            if key not in shared:
                shared[key] = self._decoded(path, settings)
            elastogram, quality = shared[key]
            check_fill(elastogram, settings.quality)
        image = elastogram.square(settings.side_px, settings.conversion)
        known = Region.from_mask(np.isfinite(image.voxels), image.grid)
        # Holes are in no region. A filter still reads across them, and should meet no step there.
        image = replace(image, voxels=np.nan_to_num(image.voxels, nan=float(np.nanmedian(image.voxels))))
        saturated = elastogram.saturated(settings.side_px)
        return ElastogramScan(image, known, saturated=saturated, quality=quality, elastogram=elastogram)

    def _decoded(self, path: Path, settings: Elastography) -> tuple[Elastogram, dict[str, float]]:
        screens = readers.read_screens(path, frame=self.frame)
        if len(screens.frames) > 1:
            remedy = "Only a study's first elastography column may name clips or folders."
            raise InputError("The file has several frames.", remedy, Cause.SEVERAL_FRAMES)
        elastogram = decode(screens, self._scale(settings), settings.layout)
        quality = {name: float(value) for name, value in asdict(frame_quality(elastogram)).items()}
        return elastogram, quality | fingerprint(elastogram)

    def _scale(self, settings: Elastography) -> Scale:
        for column, value in zip(settings.scale, self.scale, strict=True):
            if np.isnan(value):
                remedy = "Fill in the number that stands at the end of the colour bar."
                raise InputError(f"The cell in column '{column}' is blank.", remedy, Cause.NO_SCALE)
        low, high = self.scale
        return Scale(low, high, speed=settings.max_kpa is None)


def frame_cells(cohort: Cohort, column: str, settings: Elastography) -> Iterator[FrameCells]:
    ends = [cohort.numbers(end).tolist() if isinstance(end, str) else [end] * len(cohort) for end in settings.scale]
    for (file, frame), low, high in zip(frames_in(cohort, column), *ends, strict=True):
        yield FrameCells(file, frame=frame, scale=(low, high))
