"""What a check found, and the stamps that tell whether it still holds."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, field_validator

from hepatomics.assembly.exclusions import Excluded
from hepatomics.assembly.kind import kind_of, sheet_columns
from hepatomics.assembly.withholding import named_files
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError, Note
from hepatomics.readers import source_files
from hepatomics.study.images import ImageSource
from hepatomics.study.schema import Study
from hepatomics.version import VERSION
from hepatomics.web.workspace.cohorts import sheet_stamps
from hepatomics.web.workspace.folders import Folders


class CheckStamps(BaseModel):
    """Of the release with the settings; of the sheets; of the exclusions; and of each case's cells and files."""

    settings: str = ""
    sheets: str = ""
    exclusions: str = ""
    cases: dict[str, str] = {}


class CheckRecord(BaseModel):
    stamps: CheckStamps = CheckStamps()
    problems: list[str]
    case_problems: list[Excluded]
    notes: list[Note]
    overview: list[tuple[str, str]]
    outlook: list[str] = []

    @field_validator("case_problems", mode="before")
    @classmethod
    def _from_format_1(cls, problems: list[Any]) -> list[Any]:
        """There `cause` holds the heading, which ends in the cause's words."""

        def migrated(stored: dict[str, Any]) -> dict[str, Any]:
            heading = stored["cause"]
            intended = (Cause.EXCLUDED_BY_THE_AUTHORS, Cause.OUTSIDE_THE_INCLUSION_CRITERIA)
            return {**stored, "heading": heading, "cause": next(filter(heading.endswith, intended), heading)}

        return [migrated(entry) if isinstance(entry, dict) and "heading" not in entry else entry for entry in problems]


def stamps_of(study: Study, cohort: Cohort, excluded: Collection[int], folders: Folders) -> CheckStamps:
    """`excluded` are the rows that the user left out."""
    # Each case's own stamp covers its series.
    series = {"series_column"}
    settings = study.model_dump(
        mode="json",
        exclude={"title": True, "cohort": {"exclude", "cells"}, "images": {"__all__": series}, "followup": series},
    )
    return CheckStamps(
        settings=_digest([VERSION, settings]),
        sheets=_digest([sheet_stamps(study), study.cohort.cells]),
        exclusions=_digest(sorted(study.cohort.exclude)),
        cases=_case_stamps(study, cohort, excluded, folders),
    )


def _case_stamps(study: Study, cohort: Cohort, excluded: Collection[int], folders: Folders) -> dict[str, str]:
    kind = kind_of(study)
    files = kind.file_columns(study) or ImageSource().file_columns
    scans = {source.image for source in study.images.values()} or {"image"}
    usual = [] if study.images else ["label", "series"]
    file_stamps = cache(lambda path, is_scan: _file_stamps(path, is_scan) if folders.holds(path) else None)
    parts: list[list[Any]] = [list(cohort.contents(row)) for row in range(len(cohort))]
    for column in filter(cohort.has, dict.fromkeys([*sheet_columns(study), *files, *usual])):
        # The check names a column that cannot be read, for all cases at once.
        with suppress(InputError):
            for own, cell in zip(parts, cohort.text(column), strict=True):
                if cell:
                    own.append([column, cell])
    with suppress(InputError):
        for row, column, path in named_files(cohort, files, study.clinical.columns):
            parts[row].append(file_stamps(path, column in scans))
    stamps = list(map(_digest, parts))
    if kind.judges_whole_patients:
        included = defaultdict(list)
        for row, patient in enumerate(cohort.patients):
            if row not in excluded:
                included[patient].append(stamps[row])
        stamps = [_digest([stamp, included[patient]]) for stamp, patient in zip(stamps, cohort.patients, strict=True)]
    return dict(zip(cohort.cases, stamps, strict=True))


def _file_stamps(path: Path, is_scan: bool) -> list[tuple[int, int]] | None:
    """A scan's folder may hold thousands of slices. Adding or removing one shows in the folder's own time."""
    with suppress(InputError, OSError, ValueError):
        paths = [Path(folder) for folder, _, _ in os.walk(path)] if is_scan and path.is_dir() else source_files(path)
        return [(status.st_mtime_ns, status.st_size) for status in map(Path.stat, paths)]
    return None


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
