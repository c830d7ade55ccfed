"""From a sheet of patients with two scans each to a cohort of regions."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from hepatomics.assembly.columns import without_absent_masks
from hepatomics.assembly.tables import unusable_rows
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError, note
from hepatomics.followup.patient_job import PatientFiles, PatientJob, Placed
from hepatomics.followup.patients_table import patients_table
from hepatomics.followup.section import match_sheet, matches_section
from hepatomics.followup.sites import Site
from hepatomics.report import Section
from hepatomics.runtime.files import writing_to
from hepatomics.runtime.session import Session
from hepatomics.spatial.itk import write_volume
from hepatomics.spatial.overlay import Overlay
from hepatomics.study.followup import FollowUp
from hepatomics.study.images import ImageSource
from hepatomics.study.schema import Study

_SPARE_MODELS = 4


@dataclass(frozen=True)
class Regions:
    """`cohort` has a row for each region, also for those in `errors`. `tumour_free` is by patient.

    If the regions were `drawn` by the user, nothing was registered or placed.
    """

    cohort: Cohort
    errors: Mapping[int, InputError] = field(default_factory=dict)
    sections: Sequence[Section] = ()
    matches: Sequence[Overlay] = ()
    tumour_free: Mapping[str, PatientJob] = field(default_factory=dict)
    drawn: bool = False


def place_regions(study: Study, cohort: Cohort, session: Session, folder: Path) -> Regions:
    """Write each region's mask under `folder`. A sheet that names masks in place of new lesions stays as it is."""
    settings, source = study.followup, next(iter(study.images.values()))
    assert settings is not None
    if _is_filled(cohort, source.mask) and not _is_filled(cohort, settings.lesions):
        note(f"The sheet gives no '{settings.lesions}', so its own masks are the regions.", Cause.DRAWN_REGIONS)
        return Regions(cohort, tumour_free=_without_sites(study, cohort, settings, session), drawn=True)
    for column in study.clinical.columns:
        cohort.column(column)
    jobs = [
        PatientJob(case, files, source, settings, study.seed, session.cache)
        for case, files in zip(cohort.cases, _files(cohort, source, settings), strict=True)
    ]
    placed = {row: Placed(left_out=(("", error),)) for row, error in _refused(study, cohort, jobs).items()}

    def run(stage: str, chosen: Mapping[int, PatientJob]) -> None:
        results = session.map(stage, PatientJob.run, list(chosen.values())) if chosen else ()
        for row, result in zip(chosen, results, strict=True):
            placed[row] = result
            for entry in result.notes:
                note(entry.text, entry.cause, cohort.cases[row])

    run("Matching scans", {row: job for row, job in enumerate(jobs) if job.files.lesions and row not in placed})
    by_name = sorted(placed, key=cohort.cases.__getitem__)
    models = [site for row in by_name for site in placed[row].sites if site.lesion]
    if not models:
        raise _nothing_placed(cohort, placed, settings)
    free = {row: replace(job, models=_drawn(models, job)) for row, job in enumerate(jobs) if row not in placed}
    run("Placing controls", free)

    in_order = [placed[row] for row in range(len(cohort))]
    regions, errors = _as_rows(cohort, jobs, in_order, (source.mask, study.outcome.column), folder)
    with_lesions = {cohort.patients[row] for row, job in enumerate(jobs) if job.files.lesions}
    usable = {cohort.patients[row]: job for row, job in free.items() if "" not in dict(placed[row].left_out)}
    tumour_free = {patient: job for patient, job in usable.items() if patient not in with_lesions}
    by_case = dict(zip(cohort.cases, in_order, strict=True))
    section = matches_section(by_case, settings, patients_table(study, cohort, in_order))
    return Regions(regions, errors, [section], match_sheet(by_case), tumour_free)


def _is_filled(cohort: Cohort, column: str) -> bool:
    return cohort.has(column) and any(cohort.text(column))


def _without_sites(study: Study, cohort: Cohort, settings: FollowUp, session: Session) -> dict[str, PatientJob]:
    """In a sheet of drawn regions, the patients who have only controls, and a liver mask to map."""
    source, outcome = next(iter(study.images.values())), study.outcome
    if not all(map(cohort.has, (source.image, settings.liver, outcome.column))):
        return {}
    is_control = cohort.outcome(outcome.column, outcome.positive or None) == 0
    others = {patient for patient, control in zip(cohort.patients, is_control, strict=True) if not control}
    return {
        patient: PatientJob(patient, files, source, settings, study.seed, session.cache)
        for patient, files in zip(cohort.patients, _files(cohort, source, settings, with_later=False), strict=True)
        if files.liver and patient not in others
    }


