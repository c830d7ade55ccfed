"""Reading one case's images with their masks."""

from pathlib import Path
from typing import Any

from hepatomics import readers
from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.extraction.case import Case, ScanCells
from hepatomics.regions.derive import Scan
from hepatomics.spatial import Image
from hepatomics.study.extraction import Extraction
from hepatomics.study.images import ImageSource


def read_scan(case: Case, extraction: Extraction, name: str, decoded: dict[Any, Any] | None = None) -> Scan:
    """`decoded` keeps a case's elastography frame from one of its images to the next."""
    cells, source = case.scans[name], extraction.images[name]
    if source.elastography:
        from hepatomics.elastography.scan import read_elastogram

        return read_elastogram(given(cells.image, source.image), cells, source.elastography, decoded)
    image = _read_image(cells, source)
    if source.register_to is None:
        return _with_masks(image, cells, source, extraction)

    from hepatomics.registration import register

    drawn_on = _read_image(case.scans[source.register_to], extraction.images[source.register_to])
    scan = _with_masks(drawn_on, cells, source, extraction)
    match = register(image, drawn_on, scan.organ, organ_on="moving")
    match.require_good()
    return scan.with_masks(image, match.carry)


def _read_image(cells: ScanCells, source: ImageSource) -> Image:
    return readers.read_image(given(cells.image, source.image), series=cells.series, pixel_size_mm=cells.pixel_size_mm)


def _with_masks(image: Image, cells: ScanCells, source: ImageSource, extraction: Extraction) -> Scan:
    shares_grid, layer = source.shares_grid, extraction.features.label_channel
    mask = given(cells.mask, source.mask)
    lesion = readers.read_region(mask, image, label=cells.label, layer=layer, shares_grid=shares_grid)
    if source.lesion == "largest":
        lesion = readers.largest_lesion(lesion)
    if cells.perturb:
        from hepatomics.regions.perturbed import perturbed

        lesion = perturbed(lesion)
    organ = None
    if cells.organ or (source.organ and any(rule.needs_organ for rule in extraction.regions.values())):
        path = given(cells.organ, str(source.organ))
        organ = readers.read_liver(path, image, label=source.organ_label, shares_grid=shares_grid)
    leave_out = tuple(readers.read_union(path, image, shares_grid=shares_grid) for path in cells.leave_out)
    return Scan(image, lesion, organ, leave_out)


def given(path: Path | None, column: str) -> Path:
    if path is None:
        raise InputError(f"The cell in column '{column}' is blank.", "Fill in the file's path.", Cause.BLANK_CELL)
    return path
