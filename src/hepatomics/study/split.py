"""Which patients train, which test, and how the training set validates itself."""

import datetime
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from hepatomics.study.settings import Names, Settings

Pooling = Literal["none", "median", "mean"]
BY_CENTRE = "leave one centre out"
LEAVE_ONE_OUT = ("leave one patient out", BY_CENTRE, "leave one center out")


class Split(Settings):
    """With no key, everyone trains and cross-validation is the only test. `split: NAME` means `column: NAME`."""

    column: str | None = Field(None, description="A column that names each patient's set.")
    train: str = Field("train", description="Its value for the training set. Each other value is a test set.")
    test_share: float | None = Field(
        None, gt=0, lt=1, description="The share of patients to test on: the latest if 'date' is given, else at random."
    )
    date: str | None = Field(None, description="A column of dates, or the order in time. Later patients test.")
    test_from: datetime.date | None = Field(None, description="The first day of the test set, as year-month-day.")
    external: Literal["all but the largest"] | Names = Field(
        (), description="Centres that are held out whole, each as a test set; or 'all but the largest'."
    )
    calibration: str | None = Field(
        None, description="A yes/no column that marks patients who only tune ComBat to their centre, never scored."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, data: Any) -> Any:
        return {"column": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_way_to_split(self) -> Self:
        if self.column and (self.test_share or self.date):
            raise ValueError("'column' already names the sets. Remove it, or set 'test_share' and 'date' to null.")
        if self.test_from and not self.date:
            raise ValueError("'test_from' needs 'date', the column of dates.")
        if self.date and (self.test_from is None) == (self.test_share is None):
            raise ValueError("With 'date', give either 'test_from' or 'test_share', and set the other to null.")
        if self.train != "train" and not (self.column or self.test_share or self.date):
            raise ValueError(f"'train' is the training set's name in a 'column' of the sheet. {self._way_out()}")
        return self

    def _way_out(self) -> str:
        if share := _as_share(self.train):
            return f"To train on {share * 100:g}% of the patients, write 'test_share: {1 - share:g}' in its place."
        return "Name that column. Or, for a random split, write 'test_share: 0.3' in its place."


def _as_share(text: str) -> float | None:
    """
    >>> [_as_share(text) for text in ("0.7", "0,7", "70 %", "70", "1", "training")]
    [0.7, 0.7, 0.7, 0.7, None, None]
    """
    if not (typed := re.fullmatch(r" *(\d*[.,]?\d+) *%? *", text)):
        return None
    number = float(typed[1].replace(",", "."))
    share = number / 100 if number > 1 else number
    return share if 0 < share < 1 else None


class Validation(Settings):
    folds: Annotated[int, Field(ge=2, le=100)] | Literal["leave one patient out", "leave one centre out"] = Field(
        5, description="The folds of cross-validation, 'leave one patient out' or 'leave one centre out'."
    )
    repeats: int = Field(
        10, ge=1, le=100, description="How often cross-validation is repeated with new folds. Once, if one is left out."
    )
    inner_folds: int = Field(5, ge=2, le=20, description="The folds, within each fold, that tune and choose models.")
    pool: Pooling = Field("none", description="Score each row ('none'), or each patient by the 'median' or 'mean'.")
    bootstrap: int = Field(
        0, ge=0, le=10_000, description="Samples for bias-corrected calibration. Each one repeats the selection."
    )
    permutations: int = Field(
        0, ge=0, le=10_000, description="How often the whole cross-validation is rerun on shuffled outcomes."
    )
    interval_samples: int = Field(
        2000, ge=100, le=100_000, description="Samples of patients for intervals that have no formula."
    )

    @model_validator(mode="before")
    @classmethod
    def _fixed_folds_run_once(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and data.get("folds") in LEAVE_ONE_OUT:
            return {"repeats": 1, **data}
        return data

    @field_validator("folds", mode="before")
    @classmethod
    def _known_words(cls, value: Any) -> Any:
        if isinstance(value, str) and not value.strip().isdigit() and value not in LEAVE_ONE_OUT:
            raise ValueError(
                f"Give a number of folds, 'leave one patient out' or 'leave one centre out', not {value!r:.60}."
            )
        return value.replace("center", "centre") if isinstance(value, str) else value

    @model_validator(mode="after")
    def _repeats_differ(self) -> Self:
        if isinstance(self.folds, str) and self.repeats > 1:
            raise ValueError(
                f"Leaving{self.folds.removeprefix('leave')} gives the same folds each time. Remove 'repeats'."
            )
        return self

    @property
    def is_by_centre(self) -> bool:
        return self.folds == BY_CENTRE
