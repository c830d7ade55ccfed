"""What is to be predicted."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from hepatomics.study.settings import Names, Settings, as_list_or_empty

MOST_HORIZONS = 8
MOST_PROGNOSES = 4


class OutcomeValues(Settings):
    """A column that says whether an event happened, and what its values mean."""

    column: str = Field("outcome", description="The column that says whether the event happened.")
    positive: Names = Field((), description="The values that count as an event, if they are not 1, yes or true.")
    competing: Names = Field((), description="The values that rule the event out, such as death before recurrence.")
    censored: Names = Field((), description="The values that only end follow-up, so that the event may yet come.")

    @field_validator("positive", "competing", "censored", mode="before")
    @classmethod
    def _truth_as_typed(cls, value: Any) -> Any:
        return str(value).lower() if isinstance(value, bool) else value


class Endpoint(OutcomeValues):
    """Perhaps with a column that says when."""

    time: str | None = Field(None, description="The column with the time to the event, or to the last follow-up.")

    @model_validator(mode="after")
    def _values_have_times(self) -> Self:
        if (self.competing or self.censored) and self.time is None:
            raise ValueError("'competing' and 'censored' say how follow-up ended, so they need a column of 'time'.")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that tell what became of a patient, and so can predict nothing."""
        return (self.column, self.time) if self.time else (self.column,)


class Prognosis(Endpoint):
    """A later event, for curves of the patients whom a model calls positive and negative."""

    @model_validator(mode="after")
    def _has_columns(self) -> Self:
        if self.time is None or "column" not in self.model_fields_set:
            raise ValueError("A prognosis needs the 'column' of the later event, and a column of 'time'.")
        return self


def _one_or_several(value: Any) -> Any:
    return [value] if isinstance(value, Mapping) else as_list_or_empty(value)


class Outcome(Endpoint):
    """`outcome: NAME` is short for `outcome: {column: NAME}`."""

    horizon: float | None = Field(
        None, gt=0, description="Predict an event by this time, in that column's unit. Of a list, the first is primary."
    )
    other_horizons: tuple[Annotated[float, Field(gt=0)], ...] = Field(
        (), description="The rest of a list under 'horizon', which is how files have them."
    )
    analysis: Literal["binary", "survival"] = Field(
        "binary",
        description="'binary': an event by the horizon or not, weighted for shorter follow-up. "
        "'survival': Cox models, or Fine-Gray models with 'competing'.",
    )
    prognosis: Annotated[tuple[Prognosis, ...], BeforeValidator(_one_or_several)] = Field(
        (), max_length=MOST_PROGNOSES, description="Later events, to follow the predicted classes to."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_short_forms(cls, data: Any) -> Any:
        if isinstance(data, str | int):
            return {"column": data}
        if isinstance(data, Mapping) and isinstance(horizons := data.get("horizon"), list | tuple):
            others = [*horizons[1:], *as_list_or_empty(data.get("other_horizons"))]
            return {**data, "horizon": next(iter(horizons), None), "other_horizons": others}
        return data

    @model_validator(mode="after")
    def _time_is_complete(self) -> Self:
        if (self.time is None) != (self.horizon is None) or (self.other_horizons and self.horizon is None):
            raise ValueError("'time' and 'horizon' go together: a column of times, and the time to predict for.")
        if self.analysis == "survival" and self.time is None:
            raise ValueError("A survival analysis needs 'time' and 'horizon'.")
        if not len(set(self.horizons)) == len(self.horizons) <= MOST_HORIZONS:
            raise ValueError(f"List up to {MOST_HORIZONS} horizons, each once.")
        return self

    @model_serializer(mode="wrap")
    def _as_typed(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        content: dict[str, Any] = serialise(self)
        if content.pop("other_horizons", None):
            content["horizon"] = list(self.horizons)
        optional = ("competing", "censored", "prognosis")
        return {key: value for key, value in content.items() if value or key not in optional}

    @property
    def horizons(self) -> tuple[float, ...]:
        """The primary one first."""
        return () if self.horizon is None else (self.horizon, *self.other_horizons)

    @property
    def columns(self) -> tuple[str, ...]:
        return (*super().columns, *(column for later in self.prognosis for column in later.columns))
