"""The folder that an import writes, and what keeps names out of it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.pacs.records import ImportedExam, ImportState
from hepatomics.runtime.files import replacing, writing_to

Record = TypeVar("Record", bound=BaseModel)

SERIES = "series.csv"
COHORT = "cohort.csv"
MASKS = "masks.csv"
LEFT_OUT = "left_out.csv"
SCANS = "scans"
THUMBNAILS = "thumbnails"
_STATE = Path(".hepatomics", "import")
_DRAFT = re.compile(r"\.[\da-f]{12}-.+")


@dataclass(frozen=True)
class ImportFolder:
    path: Path

    @property
    def exists(self) -> bool:
        return self._state_file.is_file()

    @property
    def _state_file(self) -> Path:
        return self.path / _STATE / "state.json"

    def thumbnail(self, scan: str) -> Path:
        return self.path / THUMBNAILS / f"{scan}.png"

    def state(self) -> ImportState:
        return _read(self._state_file, ImportState) if self.exists else ImportState()

    def save_state(self, state: ImportState) -> None:
        _write(self._state_file, state)

    def exam(self, code: str) -> ImportedExam | None:
        file = self.path / _STATE / "exams" / f"{code}.json"
        return _read(file, ImportedExam) if file.is_file() else None

    def exams(self) -> list[ImportedExam]:
        exams = [_read(file, ImportedExam) for file in (self.path / _STATE / "exams").glob("[!.]*.json")]
        return sorted(exams, key=lambda exam: (exam.patient, len(exam.code), exam.code))

    def save_exam(self, exam: ImportedExam) -> None:
        _write(self.path / _STATE / "exams" / f"{exam.code}.json", exam)

    def require_import(self) -> None:
        if not self.exists:
            problem = "This folder holds no import."
            raise InputError(problem, "Give the folder that `hepatomics import` wrote.", Cause.NOT_FOUND, self.path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with writing_to(self.path):
            (self.path / _STATE).mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / _STATE / "lock", blocking=False)
            try:
                lock.acquire()
            except Timeout:
                problem = "Another import is writing to this folder."
                raise InputError(problem, "Wait until it ends.", Cause.CANNOT_WRITE, self.path) from None
        try:
            yield
        finally:
            lock.release()

    def remove_drafts(self) -> None:
        """Those that a killed import left."""
        with writing_to(self.path):
            inner = (file for name in (SCANS, THUMBNAILS, _STATE) for file in (self.path / name).rglob(".*"))
            for file in (*self.path.glob(".*"), *inner):
                if _DRAFT.fullmatch(file.name):
                    file.unlink()


def check_places(export: Path, folder: ImportFolder, key: Path, sheet: Path | None) -> None:
    """All are resolved. The folder is passed on to others, and the export is never changed."""
    out = folder.path
    if not export.exists():
        raise InputError("There is no such folder.", "Check the path of the export.", Cause.MISSING_FILE, export)
    for name, path in {"key": key, "export": export, "sheet": sheet}.items():
        if path and _is_within(path, out):
            problem = (
                f"The {name} lies within the folder for the results, which must hold nothing that names a patient."
            )
            raise InputError(problem, "Keep the two apart.", Cause.CANNOT_WRITE, path)
    for name, path in {"key": key, "folder for the results": out}.items():
        if _is_within(path, export):
            problem = f"The {name} lies within the export, which an import never changes."
            raise InputError(problem, "Choose a place outside it.", Cause.CANNOT_WRITE, path)
    for name in (SERIES, COHORT, MASKS, LEFT_OUT, SCANS):
        if not folder.exists and (out / name).exists():
            problem = "This exists already, and the folder holds no record of an import."
            raise InputError(problem, "Choose another folder for the results.", Cause.CANNOT_WRITE, out / name)


def _is_within(path: Path, folder: Path) -> bool:
    """On Windows and macOS, two spellings may name one folder."""
    places = (place for place in (path, *path.parents) if place.exists())
    return path.is_relative_to(folder) or (folder.exists() and any(place.samefile(folder) for place in places))


def _read(file: Path, kind: type[Record]) -> Record:
    try:
        return kind.model_validate_json(file.read_bytes())
    except ValidationError:
        problem = "The import's own record is damaged, or is of a later version."
        raise InputError(problem, "Import into a new folder with the same key.", Cause.DAMAGED_FILE, file) from None


def _write(file: Path, record: BaseModel) -> None:
    with replacing(file) as draft:
        draft.write_text(record.model_dump_json(), encoding="utf-8")
