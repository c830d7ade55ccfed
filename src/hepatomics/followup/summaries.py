"""The patients and the regions of a follow-up study, side by side. Tables by outcome count regions alone."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hepatomics import clinical, stats
from hepatomics.assembly.tables import raw_columns
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError, collecting_notes
from hepatomics.followup.patient_job import Placed
from hepatomics.followup.sites import Site
from hepatomics.spatial import Region
from hepatomics.study.followup import FollowUp
from hepatomics.study.schema import Study

Numbers = tuple[float | None, ...]
Summary = dict[str, dict[str, Numbers]]
AUC_ALONE = "AUC of this alone"


def quartiles(values: ArrayLike) -> Numbers:
    """
    >>> quartiles([1, 2, float("nan"), 3])
    (2.0, 1.5, 2.5)
    """
    numbers = np.asarray(values, dtype=np.float64)
    known = numbers[~np.isnan(numbers)]
    return tuple(np.percentile(known, (50, 25, 75)).tolist()) if known.size else ()


def diameter_mm(region: Region) -> float:
    return float(np.cbrt(6 * region.volume_mm3 / np.pi))


def patients_by_lesions(study: Study, settings: FollowUp, cohort: Cohort, placed: Sequence[Placed]) -> Summary:
    """`placed` has an entry for each row of the sheet. Only those that gave regions count."""
    used = [patient for patient in placed if patient.sites]
    cohort = cohort.subset([bool(patient.sites) for patient in placed])
    with_lesions = np.array([patient.quality is not None for patient in used])
    summary: Summary = {}
    for column, group in (("With new lesions", with_lesions), ("Without", ~with_lesions)):
        sites = [site for row in np.flatnonzero(group) for site in used[row].sites]
        lesions = [site.lesion for site in sites if site.lesion]
        rows: dict[str, Numbers] = {
            "Patients": (len(set(cohort.subset(group).patients)),),
            "Lesion sites": (len(lesions),),
            "Controls": (len(sites) - len(lesions),),
            "Lesion diameter in the later scan, mm": quartiles([diameter_mm(lesion) for lesion in lesions]),
        }
        # A faulty column stops the run, or gets its note, where the study's columns are checked.
        with suppress(InputError), collecting_notes():
            rows.update(_variables(study, cohort, group))
            rows["Days between the scans"] = quartiles(cohort.numbers(settings.interval)[group])
        for title, numbers in rows.items():
            summary.setdefault(title, {})[column] = numbers
    return summary


def _variables(study: Study, cohort: Cohort, group: NDArray[np.bool_]) -> Iterator[tuple[str, Numbers]]:
    table = raw_columns(cohort, study.clinical.columns)
    variables = clinical.resolve(study.clinical.variables, table)
    derived = clinical.derive(variables, table)
    for variable in variables:
        values = derived[variable.name][group]
        if variable.kind == "categorical":
            for code, level in enumerate(variable.levels):
                yield f"{variable.title}: {level}", (int(np.sum(values == code)),)
        else:
            yield variable.title, quartiles(np.exp(values) if variable.log else values)
        if np.isnan(derived[variable.name]).any():
            yield f"{variable.title}: missing", (int(np.isnan(values).sum()),)


def region_balance(placed: Sequence[Placed]) -> Summary:
    beside = [site for patient in placed if patient.quality is not None for site in patient.sites]
    alone = [site for patient in placed if patient.quality is None for site in patient.sites]
    groups = {
        "Lesion sites": [site for site in beside if site.lesion],
        "Controls in the same livers": [site for site in beside if not site.lesion],
        "Controls in livers without a new lesion": alone,
    }
    summary: Summary = {
        title: {"n": (len(sites),), **{name: quartiles(values) for name, values in _measures(sites).items()}}
        for title, sites in groups.items()
        if sites
    }
    every = beside + alone
    is_site = [site.lesion is not None for site in every]
    areas = {name: stats.auc(is_site, values) for name, values in _measures(every).items()}
    summary[AUC_ALONE] = {name: (area,) if np.isfinite(area) else () for name, area in areas.items()}
    return summary


def _measures(sites: Sequence[Site]) -> Mapping[str, list[float]]:
    return {
        "Diameter, mm": [diameter_mm(site.region) for site in sites],
        "From the capsule, mm": [site.setting.depth_mm for site in sites],
        "From vessels, mm": [site.setting.vessel_mm for site in sites],
        "Clipped, %": [100 * site.setting.clipped for site in sites],
    }
