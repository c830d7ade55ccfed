"""The patients of a follow-up study side by side. Tables by outcome count regions, so they cannot show this."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hepatomics import clinical
from hepatomics.assembly.tables import raw_columns
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError, collecting_notes
from hepatomics.followup.patient_job import Placed
from hepatomics.report import Table
from hepatomics.spatial import Region
from hepatomics.study.schema import Study


def quartiles(values: ArrayLike) -> str:
    """
    >>> quartiles([1, 2, float("nan"), 3])
    '2.0 (1.5–2.5)'
    """
    numbers = np.asarray(values, dtype=np.float64)
    known = numbers[~np.isnan(numbers)]
    return "{:.1f} ({:.1f}–{:.1f})".format(*np.percentile(known, (50, 25, 75))) if known.size else "–"


def diameter_mm(region: Region) -> float:
    return float(np.cbrt(6 * region.volume_mm3 / np.pi))


def patients_table(study: Study, cohort: Cohort, placed: Sequence[Placed]) -> Table:
    """`placed` has an entry for each row of the sheet. Only those that gave regions count."""
    assert study.followup is not None
    used = [one for one in placed if one.sites]
    cohort = cohort.subset([bool(one.sites) for one in placed])
    with_lesions = np.array([one.quality is not None for one in used])
    groups = [with_lesions, ~with_lesions]
    sites = [[site for row in np.flatnonzero(group) for site in used[row].sites] for group in groups]
    rows: list[tuple[str | int, ...]] = [
        ("Patients", *(len(set(cohort.subset(group).patients)) for group in groups)),
        ("Lesion sites", *(sum(site.lesion is not None for site in own) for own in sites)),
        ("Controls", *(sum(site.lesion is None for site in own) for own in sites)),
        (
            "Lesion diameter in the later scan, mm",
            *(quartiles([diameter_mm(site.lesion) for site in own if site.lesion]) for own in sites),
        ),
    ]
    # A faulty column stops the run, or gets its note, where the study's columns are checked.
    with suppress(InputError), collecting_notes():
        rows += _variables(study, cohort, groups)
        days = cohort.numbers(study.followup.interval)
        rows.append(("Days between the scans", *(quartiles(days[group]) for group in groups)))
    note = "Median (quartiles), or count. A diameter is that of a ball of equal volume."
    return Table(
        "patients_by_lesions", "The patients who gave regions.", ("", "With new lesions", "Without"), rows, note
    )


def _variables(study: Study, cohort: Cohort, groups: Sequence[NDArray[np.bool_]]) -> Iterator[tuple[str | int, ...]]:
    table = raw_columns(cohort, study.clinical.columns)
    variables = clinical.resolve(study.clinical.variables, table)
    derived = clinical.derive(variables, table)
    for variable in variables:
        values = derived[variable.name]
        if variable.kind == "categorical":
            for code, level in enumerate(variable.levels):
                yield f"{variable.title}: {level}", *(int(np.sum(values[group] == code)) for group in groups)
        else:
            shown = np.exp(values) if variable.log else values
            yield variable.title, *(quartiles(shown[group]) for group in groups)
        if np.isnan(values).any():
            yield f"{variable.title}: missing", *(int(np.isnan(values[group]).sum()) for group in groups)
