"""A study's checks and runs. Each run has a results folder of its own, so that runs can be compared."""

import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from hepatomics.analysis.results import Results
from hepatomics.errors import InputError
from hepatomics.report import words
from hepatomics.web.workspace.check_record import CheckRecord
from hepatomics.web.workspace.folders import STATE, Folders, natural, not_found
from hepatomics.web.workspace.jobs import Job, State, Task, jobs_in
from hepatomics.web.workspace.studies import StudyFolder, all_studies

_starting = threading.Lock()
_FROM_TERMINAL = "results"


def jobs_of(place: StudyFolder, kind: str | None = None) -> list[Job]:
    return [job for job in jobs_in(place.folders, place.inside(STATE, "jobs")) if kind in (None, job.task.kind)]


def running_job(place: StudyFolder) -> Job | None:
    jobs = jobs_of(place)
    return jobs[0] if jobs and jobs[0].state == "running" else None


def start_job(
    place: StudyFolder, kind: Literal["demo", "check", "run"], recipe: str = "", workers: int | None = None
) -> Job:
    """A study does one thing at a time. Asked twice for the same, it goes on with the first."""
    with _starting:
        if job := running_job(place):
            if job.task.kind != kind:
                raise InputError(f"This study's {job.task.kind} is still under way.", "Wait for it, or cancel it.")
            return job
        subject = recipe
        if kind == "run":
            subject = place.folders.numbered(place.inside("runs"), (run.name for run in runs_of(place))).name
        # Only the latest finished check is shown, and each holds pictures of all cases.
        finished = latest_check(place).finished
        for earlier in jobs_of(place, "check")[1:]:
            if earlier != finished:
                shutil.rmtree(earlier.folder, ignore_errors=True)
        folder = place.folders.numbered(place.inside(STATE, "jobs"))
        return Job.start(place.folders, folder, Task(kind=kind, subject=subject), place.name, workers)


class LatestCheck(NamedTuple):
    job: Job | None = None
    state: State | None = None
    finished: Job | None = None
    """The one that `record` is from. A later one may be under way, or have been cancelled."""
    record: CheckRecord | None = None


def latest_check(place: StudyFolder) -> LatestCheck:
    checks = jobs_of(place, "check")
    if not checks:
        return LatestCheck()
    state = checks[0].state
    finished = checks[0] if state == "done" else next((job for job in checks[1:] if job.state == "done"), None)
    return LatestCheck(checks[0], state, finished, finished.read("check.json", CheckRecord) if finished else None)


@dataclass(frozen=True)
class Run:
    """One without a `job` was made on the command line."""

    place: StudyFolder
    name: str
    job: Job | None

    @classmethod
    def named(cls, place: StudyFolder, name: str) -> "Run":
        for run in runs_of(place):
            if run.name == name:
                return run
        raise not_found("run")

    @property
    def title(self) -> str:
        return "Command-line run" if self.name == _FROM_TERMINAL else f"Run {self.name}"

    @property
    def folder(self) -> Path:
        return self.place.inside(self.name) if self.name == _FROM_TERMINAL else self.place.inside("runs", self.name)

    @cached_property
    def results(self) -> Results | None:
        with suppress(InputError, OSError):
            path = self.file("results.json")
            return _load(path, path.stat().st_mtime_ns)
        return None

    @cached_property
    def state(self) -> State | Literal["missing"]:
        state = self.job.state if self.job else "done"
        return "missing" if state == "done" and self.results is None else state

    @property
    def started(self) -> float:
        return self.job.task.started if self.job else self.folder.stat().st_mtime

    @property
    def files_by_folder(self) -> dict[str, dict[str, int]]:
        """Each file's size by its path in the run. The top folder, whose name is empty, comes first."""
        folders: dict[str, dict[str, int]] = {"": {}}
        for path in sorted(self.folder.rglob("*"), key=lambda path: natural(str(path))):
            name = path.relative_to(self.folder).as_posix()
            with suppress(InputError):
                size = self.file(name).stat().st_size
                folders.setdefault(name.rpartition("/")[0], {})[name] = size
        return folders

    @property
    def models(self) -> dict[str, str]:
        """The path of each saved model, the primary one first."""
        names = [self.results.primary_model, *self.results.models] if self.results else []
        paths = {name: self.folder / "models" / f"{name}.zip" for name in names}
        return {name: self.place.folders.shown(path) for name, path in paths.items() if path.exists()}

    def file(self, name: str) -> Path:
        path = self.place.folders.readable(self.folder / name)
        if Path(name).anchor or any(part.startswith(".") for part in Path(name).parts) or not path.is_file():
            raise not_found("file")
        return path

    def write_archive(self, target: IO[bytes]) -> None:
        with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            for sizes in self.files_by_folder.values():
                for name in sizes:
                    archive.write(self.file(name), name)