def _files(cohort: Cohort, source: ImageSource, settings: FollowUp, with_later: bool = True) -> list[PatientFiles]:
    def text(column: str | None) -> Sequence[str]:
        return cohort.text(column) if column else [""] * len(cohort)

    required = [cohort.paths(name) for name in (source.image, settings.liver)]
    required += [
        cohort.paths(name) if with_later else (None,) * len(cohort) for name in (settings.image, settings.lesions)
    ]
    optional = ImageSource(leave_out=settings.treated, second_mask=settings.vessels)
    present = without_absent_masks(optional, cohort, [source.image, settings.liver, settings.image, settings.lesions])
    vessels = cohort.paths(present.second_mask) if present.second_mask else [None] * len(cohort)
    treated = [cohort.paths(name) for name in present.leave_out]
    series, later_series = text(source.series_column), text(settings.series_column if with_later else None)
    return [
        PatientFiles(
            image,
            liver,
            later,
            lesions,
            vessels[row],
            tuple(path for paths in treated if (path := paths[row])),
            series[row] or source.series,
            later_series[row] or source.series,
        )
        for row, (image, liver, later, lesions) in enumerate(zip(*required, strict=True))
    ]


def _refused(study: Study, cohort: Cohort, jobs: Sequence[PatientJob]) -> dict[int, InputError]:
    """What the sheet alone rules out."""
    settings, refused = jobs[0].settings, {}
    limit = settings.interval_under_days
    days = cohort.numbers(settings.interval) if limit else np.zeros(len(cohort))
    has_outcome = cohort.has(study.outcome.column)
    stated = cohort.outcome(study.outcome.column, study.outcome.positive or None) if has_outcome else None
    for row, job in enumerate(jobs):
        if reason := study.cohort.exclude.get(job.name) or study.cohort.exclude.get(cohort.patients[row]):
            refused[row] = InputError(reason, cause=Cause.EXCLUDED_BY_THE_AUTHORS)
        elif stated is not None and stated[row] == (job.files.lesions is None):
            problem = f"The column '{study.outcome.column}' contradicts '{settings.lesions}'."
            remedy = "Give a mask of new lesions exactly for the patients who had some."
            refused[row] = InputError(problem, remedy, Cause.CONTRADICTORY_OUTCOME)
        elif job.files.lesions and limit and not 0 < days[row] < limit:
            if days[row] >= limit:
                problem = f"The scans are {days[row]:g} days apart, and must be less than {limit:g} apart."
                refused[row] = InputError(problem, "Raise 'interval_under_days' to use them.", Cause.INTERVAL_TOO_LONG)
            else:
                problem = f"The column '{settings.interval}' does not give the days from the earlier scan to the later."
                refused[row] = InputError(problem, "Fill in a number above 0.", Cause.NO_INTERVAL)
    for find in unusable_rows(study, cohort, with_outcome=False):
        # A fault of a whole column is reported with all others, once the regions are known.
        with suppress(InputError):
            refused = {**find(), **refused}
    return refused


def _drawn(models: Sequence[Site], job: PatientJob) -> tuple[Site, ...]:
    """A few to spare, since one may not fit into this liver."""
    count = job.settings.controls_without_lesion + _SPARE_MODELS
    return tuple(models[index] for index in job.random(1).integers(len(models), size=count))


def _nothing_placed(cohort: Cohort, placed: Mapping[int, Placed], settings: FollowUp) -> InputError:
    for row in sorted(placed):
        for _, error in placed[row].left_out:
            return replace(error, case=cohort.cases[row], remedy=f"{error.remedy} No patient's lesion could be used.")
    problem = f"The column '{settings.lesions}' is blank throughout, so no patient has a new lesion."
    return InputError(problem, "Fill in the masks' paths.", Cause.BLANK_CELL, file=cohort.path)


def _as_rows(
    cohort: Cohort, jobs: Sequence[PatientJob], placed: Sequence[Placed], columns: tuple[str, str], folder: Path
) -> tuple[Cohort, dict[int, InputError]]:
    rows, cases, cells, errors = [], [], [], {}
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
    regions = _with_columns(cohort.subset(rows), columns, cells)
    return replace(regions, cases=tuple(cases)), errors


def _write_mask(site: Site, file: Path) -> None:
    region = site.region
    box = region.grid.padded(region.box, (1, 1, 1))
    with writing_to(file):
        write_volume(region.mask_in(box), region.grid.cropped(box), file)


def _with_columns(cohort: Cohort, names: Sequence[str], cells: Sequence[Sequence[str]]) -> Cohort:
    """They take the place of any columns of those names."""
    sheets = []
    for sheet in cohort.sheets:
        kept = [at for at in range(len(sheet.columns)) if at not in map(sheet.find, names)]
        sheets.append(replace(sheet, columns=tuple(sheet.columns[at] for at in kept), cells=sheet.cells[:, kept]))
    first = sheets[0]
    sheets[0] = replace(
        first,
        columns=(*first.columns, *names),
        cells=np.hstack([first.cells[cohort.lines[0]], np.array(cells, dtype=object)]),
        rows=cohort.rows,
    )
    return replace(cohort, sheets=tuple(sheets), lines=np.vstack([np.arange(len(cohort)), cohort.lines[1:]]))
