"""Holding to the app's folders every path that a study file, a sheet or an image's header names."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from hepatomics.assembly.withholding import withholding
from hepatomics.cohort import Cohort, open_sheets
from hepatomics.errors import InputError
from hepatomics.readers import source_files
from hepatomics.readers.formats import format_by_name
from hepatomics.runtime.session import RunOptions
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


def confined(study: Study, options: RunOptions, folders: Folders) -> RunOptions:
    """A sheet outside the folders stops the work. A scan or a mask there costs its own case."""
    study.cohort.with_paths(lambda name: str(folders.readable(name)))
    return replace(options, require_readable=partial(confine_image, folders=folders))


def confine_sheet(cohort: Cohort, files: Iterable[str], clinical: Iterable[str], folders: Folders) -> None:
    _, errors = withholding(cohort, files, clinical, partial(confine_image, folders=folders))
    for row, error in errors.items():
        raise replace(error, case=cohort.cases[row])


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
