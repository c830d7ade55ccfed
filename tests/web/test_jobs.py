"""Long work outlives the app, and its state is told truly."""

import subprocess
from types import SimpleNamespace

import pytest
from support.app import serving, wait_until, write_study

from hepatomics.web.workspace import jobs, tasks
from hepatomics.web.workspace.folders import Folders
from hepatomics.web.workspace.jobs import Job, Task


def test_a_job_outlives_the_server_and_the_next_one_cancels_it(app, tmp_path):
    with serving(tmp_path) as served, served.client() as client:
        study = client.post("/demo", data={"recipe": "new-hcc-ct"}).url.path
    job = Job.at(Folders.open(tmp_path), tmp_path.resolve() / "demo-new-hcc-ct/.app/jobs/1")
    wait_until(lambda: job.progress.stages)
    assert "Simulating patients" in app.get(study).text
    app.post(f"{study}/jobs/1/cancel")
    wait_until(lambda: "Cancelled." in app.get(study).text)
    assert not (tmp_path / "demo-new-hcc-ct/study.yaml").exists()


def test_a_study_does_one_thing_at_a_time_and_tells_of_a_job_that_died(app, tmp_path, monkeypatch):
    started = []

    def stand_in(*_, **__):
        started.append(process := SimpleNamespace(status=None, poll=lambda: process.status))
        return process

    monkeypatch.setattr(jobs, "subprocess", SimpleNamespace(Popen=stand_in, DEVNULL=subprocess.DEVNULL))
    study = write_study(tmp_path / "s", "title: S")
    (tmp_path / "s/runs/7").mkdir(parents=True)
    assert [app.post(f"{study}/runs").url.path for _ in range(2)] == [f"{study}/runs/8"] * 2
    assert "still under way" in app.post(f"{study}/check").text
    (process,) = started
    process.status = -9
    assert "Interrupted." in app.get(f"{study}/runs/8").text


def test_time_left_follows_the_pace_after_the_first_case(app, tmp_path, monkeypatch):
    study = write_study(tmp_path / "s", "title: S")
    (folder := tmp_path.resolve() / "s/.app/jobs/1").mkdir(parents=True)
    job = Job(Folders.open(tmp_path), folder, Task(kind="run"))
    job.write("task.json", job.task)
    reporter = tasks.Reporter(job)
    for done, now in enumerate((0, 50, 53, 56)):
        monkeypatch.setattr(tasks, "time", SimpleNamespace(monotonic=lambda now=now: now))
        reporter.advance("Extracting features", done, 103)
    assert job.progress.stages[0].seconds_left == pytest.approx(300)
    with job.lock:
        assert "3 of 103, about 5 min left" in app.get(f"{study}/jobs/1").text
