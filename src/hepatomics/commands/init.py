"""`init`: a recipe's study file and a sheet for it."""

from pathlib import Path

from hepatomics.assembly.kind import kind_of, sheet_columns
from hepatomics.causes import Cause
from hepatomics.cohort import sheet_from_folder, write_table
from hepatomics.errors import InputError
from hepatomics.pacs.folder import ImportFolder
from hepatomics.runtime.files import replacing
from hepatomics.study.loading import load_study, recipe_text
from hepatomics.study.schema import Study


def start_study(recipe: str, folder: Path, patients: Path | None = None) -> tuple[Path, Path]:
    """`patients` is an import's folder, or a folder of scans whose names tell what they are."""
    text = recipe_text(recipe)
    study = load_study({"recipe": recipe})
    study_file = folder / "study.yaml"
    sheet = folder / Path(study.cohort.files[0]).name
    for path in (study_file, sheet):
        if path.exists():
            raise InputError("This file exists already.", "Choose another folder.", Cause.CANNOT_WRITE, file=path)
    rows = _rows(study, patients, folder) if patients else []
    columns = list(dict.fromkeys([*sheet_columns(study), *(name for row in rows for name in row)]))
    with replacing(sheet) as draft:
        write_table(rows, draft, columns, for_excel=bool(rows))
    with replacing(study_file) as draft:
        draft.write_text(text, encoding="utf-8")
    return study_file, sheet


def _rows(study: Study, patients: Path, folder: Path) -> list[dict[str, str]]:
    kind = kind_of(study)
    if (imported := ImportFolder(patients)).exists:
        from hepatomics.pacs.recipe_sheet import sheet_from_import

        return sheet_from_import(imported, study, sheet_columns(study), set(kind.file_columns(study)), folder)
    return sheet_from_folder(patients, list(dict.fromkeys(kind.scan_columns(study))), relative_to=folder)
