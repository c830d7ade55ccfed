"""Fitting a recipe to a sheet that lacks its centre or some of its clinical variables."""

from collections.abc import Mapping
from typing import Any

from hepatomics.assembly.columns import misspelling, spare_columns
from hepatomics.assembly.kind import sheet_columns
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError, note
from hepatomics.study.reduced import without_variables
from hepatomics.study.schema import Study
from hepatomics.wording import abridged

_SPARE_LISTED = 12


def without_absent_columns(study: Study, cohort: Cohort) -> tuple[Study, list[InputError]]:
    """The errors are for columns that the sheet seems to have under another spelling."""
    if study.cohort.absent_columns == "refuse":
        return study, []
    centre = study.cohort.centre if study.split.external in ((), "all but the largest") else None
    optional = [*filter(None, [centre]), *study.clinical.columns]
    absent = [name for name in optional if not _has_values(cohort, name)]
    lacking = lacking_variables(study, cohort)
    models, comparisons = without_variables(study, lacking)
    if not absent or (study.models and not models):
        return study, []

    changes: dict[str, Any] = {
        "clinical": {name: one for name, one in study.clinical.root.items() if name not in lacking},
        "models": models,
        "comparisons": comparisons,
    }
    if centre in absent:
        changes["cohort"] = study.cohort.model_copy(update={"centre": None})
        changes["split"] = study.split.model_copy(update={"external": ()})
        note(f"The sheet has no values for '{centre}', so all patients count as one centre.", Cause.NO_CENTRES)
    if lacking:
        _note_left_out(lacking, [name for name in study.models if name not in models])
    identifiers = [name for name in (cohort.patient_column, cohort.case_column, "patient_id", "id") if name]
    features = cohort.matching(study.cohort.columns)
    if spare := spare_columns(cohort, [*sheet_columns(study), *identifiers, *features]):
        listed = abridged(spare, _SPARE_LISTED)
        note(
            f"These columns are not used: {listed}. To use one, give it the study's name for it.", Cause.UNUSED_COLUMNS
        )
    errors = [error for name in absent if (error := misspelling(name, spare, cohort))]
    return Study.parse({**dict(study), **changes}), errors


def lacking_variables(study: Study, cohort: Cohort, moved: Mapping[str, str] = {}) -> dict[str, list[str]]:
    """Each with its columns that are absent or empty. `moved` gives other columns in place of the study's."""
    absent = {name for name in study.clinical.columns if not _has_values(cohort, moved.get(name, name))}
    lacking = {one.name: [name for name in one.inputs if name in absent] for one in study.clinical.variables}
    return {name: columns for name, columns in lacking.items() if columns}


def _has_values(cohort: Cohort, column: str) -> bool:
    return cohort.has(column) and any(cohort.categories(column))


def _note_left_out(lacking: dict[str, list[str]], models: list[str]) -> None:
    names = [name if columns == [name] else f"{name} (needs {', '.join(columns)})" for name, columns in lacking.items()]
    text = f"Clinical variables without values in the sheet are left out: {', '.join(names)}."
    if models:
        text += f" Models that need them are too: {', '.join(models)}."
    note(text, Cause.ABSENT_VARIABLES)
