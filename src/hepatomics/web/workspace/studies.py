"""The studies in the app's folder: each is a folder with a study.yaml."""

import itertools
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.cohort.loading import separate_tables
from hepatomics.commands.init import start_study
from hepatomics.errors import InputError
from hepatomics.runtime.files import writing_to
from hepatomics.study.cohort import CohortSettings
from hepatomics.study.loading import load_study, recipe_names, recipe_text
from hepatomics.study.schema import Study
from hepatomics.study.yaml_file import format_yaml, read_yaml
from hepatomics.web.workspace.confinement import confine_image, open_study
from hepatomics.web.workspace.editing import edit_study
from hepatomics.web.workspace.folders import STATE, Folders, not_found

AT_HOME = "~"
"""The name of a study that lies in the app's folder itself."""
UPLOADS = "uploads"
SCORED = "scored"
DELETED = "_deleted"
_USED_NAMES = "used-names"
_RESERVED = re.compile(rf"{UPLOADS}|{SCORED}|runs|results|con|prn|aux|nul|(com|lpt)\d")


@dataclass(frozen=True)
class StudyFolder:
    folders: Folders
    name: str

    @classmethod
    def named(cls, folders: Folders, name: str) -> "StudyFolder":
        found = cls(folders, name)
        if found not in all_studies(folders):
            raise not_found("study")
        return found

    @property
    def path(self) -> Path:
        return self.folders.writable("" if self.name == AT_HOME else self.name)

    @property
    def file(self) -> Path:
        return self.inside("study.yaml")

    def inside(self, *names: str) -> Path:
        return self.folders.writable(self.path.joinpath(*names))

    def shown(self, sheet: str | None) -> str:
        return self.folders.shown(Path(os.path.normpath(sheet))) if sheet else ""

    @property
    def title(self) -> str:
        """Also of a study that cannot be loaded."""
        with suppress(InputError):
            return str(read_yaml(self.file).get("title") or self.load().title)
        return self.path.name

    def load(self) -> Study:
        return open_study(self.file, self.folders)


def all_studies(folders: Folders) -> list[StudyFolder]:
    def is_study(folder: Path) -> bool:
        with suppress(InputError, OSError):
            started = (folders.writable(folder) / "study.yaml").exists() or (folder / STATE / "jobs").exists()
            return started and (folder == folders.home or not (folder / "results.json").exists())
        return False

    names = [entry.name for entry in folders.listing(folders.home) if is_study(folders.home / entry.name)]
    if is_study(folders.home):
        names.insert(0, AT_HOME)
    return [StudyFolder(folders, name) for name in names]


@cache
def recipes() -> dict[str, tuple[str, str]]:
    """For each recipe, its title and the question with which its file begins."""
    return {
        name: (load_study({"recipe": name}).title, recipe_text(name).partition("\n")[0].lstrip("# "))
        for name in recipe_names()
    }


def new_folder(folders: Folders, title: str) -> StudyFolder:
    stem = re.sub(r"[\W_]+", "-", title.casefold())[:40].strip("-") or "study"
    names = (f"{stem}-{number}" if number > 1 else stem for number in itertools.count(1))
    with writing_to(folders.home):
        while True:
            with suppress(FileExistsError):
                name = next(names)
                if not _RESERVED.fullmatch(name) and not (folders.home / STATE / _USED_NAMES / name).exists():
                    (folders.home / name).mkdir()
                    return StudyFolder(folders, name)


def create_study(folders: Folders, title: str, recipe: str, sheet: str, patients: str = "") -> StudyFolder:
    """A recipe without a sheet gets one to fill in, with the paths that the folder of `patients` gives away."""
    if sheet:
        separate_tables(CohortSettings(sheet=str(folders.readable(sheet))))
    elif not recipe:
        raise InputError("No sheet is chosen.", "Choose the sheet that lists your patients, or start from a recipe.")
    elif patients:
        confine_image(folders.readable(patients), folders)
    text = recipe_text(recipe) if recipe else format_yaml({"title": Study().title})
    place = new_folder(folders, title or recipe or Path(sheet).stem)
    try:
        if sheet:
            with writing_to(place.file):
                place.file.write_text(text, encoding="utf-8")
            edit_study(place.file, {("cohort", "sheet"): written_path(place, sheet)}, folders)
        else:
            start_study(recipe, place.path, folders.readable(patients) if patients else None)
    except InputError:
        with suppress(OSError):
            place.path.rmdir()
        raise
    if title:
        edit_study(place.file, {("title",): title}, folders)
    return place


def delete_study(place: StudyFolder) -> Path:
    """Its folder may hold the only copy of a sheet or a scan, so it is moved aside. Its name is not given out again."""
    folders = place.folders
    if place.name == AT_HOME:
        raise InputError("This study is the app's own folder.", "Remove its study.yaml yourself.", Cause.CANNOT_WRITE)
    for other in all_studies(folders):
        if other != place and _reads_from(other, place.path):
            problem = f"The study ‘{other.title}’ reads a sheet from this one's folder."
            raise InputError(problem, "Delete that one first, or give it a copy of the sheet.", Cause.CANNOT_WRITE)
    with writing_to(folders.home):
        (folders.private(_USED_NAMES) / place.name).touch()
        return place.path.rename(folders.numbered(Path(DELETED)) / place.name)


def _reads_from(place: StudyFolder, folder: Path) -> bool:
    with suppress(InputError):
        return any(Path(name).resolve().is_relative_to(folder) for name in place.load().cohort.files)
    return False


def written_path(place: StudyFolder, name: str) -> str:
    """Within the app's folder the path is relative, so that the folder can be moved as a whole."""
    path = place.folders.readable(name)
    if path.is_relative_to(place.path):
        return path.relative_to(place.path).as_posix()
    shown = place.folders.shown(path)
    return f"../{shown}" if path.is_relative_to(place.folders.home) else shown
