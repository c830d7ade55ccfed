"""What is to be predicted."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from hepatomics.study.settings import Names, Settings


class Outcome(Settings):
    """`outcome: NAME` is short for `outcome: {column: NAME}`."""

    column: str = Field("outcome", description="The column that says whether the event happened.")
    positive: Names = Field((), description="The values that count as an event, if they are not 1, yes or true.")
    time: str | None = Field(None, description="The column with the time to the event, or to the last follow-up.")
    horizon: float | None = Field(None, gt=0, description="Predict an event by this time, in that column's unit.")
    analysis: Literal["binary", "survival"] = Field(
        "binary",
        description="'binary': an event by the horizon or not, weighted for shorter follow-up. 'survival': Cox models.",
    )

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, data: Any) -> Any:
        return {"column": data} if isinstance(data, str | int) else data

    @field_validator("positive", mode="before")
    @classmethod
    def _truth_as_typed(cls, value: Any) -> Any:
        return str(value).lower() if isinstance(value, bool) else value

    @model_validator(mode="after")
    def _time_is_complete(self) -> Self:
        if (self.time is None) != (self.horizon is None):
            raise ValueError("'time' and 'horizon' go together: a column of times, and the time to predict for.")
        if self.analysis == "survival" and self.time is None:
            raise ValueError("A survival analysis needs 'time' and 'horizon'.")
        return self
