"""Reading a case's scans one at a time, and keeping of each what its `CaseSource`s need."""

from collections.abc import Collection
from typing import Any

from hepatomics.causes import Cause
from hepatomics.errors import InputError, value_or_error
from hepatomics.extraction.case import MATCH, Case
from hepatomics.extraction.case_scans import CaseScans
from hepatomics.extraction.sources import CaseSource, case_sources_of
from hepatomics.regions.derive import Scan
from hepatomics.study.extraction import Extraction


def sources_needed(extraction: Extraction, only: Collection[str] | None) -> list[CaseSource]:
    return [
        source
        for source in case_sources_of(extraction)
        if only is None
        or any(name in only for planar in (False, True) for name in _columns(source, extraction, planar))
    ]


def _columns(source: CaseSource, extraction: Extraction, planar: bool) -> Collection[str]:
    """Settings may suit only volumes, or only pictures."""
    columns = value_or_error(lambda: source.columns(extraction, planar))
    return () if isinstance(columns, InputError) else columns


def images_together(extraction: Extraction, only: Collection[str] | None) -> set[str]:
    """Those that a `CaseSource` reads, and those through which they are registered."""
    read = {name for source in sources_needed(extraction, only) for name in source.reads(extraction, only)}
    return {link for name in read for link in extraction.registration_path(name)}


class CaseReader:
    def __init__(self, case: Case, extraction: Extraction, only: Collection[str] | None = None) -> None:
        # The crops must not depend on `only`, or prediction would measure otherwise than training.
        reach_mm = max((source.reach_mm(extraction) for source in case_sources_of(extraction)), default=0.0)
        self.scans = CaseScans(case.name, extraction, reach_mm)
        self._case = case
        self._kept = images_together(extraction, only)
        self._shared: dict[Any, Any] = {}
        self._dimensions: set[bool] = set()

    def read(self, name: str) -> Scan:
        scan = self._case.read(self.scans.extraction, name, self._shared)
        self._dimensions.add(scan.planar)
        if len(self._dimensions) > 1 and case_sources_of(self.scans.extraction):
            problem = "Some of this case's images are 2D pictures and some are 3D scans, so they cannot be compared."
            raise InputError(problem, "Use one kind of image throughout.", Cause.OTHER_KIND_OF_IMAGE)
        match = self._shared.pop(MATCH, None)
        if name in self._kept:
            self.scans.keep(name, scan, match)
        return scan

    def read_together(self) -> CaseScans:
        for name in self._case.scans:
            if name in self._kept:
                self.read(name)
        return self.scans
