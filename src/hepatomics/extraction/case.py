"""What the sheet says about one case's scans."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hepatomics.cohort import Cohort
from hepatomics.elastography.frames import frames_in
from hepatomics.study.extraction import Extraction
from hepatomics.study.images import ImageSource


@dataclass(frozen=True)
class ScanCells:
    """A path is None where its cell is blank."""

    image: Path | None
    mask: Path | None
    organ: Path | None = None
    leave_out: tuple[Path, ...] = ()
    label: int | str | None = None
    series: str | None = None
    pixel_size_mm: float | None = None
    perturb: bool = False
    frame: int | None = None
    scale: tuple[float, ...] = ()

    @property
    def paths(self) -> tuple[Path | None, ...]:
        return (self.image, self.mask, self.organ, *self.leave_out)


@dataclass(frozen=True)
class Case:
    name: str
    patient: str
    scans: Mapping[str, ScanCells]

    @property
    def paths(self) -> list[Path]:
        return list(dict.fromkeys(path for cells in self.scans.values() for path in cells.paths if path))


def cases_of(cohort: Cohort, extraction: Extraction, images: Collection[str] | None = None) -> list[Case]:
    """With the scans named in `images`, by default all. The others' columns need not be in the sheet."""
    sources = {name: source for name, source in extraction.images.items() if images is None or name in images}
    scans = [_cells(cohort, source, extraction.features.label) for source in sources.values()]
    return [
        Case(case, patient, dict(zip(sources, cells, strict=True)))
        for case, patient, *cells in zip(cohort.cases, cohort.patients, *scans, strict=True)
    ]


def second_readings(cohort: Cohort, extraction: Extraction) -> list[Case]:
    """Each case with its second reader's masks, and with a perturbed mask on each scan that has none."""
    blank = (None,) * len(cohort)
    masks = {
        name: cohort.paths(source.second_mask) if source.second_mask else blank
        for name, source in extraction.images.items()
    }

    def reread(cells: ScanCells, mask: Path | None) -> ScanCells:
        return replace(cells, mask=mask) if mask else replace(cells, perturb=True)

    return [
        replace(case, scans={name: reread(cells, masks[name][row]) for name, cells in case.scans.items()})
        for row, case in enumerate(cases_of(cohort, extraction))
    ]


def _cells(cohort: Cohort, source: ImageSource, default_label: int | None) -> Iterator[ScanCells]:
    def text(column: str | None) -> Sequence[str]:
        return cohort.text(column) if column else [""] * len(cohort)

    if source.elastography:
        scale = source.elastography.scale
        ends = [cohort.numbers(end).tolist() if isinstance(end, str) else [end] * len(cohort) for end in scale]
        for (file, frame), low, high in zip(frames_in(cohort, source.image), *ends, strict=True):
            yield ScanCells(file, None, frame=frame, scale=(low, high))
        return
    images, masks = cohort.paths(source.image), cohort.paths(source.mask)
    organs = cohort.paths(source.organ) if source.organ else [None] * len(cohort)
    left_out = [cohort.paths(column) for column in source.leave_out]
    labels, series = text(source.label_column), text(source.series_column)
    sizes_mm = cohort.numbers(source.pixel_size_column) if source.pixel_size_column else [math.nan] * len(cohort)
    for row in range(len(cohort)):
        yield ScanCells(
            images[row],
            masks[row],
            organs[row],
            tuple(path for paths in left_out if (path := paths[row])),
            labels[row] or (default_label if source.label is None else source.label),
            series[row] or source.series,
            None if math.isnan(sizes_mm[row]) else float(sizes_mm[row]),
        )
