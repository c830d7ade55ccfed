"""Scoring one new patient."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from hepatomics.errors import InputError
from hepatomics.web.context import Form, Here, Workspace
from hepatomics.web.rendering import go_to, page, send_file
from hepatomics.web.workspace.folders import not_found
from hepatomics.web.workspace.jobs import Job, jobs_in
from hepatomics.web.workspace.patient_form import PatientForm
from hepatomics.web.workspace.patient_score import RECORD, PatientRecord, patient_views
from hepatomics.web.workspace.runs import finished_runs
from hepatomics.web.workspace.studies import SCORED

RECENT = 20
router = APIRouter()


@router.get("/score")
def choose(here: Here, model: str = "") -> Response:
    error = None
    if model:
        try:
            return page("patient", form=PatientForm.of(here.folders, model), model=model)
        except InputError as refusal:
            error = here.folders.worded(refusal)
    recent = [(job, job.read(RECORD, PatientRecord)) for job in jobs_in(here.folders, Path(SCORED))[:RECENT]]
    runs = list(finished_runs(here.folders))
    return page("models", 400 if error else 200, runs=runs, recent=recent, folders=here.folders, error=error)


@router.post("/score")
def score(here: Here, model: str, answers: Form) -> Response:
    form = PatientForm.of(here.folders, model)
    try:
        return go_to(SCORED, form.submit(here.folders, answers).name)
    except InputError as error:
        return page("patient", 400, form=form, model=model, answers=answers, error=here.folders.worded(error))


def _job(here: Workspace, number: int) -> Job:
    return Job.at(here.folders, here.folders.writable(Path(SCORED, str(number))))


@router.get("/scored/{number}")
def result(here: Here, number: int) -> Response:
    job = _job(here, number)
    state = job.state
    record = job.read(RECORD, PatientRecord) if state == "done" else None
    return page("scored", job=job, state=state, record=record)


@router.post("/scored/{number}/delete")
def delete(here: Here, number: int) -> Response:
    _job(here, number).delete()
    return go_to("score")


@router.get("/scored/{number}/again")
def again(here: Here, number: int) -> Response:
    job = _job(here, number)
    form = PatientForm.of(here.folders, job.task.subject)
    return page("patient", form=form, model=job.task.subject, answers=form.answers_of(job))


@router.get("/scored/{number}/job")
def progress(here: Here, number: int) -> Response:
    return page("progress", job=_job(here, number))


@router.post("/scored/{number}/job/cancel")
def cancel(here: Here, number: int) -> Response:
    _job(here, number).cancel()
    return go_to(SCORED, number)


@router.get("/scored/{number}/view")
def view(here: Here, number: int, scan: int = 0) -> dict[str, Any]:
    job = _job(here, number)
    if (record := job.read(RECORD, PatientRecord)) is None:
        raise not_found("result")
    return here.describe(patient_views(job, record), scan)


@router.get("/scored/{number}/files/{name}")
def file(here: Here, number: int, name: str) -> Response:
    return send_file(_job(here, number).file(Path(name).name))
