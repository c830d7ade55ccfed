"""The one extraction function, which training and prediction share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from hepatomics.errors import blaming
from hepatomics.extraction.case import Case
from hepatomics.extraction.sources import sources_of
from hepatomics.extraction.traits import ScanTraits
from hepatomics.regions.derive import Scan, derive_region
from hepatomics.regions.plane import Plane
from hepatomics.spatial import Image, Region
from hepatomics.spatial.kind import ImageKind
from hepatomics.spatial.overlay import Overlay
from hepatomics.study.extraction import Extraction


@dataclass(frozen=True)
class CaseFacts:
    """What a case's first image tells, besides its features. `size` is the lesion's volume or area."""

    kind: ImageKind
    size: float
    acquisition: Mapping[str, str]
    quality: Mapping[str, float]
    traits: Mapping[str, ScanTraits] = field(default_factory=dict)
    """Of each image that comes with a mask, by its name."""

    @classmethod
    def of(cls, scan: Scan) -> "CaseFacts":
        return cls(ImageKind.of(scan.image.grid), scan.lesion.volume_mm3, _acquisition(scan.image), scan.quality)

    def with_traits(
        self, scan: Scan, regions: Iterable[tuple[str, Image, Region]], extraction: Extraction, name: str
    ) -> "CaseFacts":
        if not extraction.images[name].has_mask:
            return self
        ruled = [(extraction.regions[title], image, region) for title, image, region in regions]
        return replace(self, traits={**self.traits, name: ScanTraits.of(scan, ruled)})


@dataclass(frozen=True, eq=False)
class Measurement:
    names: tuple[str, ...]
    values: NDArray[np.float64]
    facts: CaseFacts


def images_needed(extraction: Extraction, only: frozenset[str], with_size: bool) -> set[str]:
    """The images without which the columns in `only` cannot be measured."""
    needed = {next(iter(extraction.images))} if with_size else set()
    needed |= {name for name in extraction.images if _regions_needed(extraction, name, only)}
    return needed | {target for name in needed if (target := extraction.images[name].register_to)}


def measurable(extraction: Extraction, planar: bool) -> set[str]:
    """The columns that the extraction gives for 2D or for 3D images."""
    return {
        extraction.prefix(image, region) + name
        for region, rule in extraction.regions.items()
        for source in sources_of(extraction)
        for name in source.names(planar or rule.largest_slice)
        for image in extraction.images
    }


def measure_case(
    case: Case, extraction: Extraction, only: frozenset[str] | None = None, overlay_on: str | None = None
) -> tuple[Measurement, Overlay | None]:
    """All columns, or those in `only`, and an overlay of the image `overlay_on`. One image is in memory at a time."""
    row: dict[str, float] = {}
    first = overlay = None
    shared: dict[object, object] = {}
    for image_name in case.scans:
        scan = case.read(extraction, image_name, shared)
        with blaming(case.scans[image_name].mask_file), case.naming(extraction, image_name):
            regions = list(regions_of(scan, extraction, image_name, only))
            for region_name, image, region in regions:
                row |= _features(image, region, extraction, extraction.prefix(image_name, region_name), only)
        first = (first or CaseFacts.of(scan)).with_traits(scan, regions, extraction, image_name)
        if image_name == overlay_on:
            drawn = {title: region for title, _, region in regions}
            overlay = overlay_of(case.name, image_name, scan, drawn, extraction)
        del scan, regions
    assert first is not None
    return Measurement(tuple(row), np.fromiter(row.values(), np.float64, len(row)), first), overlay


def regions_of(
    scan: Scan, extraction: Extraction, image_name: str, only: frozenset[str] | None = None
) -> Iterator[tuple[str, Image, Region]]:
    for name in _regions_needed(extraction, image_name, only):
        yield name, *derive_region(scan, extraction.regions[name], name)


def overlay_of(case: str, title: str, scan: Scan, regions: Mapping[str, Region], extraction: Extraction) -> Overlay:
    """The lesion's largest cross-section, with the margins and the liver."""
    patches = {name: region for name, region in regions.items() if extraction.regions[name].patch_px}
    if picture := scan.own_picture(case, patches):
        return picture
    plane = Plane.of_largest_section(scan.lesion)
    margins = {name: region for name, region in regions.items() if extraction.regions[name].margin_mm}
    if any(region.grid != scan.image.grid for region in margins.values()):
        margins = {name: one if one.grid == plane.grid else plane.region(one) for name, one in margins.items()}
        scan = scan.on(plane)
    lesion_name = next((name for name, rule in extraction.regions.items() if not rule.margin_mm), "lesion")
    organs = {} if scan.organ is None else {"liver": scan.organ}
    title = title if len(extraction.images) > 1 else ""
    return Overlay.around(case, title, scan.image, {lesion_name: scan.lesion, **margins}, organs)


def _regions_needed(extraction: Extraction, image_name: str, only: frozenset[str] | None) -> list[str]:
    return [
        name
        for name in extraction.regions
        if only is None or any(column.startswith(extraction.prefix(image_name, name)) for column in only)
    ]


def _features(
    image: Image, region: Region, extraction: Extraction, prefix: str, only: frozenset[str] | None
) -> dict[str, float]:
    row: dict[str, float] = {}
    for source in sources_of(extraction):
        if only is None:
            row |= {prefix + name: value for name, value in source.measure(image, region).items()}
        elif names := [name for name in source.names(image.grid.planar) if prefix + name in only]:
            values = source.measure(image, region, names)
            row |= {prefix + name: values[name] for name in names}
    return row


def _acquisition(image: Image) -> dict[str, str]:
    grid = image.grid
    facts = dict(image.acquisition)
    if grid.calibrated:
        facts["pixel size (mm)"] = f"{min(grid.spacing_mm[1:] if grid.planar else grid.spacing_mm):.4g}"
    if not grid.planar:
        facts["slice spacing (mm)"] = f"{max(grid.spacing_mm):.4g}"
    return facts
