"""A scan that comes with its masks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hepatomics import readers
from hepatomics.cohort import Cohort
from hepatomics.extraction.case import Case, ScanCells, given
from hepatomics.regions.derive import Scan
from hepatomics.spatial import Image
from hepatomics.study.extraction import Extraction
from hepatomics.study.images import ImageSource


@dataclass(frozen=True)
class MaskedCells(ScanCells):
    organ: Path | None = None
    leave_out: tuple[Path, ...] = ()
    label: int | str | None = None
    series: str | None = None
    pixel_size_mm: float | None = None

    @property
    def paths(self) -> tuple[Path | None, ...]:
        return self.image, self.mask, self.organ, *self.leave_out

    def read(self, case: Case, extraction: Extraction, name: str, shared: dict[Any, Any]) -> Scan:
        source = extraction.images[name]
        image = self.read_image(source)
        if source.register_to is None:
            return self._with_masks(image, source, extraction)

        from hepatomics.registration import register

        target = case.scans[source.register_to]
        assert isinstance(target, MaskedCells)
        drawn_on = target.read_image(extraction.images[source.register_to])
        scan = self._with_masks(drawn_on, source, extraction)
        match = register(image, drawn_on, scan.organ, organ_on="moving")
        match.require_good()
        return scan.with_masks(image, match.carry)

    def read_image(self, source: ImageSource) -> Image:
        return readers.read_image(given(self.image, source.image), series=self.series, pixel_size_mm=self.pixel_size_mm)

    def _with_masks(self, image: Image, source: ImageSource, extraction: Extraction) -> Scan:
        shares_grid = source.shares_grid
        mask = given(self.mask, source.mask)
        layer = extraction.features.label_channel
        lesion = readers.read_region(mask, image, label=self.label, layer=layer, shares_grid=shares_grid)
        if source.lesion == "largest":
            lesion = readers.largest_lesion(lesion)
        if self.perturb:
            from hepatomics.regions.perturbed import perturbed

            lesion = perturbed(lesion)
        organ = None
        if self.organ or (source.organ and extraction.needs_organ):
            path = given(self.organ, str(source.organ))
            organ = readers.read_liver(path, image, label=source.organ_label, shares_grid=shares_grid)
        leave_out = tuple(readers.read_union(path, image, shares_grid=shares_grid) for path in self.leave_out)
        return Scan(image, lesion, organ, leave_out)


def masked_cells(cohort: Cohort, source: ImageSource, default_label: int | None) -> Iterator[MaskedCells]:
    images = cohort.paths(source.image)
    masks = cohort.paths(source.mask)
    organs = optional_paths(cohort, source.organ)
    left_out = [cohort.paths(column) for column in source.leave_out]
    labels = optional_text(cohort, source.label_column)
    series = optional_text(cohort, source.series_column)
    sizes_mm = cohort.numbers(source.pixel_size_column) if source.pixel_size_column else [math.nan] * len(cohort)
    for row in range(len(cohort)):
        yield MaskedCells(
            images[row],
            masks[row],
            organ=organs[row],
            leave_out=tuple(path for paths in left_out if (path := paths[row])),
            label=labels[row] or (default_label if source.label is None else source.label),
            series=series[row] or source.series,
            pixel_size_mm=None if math.isnan(sizes_mm[row]) else float(sizes_mm[row]),
        )


def optional_paths(cohort: Cohort, column: str | None) -> Sequence[Path | None]:
    return cohort.paths(column) if column else [None] * len(cohort)


def optional_text(cohort: Cohort, column: str | None) -> Sequence[str]:
    return cohort.text(column) if column else [""] * len(cohort)
