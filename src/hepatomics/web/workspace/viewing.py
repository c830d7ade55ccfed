"""Reading a case for the viewer. What can be shown is, also when a mask is at fault."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from hepatomics import readers
from hepatomics.assembly.columns import columns_of, usual_source, without_absent_masks
from hepatomics.cohort import Cohort
from hepatomics.elastography.scan import ElastogramScan
from hepatomics.errors import InputError, collecting_notes
from hepatomics.extraction.case import Case, ScanCells, cases_of
from hepatomics.extraction.scans import given, read_scan
from hepatomics.regions.derive import Scan, derive_region
from hepatomics.regions.plane import Plane
from hepatomics.spatial import Image, Region
from hepatomics.study.extraction import Extraction
from hepatomics.study.images import ImageSource
from hepatomics.study.regions import RegionRule
from hepatomics.study.schema import Study
from hepatomics.web.workspace.confinement import confine_image
from hepatomics.web.workspace.folders import Folders, not_found
from hepatomics.web.workspace.remedies import in_app_terms
from hepatomics.web.workspace.stack import SliceStack

_KEPT = 3
MaskReader = Callable[..., Region]


@dataclass(frozen=True)
class View:
    """A stack that is not read yet. It depends on its `paths` and `settings` alone."""

    title: str
    paths: Sequence[Path]
    settings: str
    read: Callable[[], SliceStack]


class Shelf:
    """The few stacks that were looked at last."""

    def __init__(self, folders: Folders) -> None:
        self._folders, self._stacks = folders, OrderedDict[str, SliceStack]()
        self._reading = threading.Lock()

    def put(self, view: View) -> tuple[str, SliceStack]:
        stamps = []
        for path in view.paths:
            confine_image(path, self._folders)
            with suppress(InputError):
                stamps += [(file, file.stat().st_mtime_ns) for file in readers.source_files(path)]
        key = hashlib.sha256(repr((view.title, view.settings, stamps)).encode()).hexdigest()
        if (stack := self._stacks.get(key)) is None:
            with self._reading, collecting_notes():
                stack = self._stacks[key] = self._stacks.get(key) or view.read()
                while len(self._stacks) > _KEPT:
                    self._stacks.popitem(last=False)
        with suppress(KeyError):
            self._stacks.move_to_end(key)
        return key, stack

    def get(self, key: str) -> SliceStack:
        if (stack := self._stacks.get(key)) is None:
            raise not_found("scan in memory")
        return stack


def has_scans(study: Study, cohort: Cohort) -> bool:
    return bool(study.images) or (not study.cohort.columns and cohort.has("image"))


def views_of(study: Study, cohort: Cohort, row: int) -> list[View]:
    one = cohort.subset([row])
    if study.followup and cohort.has(study.followup.lesions):
        return _followup_views(study, one)
    if not has_scans(study, cohort):
        return []
    images = study.images or {"image": usual_source(cohort)}
    named = [column for source in images.values() for column in columns_of(source)]
    images = {name: without_absent_masks(source, cohort, named) for name, source in images.items()}
    return case_views(one, Extraction(images=images, regions=study.regions, features=study.features))


def case_views(cohort: Cohort, extraction: Extraction, images: Sequence[str] | None = None) -> list[View]:
    """Of the cohort's first case."""
    case = cases_of(cohort, extraction, images)[0]
    settings = repr(case) + extraction.model_dump_json()
    return [View(name, case.paths, settings, partial(_read_case, case, extraction, name)) for name in case.scans]


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems.append(in_app_terms(str(replace(error, file=error.file and Path(error.file).name))))


