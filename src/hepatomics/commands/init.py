"""`init`: a recipe's study file and a sheet for it."""

from pathlib import Path

from hepatomics.assembly.kind import kind_of, sheet_columns
from hepatomics.causes import Cause
from hepatomics.cohort import sheet_from_folder, write_table
from hepatomics.errors import InputError
from hepatomics.runtime.files import replacing
from hepatomics.study.loading import load_study, recipe_text


def start_study(recipe: str, folder: Path, patients: Path | None = None) -> tuple[Path, Path]:
    """With `patients`, a folder of their scans, the sheet's paths are filled in as far as the names tell."""
    text = recipe_text(recipe)
    study = load_study({"recipe": recipe})
    study_file = folder / "study.yaml"
    sheet = folder / Path(study.cohort.files[0]).name
    for path in (study_file, sheet):
        if path.exists():
            raise InputError("This file exists already.", "Choose another folder.", Cause.CANNOT_WRITE, file=path)
    scan_columns = list(dict.fromkeys(kind_of(study).scan_columns(study)))
    rows = sheet_from_folder(patients, scan_columns, relative_to=folder) if patients else []
    with replacing(sheet) as draft:
        write_table(rows, draft, sheet_columns(study), for_excel=bool(rows))
    with replacing(study_file) as draft:
        draft.write_text(text, encoding="utf-8")
    return study_file, sheet
