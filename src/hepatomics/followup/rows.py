"""Placed regions as the rows of a cohort, each with its mask and its outcome."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hepatomics.cohort import Cohort
from hepatomics.errors import InputError
from hepatomics.followup.patient_job import PatientJob, Placed
from hepatomics.followup.sites import Site
from hepatomics.runtime.files import writing_to
from hepatomics.spatial.itk import write_volume


def as_rows(
    cohort: Cohort, jobs: Sequence[PatientJob], placed: Sequence[Placed], columns: tuple[str, str], folder: Path
) -> tuple[Cohort, dict[int, InputError]]:
    rows = []
    cases = []
    cells = []
    errors = {}
    for row, (job, result) in enumerate(zip(jobs, placed, strict=True)):
        for site in result.sites:
            rows.append(row)
            cases.append(f"{job.name} {site.name}")
            file = folder / "regions" / f"{row + 1:03d}_{re.sub(r'[^A-Za-z0-9]+', '-', job.name):.40}_{site.name}.nrrd"
            _write_mask(site, file)
            cells.append((str(file.absolute()), "0" if site.lesion is None else "1"))
        for name, error in result.left_out:
            errors[len(rows)] = error
            rows.append(row)
            cases.append(f"{job.name} {name}".strip())
            cells.append(("", "1" if job.files.lesions else "0"))
    regions = cohort.subset(rows).with_columns(dict(zip(columns, zip(*cells, strict=True), strict=True)))
    return replace(regions, cases=tuple(cases)), errors


def _write_mask(site: Site, file: Path) -> None:
    region = site.region
    box = region.grid.padded(region.box, (1, 1, 1))
    with writing_to(file):
        write_volume(region.mask_in(box), region.grid.cropped(box), file)