def runs_of(place: StudyFolder) -> list[Run]:
    """The latest first."""
    jobs = {job.task.subject: job for job in reversed(jobs_of(place, "run")) if job.task.subject.isdecimal()}
    finished = {path.parent.name for path in place.inside("runs").glob("*/results.json")} - {_FROM_TERMINAL}
    names = sorted(finished | jobs.keys(), key=natural, reverse=True)
    if (place.path / _FROM_TERMINAL / "results.json").exists():
        names.append(_FROM_TERMINAL)
    return [Run(place, name, jobs.get(name)) for name in names]


def finished_runs(folders: Folders) -> Iterator[Run]:
    for place in all_studies(folders):
        with suppress(InputError):
            yield from (run for run in runs_of(place) if run.results)


@lru_cache(maxsize=64)
def _load(path: Path, _changed: int) -> Results:
    return Results.load(path)


def auc_table(runs: Sequence[Results]) -> dict[tuple[str, str], list[str]]:
    """By set and model, each run's AUC. The training set flatters every model, and is left out."""
    rows: dict[tuple[str, str], list[str]] = {}
    for column, results in enumerate(runs):
        for name in words.unseen_sets(results):
            for model, found in words.scored_in(results, name).items():
                key = words.set_name(results, name), words.model_name(results, model)
                cells = rows.setdefault(key, [words.ABSENT] * len(runs))
                cells[column] = words.interval(found.auc, found.auc_ci)
    order = [set_name for set_name, _ in rows]
    return dict(sorted(rows.items(), key=lambda row: order.index(row[0][0])))


def differences(runs: Sequence[Results]) -> dict[str, list[str]]:
    """The settings in which the runs differ."""
    settings = [dict(_flattened(results.study or {})) for results in runs]
    keys = dict.fromkeys(key for study in settings for key in study)
    rows = {key: [study.get(key) or words.ABSENT for study in settings] for key in keys}
    return {key: values for key, values in rows.items() if len(set(values)) > 1}


def _flattened(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """
    >>> dict(_flattened({"features": {"filters": [{"filter": "log", "sigma_mm": [1, 2]}], "normalise": None}}))
    {'features › filters › log': 'yes', 'features › filters › log › sigma_mm': '1, 2'}
    """
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flattened(item, (*path, key))
    elif isinstance(value, list) and value and isinstance(value[0], Mapping):
        for position, item in enumerate(value, start=1):
            name = f"{position}. {item['step']}" if "step" in item else str(item.get("filter", position))
            item_path = (*path, name + (item.get("tag") or ""))
            options = {key: option for key, option in item.items() if key not in ("step", "filter")}
            yield from _flattened(True, item_path)
            yield from _flattened(options, item_path)
    elif value is not None:
        yield " › ".join(path), _spoken(value)


def _spoken(value: Any) -> str:
    if isinstance(value, list):
        separator = "; " if value and isinstance(value[0], list) else ", "
        return separator.join(map(_spoken, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)
