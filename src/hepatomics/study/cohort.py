"""The sheets, how they make one table, and what its columns mean."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from hepatomics.study.settings import Names, Settings, as_list_or_empty, require_known

CENTRE = "centre"
_MOST_STARS = 4

Files = Annotated[str | tuple[str, ...] | dict[str, str], Field(min_length=1)]
"""One table: a file, files to stack, or a file for each centre."""
ByCentre = str | dict[str, str] | None


def _as_tables(value: Any) -> Any:
    return [value] if isinstance(value, Mapping) else as_list_or_empty(value)


def _as_words(values: Any) -> Any:
    values = as_list_or_empty(values)
    if isinstance(values, list | tuple):
        return [str(value).lower() if isinstance(value, bool) else value for value in values]
    return values


Tables = Annotated[tuple[Files, ...], BeforeValidator(_as_tables)]


def files_in(table: Files) -> list[tuple[str | None, str]]:
    """Each file with its centre, if it has one."""
    if isinstance(table, dict):
        return list(table.items())
    return [(None, name) for name in ([table] if isinstance(table, str) else table)]


class Limit(Settings):
    """`COLUMN: [A, B]` is short for `COLUMN: {one_of: [A, B]}`."""

    at_least: float | None = Field(None, description="The lowest value that is admitted.")
    at_most: float | None = Field(None, description="The highest value that is admitted.")
    one_of: Annotated[tuple[str, ...], BeforeValidator(_as_words)] = Field(
        (), description="The categories that are admitted."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_categories(cls, data: Any) -> Any:
        return {"one_of": data} if isinstance(data, list | tuple | str | int | float) else data


class CohortSettings(Settings):
    sheet: Files = Field(
        "cohort.csv", description="The cohort sheet; a list of sheets to stack; or one for each centre."
    )
    clinical_sheet: str | None = Field(None, description="A second sheet, with one row for each patient.")
    join: Tables = Field((), description="Further sheets, joined by patient, and by case where they name cases.")
    second_reading: Tables = Field((), description="A second reader's ready-made features, for the agreement step.")
    root: ByCentre = Field(None, description="The folder where the sheets' paths start, if not each sheet's own.")
    encoding: ByCentre = Field(None, description="The encoding of CSV files, if it is not recognised.")
    rename: dict[str, str] = Field({}, description="For a column that some sheet calls otherwise, the study's name.")
    spread: Names = Field(
        (), description="A column, such as the phase, whose values make one case's rows into columns."
    )
    patient: str | None = Field(
        None, description="The column that names the patient, if not 'patient'; 'none' if each row is another patient."
    )
    patient_pattern: str | None = Field(
        None, description="The part of an identifier that names the patient, in brackets: (*)_* for 001GU0YE_1."
    )
    identifiers: Literal["by centre", "shared"] | None = Field(
        None, description="Whether each centre numbers its own patients, or one identifier is one patient everywhere."
    )
    case: str | None = Field(None, description="The column that tells a patient's rows apart.")
    centre: str | None = Field(None, description="The column that names the hospital or scanner.")
    subgroups: Names = Field((), description="Columns by whose values the results are also given.")
    columns: Names = Field((), description="Patterns of columns with ready-made features, in place of images.")
    exclude: dict[str, str] = Field({}, description="Cases or patients to leave out, each with its reason.")
    cells: dict[str, dict[str, str]] = Field(
        {}, description="For a case or a patient, cells that take the place of the sheet's."
    )
    limits: dict[str, Limit] = Field({}, description="Inclusion criteria: for a column, the values admitted.")
    absent_columns: Literal["refuse", "skip"] = Field(
        "refuse", description="'skip' does without the centre or a clinical variable whose column is absent or empty."
    )

    @model_validator(mode="before")
    @classmethod
    def _files_name_the_centres(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            if isinstance(data.get("sheet"), Mapping) and not data.get("centre"):
                data = {**data, "centre": CENTRE}
            return {key: value for key, value in data.items() if key != "sheet" or value is not None}
        return data

    @field_validator("patient_pattern")
    @classmethod
    def _marks_the_patient(cls, pattern: str | None) -> str | None:
        if pattern and (not re.fullmatch(r"[^()]*\([^()]+\)[^()]*", pattern) or pattern.count("*") > _MOST_STARS):
            raise ValueError(
                "Put one pair of brackets around the patient's part, as (*)_* does for 001GU0YE_1. "
                f"? stands for one character, and * for any text, up to {_MOST_STARS} times."
            )
        return pattern

    @model_validator(mode="after")
    def _centres_are_known(self) -> Self:
        centres = [centre for table in self.tables for centre, _ in files_in(table) if centre]
        for setting in (self.root, self.encoding):
            if isinstance(setting, dict):
                for centre in setting:
                    require_known("sheet for the centre", centre, centres)
        if self.identifiers == "by centre" and not self.centre:
            raise ValueError("'identifiers: by centre' needs 'centre', or a 'sheet' for each centre.")
        return self

    @property
    def tables(self) -> Iterator[Files]:
        yield self.sheet
        if self.clinical_sheet:
            yield self.clinical_sheet
        yield from self.join
        yield from self.second_reading

    @property
    def files(self) -> list[str]:
        """Every sheet. The first is the cohort sheet, or the first of its stack."""
        return [name for table in self.tables for _, name in files_in(table)]

    def with_paths(self, change: Callable[[str], str]) -> Self:
        """With each sheet and root changed."""

        def changed(value: Any) -> Any:
            if isinstance(value, dict):
                return {centre: change(name) for centre, name in value.items()}
            if isinstance(value, tuple):
                return tuple(map(changed, value))
            return value and change(value)

        keys = ("sheet", "clinical_sheet", "join", "second_reading", "root")
        return self.model_copy(update={key: changed(getattr(self, key)) for key in keys})
