"""Holding to the app's folders every path that a study file, a sheet or an image's header names."""

from collections.abc import Iterable
from pathlib import Path

from hepatomics.assembly.kind import kind_of
from hepatomics.cohort import Cohort, open_sheets
from hepatomics.errors import InputError, blaming
from hepatomics.readers import source_files
from hepatomics.readers.formats import format_by_name
from hepatomics.study.images import ImageSource
from hepatomics.study.loading import load_study, located
from hepatomics.study.schema import Study
from hepatomics.study.yaml_file import read_yaml
from hepatomics.web.workspace.folders import Folders


def open_study(file: Path, folders: Folders) -> Study:
    """The app works on this computer alone, whatever the file says about SLURM."""
    if isinstance(parameters := read_yaml(folders.readable(file)).get("features"), str):
        folders.readable(located(parameters, file.parent))
    return load_study(file).model_copy(update={"slurm": None})


def open_cohort(study: Study, folders: Folders) -> Cohort:
    return open_sheets(study.cohort.with_paths(lambda name: str(folders.readable(name))))


def confine_study(study: Study, folders: Folders) -> None:
    columns = kind_of(study).file_columns(study) or ImageSource().file_columns
    confine_sheet(open_cohort(study, folders), columns, study.clinical.columns, folders)


def confine_sheet(cohort: Cohort, files: Iterable[str], clinical: Iterable[str], folders: Folders) -> None:
    """A cell in a `clinical` column is a path only if it looks like a mask's."""
    files = set(files)
    named: dict[Path, str] = {}
    for column in filter(cohort.has, sorted({*files, *clinical})):
        for case, path in zip(cohort.cases, cohort.paths(column), strict=True):
            if path and (column in files or format_by_name(path)):
                named.setdefault(path, case)
    for path, case in named.items():
        with blaming(case=case):
            confine_image(path, folders)


def confine_image(path: Path, folders: Folders) -> None:
    """With the slices of a folder, and the data file that a header points to."""
    pending = [path]
    seen = {path}
    while pending:
        whole = folders.readable(pending.pop())
        try:
            parts = [folders.readable(part) for part in _parts(whole) if part not in seen]
        except InputError as error:
            error.problem = f"It belongs to {whole.name}. {error.problem}"
            raise
        seen.update(parts)
        # A folder of masks may hold headers.
        pending += filter(format_by_name, parts)


def _parts(path: Path) -> list[Path]:
    try:
        return source_files(path)
    except InputError:
        # Then nothing can be read from it, and the reader will say why.
        return []
