"""One new patient's probability, what drove it, and their risk map."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from hepatomics import readers
from hepatomics.assembly.kind import MarkedScan, kind_of
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort, read_cohort
from hepatomics.commands.map import MapFiles, map_liver
from hepatomics.commands.predict import ScoredCohort, extraction_for_sheet, score_cohort
from hepatomics.errors import InputError, collecting_notes
from hepatomics.extraction.case import given
from hepatomics.model import CENTRE
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.spatial import Region
from hepatomics.study.outcome import Outcome
from hepatomics.web.workspace.confinement import confine_sheet
from hepatomics.web.workspace.jobs import Job
from hepatomics.web.workspace.patient_form import MAP_LIVER, SHEET, PatientForm
from hepatomics.web.workspace.reasons import Driver, drivers, nomogram_picture
from hepatomics.web.workspace.stack import SliceStack
from hepatomics.web.workspace.viewing import View, case_views, marked_view

RECORD = "score.json"
NOMOGRAM = "nomogram.svg"
MAP = "risk.nrrd"
MOST_SPOTS = 10


class PatientScore(BaseModel):
    """Of several frames, `case` is the one nearest to the patient's score, and the one that is explained."""

    probability: float
    case: str
    frames: int
    drivers: list[Driver]
    scale: str
    outside: list[str]
    filled: list[str]
    has_nomogram: bool


class Spot(BaseModel):
    score: float
    voxel: list[int]
    training_range: str


class PatientRecord(BaseModel):
    """`spots` are None without a risk map."""

    patient: str
    model: str
    outcome: str
    threshold: float | None
    simulated: bool
    has_scans: bool
    score: PatientScore | None = None
    spots: list[Spot] | None = None


def score_patient(job: Job, options: RunOptions) -> None:
    form, cohort = _inputs(job)
    model = form.model
    record = PatientRecord(
        patient=cohort.patients[0],
        model=model.name,
        outcome=_in_words(model.outcome),
        threshold=model.threshold,
        simulated=model.facts.simulated,
        has_scans=bool(form.sources),
    )
    if not form.mapped or cohort.paths(form.sources[form.mapped].mask)[0]:
        with open_session(options) as session:
            record.score = _explained(score_cohort(model, cohort, session), job)
    if form.mapped and (liver := cohort.paths(MAP_LIVER)[0]):
        record.spots = _mapped(form, cohort, liver, job, options)
    job.write(RECORD, record)


def _in_words(outcome: Outcome) -> str:
    text = outcome.column
    if outcome.positive:
        text += f" = {' or '.join(outcome.positive)}"
    if outcome.horizon:
        text += f" by {outcome.horizon:g} ({outcome.time})"
    return text


def _inputs(job: Job) -> tuple[PatientForm, Cohort]:
    form = PatientForm.of(job.folders, job.task.subject)
    cohort = read_cohort(job.file(SHEET))
    images = form.model.extraction.images.values() if form.model.extraction else ()
    files = [column for source in images for column in source.file_columns]
    confine_sheet(cohort, [*files, MAP_LIVER], form.model.columns, job.folders)
    return form, cohort


def _explained(scored: ScoredCohort, job: Job) -> PatientScore:
    model = scored.model
    probability = float(np.median(scored.probability))
    row = int(np.argmin(np.abs(model.predict(scored.table) - probability)))
    table = {name: values[[row]] for name, values in scored.table.items()}
    if picture := nomogram_picture(model, table):
        job.file(NOMOGRAM).write_bytes(picture)
    titles = {variable.name: variable.title for variable in model.variables}
    outside = dict.fromkeys(name for names in model.out_of_range(scored.table) for name in names)
    return PatientScore(
        probability=probability,
        case=scored.cohort.cases[row],
        frames=len(scored.cohort),
        drivers=drivers(model, table),
        scale=model.explain(table).scale,
        outside=[titles.get(name, name) for name in outside],
        filled=[titles.get(name, name) for name in model.missing(table)[0]],
        has_nomogram=bool(picture),
    )


def _cell(cohort: Cohort, column: str | None) -> str | None:
    return (cohort.text(column)[0] or None) if column and cohort.has(column) else None


def _mapped(form: PatientForm, cohort: Cohort, liver: Path, job: Job, options: RunOptions) -> list[Spot]:
    model = form.model
    source = form.sources[str(form.mapped)]
    values = {column: cohort.text(column)[0] for column in model.columns}
    if model.needs_centre:
        values[CENTRE] = cohort.text(model.facts.centre_column)[0]
    pixel_size = _cell(cohort, source.pixel_size_column)
    files = map_liver(
        form.path,
        given(cohort.paths(source.image)[0], source.image),
        liver,
        job.file(MAP),
        series=_cell(cohort, source.series_column or "series") or source.series,
        pixel_size_mm=source.in_mm(float(pixel_size)) if pixel_size else None,
        values=values,
        monitor=options.monitor,
    )
    return _spots(files)


def _spots(files: MapFiles) -> list[Spot]:
    try:
        table = read_cohort(files.hot_spots, patient="rank")
    except InputError as error:
        if error.cause != Cause.EMPTY_SHEET:
            raise
        return []
    rows = zip(
        table.numbers("score"), table.matrix(["slice", "row", "column"]), table.text("training_range"), strict=True
    )
    spots = [Spot(score=score, voxel=voxel.tolist(), training_range=within) for score, voxel, within in rows]
    return spots[:MOST_SPOTS]


def patient_views(job: Job, record: PatientRecord) -> list[View]:
    form, cohort = _inputs(job)
    views = []
    if record.spots is not None and form.mapped:
        source = form.sources[form.mapped]
        masks = {"liver": (given(cohort.paths(MAP_LIVER)[0], ""), readers.read_liver)}
        series = _cell(cohort, source.series_column or "series") or source.series
        image = given(cohort.paths(source.image)[0], "")
        scan = marked_view(MarkedScan("risk map", image, series, masks, source.shares_grid))

        files = MapFiles.beside(job.file(MAP))

        def with_heat() -> SliceStack:
            heat = readers.read_image(files.scores).voxels
            stack = scan.read()
            if heat.shape != stack.image.grid.shape:
                raise InputError("The scan has changed since it was mapped.", "Score the patient again.")
            beyond = Region.from_mask(readers.read_image(files.out_of_range).voxels > 0, stack.image.grid)
            outlines = {**stack.outlines, "outside the training range": beyond}
            return replace(stack, outlines=outlines, heat=heat, marks=[spot.voxel for spot in record.spots or ()])

        views.append(replace(scan, paths=[*scan.paths, files.scores, files.out_of_range], read=with_heat))
    if record.score and form.sources:
        with collecting_notes():
            extraction = extraction_for_sheet(form.model, cohort, form.sources)
        cases = kind_of(extraction).as_cases(cohort, extraction.images)
        shown = cases.subset([cases.cases.index(record.score.case) if record.score.case in cases.cases else 0])
        views += case_views(shown, extraction, list(form.sources))
    return views
