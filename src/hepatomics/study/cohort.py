"""The sheet, and what its columns mean."""

from typing import Literal

from pydantic import Field

from hepatomics.study.settings import Names, Settings


class Limit(Settings):
    at_least: float | None = Field(None, description="The lowest value that is admitted.")
    at_most: float | None = Field(None, description="The highest value that is admitted.")


class CohortSettings(Settings):
    sheet: str = Field("cohort.csv", description="The cohort sheet, relative to the study file.")
    clinical_sheet: str | None = Field(None, description="A second sheet, joined to the first by patient.")
    patient: str | None = Field(
        None, description="The column that names the patient, if not 'patient'; 'none' if each row is another patient."
    )
    case: str | None = Field(None, description="The column that tells a patient's rows apart.")
    centre: str | None = Field(None, description="The column that names the hospital or scanner.")
    subgroups: Names = Field((), description="Columns by whose values the results are also given.")
    columns: Names = Field((), description="Patterns of columns with ready-made features, in place of images.")
    exclude: dict[str, str] = Field({}, description="Cases or patients to leave out, each with its reason.")
    limits: dict[str, Limit] = Field({}, description="Inclusion criteria: for a column, the values admitted.")
    absent_columns: Literal["refuse", "skip"] = Field(
        "refuse", description="'skip' does without the centre or a clinical variable whose column is absent or empty."
    )
