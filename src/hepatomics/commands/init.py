"""`init`: a recipe's study file and a sheet for it."""

from pathlib import Path

from hepatomics.assembly.columns import columns_of
from hepatomics.causes import Cause
from hepatomics.cohort import sheet_from_folder, write_table
from hepatomics.errors import InputError
from hepatomics.runtime.files import replacing
from hepatomics.study.loading import load_study, recipe_text
from hepatomics.study.schema import Study


def file_columns(study: Study) -> list[str]:
    """A follow-up study makes its own masks."""
    sources, followup = study.images.values(), study.followup
    made = {source.mask for source in sources} if followup else set()
    columns = [column for source in sources for column in columns_of(source) if column not in made]
    return list(dict.fromkeys([*columns, *(followup.columns if followup else ())]))


def sheet_columns(study: Study) -> list[str]:
    """Every column that the study reads."""
    cohort, split, outcome = study.cohort, study.split, study.outcome
    first = (cohort.patient or "patient", cohort.case, cohort.centre, split.column, split.date, split.calibration)
    answers = () if study.followup else (outcome.column, outcome.time)
    columns = (*first, *file_columns(study), *answers, *study.clinical.columns, *cohort.limits, *cohort.subgroups)
    return list(dict.fromkeys(filter(None, columns)))


def start_study(recipe: str, folder: Path, patients: Path | None = None) -> tuple[Path, Path]:
    """With `patients`, a folder of their scans, the sheet's paths are filled in as far as the names tell."""
    text, study = recipe_text(recipe), load_study({"recipe": recipe})
    study_file, sheet = folder / "study.yaml", folder / Path(study.cohort.sheet).name
    for path in (study_file, sheet):
        if path.exists():
            raise InputError("This file exists already.", "Choose another folder.", Cause.CANNOT_WRITE, file=path)
    rows = sheet_from_folder(patients, file_columns(study), relative_to=folder) if patients else []
    with replacing(sheet) as draft:
        write_table(rows, draft, sheet_columns(study), for_excel=bool(rows))
    with replacing(study_file) as draft:
        draft.write_text(text, encoding="utf-8")
    return study_file, sheet