def _read_case(case: Case, extraction: Extraction, name: str) -> SliceStack:
    cells, source = case.scans[name], extraction.images[name]
    problems: list[str] = []
    scan = None
    if source.elastography:
        # A frame that fails its quality limit is the one that most needs a look.
        lenient = source.elastography.quality.model_copy(update={"min_fill": 0})
        source = source.model_copy(update={"elastography": source.elastography.model_copy(update={"quality": lenient})})
        scan = read_scan(case, extraction.model_copy(update={"images": {name: source}}), name)
    else:
        with _noting(problems):
            scan = read_scan(case, extraction, name)
    if scan is None:
        path = given(cells.image, source.image)
        image = readers.read_image(path, series=cells.series, pixel_size_mm=cells.pixel_size_mm)
        return SliceStack(image, _whole_masks(image, cells, source), problems=tuple(problems))
    outlines = {}
    for title, rule in extraction.regions.items():
        if rule.margin_mm or rule.patch_px:
            with _noting(problems):
                outlines[title] = _in_volume(scan, rule, title)
    if isinstance(scan, ElastogramScan):
        return replace(SliceStack.of_overlay(scan.picture(case.name, outlines)), problems=tuple(problems))
    # With a blank cell among them, the masks can no longer be paired with their columns.
    names = source.leave_out if len(source.leave_out) == len(scan.leave_out) else range(1, len(scan.leave_out) + 1)
    others = {"liver": scan.organ, **{f"kept out ({at})": one for at, one in zip(names, scan.leave_out, strict=True)}}
    outlines = {f"margin ({title})": region for title, region in outlines.items()}
    outlines = {"lesion": scan.lesion, **outlines, **{title: one for title, one in others.items() if one}}
    return SliceStack(scan.image, outlines, problems=tuple(problems))


def _whole_masks(image: Image, cells: ScanCells, source: ImageSource) -> dict[str, Region]:
    """With all of their labels, which helps to see what is wrong."""
    outlines = {}
    for title, path in (("whole lesion mask", cells.mask), ("whole liver mask", cells.organ)):
        with suppress(InputError):
            outlines[title] = readers.read_union(given(path, title), image, shares_grid=source.shares_grid)
    return outlines


def _in_volume(scan: Scan, rule: RegionRule, title: str) -> Region:
    _, region = derive_region(scan, rule, title)
    if not rule.largest_slice:
        return region
    plane = Plane.of_largest_section(derive_region(scan, RegionRule(trim_to_organ=rule.trim_to_organ), title)[1])
    corner = tuple(slice(plane.index * (axis == plane.axis), None) for axis in range(3))
    return Region.from_mask(np.moveaxis(region.mask_in(), 0, plane.axis), scan.image.grid, corner)


def _followup_views(study: Study, cohort: Cohort) -> list[View]:
    settings, source = study.followup, next(iter(study.images.values()))
    assert settings is not None

    def view(title: str, column: str, series: str | None, masks: dict[str, tuple[str | None, MaskReader]]) -> View:
        named = {name: (cohort.paths(at)[0], read) for name, (at, read) in masks.items() if at and cohort.has(at)}
        chosen = (series and cohort.text(series)[0]) or source.series
        present = {name: (path, read) for name, (path, read) in named.items() if path}
        return masked_view(title, given(cohort.paths(column)[0], column), source, chosen, present)

    earlier: dict[str, tuple[str | None, MaskReader]] = {
        "liver": (settings.liver, partial(readers.read_liver, label=settings.liver_label)),
        **{column: (column, readers.read_union) for column in settings.treated},
        "vessels": (settings.vessels, readers.read_union),
    }
    views = [view("earlier", source.image, source.series_column, earlier)]
    if cohort.paths(settings.image)[0]:
        lesions = partial(readers.read_region, label=settings.lesion_label, union=True)
        views.append(
            view("later", settings.image, settings.series_column, {"new lesions": (settings.lesions, lesions)})
        )
    return views


def masked_view(
    title: str, path: Path, source: ImageSource, series: str | None, masks: dict[str, tuple[Path, MaskReader]]
) -> View:
    def read() -> SliceStack:
        image = readers.read_image(path, series=series)
        outlines, problems = {}, list[str]()
        for name, (mask, reader) in masks.items():
            with _noting(problems):
                outlines[name] = reader(mask, image, shares_grid=source.shares_grid)
        return SliceStack(image, outlines, problems=tuple(problems))

    return View(title, [path, *(mask for mask, _ in masks.values())], repr((source, series, masks)), read)
