"""Running a study, its results, and comparing runs."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import Response, StreamingResponse

from hepatomics.errors import InputError
from hepatomics.web.context import Here, Place
from hepatomics.web.rendering import go_to, page, send_file
from hepatomics.web.workspace.folders import STATE
from hepatomics.web.workspace.jobs import Job
from hepatomics.web.workspace.runs import Run, auc_table, differences, running_job, runs_of, start_job

router = APIRouter(prefix="/studies/{study}")


@router.get("/runs")
def run_list(place: Place) -> Response:
    return page("runs", place=place, runs=runs_of(place), busy=running_job(place))


@router.post("/runs")
def start(here: Here, place: Place) -> Response:
    job = start_job(place, "run", workers=here.workers)
    return go_to("studies", place.name, "runs", job.task.subject)


@router.get("/compare")
def compare(place: Place, ticked: Annotated[list[str], Query(alias="run")] = []) -> Response:  # noqa: B006
    runs = [run for run in reversed(runs_of(place)) if run.name in ticked and run.results]
    if len(runs) < 2:
        error = "To compare runs, tick two or more that have finished."
        return page("runs", 400, place=place, runs=runs_of(place), busy=running_job(place), error=error)
    results = [run.results for run in runs if run.results]
    return page("compare", place=place, runs=runs, aucs=auc_table(results), differences=differences(results))


@router.get("/runs/{name}")
def one_run(place: Place, name: str) -> Response:
    run = Run.named(place, name)
    return page("run", place=place, run=run, aucs=auc_table([run.results] if run.results else []))


@router.get("/runs/{name}/files/{file:path}")
def run_file(place: Place, name: str, file: str, download: bool = False) -> Response:
    return send_file(Run.named(place, name).file(file), download)


@router.get("/runs/{name}/results.zip")
def archive(place: Place, name: str) -> Response:
    run = Run.named(place, name)
    if run.results is None:
        raise InputError("This run has no results.", "Wait for it to finish, or run the study again.")

    def pieces() -> Iterator[bytes]:
        with TemporaryFile(dir=place.folders.private("scratch")) as file:
            run.write_archive(file)
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    return StreamingResponse(pieces(), media_type="application/zip", headers={"content-disposition": "attachment"})


def _job(place: Place, number: int) -> Job:
    return Job.at(place.folders, place.inside(STATE, "jobs", str(number)))


@router.get("/jobs/{number}")
def progress(place: Place, number: int) -> Response:
    return page("progress", job=_job(place, number))


@router.post("/jobs/{number}/cancel")
def cancel(place: Place, number: int) -> Response:
    job = _job(place, number)
    job.cancel()
    steps = {"run": ("runs", job.task.subject), "check": ("cases",)}
    return go_to("studies", place.name, *steps.get(job.task.kind, ()))
